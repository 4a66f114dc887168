/*
 * A lock first enters the process's table, which orders threads, and then goes to the kernel.
 *
 * Invariants:
 * - No two locks in the table overlap in the same file, whatever their descriptors or types.
 * - A lock is in the table exactly while its `descriptor` is set, but for its wait to get in. It
 *   enters before the kernel is asked, and leaves after the kernel has been told to release it.
 * - No thread holds the table's mutex while it waits for the kernel.
 * - A range is never empty, since fcntl takes a length of 0 to mean the whole rest of the file.
 */
#include "base/io/lock.h"

#include <time.h>

/* A classic lock of this very process may be our caller's, so the wait for it is bounded. */
enum { OWN_LOCK_MILLISECONDS = 2000 };

static pthread_mutex_t table_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t table_changed = PTHREAD_COND_INITIALIZER;
static struct nct_lock *table;

/* Shared locks collide too: on one descriptor, releasing one would release the other. */
static bool collides(const struct nct_lock *lock)
{
    nct_assert(nct_is_locked(&table_mutex));
    for (const struct nct_lock *held = table; held; held = held->next) {
        if (held->descriptor->inode == lock->descriptor->inode &&
            held->descriptor->device == lock->descriptor->device && held->start < lock->end &&
            lock->start < held->end)
            return true;
    }
    return false;
}

/* The child of a fork has none of the threads that would leave the table. */
static void empty_table(void)
{
    table_mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    table_changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    table = NULL;
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, empty_table);
}

static void enter_table(struct nct_lock *lock)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&table_mutex);
    while (collides(lock))
        pthread_cond_wait(&table_changed, &table_mutex);
    lock->next = table;
    table = lock;
    pthread_mutex_unlock(&table_mutex);
}

static void leave_table(struct nct_lock *lock)
{
    pthread_mutex_lock(&table_mutex);
    struct nct_lock **link = &table;
    while (*link != lock)
        link = &(*link)->next;
    *link = lock->next;
    pthread_cond_broadcast(&table_changed);
    pthread_mutex_unlock(&table_mutex);
    lock->descriptor = NULL;
}

static struct flock range_of(const struct nct_lock *lock, short type)
{
    return (struct flock){.l_type = type,
                          .l_whence = SEEK_SET,
                          .l_start = lock->start,
                          .l_len = lock->end - lock->start};
}

/* Returns 0 or errno. */
static int control(int fd, int command, struct flock *range, struct nct_stats *stats)
{
    int errnum;

    do {
        stats->count[NCT_LOCK_CALLS]++;
        errnum = nct_os.lock(fd, command, range) == 0 ? 0 : errno;
    } while (errnum == EINTR);
    return errnum;
}

/* Returns 0 or errno. A lock left behind would hang other writers, so it gets a second try. */
static int unlock(int fd, const struct nct_lock *lock, struct nct_stats *stats)
{
    struct flock range = range_of(lock, F_UNLCK);

    if (control(fd, F_OFD_SETLK, &range, stats) == 0)
        return 0;
    return control(fd, F_OFD_SETLK, &range, stats);
}

static bool is_busy(int errnum)
{
    return errnum == EAGAIN || errnum == EACCES;
}

static bool held_by_this_process(int fd, struct flock range, struct nct_stats *stats)
{
    return control(fd, F_OFD_GETLK, &range, stats) == 0 && range.l_type != F_UNLCK &&
           range.l_pid == getpid();
}

static int wait_for(int fd, struct flock range, struct nct_stats *stats)
{
    const struct timespec millisecond = {.tv_nsec = 1000000};
    int errnum = control(fd, F_OFD_SETLK, &range, stats);

    for (int waited = 0; is_busy(errnum) && held_by_this_process(fd, range, stats); waited++) {
        if (waited == OWN_LOCK_MILLISECONDS)
            return nct_fail(-EDEADLK, "cannot lock: this process holds an fcntl or lockf lock on "
                                      "the file; release it, or turn NCT's locking off");
        nanosleep(&millisecond, NULL);
    }
    if (is_busy(errnum))
        errnum = control(fd, F_OFD_SETLKW, &range, stats);
    return errnum ? nct_fail_errno("cannot lock", errnum) : 0;
}

static short lock_type(const struct nct_descriptor *descriptor, bool exclusive)
{
    return exclusive || !descriptor->readable ? F_WRLCK : F_RDLCK;
}

bool nct_locks_work(const struct nct_descriptor *descriptor)
{
    /* Asking is not enough: some file systems answer queries, and refuse locks. */
    const struct nct_lock past_all_data = {.start = INT64_MAX - 2, .end = INT64_MAX - 1};
    struct flock range = range_of(&past_all_data, lock_type(descriptor, false));
    int errnum = control(descriptor->fd, F_OFD_SETLK, &range, NCT_UNCOUNTED);

    if (errnum != 0)
        return is_busy(errnum);
    return unlock(descriptor->fd, &past_all_data, NCT_UNCOUNTED) == 0;
}

int nct_lock_acquire(struct nct_lock *lock, const struct nct_descriptor *descriptor, int64_t start,
                     int64_t end, bool exclusive, struct nct_stats *stats)
{
    int64_t started = nct_stats_start(stats);

    nct_assert(start < end);
    *lock = (struct nct_lock){.descriptor = descriptor, .start = start, .end = end};
    enter_table(lock);
    int err = wait_for(descriptor->fd, range_of(lock, lock_type(descriptor, exclusive)), stats);
    if (err != 0) {
        /* The server may have granted the lock, and its answer been lost. */
        (void)unlock(descriptor->fd, lock, stats);
        leave_table(lock);
    }
    nct_stats_stop(stats, NCT_LOCK_NANOSECONDS, started);
    return err;
}

int nct_lock_release(struct nct_lock *lock, struct nct_stats *stats)
{
    if (!lock->descriptor)
        return 0;

    int64_t started = nct_stats_start(stats);
    int errnum = unlock(lock->descriptor->fd, lock, stats);
    leave_table(lock);
    nct_stats_stop(stats, NCT_LOCK_NANOSECONDS, started);
    return errnum ? nct_fail_errno("cannot unlock", errnum) : 0;
}

int nct_lock_byte(const struct nct_descriptor *descriptor, int64_t byte, short type, bool waits)
{
    const struct nct_lock lock = {.start = byte, .end = byte + 1};
    struct flock range = range_of(&lock, type);
    int errnum = type == F_UNLCK ? unlock(descriptor->fd, &lock, NCT_UNCOUNTED)
                                 : control(descriptor->fd, waits ? F_OFD_SETLKW : F_OFD_SETLK,
                                           &range, NCT_UNCOUNTED);

    return errnum ? nct_fail_errno("cannot lock", is_busy(errnum) ? EAGAIN : errnum) : 0;
}
