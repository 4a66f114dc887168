/*
 * Writes an index, by merging other indexes and fresh records. It gets its name only once it is
 * whole and durable.
 */
#include "base/checksum.h"
#include "store/container/member.h"
#include "store/log/tombstones.h"

enum { BUFFER_SIZE = 256 << 10 };

struct input {
    const struct nct_record *record; /* NULL at its end */
    struct nct_index *index;         /* NULL for the fresh records */
    int64_t next;
};

struct output {
    const struct nct_merge *merge;
    struct nct_record *sorted; /* the fresh records, whose order their journal relies on */
    struct nct_index_header header;
    struct nct_descriptor descriptor;
    struct nct_range *ranges; /* of each page */
    struct input *heap;
    int inputs;
    struct nct_tombstones tombstones;
    struct nct_record last;
    uint64_t cut_stamp; /* the newest of the cuts so far, which reach over all that follows */
    int64_t offset, used;
    char buffer[BUFFER_SIZE];
};

static int write_at(struct output *output, char *bytes, int64_t size, int64_t offset)
{
    return nct_descriptor_write(&output->descriptor, bytes, size, offset, output->merge->stats);
}

static int flush(struct output *output)
{
    int err = output->used ? write_at(output, output->buffer, output->used, output->offset) : 0;

    output->offset += output->used;
    output->used = 0;
    return err;
}

static void widen(struct nct_range *pages, int64_t entry, struct nct_range range)
{
    struct nct_range *page = &pages[entry / NCT_FAN_OUT];

    if (entry % NCT_FAN_OUT == 0)
        *page = range;
    page->start = nct_min(page->start, range.start);
    page->end = nct_max(page->end, range.end);
}

/* For records of one range. The first filter of a record with one tuple has just its bytes. */
static bool covers(const struct nct_record *newer, const struct nct_record *older)
{
    const struct nct_filter *exact = newer->filters;

    if (newer->kind == NCT_DENSE)
        return older->kind != NCT_CUT;
    return newer->kind == NCT_SPARSE && older->kind == NCT_SPARSE && newer->tuples == 1 &&
           exact->period > 0 && memcmp(exact, older->filters, sizeof *exact) == 0;
}

/* Two merges at once leave each record twice, and a job that runs again writes the same ranges. */
static bool is_superseded(const struct output *output, const struct nct_record *record)
{
    const struct nct_record *last = &output->last;

    if (record->kind == NCT_TOMBSTONE ? output->merge->drops_tombstones
                                      : record->stamp < output->cut_stamp)
        return true;
    return nct_record_is_void(record, &output->tombstones) ||
           (output->header.count > 0 && record->range.start == last->range.start &&
            record->range.end == last->range.end &&
            (covers(last, record) || nct_record_newest_first(record, last) == 0));
}

static int put_record(struct output *output, const struct nct_record *record)
{
    struct nct_index_header *header = &output->header;
    int err = output->used + NCT_RECORD_SIZE > BUFFER_SIZE ? flush(output) : 0;

    nct_record_encode(output->buffer + output->used, record,
                      nct_index_seed(header->name, output->offset + output->used));
    output->used += NCT_RECORD_SIZE;
    output->last = *record;
    header->has_tombstones |= record->kind == NCT_TOMBSTONE;
    widen(output->ranges, header->count++, record->range);
    if (record->stamp < header->oldest)
        header->oldest = record->stamp;
    if (record->kind == NCT_CUT)
        output->cut_stamp = record->stamp;
    else if (record->stamp >= header->cut.stamp)
        header->end = nct_max(header->end, record->range.end);
    return err;
}

/* Each level takes the place of the one below it in memory. */
static int put_tree(struct output *output)
{
    int err = 0;

    for (int64_t entries = output->header.count; err == 0 && entries > NCT_FAN_OUT;) {
        entries = nct_divide_up(entries, NCT_FAN_OUT);
        for (int64_t first = 0; err == 0 && first < entries; first += NCT_FAN_OUT) {
            int64_t count = nct_min(entries - first, NCT_FAN_OUT), size = 16 * count;
            err = output->used + size + 8 > BUFFER_SIZE ? flush(output) : 0;
            char *bytes = output->buffer + output->used;
            for (int64_t i = 0; i < count; i++) {
                const struct nct_range range = output->ranges[first + i];
                nct_put_number(bytes + 16 * i, 8, (uint64_t)range.start);
                nct_put_number(bytes + 16 * i + 8, 8, (uint64_t)range.end);
                widen(output->ranges, first + i, range);
            }
            uint64_t seed = nct_index_seed(output->header.name, output->offset + output->used);
            nct_put_number(bytes + size, 8, XXH64(bytes, (size_t)size, seed));
            output->used += size + 8;
        }
    }
    return err;
}

static int advance(const struct output *output, struct input *input)
{
    int64_t number = input->next++;

    input->record = NULL;
    if (!input->index && number < output->merge->record_count)
        input->record = &output->sorted[number];
    else if (input->index && number < input->index->header.count)
        return nct_index_record(input->index, number, &input->record);
    return 0;
}

