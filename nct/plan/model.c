/*
 * Each figure comes from the first of three sources that has it: what the user stated, what a
 * profile measured, and the defaults for the medium. The cost functions only read the model.
 */
#include "nct/plan/model.h"

#include "base/stats.h"

/* Costs on the client, in seconds, for data in the page cache. See docs/users/performance.md. */
#define WRITE_BOOKKEEPING 0.7e-6 /* time stamps, the journal, dirty pages */
#define COPY_BYTE 0.04e-9
#define COPY_BLOCK 1e-9
#define SEGMENT 25e-9
#define SMALL_PAGE_BYTE 0.4e-9 /* the processor's time to fill small pages */
#define SHORT_REQUESTS 0.4     /* of the disk's time for the bytes, over that of read-ahead */
#define RING_ENTRY 0.25e-6
#define STREAMED 0.65 /* of the time for the bytes, if their copy bypasses the cache */
/* Bytes around a block that the processor loads too, or waits as long. */
#define FETCHED_WITH_BLOCK 256
#define DIRTY_BYTE 0.05e-9  /* to make a mapped byte writable, at best: in a huge page */
#define STORE_REQUESTS 8    /* to map, guard, check and unmap takes as long as these writes */
#define MAPPING_REQUESTS 12 /* to map, check, guard and unmap takes as long as these reads */
#define PAGE_REQUESTS 10    /* and so does each huge page's fault and release */

/* What slows the entry to the kernel slows its work too. These are multiples of an empty call. */
#define READ_CALL 1.7
#define WRITE_CALL 4.0
#define QUICKEST_EMPTY_CALL 0.05e-6
#define SLOWEST_EMPTY_CALL 1e-6

/* Windows are as small as their latency allows, to stay in cache between the read and the copy. */
#define SMALLEST_WINDOW (256.0 * 1024)
#define LARGEST_WINDOW 0x1p40
/* A window should take this many times longer to move than to request. */
#define LATENCIES_PER_WINDOW 64
#define LATENCIES_PER_QUEUED_WINDOW 8

const struct nct_machine nct_unknown_machine = {-1, -1, -1, -1, -1, -1, -1, -1, -1, {.lock = 0}};

/* The latencies for uncached data are one request's share while many are in flight. */
static const struct nct_machine defaults[] = {
    [NCT_CACHE] = {.latency_fs = 0.15e-6, .bandwidth = 12e9, .io_nodes = 1, .block_size = 4096},
    [NCT_DISK] = {.latency_fs = 8e-6, .bandwidth = 2.4e9, .io_nodes = 1, .block_size = 4096},
    [NCT_NETWORK] = {.latency_fs = 100e-6,
                     .latency_network = 50e-6,
                     .bandwidth = 1e9,
                     .misalignment_penalty = 25e-6,
                     .io_nodes = 1,
                     .block_size = 4096},
};

static double empty_call = SLOWEST_EMPTY_CALL;

/* Processors and their mitigations differ tenfold in this, so it is measured, once. */
static void time_empty_call(void)
{
    for (int attempt = 0; attempt < 5; attempt++) {
        enum { CALLS = 4 };
        int64_t started = nct_nanoseconds();
        for (int call = 0; call < CALLS; call++)
            (void)getppid();
        double seconds = (double)(nct_nanoseconds() - started) * 1e-9 / CALLS;
        if (seconds < empty_call)
            empty_call = nct_larger(seconds, QUICKEST_EMPTY_CALL);
    }
}

static void complete(struct nct_machine *machine, const struct nct_machine *usual)
{
    if (machine->latency_fs < 0)
        machine->latency_fs = usual->latency_fs;
    if (machine->latency_network < 0)
        machine->latency_network = usual->latency_network;
    if (machine->misalignment_penalty < 0)
        machine->misalignment_penalty = usual->misalignment_penalty;
    if (machine->io_nodes <= 0)
        machine->io_nodes = usual->io_nodes;
    if (machine->block_size <= 0)
        machine->block_size = usual->block_size;
    if (machine->stripe_size < 0)
        machine->stripe_size = 0;
    if (machine->bandwidth <= 0)
        machine->bandwidth = usual->bandwidth;
    if (machine->node_bandwidth <= 0)
        machine->node_bandwidth = machine->bandwidth;
}

