/* chunked_dist as a name among the distributions. Its mapping is in array.h. */
#include "store/placement/distribution.h"

static int set_up(struct nct_distribution *distribution)
{
    distribution->period = 0;
    return 0;
}

const struct nct_distribution_kind nct_chunked_dist = {.name = "chunked_dist", .set_up = set_up};
