/*
 * Invariants:
 *  - A slot names all indexes that one writer has made by its own syncs, or a part of those that
 *    were there when nobody wrote. It never names a merge of others' indexes that is made since.
 *  - So a named index that is gone has either been merged into one that no slot names, or is lost.
 */
#include "store/log/manifest.h"

#include "base/checksum.h"

enum {
    NUMBER = 8,
    NAMES = 15,
    CHECKSUM = (1 + 2 * NAMES) * NUMBER, /* after the count and the names */
    SLOT = CHECKSUM + NUMBER,
    MOST_UNRENEWED = 1 << 20, /* bytes */
};

static void encode(char slot[SLOT], const struct nct_index_name *names, size_t count)
{
    memset(slot, 0, SLOT);
    nct_put_number(slot, NUMBER, count);
    for (size_t i = 0; i < count; i++) {
        nct_put_number(slot + (1 + 2 * i) * NUMBER, NUMBER, names[i].newest);
        nct_put_number(slot + (2 + 2 * i) * NUMBER, NUMBER, names[i].id);
    }
    nct_put_number(slot + CHECKSUM, NUMBER, XXH64(slot, CHECKSUM, 0));
}

/* A slot that is unused or torn names nothing. */
static int decode(struct nct_names *names, const char slot[SLOT])
{
    uint64_t count = nct_get_number(slot, NUMBER);
    int err = 0;

    if (count > NAMES || nct_get_number(slot + CHECKSUM, NUMBER) != XXH64(slot, CHECKSUM, 0))
        return 0;
    for (size_t i = 0; err == 0 && i < count; i++)
        err = nct_names_add(
            names, (struct nct_index_name){nct_get_number(slot + (1 + 2 * i) * NUMBER, NUMBER),
                                           nct_get_number(slot + (2 + 2 * i) * NUMBER, NUMBER)});
    return err;
}

static int64_t size_of(int directory)
{
    struct stat status;

    return fstatat(directory, NCT_MANIFEST_NAME, &status, AT_SYMLINK_NOFOLLOW) ? 0 : status.st_size;
}

void nct_manifest_choose_slot(struct nct_manifest *manifest, int directory, int rank)
{
    /* A slot that was left behind would go on naming indexes that the writer has merged. */
    if (manifest->slot < 0)
        manifest->slot = nct_divide_up(size_of(directory), SLOT) + rank;
}

void nct_manifest_note(struct nct_manifest *manifest, const struct nct_catalog *catalog)
{
    struct nct_descriptor *file = &manifest->descriptor;
    struct nct_index_name names[NAMES];
    size_t count = 0;
    char slot[SLOT];

    if (manifest->slot < 0 ||
        (file->fd < 0 &&
         nct_descriptor_open(file, catalog->directory, NCT_MANIFEST_NAME, O_WRONLY) != 0))
        return;
    for (int i = 0; i < catalog->count && count < NAMES; i++) {
        if (catalog->indexes[i]->own)
            names[count++] = catalog->indexes[i]->header.name;
    }
    encode(slot, names, count);
    if (nct_descriptor_write(file, slot, SLOT, manifest->slot * SLOT, NCT_UNCOUNTED) == 0)
        (void)nct_descriptor_flush(file);
}

static void replace(int directory, const struct nct_names *names)
{
    size_t slots = (names->count + NAMES - 1) / NAMES;
    char *bytes = nct_os.realloc(NULL, slots * SLOT + 1);

    for (size_t i = 0; bytes && i < slots; i++)
        encode(bytes + i * SLOT, names->at + i * NAMES,
               i + 1 < slots ? NAMES : names->count - i * NAMES);
    if (bytes)
        (void)nct_small_file_replace(directory, NCT_MANIFEST_NAME, bytes, slots * SLOT);
    free(bytes);
}

/*
 * A merge that is under way shows both its result and its parts. One that began before the moment
 * without other writers is over by then, and the result of a later one is not in the first listing.
 */
void nct_manifest_renew(const struct nct_container *container, bool excludes_writers)
{
    const int directory = container->directory;
    struct nct_listing before = {0}, after = {0};
    struct nct_names *names = &after.indexes;

    if (nct_listing_read(&before, directory) == 0 &&
        (excludes_writers || nct_writers_are_ours(container)) &&
        nct_listing_read(&after, directory) == 0) {
        size_t kept = 0;

        for (size_t i = 0; i < names->count; i++) {
            if (nct_names_have(&before.indexes, names->at[i]))
                names->at[kept++] = names->at[i];
        }
        names->count = kept;
        replace(directory, names);
    } else if (size_of(directory) > MOST_UNRENEWED) {
        replace(directory, &(struct nct_names){0});
    }
    nct_listing_free(&before);
    nct_listing_free(&after);
}

static int read_names(struct nct_names *names, const struct nct_container *container)
{
    enum { PAGE = 64 * SLOT, LARGEST = 1 << 30 };
    struct nct_descriptor file;
    char page[PAGE];
    int64_t got = PAGE;
    int err = nct_descriptor_open(&file, container->directory, NCT_MANIFEST_NAME, O_RDONLY);

    if (err == -ENOENT && container->header.write_version >= NCT_CONTAINER_VERSION)
        return nct_fail(-EIO, "the container has lost its " NCT_MANIFEST_NAME);
    if (err != 0)
        return err == -ENOENT ? 0 : err;
    for (int64_t offset = 0; err == 0 && got == PAGE && offset < LARGEST; offset += PAGE) {
        got = nct_descriptor_read(&file, page, PAGE, offset, NCT_UNCOUNTED);
        err = nct_error_of(got);
        for (int64_t at = 0; err == 0 && at + SLOT <= got; at += SLOT)
            err = decode(names, page + at);
    }
    (void)nct_descriptor_close(&file);
    nct_names_sort(names);
    return err;
}

static int compare(const struct nct_names *named, const struct nct_names *present)
{
    const struct nct_index_name *unnamed = NULL; /* the newest */
    char text[NCT_INDEX_NAME_SIZE];

    for (size_t i = 0; i < present->count; i++) {
        if (!nct_names_have(named, present->at[i]))
            unnamed = &present->at[i];
    }
    for (size_t i = 0; i < named->count; i++) {
        const struct nct_index_name name = named->at[i];

        if (!nct_names_have(present, name) && !(unnamed && unnamed->newest >= name.newest))
            return nct_fail(-EIO,
                            "the container has lost %s; to go on without its data, "
                            "empty " NCT_MANIFEST_NAME,
                            nct_index_format_name(name, text));
    }
    return 0;
}

int nct_manifest_check(const struct nct_container *container)
{
    enum { ATTEMPTS = 3 }; /* it may have been read in pieces, while writers changed it */
    int err = -EIO;

    for (int attempt = 0; err == -EIO && attempt < ATTEMPTS; attempt++) {
        struct nct_names named = {0};
        struct nct_listing listing = {0};

        err = read_names(&named, container);
        if (err == 0 && named.count > 0)
            err = nct_listing_read(&listing, container->directory);
        if (err == 0)
            err = compare(&named, &listing.indexes);
        free(named.at);
        nct_listing_free(&listing);
    }
    return err;
}
