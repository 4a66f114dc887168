/* An open log: its life, its clock, and the way of a call through it. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <time.h>

#include "codec/codec.h"
#include "codec/state.h"
#include "layout/container.h"
#include "layout/path.h"
#include "nct/arith.h"

int nct_log_create(int directory)
{
    int err = nct_small_file_create_empty(directory, NCT_LOG_LOCK_NAME);

    return err ? err : nct_catalog_create(directory);
}

int nct_log_open(struct nct_container *container)
{
    struct nct_log *log = nct_os.realloc(NULL, sizeof *log);

    if (!log)
        return nct_fail(-ENOMEM, "no memory for a container");
    *log = (struct nct_log){
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .container = container,
        .catalog = {.directory = container->directory, .stats = log->stats, .size = -1},
        .writer.ranks = 1,
        .presence.fd = -1};
    nct_service_init(&log->writer.service);
    nct_twins_enter(log);
    container->log = log;
    return nct_random_number(&log->writer.id);
}

int nct_log_close(struct nct_log *log)
{
    if (!log)
        return 0;

    int err = nct_log_sync(log);
    nct_twins_leave(log);
    if (err == 0 && log->leads)
        err = nct_catalog_merge(&log->catalog, false);
    int writer_err = nct_writer_destroy(&log->writer);
    nct_cache_destroy(log);
    nct_reader_destroy(&log->reader);
    nct_catalog_free(&log->catalog);
    (void)nct_descriptor_close(&log->presence);
    free(log);
    return err ? err : writer_err;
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

void nct_log_configure(struct nct_log *log)
{
    enum { CHUNKS_IN_MEMORY = 8 };
    const struct nct_settings *settings = &log->container->settings;
    const struct nct_compression *hinted = &settings->compression;
    const struct nct_compression *stored = &log->container->header.compression;
    const struct nct_compression *codec = hinted->codec != NCT_RAW ? hinted : stored;
    int64_t memory = hinted->memory ? hinted->memory : NCT_DEFAULT_CODEC_MEMORY;
    int64_t chunk_size = hinted->chunk_size   ? hinted->chunk_size
                         : stored->chunk_size ? stored->chunk_size
                                              : best_chunk_size(log->container);

    if (!hinted->memory)
        memory = nct_max(memory, CHUNKS_IN_MEMORY * chunk_size);
    pthread_mutex_lock(&log->mutex);
    log->budget = (struct nct_budget){
        codec->codec, codec->level, nct_min(chunk_size, memory / CHUNKS_IN_MEMORY), memory,
        (int)nct_min(nct_depth(settings, true) - 1, NCT_MOST_HELPERS)};
    log->stats[NCT_READ].timed = log->stats[NCT_WRITE].timed = settings->timed;
    pthread_mutex_lock(&log->writer.service.mutex);
    log->writer.service.stats.timed = settings->timed;
    pthread_mutex_unlock(&log->writer.service.mutex);
    pthread_mutex_unlock(&log->mutex);
}

void nct_log_in_force(const struct nct_log *log, struct nct_compression *compression)
{
    const struct nct_budget *budget = &log->budget;

    *compression =
        (struct nct_compression){budget->codec, budget->level, budget->chunk_size, budget->memory};
}

void nct_log_seat(struct nct_log *log, int rank, int ranks)
{
    log->writer.rank = rank;
    log->writer.ranks = ranks;
}

int nct_log_claim(struct nct_log *log, bool may_lock)
{
    struct flock shared = {.l_type = F_RDLCK, .l_len = 1};
    int err = may_lock ? nct_descriptor_open(&log->presence, log->container->directory,
                                             NCT_LOG_LOCK_NAME, O_RDONLY)
                       : 0;

    /* Where there are no locks, a compaction asks the user instead. */
    if (may_lock && err == 0 && nct_os.lock(log->presence.fd, F_OFD_SETLK, &shared) != 0 &&
        (errno == EAGAIN || errno == EACCES))
        err = nct_fail(-EBUSY, "nct-file is compacting the container");
    log->leads = err == 0;
    return err == -ENOENT ? -EIO : err;
}

