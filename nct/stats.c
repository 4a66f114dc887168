#define _GNU_SOURCE
#include "nct/stats.h"

#include <time.h>

int64_t nct_stats_start(const struct nct_stats *stats)
{
    struct timespec now;

    if (!stats->timed || clock_gettime(CLOCK_MONOTONIC, &now) != 0)
        return 0;
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

void nct_stats_stop(struct nct_stats *stats, enum nct_counter timer, int64_t started)
{
    stats->count[timer] += nct_stats_start(stats) - started;
}