static bool goes_first(const struct input *a, const struct input *b)
{
    return a->record && (!b->record || nct_record_by_range(a->record, b->record) < 0);
}

static void sift_down(struct input *heap, int count, int at)
{
    for (int child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && goes_first(&heap[child + 1], &heap[child]);
        if (!goes_first(&heap[child], &heap[at]))
            break;
        const struct input parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

static int put_records(struct output *output)
{
    const struct nct_merge *merge = output->merge;
    struct input *heap = output->heap;
    int err = nct_tombstones_collect(&output->tombstones, merge->indexes, merge->index_count,
                                     merge->records, merge->record_count);

    for (int i = output->inputs - 1; err == 0 && i >= 0; i--) {
        heap[i] = (struct input){.index = i < merge->index_count ? merge->indexes[i] : NULL};
        err = advance(output, &heap[i]);
        sift_down(heap, output->inputs, i);
    }
    while (err == 0 && heap->record) {
        if (!is_superseded(output, heap->record))
            err = put_record(output, heap->record);
        if (err == 0)
            err = advance(output, heap);
        sift_down(heap, output->inputs, 0);
    }
    return err;
}

/* Learns what must be known before the first record. Returns the count of records. */
static int64_t survey(struct nct_index_header *header, const struct nct_merge *merge)
{
    int64_t count = merge->record_count;

    *header = (struct nct_index_header){.has_origin = merge->is_origin, .oldest = UINT64_MAX};
    for (int i = 0; i < merge->index_count; i++) {
        const struct nct_index_header *other = &merge->indexes[i]->header;
        count += other->count;
        header->has_origin |= other->has_origin;
        header->cut = nct_later_cut(header->cut, other->cut);
        header->name.newest = nct_later_stamp(header->name.newest, other->name.newest);
    }
    for (int64_t i = 0; i < merge->record_count; i++) {
        const struct nct_record *record = &merge->records[i];
        if (record->kind == NCT_CUT)
            header->cut =
                nct_later_cut(header->cut, (struct nct_cut){record->stamp, record->range.start});
        header->name.newest = nct_later_stamp(header->name.newest, record->stamp);
    }
    return count;
}

static int fill_draft(struct output *output)
{
    char header[NCT_INDEX_HEADER_SIZE];
    int err = put_records(output);

    if (err == 0)
        err = put_tree(output);
    bool fits_buffer = output->offset == 0;
    nct_index_encode_header(fits_buffer ? output->buffer : header, &output->header);
    if (err == 0)
        err = flush(output);
    if (err == 0 && !fits_buffer)
        err = write_at(output, header, sizeof header, 0);
    return err ? err : nct_descriptor_sync(&output->descriptor);
}

static int publish(struct output *output)
{
    const int directory = output->merge->directory;
    char draft[NCT_INDEX_NAME_SIZE], name[NCT_INDEX_NAME_SIZE];
    int err = nct_random_number(&output->header.name.id);

    snprintf(draft, sizeof draft, NCT_DRAFT_PREFIX "%016" PRIx64, output->header.name.id);
    if (err == 0)
        err = nct_member_create(&output->descriptor, directory, draft);
    if (err != 0)
        return err;
    err = fill_draft(output);
    if (err == 0)
        err = nct_descriptor_close(&output->descriptor);
    else
        close(output->descriptor.fd);
    if (err == 0 &&
        nct_os.rename(directory, draft, nct_index_format_name(output->header.name, name)) != 0)
        err = nct_fail_errno("cannot rename", errno);
    if (err == 0)
        return nct_sync_names(directory, ".");
    nct_os.unlink(directory, draft);
    return err;
}

int nct_index_merge(const struct nct_merge *merge, struct nct_index_name *name)
{
    struct output *output = nct_os.realloc(NULL, sizeof *output);

    if (!output)
        return nct_fail(-ENOMEM, "no memory to write an index");
    memset(output, 0, offsetof(struct output, buffer) + NCT_INDEX_HEADER_SIZE);
    int64_t pages = survey(&output->header, merge) / NCT_FAN_OUT + 1;
    output->merge = merge;
    output->inputs = merge->index_count + 1;
    output->used = NCT_INDEX_HEADER_SIZE;
    output->ranges = nct_os.realloc(NULL, (size_t)pages * sizeof *output->ranges);
    output->heap = nct_os.realloc(NULL, (size_t)output->inputs * sizeof *output->heap);
    size_t count = (size_t)merge->record_count;
    output->sorted = nct_os.realloc(NULL, (count + 1) * sizeof *output->sorted);
    if (output->sorted && count > 0)
        qsort(memcpy(output->sorted, merge->records, count * sizeof *output->sorted), count,
              sizeof *output->sorted, nct_record_by_range);

    int err = output->ranges && output->heap && output->sorted ? publish(output)
                                                               : nct_fail(-ENOMEM, "no memory");
    *name = output->header.name;
    nct_buffer_free(&output->tombstones.list);
    free(output->sorted);
    free(output->heap);
    free(output->ranges);
    free(output);
    return err ? nct_fail(err, "cannot publish an index: %s", nct_error_message()) : 0;
}
