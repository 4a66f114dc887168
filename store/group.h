/* The processes that create, resize or remove a container together, each with its own disks. */
#ifndef NCT_STORE_GROUP_H
#define NCT_STORE_GROUP_H

#include "base/base.h"

/* On doubles, but for the last, which adds uint64_t and wraps. */
enum nct_combining { NCT_LEAST_REAL, NCT_SUM_OF_REALS, NCT_SUM_OF_WORDS };

/* The operations are collective, and work in place. */
struct nct_group {
    int rank, size;
    void (*least)(const struct nct_group *group, int *values, int count);
    void (*merge)(const struct nct_group *group, void *bytes, size_t size); /* by bitwise OR */
    void (*combine)(const struct nct_group *group, enum nct_combining how, void *values, int count);
    const void *context;
};

extern const struct nct_group nct_alone;

/* Collective. Gives all members the bytes of one. */
void nct_group_broadcast(const struct nct_group *group, int from, void *bytes, size_t size);

/* Collective. If any member failed, gives all the -errno and cause of the first such member. */
int nct_group_agree(const struct nct_group *group, int err);

typedef int nct_data_file_fn(void *context, int data_file);

/*
 * Collective. Finds a member for each data file on which `probe` returns 0, or gives -1 and fails.
 * Data files and members pair off in order where they can, so a list that names the same local
 * directory for each node gets a data file on each.
 */
int nct_group_find_owners(const struct nct_group *group, int count, nct_data_file_fn *probe,
                          void *context, int *owners);

/* Collective. Each owner acts on its data files. */
int nct_group_act(const struct nct_group *group, int count, const int *owners,
                  nct_data_file_fn *action, void *context);

#endif
