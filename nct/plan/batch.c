/*
 * A batch takes windows from the plan until it is full, and sums up what they will cost.
 *
 * Invariants:
 * - A batch has from 1 to NCT_BATCH_WINDOWS windows, which hold the `data` bytes of the request
 *   that follow `start`, in order.
 * - Its sums and flags describe the windows as they were planned. Moving a mapped window uses that
 *   window up, but leaves them alone.
 */
#include "nct/plan/batch.h"

#include "nct/plan/method.h"

#include <float.h>

/* Bounds what is prefetched at once, and how long a lock is held. */
#define MOST_BYTES ((int64_t)32 << 20)

const struct nct_batch_limits nct_no_batch_limits = {.seconds = DBL_MAX, .requests = INT64_MAX};

static bool is_stored(const struct nct_plan *plan, const struct nct_window *window)
{
    return plan->request->direction == NCT_WRITE && window->mapped;
}

static void count_window(struct nct_batch *batch, const struct nct_plan *plan,
                         const struct nct_window *window)
{
    bool rewrites = plan->request->direction == NCT_WRITE && nct_window_rewrites_holes(window);
    int64_t trips = rewrites ? 2 : 1;

    batch->data += window->data;
    batch->seconds += window->seconds;
    batch->mapped_seconds += window->mapped ? window->seconds : 0;
    batch->rewrites_holes |= rewrites;
    batch->all_direct &= window->kind == NCT_DIRECT && !window->mapped;
    if (window->kind == NCT_DIRECT && !is_stored(plan, window)) {
        batch->work.requests += window->pieces;
        batch->work.bytes += window->data;
    } else {
        batch->work.requests += trips;
        batch->work.bytes += trips * (window->end - window->offset);
    }
}

static bool is_full(const struct nct_batch *batch, const struct nct_plan *plan,
                    const struct nct_batch_limits *limits)
{
    if (plan->ahead.run.count == 0 || batch->count == NCT_BATCH_WINDOWS ||
        batch->work.requests >= limits->requests || batch->work.bytes >= MOST_BYTES)
        return true;

    bool at_boundary =
        (nct_batch_end(batch) - 1) / plan->boundary != plan->ahead.run.offset / plan->boundary;
    /* A batch of stores keeps to one mapping, since only its time tells whether the next pays. */
    if (is_stored(plan, &batch->windows[batch->count - 1]))
        return at_boundary;
    return batch->seconds >= limits->seconds && (!limits->ends_on_boundary || at_boundary);
}

static bool streams(const struct nct_batch *batch, const struct nct_plan *plan)
{
    int64_t span = nct_batch_end(batch) - nct_batch_offset(batch), read = 0;

    for (const struct nct_window *w = batch->windows; w < batch->windows + batch->count; w++) {
        if (w->kind == NCT_DIRECT && w->pieces > 1 && !is_stored(plan, w))
            return false;
        if (plan->request->direction == NCT_READ || nct_window_rewrites_holes(w) || w->mapped)
            read += w->end - w->offset;
    }
    if (batch->bridges && plan->model->medium == NCT_DISK && plan->request->direction == NCT_READ)
        return (double)read * nct_prefetch_byte(plan->model) >=
               (double)(span - read) * plan->model->byte[NCT_READ];
    return read >= (batch->bridges ? span / 5 * 3 : span);
}

static bool fills_range(const struct nct_batch *batch, const struct nct_plan *plan)
{
    int64_t span = nct_batch_end(batch) - nct_batch_offset(batch), dirtied = 0;

    if (plan->request->direction == NCT_READ || span < NCT_LONG_RANGE)
        return false;
    for (const struct nct_window *w = batch->windows; w < batch->windows + batch->count; w++) {
        bool is_whole = w->mapped || w->kind == NCT_SIEVED;
        dirtied += is_whole ? w->end - w->offset : w->data;
    }
    return dirtied >= span / 8 * 7;
}

void nct_batch_plan(struct nct_batch *batch, struct nct_plan *plan,
                    const struct nct_batch_limits *limits)
{
    nct_assert(plan->ahead.run.count > 0);
    batch->data = 0;
    batch->seconds = batch->mapped_seconds = 0;
    batch->rewrites_holes = false;
    batch->all_direct = plan->request->memory->summary.blocks == 1;
    batch->work = (struct nct_work){0};
    batch->count = 0;
    do {
        struct nct_window *window = &batch->windows[batch->count++];
        nct_plan_next(plan, window);
        count_window(batch, plan, window);
    } while (!is_full(batch, plan, limits));
    batch->bridges =
        plan->method->joins != nct_naive_method.joins && plan->model->machine.max_hole < 0;
    batch->streams = streams(batch, plan);
    batch->fills_range = fills_range(batch, plan);
}
