/*
 * A batch is the next few windows of a plan. It is the unit that is timed, prefetched, queued,
 * locked over a network, and handed to a thread. Between batches the model may change.
 */
#ifndef NCT_PLAN_BATCH_H
#define NCT_PLAN_BATCH_H

#include "nct/plan/plan.h"

/* From here on, a range that writes will fill is worth preparing as a whole. */
#define NCT_LONG_RANGE ((int64_t)512 << 10)

enum { NCT_BATCH_WINDOWS = 128 };

struct nct_batch {
    int64_t start, data; /* among the request's data bytes */
    bool uncached, uses_ring;
    bool rewrites_holes;
    bool all_direct;  /* with none mapped, and no piece scattered in memory */
    bool streams;     /* it reads most of its range, which read-ahead does best */
    bool bridges;     /* the gaps between its windows may be read, to keep read-ahead going */
    bool fills_range; /* it is a long write, and dirties about every page of it */
    struct nct_work work;
    double seconds, mapped_seconds; /* as predicted: for all windows, and for the mapped ones */
    int count;
    struct nct_window windows[NCT_BATCH_WINDOWS];
};

/* A batch ends with the window that reaches either limit. */
struct nct_batch_limits {
    double seconds;
    int64_t requests;
    bool ends_on_boundary; /* past `seconds`, it goes on to the plan's next boundary */
};

extern const struct nct_batch_limits nct_no_batch_limits;

/*
 * Plans at least one window, so the plan must have one left. The caller sets `start`, `uncached`
 * and `uses_ring`; this sets the other fields.
 */
void nct_batch_plan(struct nct_batch *batch, struct nct_plan *plan,
                    const struct nct_batch_limits *limits);

/* The range of the file that the batch covers, if its layout ascends. */
static inline int64_t nct_batch_offset(const struct nct_batch *batch)
{
    return batch->windows[0].offset;
}

static inline int64_t nct_batch_end(const struct nct_batch *batch)
{
    return batch->windows[batch->count - 1].end;
}

#endif
