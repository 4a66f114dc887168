/* A plain file as the engine sees it: a descriptor, settings, a buffer and statistics. */
#ifndef NCT_MOVE_FILE_H
#define NCT_MOVE_FILE_H

#include "base/io/descriptor.h"
#include "nct/copy/copy.h"
#include "nct/move/series.h"
#include "nct/plan/estimator.h"

#define NCT_DEFAULT_BUFFER_SIZE ((int64_t)4 << 20)
#define NCT_MAX_BUFFER_SIZE ((int64_t)1 << 40)

/* What a rule of a profile puts in place of the settings. A buffer of 0 marks that there is none.
 */
struct nct_tuning {
    int64_t buffer_size, max_hole;
    int queue_depth;
};

/* For a compressed container. 0 leaves each to the container, or to its default. */
struct nct_compression {
    int codec, level;
    int64_t chunk_size, memory;
};

struct nct_settings {
    struct nct_method method;
    struct nct_machine machine;
    bool states_io_nodes;   /* else the machine's count comes from a hint about striping */
    int64_t buffer_size[2]; /* by direction */
    bool sieve[2];          /* by direction: false forbids touching holes */
    bool grants_holes;      /* somebody vouches that whoever writes them takes locks */
    bool lock_exact_writes; /* because another writer may be sieving */
    bool is_sole_writer;    /* so that even sieving needs no lock */
    bool among_other_opens; /* which may write the same store meanwhile */
    bool has_neighbours;    /* processes that share this open, and so tend to write at once */
    bool keeps_mapping;     /* the descriptor stays open until the file is destroyed or set anew */
    nct_locking locking;
    int queue_depth; /* 0 leaves it to the file system */
    bool timed;
    int64_t hold_size;
    bool is_atomic;     /* in MPI's mode, even where that takes no locks */
    bool is_unchanging; /* nobody can write while it is open */
    struct nct_compression compression;
    struct nct_tuning ruled[2][2]; /* by direction, and by warm or cold */
};

/* To trust the locks, or to name a method that follows a fixed rule of sieving, vouches too. */
static inline bool nct_settings_grant_holes(const struct nct_settings *settings)
{
    return settings->grants_holes || settings->locking == NCT_LOCKING_TRUSTED ||
           !settings->method.paced;
}

static inline bool nct_locks_span_nodes(const struct nct_filesystem *filesystem,
                                        nct_locking locking)
{
    return (filesystem->known_safe && !filesystem->local_locks) || locking == NCT_LOCKING_TRUSTED;
}

struct nct_file {
    pthread_mutex_t mutex; /* a caller holds it around every function below but init and destroy */
    struct nct_descriptor descriptor;
    bool locks_work;
    bool written; /* ever */
    struct nct_settings settings;
    const struct nct_tuning *tuning[2]; /* by direction, of the latest call; or NULL */
    struct nct_striping striping;
    const struct nct_component *focus; /* whose figures the estimator has, or NULL */
    struct nct_model model;            /* as stated, for the methods that follow a fixed rule */
    struct nct_estimator estimator[2]; /* by direction */
    int64_t widest_rewritten_hole;     /* 0 if all writes are exact */
    const struct nct_copy_kernel *kernel;
    char *buffer;
    int64_t buffer_size;
    void *allocation;            /* NULL if the buffer is borrowed */
    struct nct_series series[2]; /* by direction */
    struct nct_kept_mapping kept;
    struct nct_stats stats[2];
};

void nct_file_init(struct nct_file *file);
void nct_file_destroy(struct nct_file *file);

/* Uses this memory and never allocates. The settings must not ask for a larger buffer. */
void nct_file_borrow_buffer(struct nct_file *file, void *buffer, int64_t size);

/* Makes the buffer at least this large. Its contents are lost. */
int nct_file_reserve(struct nct_file *file, int64_t size);

/* Frees the buffer, unless it is borrowed. */
void nct_file_drop_buffer(struct nct_file *file);

/* The descriptor stays the caller's. */
int nct_file_attach(struct nct_file *file, int fd);
void nct_file_configure(struct nct_file *file, const struct nct_settings *settings);

/* Takes over the real striping, which overrules hints about it. */
void nct_file_set_striping(struct nct_file *file, struct nct_striping striping);

/* Has the paced methods follow the striping at this offset. */
void nct_file_focus(struct nct_file *file, int64_t offset);

/* Follows the rule, if any, for the state of the data that the request will find. */
void nct_file_tune(struct nct_file *file, const struct nct_request *request);

static inline int64_t nct_file_buffer_size(const struct nct_file *file, nct_direction direction)
{
    const struct nct_tuning *tuning = file->tuning[direction];

    return tuning ? tuning->buffer_size : file->settings.buffer_size[direction];
}

static inline bool nct_file_may_lock(const struct nct_file *file)
{
    return file->locks_work && file->settings.locking != NCT_LOCKING_OFF;
}

/* All that a site vouches for is that a lock refreshes and flushes the client's cache. */
static inline bool nct_file_cache_needs_locks(const struct nct_file *file)
{
    const struct nct_filesystem *filesystem = &file->descriptor.filesystem;

    return (filesystem->needs_locks ||
            (!filesystem->known_safe && file->settings.locking == NCT_LOCKING_TRUSTED)) &&
           nct_file_may_lock(file);
}

static inline bool nct_file_locks_exact_writes(const struct nct_file *file)
{
    return file->settings.lock_exact_writes || nct_file_cache_needs_locks(file);
}

/* The most requests that may be in flight. */
static inline int nct_depth(const struct nct_settings *settings, bool remote)
{
    enum { REMOTE_DEPTH = 32, LOCAL_DEPTH = 256 };

    if (settings->queue_depth > 0)
        return settings->queue_depth;
    return remote ? REMOTE_DEPTH : LOCAL_DEPTH;
}

static inline int nct_file_depth(const struct nct_file *file)
{
    return nct_depth(&file->settings, file->descriptor.filesystem.remote);
}

static inline int nct_file_tuned_depth(const struct nct_file *file, nct_direction direction)
{
    const struct nct_tuning *tuning = file->tuning[direction];

    return tuning && tuning->queue_depth > 0 ? tuning->queue_depth : nct_file_depth(file);
}

/* Each returns NULL, or why this process cannot rely on locks, or cannot rewrite holes. */
const char *nct_file_locking_obstacle(const struct nct_file *file);
const char *nct_file_sieving_obstacle(const struct nct_file *file);

/* Whether code outside NCT, which knows nothing of the client's cache, may rewrite holes. */
bool nct_file_is_coherent(const struct nct_file *file);

/* Before writes that will fill [start, end): one call for a new range is quicker than the
 * bookkeeping for each block. It only tries, and leaves the size alone. */
void nct_file_expect_writes(struct nct_file *file, int64_t start, int64_t end);

/* Reserves space for the first `size` bytes. Returns 0 or -errno. */
int nct_file_preallocate(struct nct_file *file, int64_t size);

/* Returns the bytes moved, which are fewer than asked only at the end of the file, or -errno. */
int64_t nct_file_transfer(struct nct_file *file, const struct nct_request *request);

#endif
