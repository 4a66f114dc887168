/*
 * A data call in its two forms: as a front hands it over, and decoded into a request for the store.
 * It also says what a front does in return.
 */
#ifndef NCT_ADIO_FILE_ACCESS_H
#define NCT_ADIO_FILE_ACCESS_H

#include "adio/file/file.h"
#include "adio/memory/staging.h"

enum nct_where { NCT_AT_OFFSET, NCT_AT_POINTER, NCT_AT_SHARED, NCT_IN_ORDER };

enum nct_timing { NCT_BLOCKING, NCT_SPLIT, NCT_NONBLOCKING };

/* Any of MPI's reads and writes. */
struct nct_mpi_call {
    nct_direction direction;
    enum nct_where where;
    enum nct_timing timing;
    bool collective;
    MPI_Offset offset; /* in etypes */
    const void *buffer;
    MPI_Count count;
    MPI_Datatype datatype;
    MPI_Status *status;   /* of a blocking call */
    MPI_Request *request; /* of a nonblocking call */
};

/* A call, decoded. It points into itself, so only nct_mpi_copy_access may copy it. */
struct nct_mpi_access {
    struct nct_request request;
    struct nct_layout in_file, in_memory;
    struct nct_type memory_type; /* has no shape if the type is plain */
    struct nct_staging *staging; /* the request's memory, or NULL if that is the program's */
    bool moved_pointer;
};

/* What only the MPI around a front can do. A code is an MPI error code that is ready to return. */
struct nct_front {
    const char *name;

    /* Both make a code of a class and nct_error_message(). The second is for a call that has
     * returned already, so it must call the error handler itself. */
    int (*report)(struct nct_mpi_file *file, int error_class);
    int (*report_late)(struct nct_mpi_file *file, int error_class);

    /* For the query of a request that has failed with a code, which has been raised on the file.
     * Returns what the query is to return, so that the program's MPI_Wait gives that code. */
    int (*fail_request)(int code, MPI_Status *status);

    /* Optional. Binds the file, if the MPI has put off opening it on this rank. Returns a class. */
    int (*prepare)(struct nct_mpi_file *file, nct_direction direction);

    /* Collective. Has the MPI resize a flat store, and returns a code. */
    int (*resize)(struct nct_mpi_file *file, MPI_Offset size);
};

/*
 * Checks and decodes a call, and moves its file pointer past it, which is collective for an ordered
 * call. Always follow it with nct_mpi_end, in which a call that failed gives the pointer back.
 */
int nct_mpi_begin(struct nct_mpi_file *file, const struct nct_mpi_call *call,
                  struct nct_mpi_access *access);
void nct_mpi_end(struct nct_mpi_file *file, struct nct_mpi_access *access, bool failed);

/* The copy lasts as long as the view, and needs its own nct_mpi_end. */
void nct_mpi_copy_access(struct nct_mpi_access *copy, const struct nct_mpi_access *access);

/* After the request has run with the result `err`. Makes `*moved` a count of the program's bytes.
 */
static inline int nct_mpi_deliver(const struct nct_mpi_access *access, int err, int64_t *moved)
{
    return access->staging && err == MPI_SUCCESS ? nct_staging_end(access->staging, moved) : err;
}

static inline int nct_mpi_prepare(struct nct_mpi_file *file, nct_direction direction)
{
    return file->front->prepare ? file->front->prepare(file, direction) : MPI_SUCCESS;
}

/* When a request begins, for the next function; 0 unless nct_stats is on. */
static inline int64_t nct_mpi_start_timing(const struct nct_mpi_file *file)
{
    return nct_stats_start(file->store->anchor->stats);
}

/* Under the mutex. Takes the bytes that a request has moved, or -errno, and returns a class. */
static inline int nct_mpi_account(struct nct_mpi_file *file, const struct nct_request *request,
                                  int64_t started, int64_t result, int64_t *moved)
{
    struct nct_mpi_record *record = &file->records[request->direction];

    if (started != 0) {
        record->nanoseconds += nct_nanoseconds() - started;
        nct_signature_add(&record->signature, request->file, request->position, result, INT64_MAX);
    }
    *moved = nct_max(result, 0);
    return result < 0 ? nct_mpi_error_class((int)result) : MPI_SUCCESS;
}

/* Under the mutex. Counts a call that has not gone through nct_store_transfer. */
static inline void nct_mpi_count_past_store(struct nct_mpi_file *file,
                                            const struct nct_request *request, int64_t moved)
{
    int64_t *count = file->corrections[request->direction].count;

    count[NCT_CALLS]++;
    count[NCT_BYTES_ASKED] += request->length;
    count[NCT_BYTES_MOVED] += moved;
}

/*
 * Gives a request to the store. It needs the mutex, and makes no MPI call. It is inline since
 * processors mispredict every return after a system call, which shows in small calls.
 */
static inline int nct_mpi_transfer(struct nct_mpi_file *file, const struct nct_request *request,
                                   int64_t *moved)
{
    int64_t started = nct_mpi_start_timing(file);

    nct_assert(nct_is_locked(&file->mutex));
    return nct_mpi_account(file, request, started, nct_store_transfer(file->store, request), moved);
}

/* The same, after this rank's earlier calls. */
static inline int nct_mpi_run(struct nct_mpi_file *file, const struct nct_request *request,
                              int64_t *moved)
{
    nct_mpi_acquire(file);
    int err = nct_mpi_transfer(file, request, moved);
    nct_mpi_release(file);
    return err;
}

#endif
