/* Reads and writes of a container: each data file's share goes to its engine, side by side. */
#include "base/thread/pool.h"
#include "store/container/container.h"

/* Less than this of a local data file moves sooner than a thread wakes. */
enum { SMALL_SHARE = 256 << 10 };

struct lane {
    struct nct_task task; /* first, so that the lane can be found from it */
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
    if (container->log)
        return (int)nct_min(0, share->moved = nct_log_transfer(container->log, &share->request));

    struct nct_file *engine = engine_of(container, share);
    share->moved = nct_file_transfer(engine, &share->request);
    if (nct_container_count(container) > container->lanes)
        nct_file_drop_buffer(engine);
    return nct_data_file_blame(container, share->data_file, (int)nct_min(share->moved, 0));
}

static void take_shares(struct round *round)
{
    for (int i; round->err == 0 && (i = round->next++) < round->split->count;) {
        int none = 0, err = move_share(round->container, &round->split->shares[i]);
        if (err != 0 && atomic_compare_exchange_strong(&round->err, &none, err))
            snprintf(round->message, sizeof round->message, "%s", nct_error_message());
    }
}

static void run_lane(struct nct_task *task)
{
    take_shares(((struct lane *)task)->round);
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

    int helpers = (int)nct_min(container->lanes, count_slow_shares(container, split)) - 1;
    struct round round = {.container = container, .split = split};
    struct lane lanes[NCT_MOST_THREADS];

    for (int i = 0; i < helpers; i++) {
        lanes[i] = (struct lane){.task.run = run_lane, .round = &round};
        nct_pool_offer(&lanes[i].task);
    }
    take_shares(&round);
    for (int i = 0; i < helpers; i++)
        nct_pool_finish(&lanes[i].task);
    return round.err ? nct_fail(round.err, "%s", round.message) : 0;
}

/* Growing a data file that has lost its end would pass zeros off as data. */
static int prepare_share(struct nct_container *container, const struct nct_share *share)
{
    int err = nct_container_reach(container, share->data_file);
    struct nct_data_file *file = container->data_files[share->data_file];

    if (err != 0 || share->request.direction == NCT_READ)
        return err;
    file->unrecorded = true;
    return file->checked ? 0 : nct_container_check_size(container, share->data_file);
}

static void fill_with_zeros(const struct nct_request *request, int64_t from, int64_t to)
{
    struct nct_cursor cursor;

    nct_cursor_start(&cursor, request->memory, from, nct_max(to - from, 0));
    for (; cursor.run.count > 0; nct_cursor_skip_blocks(&cursor, 1))
        memset((char *)(request->address + (uintptr_t)cursor.run.offset), 0,
               (size_t)cursor.run.size);
}

/* What a data file lacks within the logical size has never been written, and reads as zeros. */
static int complete_read(struct nct_container *container, struct nct_share *share, int64_t size)
{
    const struct nct_request *request = &share->request;
    int64_t end = container->chunked ? share->end
                                     : nct_distribution_bytes_before(container->header.distribution,
                                                                     share->data_file, size);
    int64_t wanted = nct_request_bytes_before(request, end);

    if (share->moved >= wanted)
        return 0;
    int err = container->log ? 0 : nct_container_check_size(container, share->data_file);
    /* The size may count bytes that another process has appended since the read. */
    if (err == 0 && !container->log &&
        nct_descriptor_size(&engine_of(container, share)->descriptor) >
            nct_layout_locate(request->file, request->position + share->moved))
        err = move_share(container, share);
    if (err == 0)
        fill_with_zeros(request, share->moved, wanted);
    return err;
}

int nct_container_run_round(struct nct_container *container, struct nct_split *split)
{
    struct nct_share *end = split->shares + split->count;
    int err = 0;

    for (const struct nct_share *share = split->shares; err == 0 && !container->log && share < end;
         share++)
        err = prepare_share(container, share);
    if (err == 0)
        err = move_shares(container, split);
    for (struct nct_share *share = split->shares; err == 0 && share < end; share++) {
        if (share->moved == share->request.length)
            continue;
        if (split->limit == INT64_MAX && !container->chunked &&
            (split->limit = nct_container_size(container)) < 0)
            return (int)split->limit;
        err = complete_read(container, share, split->limit);
    }
    return err;
}

