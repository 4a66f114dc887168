/* A profile from nct-tune: what a file system costs, and rules that choose settings by the view. */
#ifndef NCT_HINTS_PROFILE_H
#define NCT_HINTS_PROFILE_H

#include "nct/move/file.h"
#include "nct/shape/signature.h"

enum { NCT_PROFILE_VERSION = 1, NCT_MOST_RULES = 64 };

/* The figures of a section such as [cold read]. Those that it lacks are 0. */
enum nct_figure {
    NCT_LATENCY,
    NCT_BANDWIDTH,
    NCT_LATENCY_GAIN,
    NCT_BANDWIDTH_GAIN,
    NCT_SIEVE_BANDWIDTH,
    NCT_HOLE_BANDWIDTH,
    NCT_COPY_PER_BLOCK,
    NCT_FIGURES
};

struct nct_rule {
    bool cold;
    nct_direction direction;
    struct nct_size_range data, holes;
    int64_t buffer_size, max_hole, queue_depth; /* -1 where it says nothing */
};

/* Flat, so that it can be sent between ranks. All zeros is no profile. */
struct nct_profile {
    double figures[2][2][NCT_FIGURES]; /* by warm or cold, and by direction */
    double lock, misalignment_penalty;
    int64_t block_size;
    int rule_count;
    struct nct_rule rules[NCT_MOST_RULES];
};

/* Returns 0 or -errno. The path "off" gives no profile. */
int nct_profile_read(struct nct_profile *profile, const char *path);

#endif
