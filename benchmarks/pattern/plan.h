/*
 * How one pattern is cut up. A pass covers all tiles once, in batches. A batch is the calls that
 * are timed together: between batches, buffers are filled and checked and the ranks meet.
 */
#ifndef BENCH_PATTERN_PLAN_H
#define BENCH_PATTERN_PLAN_H

#include "benchmarks/common/layout.h"
#include "benchmarks/pattern/options.h"

enum { BATCH_MOST_CALLS = 256 };

struct plan {
    struct layout layout;
    int64_t tiles_per_call;
    int64_t calls; /* of each rank in a pass */
    int64_t most_calls_per_batch;
};

/* The number of tiles that a call moves; the last one may fall short. */
int64_t plan_tiles_of_call(const struct plan *plan, int64_t call);

/* Ends the job if the pattern cannot be run with these options. */
struct plan plan_make(const struct options *options, const struct pattern *pattern);

#endif
