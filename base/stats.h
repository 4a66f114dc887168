/* What the reads, or the writes, of one file have done. */
#ifndef NCT_BASE_STATS_H
#define NCT_BASE_STATS_H

#include "base/base.h"

enum nct_counter {
    NCT_CALLS,
    NCT_BYTES_ASKED,
    NCT_BYTES_MOVED,        /* to or from the user's memory */
    NCT_FILE_BYTES_READ,    /* holes included */
    NCT_FILE_BYTES_WRITTEN, /* holes included */
    NCT_UNCACHED_BYTES,     /* of those moved, in batches that took their data to be uncached */
    NCT_SYSTEM_CALLS,       /* that move data */
    NCT_LOCK_CALLS,
    NCT_DIRECT_WINDOWS, /* these three in the order of enum nct_window_kind */
    NCT_VECTORED_WINDOWS,
    NCT_SIEVED_WINDOWS,
    NCT_MAPPED_WINDOWS,
    NCT_QUEUED_REQUESTS,
    NCT_PREFETCHES,
    NCT_HELPED_BYTES, /* of those moved, by threads other than the caller */
    NCT_IO_NANOSECONDS,
    NCT_COPY_NANOSECONDS,
    NCT_LOCK_NANOSECONDS,
    NCT_COUNTERS
};

struct nct_stats {
    int64_t count[NCT_COUNTERS];
    bool timed; /* reading the clock shows in small calls, so it is done only when asked */
};

/* This takes the counts of work that no report shows. */
#define NCT_UNCOUNTED (&(struct nct_stats){0})

int64_t nct_nanoseconds(void);

static inline void nct_stats_add(struct nct_stats *sum, const struct nct_stats *more)
{
    for (enum nct_counter counter = 0; counter < NCT_COUNTERS; counter++)
        sum->count[counter] += more->count[counter];
}

/* Pass what nct_stats_start returns to nct_stats_stop. */
static inline int64_t nct_stats_start(const struct nct_stats *stats)
{
    return stats->timed ? nct_nanoseconds() : 0;
}

static inline void nct_stats_stop(struct nct_stats *stats, enum nct_counter timer, int64_t started)
{
    stats->count[timer] += nct_stats_start(stats) - started;
}

#endif
