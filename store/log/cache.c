/*
 * The chunks that have been read, checked and decompressed, and the subfiles that they come from.
 *
 * Invariants:
 *  - A prefetched chunk belongs to its thread until finish() returns, and no subfile is closed
 *    while any prefetch is under way.
 *  - `bytes` is the memory of all chunks. The least recently used go first, to keep it near half of
 *    the budget.
 *  - A chunk counts as loaded only once its checksum and its tuples have been checked.
 */
#include "base/checksum.h"
#include "store/log/state.h"

static int read_checked(struct nct_cached_chunk *cached, char *bytes)
{
    const struct nct_chunk *chunk = &cached->chunk;
    int64_t got = nct_descriptor_read(cached->descriptor, bytes, chunk->stored, chunk->offset,
                                      &cached->stats);

    if (got < 0)
        return got == -NCT_ETORN ? -EIO : (int)got;
    if (got < chunk->stored)
        return nct_fail(-NCT_ETORN, "it has lost its end");
    if (XXH64(bytes, (size_t)got, 0) != chunk->checksum)
        return nct_fail(-NCT_ETORN, "the checksum is wrong");
    return 0;
}

static int read_raw(struct nct_cached_chunk *cached)
{
    const struct nct_chunk *chunk = &cached->chunk;
    struct nct_buffer stored = {0};

    if (chunk->codec == NCT_RAW)
        return read_checked(cached, cached->raw.bytes);
    if (chunk->codec >= NCT_CODECS)
        return nct_fail(-ENOTSUP, "codec %d needs a newer NCT", chunk->codec);
    int err = nct_codec_check(chunk->codec);
    if (err == 0)
        err = nct_buffer_reserve(&stored, chunk->stored);
    if (err == 0)
        err = read_checked(cached, stored.bytes);
    if (err == 0 && !nct_decompress(chunk->codec, cached->raw.bytes, nct_chunk_raw_size(chunk),
                                    stored.bytes, chunk->stored))
        err = nct_fail(-EIO, "it does not decompress");
    nct_buffer_free(&stored);
    return err;
}

static int load(struct nct_cached_chunk *cached)
{
    const struct nct_chunk *chunk = &cached->chunk;
    int err = read_raw(cached);

    if (err == 0 && !nct_blocks_decode(cached->tuples.bytes, chunk->tuples,
                                       (const char *)cached->raw.bytes + chunk->data, chunk->data))
        err = nct_fail(-EIO, "its tuples are unsound");
    cached->is_loaded = err == 0;
    return err;
}

/* After a failure, whoever needs the chunk tries again, and so learns the cause. */
static void load_ahead(struct nct_task *task)
{
    (void)load((struct nct_cached_chunk *)task);
}

static void finish(struct nct_log *log, struct nct_cached_chunk *cached)
{
    if (cached->prefetched) {
        nct_pool_finish(&cached->task);
        cached->prefetched = false;
        log->cache.prefetched--;
    }
    nct_stats_add(&log->stats[NCT_READ], &cached->stats);
    cached->stats = (struct nct_stats){.timed = log->stats[NCT_READ].timed};
}

void nct_cache_drain(struct nct_log *log)
{
    for (int i = 0; log->cache.prefetched > 0; i++)
        finish(log, log->cache.chunks[i]);
}

void nct_cache_close_subfiles(struct nct_log *log)
{
    struct nct_cache *cache = &log->cache;

    nct_cache_drain(log);
    while (cache->subfile_count > 0)
        (void)nct_descriptor_close(&cache->subfiles[--cache->subfile_count].descriptor);
}

static int open_subfile(struct nct_log *log, struct nct_cached_chunk *cached)
{
    const struct nct_chunk *chunk = &cached->chunk;
    struct nct_cache *cache = &log->cache;
    struct nct_subfile opened = {.writer = chunk->writer, .data_file = chunk->data_file};

    /* NFS shows what another client has appended only to a new open. */
    if (cache->catalog_versions != log->catalog.versions)
        nct_cache_close_subfiles(log);
    cache->catalog_versions = log->catalog.versions;
    for (int i = 0; i < cache->subfile_count; i++) {
        const struct nct_subfile *subfile = &cache->subfiles[i];
        cached->descriptor = &subfile->descriptor;
        if (subfile->writer == chunk->writer && subfile->data_file == chunk->data_file)
            return 0;
    }
    if (chunk->data_file >= nct_container_count(log->container))
        return nct_fail(-EIO, "the container has no such data file");
    int err = nct_subfile_open(log->container, &opened);
    if (err != 0)
        return err;
    if (cache->subfile_count == NCT_MOST_READ_SUBFILES)
        nct_cache_close_subfiles(log);
    cache->subfiles[cache->subfile_count] = opened;
    cached->descriptor = &cache->subfiles[cache->subfile_count++].descriptor;
    return 0;
}

static bool is_same(const struct nct_chunk *a, const struct nct_chunk *b)
{
    return a->offset == b->offset && a->writer == b->writer && a->data_file == b->data_file &&
           a->checksum == b->checksum && a->stored == b->stored && a->data == b->data &&
           a->tuples == b->tuples && a->codec == b->codec;
}

/* The newest are last, and are the likeliest. */
static struct nct_cached_chunk *find(struct nct_cache *cache, const struct nct_chunk *chunk)
{
    for (int i = cache->count - 1; i >= 0; i--) {
        if (is_same(&cache->chunks[i]->chunk, chunk)) {
            cache->chunks[i]->last_use = ++cache->uses;
            return cache->chunks[i];
        }
    }
    return NULL;
}

