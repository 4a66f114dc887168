/*
 * A queue hands each request to its ring, or else to the pool, and keeps no list of its own.
 *
 * Invariants:
 * - One thread uses a queue, and the queue keeps the same ring, or none, until it is closed.
 * - From its add to its await, a request and its memory belong to the kernel or to a thread of the
 *   pool. Each request is awaited exactly once.
 * - After the await, the first `moved` bytes of the request are done, and nothing more will happen.
 */
#include "base/io/queue.h"

#include "base/io/ring.h"

static void move_on_thread(struct nct_task *task)
{
    struct nct_io *io = nct_owner_of(task, struct nct_io, task);
    size_t size = (size_t)io->size;

    if (io->direction == NCT_READ)
        io->moved = nct_max(nct_os.pread(io->fd, io->memory, size, io->offset), 0);
    else
        io->moved = nct_max(nct_os.pwrite(io->fd, io->memory, size, io->offset), 0);
}

void nct_io_queue_open(struct nct_io_queue *queue, bool may_use_threads)
{
    queue->ring = nct_ring_borrow();
    queue->uses_threads = may_use_threads;
}

void nct_io_queue_add(struct nct_io_queue *queue, struct nct_io *io)
{
    nct_assert(io->size > 0 && io->size <= INT32_MAX);
    io->moved = 0;
    io->task.run = move_on_thread;
    if (queue->ring)
        nct_ring_add(queue->ring, io);
    else if (queue->uses_threads)
        nct_pool_offer(&io->task);
}

void nct_io_queue_await(struct nct_io_queue *queue, struct nct_io *io)
{
    if (queue->ring)
        nct_ring_await(queue->ring, io);
    else if (queue->uses_threads)
        nct_pool_finish(&io->task);
}

void nct_io_queue_close(struct nct_io_queue *queue)
{
    if (queue->ring)
        nct_ring_return(queue->ring);
}
