/*
 * Visits the records of some subfiles in the order of their chunks, so that each is loaded once.
 *
 * Invariants:
 *  - A tour sees each record that is not void exactly once, even if it is in several files.
 *  - It works on copies of the records, so the catalog may change between two of them.
 */
#include "store/log/survey.h"

enum { MOST_RECORDS = 1 << 15, SAMPLES = 64 };

struct tour {
    struct nct_log *log;
    struct nct_inventory *inventory;
    bool (*takes)(const struct nct_stock *stock, const struct nct_record *record);
    int (*visit)(struct tour *tour, const struct nct_record *record);
    nct_before_copy_fn *before;
    void *context;

    /* Of too many records, a round takes the first, and leaves the rest to the next. */
    struct nct_buffer records;
    int64_t count;
    bool has_start, has_end;
    struct nct_record start, end; /* the last ones of the round before, and of this */
};

static int by_place(const struct nct_record *a, const struct nct_record *b)
{
    if (a->chunk.writer != b->chunk.writer)
        return NCT_COMPARE(a->chunk.writer, b->chunk.writer);
    if (a->chunk.data_file != b->chunk.data_file)
        return NCT_COMPARE(a->chunk.data_file, b->chunk.data_file);
    if (a->chunk.offset != b->chunk.offset)
        return NCT_COMPARE(a->chunk.offset, b->chunk.offset);
    /* After a crash, a new chunk may lie where a journal has a lost one. */
    return a->stamp != b->stamp ? NCT_COMPARE(a->stamp, b->stamp)
                                : NCT_COMPARE(a->first_tuple, b->first_tuple);
}

/* Of a record that is in an index and in a journal, the first counts: its chunk must be sound. */
static int by_place_and_trust(const void *first, const void *second)
{
    const struct nct_record *a = first, *b = second;
    int order = by_place(a, b);

    return order ? order : NCT_COMPARE(a->may_be_torn, b->may_be_torn);
}

static void sort_round(struct tour *tour)
{
    struct nct_record *records = tour->records.bytes;
    int64_t kept = 1;

    if (tour->count == 0)
        return;
    qsort(records, (size_t)tour->count, sizeof *records, by_place_and_trust);
    for (int64_t i = 1; i < tour->count; i++) {
        if (by_place(&records[i], &records[kept - 1]) != 0)
            records[kept++] = records[i];
    }
    tour->count = nct_min(kept, MOST_RECORDS);
    tour->has_end |= kept > MOST_RECORDS;
    tour->end = records[tour->count - 1];
}

static int consider(void *context, const struct nct_record *record)
{
    struct tour *tour = context;
    const struct nct_stock *stock = nct_inventory_find(tour->inventory, record);

    if (!stock || (tour->has_start && by_place(record, &tour->start) <= 0) ||
        (tour->has_end && by_place(record, &tour->end) > 0) || !tour->takes(stock, record))
        return 0;
    int err = nct_buffer_grow(&tour->records, tour->count + 1, sizeof *record);
    if (err != 0)
        return err;
    ((struct nct_record *)tour->records.bytes)[tour->count++] = *record;
    if (tour->count == 2 * (int64_t)MOST_RECORDS)
        sort_round(tour);
    return 0;
}

static int refresh(struct nct_catalog *catalog)
{
    return catalog->is_current ? 0 : nct_catalog_refresh_surely(catalog);
}

static int64_t gather_round(struct nct_log *log, void *context)
{
    struct tour *tour = context;
    int err = refresh(&log->catalog);

    tour->count = 0;
    tour->has_end = false;
    if (err == 0)
        err = nct_catalog_search(&log->catalog,
                                 &(struct nct_search){nct_any_range, consider, tour, NULL});
    sort_round(tour);
    return err;
}

static int run(struct tour *tour)
{
    int err;

    do {
        err = (int)nct_log_retry(tour->log, gather_round, tour);
        for (int64_t i = 0; err == 0 && i < tour->count; i++)
            err = tour->visit(tour, (const struct nct_record *)tour->records.bytes + i);
        tour->has_start = true;
        tour->start = tour->end;
    } while (err == 0 && tour->has_end);
    nct_buffer_free(&tour->records);
    return err;
}

/* What the newer records tell of one, with no chunk loaded. */
struct glance {
    const struct nct_record *record;
    bool needs_marks;
    bool is_touched, is_covered;
};

static bool may_tell_more(void *context, struct nct_range range)
{
    const struct glance *glance = context;
    const struct nct_range own = glance->record->range;

    if (glance->is_touched)
        return !glance->is_covered && range.start <= own.start && own.end <= range.end;
    return range.start < range.end && nct_ranges_overlap(range, own);
}

static int compare(void *context, const struct nct_record *other)
{
    struct glance *glance = context;
    const struct nct_record *record = glance->record;

    if (!nct_record_may_supersede(other, record) || !nct_records_may_overlap(other, record))
        return 0;
    glance->is_touched = true;
    glance->is_covered = other->kind != NCT_SPARSE && other->range.start <= record->range.start &&
                         record->range.end <= other->range.end;
    return 0;
}

