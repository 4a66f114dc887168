/*
 * An open MPI file, as both fronts share it: its hints, view, file pointers and store.
 *
 * A file is served when NCT does its I/O, and is otherwise left to the MPI. Invariants:
 *  - `served` and the agreed hints are the same on all ranks, and change only in collective calls.
 *  - A store that is not flat is always served, since the MPI cannot see its bytes.
 *  - Whoever calls the store holds the mutex, and has got it from nct_mpi_acquire. So each call
 *    comes after the nonblocking calls that this rank has started before it.
 *  - No thread waits for another rank under the mutex, unless all ranks have entered the same call:
 *    another thread's independent call may be what that rank is waiting for.
 */
#ifndef NCT_ADIO_FILE_FILE_H
#define NCT_ADIO_FILE_FILE_H

#include "adio/comm/error.h"
#include "adio/comm/finalize.h"
#include "adio/comm/hints.h"
#include "adio/datatype/view.h"
#include "adio/file/holders.h"
#include "base/thread/worker.h"
#include "store/store.h"

/* What the ranks have agreed about locks. A reason is this rank's, or says that it is another's. */
struct nct_mpi_locking {
    bool absent;            /* the file system refuses them */
    bool miss_ranks;        /* they may not reach from one rank's node to another's */
    const char *unreliable; /* why they exclude nobody, or NULL */
    const char *exact;      /* why writes may not touch holes, or NULL */
    const char *not_atomic; /* why locks cannot make calls atomic, or NULL */
    bool bypasses_cache;    /* NCT's descriptor does, since the client's cache may be stale */
    bool is_remote;         /* the anchor, on some rank */
    bool holds_ranges;      /* small writes may be held, until the next collective call at most */
    bool lacks_grant;       /* writes are exact only since nobody has vouched for the holes */
    bool may_be_atomic;     /* a container's data files have a vote even if no rank sieves */
    int sizing_rank;        /* a rank that has the file open */
};

/* Positions are in visible bytes. See shared_pointer.h. */
struct nct_shared_pointer {
    pthread_mutex_t mutex;
    int64_t origin; /* the position, less the bytes that all ranks have ever taken */
    int64_t taken;  /* by this rank, ever */
    int64_t taken_then, all_taken_then; /* by this rank and by all, when it was last set */
    bool on_first_node;                 /* rank 0's, where even local locks keep the count right */
    bool prepared;
    char *path; /* of the counter; NULL on one rank, which needs none */
    struct nct_descriptor counter;
};

/* The calls of one direction, while nct_stats is on. */
struct nct_mpi_record {
    struct nct_signature signature;
    int64_t nanoseconds;
};

/* The collective calls of one direction: alone, in the node and across nodes. Rank 0 counts them.
 */
struct nct_mpi_collective_record {
    struct nct_mpi_way_record {
        int64_t calls, bytes, nanoseconds;
    } ways[3];
    int64_t exchange_nanoseconds, io_nanoseconds; /* of those that did not run alone */
};

/* A front puts this key in the info that it opens a file with, to keep a front below it off. */
#define NCT_FRONT_KEY "served_by_nct_front"

struct nct_mpi_file {
    const struct nct_front *front;
    void *handle;                /* the front's own state */
    const struct nct_comm *comm; /* borrowed from the front */
    struct nct_group group;
    int mode;
    const char *unservable;     /* why NCT cannot serve the file whatever its hints, or NULL */
    const char *passed_through; /* the latest such reason, even if it holds no longer */
    struct nct_mpi_hints hints;
    bool served, atomic;

    struct nct_mpi_view view; /* valid while served */
    _Atomic int64_t position; /* the individual file pointer */
    struct nct_shared_pointer shared;
    struct nct_worker *_Atomic worker; /* NULL until a nonblocking call needs one */
    struct nct_mpi_holder holder;
    bool in_split_call;
    int64_t split_bytes;

    pthread_mutex_t mutex; /* guards all that follows */
    struct nct_store *store;
    struct nct_mpi_locking locking;
    bool holds_together; /* collective writes may be held, so a sync is collective */
    struct nct_collective *collective;
    struct nct_mpi_collective_record collective_records[2]; /* by direction */
    /* By direction: the calls that went past the store's counters, less the tiles that did not. */
    struct nct_stats corrections[2];
    struct nct_mpi_record records[2]; /* by direction */

    char doomed[PATH_MAX]; /* a store for NCT to delete after the close, or empty */
    char path[];
};

/* Whether the bytes lie in the file that the MPI has open, so that the MPI could serve it too. */
static inline bool nct_mpi_is_flat(const struct nct_mpi_file *file)
{
    return nct_store_has(file->store, NCT_STORE_IS_FLAT);
}

