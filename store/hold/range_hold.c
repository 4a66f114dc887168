/*
 * The hold of a store whose bytes keep their order: small writes wait in memory to be joined, and
 * small reads in a series come from a buffer that is read ahead.
 *
 * Invariants:
 *  - No request passes held bytes that it could overlap: the hold is flushed first. The exception
 *    is the caller to whom they are lent, who is storing them.
 *  - The buffer has nothing that this open has written since, and nothing from before a flush.
 *  - After a flush that fails, all is still held.
 */
#include "store/hold/ahead.h"
#include "store/hold/extents.h"
#include "store/hold/hold.h"

enum {
    /* Past these, a request costs little beside one more copy. */
    LARGEST_CALL = 256 << 10,
    LARGEST_LOCAL_CALL = 16 << 10,
    LARGEST_BUFFER = 4 << 20,
};

struct hold {
    struct nct_store store;
    struct nct_extent_list extents;
    struct nct_held_request lent;
    bool is_lent;
    struct nct_ahead ahead;
    /* By direction. With no layer above, the engine counts the calls, and sees only the hold's. */
    struct nct_stats corrections[2];
};

static int64_t hinted_size(const struct hold *hold)
{
    const struct nct_settings *settings = &hold->store.anchor->settings;

    return settings->is_atomic ? 0 : settings->hold_size & -(int64_t)sizeof(int64_t);
}

static bool is_local(const struct hold *hold)
{
    return nct_store_has(&hold->store, NCT_STORE_IS_FLAT) &&
           !hold->store.anchor->descriptor.filesystem.remote;
}

/* A local plain file has the page cache, and a mapping of it. */
static int64_t buffer_size(const struct hold *hold)
{
    const struct nct_file *anchor = hold->store.anchor;

    if (anchor->settings.is_atomic || is_local(hold))
        return 0;
    return anchor->settings.is_unchanging ? LARGEST_BUFFER
                                          : nct_min(hinted_size(hold), LARGEST_BUFFER);
}

static void count_call(struct hold *hold, const struct nct_request *request, int64_t moved,
                       int sign)
{
    int64_t *count = hold->corrections[request->direction].count;

    count[NCT_CALLS] += sign;
    count[NCT_BYTES_ASKED] += sign * request->length;
    count[NCT_BYTES_MOVED] += sign * nct_max(moved, 0);
}

static int64_t move_for_hold(struct hold *hold, const struct nct_request *request)
{
    int64_t moved = nct_store_transfer(hold->store.lower, request);

    count_call(hold, request, moved, -1);
    return moved;
}

static int lend_held(struct nct_store *store, const struct nct_request **request)
{
    struct hold *hold = (struct hold *)store;

    nct_assert(!hold->is_lent);
    hold->is_lent = true;
    *request = &hold->lent.request;
    return nct_extents_request(&hold->extents, &hold->lent);
}

static void settle_held(struct nct_store *store, bool is_stored)
{
    struct hold *hold = (struct hold *)store;

    nct_held_request_free(&hold->lent);
    hold->is_lent = false;
    if (is_stored)
        nct_extents_clear(&hold->extents);
}

static int write_out(struct hold *hold)
{
    const struct nct_request *request;

    if (hold->extents.count == 0)
        return 0;
    int err = lend_held(&hold->store, &request);
    if (err == 0)
        err = nct_error_of(move_for_hold(hold, request));
    settle_held(&hold->store, err == 0);
    return err ? nct_fail(err, "cannot store the writes that are held: %s", nct_error_message())
               : 0;
}

static int make_way(struct hold *hold, int64_t start, int64_t end)
{
    const struct nct_extent_list *extents = &hold->extents;

    return !hold->is_lent && start < extents->end && end > extents->start ? write_out(hold) : 0;
}

/* The engine refuses a write to a plain file that is not open for it. */
static bool may_hold(const struct hold *hold, const struct nct_request *request)
{
    return !request->is_collective &&
           request->length <= (is_local(hold) ? LARGEST_LOCAL_CALL : LARGEST_CALL) &&
           (hold->store.anchor->descriptor.writable ||
            !nct_store_has(&hold->store, NCT_STORE_IS_FLAT));
}

static int64_t write_range(struct hold *hold, const struct nct_request *request, int64_t start,
                           int64_t end)
{
    struct nct_extent_list *extents = &hold->extents;
    const int64_t capacity = hinted_size(hold);
    int64_t room = may_hold(hold, request) ? nct_extents_room_for(request) : INT64_MAX;
    int err = 0;

    nct_ahead_note_write(&hold->ahead, start, end);
    if (room > capacity / 2) {
        err = make_way(hold, start, end);
        return err ? err : nct_store_transfer(hold->store.lower, request);
    }
    if (extents->capacity != capacity || nct_extents_used(extents) + room > capacity)
        err = write_out(hold);
    if (err == 0 && extents->capacity != capacity)
        err = nct_extents_resize(extents, capacity);
    if (err != 0)
        return err;
    nct_extents_add(extents, request);
    count_call(hold, request, request->length, 1);
    return request->length;
}

/* If it fails, the call that it was meant for meets the error. */
static void fill_buffer(struct hold *hold)
{
    struct nct_ahead *ahead = &hold->ahead;
    const struct nct_run *run = &ahead->run;
    struct nct_plain_request plain;
    struct nct_shape *shape = NULL;

    if (make_way(hold, run->offset, nct_run_end(run)) != 0 || nct_shape_create(&shape) != 0)
        return;
    int err = nct_first_error(
        nct_plain_request_init(&plain, NCT_READ, 0, ahead->bytes, run->count * run->size),
        nct_shape_append_blocks(shape, run->offset, run->count, run->stride, run->size));
    nct_shape_finish(shape);
    if (err == 0 && nct_layout_repeat(&plain.in_file, shape, 0, 0, 1) == 0)
        ahead->size = nct_max(move_for_hold(hold, &plain.request), 0);
    nct_shape_release(shape);
}

