/*
 * Appends to this writer's journal, and follows those of the others.
 *
 * Invariants:
 *  - Only its writer changes a journal, and only by appending. The file has the first `stored`
 *    records, and a failed append is repeated from there.
 *  - A reader stops at the first record that does not check, which is torn or still being written.
 *  - `pages` and `newest` cover all `count` records.
 */
#include "store/log/journal.h"

#include "store/container/member.h"

enum { NAME_SIZE = 32, PAGE_RECORDS = 128 };

struct page {
    struct nct_range range;
    uint64_t newest;
};

static const char *format_name(uint64_t name, char text[NAME_SIZE])
{
    snprintf(text, NAME_SIZE, NCT_JOURNAL_PREFIX "%016" PRIx64, name);
    return text;
}

bool nct_journal_parse_name(uint64_t *name, const char *text)
{
    char canonical[NAME_SIZE];

    return sscanf(text, NCT_JOURNAL_PREFIX "%" SCNx64, name) == 1 &&
           strcmp(text, format_name(*name, canonical)) == 0;
}

static uint64_t seed(const struct nct_journal *journal, int64_t number)
{
    return journal->name + (uint64_t)number * NCT_RECORD_SIZE;
}

static void add_record(struct nct_journal *journal, const struct nct_record *record)
{
    struct page *page = (struct page *)journal->pages.bytes + journal->count / PAGE_RECORDS;

    if (journal->count % PAGE_RECORDS == 0)
        *page = (struct page){record->range, 0};
    page->range.start = nct_min(page->range.start, record->range.start);
    page->range.end = nct_max(page->range.end, record->range.end);
    page->newest = nct_later_stamp(page->newest, record->stamp);
    journal->newest = nct_later_stamp(journal->newest, record->stamp);
    ((struct nct_record *)journal->records.bytes)[journal->count++] = *record;
}

int nct_journal_add(struct nct_journal *journal, const struct nct_record *records, int64_t count)
{
    int64_t all = journal->count + count;
    int err = nct_buffer_grow(&journal->records, all, sizeof *records);

    if (err == 0)
        err = nct_buffer_grow(&journal->pages, all / PAGE_RECORDS + 1, sizeof(struct page));
    for (int64_t i = 0; err == 0 && i < count; i++)
        add_record(journal, &records[i]);
    return err;
}

int nct_journal_search(const struct nct_journal *journal, const struct nct_search *search)
{
    const struct nct_record *records = journal->records.bytes;
    int err = 0;

    for (int64_t end = journal->count, first; err == 0 && end > 0; end = first) {
        first = (end - 1) / PAGE_RECORDS * PAGE_RECORDS;
        const struct page *page = (const struct page *)journal->pages.bytes + first / PAGE_RECORDS;

        if (nct_search_skips(search, page->newest) || !search->wants(search->context, page->range))
            continue;
        for (int64_t i = end - 1; err == 0 && i >= first; i--) {
            if (!nct_search_skips(search, records[i].stamp) &&
                search->wants(search->context, records[i].range))
                err = search->visit(search->context, &records[i]);
        }
    }
    return err;
}

static int store_page(struct nct_journal *journal, struct nct_stats *stats)
{
    const struct nct_record *records = journal->records.bytes;
    int64_t first = journal->stored, count = nct_min(journal->count - first, PAGE_RECORDS);
    char page[PAGE_RECORDS * NCT_RECORD_SIZE];

    for (int64_t i = 0; i < count; i++)
        nct_record_encode(page + i * NCT_RECORD_SIZE, &records[first + i],
                          seed(journal, first + i));
    return nct_descriptor_write(&journal->descriptor, page, count * NCT_RECORD_SIZE,
                                first * NCT_RECORD_SIZE, stats);
}

int nct_journal_store(struct nct_journal *journal, int directory, struct nct_stats *stats)
{
    int64_t before = journal->stored;
    char name[NAME_SIZE];
    int err = 0;

    if (before == journal->count)
        return 0;
    nct_assert(before < journal->count);
    if (journal->descriptor.fd < 0)
        err = nct_random_number(&journal->name);
    if (journal->descriptor.fd < 0 && err == 0)
        err = nct_member_create(&journal->descriptor, directory, format_name(journal->name, name));
    while (err == 0 && journal->stored < journal->count) {
        err = store_page(journal, stats);
        journal->stored = nct_min(journal->stored + PAGE_RECORDS, journal->count);
    }
    if (err == 0)
        err = nct_descriptor_flush(&journal->descriptor);
    if (err != 0)
        journal->stored = before;
    return err;
}

void nct_journal_remove(const struct nct_journal *journal, int directory)
{
    char name[NAME_SIZE];

    nct_os.unlink(directory, format_name(journal->name, name));
}

/* A file that stays only repeats records. */
void nct_journal_discard(struct nct_journal *journal, int directory)
{
    if (journal->descriptor.fd >= 0) {
        (void)nct_descriptor_close(&journal->descriptor);
        nct_journal_remove(journal, directory);
    }
    *journal = (struct nct_journal){
        .descriptor.fd = -1, .records = journal->records, .pages = journal->pages};
}

/* Returns how many it has added, or -errno. It ends at a record that is torn or being written. */
static int64_t follow_page(struct nct_journal *journal, const struct nct_descriptor *descriptor,
                           struct nct_stats *stats)
{
    char page[PAGE_RECORDS * NCT_RECORD_SIZE];
    struct nct_record record;
    int64_t offset = journal->count * NCT_RECORD_SIZE, added = 0;
    int64_t got = nct_descriptor_read(descriptor, page, sizeof page, offset, stats);

    for (; added < got / NCT_RECORD_SIZE; added++) {
        if (!nct_record_decode(&record, page + added * NCT_RECORD_SIZE,
                               seed(journal, journal->count)) ||
            !nct_record_has_data(&record))
            break;
        record.may_be_torn = true;
        int err = nct_journal_add(journal, &record, 1);
        if (err != 0)
            return err;
    }
    return got < 0 ? got : added;
}

/* It opens the file anew, since a network client may show its new end only then. */
int nct_journal_follow(struct nct_journal *journal, int directory, struct nct_stats *stats)
{
    struct nct_descriptor descriptor;
    char name[NAME_SIZE];
    int err =
        nct_descriptor_open(&descriptor, directory, format_name(journal->name, name), O_RDONLY);
    int64_t result = err ? err : PAGE_RECORDS;

    while (result == PAGE_RECORDS)
        result = follow_page(journal, &descriptor, stats);
    (void)nct_descriptor_close(&descriptor);
    return result == -ENOENT ? -ESTALE : nct_error_of(result);
}

void nct_journal_free(struct nct_journal *journal)
{
    (void)nct_descriptor_close(&journal->descriptor);
    nct_buffer_free(&journal->records);
    nct_buffer_free(&journal->pages);
}
