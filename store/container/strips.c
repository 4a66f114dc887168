/* Reads and writes of a container: each data file's share goes to its engine, side by side. */
#include "base/thread/pool.h"
#include "store/container/container.h"

/* Less than this of a local data file moves sooner than a thread wakes. */
enum { SMALL_SHARE = 256 << 10 };

/* A thread that takes shares: the caller, or one of the pool. */
struct helper {
    struct nct_task task; /* first, so that the helper can be found from it */
    struct round *round;
};

struct round {
    struct nct_container *container;
    struct nct_split *split;
    atomic_int next;
    atomic_int err;
    char message[NCT_MESSAGE_SIZE];
};

static struct nct_file *engine_of(const struct nct_container *container,
                                  const struct nct_share *share)
{
    return &container->data_files[share->data_file]->engine;
}

static int move_share(struct nct_container *container, struct nct_share *share)
{
    struct nct_file *engine = engine_of(container, share);
    share->moved = nct_file_transfer(engine, &share->request);
    if (nct_container_count(container) > container->depth)
        nct_file_drop_buffer(engine);
    return nct_data_file_error(container, share->data_file, nct_error_of(share->moved));
}

static void take_shares(struct nct_task *task)
{
    struct round *round = ((struct helper *)task)->round;
    for (int i; round->err == 0 && (i = round->next++) < round->split->count;) {
        int none = 0, err = move_share(round->container, &round->split->shares[i]);
        if (err != 0 && atomic_compare_exchange_strong(&round->err, &none, err))
            snprintf(round->message, sizeof round->message, "%s", nct_error_message());
    }
}

static int count_slow_shares(const struct nct_container *container, const struct nct_split *split)
{
    int count = 0;

    for (const struct nct_share *s = split->shares; s < split->shares + split->count; s++) {
        const struct nct_file *engine = engine_of(container, s);
        count += engine->descriptor.filesystem.remote ||
                 engine->estimator[s->request.direction].is_uncached ||
                 s->end - s->in_file.summary.low >= SMALL_SHARE;
    }
    return count;
}

static int move_shares(struct nct_container *container, struct nct_split *split)
{
    if (split->count == 1)
        return move_share(container, split->shares);

    int count = (int)nct_min(container->depth, count_slow_shares(container, split)) - 1;
    struct round round = {.container = container, .split = split};
    struct helper caller = {.task.run = take_shares, .round = &round}, helpers[NCT_MOST_THREADS];

    for (int i = 0; i < count; i++) {
        helpers[i] = caller;
        nct_pool_offer(&helpers[i].task);
    }
    take_shares(&caller.task);
    for (int i = 0; i < count; i++)
        nct_pool_finish(&helpers[i].task);
    return round.err ? nct_fail(round.err, "%s", round.message) : 0;
}

/* Growing a data file that has lost its end would pass zeros off as data. */
static int prepare_share(struct nct_container *container, const struct nct_share *share)
{
    if (share->request.direction == NCT_READ)
        return nct_container_reach(container, share->data_file);

    int err = nct_container_reach_to_change(container, share->data_file);
    struct nct_data_file *file = container->data_files[share->data_file];
    if (err != 0)
        return err;
    file->unrecorded = true;
    return file->checked ? 0 : nct_container_check_size(container, share->data_file, INT64_MAX);
}

/* What a data file lacks before `end` has never been written, and reads as zeros. */
static int complete_read(struct nct_container *container, struct nct_share *share, int64_t end)
{
    const struct nct_request *request = &share->request;
    int64_t wanted = nct_request_bytes_before(request, end);

    if (share->moved >= wanted)
        return 0;
    int err = nct_container_check_size(container, share->data_file, INT64_MAX);
    /* The size may count bytes that another process has appended since the read. */
    if (err == 0 && nct_descriptor_size(&engine_of(container, share)->descriptor) >
                        nct_layout_locate(request->file, request->position + share->moved))
        err = move_share(container, share);
    if (err == 0)
        nct_share_fill_zeros(share, wanted);
    return err;
}

/* Where the file ends in a share's data file, or -errno. It gives the split its limit. */
static int64_t find_end(struct nct_store *store, struct nct_split *split,
                        const struct nct_share *share)
{
    if (!split->distribution)
        return share->end; /* the layer above has minded the size */
    if (split->limit == INT64_MAX)
        split->limit = nct_container_size(store, INT64_MAX);
    if (split->limit < 0)
        return split->limit;
    return nct_distribution_bytes_before(split->distribution, share->data_file, split->limit);
}

int nct_container_move_shares(struct nct_store *store, struct nct_split *split)
{
    struct nct_container *container = (struct nct_container *)store;
    struct nct_share *last = split->shares + split->count;
    int err = 0;

    for (const struct nct_share *share = split->shares; err == 0 && share < last; share++)
        err = prepare_share(container, share);
    if (err == 0)
        err = move_shares(container, split);
    for (struct nct_share *share = split->shares; err == 0 && share < last; share++) {
        if (share->moved == share->request.length)
            continue;
        int64_t end = find_end(store, split, share);
        err = end < 0 ? (int)end : complete_read(container, share, end);
    }
    return err;
}

/* The size costs a request to each data file, so it is asked only when a read comes up short. */
static int64_t move_strips(struct nct_container *container, const struct nct_request *request)
{
    bool ascends = request->file->summary.order == NCT_ASCENDING;
    int64_t limit = ascends ? INT64_MAX : nct_container_size(&container->store, INT64_MAX);
    struct nct_split split;
    int shares, err;

    if (limit < 0)
        return limit;
    nct_split_start(&split, container->header.distribution, request, limit, container->shares);
    do {
        shares = nct_split_next(&split);
        err = shares > 0 ? nct_container_move_shares(&container->store, &split) : shares;
        nct_split_release(&split);
    } while (shares > 0 && err == 0);
    if (err != 0)
        return err;
    return split.limit == limit ? split.done : nct_request_bytes_before(request, split.limit);
}

/* A small read of a sole data file takes a tenth longer if it is split. */
static bool can_skip_split(const struct nct_container *container, const struct nct_request *request)
{
    return request->direction == NCT_READ && request->length < SMALL_SHARE && !request->atomic &&
           nct_container_count(container) == 1 && nct_is_lone_block(&request->file->root) &&
           container->data_files[0];
}

/* In one frame, since processors mispredict every return after a system call. */
__attribute__((flatten)) int64_t nct_container_transfer(struct nct_store *store,
                                                        const struct nct_request *request)
{
    struct nct_container *container = (struct nct_container *)store;
    int64_t moved = 0;

    if (can_skip_split(container, request))
        moved = nct_file_transfer(&container->data_files[0]->engine, request);
    if (moved < 0)
        return nct_data_file_error(container, 0, (int)moved);
    /* Only the long way tells the end of the file from a data file that has lost its end. */
    return moved < request->length ? move_strips(container, request) : moved;
}
