/*
 * Rings that nobody has borrowed wait on a list of spares, since one is slow to set up.
 *
 * Invariants:
 * - A ring is either a spare or in the hands of one thread, so only the list needs a mutex.
 * - Requests go to the kernel in the order of their tickets: those below `sent` have gone.
 * - A spare has no request that is unsent or in flight.
 * - A ring whose submit has failed is `broken`. It sends nothing more, and is closed on its return.
 * - Once a ring has been refused or has broken, none is opened until the spares are closed.
 */
#include "base/io/ring.h"

#ifdef NCT_WITHOUT_LIBURING

struct nct_ring *nct_ring_borrow(void)
{
    return NULL;
}

void nct_ring_close_spares(void)
{
}

/* With no ring to be had, nothing calls these. */
void nct_ring_return(struct nct_ring *ring)
{
    (void)ring;
}

void nct_ring_add(struct nct_ring *ring, struct nct_io *io)
{
    (void)ring, (void)io;
}

void nct_ring_await(struct nct_ring *ring, struct nct_io *io)
{
    (void)ring, (void)io;
}

#else

#include <liburing.h>
#include <time.h>

enum { SUBMIT_SIZE = 64 };

struct nct_ring {
    struct io_uring uring;
    uint64_t added, sent; /* requests; a ticket counts those added before it */
    bool broken;          /* it holds requests that must never be sent */
    struct nct_ring *next;
};

static pthread_mutex_t spares_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct nct_ring *spares;
static atomic_bool refused;

static void lock_spares(void)
{
    pthread_mutex_lock(&spares_mutex);
}

static void unlock_spares(void)
{
    pthread_mutex_unlock(&spares_mutex);
}

static void close_ring(struct nct_ring *ring)
{
    io_uring_queue_exit(&ring->uring);
    free(ring);
}

static struct nct_ring *take_spare(void)
{
    lock_spares();
    struct nct_ring *ring = spares;
    spares = ring ? ring->next : NULL;
    unlock_spares();
    return ring;
}

void nct_ring_close_spares(void)
{
    for (struct nct_ring *ring; (ring = take_spare());)
        close_ring(ring);
    refused = false;
}

/* The child of a fork must not use the spares, whose memory it shares with the parent. */
static void forget_in_child(void)
{
    unlock_spares();
    nct_ring_close_spares();
}

static bool survives_fork;

static void watch_forks(void)
{
    survives_fork = pthread_atfork(lock_spares, unlock_spares, forget_in_child) == 0;
}

static struct nct_ring *open_ring(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, watch_forks);
    struct nct_ring *ring = survives_fork ? nct_os.realloc(NULL, sizeof *ring) : NULL;
    if (!ring)
        return NULL;
    *ring = (struct nct_ring){.broken = false};
    if (nct_os.open_ring(NCT_MOST_IN_FLIGHT, &ring->uring, 0) != 0) {
        free(ring);
        return NULL;
    }
    /* The feature came with Linux 5.6, as did the plain reads and writes used here. */
    if (ring->uring.features & IORING_FEAT_RW_CUR_POS)
        return ring;
    close_ring(ring);
    return NULL;
}

struct nct_ring *nct_ring_borrow(void)
{
    struct nct_ring *ring = take_spare();

    if (!ring && !refused) {
        ring = open_ring();
        refused = !ring;
    }
    return ring;
}

void nct_ring_return(struct nct_ring *ring)
{
    if (ring->broken) {
        close_ring(ring);
        refused = true;
        return;
    }
    nct_assert(ring->sent == ring->added);
    lock_spares();
    ring->next = spares;
    spares = ring;
    unlock_spares();
}

void nct_ring_add(struct nct_ring *ring, struct nct_io *io)
{
    struct io_uring_sqe *entry = ring->broken ? NULL : io_uring_get_sqe(&ring->uring);

    io->finished = !entry;
    if (!entry)
        return;
    if (io->direction == NCT_READ)
        io_uring_prep_read(entry, io->fd, io->memory, (unsigned)io->size, (uint64_t)io->offset);
    else
        io_uring_prep_write(entry, io->fd, io->memory, (unsigned)io->size, (uint64_t)io->offset);
    io_uring_sqe_set_data(entry, io);
    io->ticket = ring->added++;
}

static void submit(struct nct_ring *ring)
{
    int sent = nct_os.submit_ring(&ring->uring);

    if (sent > 0)
        ring->sent += (uint64_t)sent;
    else if (sent != -EINTR)
        ring->broken = true;
}

/* The kernel may still use the request's memory, so not even a failing wait may give up. */
static void reap(struct nct_ring *ring)
{
    struct io_uring_cqe *completion;
    int err = io_uring_wait_cqe(&ring->uring, &completion);

    if (err == 0) {
        struct nct_io *io = io_uring_cqe_get_data(completion);
        io->moved = nct_max(completion->res, 0);
        io->finished = true;
        io_uring_cqe_seen(&ring->uring, completion);
    } else if (err != -EINTR) {
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
}

/* Requests go out in groups, but are never held back while this thread waits. */
static bool should_submit(struct nct_ring *ring, const struct nct_io *awaited)
{
    uint64_t unsent = ring->added - ring->sent;

    return unsent > 0 && !ring->broken &&
           (unsent >= SUBMIT_SIZE || (!awaited->finished && io_uring_cq_ready(&ring->uring) == 0));
}

void nct_ring_await(struct nct_ring *ring, struct nct_io *io)
{
    for (;;) {
        if (should_submit(ring, io))
            submit(ring);
        else if (io->finished || (ring->broken && io->ticket >= ring->sent))
            return;
        else
            reap(ring);
    }
}

#endif
