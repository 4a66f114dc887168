/*
 * libnct: fast and safe strided I/O on a POSIX file descriptor.
 *
 * A view shows a file as a repeating list of (data, hole) tuples. nct_read and nct_write work like
 * pread and pwrite on the visible bytes, and decide hole by hole whether to read through or skip:
 *
 *     nct_tuple column = {.size = 8, .deltaOffset = 8184};
 *     nct_view view = nct_create_view(0, 0, NULL, 1, &column, NULL);
 *     int64_t got = nct_read(fd, values, 0, 8 * rows, view);
 *     nct_destroy_view(view);
 *
 * Every function is thread-safe, and none is a cancellation point. Calls that share a view take
 * turns, so give each thread its own for speed. Link with `pkg-config --libs nct`.
 */
#ifndef NCT_H
#define NCT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define NCT_API __attribute__((visibility("default")))

/* The longest list that nct_create_view takes. */
#define NCT_MAX_TUPLES ((size_t)1 << 31)

/* `size` bytes of data, then a hole of `deltaOffset` bytes. Either may be 0. */
typedef struct nct_tuple_t {
    uint64_t size;
    uint64_t deltaOffset;
} nct_tuple;

typedef enum nct_locking_t {
    /* Writes are exact. They take locks, which keeps them safe beside others that sieve. */
    NCT_LOCKING_AUTO,
    /* The same in libnct. Under MPI, where writes take no locks by default, it has them lock. */
    NCT_LOCKING_ALWAYS,
    /* Writes may sieve. You vouch that all writers lock, and that locks work across nodes and
       refresh the client's cache. */
    NCT_LOCKING_TRUSTED,
    /* No locks, so writes never touch a hole. */
    NCT_LOCKING_OFF
} nct_locking;

/*
 * What you know about the machine. Zero the struct, then set what you know: a zero stands for the
 * default of the file system that holds the file. Wrong figures cost time, never bytes. Times may
 * be up to 1000 s, and rates from 1 to 10^15 bytes per second.
 */
typedef struct nct_info_t {
    double latencyFS;      /* seconds that the file system takes to answer a request */
    double bandwidth;      /* bytes per second that one client gets at most */
    uint64_t numNodes;     /* I/O nodes that the file is striped over */
    double latencyNetwork; /* seconds */
    uint64_t stripeSize;
    uint64_t blocksize;
    /* "adaptive" (or NULL), "naive", "romio", "simple", "extent", "scanfile", or a registered name
     */
    const char *dsMethod;
    double nodeBandwidth;       /* bytes per second from one I/O node */
    double misalignmentPenalty; /* seconds for each end of a request that is off a block boundary */
    uint64_t maxHole;           /* read through holes up to this size, whatever they cost */
    nct_locking locking;
    /* The most requests in flight, up to 256. With 1, NCT starts no thread and no io_uring. */
    uint64_t queueDepth;
    uint64_t reserved[15]; /* must be zero */
} nct_info;

typedef struct nct_view_t *nct_view;

/*
 * Makes a view whose first tuple starts at byte `initialOffset` of the file. The list and `info`
 * (which may be NULL) are copied.
 *
 * Sieving uses the `ds_bufsize` bytes at `ds_buf`, which must stay valid, and unused by others,
 * until the view is destroyed. If `ds_buf` is NULL the view allocates what it needs, up to
 * `ds_bufsize` bytes, or 4 MiB if that is 0.
 *
 * Returns NULL and sets errno on failure: EINVAL, E2BIG, EOVERFLOW or ENOMEM.
 */
NCT_API nct_view nct_create_view(uint64_t initialOffset, size_t ds_bufsize, void *ds_buf,
                                 size_t tupleCount, const nct_tuple *list, const nct_info *info);

/* Takes NULL too. */
NCT_API void nct_destroy_view(nct_view view);

/*
 * Reads `byte_count` visible bytes, after skipping `offset` visible bytes. Returns the number read,
 * which is less only at the end of the file, or -errno. The descriptor's position does not move.
 */
NCT_API int64_t nct_read(int fd, void *buf, uint64_t offset, size_t byte_count, nct_view view);

/*
 * Writes all `byte_count` bytes and returns that number, or -errno; after an error any of them may
 * have been written. Holes keep their contents, and new holes read as zeros.
 *
 * By default no byte of a hole is written, so others may write there in any way. Small pieces of a
 * local file go through a mapping if `fd` has O_RDWR; meanwhile a handler for SIGBUS is installed,
 * which passes all but its own faults on. O_APPEND is refused.
 *
 * NCT_LOCKING_TRUSTED, or a `dsMethod` other than "adaptive" and "naive", lets it rewrite holes,
 * and so does NFS. All other writers must then use nct_write, or take fcntl locks, and each process
 * must open the file itself: locks do not separate processes that share a descriptor through fork.
 * On a GlusterFS client with a page cache, nct_read and nct_write leave the descriptor with
 * O_DIRECT set; it needs no alignment there.
 */
NCT_API int64_t nct_write(int fd, const void *buf, uint64_t offset, size_t byte_count,
                          nct_view view);

/* Why this thread's last failed call on a view failed, as a sentence for people. */
NCT_API const char *nct_last_error(void);

/* ---- Your own method ---- */

typedef enum nct_direction_t { NCT_READ, NCT_WRITE } nct_direction;

