/*
 * Follows the indexes and journals in a container's directory, searches them, and merges them.
 *
 * Invariants:
 *  - Nobody locks the indexes or the journals. An index appears before the files that it replaces
 *    go, and a record that is seen twice does no harm, so any number of processes may work at once.
 *  - Some index holds the origin, the one that the container was created with; else one is lost.
 *  - `journals` ascend by name, and never include this writer's own.
 *  - A listing can miss both a merge's result and its parts. It has not, for the records that name
 *    the subfiles of the one who lists, if `merges` has stood still meanwhile.
 *  - `size` is -1 whenever the records have changed since it was computed.
 */
#include "store/log/catalog.h"

enum {
    MOST_OPEN = 32,
    MOST_ATTEMPTS = 1000,
    ALWAYS_MERGED = NCT_FAN_OUT, /* records */
};

void nct_catalog_free(struct nct_catalog *catalog)
{
    for (int i = 0; i < catalog->count; i++)
        nct_index_free(catalog->indexes[i]);
    free(catalog->indexes);
    for (int i = 0; i < catalog->journal_count; i++)
        nct_journal_free(&catalog->journals[i]);
    free(catalog->journals);
    nct_journal_free(&catalog->own);
    nct_buffer_free(&catalog->tombstones.list);
    (void)nct_descriptor_close(&catalog->merges.descriptor);
}

static int add_index(struct nct_catalog *catalog, struct nct_index_name name, bool own)
{
    struct nct_index **indexes =
        nct_os.realloc(catalog->indexes, (size_t)(catalog->count + 1) * sizeof(struct nct_index *));

    if (!indexes)
        return nct_fail(-ENOMEM, "no memory for the indexes");
    catalog->indexes = indexes;
    int err = nct_index_open(&indexes[catalog->count], catalog->directory, name,
                             own || catalog->count < MOST_OPEN, &catalog->stats[NCT_READ]);
    if (err != 0)
        return err;
    catalog->has_tombstones_in_hand &= !indexes[catalog->count]->header.has_tombstones;
    indexes[catalog->count++]->own = own;
    catalog->size = -1;
    catalog->versions++;
    return 0;
}

static void drop_index(struct nct_catalog *catalog, int number)
{
    catalog->has_tombstones_in_hand &= !catalog->indexes[number]->header.has_tombstones;
    nct_index_free(catalog->indexes[number]);
    catalog->indexes[number] = catalog->indexes[--catalog->count];
    catalog->size = -1;
    catalog->versions++;
}

static int by_index_name(const void *first, const void *second)
{
    return nct_name_order(&(*(struct nct_index *const *)first)->header.name,
                          &(*(struct nct_index *const *)second)->header.name);
}

static int follow_indexes(struct nct_catalog *catalog, const struct nct_names *listed)
{
    int err = 0, known = 0;

    for (int i = catalog->count - 1; i >= 0; i--) {
        if (!nct_names_have(listed, catalog->indexes[i]->header.name))
            drop_index(catalog, i);
    }
    int kept = catalog->count;
    if (kept > 1)
        qsort(catalog->indexes, (size_t)kept, sizeof(struct nct_index *), by_index_name);
    for (size_t i = 0; (err == 0 || err == -ESTALE) && i < listed->count; i++) {
        if (known < kept &&
            nct_name_order(&catalog->indexes[known]->header.name, &listed->at[i]) == 0) {
            known++;
            continue;
        }
        int result = add_index(catalog, listed->at[i], false);
        err = result ? result : err;
    }
    return err;
}

/* Keeps what it has read of the journals that are still listed, and adds the new ones. */
static int match_journals(struct nct_catalog *catalog, const struct nct_names *listed)
{
    struct nct_journal *old = catalog->journals, *end = old + catalog->journal_count;
    struct nct_journal *journals = nct_os.realloc(NULL, (listed->count + 1) * sizeof *journals);
    int count = 0;

    if (!journals)
        return nct_fail(-ENOMEM, "no memory for the journals");
    for (const struct nct_index_name *name = listed->at; name < listed->at + listed->count;
         name++) {
        for (; old < end && old->name < name->id; catalog->versions++)
            nct_journal_free(old++);
        if (name->id != catalog->own.name)
            journals[count++] =
                old < end && old->name == name->id ? *old++ : nct_empty_journal(name->id);
    }
    for (; old < end; catalog->versions++)
        nct_journal_free(old++);
    free(catalog->journals);
    catalog->journals = journals;
    catalog->journal_count = count;
    return 0;
}

static int follow_journals(struct nct_catalog *catalog, const struct nct_names *listed)
{
    int err = match_journals(catalog, listed);

    catalog->size = -1;
    for (int i = 0; err == 0 && i < catalog->journal_count; i++) {
        struct nct_journal *journal = &catalog->journals[i];
        int64_t before = journal->count;
        err = nct_journal_follow(journal, catalog->directory, &catalog->stats[NCT_READ]);
        catalog->versions += journal->count > before;
        catalog->newest = nct_later_stamp(catalog->newest, journal->newest);
    }
    return err;
}

