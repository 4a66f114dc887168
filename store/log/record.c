/*
 * Describes, orders, encodes and decodes records. Decoding refuses any that no writer could make.
 */
#include "store/log/record.h"

#include "base/checksum.h"
#include "store/codec/codec.h"

static int64_t phase_of(int64_t distance, int64_t period)
{
    return (distance % period + period) % period;
}

static struct nct_filter fit_filter(struct nct_block_list tuples, int64_t origin, int64_t period)
{
    int64_t width = 0;

    for (const struct nct_blocks *t = tuples.at; t < tuples.at + tuples.count; t++) {
        int64_t reach = t->stride % period == 0 ? t->size : nct_blocks_end(t) - t->offset;
        width = nct_max(width, phase_of(t->offset - origin, period) + reach);
        if (width >= period)
            return (struct nct_filter){0};
    }
    return (struct nct_filter){period, width, phase_of(tuples.at->offset - origin, period)};
}

/* The rows and the planes of a subarray. A chunk may start and end within either. */
void nct_record_describe(struct nct_record *record, struct nct_block_list tuples)
{
    const struct nct_blocks *rows = tuples.at, *plane = tuples.at + (tuples.count - 1) / 2;

    for (const struct nct_blocks *t = tuples.at; t < tuples.at + tuples.count; t++)
        rows = t->count > rows->count ? t : rows;
    record->range =
        (struct nct_range){tuples.at->offset, nct_blocks_end(&tuples.at[tuples.count - 1])};
    record->kind = tuples.count == 1 && rows->count == 1 ? NCT_DENSE : NCT_SPARSE;
    record->filters[0] = record->filters[1] = (struct nct_filter){0};
    if (rows->count > 1)
        record->filters[0] = fit_filter(tuples, rows->offset, rows->stride);
    if (tuples.count > 1)
        record->filters[1] = fit_filter(tuples, plane->offset, plane[1].offset - plane->offset);
}

struct nct_blocks nct_record_envelope(const struct nct_record *record, int filter)
{
    const struct nct_filter *f = &record->filters[filter];
    int64_t start = record->range.start - f->lead, size = record->range.end - start;

    if (f->period == 0)
        return (struct nct_blocks){start, size, size, 1, 0};
    return (struct nct_blocks){start, f->width, f->period, nct_divide_up(size, f->period), 0};
}

bool nct_records_may_overlap(const struct nct_record *a, const struct nct_record *b)
{
    const struct nct_range both = {nct_max(a->range.start, b->range.start),
                                   nct_min(a->range.end, b->range.end)};
    bool may = both.start < both.end;

    for (int i = 0; may && i < NCT_FILTERS; i++) {
        const struct nct_blocks of_a = nct_record_envelope(a, i), of_b = nct_record_envelope(b, i);
        may = nct_blocks_intersect((struct nct_block_list){&of_a, 1},
                                   (struct nct_block_list){&of_b, 1}, both, NULL, NULL);
    }
    return may;
}

int nct_record_newest_first(const void *first, const void *second)
{
    const struct nct_record *a = first, *b = second;

    if (a->stamp != b->stamp)
        return NCT_COMPARE(b->stamp, a->stamp);
    if ((a->kind == NCT_CUT) != (b->kind == NCT_CUT))
        return a->kind == NCT_CUT ? 1 : -1;
    if (a->chunk.writer != b->chunk.writer)
        return NCT_COMPARE(b->chunk.writer, a->chunk.writer);
    return NCT_COMPARE(a->range.start, b->range.start);
}

int nct_record_by_range(const void *first, const void *second)
{
    const struct nct_record *a = first, *b = second;

    if (a->range.start != b->range.start)
        return NCT_COMPARE(a->range.start, b->range.start);
    return a->range.end != b->range.end ? NCT_COMPARE(b->range.end, a->range.end)
                                        : nct_record_newest_first(a, b);
}

enum { CHECKSUM = NCT_RECORD_SIZE - 8 };

/* X(field, bytes), in the order in which they are stored. The checksum follows them. */
#define STORED_FIELDS(X)    \
    X(range.start, 8)       \
    X(range.end, 8)         \
    X(stamp, 8)             \
    X(chunk.writer, 8)      \
    X(chunk.offset, 8)      \
    X(chunk.checksum, 8)    \
    X(chunk.stored, 4)      \
    X(chunk.data, 4)        \
    X(chunk.tuples, 4)      \
    X(first_tuple, 4)       \
    X(tuples, 4)            \
    X(chunk.data_file, 2)   \
    X(chunk.codec, 1)       \
    X(kind, 1)              \
    X(filters[0].period, 8) \
    X(filters[0].width, 8)  \
    X(filters[0].lead, 8)   \
    X(filters[1].period, 8) \
    X(filters[1].width, 8)  \
    X(filters[1].lead, 8)

#define PUT(field, size) nct_put_number(at, size, (uint64_t)record->field), at += (size);
#define GET(field, size) \
    record->field = (__typeof__(record->field))nct_get_number(at, size), at += (size);

void nct_record_encode(char bytes[NCT_RECORD_SIZE], const struct nct_record *record, uint64_t seed)
{
    char *at = bytes;

    STORED_FIELDS(PUT)
    nct_put_number(at, 8, XXH64(bytes, CHECKSUM, seed));
}

static bool is_within(int64_t number, int64_t least, int64_t most)
{
    return least <= number && number <= most;
}

static bool is_sound(const struct nct_record *record)
{
    const struct nct_chunk *chunk = &record->chunk;
    const struct nct_range range = record->range;
    bool sound = is_within(range.start, 0, range.end) && range.end <= NCT_MAX_OFFSET;

    for (const struct nct_filter *f = record->filters; f < record->filters + NCT_FILTERS; f++)
        sound &= f->period == 0 ? f->lead == 0
                                : is_within(f->period, 2, NCT_MAX_OFFSET) &&
                                      is_within(f->width, 1, f->period - 1) &&
                                      is_within(f->lead, 0, f->width - 1);
    if (record->kind == NCT_TOMBSTONE)
        return sound && range.end == 0;
    if (record->kind == NCT_CUT || record->kind == NCT_EXTEND)
        return sound && range.end == (record->kind == NCT_CUT ? NCT_MAX_OFFSET : range.start);
    return sound && nct_record_has_data(record) && range.start < range.end &&
           is_within(chunk->data, 1, NCT_LARGEST_LOG_CHUNK) &&
           (record->kind == NCT_SPARSE || range.end - range.start <= chunk->data) &&
           is_within(chunk->tuples, 1, NCT_MOST_TUPLES) &&
           is_within(record->first_tuple, 0, chunk->tuples) &&
           is_within(record->tuples, 1, chunk->tuples - record->first_tuple) &&
           is_within(chunk->offset, 0, NCT_MAX_OFFSET) &&
           is_within(chunk->stored, chunk->codec == NCT_RAW ? nct_chunk_raw_size(chunk) : 1,
                     nct_chunk_raw_size(chunk));
}

bool nct_record_decode(struct nct_record *record, const char bytes[NCT_RECORD_SIZE], uint64_t seed)
{
    const char *at = bytes;

    record->may_be_torn = false;
    STORED_FIELDS(GET)
    return nct_get_number(at, 8) == XXH64(bytes, CHECKSUM, seed) && is_sound(record);
}
