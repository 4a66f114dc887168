/*
 * Nobody locks the indexes. A merged one appears before its parts go, and a record that is seen
 * twice does no harm, so any number of processes may publish and merge at once.
 */
#define _GNU_SOURCE
#include "codec/catalog.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "layout/small_file.h"
#include "nct/arith.h"
#include "nct/error.h"
#include "nct/os.h"

enum {
    MOST_OPEN = 32,
    MOST_ATTEMPTS = 1000,
    ALWAYS_MERGED_AT_SYNC = NCT_FAN_OUT, /* records */
    ALWAYS_MERGED_AT_CLOSE = 1 << 16,
};

int nct_catalog_create(int directory)
{
    struct nct_stats uncounted = {0};
    struct nct_index_name name;

    return nct_index_merge(
        &(struct nct_merge){.directory = directory, .is_origin = true, .stats = &uncounted}, &name);
}

void nct_catalog_free(struct nct_catalog *catalog)
{
    for (int i = 0; i < catalog->count; i++)
        nct_index_free(catalog->indexes[i]);
    free(catalog->indexes);
    free(catalog->pending);
}

struct listing {
    struct nct_index_name *names;
    size_t count, capacity;
};

static int note_name(void *context, int directory, const char *text)
{
    struct listing *listing = context;
    struct nct_index_name name;

    (void)directory;
    if (!nct_index_parse_name(&name, text))
        return 0;
    if (listing->count == listing->capacity) {
        size_t capacity = 2 * listing->capacity + 16;
        struct nct_index_name *names = nct_os.realloc(listing->names, capacity * sizeof *names);
        if (!names)
            return nct_fail(-ENOMEM, "no memory to list the indexes");
        listing->names = names;
        listing->capacity = capacity;
    }
    listing->names[listing->count++] = name;
    return 0;
}

static int by_name(const void *first, const void *second)
{
    const struct nct_index_name *a = first, *b = second;

    if (a->newest != b->newest)
        return a->newest < b->newest ? -1 : 1;
    return a->id < b->id ? -1 : a->id > b->id;
}

/* Twice, since a listing that is under way during a merge may miss both the whole and its parts. */
static int list(struct listing *listing, int directory)
{
    size_t kept = 0;
    int err = nct_list_directory(directory, ".", NCT_INDEX_PREFIX, note_name, listing);

    if (err == 0)
        err = nct_list_directory(directory, ".", NCT_INDEX_PREFIX, note_name, listing);
    if (err != 0 || listing->count == 0)
        return err ? err : nct_fail(-EIO, "the container has lost its " NCT_INDEX_PREFIX "* files");
    qsort(listing->names, listing->count, sizeof *listing->names, by_name);
    for (size_t i = 0; i < listing->count; i++) {
        if (i == 0 || by_name(&listing->names[i], &listing->names[kept - 1]) != 0)
            listing->names[kept++] = listing->names[i];
    }
    listing->count = kept;
    return 0;
}

int nct_catalog_epoch(const struct nct_catalog *catalog, uint64_t *stamp)
{
    struct listing listing = {0};
    int err = list(&listing, catalog->directory);

    *stamp = err ? 0 : listing.names[listing.count - 1].newest;
    free(listing.names);
    return err;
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
    indexes[catalog->count++]->own = own;
    catalog->size = -1;
    catalog->versions++;
    return 0;
}

static void drop_index(struct nct_catalog *catalog, int number)
{
    nct_index_free(catalog->indexes[number]);
    catalog->indexes[number] = catalog->indexes[--catalog->count];
    catalog->size = -1;
    catalog->versions++;
}

static int by_index_name(const void *first, const void *second)
{
    return by_name(&(*(struct nct_index *const *)first)->header.name,
                   &(*(struct nct_index *const *)second)->header.name);
}

static int follow(struct nct_catalog *catalog, const struct listing *listing)
{
    int err = 0, known = 0;

    for (int i = catalog->count - 1; i >= 0; i--) {
        if (!bsearch(&catalog->indexes[i]->header.name, listing->names, listing->count,
                     sizeof *listing->names, by_name))
            drop_index(catalog, i);
    }
    int kept = catalog->count;
    if (kept > 1)
        qsort(catalog->indexes, (size_t)kept, sizeof(struct nct_index *), by_index_name);
    for (size_t i = 0; (err == 0 || err == -ESTALE) && i < listing->count; i++) {
        if (known < kept &&
            by_name(&catalog->indexes[known]->header.name, &listing->names[i]) == 0) {
            known++;
            continue;
        }
        int result = add_index(catalog, listing->names[i], false);
        err = result ? result : err;
    }
    return err;
}