static inline bool nct_mpi_is_bound(const struct nct_mpi_file *file)
{
    return file->store->anchor->descriptor.fd >= 0;
}

/* The one place that waits for this rank's nonblocking calls. It then takes the mutex. */
static inline struct nct_store *nct_mpi_acquire_alone(struct nct_mpi_file *file)
{
    struct nct_worker *worker = file->worker;

    if (worker)
        nct_worker_drain(worker);
    pthread_mutex_lock(&file->mutex);
    return file->store;
}

/* The same, after what this process holds of the file in its other opens. */
static inline struct nct_store *nct_mpi_acquire(struct nct_mpi_file *file)
{
    if (file->holder.has_twin)
        nct_mpi_publish_twins(file);
    return nct_mpi_acquire_alone(file);
}

static inline void nct_mpi_release(struct nct_mpi_file *file)
{
    pthread_mutex_unlock(&file->mutex);
}

/* One of NCT_SWITCH_*, from romio_cb_read or romio_cb_write. */
static inline int nct_hinted_exchange(const struct nct_mpi_file *file, nct_direction direction)
{
    return (int)file->hints.parsed
        .number[direction == NCT_READ ? NCT_HINT_TWO_PHASE_READS : NCT_HINT_TWO_PHASE_WRITES];
}

/* Collective. For the reductions of each call, where spinning is quicker on a local file. */
void nct_mpi_meet(const struct nct_mpi_file *file, void *values, int count, MPI_Datatype type,
                  MPI_Op op);

/* Collective. Gives all ranks the largest of each value, once their earlier calls have ended. */
void nct_mpi_vote(struct nct_mpi_file *file, int64_t *values, int count);

/* Collective. Returns once the earlier calls of all ranks have ended. */
void nct_mpi_barrier(struct nct_mpi_file *file);

/* Collective. Each rank stores what it holds, before the MPI gets at the file. */
int nct_mpi_flush_together(struct nct_mpi_file *file);

/* For a change that the MPI makes to the file. Some of its drivers would never sync it. */
void nct_mpi_note_write(struct nct_mpi_file *file);

/*
 * Collective. Takes new hints, and if the file is then served, the view. The view may be NULL
 * while the file is served, to keep it and the file pointer. After an error nothing has changed.
 * For `native`, see nct_mpi_agree_on_hints.
 *
 * If the file is served, call nct_mpi_agree_on_locks before the next write.
 */
int nct_mpi_file_update(struct nct_mpi_file *file, MPI_Info info,
                        const struct nct_mpi_view_types *view, MPI_Info *native);

/*
 * Collective. The short way for a served file, since programs set a view for each variable. If no
 * rank `objects`, the hints are those of the last time and the view needs no other locks, it takes
 * the view, which may be NULL, and returns true. Otherwise it changes nothing.
 */
bool nct_mpi_try_update(struct nct_mpi_file *file, MPI_Info info,
                        const struct nct_mpi_view_types *view, bool objects);

/* ROMIO's persistent file realms swap the view behind our back, and abort on some. */
void nct_mpi_disable_file_realms(MPI_Info info);

/* ---- array.c ---- */

/*
 * Collective. For a store with tiles, adds the array that the hints or the view tell, and refuses
 * hints that contradict it. `view` is legal, or NULL.
 */
int nct_mpi_agree_on_array(struct nct_mpi_file *file, const struct nct_mpi_hints *hints,
                           const struct nct_mpi_view_types *view);

/* Whether this rank's view gives no cause for that. It needs the mutex. */
bool nct_mpi_keeps_arrays(const struct nct_mpi_file *file, const struct nct_mpi_view_types *view);

/* At the close: says once that the hints asked for chunks in vain. */
void nct_mpi_tell_if_flat(struct nct_mpi_file *file);

/* ---- locking.c ---- */

/* Hands over the MPI's descriptor. A rank may do so late, but before its first I/O. */
int nct_mpi_file_bind(struct nct_mpi_file *file, int fd);

/* Whether the program has promised that nobody else has the file open, and no hint denies it. */
bool nct_mpi_is_sole_open(const struct nct_mpi_file *file);

/* Whether this rank would vote with that view as it has with the current one. */
bool nct_mpi_keeps_locks(const struct nct_mpi_file *file, const struct nct_mpi_view *view);

/* Collective. Puts the hints in force, and decides which writes sieve and which take locks. */
void nct_mpi_agree_on_locks(struct nct_mpi_file *file);

/* Collective. For MPI_File_set_atomicity, which may then set `atomic` as it was asked to. */
int nct_mpi_allow_atomicity(struct nct_mpi_file *file, bool atomic);

/* Whether atomic mode needs locks on this file, or an error if it cannot have those it needs. */
int nct_mpi_check_atomic(const struct nct_mpi_file *file, bool *needs_locks);

#endif
