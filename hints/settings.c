/* From hints to the engine's settings, and back. */
#include <string.h>

#include "hints/hints.h"
#include "nct/arith.h"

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
        .locking = (nct_locking)whole_or(hints, NCT_HINT_LOCKING, NCT_LOCKING_AUTO),
        .queue_depth = (int)whole_or(hints, NCT_HINT_QUEUE_DEPTH, 0),
        .timed = strcmp(hints->stats, "off") != 0,
    };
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
