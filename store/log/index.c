/*
 * Reads an index, page by page; merge.c writes one.
 *
 * Invariants:
 *  - The file never changes, so a cached page stays valid for as long as the index is open.
 *  - A cached page has a number only once all of it has been checked. Else its number is -1.
 *  - Each range of a level above 0 covers one page of the level below.
 */
#include "store/log/index.h"

#include "base/checksum.h"

enum { FORMAT = 8, FLAGS = 12, NUMBERS = 16, CHECKSUM = NCT_INDEX_HEADER_SIZE - 8 };

static const char magic[FORMAT] = {'N', 'C', 'T', 'I', 'N', 'D', 'E', 'X'};

struct nct_page {
    int64_t number, count;
    max_align_t entries[]; /* records at level 0, and else ranges */
};

const char *nct_index_format_name(struct nct_index_name name, char text[NCT_INDEX_NAME_SIZE])
{
    snprintf(text, NCT_INDEX_NAME_SIZE, NCT_INDEX_PREFIX "%016" PRIx64 ".%016" PRIx64, name.newest,
             name.id);
    return text;
}

bool nct_index_parse_name(struct nct_index_name *name, const char *text)
{
    char canonical[NCT_INDEX_NAME_SIZE];

    return sscanf(text, NCT_INDEX_PREFIX "%" SCNx64 ".%" SCNx64, &name->newest, &name->id) == 2 &&
           strcmp(text, nct_index_format_name(*name, canonical)) == 0;
}

void nct_index_encode_header(char bytes[NCT_INDEX_HEADER_SIZE],
                             const struct nct_index_header *header)
{
    const uint64_t numbers[] = {header->name.newest,  header->name.id,   (uint64_t)header->count,
                                header->oldest,       header->cut.stamp, (uint64_t)header->cut.size,
                                (uint64_t)header->end};

    memcpy(bytes, magic, sizeof magic);
    nct_put_number(bytes + FORMAT, 4, header->has_tombstones ? NCT_INDEX_VERSION : 1);
    nct_put_number(bytes + FLAGS, 4, header->has_origin);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        nct_put_number(bytes + NUMBERS + 8 * i, 8, numbers[i]);
    nct_put_number(bytes + CHECKSUM, 8, XXH64(bytes, CHECKSUM, 0));
}

static int damaged(const struct nct_index *index, int64_t offset, int64_t size)
{
    char name[NCT_INDEX_NAME_SIZE];

    return nct_fail(-EIO, "%s is damaged in bytes %" PRId64 " to %" PRId64,
                    nct_index_format_name(index->header.name, name), offset, offset + size - 1);
}

static int open_file(struct nct_index *index)
{
    char name[NCT_INDEX_NAME_SIZE];
    int err = nct_descriptor_open(&index->descriptor, index->directory,
                                  nct_index_format_name(index->header.name, name), O_RDONLY);

    return err == -ENOENT ? -ESTALE : err;
}

static int read_bytes(struct nct_index *index, char *bytes, int64_t size, int64_t offset)
{
    bool stays_open = index->descriptor.fd >= 0;
    int64_t got = stays_open ? 0 : open_file(index);

    if (got == 0)
        got = nct_descriptor_read(&index->descriptor, bytes, size, offset, index->stats);
    if (!stays_open)
        (void)nct_descriptor_close(&index->descriptor);
    if (got < 0)
        return got == -ENOENT ? -ESTALE : (int)got;
    return got < size ? damaged(index, offset + got, size - got) : 0;
}

static int64_t stored_size(int level, int64_t entries)
{
    return level == 0 ? entries * NCT_RECORD_SIZE
                      : entries * 16 + nct_divide_up(entries, NCT_FAN_OUT) * 8;
}

/* Returns the size that the file must have. */
static int64_t lay_out(struct nct_index *index)
{
    int64_t offset = NCT_INDEX_HEADER_SIZE, entries = index->header.count;

    for (;; entries = nct_divide_up(entries, NCT_FAN_OUT)) {
        index->entries[index->levels] = entries;
        index->offsets[index->levels] = offset;
        offset += stored_size(index->levels++, entries);
        if (entries <= NCT_FAN_OUT)
            return offset;
    }
}

static int read_header(struct nct_index *index)
{
    const uint64_t most_records = (uint64_t)1 << 7 * NCT_INDEX_LEVELS;
    struct nct_index_header *header = &index->header;
    char bytes[NCT_INDEX_HEADER_SIZE];
    uint64_t numbers[7];
    int64_t size = nct_descriptor_size(&index->descriptor);
    int err = size < 0 ? (int)size : read_bytes(index, bytes, sizeof bytes, 0);

    if (err != 0)
        return err;
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        numbers[i] = nct_get_number(bytes + NUMBERS + 8 * i, 8);
    if (memcmp(bytes, magic, sizeof magic) != 0 ||
        nct_get_number(bytes + CHECKSUM, 8) != XXH64(bytes, CHECKSUM, 0))
        return damaged(index, 0, sizeof bytes);
    const uint64_t version = nct_get_number(bytes + FORMAT, 4);
    if (version < 1 || version > NCT_INDEX_VERSION)
        return nct_fail(-ENOTSUP, "the log has format %" PRIu64 ", and needs a newer NCT", version);
    if (numbers[0] != header->name.newest || numbers[1] != header->name.id ||
        numbers[2] > most_records || numbers[5] > NCT_MAX_OFFSET || numbers[6] > NCT_MAX_OFFSET)
        return damaged(index, 0, sizeof bytes);
    header->has_origin = bytes[FLAGS] & 1;
    header->has_tombstones = version > 1;
    header->count = (int64_t)numbers[2];
    header->oldest = numbers[3];
    header->cut = (struct nct_cut){numbers[4], (int64_t)numbers[5]};
    header->end = (int64_t)numbers[6];

    int64_t wanted = lay_out(index);
    return size < wanted ? damaged(index, size, wanted - size) : 0;
}

