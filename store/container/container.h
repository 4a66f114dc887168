/*
 * A container: a directory with a header, which stands for one file whose bytes lie in several
 * data files. As a store it stripes over them; the log and the array lie on top of it.
 *
 * Invariants:
 *  - A data file is opened when it is first touched, so a process needs only those.
 *  - The recorded size of a data file never exceeds what it has held. So one that is shorter has
 *    lost its end, which is an error and never reads as zeros.
 *  - Only NCT writes the data files, so their holes may be rewritten under locks.
 *
 * Functions return 0 or -errno, unless they say otherwise.
 */
#ifndef NCT_STORE_CONTAINER_CONTAINER_H
#define NCT_STORE_CONTAINER_CONTAINER_H

#include "base/io/lock.h"
#include "store/container/member.h"
#include "store/container/split.h"
#include "store/store.h"

struct nct_data_file {
    struct nct_file engine;
    bool checked;    /* against its recorded size */
    bool unrecorded; /* it may have grown past that */
    bool tagged;     /* with this open's generation */
};

/* The recorded size of each data file; see sizes.c. */
struct nct_sizes {
    struct nct_descriptor descriptor; /* not open until it is needed */
    bool locks_work, unsynced;
    struct nct_lock lock;
    int64_t recorded[NCT_MOST_DATA_FILES]; /* between nct_sizes_begin and nct_sizes_end */
};

/* How this open shows that it writes; see writers.c. */
struct nct_writers {
    struct nct_descriptor lock_file;
    char note[NCT_DATA_NAME_SIZE]; /* the name of a file that stands for the lock, or empty */
};

struct nct_container {
    struct nct_store store;
    struct nct_file anchor; /* its empty lock file */
    char path[PATH_MAX];    /* real, as it was at the open */
    int directory;
    uid_t owner;
    bool writable;
    bool is_draft;          /* it is being filled, and does not have its name yet */
    bool takes_newer_files; /* even those that were written through a later state of it */
    struct nct_header header;
    struct nct_writers writers;
    struct nct_settings settings; /* for each data file */
    int depth;                    /* how many data files are at work together */
    struct nct_sizes sizes;
    struct nct_share *shares;
    int64_t first_slot, slot_size; /* where an array puts its chunks in data file 0; or zeros */
    struct nct_data_file *data_files[NCT_MOST_DATA_FILES]; /* NULL until open */
};

static inline int nct_container_count(const struct nct_container *container)
{
    return container->header.distribution->data_files;
}

/* Over how many files its bytes are laid out. A log stands for one. */
static inline int nct_container_width(const struct nct_container *container)
{
    return nct_header_is_compressed(&container->header) ? 1 : nct_container_count(container);
}

/* The container at the bottom of a stack that has one. */
static inline struct nct_container *nct_container_of(struct nct_store *store)
{
    while (store->lower)
        store = store->lower;
    nct_assert(!nct_store_has(store, NCT_STORE_IS_FLAT));
    return (struct nct_container *)store;
}

bool nct_is_container(const char *path);

/* Opens it with no layers on it. Before the first write, some process must call
 * nct_container_claim. */
int nct_container_open(const char *path, bool writable, struct nct_container **container);

/* Adds those of the files that its header calls for which are empty at first, and missing. */
int nct_container_add_files(int directory, const struct nct_header *header);

/* Takes NULL too. */
void nct_container_free(struct nct_container *container);

/* ---- Its operations, in strips.c, sizes.c, resize.c and inspect.c ---- */

int64_t nct_container_transfer(struct nct_store *store, const struct nct_request *request);
int nct_container_move_shares(struct nct_store *store, struct nct_split *split);
int64_t nct_container_size(struct nct_store *store, int64_t wanted);
int nct_container_resize(struct nct_store *store, const struct nct_resize *resize);
int nct_container_show(struct nct_store *store, enum nct_topic topic,
                       const struct nct_output *output);
int nct_container_locate(struct nct_store *store, int64_t offset, int64_t end,
                         const struct nct_output *output);
int nct_container_verify(struct nct_store *store, const struct nct_output *output);

/* ---- data_file.c ---- */

/*
 * Looks in the container, in a copy of its link, along the recorded way, and in the recorded
 * directory. A relative path that it gives counts from the container.
 */
int nct_data_file_find(const struct nct_header *header, int container, int index,
                       char path[PATH_MAX], struct stat *status);

/* The same, and checks that it is no newer than the container, which may also change it. */
int nct_container_find(const struct nct_container *container, int index, char path[PATH_MAX],
                       struct stat *status);

/* Opens a data file, unless it is open. */
int nct_container_reach(struct nct_container *container, int index);

/* The same, for one that is about to be changed. */
int nct_container_reach_to_change(struct nct_container *container, int index);

