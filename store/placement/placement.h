/* Where the hints want the bytes of a new file. */
#ifndef NCT_STORE_PLACEMENT_PLACEMENT_H
#define NCT_STORE_PLACEMENT_PLACEMENT_H

#include "nct/move/file.h"
#include "store/placement/array_params.h"
#include "store/placement/distribution.h"

/* As many as the longest hint can name. */
enum { NCT_MOST_DATA_FILES = NCT_PARAMETER_SIZE / 2 };

/* For a file that cannot be placed as the hints ask. */
#define NCT_EPLACEMENT EDOM

struct nct_placement {
    struct nct_distribution_choice choice;
    bool named;       /* by distribution_name. It is then an error if it cannot be had. */
    int servers;      /* 0 for the default, and -1 for all */
    int first_server; /* or -1 */
    char directories[NCT_PARAMETER_SIZE]; /* of a container's data files, between colons */
    struct nct_array_params array;        /* for chunked_dist */
    struct nct_compression compression;
};

static inline bool nct_placement_is_registered(const struct nct_placement *placement)
{
    return placement->choice.kind && placement->choice.kind->table;
}

/* Whether the data files may be several in one directory, or lie in the container itself. */
static inline bool nct_placement_needs_container(const struct nct_placement *placement)
{
    return placement->choice.kind == &nct_chunked_dist || placement->compression.codec != 0 ||
           nct_placement_is_registered(placement);
}

static inline bool nct_placement_is_container(const struct nct_placement *placement)
{
    return placement->directories[0] || nct_placement_needs_container(placement);
}

/* Cuts a list of directories up in place. Returns their count, or -EINVAL. */
int nct_split_directories(char *list, char *directories[NCT_MOST_DATA_FILES]);

/* Spreads over the servers that the hints allow. Returns 0, -NCT_EPLACEMENT or -ENOMEM. */
int nct_placement_distribute(const struct nct_placement *placement,
                             struct nct_distribution **distribution);

/* Whether the hints fit together. Returns as above. */
int nct_placement_check(const struct nct_placement *placement);

/* Whether the hints ask a parallel file system for anything. */
static inline bool nct_placement_is_hinted(const struct nct_placement *placement)
{
    return placement->named || placement->choice.values[0][0] || placement->servers != 0 ||
           placement->first_server >= 0;
}

#endif
