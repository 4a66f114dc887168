/*
 * Byte-range locks against other processes and other threads.
 *
 * They are open-file-description locks, since classic POSIX locks vanish when the process closes
 * any descriptor of the file. Those do not separate threads that share a descriptor, so a table
 * inside the process orders threads first. A caller holds one lock at a time, so none can deadlock.
 */
#ifndef NCT_BASE_IO_LOCK_H
#define NCT_BASE_IO_LOCK_H

#include "base/io/descriptor.h"

struct nct_lock {
    const struct nct_descriptor *descriptor; /* NULL while not held */
    int64_t start, end;
    struct nct_lock *next;
};

/* Whether the file system grants locks on this descriptor at all. */
bool nct_locks_work(const struct nct_descriptor *descriptor);

/* Waits for [start, end). A descriptor that cannot read always gets an exclusive lock. */
int nct_lock_acquire(struct nct_lock *lock, const struct nct_descriptor *descriptor, int64_t start,
                     int64_t end, bool exclusive, struct nct_stats *stats);

/* Does nothing if the lock is not held. */
int nct_lock_release(struct nct_lock *lock, struct nct_stats *stats);

/*
 * Sets one byte's lock to F_RDLCK, F_WRLCK or F_UNLCK, for a descriptor that threads do not share.
 * It is outside the table, and may be kept for long. Unless it `waits`, a conflict gives -EAGAIN.
 */
int nct_lock_byte(const struct nct_descriptor *descriptor, int64_t byte, short type, bool waits);

#endif
