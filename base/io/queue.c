#include "base/io/queue.h"

#include "base/io/ring.h"

static void move_on_thread(struct nct_task *task)
{
    struct nct_io *io = (struct nct_io *)task;
    size_t size = (size_t)io->size;

    io->moved =
        nct_max(io->direction == NCT_READ ? nct_os.pread(io->fd, io->memory, size, io->offset)
                                          : nct_os.pwrite(io->fd, io->memory, size, io->offset),
                0);
}

void nct_io_queue_open(struct nct_io_queue *queue, bool may_use_threads)
{
    queue->ring = nct_ring_borrow();
    queue->uses_threads = may_use_threads;
}

void nct_io_queue_add(struct nct_io_queue *queue, struct nct_io *io)
{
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
