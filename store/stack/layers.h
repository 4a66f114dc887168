/* The layers that may lie on a container, and what else the files of this folder share. */
#ifndef NCT_STORE_STACK_LAYERS_H
#define NCT_STORE_STACK_LAYERS_H

#include "store/container/container.h"
#include "store/stack/stack.h"

struct nct_layer {
    bool (*applies)(const struct nct_header *header); /* NULL for every container */
    int (*open)(struct nct_store **top);
    int (*create)(int directory);   /* NULL if it has no files of its own */
    const char *name, *prefixes[2]; /* of those files: one whole name, and how the others start */
};

/* From the bottom up. The last has no functions. */
extern const struct nct_layer nct_layers[];

static inline bool nct_layer_applies(const struct nct_layer *layer, const struct nct_header *header)
{
    return !layer->applies || layer->applies(header);
}

/* In top.c. */
int nct_top_open(struct nct_store **stack);

/* ---- entries.c; these return 0 or -errno ---- */

/* Never replaces a container, as a rename does under nct-run. */
int nct_rename_directory(const char *from, const char *to);

/* Fails if the directory holds a file that was meant to replace it. */
int nct_check_entries(const struct nct_container *container);

/* Removes a container whose outside data files are gone. ETXTBSY: only NFS still needs it. */
int nct_remove_directory(const char *path);

/* When a job last wrote to it, or opened it for that. */
struct timespec nct_last_change(struct nct_container *container);

/* ---- reserve.c ---- */

struct nct_reserved_name {
    char path[PATH_MAX], lock_path[PATH_MAX];
    int lock; /* or -1 */
};

/* Finds a free name beside a container, and removes what a dead job has left there. */
int nct_name_reserve(struct nct_reserved_name *staging, const char *real_path);
void nct_name_release(struct nct_reserved_name *staging);

#endif