static int follow(struct nct_catalog *catalog, bool opens_indexes)
{
    int err = -ESTALE;

    for (int attempt = 0; err == -ESTALE && attempt < MOST_ATTEMPTS; attempt++) {
        struct nct_listing listing = {0};
        const struct nct_names *indexes = &listing.indexes;

        err = nct_listing_read(&listing, catalog->directory);
        if (err == 0) {
            catalog->newest =
                nct_later_stamp(catalog->newest, indexes->at[indexes->count - 1].newest);
            err = follow_journals(catalog, &listing.journals);
        }
        if (err == 0 && opens_indexes)
            err = follow_indexes(catalog, indexes);
        nct_listing_free(&listing);
    }
    return err == -ESTALE ? -EIO : err;
}

int nct_catalog_find_newest(struct nct_catalog *catalog)
{
    catalog->is_current = false;
    return follow(catalog, false);
}

int nct_catalog_refresh(struct nct_catalog *catalog)
{
    bool has_origin = false;

    if (catalog->is_current)
        return 0;
    int err = follow(catalog, true);
    for (int i = 0; i < catalog->count; i++)
        has_origin |= catalog->indexes[i]->header.has_origin;
    if (err == 0 && !has_origin)
        err = nct_fail(-EIO, "the container has lost its oldest " NCT_INDEX_PREFIX "* file");
    catalog->is_current = err == 0;
    return err;
}

int nct_catalog_refresh_surely(struct nct_catalog *catalog)
{
    enum { ATTEMPTS = 10 };

    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        uint64_t before, after;
        int err = nct_clock_read(&catalog->merges, &before);

        catalog->is_current = false;
        if (err == 0)
            err = nct_catalog_refresh(catalog);
        if (err == 0)
            err = nct_clock_read(&catalog->merges, &after);
        if (err != 0 || after == before)
            return err;
    }
    return nct_fail(-EAGAIN, "other jobs keep merging the indexes");
}

static int search_journals(const struct nct_catalog *catalog, const struct nct_search *search)
{
    int err = nct_journal_search(&catalog->own, search);

    for (int i = 0; err == 0 && i < catalog->journal_count; i++)
        err = nct_journal_search(&catalog->journals[i], search);
    return err;
}

/* The context of these two is the latest cut, whose size grows with each record that follows it. */
static bool reaches_further(void *context, struct nct_range range)
{
    return range.end > ((const struct nct_cut *)context)->size;
}

static int extend(void *context, const struct nct_record *record)
{
    struct nct_cut *extent = context;

    if (record->kind != NCT_CUT && record->stamp >= extent->stamp)
        extent->size = record->range.end;
    return 0;
}

int64_t nct_catalog_size(struct nct_catalog *catalog)
{
    struct nct_cut cut = {0};
    int err = 0;

    if (catalog->size >= 0)
        return catalog->size;
    for (int i = 0; i < catalog->count; i++)
        cut = nct_later_cut(cut, catalog->indexes[i]->header.cut);

    struct nct_cut extent = cut;
    const struct nct_search further = {reaches_further, extend, &extent, NULL};
    for (int i = 0; err == 0 && i < catalog->count; i++) {
        const struct nct_index_header *header = &catalog->indexes[i]->header;
        if (header->cut.stamp == cut.stamp || header->oldest >= cut.stamp)
            extent.size = nct_max(extent.size, header->end);
        else if (header->name.newest >= cut.stamp)
            err = nct_index_search(catalog->indexes[i], &further);
    }
    if (err == 0)
        err = search_journals(catalog, &further);
    if (err != 0)
        return err;
    catalog->size = extent.size;
    return extent.size;
}

int nct_catalog_collect_tombstones(struct nct_catalog *catalog)
{
    if (catalog->has_tombstones_in_hand)
        return 0;
    int err =
        nct_tombstones_collect(&catalog->tombstones, catalog->indexes, catalog->count, NULL, 0);
    catalog->has_tombstones_in_hand = err == 0;
    return err;
}

/* A search that passes on all records but the void ones. */
struct sieve {
    const struct nct_search *search;
    const struct nct_tombstones *tombstones;
};

static bool sieve_wants(void *context, struct nct_range range)
{
    const struct nct_search *search = ((const struct sieve *)context)->search;

    return search->wants(search->context, range);
}

static int sieve_visit(void *context, const struct nct_record *record)
{
    const struct sieve *sieve = context;

    if (nct_record_is_void(record, sieve->tombstones))
        return 0;
    return sieve->search->visit(sieve->search->context, record);
}

