/*
 * The operations of the log store: opening and closing, stamps, and the way of a call through it.
 *
 * Invariants:
 *  - The mutex guards all of the log, since another open in this process may publish its writes.
 *  - A write gets a later stamp than any that this open has given out, or has seen published.
 *  - A write moves on in steps: it is buffered, stored in a subfile, published in a journal, and
 *    committed to an index. The clock passes its stamp only once it is published.
 *  - Without nct_hold_size, a write is published before it returns, or else it is dropped.
 */
#include "store/log/state.h"

#define DEFAULT_MEMORY ((int64_t)32 << 20)

int nct_log_create(int directory)
{
    struct nct_stats *stats = NCT_UNCOUNTED;
    const struct nct_merge origin = {.directory = directory, .is_origin = true, .stats = stats};
    struct nct_index_name name;
    int err = nct_clock_create(directory);

    return err ? err : nct_index_merge(&origin, &name);
}

/* Compressed about fourfold, it takes as long to move as to reach. Smaller ones compress worse. */
static int64_t best_chunk_size(const struct nct_container *container)
{
    enum { RATIO = 4, SMALLEST = 256 << 10, LARGEST = 4 << 20 };
    struct nct_model model;
    struct stat status;
    bool remote = fstat(container->directory, &status) == 0 &&
                  nct_filesystem_of(container->directory, status.st_dev).remote;
    int64_t size = SMALLEST;

    nct_model_init(&model, &container->settings.machine, remote ? NCT_NETWORK : NCT_DISK);
    while (size < LARGEST && (double)size < RATIO * nct_model_break_even(&model))
        size *= 2;
    return size;
}

/* A codec that the build lacks fails the next write. */
static void configure(struct nct_store *store)
{
    enum { CHUNKS_IN_MEMORY = 8 };
    struct nct_log *log = (struct nct_log *)store;
    const struct nct_settings *settings = &log->container->settings;
    const struct nct_compression *hinted = &settings->compression;
    const struct nct_compression *stored = &log->container->header.compression;
    const struct nct_compression *codec = hinted->codec != NCT_RAW ? hinted : stored;
    int64_t memory = hinted->memory ? hinted->memory : DEFAULT_MEMORY;
    int64_t chunk_size = hinted->chunk_size ? hinted->chunk_size : stored->chunk_size;

    if (chunk_size == 0)
        chunk_size = best_chunk_size(log->container);

    if (!hinted->memory)
        memory = nct_max(memory, CHUNKS_IN_MEMORY * chunk_size);
    pthread_mutex_lock(&log->mutex);
    log->budget = (struct nct_budget){
        codec->codec, codec->level, nct_min(chunk_size, memory / CHUNKS_IN_MEMORY), memory,
        (int)nct_min(nct_depth(settings, true) - 1, NCT_MOST_COMPRESSORS)};
    log->stats[NCT_READ].timed = log->stats[NCT_WRITE].timed = settings->timed;
    pthread_mutex_lock(&log->writer.pipeline.mutex);
    log->writer.pipeline.stats.timed = settings->timed;
    pthread_mutex_unlock(&log->writer.pipeline.mutex);
    pthread_mutex_unlock(&log->mutex);
}

/* A crash may have set the clock back, and a log of version 1 has none. */
static int recover_clock(struct nct_log *log)
{
    uint64_t now;

    if (log->clock_is_ahead)
        return 0;
    int err = nct_clock_create(log->catalog.directory);
    if (err == 0)
        err = nct_catalog_find_newest(&log->catalog);
    if (err == 0)
        err = nct_clock_read(&log->clock, &now);
    if (err == 0 && now <= log->catalog.newest)
        err = nct_clock_pass(&log->clock, log->catalog.newest);
    log->clock_is_ahead = err == 0;
    return err;
}

/* The writer's place in its group decides where its subfiles go. */
static int join(struct nct_store *store, const struct nct_group *group, bool may_lock)
{
    struct nct_log *log = (struct nct_log *)store;
    int err = group->rank == 0 ? nct_manifest_check(log->container) : 0;
    uint64_t now;

    if (err != 0 || !log->container->writable)
        return err;
    log->writer.rank = group->rank;
    log->writer.ranks = group->size;
    nct_manifest_choose_slot(&log->manifest, log->container->directory, group->rank);
    log->clock_is_ahead = group->rank > 0; /* rank 0 sees to that */
    err = recover_clock(log);
    if (err == 0)
        err = nct_clock_read(&log->clock, &now);
    if (err != 0)
        return err == -ENOENT ? -EIO : err;
    log->leads = group->rank == 0;
    log->catalog.found = log->catalog.newest;
    if (may_lock)
        nct_seat_take(log, now);
    if (now > NCT_FIRST_STAMP || log->catalog.found > 0)
        log->churn.high_water = INT64_MAX;
    return 0;
}

