/*
 * A leg is the next few windows of a plan. It is the unit that is timed, prefetched, queued, locked
 * over a network, and handed to a thread. Between legs the model may change.
 */
#ifndef NCT_LEG_H
#define NCT_LEG_H

#include "nct/plan.h"

enum { NCT_LEG_WINDOWS = 128 };

struct nct_leg {
    int64_t start, data; /* among the request's data bytes */
    bool uncached, batched;
    bool rewrites_holes;
    bool all_direct;  /* with none mapped, and no piece scattered in memory */
    bool streams;     /* it reads most of its range, which read-ahead does best */
    bool bridges;     /* the gaps between its windows may be read, to keep read-ahead going */
    bool fills_range; /* it is a long write, and dirties about every page of it */
    struct nct_work work;
    double seconds, mapped_seconds; /* as predicted: for all windows, and for the mapped ones */
    int count;
    struct nct_window windows[NCT_LEG_WINDOWS];
};

/* A leg ends with the window that reaches either limit. */
struct nct_leg_limits {
    double seconds;
    int64_t requests;
    bool ends_on_boundary; /* past `seconds`, it goes on to the plan's next boundary */
};

extern const struct nct_leg_limits nct_no_leg_limits;

/* Plans at least one window; the plan must have one left. Sets all that follows `batched`, and
 * `data`. */
void nct_leg_plan(struct nct_leg *leg, struct nct_plan *plan, const struct nct_leg_limits *limits);

/* The range of the file that the leg covers, if its layout ascends. */
static inline int64_t nct_leg_offset(const struct nct_leg *leg)
{
    return leg->windows[0].offset;
}

static inline int64_t nct_leg_end(const struct nct_leg *leg)
{
    return leg->windows[leg->count - 1].end;
}

#endif
