/* Random views, and where their bytes lie. */
#include "tools/torture/torture.h"

static void add_block(struct view *view, int64_t length, bool is_mine)
{
    if (is_mine) {
        view->offsets[view->count] = view->extent;
        view->lengths[view->count++] = length;
        view->data += length;
    }
    view->extent += length;
}

/* In each turn every owner gets one block, with or without a hole that belongs to nobody. */
static void deal_blocks(struct view *view, struct random *script, int64_t most, int owner,
                        int owners)
{
    int64_t turns = random_size(script, min64(MOST_BLOCKS, most / owners / 2));
    int64_t largest = most / turns / owners / 2;
    int64_t data = random_size(script, largest);
    int64_t hole = random_one_in(script, 3) ? 0 : random_size(script, largest);
    bool regular = random_one_in(script, 2);

    for (int64_t i = 0; i < turns * owners; i++) {
        add_block(view, view->unit * (regular ? data : random_size(script, data)),
                  i % owners == owner);
        view->extent += view->unit * (regular ? hole : random_size(script, hole + 1) - 1);
    }
}

/* One block alone, through a view with no holes: a contiguous writer amid sieving ones. */
static void keep_one_block(struct view *view, int index)
{
    view->displacement += view->offsets[index];
    view->room = view->lengths[index];
    view->offsets[0] = 0;
    view->extent = view->data = view->lengths[0] = view->room;
    view->count = 1;
}

struct view view_deal(struct random *script, int64_t capacity, int owner, int owners)
{
    static const int units[] = {1, 1, 4, 8};
    struct view view = {.unit = units[random_below(script, LENGTH(units))]};
    int64_t reach = capacity - random_below(script, capacity / 2);

    view.etype = view.unit == 1 ? MPI_BYTE : view.unit == 4 ? MPI_INT32_T : MPI_INT64_T;
    view.displacement = random_size(script, reach / 4) - 1;
    deal_blocks(&view, script, reach / 2 / view.unit, owner, owners);
    assert(view.extent > 0);
    view.room = (reach - view.displacement) / view.extent * view.data;

    struct random own = random_fork(script, owner);
    if (random_one_in(&own, 8))
        keep_one_block(&view, (int)random_below(&own, view.count));
    return view;
}

static bool is_regular(const struct view *view)
{
    for (int i = 0; i < view->count; i++) {
        if (view->lengths[i] != view->lengths[0] ||
            view->offsets[i] != view->offsets[0] + i * (view->extent / view->count))
            return false;
    }
    return view->extent % (view->count * view->unit) == 0;
}

static MPI_Datatype as_subarray(const struct view *view)
{
    int sizes[] = {view->count, (int)(view->extent / view->count / view->unit)};
    int subsizes[] = {view->count, (int)(view->lengths[0] / view->unit)};
    int starts[] = {0, (int)(view->offsets[0] / view->unit)};
    MPI_Datatype type;

    MPI_Type_create_subarray(2, sizes, subsizes, starts, MPI_ORDER_C, view->etype, &type);
    return type;
}

static MPI_Datatype as_list(const struct view *view, bool as_struct)
{
    int lengths[MOST_BLOCKS];
    MPI_Aint offsets[MOST_BLOCKS];
    MPI_Datatype etypes[MOST_BLOCKS], blocks, type;

    for (int i = 0; i < view->count; i++) {
        lengths[i] = (int)(view->lengths[i] / view->unit);
        offsets[i] = view->offsets[i];
        etypes[i] = view->etype;
    }
    if (as_struct)
        MPI_Type_create_struct(view->count, lengths, offsets, etypes, &blocks);
    else
        MPI_Type_create_hindexed(view->count, lengths, offsets, view->etype, &blocks);
    MPI_Type_create_resized(blocks, 0, view->extent, &type);
    MPI_Type_free(&blocks);
    return type;
}

MPI_Datatype view_filetype(const struct view *view, struct random *random)
{
    MPI_Datatype type, tile = is_regular(view) && random_one_in(random, 2)
                                  ? as_subarray(view)
                                  : as_list(view, random_one_in(random, 2));

    MPI_Type_contiguous((int)random_size(random, 3), tile, &type);
    MPI_Type_free(&tile);
    MPI_Type_commit(&type);
    return type;
}

int64_t view_locate(const struct view *view, int64_t position, int64_t *run)
{
    int64_t rest = position % view->data;
    int i = 0;

    while (rest >= view->lengths[i])
        rest -= view->lengths[i++];
    *run = view->lengths[i] - rest;
    return view->displacement + position / view->data * view->extent + view->offsets[i] + rest;
}

int64_t view_bytes_before(const struct view *view, int64_t offset)
{
    int64_t within = max64(offset - view->displacement, 0);
    int64_t bytes = within / view->extent * view->data;

    for (int i = 0; i < view->count; i++)
        bytes += max64(0, min64(view->lengths[i], within % view->extent - view->offsets[i]));
    return bytes;
}