/* Removes it with its subfiles, its tag and its gate. The header may have nothing but an id. */
int nct_data_file_remove(int container, const char *path, const struct nct_header *header,
                         int index);

/* Opens all data files that it can. Returns the one whose locks are least reliable, or NULL. */
const struct nct_file *nct_container_least_safe_file(struct nct_store *store);

void nct_data_file_configure(struct nct_data_file *file, const struct nct_container *container);

/* Passes `err` on, and adds to its cause which data file has failed. */
int nct_data_file_error(const struct nct_container *container, int index, int err);

/* ---- sizes.c ---- */

/* Returns the size of an open data file, or -errno. */
int64_t nct_container_stored_size(const struct nct_container *container, int index);

/* Locks and reads the record. Always follow it with nct_sizes_end, which passes `err` on. */
int nct_sizes_begin(struct nct_container *container, bool changes);
int nct_sizes_set(struct nct_sizes *sizes, int data_file, int64_t size);
int nct_sizes_end(struct nct_sizes *sizes, int err);

/* Opens a data file, and fails if it has lost any of its first `wanted` bytes. */
int nct_container_check_size(struct nct_container *container, int index, int64_t wanted);

/* Records the sizes of the data files that this open may have grown. */
int nct_container_record_sizes(struct nct_store *store);

/* ---- copies.c ---- */

bool nct_container_is_at_home(const struct nct_container *container);

/* Opens the container of which this one is a copy, or gives NULL. */
int nct_container_original(const struct nct_container *container, struct nct_container **original);

/* Whether a copy lacks a data file of its own. */
bool nct_container_borrows(const struct nct_container *copy, const struct nct_container *original,
                           int index);

/* Fails for a copy that shares data files with its original. */
int nct_container_refuse_copy(const struct nct_container *container);

/*
 * Refuses such a copy, and a container that is read-only. Notes where it has moved, brings an old
 * format up to date, and starts a new generation.
 */
int nct_container_claim(struct nct_container *container);

/* Makes the header, the links and the tags tell where the container and its data files are. */
int nct_container_readdress(struct nct_container *container);

/* If its owner calls, the members outside it follow a chmod, a chgrp or a move. */
void nct_container_spread_access(const struct nct_container *container);

/* ---- generation.c: each path is that of a data file ---- */

int nct_generation_raise(const struct nct_container *container);

/* Returns 1 if it was written through a later state of the container, 0, or -errno. */
int nct_data_file_is_newer(const struct nct_container *container, const char *path);

/* A tag lies beside a data file, and has its container's generation and path. */
int nct_tag_update(const struct nct_container *container, const char *path);
int nct_tag_set_home(int container, const char *path, const char *home);
void nct_tag_get_home(const char *path, char home[PATH_MAX]); /* empty if it is unknown */
void nct_tag_inherit(int container, const char *path);
int nct_tag_remove(int container, const char *path);

/* ---- writers.c ---- */

int nct_writers_join(struct nct_container *container, bool may_lock);
void nct_writers_leave(struct nct_container *container);

/* Whether it is certain that no other group has the container open for writing right now. */
bool nct_writers_are_ours(const struct nct_container *container);

/* Keeps all writers away until the close. It fails with -EBUSY while a job writes, and with -ENOLCK
 * if it cannot tell, unless it is `forced`. */
int nct_writers_exclude(struct nct_container *container, bool forced);

/* ---- gather.c ---- */

int nct_container_gather(struct nct_container *container, bool forced, nct_progress_fn *progress);

/* ---- subfile.c ---- */

/*
 * Subfiles: each holds the chunks of one writer, and lies beside one of the container's data
 * files, which stay empty. Functions return 0 or -errno.
 */

enum { NCT_SUBFILE_NAME_SIZE = 72 };

struct nct_subfile {
    struct nct_descriptor descriptor;
    uint64_t writer;
    int data_file;
    int64_t end, flushed_end; /* of what this writer has appended, and other clients can see */
    bool unsynced;            /* it has been written since it was synced */
};

void nct_subfile_name(const struct nct_container *container, int data_file, uint64_t writer,
                      char name[NCT_SUBFILE_NAME_SIZE]);

/* Both take the writer and the data file from the subfile. A missing one gives -ESTALE. */
int nct_subfile_create(const struct nct_container *container, struct nct_subfile *subfile);
int nct_subfile_open(const struct nct_container *container, struct nct_subfile *subfile);

/* Visits the subfiles beside a data file. */
int nct_subfiles_list(const struct nct_container *container, int data_file, nct_entry_fn *visit,
                      void *context);

int nct_subfile_remove(const struct nct_container *container, int data_file, uint64_t writer);

/* All but the one of this writer. */
int nct_subfiles_remove(const struct nct_container *container, int data_file, uint64_t kept);

#endif