void nct_log_follow(struct nct_log *log, uint64_t stamp)
{
    log->last_stamp = nct_later_stamp(log->last_stamp, stamp);
    log->writer.may_share_record = false;
}

static int follow_clock(struct nct_log *log)
{
    uint64_t now;
    int err = recover_clock(log);

    if (err == 0)
        err = nct_clock_read(&log->clock, &now);
    if (err != 0)
        return err;
    nct_log_follow(log, nct_later_stamp(now - 1, log->catalog.newest));
    if (log->last_stamp >= INT64_MAX)
        return nct_fail(-EIO, "the log is damaged: a stamp is out of range");
    return 0;
}

int nct_log_stamp(struct nct_log *log, uint64_t *stamp)
{
    int err = follow_clock(log);

    *stamp = ++log->last_stamp;
    return err;
}

static void pending(struct nct_store *store, const struct nct_request *request,
                    struct nct_pending *pending)
{
    struct nct_log *log = (struct nct_log *)store;

    (void)request;
    pthread_mutex_lock(&log->mutex);
    pending->stamp = log->last_stamp;
    pending->holds_writes = log->writer.held > 0;
    pthread_mutex_unlock(&log->mutex);
}

static void follow(struct nct_store *store, uint64_t stamp)
{
    struct nct_log *log = (struct nct_log *)store;

    pthread_mutex_lock(&log->mutex);
    nct_log_follow(log, stamp);
    pthread_mutex_unlock(&log->mutex);
}

static int earlier_write_error(int err)
{
    return err ? nct_fail(err, "cannot store earlier writes: %s", nct_error_message()) : 0;
}

/* Takes this open's writes one step further, and then tells the others. */
static int advance(struct nct_log *log, int (*step)(struct nct_log *))
{
    int err = nct_writer_flush(log);

    if (err == 0)
        err = step(log);
    if (err == 0 && log->writer.held > 0)
        err = nct_clock_pass(&log->clock, log->last_stamp);
    if (err == 0)
        log->writer.held = 0;
    log->writer.may_share_record = false;
    return err;
}

int nct_log_publish(struct nct_log *log)
{
    nct_assert(nct_is_locked(&log->mutex));
    return log->writer.held > 0 ? earlier_write_error(advance(log, nct_writer_publish)) : 0;
}

static int flush(struct nct_store *store)
{
    struct nct_log *log = (struct nct_log *)store;

    pthread_mutex_lock(&log->mutex);
    int err = nct_log_publish(log);
    pthread_mutex_unlock(&log->mutex);
    return err;
}

int nct_log_commit_mark(struct nct_log *log, enum nct_record_kind kind, int64_t size,
                        uint64_t stamp)
{
    const struct nct_record mark = {.range = {size, kind == NCT_CUT ? NCT_MAX_OFFSET : size},
                                    .stamp = stamp,
                                    .kind = kind,
                                    .chunk.writer = log->writer.id};
    int err = advance(log, nct_writer_commit);

    if (err == 0)
        err = nct_catalog_add(&log->catalog, &mark, 1);
    if (err != 0)
        return err;
    err = nct_writer_commit(log);
    /* A call that has failed must not take effect later. */
    if (err != 0)
        nct_journal_discard(&log->catalog.own, log->catalog.directory);
    return err ? err : nct_clock_pass(&log->clock, log->last_stamp);
}

static int sync_locked(struct nct_log *log)
{
    int err = advance(log, nct_writer_commit);

    log->catalog.is_current = false;
    return earlier_write_error(err);
}

int nct_log_sync(struct nct_store *store)
{
    struct nct_log *log = (struct nct_log *)store;

    pthread_mutex_lock(&log->mutex);
    int err = sync_locked(log);
    pthread_mutex_unlock(&log->mutex);
    return err;
}

static int sync_and_clean(struct nct_store *store)
{
    struct nct_log *log = (struct nct_log *)store;

    pthread_mutex_lock(&log->mutex);
    int err = sync_locked(log);
    if (err == 0)
        nct_log_clean_own(log, true);
    log->catalog.is_current = false;
    pthread_mutex_unlock(&log->mutex);
    return err;
}