int nct_catalog_refresh(struct nct_catalog *catalog)
{
    bool has_origin = false;
    int err = -ESTALE;

    if (catalog->is_current)
        return 0;
    for (int attempt = 0; err == -ESTALE && attempt < MOST_ATTEMPTS; attempt++) {
        struct listing listing = {0};
        if ((err = list(&listing, catalog->directory)) == 0)
            err = follow(catalog, &listing);
        free(listing.names);
    }
    for (int i = 0; i < catalog->count; i++)
        has_origin |= catalog->indexes[i]->header.has_origin;
    if (err == 0 && !has_origin)
        err = nct_fail(-EIO, "the container has lost its oldest " NCT_INDEX_PREFIX "* file");
    catalog->is_current = err == 0;
    return err == -ESTALE ? -EIO : err;
}

struct extent {
    uint64_t cut_stamp;
    int64_t size;
};

static bool reaches_further(void *context, struct nct_range range)
{
    return range.end > ((const struct extent *)context)->size;
}

static int extend(void *context, const struct nct_record *record)
{
    struct extent *extent = context;

    if (record->kind != NCT_CUT && record->stamp >= extent->cut_stamp)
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

    struct extent extent = {cut.stamp, cut.size};
    for (int i = 0; err == 0 && i < catalog->count; i++) {
        const struct nct_index_header *header = &catalog->indexes[i]->header;
        if (header->cut.stamp == cut.stamp || header->oldest >= cut.stamp)
            extent.size = nct_max(extent.size, header->end);
        else if (header->name.newest >= cut.stamp)
            err = nct_index_search(catalog->indexes[i],
                                   &(struct nct_search){reaches_further, extend, &extent});
    }
    return err ? err : (catalog->size = extent.size);
}

int nct_catalog_search(struct nct_catalog *catalog, const struct nct_search *search)
{
    int err = 0;

    for (int i = 0; err == 0 && i < catalog->count; i++)
        err = nct_index_search(catalog->indexes[i], search);
    for (int64_t i = 0; err == 0 && i < catalog->pending_count; i++) {
        if (search->wants(search->context, catalog->pending[i].range))
            err = search->visit(search->context, &catalog->pending[i]);
    }
    return err;
}

int nct_catalog_add(struct nct_catalog *catalog, const struct nct_record *records, int64_t count)
{
    if (catalog->pending_count + count > catalog->pending_capacity) {
        int64_t capacity = 2 * (catalog->pending_count + count);
        struct nct_record *pending =
            nct_os.realloc(catalog->pending, (size_t)capacity * sizeof *pending);
        if (!pending)
            return nct_fail(-ENOMEM, "no memory for the index");
        catalog->pending = pending;
        catalog->pending_capacity = capacity;
    }
    memcpy(catalog->pending + catalog->pending_count, records, (size_t)count * sizeof *records);
    catalog->pending_count += count;
    return 0;
}

/*
 * Moves those to the front that a merge should take in, and counts them. None is over twice the
 * rest, so a record is rewritten only a logarithmic number of times.
 */
static int choose_parts(struct nct_catalog *catalog, bool only_own, int64_t always)
{
    int64_t records = catalog->pending_count;
    int chosen = 0;

    for (int before = -1; chosen > before;) {
        before = chosen;
        for (int i = chosen; i < catalog->count; i++) {
            struct nct_index *index = catalog->indexes[i];
            if ((only_own && !index->own) || index->header.count > nct_max(2 * records, always))
                continue;
            records += index->header.count;
            catalog->indexes[i] = catalog->indexes[chosen];
            catalog->indexes[chosen++] = index;
        }
    }
    return chosen;
}

static int replace_parts(struct nct_catalog *catalog, int parts)
{
    char text[NCT_INDEX_NAME_SIZE];
    struct nct_index_name name;
    int err = nct_index_merge(&(struct nct_merge){catalog->directory, catalog->indexes, parts,
                                                  catalog->pending, catalog->pending_count, false,
                                                  &catalog->stats[NCT_WRITE]},
                              &name);

    if (err != 0)
        return err;
    catalog->pending_count = 0;
    /* One that stays only repeats records, and the next merge takes it. */
    for (; parts > 0; drop_index(catalog, --parts))
        nct_os.unlink(catalog->directory,
                      nct_index_format_name(catalog->indexes[parts - 1]->header.name, text));
    if (add_index(catalog, name, true) != 0)
        catalog->is_current = false;
    return 0;
}

int nct_catalog_publish(struct nct_catalog *catalog)
{
    if (catalog->pending_count == 0)
        return 0;
    int err = replace_parts(catalog, choose_parts(catalog, true, ALWAYS_MERGED_AT_SYNC));
    return err == -ESTALE ? replace_parts(catalog, 0) : err;
}

int nct_catalog_merge(struct nct_catalog *catalog, bool all)
{
    catalog->is_current = false;
    int err = nct_catalog_refresh(catalog);
    int parts = err ? 0 : choose_parts(catalog, false, all ? INT64_MAX : ALWAYS_MERGED_AT_CLOSE);

    if (parts > 1 || (parts == 1 && all))
        err = replace_parts(catalog, parts);
    return err == -ESTALE && !all ? 0 : err; /* another process is at it */
}