/* The journals go first: they have the newest records, which may make the others needless. */
int nct_catalog_search(struct nct_catalog *catalog, const struct nct_search *search)
{
    struct sieve sieve = {search, &catalog->tombstones};
    const struct nct_search sieved = {sieve_wants, sieve_visit, &sieve, search->oldest};
    int err = nct_catalog_collect_tombstones(catalog);

    if (catalog->tombstones.count > 0)
        search = &sieved;
    if (err == 0)
        err = search_journals(catalog, search);
    for (int i = 0; err == 0 && i < catalog->count; i++)
        err = nct_index_search(catalog->indexes[i], search);
    return err;
}

int64_t nct_catalog_indexed(const struct nct_catalog *catalog)
{
    int64_t records = 0;

    for (int i = 0; i < catalog->count; i++)
        records += catalog->indexes[i]->header.count;
    return records;
}

int nct_catalog_add(struct nct_catalog *catalog, const struct nct_record *records, int64_t count)
{
    catalog->size = -1;
    return nct_journal_add(&catalog->own, records, count);
}

static bool is_own(const struct nct_catalog *catalog, const struct nct_index *index)
{
    (void)catalog;
    return index->own;
}

static bool is_new(const struct nct_catalog *catalog, const struct nct_index *index)
{
    return index->header.name.newest > catalog->found;
}

/* Moves such indexes to the front, and counts them. */
static int bring_forward(struct nct_catalog *catalog,
                         bool (*is_such)(const struct nct_catalog *, const struct nct_index *))
{
    int count = 0;

    for (int i = 0; i < catalog->count; i++) {
        struct nct_index *index = catalog->indexes[i];
        if (!is_such(catalog, index))
            continue;
        catalog->indexes[i] = catalog->indexes[count];
        catalog->indexes[count++] = index;
    }
    return count;
}

static int by_size(const void *first, const void *second)
{
    return NCT_COMPARE((*(struct nct_index *const *)first)->header.count,
                       (*(struct nct_index *const *)second)->header.count);
}

/*
 * A merge takes the first `sure` indexes, and then the smallest of those before `end`. This sorts
 * them so, and counts them. None of the latter is over twice the rest, so a record is rewritten
 * only a logarithmic number of times.
 */
static int choose_parts(struct nct_catalog *catalog, int sure, int end)
{
    int64_t records = catalog->own.count;
    int chosen = sure;

    if (end - sure > 1)
        qsort(catalog->indexes + sure, (size_t)(end - sure), sizeof(struct nct_index *), by_size);
    for (int i = 0; i < end; records += catalog->indexes[i++]->header.count) {
        if (i >= sure && catalog->indexes[i]->header.count <= nct_max(2 * records, ALWAYS_MERGED))
            chosen = i + 1;
    }
    return chosen;
}

enum merge_kind { OF_OWN, OF_ANY, WITHOUT_TOMBSTONES };

static int replace_parts(struct nct_catalog *catalog, int parts, enum merge_kind kind)
{
    char text[NCT_INDEX_NAME_SIZE];
    struct nct_index_name name;
    int err =
        nct_index_merge(&(struct nct_merge){catalog->directory, catalog->indexes, parts,
                                            catalog->own.records.bytes, catalog->own.count, false,
                                            &catalog->stats[NCT_WRITE], kind == WITHOUT_TOMBSTONES},
                        &name);

    if (err != 0)
        return err;
    bool may_remove =
        (kind == OF_OWN && !catalog->speaks_for_others) || nct_clock_pass(&catalog->merges, 0) == 0;
    nct_journal_discard(&catalog->own, catalog->directory);
    /* One that stays only repeats records, and the next merge takes it. */
    for (; parts > 0; drop_index(catalog, --parts)) {
        if (may_remove)
            nct_os.unlink(catalog->directory,
                          nct_index_format_name(catalog->indexes[parts - 1]->header.name, text));
    }
    if (add_index(catalog, name, kind == OF_OWN) != 0)
        catalog->is_current = false;
    return 0;
}

int nct_catalog_commit(struct nct_catalog *catalog)
{
    if (catalog->own.count == 0)
        return 0;
    catalog->commits++;
    int parts = choose_parts(catalog, 0, bring_forward(catalog, is_own));
    int err = replace_parts(catalog, parts, OF_OWN);
    return err == -ESTALE ? replace_parts(catalog, 0, OF_OWN) : err;
}

int nct_catalog_merge(struct nct_catalog *catalog, bool all)
{
    catalog->is_current = false;
    int err = nct_catalog_refresh(catalog);

    if (err != 0)
        return err;
    int sure = all ? catalog->count : bring_forward(catalog, is_new);
    int parts = choose_parts(catalog, sure, catalog->count);
    if (parts > 1)
        err = replace_parts(catalog, parts, OF_ANY);
    return err == -ESTALE && !all ? 0 : err; /* another process is at it */
}

int nct_catalog_drop_tombstones(struct nct_catalog *catalog)
{
    nct_assert(catalog->count == 1);
    return replace_parts(catalog, 1, WITHOUT_TOMBSTONES);
}