int64_t nct_log_known_size(struct nct_log *log)
{
    int64_t size = nct_catalog_refresh(&log->catalog);

    if (size == 0)
        size = nct_catalog_size(&log->catalog);
    return size < 0 ? size : nct_max(size, log->writer.buffered.end);
}

static int notice_others(struct nct_log *log)
{
    uint64_t now;

    if (!log->container->settings.among_other_opens && log->writer.ranks == 1 &&
        !log->has_other_opens)
        return 0;
    int err = nct_clock_read(&log->clock, &now);
    if (err == 0 && now != log->seen_clock) {
        log->seen_clock = now;
        log->catalog.is_current = false;
    }
    return err;
}

/* A merge or a cleaning may have removed a file. The indexes have then changed too. */
int64_t nct_log_retry(struct nct_log *log, nct_log_step_fn *step, void *context)
{
    enum { MOST_ATTEMPTS = 100 };
    int64_t result = step(log, context), seen = -1;

    for (int i = 0; result == -ESTALE && seen != log->catalog.versions && i < MOST_ATTEMPTS; i++) {
        seen = log->catalog.versions;
        log->catalog.is_current = false;
        result = step(log, context);
    }
    return result == -ESTALE ? -EIO : result;
}

/* With no request, it returns the size. */
static int64_t look(struct nct_log *log, void *request)
{
    int64_t size = nct_log_known_size(log);

    return size < 0 || !request ? size : nct_reader_read(log, request, size);
}

static int64_t look_until_stable(struct nct_log *log, const struct nct_request *request)
{
    int err = notice_others(log);

    if (err == -ESTALE)
        return -EIO;
    return err ? err : nct_log_retry(log, look, (void *)request);
}

static int64_t size(struct nct_store *store, int64_t wanted)
{
    struct nct_log *log = (struct nct_log *)store;
    int64_t result = nct_log_lock(log);

    (void)wanted;
    if (result == 0)
        result = look_until_stable(log, NULL);
    pthread_mutex_unlock(&log->mutex);
    return result;
}

static int64_t read_locked(struct nct_log *log, const struct nct_request *request)
{
    struct nct_range span;

    nct_layout_span(request->file, request->position, request->length, &span.start, &span.end);
    int err = nct_ranges_overlap(span, log->writer.buffered) ? nct_writer_flush(log) : 0;
    return err ? earlier_write_error(err) : look_until_stable(log, request);
}

/* As in a plain file, a write that fails leaves nothing behind that could fail a later call. */
static int write_through(struct nct_log *log, const struct nct_request *request)
{
    int err = nct_log_publish(log);

    if (err == 0)
        err = follow_clock(log);
    if (err != 0)
        return err;
    log->writer.held = request->length;
    err = nct_writer_write(log, request);
    if (err == 0)
        err = advance(log, nct_writer_publish);
    if (err != 0)
        nct_writer_abandon(&log->writer);
    return err;
}

static int write_locked(struct nct_log *log, const struct nct_request *request)
{
    int64_t capacity = log->container->settings.hold_size;

    if (request->atomic || request->length > capacity)
        return write_through(log, request);
    int err = log->writer.held + request->length > capacity ? nct_log_publish(log) : 0;
    if (err == 0 && log->writer.held == 0)
        err = follow_clock(log);
    if (err != 0)
        return err;
    log->writer.held += request->length;
    return nct_writer_write(log, request);
}

static int64_t transfer(struct nct_store *store, const struct nct_request *request)
{
    struct nct_log *log = (struct nct_log *)store;
    int64_t result = nct_log_lock(log);

    if (result == 0)
        result = earlier_write_error(nct_pipeline_check(&log->writer.pipeline));
    if (result == 0)
        result =
            request->direction == NCT_READ ? read_locked(log, request) : write_locked(log, request);
    /* A cleaning publishes what is held, so it waits until that is no more than this call. */
    if (result == 0 && request->direction == NCT_WRITE && log->writer.held <= request->length)
        nct_log_clean_own(log, false);
    pthread_mutex_unlock(&log->mutex);
    return result == 0 && request->direction == NCT_WRITE ? request->length : result;
}

