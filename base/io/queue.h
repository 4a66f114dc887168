/*
 * Reads and writes in flight together: through io_uring where it is allowed, and else on threads.
 *
 * The queue only tries. It reports no errors, and may move a part of a request or nothing; the
 * caller moves the rest itself, and so meets errors and the end of the file in the usual way.
 */
#ifndef NCT_BASE_IO_QUEUE_H
#define NCT_BASE_IO_QUEUE_H

#include "base/thread/pool.h"

enum { NCT_MOST_IN_FLIGHT = 256 };

struct nct_io {
    struct nct_task task;
    int fd;
    nct_direction direction;
    int64_t offset, size; /* less than 2 GiB */
    char *memory;
    int64_t moved;   /* valid after nct_io_queue_await */
    uint64_t ticket; /* this and `finished` are the ring's */
    bool finished;
};

struct nct_ring;

struct nct_io_queue {
    struct nct_ring *ring;
    bool uses_threads; /* if there is no ring */
};

/* With neither a ring nor threads, the queue moves nothing. */
void nct_io_queue_open(struct nct_io_queue *queue, bool may_use_threads);
void nct_io_queue_add(struct nct_io_queue *queue, struct nct_io *io);
void nct_io_queue_await(struct nct_io_queue *queue, struct nct_io *io);
/* Every request must have been awaited. */
void nct_io_queue_close(struct nct_io_queue *queue);

#endif
