/*
 * The batch is cut into fragments, each target gets a list of its own, and the lists take turns.
 *
 * Invariants:
 * - Each data byte of the batch is in exactly one fragment, and each list is in the file's order.
 * - Only direct windows are cut, and only while a fragment is left for every window to come.
 */
#include "nct/plan/spread.h"

/* A shorter request costs more than it gains by reaching another target. */
#define SHORTEST_CUT ((int64_t)1 << 20)

static void add_to_target(struct nct_spread *spread, int fragment, int target)
{
    int i = 0;

    while (i < spread->target_count && spread->targets[i].id != target)
        i++;
    if (i == spread->target_count) {
        spread->targets[spread->target_count++].id = target;
        spread->targets[i].first = fragment;
    } else {
        spread->fragments[spread->targets[i].last].next = fragment;
    }
    spread->targets[i].last = fragment;
}

static int64_t next_cut(const struct nct_striping *striping, int64_t offset)
{
    const struct nct_component *component = nct_striping_at(striping, offset);
    int64_t unit = nct_divide_up(SHORTEST_CUT, component->stripe_size) * component->stripe_size;

    return nct_min(offset - offset % unit + unit, component->end);
}

void nct_spread_start(struct nct_spread *spread, const struct nct_batch *batch,
                      const struct nct_request *request, const struct nct_striping *striping)
{
    int64_t position = batch->start, end = batch->start;
    int count = 0;

    nct_assert(request->file->summary.order == NCT_ASCENDING);
    spread->target_count = spread->turn = 0;
    for (const struct nct_window *w = batch->windows; w < batch->windows + batch->count; w++) {
        for (end += w->data; position < end; position += spread->fragments[count++].data) {
            int64_t offset = nct_layout_locate(request->file, request->position + position);
            int64_t stop = end;
            if (w->kind == NCT_DIRECT && count < NCT_MOST_FRAGMENTS - NCT_BATCH_WINDOWS)
                stop = nct_min(end, nct_request_bytes_before(request, next_cut(striping, offset)));
            nct_assert(count < NCT_MOST_FRAGMENTS && stop > position);
            spread->fragments[count] = (struct nct_fragment){w, position, stop - position, -1};
            add_to_target(spread, count, nct_striping_target(striping, offset));
        }
    }
}

struct nct_fragment *nct_spread_next(struct nct_spread *spread)
{
    for (int tried = 0; tried < spread->target_count; tried++) {
        int *first = &spread->targets[spread->turn].first;
        spread->turn = (spread->turn + 1) % spread->target_count;
        while (*first >= 0 && spread->fragments[*first].data == 0)
            *first = spread->fragments[*first].next;
        if (*first >= 0)
            return &spread->fragments[*first];
    }
    return NULL;
}
