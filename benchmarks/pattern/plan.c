#include "benchmarks/pattern/plan.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>

/* Small calls share a batch up to this size, so that neither the clock nor the ranks' meetings
 * weigh on them. */
enum { BATCH_BYTES = 256 << 10 };

/* A call of fewer tiles is hardly strided, and would flatter a setting that sieves. */
enum { FEWEST_TILES = 4, GROWTH = 4 };

/* A probe this share of the deadline long is no longer ruled by the fixed costs of a call. */
static const double telling_share = 0.1;

/* Probes underrate a fast setting, so a full call may seem this many deadlines long. */
static const double tolerance = 1.5;

struct ramp ramp_start(const struct plan *plan, double deadline)
{
    return (struct ramp){
        .deadline = deadline,
        .full = plan->tiles_per_call,
        .next = min64(2, plan->tiles_per_call),
        .fitted = plan->tiles_per_call,
    };
}

bool ramp_step(struct ramp *ramp, int64_t tiles, double seconds)
{
    double rate = (double)tiles / fmax(seconds, 1e-9), telling = telling_share * ramp->deadline;
    bool fits = (double)ramp->full <= tolerance * rate * ramp->deadline;
    bool tells = !fits && seconds >= telling;

    /* Two calls in a row must agree, so that one stall or one hit in a cache decides nothing. */
    if (fits && ramp->last_fitted)
        return false;
    /* While a larger call is much faster, its time is mostly latency, and tells nothing yet. */
    bool gains = rate > 1.5 * ramp->last_rate && seconds < ramp->deadline;
    if (tells && ramp->last_told && !gains) {
        double in_time = fmax(rate, ramp->last_rate) * ramp->deadline;

        ramp->fitted = min64(max64((int64_t)in_time, FEWEST_TILES), ramp->full);
        return false;
    }
    ramp->last_fitted = fits;
    ramp->last_told = tells;
    ramp->last_rate = rate;
    double next = fmin(GROWTH * (double)tiles, ceil(1.25 * telling * rate));
    ramp->next = min64(max64((int64_t)next, 2 * tiles), ramp->full);
    return true;
}

struct plan plan_make(const struct options *options, const struct pattern *pattern)
{
    int64_t tiles = options->size / pattern->extent / job.ranks;
    int64_t wanted =
        options->tiles_per_call ? options->tiles_per_call : options->call_size / pattern->data;

    if (tiles == 0)
        job_fail("pattern '%s' spans %" PRId64 " bytes on each of %d rank(s), more than the file's "
                 "size of %" PRId64,
                 pattern->name, pattern->extent, job.ranks, options->size);
    int64_t tiles_per_call = min64(max64(wanted, 1), tiles);
    int64_t call_bytes = tiles_per_call * pattern->data;
    if (call_bytes > INT_MAX)
        job_fail("pattern '%s': a call would move %" PRId64 " bytes, and must stay under 2 GiB",
                 pattern->name, call_bytes);

    return (struct plan){
        .layout = {pattern, pattern_offset(options, pattern), tiles, options->partitioned},
        .tiles_per_call = tiles_per_call,
        .most_calls_per_batch = min64(max64(BATCH_BYTES / call_bytes, 1), BATCH_MOST_CALLS),
    };
}
