/* From hints to the engine's settings, and back. */
#include "hints/hints.h"
#include "nct/plan/method.h"

static double real_or(const struct nct_hints *hints, enum nct_hint_id id, double otherwise)
{
    return hints->set[id] ? hints->number[id] : otherwise;
}

static int64_t whole_or(const struct nct_hints *hints, enum nct_hint_id id, int64_t otherwise)
{
    return hints->set[id] ? (int64_t)hints->number[id] : otherwise;
}

static int64_t buffer_size(const struct nct_hints *hints, enum nct_hint_id romio_hint)
{
    int64_t usual = whole_or(hints, NCT_HINT_BUFFER_SIZE, NCT_DEFAULT_BUFFER_SIZE);
    int64_t most = whole_or(hints, NCT_HINT_BUFFER_SIZE, NCT_MAX_BUFFER_SIZE);

    return nct_min(whole_or(hints, romio_hint, usual), most);
}

void nct_hints_to_settings(const struct nct_hints *hints, struct nct_settings *settings)
{
    const struct nct_machine machine = {
        .latency_fs = real_or(hints, NCT_HINT_LATENCY_FS, -1),
        .latency_network = real_or(hints, NCT_HINT_LATENCY_NETWORK, -1),
        .bandwidth = real_or(hints, NCT_HINT_BANDWIDTH, -1),
        .node_bandwidth = real_or(hints, NCT_HINT_NODE_BANDWIDTH, -1),
        .misalignment_penalty = real_or(hints, NCT_HINT_MISALIGNMENT_PENALTY, -1),
        .io_nodes =
            whole_or(hints, NCT_HINT_IO_NODES, whole_or(hints, NCT_HINT_STRIPING_FACTOR, -1)),
        .stripe_size = whole_or(hints, NCT_HINT_STRIPING_UNIT, -1),
        .block_size = whole_or(hints, NCT_HINT_BLOCK_SIZE, -1),
        .max_hole = whole_or(hints, NCT_HINT_MAX_HOLE, -1),
    };

    *settings = (struct nct_settings){
        .method = hints->method,
        .machine = machine,
        .states_io_nodes = hints->set[NCT_HINT_IO_NODES],
        .buffer_size[NCT_READ] = buffer_size(hints, NCT_HINT_READ_BUFFER_SIZE),
        .buffer_size[NCT_WRITE] = buffer_size(hints, NCT_HINT_WRITE_BUFFER_SIZE),
        .sieve[NCT_READ] = whole_or(hints, NCT_HINT_SIEVE_READS, -1) != NCT_SWITCH_DISABLE,
        .sieve[NCT_WRITE] = whole_or(hints, NCT_HINT_SIEVE_WRITES, -1) != NCT_SWITCH_DISABLE,
        .grants_holes = whole_or(hints, NCT_HINT_SIEVE_WRITES, -1) == NCT_SWITCH_ENABLE,
        .locking = (nct_locking)whole_or(hints, NCT_HINT_LOCKING, NCT_LOCKING_AUTO),
        .queue_depth = (int)whole_or(hints, NCT_HINT_QUEUE_DEPTH, 0),
        .hold_size = whole_or(hints, NCT_HINT_HOLD_SIZE, 0),
        .compression = hints->placement.compression,
        .timed = strcmp(hints->stats, "off") != 0,
    };
}

/* The engine itself allows for what it overlaps on cached data. */
static struct nct_cost cost_of(const double figures[NCT_FIGURES], bool overlaps)
{
    struct nct_cost cost = {figures[NCT_LATENCY], figures[NCT_BANDWIDTH]};

    if (overlaps && figures[NCT_LATENCY_GAIN] > 0)
        cost.latency /= figures[NCT_LATENCY_GAIN];
    if (overlaps && figures[NCT_BANDWIDTH_GAIN] > 0)
        cost.bandwidth *= figures[NCT_BANDWIDTH_GAIN];
    return cost;
}

