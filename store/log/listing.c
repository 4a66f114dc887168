#include "store/log/listing.h"

#include "store/container/small_file.h"
#include "store/log/journal.h"

static int add_name(struct nct_names *names, struct nct_index_name name)
{
    if (names->count == names->capacity) {
        size_t capacity = 2 * names->capacity + 16;
        struct nct_index_name *at = nct_os.realloc(names->at, capacity * sizeof *at);
        if (!at)
            return nct_fail(-ENOMEM, "no memory to list the indexes");
        names->at = at;
        names->capacity = capacity;
    }
    names->at[names->count++] = name;
    return 0;
}

static int note_name(void *context, int directory, const char *text)
{
    struct nct_listing *listing = context;
    struct nct_index_name name = {0};

    (void)directory;
    if (nct_journal_parse_name(&name.id, text))
        return add_name(&listing->journals, name);
    return nct_index_parse_name(&name, text) ? add_name(&listing->indexes, name) : 0;
}

int nct_index_name_order(const void *first, const void *second)
{
    const struct nct_index_name *a = first, *b = second;

    if (a->newest != b->newest)
        return a->newest < b->newest ? -1 : 1;
    return a->id < b->id ? -1 : a->id > b->id;
}

static void sort_unique(struct nct_names *names)
{
    size_t kept = 1;

    if (names->count == 0)
        return;
    qsort(names->at, names->count, sizeof *names->at, nct_index_name_order);
    for (size_t i = 1; i < names->count; i++) {
        if (nct_index_name_order(&names->at[i], &names->at[kept - 1]) != 0)
            names->at[kept++] = names->at[i];
    }
    names->count = kept;
}

/* Twice, since a listing that is under way during a merge may miss both the whole and its parts. */
int nct_listing_make(struct nct_listing *listing, int directory)
{
    *listing = (struct nct_listing){0};
    int err = nct_list_directory(directory, ".", "nct-", note_name, listing);

    if (err != 0 || (err = nct_list_directory(directory, ".", "nct-", note_name, listing)) != 0)
        return err;
    sort_unique(&listing->indexes);
    sort_unique(&listing->journals);
    return listing->indexes.count > 0
               ? 0
               : nct_fail(-EIO, "the container has lost its " NCT_INDEX_PREFIX "* files");
}

void nct_listing_free(struct nct_listing *listing)
{
    free(listing->indexes.at);
    free(listing->journals.at);
}