static bool read_from_buffer(struct hold *hold, const struct nct_request *request, int64_t start,
                             int64_t end)
{
    struct nct_ahead *ahead = &hold->ahead;

    if (end - start > LARGEST_CALL || request->file->summary.order != NCT_ASCENDING ||
        buffer_size(hold) == 0)
        return false;
    nct_series_note(&ahead->series, start);
    if (nct_ahead_serve(ahead, request, start, end))
        return true;
    if (!nct_ahead_plan(ahead, start, end, buffer_size(hold)))
        return false;
    fill_buffer(hold);
    return nct_ahead_serve(ahead, request, start, end);
}

static int64_t read_range(struct hold *hold, const struct nct_request *request, int64_t start,
                          int64_t end)
{
    int err = make_way(hold, start, end);

    /* Before bytes that are held past the stored end, the file has zeros. */
    if (err == 0 && hold->extents.count > 0 && end <= hold->extents.start) {
        int64_t size = nct_store_size(hold->store.lower, end);

        err = size >= 0 && size < end ? write_out(hold) : nct_error_of(size);
    }
    if (err != 0)
        return err;
    if (!read_from_buffer(hold, request, start, end))
        return nct_store_transfer(hold->store.lower, request);
    count_call(hold, request, request->length, 1);
    return request->length;
}

static int write_out_and_forget(struct hold *hold)
{
    nct_ahead_drop(&hold->ahead);
    return write_out(hold);
}

__attribute__((noinline)) static int64_t move(struct hold *hold, const struct nct_request *request)
{
    int err = request->atomic ? write_out_and_forget(hold) : 0;
    int64_t start, end;

    if (err != 0)
        return err;
    if (request->atomic || request->length == 0 || request->file->summary.size == 0 ||
        nct_request_check(request) != 0)
        return nct_store_transfer(hold->store.lower, request);
    nct_layout_span(request->file, request->position, request->length, &start, &end);
    return (request->direction == NCT_WRITE ? write_range : read_range)(hold, request, start, end);
}

static int64_t transfer(struct nct_store *store, const struct nct_request *request)
{
    struct hold *hold = (struct hold *)store;
    const struct nct_settings *settings = &store->anchor->settings;
    bool is_idle = (settings->hold_size == 0 && !settings->is_unchanging) ||
                   (request->direction == NCT_READ && is_local(hold));

    if (is_idle && hold->extents.count == 0)
        return nct_store_transfer(store->lower, request);
    return move(hold, request);
}

static int64_t size(struct nct_store *store, int64_t wanted)
{
    int64_t stored = nct_store_size(store->lower, wanted);

    return stored < 0 ? stored : nct_max(stored, ((struct hold *)store)->extents.end);
}

static int resize(struct nct_store *store, const struct nct_resize *resize)
{
    int err = nct_group_agree(resize->group, write_out_and_forget((struct hold *)store));

    return err ? err : nct_store_resize(store->lower, resize);
}

static int flush(struct nct_store *store)
{
    int err = write_out_and_forget((struct hold *)store);

    return err ? err : nct_store_flush(store->lower);
}

static int sync_hold(struct nct_store *store)
{
    int err = write_out_and_forget((struct hold *)store);

    return err ? err : nct_store_sync(store->lower);
}

/* So that the statistics count what was held. */
static void leave(struct nct_store *store, const struct nct_group *group)
{
    (void)write_out((struct hold *)store);
    nct_store_leave(store->lower, group);
}

static int close_hold(struct nct_store *store, int err)
{
    struct hold *hold = (struct hold *)store;

    err = store->lower->ops->close(store->lower, nct_first_error(err, write_out(hold)));
    free(hold->extents.arena);
    free(hold->ahead.bytes);
    free(hold);
    return err;
}

static void configure(struct nct_store *store)
{
    struct hold *hold = (struct hold *)store;

    free(hold->ahead.bytes);
    hold->ahead = (struct nct_ahead){0};
    if (hold->extents.count == 0 && hold->extents.capacity != hinted_size(hold))
        (void)nct_extents_resize(&hold->extents, 0);
}

static void pending(struct nct_store *store, const struct nct_request *request,
                    struct nct_pending *pending)
{
    (void)request;
    pending->holds_writes |= ((struct hold *)store)->extents.count > 0;
}

static void describe(struct nct_store *store, struct nct_description *description)
{
    description->holds_writes = store->anchor->settings.hold_size > 0;
}

static void count(struct nct_store *store, nct_direction direction, struct nct_stats *sum)
{
    if (nct_store_has(store, NCT_STORE_IS_FLAT))
        nct_stats_add(sum, &((struct hold *)store)->corrections[direction]);
}

static const struct nct_store_ops ops = {
    .transfer = transfer,
    .size = size,
    .resize = resize,
    .close = close_hold,
    .traits = NCT_STORE_HOLDS_RANGES,
    .flush = flush,
    .sync = sync_hold,
    .leave = leave,
    .lend_held = lend_held,
    .settle_held = settle_held,
    .configure = configure,
    .pending = pending,
    .describe = describe,
    .count = count,
};

int nct_range_hold_open(struct nct_store **top)
{
    struct hold *hold = nct_os.realloc(NULL, sizeof *hold);

    if (!hold)
        return nct_fail(-ENOMEM, "no memory to open the file");
    *hold = (struct hold){.store = nct_store_over(*top, &ops)};
    *top = &hold->store;
    return 0;
}