static int64_t footprint(const struct nct_chunk *chunk)
{
    return nct_chunk_raw_size(chunk) + chunk->tuples * (int64_t)sizeof(struct nct_blocks);
}

static void free_chunk(struct nct_cached_chunk *cached)
{
    if (!cached)
        return;
    nct_buffer_free(&cached->raw);
    nct_buffer_free(&cached->tuples);
    free(cached);
}

static struct nct_cached_chunk *evict(struct nct_log *log)
{
    struct nct_cache *cache = &log->cache;
    int oldest = 0;

    for (int i = 1; i < cache->count; i++)
        oldest = cache->chunks[i]->last_use < cache->chunks[oldest]->last_use ? i : oldest;
    struct nct_cached_chunk *cached = cache->chunks[oldest];
    finish(log, cached);
    cache->bytes -= cached->raw.size + cached->tuples.size;
    nct_assert(cache->bytes >= 0);
    memmove(&cache->chunks[oldest], &cache->chunks[oldest + 1],
            (size_t)(--cache->count - oldest) * sizeof(struct nct_cached_chunk *));
    return cached;
}

/* Fresh memory costs as much as decompressing into it, so that of an evicted chunk is used. */
static int add(struct nct_log *log, const struct nct_chunk *chunk, struct nct_cached_chunk **added)
{
    struct nct_cache *cache = &log->cache;
    struct nct_cached_chunk *cached = NULL;

    while (cache->count == NCT_MOST_CACHED_CHUNKS ||
           (cache->count > 0 && cache->bytes + footprint(chunk) > log->budget.memory / 2)) {
        free_chunk(cached);
        cached = evict(log);
    }
    if (cached && cached->raw.size + cached->tuples.size > 2 * footprint(chunk)) {
        free_chunk(cached);
        cached = NULL;
    }
    if (!cached) {
        cached = nct_os.realloc(NULL, sizeof *cached);
        if (cached)
            *cached = (struct nct_cached_chunk){.task.run = load_ahead};
    }
    if (!cached || nct_buffer_reserve(&cached->raw, nct_chunk_raw_size(chunk)) != 0 ||
        nct_buffer_reserve(&cached->tuples, chunk->tuples * (int64_t)sizeof(struct nct_blocks))) {
        free_chunk(cached);
        return nct_fail(-ENOMEM, "no memory for a chunk");
    }
    cached->chunk = *chunk;
    cached->is_loaded = false;
    cached->last_use = ++cache->uses;
    cached->stats.timed = log->stats[NCT_READ].timed;
    cache->bytes += cached->raw.size + cached->tuples.size;
    *added = cache->chunks[cache->count++] = cached;
    return 0;
}

bool nct_cache_prefetch(struct nct_log *log, const struct nct_chunk *chunk)
{
    struct nct_cache *cache = &log->cache;
    struct nct_cached_chunk *cached;

    if (cache->prefetched >=
        nct_min(log->budget.threads, log->budget.memory / 4 / footprint(chunk)))
        return false;
    if (find(cache, chunk) || add(log, chunk, &cached) != 0 || open_subfile(log, cached) != 0)
        return true;
    cached->prefetched = true;
    cache->prefetched++;
    log->stats[NCT_READ].count[NCT_PREFETCHES]++;
    nct_pool_offer(&cached->task);
    return true;
}

static bool fits_record(struct nct_block_list tuples, const struct nct_record *record)
{
    int64_t end = record->range.start;
    bool fits = tuples.at->offset == end;

    for (int64_t i = 0; fits && i < tuples.count; end = nct_blocks_end(&tuples.at[i++]))
        fits = tuples.at[i].offset >= end;
    return fits && end == record->range.end;
}

/* Open MPI cuts a message at 255 characters, so the cause comes last. */
static int chunk_error(const struct nct_log *log, const struct nct_record *record, int err)
{
    const struct nct_chunk *chunk = &record->chunk;
    char name[NCT_SUBFILE_NAME_SIZE];

    if (err == -NCT_EUNREACHABLE || (err == -NCT_ETORN && record->may_be_torn))
        return err;
    nct_subfile_name(log->container, chunk->data_file, chunk->writer, name);
    return nct_fail(err == -NCT_ETORN ? -EIO : err,
                    "offsets %" PRId64 " to %" PRId64 ", in bytes %" PRId64 " to %" PRId64
                    " of subfile %s: %s",
                    record->range.start, record->range.end - 1, chunk->offset,
                    chunk->offset + chunk->stored - 1, name, nct_error_message());
}

int nct_cache_get(struct nct_log *log, const struct nct_record *record,
                  struct nct_record_contents *contents)
{
    struct nct_cached_chunk *cached = find(&log->cache, &record->chunk);
    int err = cached ? 0 : add(log, &record->chunk, &cached);

    if (err != 0)
        return err;
    finish(log, cached);
    if (!cached->is_loaded) {
        err = open_subfile(log, cached);
        err = err ? err : load(cached);
        finish(log, cached);
    }
    *contents = (struct nct_record_contents){
        cached->raw.bytes,
        {(const struct nct_blocks *)cached->tuples.bytes + record->first_tuple, record->tuples}};
    if (err == 0 && !fits_record(contents->tuples, record))
        err = nct_fail(-EIO, "its tuples do not fit the index");
    return err ? chunk_error(log, record, err) : 0;
}

void nct_cache_destroy(struct nct_log *log)
{
    nct_cache_close_subfiles(log);
    while (log->cache.count > 0)
        free_chunk(log->cache.chunks[--log->cache.count]);
}
