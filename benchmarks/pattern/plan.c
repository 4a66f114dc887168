#include "benchmarks/pattern/plan.h"

#include <inttypes.h>
#include <limits.h>

/* Small calls share a batch up to this size, so that neither the clock nor the ranks' meetings
 * weigh on them. */
enum { BATCH_BYTES = 256 << 10 };

int64_t plan_tiles_of_call(const struct plan *plan, int64_t call)
{
    return min64(plan->tiles_per_call, plan->layout.tiles - call * plan->tiles_per_call);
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
        .layout = {pattern, options->offset, tiles, options->partitioned},
        .tiles_per_call = tiles_per_call,
        .calls = (tiles - 1) / tiles_per_call + 1,
        .most_calls_per_batch = min64(max64(BATCH_BYTES / call_bytes, 1), BATCH_MOST_CALLS),
    };
}
