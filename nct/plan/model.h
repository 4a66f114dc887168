/* The machine model: what a request to the file system is expected to cost. */
#ifndef NCT_PLAN_MODEL_H
#define NCT_PLAN_MODEL_H

#include "base/base.h"

struct nct_cost {
    double latency, bandwidth;
};

/* What a profile has measured. It replaces the defaults; 0 is unknown. */
struct nct_measured {
    struct nct_cost costs[2][2]; /* by warm or cold, and by direction: all or none */
    double lock, misalignment_penalty;
    int64_t block_size;
};

/* What a user can state. Times are in seconds, sizes in bytes, and a negative value is unknown. */
struct nct_machine {
    double latency_fs, latency_network;
    double bandwidth, node_bandwidth;
    double misalignment_penalty;
    int64_t io_nodes, stripe_size, block_size;
    int64_t max_hole;
    struct nct_measured measured;
};

/* Past these, or under 1 byte per second, costs would overflow. */
#define NCT_LONGEST_TIME 1000
#define NCT_HIGHEST_RATE 1e15

extern const struct nct_machine nct_unknown_machine;

/* Where the data comes from. */
enum nct_medium { NCT_CACHE, NCT_NETWORK, NCT_DISK };

struct nct_model {
    struct nct_machine machine; /* only max_hole may be unknown; 0 means no stripes */
    double request[2];          /* seconds before the first byte moves, by direction */
    double byte[2];             /* seconds per byte at the client's bandwidth, by direction */
    double node_byte;           /* seconds per byte from one I/O node */
    double lock;                /* seconds to take and release a lock */
    double partial_block;       /* seconds that a write waits for a block that it covers in part */
    double ring_gain;           /* seconds that a piece saves by going to the kernel with others */
    int64_t window;             /* the size past which a larger window gains nothing */
    enum nct_medium medium;
};

/* What real requests have shown, as multiples of the medium's default costs. */
struct nct_correction {
    double request, byte;
    bool overlaps; /* several requests are in flight, and share their latency */
};

/* Requests to the file system, and the bytes that they move. */
struct nct_work {
    int64_t requests, bytes;
};

/* Completes what the user stated with what was measured, and with the medium's defaults. */
void nct_model_init(struct nct_model *model, const struct nct_machine *stated,
                    enum nct_medium medium);

/* Corrects a fresh model in all that the user did not state. */
void nct_model_correct(struct nct_model *model, const struct nct_machine *stated,
                       const struct nct_correction *correction);

/* The bytes that take as long to move from one I/O node as to reach. */
static inline double nct_model_break_even(const struct nct_model *model)
{
    return model->machine.node_bandwidth *
           (model->machine.latency_network + model->machine.latency_fs);
}

/* Seconds for one read or write of a range. */
double nct_request_cost(const struct nct_model *model, nct_direction direction, int64_t offset,
                        int64_t length);

/* The seconds more that a byte takes from a disk if it is prefetched, and not left to read-ahead.
 */
double nct_prefetch_byte(const struct nct_model *model);

/* As nct_request_cost, for one of the several pieces of a direct window. */
double nct_piece_cost(const struct nct_model *model, nct_direction direction, int64_t offset,
                      int64_t length);

/* What io_uring saves on each read of cached data; 0 where system calls are quick. */
double nct_ring_gain(void);

/* Seconds to read a range, or to lock, read and write it back. */
double nct_sieve_cost(const struct nct_model *model, nct_direction direction, int64_t offset,
                      int64_t length);

/* Seconds to copy blocks between the sieve buffer and the user's memory. */
double nct_copy_cost(int64_t bytes, int64_t blocks);

/* The smallest page, and the huge one in whose size files are mapped. */
#define NCT_PAGE ((int64_t)4 << 10)
#define NCT_HUGE_PAGE ((int64_t)2 << 20)
#define NCT_PAGES_PER_READ_MAPPING 16

/* Seconds to use `pages` huge pages of a mapping of which the call will use `shared`, and to copy
 * blocks that lie within `span` bytes of them. */
double nct_mapped_read_cost(const struct nct_model *model, double pages, double shared,
                            int64_t span, int64_t bytes, int64_t blocks, bool streams);

/* Seconds to map part of a file for writing, and to store blocks that lie within `span` bytes. */
double nct_store_setup_cost(const struct nct_model *model);
double nct_store_cost(const struct nct_model *model, int64_t span, int64_t bytes, int64_t blocks);

/* Seconds that the kernel spends on the segments of a vectored request. */
double nct_segment_cost(int64_t segments);

#endif