static int decode_page(const struct nct_index *index, int level, struct nct_page *page,
                       const char *bytes, int64_t offset)
{
    struct nct_record *records = (struct nct_record *)page->entries;
    struct nct_range *ranges = (struct nct_range *)page->entries;
    int64_t size = 16 * page->count;

    for (int64_t i = 0; level == 0 && i < page->count; i++, offset += NCT_RECORD_SIZE) {
        if (!nct_record_decode(&records[i], bytes + i * NCT_RECORD_SIZE,
                               nct_index_seed(index->header.name, offset)))
            return damaged(index, offset, NCT_RECORD_SIZE);
    }
    if (level == 0)
        return 0;
    bool sound = nct_get_number(bytes + size, 8) ==
                 XXH64(bytes, (size_t)size, nct_index_seed(index->header.name, offset));
    for (int64_t i = 0; i < page->count; i++) {
        ranges[i].start = (int64_t)nct_get_number(bytes + 16 * i, 8);
        ranges[i].end = (int64_t)nct_get_number(bytes + 16 * i + 8, 8);
        sound &= 0 <= ranges[i].start && ranges[i].start <= ranges[i].end &&
                 ranges[i].end <= NCT_MAX_OFFSET;
    }
    return sound ? 0 : damaged(index, offset, size + 8);
}

static int get_page(struct nct_index *index, int level, int64_t number,
                    const struct nct_page **found)
{
    struct nct_page **slot = &index->pages[level][number % NCT_CACHED_PAGES];
    int64_t count = nct_min(index->entries[level] - number * NCT_FAN_OUT, NCT_FAN_OUT);
    int64_t offset = index->offsets[level] + number * stored_size(level, NCT_FAN_OUT);
    size_t entry_size = level == 0 ? sizeof(struct nct_record) : sizeof(struct nct_range);
    char bytes[NCT_FAN_OUT * NCT_RECORD_SIZE];

    nct_assert(level < index->levels && count > 0);
    *found = *slot;
    if (*slot && (*slot)->number == number)
        return 0;
    struct nct_page *page = nct_os.realloc(*slot, sizeof *page + (size_t)count * entry_size);
    if (!page)
        return nct_fail(-ENOMEM, "no memory for the index");
    *found = *slot = page;
    page->count = count;
    int err = read_bytes(index, bytes, stored_size(level, count), offset);
    if (err == 0)
        err = decode_page(index, level, page, bytes, offset);
    page->number = err ? -1 : number;
    return err;
}

int nct_index_open(struct nct_index **opened, int directory, struct nct_index_name name,
                   bool may_stay_open, struct nct_stats *stats)
{
    struct nct_index *index = nct_os.realloc(NULL, sizeof *index);
    const struct nct_page *page;

    *opened = NULL;
    if (!index)
        return nct_fail(-ENOMEM, "no memory for the index");
    *index = (struct nct_index){.header.name = name, .directory = directory, .stats = stats};
    int err = open_file(index);
    if (err == 0)
        err = read_header(index);
    bool is_small =
        index->header.count <= (int64_t)(may_stay_open ? 1 : NCT_CACHED_PAGES) * NCT_FAN_OUT;
    for (int level = 0; is_small && level < index->levels; level++) {
        for (int64_t i = 0; err == 0 && i * NCT_FAN_OUT < index->entries[level]; i++)
            err = get_page(index, level, i, &page);
    }
    if (is_small || !may_stay_open)
        (void)nct_descriptor_close(&index->descriptor);
    if (err == 0)
        *opened = index;
    else
        nct_index_free(index);
    return err == -ENOENT ? -ESTALE : err;
}

void nct_index_free(struct nct_index *index)
{
    if (!index)
        return;
    (void)nct_descriptor_close(&index->descriptor);
    for (int level = 0; level < index->levels; level++) {
        for (int i = 0; i < NCT_CACHED_PAGES; i++)
            free(index->pages[level][i]);
    }
    free(index);
}

int nct_index_record(struct nct_index *index, int64_t number, const struct nct_record **record)
{
    const struct nct_page *page;
    int err = get_page(index, 0, number / NCT_FAN_OUT, &page);

    *record = err ? NULL : (const struct nct_record *)page->entries + number % NCT_FAN_OUT;
    return err;
}

static int search_page(struct nct_index *index, int level, int64_t number,
                       const struct nct_search *search)
{
    const struct nct_page *page;
    int err = get_page(index, level, number, &page);

    for (int64_t i = 0; err == 0 && i < page->count; i++) {
        if (level > 0) {
            if (search->wants(search->context, ((const struct nct_range *)page->entries)[i]))
                err = search_page(index, level - 1, number * NCT_FAN_OUT + i, search);
            continue;
        }
        const struct nct_record *record = (const struct nct_record *)page->entries + i;
        if (search->wants(search->context, record->range))
            err = search->visit(search->context, record);
    }
    return err;
}

int nct_index_search(struct nct_index *index, const struct nct_search *search)
{
    if (index->header.count == 0 || nct_search_skips(search, index->header.name.newest))
        return 0;
    return search_page(index, index->levels - 1, 0, search);
}
