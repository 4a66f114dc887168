/* An open MPI file: its hints, view, file pointer and locking policy, as all fronts share them. */
#ifndef NCT_ADIO_FILE_FILE_H
#define NCT_ADIO_FILE_FILE_H

#include "adio/comm/hints.h"
#include "adio/datatype/view.h"
#include "store/container/container.h"

/* What the ranks have settled about locks. The reasons are this rank's, or say that it is
 * another's. */
struct nct_mpi_locking {
    bool absent;            /* the file system refuses them */
    bool miss_ranks;        /* they may not reach from one rank's node to another's */
    const char *unreliable; /* why they exclude nobody, or NULL */
    const char *exact;      /* why writes may not touch holes, or NULL */
    const char *not_atomic; /* why locks cannot make calls atomic, or NULL */
    bool incoherent;        /* the MPI's own reads may come from a stale cache */
    bool bypasses_cache;    /* NCT's do not */
    bool lacks_grant;       /* writes are exact only since nobody has vouched for the holes */
    bool beside_sieving;    /* other opens may be rewriting holes, under locks */
    bool may_be_atomic;     /* a container's data files have a vote even if no rank sieves */
    int sizing_rank;        /* a rank that has the file open */
};

/* The calls of one direction, while nct_stats is on. */
struct nct_mpi_record {
    struct nct_signature signature;
    int64_t nanoseconds;
};

/* The preload front puts this key in the info that it opens a file with, to keep the device off. */
#define NCT_FRONT_KEY "served_by_nct_front"

struct nct_mpi_file {
    const char *front; /* "device" or "preload" */
    bool dormant;      /* a front further up has the file, so no hint counts here */
    MPI_Comm comm;     /* borrowed from the front */
    int rank, ranks;
    int mode;
    const char *unservable;     /* why NCT cannot serve the file whatever its hints, or NULL */
    const char *passed_through; /* the latest such reason, even if it holds no longer */
    struct nct_mpi_hints hints;
    bool served;
    struct nct_mpi_view view;              /* valid while served */
    _Atomic int64_t position;              /* the individual file pointer */
    struct nct_mpi_worker *_Atomic worker; /* NULL until a nonblocking call needs one */
    struct nct_mpi_locking locking;
    struct nct_file engine; /* of a container: has its settings and its lock file, and guards it */
    struct nct_container *container;           /* or NULL */
    char doomed[PATH_MAX];                     /* a container to delete at the close, or empty */
    struct nct_distribution_choice created_as; /* on a parallel file system; else of no kind */
    bool two_phase_misreads_overlaps;          /* between the blocks of different ranks */
    int64_t two_phase_calls, aggregated_calls;
    bool holds_together;              /* collective writes may be held, so a sync is collective */
    struct nct_mpi_record records[2]; /* by direction; the engine's mutex guards them */
    char path[];
};

static inline bool nct_mpi_is_chunked(const struct nct_mpi_file *file)
{
    return file->container && file->container->chunked;
}

static inline bool nct_mpi_is_compressed(const struct nct_mpi_file *file)
{
    return file->container && file->container->log;
}

/* Moves past a leading "nct:", and tells whether there was one. */
bool nct_mpi_strip_prefix(const char **name);

/* Collective. `opted_in` is for a file whose name asks for NCT. Under nct-run, all files opt in. */
int nct_mpi_file_create(MPI_Comm comm, const char *path, int mode, bool opted_in,
                        struct nct_mpi_file **file);
void nct_mpi_file_destroy(struct nct_mpi_file *file);

/*
 * Collective. Takes new hints, and if the file is then served, the view. The view may be NULL
 * while the file is served, to keep it and the file pointer. After an error nothing has changed.
 * For `native`, see nct_mpi_agree_on_hints.
 *
 * If the file is served, call nct_mpi_agree_on_locks before the next write.
 */
int nct_mpi_file_update(struct nct_mpi_file *file, MPI_Info info,
                        const struct nct_mpi_view_types *view, MPI_Info *native);

/* Hands over the MPI's descriptor. A rank may do so late, as long as it does before its first I/O.
 */
int nct_mpi_file_bind(struct nct_mpi_file *file, int fd);

/* Whether the program has promised that nobody else has the file open, and no hint denies it. */
bool nct_mpi_is_sole_open(const struct nct_mpi_file *file);

/* Collective. Decides which writes sieve, and which take locks. */
void nct_mpi_agree_on_locks(struct nct_mpi_file *file);

/* Collective. For MPI_File_set_atomicity to call before it turns atomic mode on. */
int nct_mpi_file_allow_atomic(struct nct_mpi_file *file);

/* Whether atomic mode needs locks on this file, or an error if it needs some that it cannot have.
 */
int nct_mpi_file_check_atomic(const struct nct_mpi_file *file, bool *needs_locks);

/* ROMIO's persistent file realms swap the view behind our back, and abort on some. */
void nct_mpi_disable_file_realms(MPI_Info info);

/* Writes the hints in force into `info`, if the file has opted in. */
void nct_mpi_file_describe(const struct nct_mpi_file *file, MPI_Info info);

/* Adds a request that began at `started`, and has moved some bytes, to the records. */
void nct_mpi_file_record(struct nct_mpi_file *file, const struct nct_request *request,
                         int64_t moved, int64_t started);

/* Collective. Reports as nct_stats asks. */
void nct_mpi_file_report(const struct nct_mpi_file *file);

#endif
