/* What nct-file does to a whole log: counting, verifying and compacting it. */
#include "store/log/state.h"

struct seeker {
    struct nct_log *log;
    int64_t from, found;
};

static bool may_be_sooner(void *context, struct nct_range range)
{
    const struct seeker *seeker = context;

    return nct_max(range.start, seeker->from) < nct_min(range.end, seeker->found);
}

static int seek_in_record(void *context, const struct nct_record *record)
{
    struct seeker *seeker = context;
    struct nct_record_contents contents;
    if (record->kind == NCT_CUT)
        return 0;
    if (record->kind == NCT_DENSE || record->range.start >= seeker->from) {
        seeker->found = nct_max(record->range.start, seeker->from);
        return 0;
    }
    int err = nct_cache_get(seeker->log, record, &contents);
    if (err == 0)
        seeker->found = nct_min(seeker->found, nct_blocks_next_byte(contents.tuples, seeker->from));
    return err == -NCT_ETORN ? 0 : err;
}

typedef int range_fn(struct nct_log *log, struct nct_range range, void *context);

/* Visits ranges that hold all data. They grow while the data goes on, and skip wide holes. */
static int walk(struct nct_log *log, range_fn *visit, void *context, nct_progress_fn *progress)
{
    const int64_t grain = log->budget.chunk_size, size = nct_log_known_size(log);
    int64_t end = 0, step = grain;
    int err = nct_error_of(size);

    while (err == 0 && end < size) {
        struct seeker seeker = {log, end, size};
        const struct nct_search search = {may_be_sooner, seek_in_record, &seeker, NULL};

        err = progress(end, size);
        if (err == 0)
            err = nct_catalog_search(&log->catalog, &search);
        if (err != 0 || seeker.found == size)
            break;
        int64_t start = seeker.found - seeker.found % grain;
        step = start > end ? grain : nct_min(2 * step, 2 * log->budget.memory / grain * grain);
        end = nct_min(start + step, size);
        err = visit(log, (struct nct_range){start, end}, context);
    }
    return err;
}