static int resize_locked(struct nct_log *log, int64_t size, bool may_shrink)
{
    int64_t now = sync_locked(log);
    uint64_t stamp;

    if (now == 0)
        now = look_until_stable(log, NULL);
    if (now < 0 || size == now || (size < now && !may_shrink))
        return nct_error_of(now);
    int err = nct_log_stamp(log, &stamp);
    if (err != 0)
        return err;
    log->churn.cut += nct_max(now - size, 0);
    return nct_log_commit_mark(log, size < now ? NCT_CUT : NCT_EXTEND, size, stamp);
}

static int set_size(struct nct_log *log, int64_t size, bool may_shrink)
{
    int err = nct_log_lock(log);

    if (err == 0)
        err = resize_locked(log, size, may_shrink);
    pthread_mutex_unlock(&log->mutex);
    return err;
}

static int retire_subfiles(struct nct_log *log)
{
    pthread_mutex_lock(&log->mutex);
    int err = sync_locked(log);
    if (err == 0)
        err = nct_writer_retire(&log->writer);
    pthread_mutex_unlock(&log->mutex);
    return err;
}

static int empty_locked(struct nct_log *log)
{
    int64_t now = look_until_stable(log, NULL);
    int err = now <= 0 ? (int)now : resize_locked(log, 0, true);

    if ((err == -ENOSPC || err == -EDQUOT) && nct_log_make_room(log))
        err = resize_locked(log, 0, true);
    if (now > 0 && err == 0 && nct_writers_are_ours(log->container) &&
        nct_catalog_merge(&log->catalog, true) == 0)
        nct_log_reclaim(log);
    return err;
}

/* Cuts it to nothing, once all members have retired their subfiles, and frees its space. */
static int empty(struct nct_log *log)
{
    int err = retire_subfiles(log); /* the layer above may have written since */

    if (err != 0)
        return err;
    err = nct_log_lock(log);
    if (err == 0)
        err = empty_locked(log);
    pthread_mutex_unlock(&log->mutex);
    return err;
}

static void count(struct nct_store *store, nct_direction direction, struct nct_stats *sum)
{
    struct nct_log *log = (struct nct_log *)store;
    struct nct_pipeline *pipeline = &log->writer.pipeline;

    pthread_mutex_lock(&log->mutex);
    nct_stats_add(sum, &log->stats[direction]);
    pthread_mutex_lock(&pipeline->mutex);
    if (direction == NCT_WRITE)
        nct_stats_add(sum, &pipeline->stats);
    pthread_mutex_unlock(&pipeline->mutex);
    pthread_mutex_unlock(&log->mutex);
}

/* Under an array, the log reserves no room: it cannot know how much its data will take. */
static int shrink_under_tiles(struct nct_store *store, const struct nct_resize *resize)
{
    if (!resize->may_shrink)
        return 0;
    int err = resize->clear_tail(resize, 0, size(store, INT64_MAX));
    if (err != 0)
        return err;
    int64_t stored = size(store, INT64_MAX);
    if (stored < 0)
        return (int)stored;
    int64_t kept = nct_min(stored, resize->room(resize, 0));
    return resize->size == 0 && kept == 0 ? empty((struct nct_log *)store)
                                          : set_size((struct nct_log *)store, kept, true);
}

/* Rank 0 changes it after all ranks' earlier writes, and before their later ones. */
static int resize(struct nct_store *store, const struct nct_resize *resize)
{
    struct nct_log *log = (struct nct_log *)store;
    const int64_t cut = log->churn.cut;
    bool empties = resize->size == 0 && resize->may_shrink;
    int err = nct_group_agree(resize->group, empties ? retire_subfiles(log) : nct_log_sync(store));

    if (err != 0)
        return err;
    if (resize->group->rank == 0 && resize->tiles)
        err = shrink_under_tiles(store, resize);
    else if (resize->group->rank == 0)
        err = empties ? empty(log) : set_size(log, resize->size, resize->may_shrink);
    err = nct_group_agree(resize->group, err);
    if (err == 0 && resize->may_shrink)
        nct_log_clean_together(log, resize->group, log->churn.cut > cut);
    return err;
}

static int move_shares(struct nct_store *store, struct nct_split *split)
{
    struct nct_share *share = split->shares;

    nct_assert(split->count == 1);
    share->moved = transfer(store, &share->request);
    if (share->moved >= 0 && share->moved < share->request.length)
        nct_share_fill_zeros(share, share->request.length);
    return nct_error_of(share->moved);
}

