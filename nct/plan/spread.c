#include "nct/plan/spread.h"

/* A shorter request costs more than it gains by reaching another target. */
#define SHORTEST_CUT ((int64_t)1 << 20)

static void add_to_lane(struct nct_spread *spread, int portion, int target)
{
    int i = 0;

    while (i < spread->lanes && spread->lane[i].target != target)
        i++;
    if (i == spread->lanes) {
        spread->lane[spread->lanes++].target = target;
        spread->lane[i].first = portion;
    } else {
        spread->portions[spread->lane[i].last].next = portion;
    }
    spread->lane[i].last = portion;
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

    spread->lanes = spread->turn = 0;
    for (const struct nct_window *w = batch->windows; w < batch->windows + batch->count; w++) {
        for (end += w->data; position < end; position += spread->portions[count++].data) {
            int64_t offset = nct_layout_locate(request->file, request->position + position);
            int64_t stop = end;
            if (w->kind == NCT_DIRECT && count < NCT_MOST_PORTIONS - NCT_BATCH_WINDOWS)
                stop = nct_min(end, nct_request_bytes_before(request, next_cut(striping, offset)));
            spread->portions[count] = (struct nct_portion){w, position, stop - position, -1};
            add_to_lane(spread, count, nct_striping_target(striping, offset));
        }
    }
}

struct nct_portion *nct_spread_next(struct nct_spread *spread)
{
    for (int tried = 0; tried < spread->lanes; tried++) {
        int *first = &spread->lane[spread->turn].first;
        spread->turn = (spread->turn + 1) % spread->lanes;
        while (*first >= 0 && spread->portions[*first].data == 0)
            *first = spread->portions[*first].next;
        if (*first >= 0)
            return &spread->portions[*first];
    }
    return NULL;
}
