#include "nct/model.h"

#include <pthread.h>
#include <unistd.h>

#include "nct/arith.h"
#include "nct/stats.h"

/* Costs on the client, in seconds, for data in the page cache. See docs/performance.md. */
#define WRITE_BOOKKEEPING 0.7e-6 /* time stamps, the journal, dirty pages */
#define COPY_BYTE 0.04e-9
#define COPY_BLOCK 1e-9
#define SEGMENT 25e-9
#define MAPPED_BYTE 0.12e-9 /* on top of the bandwidth: the user's pages are pinned */
#define MAPPED_TINY_BLOCK 55e-9
#define MAPPED_BLOCK 220e-9 /* past a cache line, the kernel's copy is slow to start */
#define DIRTY_HUGE_PAGE 100e-6
#define MAPPING_REQUESTS 10 /* to map, check and unmap a huge page takes as long as these reads */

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

const struct nct_machine nct_unknown_machine = {-1, -1, -1, -1, -1, -1, -1, -1, -1};

static const struct nct_machine local_machine = {
    .latency_fs = 0.15e-6,
    .bandwidth = 12e9,
    .io_nodes = 1,
    .block_size = 4096,
};

static const struct nct_machine remote_machine = {
    .latency_fs = 100e-6,
    .latency_network = 50e-6,
    .bandwidth = 1e9,
    .misalignment_penalty = 25e-6,
    .io_nodes = 1,
    .block_size = 4096,
};

static double larger(double a, double b)
{
    return a > b ? a : b;
}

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
            empty_call = larger(seconds, QUICKEST_EMPTY_CALL);
    }
}

static void complete(struct nct_machine *machine, const struct nct_machine *defaults)
{
    if (machine->latency_fs < 0)
        machine->latency_fs = defaults->latency_fs;
    if (machine->latency_network < 0)
        machine->latency_network = defaults->latency_network;
    if (machine->misalignment_penalty < 0)
        machine->misalignment_penalty = defaults->misalignment_penalty;
    if (machine->io_nodes <= 0)
        machine->io_nodes = defaults->io_nodes;
    if (machine->block_size <= 0)
        machine->block_size = defaults->block_size;
    if (machine->stripe_size < 0)
        machine->stripe_size = 0;
    if (machine->bandwidth <= 0)
        machine->bandwidth = defaults->bandwidth;
    if (machine->node_bandwidth <= 0)
        machine->node_bandwidth = machine->bandwidth;
}

void nct_model_init(struct nct_model *model, const struct nct_machine *stated, bool remote)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct nct_machine *machine = &model->machine;

    pthread_once(&once, time_empty_call);
    *machine = *stated;
    complete(machine, remote ? &remote_machine : &local_machine);

    double waiting = machine->latency_network + machine->latency_fs;
    double latency = READ_CALL * empty_call + waiting;
    model->request[NCT_READ] = latency;
    model->request[NCT_WRITE] = WRITE_CALL * empty_call + WRITE_BOOKKEEPING + waiting;
    model->byte = 1 / machine->bandwidth;
    model->node_byte = 1 / machine->node_bandwidth;
    model->lock = 2 * latency;

    double window = larger(SMALLEST_WINDOW, LATENCIES_PER_WINDOW * latency * machine->bandwidth);
    window = larger(window, (double)machine->stripe_size * (double)machine->io_nodes);
    model->window = (int64_t)(window < LARGEST_WINDOW ? window : LARGEST_WINDOW);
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

    double byte = model->byte;
    if (model->node_byte > byte) {
        /* With no stripe size to go by, a file is taken to be spread evenly. */
        int64_t nodes = stripe > 0 ? nct_min(stripes, machine->io_nodes) : machine->io_nodes;
        byte = larger(byte, model->node_byte / (double)nodes);
    }
    return cost + byte * (double)length;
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

double nct_mapped_cost(const struct nct_model *model, nct_direction direction, double pages,
                       int64_t bytes, int64_t blocks)
{
    double page = MAPPING_REQUESTS * model->request[NCT_READ] +
                  (direction == NCT_WRITE ? DIRTY_HUGE_PAGE : 0);

    return pages * page + (model->byte + MAPPED_BYTE) * (double)bytes +
           (bytes / blocks <= 64 ? MAPPED_TINY_BLOCK : MAPPED_BLOCK) * (double)blocks;
}

double nct_segment_cost(int64_t segments)
{
    return SEGMENT * (double)segments;
}