static int64_t count_live(struct nct_log *log, void *context)
{
    struct glance *glance = context;
    const struct nct_record *record = glance->record;
    int err = refresh(&log->catalog);

    if (err == 0)
        err = nct_catalog_search(
            &log->catalog, &(struct nct_search){may_tell_more, compare, glance, &record->stamp});
    if (err != 0 || glance->is_covered)
        return err;
    if (!glance->is_touched && !glance->needs_marks && record->tuples == record->chunk.tuples)
        return record->chunk.data;
    return nct_reader_mark_dead(log, record);
}

/* A subfile is cut into equal parts, and each has one sampled byte. This counts those in a chunk.
 */
static int count_samples(const struct nct_stock *stock, const struct nct_chunk *chunk)
{
    const double part = (double)stock->size / SAMPLES;
    const double start = (double)chunk->offset, end = start + chunk->stored;
    int count = 0;

    if (chunk->offset >= stock->size)
        return 0;
    for (int i = (int)(start / part); i < SAMPLES && i * part < end; i++) {
        double at = (i + nct_draw((uint64_t)stock->size * SAMPLES + (uint64_t)i)) * part;
        count += start <= at && at < end;
    }
    return count;
}

static bool is_sampled(const struct nct_stock *stock, const struct nct_record *record)
{
    return count_samples(stock, &record->chunk) > 0;
}

static int estimate(struct tour *tour, const struct nct_record *record)
{
    const struct nct_chunk *chunk = &record->chunk;
    struct nct_stock *stock = nct_inventory_find(tour->inventory, record);
    int64_t live = nct_log_retry(tour->log, count_live, &(struct glance){.record = record});

    if (live < 0)
        return live == -NCT_ETORN ? 0 : (int)live;
    double stands_for = count_samples(stock, chunk) * (double)stock->size / SAMPLES;
    stock->live += stands_for * (double)live / chunk->data;
    stock->live_data += stands_for * (double)live / chunk->stored;
    return 0;
}

int nct_survey_estimate(struct nct_log *log, struct nct_inventory *inventory)
{
    return run(
        &(struct tour){.log = log, .inventory = inventory, .takes = is_sampled, .visit = estimate});
}

/* The block's bytes have their marks from `position` on. */
static int copy_block(struct nct_log *log, uint64_t stamp, struct nct_range block, int64_t position,
                      const char *data)
{
    const int64_t end = position + (block.end - block.start), shift = block.start - position;
    int err = 0;

    for (int64_t from;
         err == 0 && (from = nct_reader_find_mark(log, false, position, end)) < end;) {
        position = nct_reader_find_mark(log, true, from, end);
        err = nct_writer_copy(log, stamp, (struct nct_range){from + shift, position + shift},
                              data + from);
    }
    return err;
}

static int copy_live(struct nct_log *log, uint64_t stamp,
                     const struct nct_record_contents *contents)
{
    const struct nct_blocks *first = contents->tuples.at;
    int err = 0;

    for (const struct nct_blocks *t = first; err == 0 && t < first + contents->tuples.count; t++) {
        for (int64_t i = 0, at = t->offset; err == 0 && i < t->count; i++, at += t->stride)
            err = copy_block(log, stamp, (struct nct_range){at, at + t->size},
                             t->position - first->position + i * t->size,
                             contents->data + first->position);
    }
    return err;
}

/* A torn record has no bytes, but counts for the file's size. */
static int keep_size(struct nct_log *log, const struct nct_record *torn)
{
    const struct nct_record extension = {.range = {torn->range.end, torn->range.end},
                                         .stamp = torn->stamp,
                                         .kind = NCT_EXTEND,
                                         .chunk.writer = torn->chunk.writer};

    return nct_catalog_add(&log->catalog, &extension, 1);
}

static int copy(struct tour *tour, const struct nct_record *record)
{
    struct nct_log *log = tour->log;
    struct nct_record_contents contents;
    int64_t live =
        nct_log_retry(log, count_live, &(struct glance){.record = record, .needs_marks = true});
    int err = live > 0 ? nct_cache_get(log, record, &contents) : (int)live;

    if (err != 0 || live <= 0)
        return err == -NCT_ETORN ? keep_size(log, record) : err;
    err = tour->before(tour->context, record);
    if (err != 0)
        return err;
    nct_writer_start_copy(&log->writer, live);
    return copy_live(log, record->stamp, &contents);
}

static bool is_chosen(const struct nct_stock *stock, const struct nct_record *record)
{
    (void)record;
    return stock->is_chosen;
}

int nct_survey_copy(struct nct_log *log, struct nct_inventory *inventory,
                    nct_before_copy_fn *before, void *context)
{
    return run(&(struct tour){.log = log,
                              .inventory = inventory,
                              .takes = is_chosen,
                              .visit = copy,
                              .before = before,
                              .context = context});
}
