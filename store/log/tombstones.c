/* Collects and looks up tombstones. A set is sorted by subfile, and has the newest one of each. */
#include "store/log/tombstones.h"

struct tombstone {
    uint64_t writer, stamp;
    int data_file;
};

static int by_subfile(const void *first, const void *second)
{
    const struct tombstone *a = first, *b = second;

    return a->writer != b->writer ? NCT_COMPARE(a->writer, b->writer)
                                  : NCT_COMPARE(a->data_file, b->data_file);
}

static struct tombstone key_of(const struct nct_record *record)
{
    return (struct tombstone){record->chunk.writer, record->stamp, record->chunk.data_file};
}

static bool starts_at_zero(void *context, struct nct_range range)
{
    (void)context;
    return range.start == 0;
}

static int add(void *context, const struct nct_record *record)
{
    struct nct_tombstones *set = context;

    if (record->kind != NCT_TOMBSTONE)
        return 0;
    int err = nct_buffer_grow(&set->list, set->count + 1, sizeof(struct tombstone));
    if (err == 0)
        ((struct tombstone *)set->list.bytes)[set->count++] = key_of(record);
    return err;
}

static void sort(struct nct_tombstones *set)
{
    struct tombstone *all = set->list.bytes, *last = all;

    if (set->count == 0)
        return;
    qsort(all, (size_t)set->count, sizeof *all, by_subfile);
    for (const struct tombstone *next = all + 1; next < all + set->count; next++) {
        if (by_subfile(last, next) != 0)
            *++last = *next;
        last->stamp = nct_later_stamp(last->stamp, next->stamp);
    }
    set->count = last - all + 1;
}

int nct_tombstones_collect(struct nct_tombstones *set, struct nct_index *const *indexes,
                           int index_count, const struct nct_record *records, int64_t record_count)
{
    int err = 0;

    set->count = 0;
    for (int i = 0; err == 0 && i < index_count; i++) {
        if (indexes[i]->header.has_tombstones)
            err =
                nct_index_search(indexes[i], &(struct nct_search){starts_at_zero, add, set, NULL});
    }
    for (int64_t i = 0; err == 0 && i < record_count; i++)
        err = add(set, &records[i]);
    sort(set);
    return err;
}

bool nct_record_is_void(const struct nct_record *record, const struct nct_tombstones *set)
{
    if (set->count == 0 || !nct_record_has_data(record))
        return false;
    const struct tombstone key = key_of(record);
    const struct tombstone *found =
        bsearch(&key, set->list.bytes, (size_t)set->count, sizeof key, by_subfile);
    return found && found->stamp > record->stamp;
}

uint64_t nct_tombstones_last_writer(const struct nct_tombstones *set, uint64_t first, uint64_t last)
{
    const struct tombstone *all = set->list.bytes;

    for (int64_t i = set->count - 1; i >= 0 && all[i].writer >= first; i--) {
        if (all[i].writer <= last)
            return all[i].writer;
    }
    return 0;
}
