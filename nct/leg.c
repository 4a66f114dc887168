#include "nct/leg.h"

#include <float.h>

#include "nct/method.h"

/* Bounds what is prefetched at once, and how long a lock is held. */
#define MOST_BYTES ((int64_t)32 << 20)

#define LONG_RANGE ((int64_t)512 << 10)

const struct nct_leg_limits nct_no_leg_limits = {.seconds = DBL_MAX, .requests = INT64_MAX};

static bool is_stored(const struct nct_plan *plan, const struct nct_window *window)
{
    return plan->request->direction == NCT_WRITE && window->mapped;
}

static void count_window(struct nct_leg *leg, const struct nct_plan *plan,
                         const struct nct_window *window)
{
    bool rewrites = plan->request->direction == NCT_WRITE && nct_window_rewrites_holes(window);
    int64_t trips = rewrites ? 2 : 1;

    leg->data += window->data;
    leg->seconds += window->seconds;
    leg->mapped_seconds += window->mapped ? window->seconds : 0;
    leg->rewrites_holes |= rewrites;
    leg->all_direct &= window->kind == NCT_DIRECT && !window->mapped;
    if (window->kind == NCT_DIRECT && !is_stored(plan, window)) {
        leg->work.requests += window->pieces;
        leg->work.bytes += window->data;
    } else {
        leg->work.requests += trips;
        leg->work.bytes += trips * (window->end - window->offset);
    }
}

static bool is_full(const struct nct_leg *leg, const struct nct_plan *plan,
                    const struct nct_leg_limits *limits)
{
    if (plan->ahead.run.count == 0 || leg->count == NCT_LEG_WINDOWS ||
        leg->work.requests >= limits->requests || leg->work.bytes >= MOST_BYTES)
        return true;

    bool at_boundary =
        (nct_leg_end(leg) - 1) / plan->boundary != plan->ahead.run.offset / plan->boundary;
    /* One mapping, since only its time tells whether the next one pays. */
    if (is_stored(plan, &leg->windows[leg->count - 1]))
        return at_boundary;
    return leg->seconds >= limits->seconds && (!limits->ends_on_boundary || at_boundary);
}

static bool streams(const struct nct_leg *leg, const struct nct_plan *plan)
{
    int64_t span = nct_leg_end(leg) - nct_leg_offset(leg), read = 0;

    for (const struct nct_window *w = leg->windows; w < leg->windows + leg->count; w++) {
        if (w->kind == NCT_DIRECT && w->pieces > 1 && !is_stored(plan, w))
            return false;
        if (plan->request->direction == NCT_READ || nct_window_rewrites_holes(w) || w->mapped)
            read += w->end - w->offset;
    }
    return read >= (leg->bridges ? span / 5 * 3 : span);
}

static bool fills_range(const struct nct_leg *leg, const struct nct_plan *plan)
{
    int64_t span = nct_leg_end(leg) - nct_leg_offset(leg), dirtied = 0;

    if (plan->request->direction == NCT_READ || span < LONG_RANGE)
        return false;
    for (const struct nct_window *w = leg->windows; w < leg->windows + leg->count; w++) {
        bool is_whole = w->mapped || w->kind == NCT_SIEVED;
        dirtied += is_whole ? w->end - w->offset : w->data;
    }
    return dirtied >= span / 8 * 7;
}

void nct_leg_plan(struct nct_leg *leg, struct nct_plan *plan, const struct nct_leg_limits *limits)
{
    leg->data = 0;
    leg->seconds = leg->mapped_seconds = 0;
    leg->rewrites_holes = false;
    leg->all_direct = plan->request->memory->summary.blocks == 1;
    leg->work = (struct nct_work){0};
    leg->count = 0;
    do {
        struct nct_window *window = &leg->windows[leg->count++];
        nct_plan_next(plan, window);
        count_window(leg, plan, window);
    } while (!is_full(leg, plan, limits));
    leg->bridges =
        plan->method->joins != nct_naive_method.joins && plan->model->machine.max_hole < 0;
    leg->streams = streams(leg, plan);
    leg->fills_range = fills_range(leg, plan);
}
