/*
 * A container: a directory with a header, which stands for one file whose bytes lie in several
 * data files. A data file is opened when it is first touched, so a process needs only those.
 *
 * Functions return 0 or -errno, unless they say otherwise. One thread calls at a time.
 */
#ifndef NCT_STORE_CONTAINER_CONTAINER_H
#define NCT_STORE_CONTAINER_CONTAINER_H

#include "nct/move/file.h"
#include "store/array/array.h"
#include "store/container/header.h"
#include "store/container/sizes.h"
#include "store/container/split.h"
#include "store/group.h"
#include "store/log/log.h"

/* For a data file that this process cannot reach. */
#define NCT_EUNREACHABLE ENXIO

struct nct_data_file {
    struct nct_file engine;
    bool checked;    /* against its recorded size */
    bool unrecorded; /* it may have grown past that */
};

struct nct_container {
    char path[PATH_MAX]; /* real, as it was at the open */
    int directory;
    uid_t owner;
    bool writable;
    struct nct_header header;
    struct nct_settings settings; /* for each data file */
    bool among_other_opens;
    int lanes; /* data files that are at work together */
    struct nct_sizes sizes;
    struct nct_descriptor lock_file; /* not open until a call is atomic */
    struct nct_stats stats[2];       /* but for what the data files count */
    struct nct_share *shares;
    struct nct_chunked *chunked;                           /* or NULL */
    struct nct_log *log;                                   /* NULL unless it is compressed */
    struct nct_data_file *data_files[NCT_MOST_DATA_FILES]; /* NULL until open */
};

static inline int nct_container_count(const struct nct_container *container)
{
    return container->header.distribution->data_files;
}

/* Over how many files its bytes are laid out. A log stands for one. */
static inline int nct_container_width(const struct nct_container *container)
{
    return container->log ? 1 : nct_container_count(container);
}

bool nct_is_container(const char *path);

/* Before the first write, one process of the group must call nct_container_claim. */
int nct_container_open(const char *path, bool writable, struct nct_container **container);

/* Records the sizes, and frees the container even after an error. It may be NULL. */
int nct_container_close(struct nct_container *container);

/* The same after a failure, whose cause it keeps. */
void nct_container_discard(struct nct_container *container);

/*
 * The data files share the buffer. If other opens may write them, their exact writes take locks
 * where there are any, even if the settings ask for none.
 */
void nct_container_configure(struct nct_container *container, const struct nct_settings *settings,
                             bool among_other_opens);

/* As nct_file_transfer. */
int64_t nct_container_transfer(struct nct_container *container, const struct nct_request *request);

/* The same for one range, and for memory that has no gaps. */
int64_t nct_container_move_range(struct nct_container *container, nct_direction direction,
                                 int64_t offset, const void *bytes, int64_t size);

/* Moves the shares. If one is short, it learns the split's limit, and fills up with zeros. */
int nct_container_run_round(struct nct_container *container, struct nct_split *split);

/* Returns the logical size. A data file that is out of reach counts as it was recorded. */
int64_t nct_container_size(struct nct_container *container);

/*
 * Makes this process's writes durable, and their sizes known to those that cannot reach them.
 */
int nct_container_sync(struct nct_container *container);

/* Collective, while nobody writes. Some member must reach each data file. */
int nct_container_resize(struct nct_container *container, const struct nct_group *group,
                         int64_t size);
int nct_container_preallocate(struct nct_container *container, const struct nct_group *group,
                              int64_t size);

void nct_container_count_work(const struct nct_container *container, nct_direction direction,
                              int64_t count[NCT_COUNTERS]);

/* ---- data_file.c ---- */

/*
 * Looks in the container, along the recorded way, and in the recorded directory. A relative path
 * that it gives counts from the container.
 */
int nct_data_file_find(const struct nct_header *header, int container, int index,
                       char path[PATH_MAX], struct stat *status);

/* The same, and if the container is writable, checks that it may change what was found. */
int nct_container_find(const struct nct_container *container, int index, char path[PATH_MAX],
                       struct stat *status);

/* Opens a data file, unless it is open. */
int nct_container_reach(struct nct_container *container, int index);

/* Opens all data files that it can. Returns the one whose locks are least reliable, or NULL. */
const struct nct_file *nct_container_survey(struct nct_container *container);

void nct_data_file_configure(struct nct_data_file *file, const struct nct_container *container);

/* Puts the data file before the cause of an error. */
int nct_data_file_blame(const struct nct_container *container, int index, int err);

/* ---- extent.c ---- */

/* Of an open data file, or of the log that stands for it. Returns the size or -errno. */
int64_t nct_container_stored_size(const struct nct_container *container, int index);

/* Always follow it with nct_sizes_end. Data files change size only under this lock, or grow. */
int nct_container_begin_sizes(struct nct_container *container, bool changes);

/* Between those two, fails if an open data file has lost any of its first `wanted` bytes. */
int nct_container_check_extent(const struct nct_container *container, int index, int64_t wanted);

/* Fails if an open data file is shorter than it was recorded. */
int nct_container_check_size(struct nct_container *container, int index);
int nct_container_record_sizes(struct nct_container *container);

/* ---- life.c ---- */

/* What rank 0 does with a new container, before it gets its name. */
struct nct_initializer {
    int (*fill)(void *context, struct nct_container *container);
    void *context;
    mode_t withheld; /* permissions, as by a second umask */
};

/* Collective. It appears whole or not at all, and fails with -EEXIST if the path is taken. */
int nct_container_create(const struct nct_group *group, const char *path,
                         const struct nct_placement *placement,
                         const struct nct_initializer *filling);

/*
 * Collective. Removes nothing unless every data file is reached. With `left`, it removes what it
 * can, and calls that for each data file that it cannot, with the cause in nct_error_message(). A
 * copy leaves its original's data files alone.
 */
int nct_container_remove(const struct nct_group *group, const char *path,
                         void (*left)(const char *name));

/* ---- home.c ---- */

/* Opens the container of which this one is a copy, or gives NULL. */
int nct_container_original(const struct nct_container *container, struct nct_container **original);

/* Whether a copy lacks a data file of its own. */
bool nct_container_borrows(const struct nct_container *copy, const struct nct_container *original,
                           int index);

/*
 * Refuses a container that is read-only, as is a copy that shares data files with its original.
 * Notes where it has moved, and brings an old format up to date.
 */
int nct_container_claim(struct nct_container *container);

/* For its owner, has the parts outside it follow a chmod, a chgrp or a move. */
void nct_container_conform(const struct nct_container *container);

#endif