/* A hole that the current window could grow over. Later versions may add fields at the end. */
typedef struct nct_hole_t {
    nct_direction direction;
    uint64_t offset;       /* where in the file the hole starts */
    uint64_t size;         /* 0 between blocks that overlap */
    uint64_t nextSize;     /* the data that follows the hole */
    uint64_t repeats;      /* how many such pairs of hole and data come in a row; at least 1 */
    uint64_t windowOffset; /* where in the file the window starts */
    uint64_t windowData;   /* data bytes in the window so far */
    const nct_info *info;  /* the figures in force, with defaults filled in */
} nct_hole;

/*
 * Returns 1 to read through the hole, or 0 to end the window before it. To save calls, return up
 * to `repeats` to accept that many holes at once. A full buffer ends the window in any case, and
 * writes that cannot be sieved safely never ask. It may be called from several threads at once,
 * and must not do I/O through NCT.
 */
typedef uint64_t (*nct_aggregate_fn)(const nct_hole *hole, void *arg);

/*
 * Adds a method for the life of the process, for `dsMethod` and the hint nct_ds_method. A name has
 * 1 to 31 letters, digits, '_' or '-', in any case. Returns 0, -EINVAL, -EEXIST or -ENOMEM.
 */
NCT_API int nct_register_method(const char *name, nct_aggregate_fn aggregate, void *arg);

/* Fetches what was registered under a name. Returns 0, -EINVAL or -ENOENT. */
NCT_API int nct_find_registered_method(const char *name, nct_aggregate_fn *aggregate, void **arg);

/* ---- Your own distribution ---- */

/*
 * A distribution cuts a file into strips, and deals them out to the data files of a container. You
 * list the strips: any that come once, and then those that repeat for ever. A data file holds its
 * strips in order, with no gaps, and NCT derives all offsets and sizes from that.
 */

#define NCT_DISTRIBUTION_VERSION 1
#define NCT_MAX_PARAMETERS 8
#define NCT_MAX_STRIPS (1 << 20)

typedef enum nct_parameter_type_t {
    NCT_PARAMETER_INT,
    NCT_PARAMETER_UNSIGNED_INT,
    NCT_PARAMETER_INT64,
    NCT_PARAMETER_UNSIGNED_INT64, /* below 2^63 */
    NCT_PARAMETER_CHAR,
    NCT_PARAMETER_STRING,
    NCT_PARAMETER_DOUBLE
} nct_parameter_type;

/* The hint DISTRIBUTION:TYPE:NAME sets it. Integers take units, as in 64K. */
typedef struct nct_distribution_parameter_t {
    const char *name;
    nct_parameter_type type;
    const char *fallback; /* the default, as a hint's text; or NULL if a hint must set it */
} nct_distribution_parameter;

typedef union nct_value_t {
    int64_t integer;  /* of the four integer types */
    const char *text; /* of NCT_PARAMETER_CHAR and NCT_PARAMETER_STRING; valid during the call */
    double real;
} nct_value;

typedef struct nct_distribution_setup_t {
    nct_value values[NCT_MAX_PARAMETERS]; /* in the order of the table's parameters */
    void *arg;                            /* the table's */
    int dataFiles;                        /* as many as there may be; setUp may lower it */
    /* setUp sets these, to at most NCT_MAX_STRIPS in all. The second must be at least 1. */
    uint64_t leadingStrips, repeatedStrips;
} nct_distribution_setup;

typedef struct nct_strip_t {
    int dataFile; /* from 0 */
    int64_t size; /* from 1 to 2^50 bytes */
} nct_strip;

/*
 * Both functions run when a container is created or opened, perhaps in several threads, and must
 * not do I/O through NCT. They must give the same strips for the same values and data files: a
 * container keeps a checksum of its strips, and is refused if they have changed.
 */
typedef struct nct_distribution_table_t {
    int version;      /* NCT_DISTRIBUTION_VERSION */
    const char *name; /* this and the parameters' names follow the rule for methods */
    nct_distribution_parameter parameters[NCT_MAX_PARAMETERS]; /* up to the first with no name */
    /* Returns NULL, or why it refuses these values. That text must outlast the call. */
    const char *(*setUp)(nct_distribution_setup *setup);
    /* The index counts from 0, through the leading strips and then the repeated ones. */
    nct_strip (*strip)(const nct_distribution_setup *setup, uint64_t index);
    void *arg;
} nct_distribution_table;

/*
 * Adds a distribution for the life of the process, for the hint distribution_name. The table and
 * its texts are copied, and may be registered again. Returns 0, -EINVAL, -EEXIST, -ENOMEM, or
 * -ENOTSUP for an unknown version.
 */
NCT_API int nct_register_distribution(const nct_distribution_table *table);

/* Gives the copy that was registered under a name, or NULL. */
NCT_API const nct_distribution_table *nct_find_registered_distribution(const char *name);

/* ---- Plugins ---- */

typedef int (*nct_register_fn)(const char *name, nct_aggregate_fn aggregate, void *arg);
typedef int (*nct_register_distribution_fn)(const nct_distribution_table *table);

/*
 * A shared object in NCT_PLUGINS defines one of these or both, and links to no library. Each gets a
 * function that works as nct_register_method or nct_register_distribution does, and must not open
 * MPI files or containers. It returns 0, or anything else to fail the call that needed the plugin.
 * The first is called once in each process, and the second at least once.
 */
NCT_API int nct_plugin_init(nct_register_fn register_method);
NCT_API int nct_plugin_distributions(nct_register_distribution_fn register_distribution);

#ifdef __cplusplus
}
#endif

#endif
