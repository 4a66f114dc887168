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
    int64_t most_calls_per_batch;
};

/* Ends the job if the pattern cannot be run with these options. */
struct plan plan_make(const struct options *options, const struct pattern *pattern);

/*
 * A call cannot be interrupted, and a full one may take minutes. A ramp finds the largest call
 * that keeps to the deadline, from a series of growing probes.
 */
struct ramp {
    double deadline;
    int64_t full;   /* tiles in a call of the plan */
    int64_t next;   /* tiles for the next probe */
    int64_t fitted; /* the answer */
    double last_rate;
    bool last_fitted, last_told;
};

struct ramp ramp_start(const struct plan *plan, double deadline);

/* Takes the time of a probe. Returns whether another is needed. */
bool ramp_step(struct ramp *ramp, int64_t tiles, double seconds);

#endif