static struct nct_machine usual_machine(const struct nct_measured *measured, enum nct_medium medium)
{
    const struct nct_cost *read = &measured->costs[medium != NCT_CACHE][NCT_READ];
    struct nct_machine usual = defaults[medium];

    if (measured->block_size > 0)
        usual.block_size = measured->block_size;
    if (read->latency > 0) {
        usual.latency_fs = read->latency;
        usual.latency_network = 0;
        usual.bandwidth = read->bandwidth;
        usual.misalignment_penalty = medium == NCT_NETWORK ? measured->misalignment_penalty : 0;
    }
    return usual;
}

/* A measured latency is all that a request costs. What corrects reads corrects writes alike. */
static void use_measured_costs(struct nct_model *model, const struct nct_machine *stated)
{
    const struct nct_measured *measured = &stated->measured;
    const struct nct_machine *machine = &model->machine;
    const struct nct_cost *read = &measured->costs[model->medium != NCT_CACHE][NCT_READ];
    const struct nct_cost *write = &measured->costs[model->medium == NCT_NETWORK][NCT_WRITE];
    bool on_disk = model->medium == NCT_DISK;

    if (measured->lock > 0)
        model->lock = measured->lock;
    if (read->latency == 0)
        return;
    if (stated->latency_fs < 0 && stated->latency_network < 0) {
        double correction = machine->latency_fs / read->latency;
        model->request[NCT_READ] = machine->latency_fs;
        model->request[NCT_WRITE] = write->latency * (on_disk ? 1 : correction);
        model->partial_block = on_disk ? measured->misalignment_penalty * correction : 0;
    }
    if (stated->bandwidth <= 0)
        model->byte[NCT_WRITE] =
            (on_disk ? 1 : read->bandwidth / machine->bandwidth) / write->bandwidth;
}

static void choose_window(struct nct_model *model, double latencies)
{
    const struct nct_machine *machine = &model->machine;
    double wanted = latencies * model->request[NCT_READ] / model->byte[NCT_READ];
    double stripes = (double)machine->stripe_size * (double)machine->io_nodes;
    double window = SMALLEST_WINDOW;

    /* A window that ended inside a hole would overrule a user who wants that hole read. */
    wanted = nct_larger(wanted, 4 * (double)machine->max_hole);
    /* A power of two divides evenly into the buffer, and into the file system's own requests. */
    while (2 * window <= wanted && window < LARGEST_WINDOW)
        window *= 2;
    model->window = (int64_t)nct_smaller(nct_larger(window, stripes), LARGEST_WINDOW);
}

static void derive_costs(struct nct_model *model, const struct nct_machine *stated)
{
    const struct nct_machine *machine = &model->machine;
    struct nct_machine written = *machine;

    /* A write to a local disk goes to the page cache, and waits only for what it must read. */
    if (model->medium == NCT_DISK) {
        written = *stated;
        complete(&written, &defaults[NCT_CACHE]);
    }
    double writing = written.latency_network + written.latency_fs;
    model->request[NCT_READ] =
        READ_CALL * empty_call + machine->latency_network + machine->latency_fs;
    model->request[NCT_WRITE] = WRITE_CALL * empty_call + WRITE_BOOKKEEPING + writing;
    model->byte[NCT_READ] = 1 / machine->bandwidth;
    model->byte[NCT_WRITE] = 1 / written.bandwidth;
    model->node_byte = stated->node_bandwidth > 0 ? 1 / stated->node_bandwidth : 0;
    model->lock = 2 * (READ_CALL * empty_call + writing);
    model->partial_block = model->medium == NCT_DISK ? model->request[NCT_READ] / 2 : 0;
    use_measured_costs(model, stated);
}

void nct_model_init(struct nct_model *model, const struct nct_machine *stated,
                    enum nct_medium medium)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const struct nct_machine usual = usual_machine(&stated->measured, medium);

    pthread_once(&once, time_empty_call);
    model->medium = medium;
    model->ring_gain = 0;
    model->machine = *stated;
    complete(&model->machine, &usual);
    derive_costs(model, stated);
    choose_window(model, LATENCIES_PER_WINDOW);
}