static struct nct_tuning tuning_of(const struct nct_rule *rule, const struct nct_hints *hints,
                                   const struct nct_settings *settings)
{
    enum nct_hint_id romio_buffer =
        rule->direction == NCT_READ ? NCT_HINT_READ_BUFFER_SIZE : NCT_HINT_WRITE_BUFFER_SIZE;
    bool keeps_buffer =
        rule->buffer_size < 0 || hints->set[NCT_HINT_BUFFER_SIZE] || hints->set[romio_buffer];

    return (struct nct_tuning){
        .buffer_size = keeps_buffer ? settings->buffer_size[rule->direction] : rule->buffer_size,
        .max_hole = whole_or(hints, NCT_HINT_MAX_HOLE, rule->max_hole),
        .queue_depth = (int)whole_or(hints, NCT_HINT_QUEUE_DEPTH, nct_max(rule->queue_depth, 0)),
    };
}

void nct_profile_apply(const struct nct_profile *profile, const struct nct_hints *hints,
                       const struct nct_layout *view, struct nct_settings *settings)
{
    enum { SAMPLED_RUNS = 1 << 16 };
    struct nct_measured *measured = &settings->machine.measured;
    struct nct_signature signature = {0};

    for (int cold = 0; cold <= 1; cold++) {
        for (nct_direction direction = NCT_READ; direction <= NCT_WRITE; direction++)
            measured->costs[cold][direction] =
                cost_of(profile->figures[cold][direction], cold && settings->queue_depth != 1);
    }
    measured->lock = profile->lock;
    measured->misalignment_penalty = profile->misalignment_penalty;
    measured->block_size = profile->block_size;
    if (!view || profile->rule_count == 0 || settings->method.joins != nct_adaptive_method.joins)
        return;
    nct_signature_add(&signature, view, 0, view->summary.size, SAMPLED_RUNS);
    /* The rules are tried backwards, so that the first one that fits wins. */
    for (int i = profile->rule_count - 1; i >= 0; i--) {
        const struct nct_rule *rule = &profile->rules[i];
        if (nct_histogram_fits(&signature.data, rule->data) &&
            nct_histogram_fits(&signature.holes, rule->holes))
            settings->ruled[rule->direction][rule->cold] = tuning_of(rule, hints, settings);
    }
}

int nct_hints_in_force(const struct nct_hints *hints, const struct nct_file *file,
                       struct nct_hint_list *list)
{
    const struct nct_machine *machine = &file->model.machine;
    const int64_t *buffer_sizes = file->settings.buffer_size;
    struct nct_hints all = *hints;

    for (enum nct_hint_id id = 0; id < NCT_HINTS; id++)
        all.set[id] =
            nct_key_is_own(nct_hint_table[id].name) && !nct_key_places(nct_hint_table[id].name);
    memset(all.placement.choice.values, 0, sizeof all.placement.choice.values);
    all.number[NCT_HINT_BUFFER_SIZE] =
        real_or(hints, NCT_HINT_BUFFER_SIZE,
                (double)nct_max(buffer_sizes[NCT_READ], buffer_sizes[NCT_WRITE]));
    all.set[NCT_HINT_CODEC_MEMORY] = hints->set[NCT_HINT_CODEC_MEMORY];
    all.number[NCT_HINT_QUEUE_DEPTH] = nct_file_depth(file);
    all.number[NCT_HINT_BANDWIDTH] = machine->bandwidth;
    all.number[NCT_HINT_NODE_BANDWIDTH] = machine->node_bandwidth;
    all.number[NCT_HINT_LATENCY_FS] = machine->latency_fs;
    all.number[NCT_HINT_LATENCY_NETWORK] = machine->latency_network;
    all.number[NCT_HINT_IO_NODES] = (double)machine->io_nodes;
    all.number[NCT_HINT_BLOCK_SIZE] = (double)machine->block_size;
    all.number[NCT_HINT_MAX_HOLE] = (double)machine->max_hole;
    all.number[NCT_HINT_MISALIGNMENT_PENALTY] = machine->misalignment_penalty;
    return nct_hints_encode(&all, list);
}
