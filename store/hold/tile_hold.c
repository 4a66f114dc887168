/*
 * The hold of a store with tiles. Writes wait until they fill tiles, or until something needs them.
 *
 * The hold is one arena: the pieces fill it from the front, in the order of their writes, and their
 * packed data from the back. Invariants:
 *  - The two never meet, so the hold takes no more memory than the hint gives.
 *  - While there are pieces, [start, end) covers them all, and `end` counts towards the size.
 *  - No request passes held bytes that it could overlap: the hold is flushed first.
 *  - After a flush that fails, all is still held.
 */
#include "store/hold/hold.h"

struct hold {
    struct nct_store store;
    const struct nct_tile_ops *tiles; /* of the layer below */
    struct nct_piece *pieces;
    int count;
    int64_t capacity, data;
    int64_t start, end;
    int64_t slab; /* of the latest write */
};

static int64_t hinted_size(const struct hold *hold)
{
    return hold->store.anchor->settings.hold_size;
}

static int64_t used(const struct hold *hold)
{
    return hold->data + hold->count * (int64_t)sizeof *hold->pieces;
}

/* With an allowance for its pieces. */
static int64_t room_for(const struct nct_request *request)
{
    return request->length + request->length / 8;
}

static bool would_hold(const struct hold *hold, const struct nct_request *request)
{
    return request->direction == NCT_WRITE && !request->atomic && hinted_size(hold) > 0 &&
           room_for(request) <= hinted_size(hold) && hold->tiles->tile_size(hold->store.lower) > 0;
}

static bool must_flush_first(const struct hold *hold, const struct nct_request *request)
{
    int64_t start, end;

    if (hold->count == 0 || request->length == 0)
        return false;
    nct_layout_span(request->file, request->position, request->length, &start, &end);
    if (request->direction == NCT_READ)
        return start < hold->end && end > hold->start;

    /* Between slabs its tiles are whole, and the next slab may need as much room again. */
    bool leaves_slab = hold->tiles->slab(hold->store.lower, start) != hold->slab;
    return !would_hold(hold, request) || hold->capacity != hinted_size(hold) ||
           used(hold) + room_for(request) > hold->capacity ||
           (leaves_slab && used(hold) > hold->capacity / 2);
}

static void settle_held(struct nct_store *store, bool is_stored)
{
    struct hold *hold = (struct hold *)store;

    if (is_stored)
        hold->data = hold->count = 0;
}

static int write_out(struct nct_store *store)
{
    struct hold *hold = (struct hold *)store;

    if (hold->count == 0)
        return 0;
    int err = hold->tiles->move(store->lower, NCT_WRITE, hold->pieces, hold->count);
    if (err == 0)
        err = hold->tiles->extend(store->lower, hold->end);
    if (err != 0)
        return nct_fail(err, "cannot store the writes that are held: %s", nct_error_message());
    settle_held(store, true);
    return 0;
}

/* One request on its way in, and the range that it covers. */
struct put {
    struct hold *hold;
    int64_t start, end;
};

static int put_piece(void *context, const struct nct_piece *piece)
{
    const struct put *put = context;
    struct hold *hold = put->hold;
    int64_t bytes = nct_piece_bytes(piece), room = bytes + (int64_t)sizeof *piece;
    struct nct_piece kept = *piece;
    bool is_full = used(hold) + room > hold->capacity || hold->count == INT_MAX;
    int err = is_full ? write_out(&hold->store) : 0;

    if (err != 0)
        return err;
    if (room > hold->capacity)
        return hold->tiles->move(hold->store.lower, NCT_WRITE, &kept, 1);

    hold->start = hold->count ? nct_min(hold->start, put->start) : put->start;
    hold->end = hold->count ? nct_max(hold->end, put->end) : put->end;
    hold->data += bytes;
    char *packed = (char *)hold->pieces + (hold->capacity - hold->data);
    nct_piece_copy_packed(piece, NCT_WRITE, packed);
    nct_piece_move_to(&kept, packed);
    hold->pieces[hold->count++] = kept;
    nct_assert(used(hold) <= hold->capacity);
    return 0;
}