void nct_model_correct(struct nct_model *model, const struct nct_machine *stated,
                       const struct nct_correction *correction)
{
    struct nct_machine *machine = &model->machine;

    if (stated->latency_fs < 0)
        machine->latency_fs *= correction->request;
    if (stated->latency_network < 0)
        machine->latency_network *= correction->request;
    if (stated->misalignment_penalty < 0)
        machine->misalignment_penalty *= correction->request;
    if (stated->bandwidth <= 0)
        machine->bandwidth /= correction->byte;
    derive_costs(model, stated);
    choose_window(model, correction->overlaps ? LATENCIES_PER_QUEUED_WINDOW : LATENCIES_PER_WINDOW);
}

static int edges_off(int64_t boundary, int64_t offset, int64_t length)
{
    return (offset % boundary != 0) + ((offset + length) % boundary != 0);
}

double nct_request_cost(const struct nct_model *model, nct_direction direction, int64_t offset,
                        int64_t length)
{
    const struct nct_machine *machine = &model->machine;
    double cost = model->request[direction];
    int64_t stripe = machine->stripe_size, stripes = 1;

    if (stripe > 0)
        stripes = (offset + length - 1) / stripe - offset / stripe + 1;
    if (machine->misalignment_penalty > 0)
        cost += machine->misalignment_penalty *
                edges_off(stripes > 1 ? stripe : machine->block_size, offset, length);

    if (direction == NCT_WRITE && model->partial_block > 0)
        cost += model->partial_block * edges_off(machine->block_size, offset, length);

    double byte = model->byte[direction];
    if (model->node_byte > byte) {
        /* With no stripe size to go by, a file is taken to be spread evenly. */
        int64_t nodes = stripe > 0 ? nct_min(stripes, machine->io_nodes) : machine->io_nodes;
        byte = nct_larger(byte, model->node_byte / (double)nodes);
    }
    return cost + byte * (double)length;
}

double nct_prefetch_byte(const struct nct_model *model)
{
    return SMALL_PAGE_BYTE + SHORT_REQUESTS * model->byte[NCT_READ];
}

double nct_piece_cost(const struct nct_model *model, nct_direction direction, int64_t offset,
                      int64_t length)
{
    double cost = nct_request_cost(model, direction, offset, length) - model->ring_gain;

    if (model->medium == NCT_DISK && direction == NCT_READ)
        cost += nct_prefetch_byte(model) * (double)length;
    return cost;
}

double nct_ring_gain(void)
{
    return empty_call > 2 * RING_ENTRY ? empty_call - RING_ENTRY : 0;
}

double nct_sieve_cost(const struct nct_model *model, nct_direction direction, int64_t offset,
                      int64_t length)
{
    double cost = nct_request_cost(model, NCT_READ, offset, length);

    if (direction == NCT_WRITE)
        cost += model->lock + nct_request_cost(model, NCT_WRITE, offset, length);
    return cost;
}

double nct_copy_cost(int64_t bytes, int64_t blocks)
{
    return COPY_BYTE * (double)bytes + COPY_BLOCK * (double)blocks;
}

double nct_mapped_read_cost(const struct nct_model *model, double pages, double shared,
                            int64_t span, int64_t bytes, int64_t blocks, bool streams)
{
    double touched = nct_smaller((double)span, (double)bytes + FETCHED_WITH_BLOCK * (double)blocks);

    return pages * (PAGE_REQUESTS + MAPPING_REQUESTS / shared) * model->request[NCT_READ] +
           model->byte[NCT_READ] * touched * (streams ? STREAMED : 1) + COPY_BLOCK * (double)blocks;
}

double nct_store_setup_cost(const struct nct_model *model)
{
    return STORE_REQUESTS * model->request[NCT_WRITE];
}

double nct_store_cost(const struct nct_model *model, int64_t span, int64_t bytes, int64_t blocks)
{
    /* A fault reads its page, even if all of it is about to be stored into. */
    double fetched_byte = model->medium == NCT_DISK ? model->byte[NCT_READ] : 0;

    return (DIRTY_BYTE + fetched_byte) * (double)span + model->byte[NCT_WRITE] * (double)bytes +
           COPY_BLOCK * (double)blocks;
}

double nct_segment_cost(int64_t segments)
{
    return SEGMENT * (double)segments;
}