static int count_subfile(void *context, int directory, const char *name)
{
    struct nct_usage *usage = context;
    struct stat status;

    if (fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT ? 0 : nct_fail_errno(name, errno);
    usage->subfiles++;
    usage->stored += status.st_size;
    return 0;
}

struct counting {
    struct nct_usage *usage;
    nct_progress_fn *progress;
};

static int64_t count_live(struct nct_log *log, void *context)
{
    const struct counting *counting = context;

    *counting->usage = (struct nct_usage){0};
    return walk(log, nct_reader_count_live, counting->usage, counting->progress);
}

int nct_log_usage(struct nct_log *log, struct nct_usage *usage, nct_progress_fn *progress)
{
    int err = (int)nct_log_retry(log, count_live, &(struct counting){usage, progress});

    usage->indexes = log->catalog.count;
    usage->records = nct_catalog_indexed(&log->catalog);
    for (int i = 0; i < log->catalog.journal_count; i++)
        usage->unsynced += log->catalog.journals[i].count;
    for (int i = 0; err == 0 && i < nct_container_count(log->container); i++)
        err = nct_subfiles_list(log->container, i, count_subfile, usage);
    return err;
}

int nct_log_show(struct nct_store *store, enum nct_topic topic, const struct nct_output *output)
{
    struct nct_log *log = (struct nct_log *)store;
    char codec[NCT_CODEC_TEXT_SIZE];
    struct nct_usage usage;

    if (topic != NCT_TOPIC_STORAGE)
        return 0;
    nct_print(output, "codec: %s", nct_codec_format(&log->container->header.compression, codec));
    int err = nct_log_usage(log, &usage, output->progress);
    if (err != 0)
        return err;
    nct_print(output, "data: %" PRId64, usage.live);
    nct_print(output, "stored: %" PRId64, usage.stored);
    nct_print(output, "ratio: %.2f", usage.live ? (double)usage.live / usage.live_stored : 1);
    nct_print(output, "dead: %" PRId64,
              nct_max(usage.stored - (int64_t)(usage.live_stored + 0.5), 0));
    nct_print(output, "subfiles: %" PRId64, usage.subfiles);
    nct_print(output, "indexes: %" PRId64, usage.indexes);
    nct_print(output, "records: %" PRId64, usage.records);
    if (usage.unsynced > 0)
        nct_print(output, "unsynced records: %" PRId64, usage.unsynced);
    return 0;
}

struct verifier {
    struct nct_log *log;
    const struct nct_output *output;
    int64_t size, faults;
    bool is_settled; /* a new look at the indexes has explained no missing subfile */
};

static int verify_record(void *context, const struct nct_record *record)
{
    struct verifier *verifier = context;
    struct nct_record_contents contents;
    int err = nct_record_has_data(record) ? nct_cache_get(verifier->log, record, &contents) : 0;

    if (err == -ESTALE && !verifier->is_settled)
        return err;
    if (err != 0 && err != -NCT_ETORN) {
        verifier->output->fault();
        verifier->faults++;
    }
    return verifier->output->progress(nct_min(record->range.start, verifier->size), verifier->size);
}

static int64_t verify_all(struct nct_log *log, void *context)
{
    struct verifier *verifier = context;

    verifier->faults = 0;
    verifier->size = nct_log_known_size(log);
    if (verifier->size < 0)
        return verifier->size;
    return nct_catalog_search(&log->catalog,
                              &(struct nct_search){nct_any_range, verify_record, verifier, NULL});
}

/* Loads every chunk that an index or a journal names. A job may be cleaning meanwhile. */
int nct_log_verify(struct nct_store *store, const struct nct_output *output)
{
    struct nct_log *log = (struct nct_log *)store;
    struct verifier verifier = {.log = log, .output = output};
    int err = (int)nct_log_retry(log, verify_all, &verifier);

    if (err == -EIO) {
        verifier.is_settled = true;
        err = (int)nct_log_retry(log, verify_all, &verifier);
    }
    if (err != 0 || verifier.faults == 0)
        return err;
    return nct_fail(-EIO, "the chunks of %" PRId64 " records failed", verifier.faults);
}

static int move_range(struct nct_log *log, nct_direction direction, struct nct_range range,
                      const char *bytes)
{
    struct nct_plain_request plain;
    int err =
        nct_plain_request_init(&plain, direction, range.start, bytes, range.end - range.start);

    if (err != 0 || range.start == range.end)
        return err;
    if (direction == NCT_WRITE)
        return nct_writer_write(log, &plain.request);
    return nct_error_of(nct_reader_read(log, &plain.request, range.end));
}

static int rewrite_range(struct nct_log *log, struct nct_range range, void *context)
{
    struct nct_buffer *buffer = context;
    int err = nct_buffer_reserve(buffer, range.end - range.start);
    const char *bytes = buffer->bytes;
    int64_t start = range.start;

    if (err != 0 || !bytes)
        return err;
    err = move_range(log, NCT_READ, range, bytes);
    for (int64_t at = start, size; err == 0 && at < range.end; at += size) {
        const char *piece = bytes + (at - range.start);
        size = nct_min(log->budget.chunk_size, range.end - at);
        if (!nct_is_zero(piece, size))
            continue;
        err = move_range(log, NCT_WRITE, (struct nct_range){start, at},
                         bytes + (start - range.start));
        start = at + size;
    }
    return err ? err
               : move_range(log, NCT_WRITE, (struct nct_range){start, range.end},
                            bytes + (start - range.start));
}

struct sweep {
    const struct nct_log *log;
    uint64_t start; /* of the compaction */
};

static int refuse_foreign(void *context, const struct nct_record *record)
{
    const struct sweep *sweep = context;

    if (record->kind == NCT_TOMBSTONE || record->chunk.writer == sweep->log->writer.id ||
        (record->may_be_torn && record->stamp < sweep->start))
        return 0;
    return nct_fail(-EBUSY, "a job has written the container meanwhile");
}

/* The old subfiles go only once no index or journal that a crash could bring back names them. */
static int sweep(struct nct_log *log, uint64_t start)
{
    int directory = log->container->directory;

    log->catalog.is_current = false;
    int err = nct_catalog_refresh(&log->catalog);
    if (err == 0)
        err = nct_catalog_search(
            &log->catalog,
            &(struct nct_search){nct_any_range, refuse_foreign, &(struct sweep){log, start}, NULL});
    log->catalog.is_current = false;
    if (err == 0)
        err = nct_remove_files(directory, NCT_JOURNAL_PREFIX);
    if (err == 0)
        err = nct_sync_names(directory, ".");
    for (int i = 0; err == 0 && i < nct_container_count(log->container); i++)
        err = nct_subfiles_remove(log->container, i, log->writer.id);
    return err ? err : nct_remove_files(directory, NCT_DRAFT_PREFIX);
}

/* The copy is an ordinary write of the same bytes. A cut from just before it then ends the rest. */
int nct_log_compact(struct nct_store *store, bool forced, nct_progress_fn *progress)
{
    struct nct_log *log = (struct nct_log *)store;
    struct nct_buffer buffer = {0};
    uint64_t before = 0, after = 0;
    int err = nct_container_claim(log->container);

    if (err == 0)
        err = nct_writers_exclude(log->container, forced);
    if (err == 0)
        err = nct_manifest_check(log->container);
    nct_assert(log->seat.lock.fd < 0); /* so all its subfiles have one writer */

    log->catalog.is_current = false;
    int64_t size = err ? err : nct_log_known_size(log);
    if (size < 0)
        return (int)size;
    err = nct_log_stamp(log, &before);
    if (err == 0)
        err = walk(log, rewrite_range, &buffer, progress);
    nct_buffer_free(&buffer);
    if (err == -ESTALE)
        return -EIO;
    if (err == 0)
        err = nct_log_stamp(log, &after);
    if (err == 0)
        err = nct_log_commit_mark(log, NCT_EXTEND, size, after);
    if (err == 0)
        err = nct_log_commit_mark(log, NCT_CUT, 0, before);
    if (err == 0)
        err = nct_catalog_merge(&log->catalog, true);
    if (err == 0)
        err = sweep(log, before);
    if (err != 0)
        return err;
    nct_log_drop_tombstones(log);
    nct_manifest_renew(log->container, true);
    return 0;
}
