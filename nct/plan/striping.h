/* How a parallel file system has spread a file over its storage targets. */
#ifndef NCT_PLAN_STRIPING_H
#define NCT_PLAN_STRIPING_H

#include "base/base.h"

/* A range of the file with one stripe size. Stripes count from offset 0, not from its start. */
struct nct_component {
    int64_t end; /* INT64_MAX for the last */
    int64_t stripe_size;
    int stripe_count;
    int *targets; /* for each stripe; NULL if they are not chosen yet */
};

struct nct_striping {
    int count; /* 0 if it is not known */
    struct nct_component *components;
};

void nct_striping_free(struct nct_striping *striping);

/* These need a known striping. */
const struct nct_component *nct_striping_at(const struct nct_striping *striping, int64_t offset);
int nct_component_distinct_targets(const struct nct_component *component);

/* The target that holds a byte. For one that is not chosen yet, a negative number of its own. */
int nct_striping_target(const struct nct_striping *striping, int64_t offset);

#endif