/* Like all that the close itself does, it is left out of the statistics. */
static void merge_early(struct nct_log *log)
{
    struct nct_stats before[2];

    pthread_mutex_lock(&log->mutex);
    memcpy(before, log->stats, sizeof before);
    (void)nct_catalog_merge(&log->catalog, false);
    memcpy(log->stats, before, sizeof before);
    pthread_mutex_unlock(&log->mutex);
}

/* Rank 0 merges the indexes first, so that the members have few to read if they clean. */
static void leave(struct nct_store *store, const struct nct_group *group)
{
    struct nct_log *log = (struct nct_log *)store;

    log->has_left = nct_group_agree(group, nct_log_sync(store)) == 0;
    if (!log->has_left || !log->container->writable)
        return;
    if (log->leads)
        merge_early(log);
    nct_log_clean_together(log, group, true);
}

static int tidy(struct nct_log *log)
{
    if (log->writer.ranks == 1 && !log->has_left)
        leave(&log->store, &nct_alone);
    int err = nct_catalog_merge(&log->catalog, false);
    if (err != 0 || !log->has_left)
        return err;
    nct_log_drop_tombstones(log);
    nct_manifest_renew(log->container, false);
    return 0;
}

static int close_log(struct nct_store *store, int earlier_err)
{
    struct nct_log *log = (struct nct_log *)store;
    struct nct_store *lower = store->lower;
    int err = nct_log_sync(store);

    nct_open_logs_remove(log);
    if (err == 0 && log->leads)
        err = tidy(log);
    err = nct_first_error(err, nct_writer_destroy(&log->writer));
    nct_cache_destroy(log);
    nct_buffer_free(&log->tuples);
    nct_buffer_free(&log->filled);
    nct_buffer_free(&log->candidates);
    nct_buffer_free(&log->staging);
    nct_catalog_free(&log->catalog);
    (void)nct_descriptor_close(&log->clock.descriptor);
    (void)nct_descriptor_close(&log->manifest.descriptor);
    (void)nct_descriptor_close(&log->seat.lock);
    free(log);
    return lower->ops->close(lower, nct_first_error(earlier_err, err));
}

static int locate(struct nct_store *store, int64_t offset, int64_t end,
                  const struct nct_output *output)
{
    (void)store, (void)offset, (void)end, (void)output;
    return nct_fail(-ENOTSUP, "a compressed container keeps a range wherever its writers were");
}

static void describe(struct nct_store *store, struct nct_description *description)
{
    const struct nct_budget *budget = &((struct nct_log *)store)->budget;

    description->placement.compression =
        (struct nct_compression){budget->codec, budget->level, budget->chunk_size, budget->memory};
    description->holds_writes = store->anchor->settings.hold_size > 0;
}

static const struct nct_store_ops ops = {
    .transfer = transfer,
    .size = size,
    .resize = resize,
    .close = close_log,
    .traits = NCT_STORE_APPENDS,
    .flush = flush,
    .sync = sync_and_clean,
    .leave = leave,
    .follow = follow,
    .move_shares = move_shares,
    .locate = locate,
    .compact = nct_log_compact,
    .configure = configure,
    .join = join,
    .pending = pending,
    .describe = describe,
    .count = count,
    .show = nct_log_show,
    .verify = nct_log_verify,
};

static struct nct_clock clock_in(const struct nct_container *container, const char *name)
{
    return (struct nct_clock){container->directory, name, container->writable, {.fd = -1}};
}

int nct_log_open(struct nct_store **top)
{
    struct nct_container *container = nct_container_of(*top);
    struct nct_log *log = nct_os.realloc(NULL, sizeof *log);

    if (!log)
        return nct_fail(-ENOMEM, "no memory for a container");
    *log = (struct nct_log){.store = nct_store_over(*top, &ops),
                            .mutex = PTHREAD_MUTEX_INITIALIZER,
                            .container = container,
                            .catalog = {.directory = container->directory,
                                        .stats = log->stats,
                                        .own = nct_empty_journal(0),
                                        .merges = clock_in(container, NCT_WRITERS_NAME),
                                        .size = -1},
                            .clock = clock_in(container, NCT_CLOCK_NAME),
                            .writer.ranks = 1,
                            .seat.lock.fd = -1,
                            .manifest = {{.fd = -1}, -1}};
    nct_pipeline_init(&log->writer.pipeline);
    nct_open_logs_add(log);
    *top = &log->store;
    return nct_seat_start(log);
}