/* The size costs a request to each data file, so it is asked only when a read comes up short. */
static int64_t move_strips(struct nct_container *container, const struct nct_request *request)
{
    bool ascends = request->file->summary.order == NCT_ASCENDING;
    int64_t limit = ascends ? INT64_MAX : nct_container_size(container);
    struct nct_split split;
    int result;

    if (limit < 0)
        return limit;
    nct_split_start(&split, container->header.distribution, request, limit, container->shares);
    do {
        result = nct_split_next(&split);
        int err = result > 0 ? nct_container_run_round(container, &split) : 0;
        result = err ? err : result;
        nct_split_release(&split);
    } while (result > 0);
    if (result < 0)
        return result;
    return split.limit == limit ? split.done : nct_request_bytes_before(request, split.limit);
}

static int64_t move(struct nct_container *container, const struct nct_request *request)
{
    if (container->chunked)
        return nct_chunked_transfer(container, request);
    return container->log ? nct_log_transfer(container->log, request)
                          : move_strips(container, request);
}

/* One lock on the logical range covers all data files, even those that others cannot reach. */
static int64_t move_atomically(struct nct_container *container, const struct nct_request *request)
{
    struct nct_stats *stats = &container->stats[request->direction];
    struct nct_lock lock = {0};
    int64_t start, end, result = 0;

    nct_layout_span(request->file, request->position, request->length, &start, &end);
    if (container->lock_file.fd < 0)
        result =
            nct_descriptor_open(&container->lock_file, container->directory, NCT_LOCK_NAME, O_RDWR);
    if (result == 0)
        result = nct_lock_acquire(&lock, &container->lock_file, start, end,
                                  request->direction == NCT_WRITE, stats);
    if (result == 0 && container->log)
        result = nct_log_share(container->log);
    if (result == 0)
        result = move(container, request);
    int err = result < 0       ? (int)result
              : container->log ? nct_log_share(container->log)
                               : nct_container_record_sizes(container);
    int unlock_err = nct_lock_release(&lock, stats);
    return err ? err : unlock_err ? unlock_err : result;
}

/* A small read of a sole data file takes a tenth longer if it is split. Returns it, or NULL. */
static struct nct_file *sole_engine(const struct nct_container *container,
                                    const struct nct_request *request)
{
    bool is_small_read = request->direction == NCT_READ && request->length < SMALL_SHARE;

    return is_small_read && !request->atomic && !container->chunked && !container->log &&
                   nct_container_count(container) == 1 && nct_is_lone_block(&request->file->root) &&
                   container->data_files[0]
               ? &container->data_files[0]->engine
               : NULL;
}

/* In one frame, since processors mispredict every return after a system call. */
__attribute__((flatten)) int64_t nct_container_transfer(struct nct_container *container,
                                                        const struct nct_request *request)
{
    struct nct_stats *stats = &container->stats[request->direction];
    int err = nct_request_check(request);

    if (err != 0)
        return err;
    if (request->direction == NCT_WRITE && !container->writable)
        return nct_fail(-EBADF, "the file is not open for writing");
    stats->count[NCT_CALLS]++;
    stats->count[NCT_BYTES_ASKED] += request->length;
    if (request->length == 0 || request->file->summary.size == 0)
        return 0;
    struct nct_file *sole = sole_engine(container, request);
    int64_t moved = sole ? nct_file_transfer(sole, request) : 0;
    if (moved < 0)
        return nct_data_file_blame(container, 0, (int)moved);
    /* Only the long way tells the end of the file from a data file that has lost its end. */
    if (moved < request->length)
        moved = request->atomic ? move_atomically(container, request) : move(container, request);
    stats->count[NCT_BYTES_MOVED] += nct_max(moved, 0);
    return moved;
}

int64_t nct_container_move_range(struct nct_container *container, nct_direction direction,
                                 int64_t offset, const void *bytes, int64_t size)
{
    struct nct_plain_request plain;
    int err = nct_plain_request_init(&plain, direction, offset, bytes, size);

    return err ? err : nct_container_transfer(container, &plain.request);
}