static uint64_t later(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static uint64_t time_of_day(void)
{
    struct timespec now = {0};

    nct_os.time_of_day(&now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/*
 * The epoch alone gives what MPI promises. The time of day also orders what programs only assume,
 * as when one rank fills a variable, and after a barrier another overwrites it.
 */
int nct_log_stamp(struct nct_log *log, uint64_t *stamp)
{
    struct nct_clock *clock = &log->clock;
    uint64_t epoch = 0;
    int err = clock->knows_epoch ? 0 : nct_catalog_epoch(&log->catalog, &epoch);

    if (err == 0 && epoch > INT64_MAX)
        err = nct_fail(-EIO, "an index is damaged: its stamp is out of range");
    if (err != 0)
        return err;
    clock->last = later(later(clock->last, epoch) + 1, clock->agreed ? 0 : time_of_day());
    clock->knows_epoch = true;
    clock->agreed = false;
    *stamp = clock->last;
    return 0;
}

uint64_t nct_log_clock(struct nct_log *log)
{
    pthread_mutex_lock(&log->mutex);
    uint64_t clock = later(log->clock.last, time_of_day());
    pthread_mutex_unlock(&log->mutex);
    return clock;
}

void nct_log_agree(struct nct_log *log, uint64_t clock, bool is_in_call)
{
    pthread_mutex_lock(&log->mutex);
    log->clock.last = later(log->clock.last, clock);
    log->clock.agreed = is_in_call;
    log->writer.streak = 0;
    pthread_mutex_unlock(&log->mutex);
}

bool nct_log_take_news(struct nct_log *log)
{
    bool has_news = log->has_news;

    log->has_news = false;
    return has_news;
}

void nct_log_look_again(struct nct_log *log, bool has_news)
{
    pthread_mutex_lock(&log->mutex);
    log->catalog.is_current = log->clock.knows_epoch = false;
    log->has_news |= has_news;
    pthread_mutex_unlock(&log->mutex);
}

int nct_log_publish(struct nct_log *log)
{
    int err = nct_writer_settle(log);

    if (err == 0 && (err = nct_writer_commit(log)) == 0)
        log->writer.end = 0;
    return err;
}

int nct_log_publish_mark(struct nct_log *log, enum nct_record_kind kind, int64_t size,
                         uint64_t stamp)
{
    const struct nct_record mark = {.range = {size, kind == NCT_CUT ? NCT_MAX_OFFSET : size},
                                    .stamp = stamp,
                                    .kind = kind,
                                    .chunk.writer = log->writer.id};
    int err = nct_log_publish(log);

    if (err == 0 && (err = nct_catalog_add(&log->catalog, &mark, 1)) == 0)
        err = nct_log_publish(log);
    if (err != 0 && log->catalog.pending_count == 1 && !nct_record_has_data(log->catalog.pending))
        log->catalog.pending_count = 0; /* a call that has failed must not take effect later */
    return err;
}

static int sync_locked(struct nct_log *log)
{
    int err = nct_log_publish(log);

    log->catalog.is_current = log->clock.knows_epoch = false;
    return err;
}

int nct_log_sync(struct nct_log *log)
{
    pthread_mutex_lock(&log->mutex);
    int err = sync_locked(log);
    pthread_mutex_unlock(&log->mutex);
    return err;
}

int64_t nct_log_known_size(struct nct_log *log)
{
    int64_t size = nct_catalog_refresh(&log->catalog);

    if (size == 0)
        size = nct_catalog_size(&log->catalog);
    return size < 0 ? size : nct_max(size, log->writer.end);
}

/* With no request, it returns the size. */
static int64_t look(struct nct_log *log, const struct nct_request *request)
{
    int64_t size = nct_log_known_size(log);

    return size < 0 || !request ? size : nct_reader_read(log, request, size);
}

/* A merge or a compaction may have removed a file. The indexes have then changed too. */
static int64_t look_until_stable(struct nct_log *log, const struct nct_request *request)
{
    enum { MOST_ATTEMPTS = 100 };
    int64_t result = look(log, request), seen = -1;

    for (int i = 0; result == -ESTALE && seen != log->catalog.versions && i < MOST_ATTEMPTS; i++) {
        seen = log->catalog.versions;
        log->catalog.is_current = false;
        result = look(log, request);
    }
    return result == -ESTALE ? -EIO : result;
}

int64_t nct_log_size(struct nct_log *log)
{
    int64_t result = nct_twins_lock(log, NCT_READ);

    if (result == 0)
        result = look_until_stable(log, NULL);
    pthread_mutex_unlock(&log->mutex);
    return result;
}

static int64_t read_locked(struct nct_log *log, const struct nct_request *request)
{
    struct nct_range span;

    nct_layout_span(request->file, request->position, request->length, &span.start, &span.end);
    int err = nct_ranges_overlap(span, log->writer.unsettled) ? nct_writer_settle(log) : 0;
    return err ? err : look_until_stable(log, request);
}

int64_t nct_log_transfer(struct nct_log *log, const struct nct_request *request)
{
    int64_t result = nct_twins_lock(log, request->direction);

    if (result == 0)
        result = nct_service_check(&log->writer.service);
    if (result == 0 && request->direction == NCT_READ) {
        result = read_locked(log, request);
    } else if (result == 0) {
        log->has_news = true;
        result = nct_writer_write(log, request);
        result = result ? result : request->length;
    }
    pthread_mutex_unlock(&log->mutex);
    return result;
}

static int resize_locked(struct nct_log *log, int64_t size, bool may_shrink)
{
    int64_t now = sync_locked(log);
    uint64_t stamp;

    if (now == 0)
        now = look_until_stable(log, NULL);
    if (now < 0 || size == now || (size < now && !may_shrink))
        return (int)nct_min(now, 0);
    int err = nct_log_stamp(log, &stamp);
    return err ? err : nct_log_publish_mark(log, size < now ? NCT_CUT : NCT_EXTEND, size, stamp);
}

int nct_log_resize(struct nct_log *log, int64_t size, bool may_shrink)
{
    int err = nct_twins_lock(log, NCT_READ);

    if (err == 0)
        err = resize_locked(log, size, may_shrink);
    pthread_mutex_unlock(&log->mutex);
    return err;
}

void nct_log_count_work(struct nct_log *log, nct_direction direction, struct nct_stats *sum)
{
    struct nct_service *service = &log->writer.service;

    pthread_mutex_lock(&log->mutex);
    nct_stats_add(sum, &log->stats[direction]);
    pthread_mutex_lock(&service->mutex);
    if (direction == NCT_WRITE)
        nct_stats_add(sum, &service->stats);
    pthread_mutex_unlock(&service->mutex);
    pthread_mutex_unlock(&log->mutex);
}
