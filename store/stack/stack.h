/*
 * Makes stacks of stores: opens, creates and removes them by their paths. Only this folder knows
 * which kinds there are. Functions return 0 or -errno, unless they say otherwise.
 */
#ifndef NCT_STORE_STACK_STACK_H
#define NCT_STORE_STACK_STACK_H

#include "store/store.h"

enum nct_entry {
    NCT_ENTRY_ABSENT,
    NCT_ENTRY_OWN,  /* in a format that only NCT reads */
    NCT_ENTRY_OTHER /* the MPI's to open or to refuse */
};

enum nct_entry nct_store_look_up(const char *path);

/* Fails, and says what the path is instead, unless its entry is NCT's own. */
int nct_store_check_path(const char *path);

/* For an ordinary file that the caller opens, and then attaches. Close it even after an error. */
int nct_store_new(struct nct_store **store);

/* The first opens an entry of NCT's own. The second reads one, or an ordinary file. */
int nct_store_open(const char *path, bool writable, struct nct_store **store);
int nct_store_open_any(const char *path, struct nct_store **store);

/* What rank 0 does with a new store, before it gets its name. */
struct nct_initializer {
    int (*fill)(void *context, struct nct_store *store);
    void *context;
    mode_t withheld; /* permissions, as by a second umask */
};

/*
 * Collective, for a placement that needs a container. It appears whole or not at all, and fails
 * with -EEXIST if the path is taken. The initializer may be NULL.
 */
int nct_store_create(const struct nct_group *group, const char *path,
                     const struct nct_placement *placement,
                     const struct nct_initializer *initializer);

/*
 * Collective, for an entry of NCT's own. It removes nothing unless every data file is reached. With
 * `left`, it removes what it can, and calls that for each data file that it cannot, with the cause
 * in nct_error_message(). A copy leaves its original's data files alone.
 */
int nct_store_remove(const struct nct_group *group, const char *path,
                     void (*left)(const char *name));

/*
 * Reports the orphans in a directory. `home` is where the container of a data file last was, empty
 * if that is unknown, or NULL for what a job has not finished.
 */
typedef void nct_orphan_fn(const char *path, const char *home);
int nct_store_find_orphans(const char *directory, nct_orphan_fn *report);

/* Removes one of those that is no container, and refuses any other path. */
int nct_store_remove_orphan(const char *path);

/* Brings a container's data files into it. It fails as nct_store_compact does. */
int nct_store_gather(const char *path, bool forced, nct_progress_fn *progress);

/* Renames over what exists, where either is a container and the other one or a file. */
int nct_store_replace(const char *from, const char *to);

/* Has a container record its new place, so that it is told from its copies. */
void nct_store_note_move(const char *path);

/* Opens a container for this process alone, and joins it. */
int nct_store_open_alone(const char *path, bool writable, struct nct_store **store);

/*
 * A container as a file, from a descriptor of its directory. A read sees all that a job has written
 * before it, and returns its count. The last turns the directory's status into the file's.
 */
int nct_store_open_as_file(int directory, bool writable, struct nct_store **store);
int nct_store_check_writing(int directory);
int64_t nct_store_read(struct nct_store *store, void *bytes, int64_t size, int64_t offset);
int nct_store_stat(struct nct_store *store, struct stat *status);

/* An open by a group. All but the path is the same on all members. */
struct nct_opening {
    const char *path;
    enum nct_entry entry;
    bool writable, creates, must_create;
    bool may_stripe; /* NCT may create an ordinary file too, with the striping of the hints */
    const struct nct_placement *placement;
    const struct nct_settings *settings;

    /* The results. */
    bool exists;               /* so nobody else need create it */
    const char *anchor_suffix; /* leads from the path to the anchor */
};

/*
 * Collective. Creates the file if the placement asks for that. If the entry is NCT's own, it opens
 * that in place of `*store`, which comes from nct_store_new. All members have then joined.
 */
int nct_store_open_together(const struct nct_group *group, struct nct_opening *opening,
                            struct nct_store **store);

/* Makes durable what open stores hold and a close would have stored. Any thread may call it. */
void nct_store_sync_all(void);

#endif