static int64_t put_request(struct hold *hold, const struct nct_request *request)
{
    struct nct_store *lower = hold->store.lower;
    struct put put = {.hold = hold};

    if (hold->capacity != hinted_size(hold)) {
        nct_assert(hold->count == 0);
        free(hold->pieces);
        hold->pieces = nct_os.realloc(NULL, (size_t)hinted_size(hold));
        hold->capacity = hold->pieces ? hinted_size(hold) : 0;
    }
    if (!hold->pieces)
        return nct_fail(-ENOMEM, "no memory for nct_hold_size");
    nct_layout_span(request->file, request->position, request->length, &put.start, &put.end);
    hold->slab = hold->tiles->slab(lower, put.end - 1);

    int64_t taken = hold->tiles->cut(lower, request, INT64_MAX, (struct nct_sink){put_piece, &put});
    if (taken < 0 || hold->count > 0)
        return taken;
    /* All of it has gone past the hold, so no later flush will raise the size. */
    int err = hold->tiles->extend(lower, put.end);
    return err ? err : taken;
}

static int64_t transfer(struct nct_store *store, const struct nct_request *request)
{
    struct hold *hold = (struct hold *)store;
    int err = must_flush_first(hold, request) ? write_out(store) : 0;

    if (err != 0)
        return err;
    if (would_hold(hold, request))
        return put_request(hold, request);
    if (hold->count == 0)
        return nct_store_transfer(store->lower, request);

    /* A read beside the held bytes must not end where the stored ones do. */
    nct_assert(request->direction == NCT_READ);
    return nct_store_move_tiles(store, request,
                                (struct nct_mover){hold->tiles->move, store->lower});
}

static int64_t size(struct nct_store *store, int64_t wanted)
{
    const struct hold *hold = (struct hold *)store;
    int64_t stored = nct_store_size(store->lower, wanted);

    return stored < 0 || hold->count == 0 ? stored : nct_max(stored, hold->end);
}

static int resize(struct nct_store *store, const struct nct_resize *resize)
{
    int err = nct_group_agree(resize->group, write_out(store));

    return err ? err : nct_store_resize(store->lower, resize);
}

static int flush(struct nct_store *store)
{
    int err = write_out(store);

    return err ? err : nct_store_flush(store->lower);
}

static int sync_hold(struct nct_store *store)
{
    int err = write_out(store);

    return err ? err : nct_store_sync(store->lower);
}

/* So that the statistics count what was held. */
static void leave(struct nct_store *store, const struct nct_group *group)
{
    (void)write_out(store);
    nct_store_leave(store->lower, group);
}

static int close_hold(struct nct_store *store, int err)
{
    err = store->lower->ops->close(store->lower, nct_first_error(err, write_out(store)));
    free(((struct hold *)store)->pieces);
    free(store);
    return err;
}

static void pending(struct nct_store *store, const struct nct_request *request,
                    struct nct_pending *pending)
{
    const struct hold *hold = (struct hold *)store;

    pending->holds_writes |= hold->count > 0;
    pending->would_hold = would_hold(hold, request);
    pending->must_flush_first = must_flush_first(hold, request);
    pending->pieces = hold->pieces;
    pending->count = hold->count;
    pending->end = hold->count > 0 ? hold->end : 0;
}

static void describe(struct nct_store *store, struct nct_description *description)
{
    description->holds_writes = hinted_size((struct hold *)store) > 0;
}

static const struct nct_store_ops ops = {
    .transfer = transfer,
    .size = size,
    .resize = resize,
    .close = close_hold,
    .flush = flush,
    .sync = sync_hold,
    .leave = leave,
    .settle_held = settle_held,
    .pending = pending,
    .describe = describe,
};

int nct_tile_hold_open(struct nct_store **top)
{
    struct hold *hold = nct_os.realloc(NULL, sizeof *hold);

    if (!hold)
        return nct_fail(-ENOMEM, "no memory for a container");
    *hold = (struct hold){.store = nct_store_over(*top, &ops), .tiles = (*top)->ops->tiles};
    nct_assert(hold->tiles);
    *top = &hold->store;
    return 0;
}
