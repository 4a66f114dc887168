/* Layouts that a parallel file system keeps itself: Lustre's and OrangeFS's. */
#ifndef NCT_STORE_PLACEMENT_NATIVE_H
#define NCT_STORE_PLACEMENT_NATIVE_H

#include "base/io/path.h"
#include "store/placement/placement.h"

/* As nct_file_attach, and tells the engine the file's striping, where that can be read. */
int nct_native_attach(struct nct_file *engine, int fd);

/*
 * Creates an empty file as the hints ask, whole or not at all. Returns 1, or 0 if that is left to
 * the MPI, or -errno: -EEXIST if the path is taken.
 */
int nct_native_create(const char *path, const struct nct_placement *placement);

/* The same, on the OST of another file. */
int nct_native_create_like(const char *path, const char *other);

/* Likewise on one OST, or on no particular one for -1. */
int nct_native_create_on(const char *path, int target);

/* nct_native_create, on each file system. */
int nct_lustre_create(const char *path, const struct nct_placement *placement);
int nct_orangefs_create(const char *path, const struct nct_placement *placement);

/* The result of those two. A layout that was only hinted at, and is refused, is left to the MPI. */
static inline int nct_native_result(const struct nct_placement *placement, int err)
{
    if (err == -NCT_EPLACEMENT && !placement->named)
        return 0;
    return err ? err : 1;
}

struct nct_targets {
    int count;
    int at[NCT_MOST_DATA_FILES];
};

/* The OSTs over which Lustre would stripe a new file at this path. Elsewhere there are none. */
void nct_native_pick_targets(const char *path, const struct nct_placement *placement,
                             struct nct_targets *targets);

/* The striping is not known if Lustre's library is missing, or cannot tell. */
struct nct_striping nct_lustre_striping(int fd);

#endif
