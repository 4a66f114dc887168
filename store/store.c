/* Finds the layers of a stack that answer each operation, and gives the defaults. */
#include "store/store.h"

#include "store/placement/native.h"

#include <stdarg.h>

/* Moves `store` down to the first layer that has the operation, or to NULL. */
#define DESCEND_TO(operation)               \
    while (store && !store->ops->operation) \
    store = store->lower

/* The layer that lies on `below`, which is NULL for the lowest. Returns NULL past the top. */
static struct nct_store *layer_above(struct nct_store *top, const struct nct_store *below)
{
    while (top && top->lower != below)
        top = top->lower;
    return top;
}

/* Visits each `layer` of `store` that has the operation, the lowest first. */
#define FOR_LAYERS_WITH(operation)                                                     \
    for (struct nct_store *layer = NULL; (layer = layer_above(store, layer)) != NULL;) \
        if (layer->ops->operation)

int nct_store_attach(struct nct_store *store, int fd)
{
    /* The striping of an anchor that holds no data would only mislead. */
    if (nct_store_has(store, NCT_STORE_IS_FLAT))
        return nct_native_attach(store->anchor, fd);
    return nct_file_attach(store->anchor, fd);
}

void nct_store_configure(struct nct_store *store, const struct nct_settings *settings)
{
    nct_file_configure(store->anchor, settings);
    nct_store_reconfigure(store);
}

void nct_store_reconfigure(struct nct_store *store)
{
    FOR_LAYERS_WITH (configure)
        layer->ops->configure(layer);
}

int nct_store_join(struct nct_store *store, const struct nct_group *group, bool may_lock)
{
    FOR_LAYERS_WITH (join) {
        int err = layer->ops->join(layer, group, may_lock);
        if (err != 0)
            return err;
    }
    return 0;
}

void nct_store_leave(struct nct_store *store, const struct nct_group *group)
{
    DESCEND_TO(leave);
    if (store)
        store->ops->leave(store, group);
}

int nct_store_close(struct nct_store *store)
{
    return store ? store->ops->close(store, 0) : 0;
}

void nct_store_discard(struct nct_store *store)
{
    char cause[NCT_MESSAGE_SIZE];

    snprintf(cause, sizeof cause, "%s", nct_error_message());
    (void)nct_store_close(store);
    nct_explain("%s", cause);
}

int64_t nct_store_move_range(struct nct_store *store, nct_direction direction, int64_t offset,
                             const void *bytes, int64_t size)
{
    struct nct_plain_request plain;
    int err = nct_plain_request_init(&plain, direction, offset, bytes, size);

    return err ? err : nct_store_transfer(store, &plain.request);
}

int64_t nct_store_size(struct nct_store *store, int64_t wanted)
{
    while (!store->ops->size)
        store = store->lower;
    return store->ops->size(store, wanted);
}

int nct_store_resize(struct nct_store *store, const struct nct_resize *resize)
{
    nct_assert(resize->size >= 0);
    return store->ops->resize(store, resize);
}

int nct_store_flush(struct nct_store *store)
{
    DESCEND_TO(flush);
    return store ? store->ops->flush(store) : 0;
}

int nct_store_sync(struct nct_store *store)
{
    DESCEND_TO(sync);
    return store ? store->ops->sync(store) : 0;
}

int nct_store_move_shares(struct nct_store *store, struct nct_split *split)
{
    return store->ops->move_shares(store, split);
}

const struct nct_file *nct_store_least_safe_file(struct nct_store *store)
{
    DESCEND_TO(least_safe_file);
    return store ? store->ops->least_safe_file(store) : NULL;
}

int nct_store_reach(struct nct_store *store, int data_file)
{
    DESCEND_TO(reach);
    return store ? store->ops->reach(store, data_file) : 0;
}

struct nct_pending nct_store_pending(struct nct_store *store, const struct nct_request *request)
{
    struct nct_pending pending = {0};

    FOR_LAYERS_WITH (pending)
        layer->ops->pending(layer, request, &pending);
    return pending;
}

int nct_store_lend_held(struct nct_store *store, const struct nct_request **request)
{
    nct_assert(nct_store_has(store, NCT_STORE_HOLDS_RANGES));
    while (!store->ops->lend_held)
        store = store->lower;
    return store->ops->lend_held(store, request);
}

void nct_store_settle_held(struct nct_store *store, bool is_stored)
{
    DESCEND_TO(settle_held);
    if (store)
        store->ops->settle_held(store, is_stored);
}

void nct_store_follow(struct nct_store *store, uint64_t stamp)
{
    DESCEND_TO(follow);
    if (store)
        store->ops->follow(store, stamp);
}

struct nct_store *nct_store_tiles(struct nct_store *store)
{
    DESCEND_TO(tiles);
    return store;
}

int64_t nct_store_move_tiles(struct nct_store *store, const struct nct_request *request,
                             struct nct_mover mover)
{
    struct nct_piece_queue queue = {.mover = mover, .direction = request->direction};
    struct nct_store *tiles = nct_store_tiles(store);
    int64_t limit = INT64_MAX;

    if (request->direction == NCT_READ)
        limit = nct_store_size(store, nct_request_end(request));
    if (limit < 0)
        return limit;
    const struct nct_sink sink = {nct_piece_queue_add, &queue};
    return nct_piece_queue_end(&queue, tiles->ops->tiles->cut(tiles, request, limit, sink));
}

void nct_store_describe(struct nct_store *store, struct nct_description *description)
{
    *description = (struct nct_description){.placement.first_server = -1};
    FOR_LAYERS_WITH (describe)
        layer->ops->describe(layer, description);
}

struct nct_stats nct_store_count(struct nct_store *store, nct_direction direction)
{
    struct nct_stats sum = {0};

    FOR_LAYERS_WITH (count)
        layer->ops->count(layer, direction, &sum);
    return sum;
}

int nct_store_show(struct nct_store *store, enum nct_topic topic, const struct nct_output *output)
{
    FOR_LAYERS_WITH (show) {
        int err = layer->ops->show(layer, topic, output);
        if (err != 0)
            return err;
    }
    return 0;
}

int nct_store_locate(struct nct_store *store, int64_t offset, int64_t end,
                     const struct nct_output *output)
{
    DESCEND_TO(locate);
    if (!store)
        return nct_fail(-ENOTSUP, "it does not tell where a range lies");
    return store->ops->locate(store, offset, end, output);
}

int nct_store_verify(struct nct_store *store, const struct nct_output *output)
{
    FOR_LAYERS_WITH (verify) {
        int err = layer->ops->verify(layer, output);
        if (err != 0)
            return err;
    }
    return 0;
}

int nct_store_compact(struct nct_store *store, bool forced, nct_progress_fn *progress)
{
    DESCEND_TO(compact);
    if (!store)
        return nct_fail(-EINVAL, "it is not compressed, and so has no dead space");
    return store->ops->compact(store, forced, progress);
}

void nct_print(const struct nct_output *output, const char *format, ...)
{
    char line[4 * PATH_MAX]; /* the longest lists 2,000 OSTs */
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    output->line(line);
}
