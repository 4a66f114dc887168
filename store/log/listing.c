/* Lists the indexes and journals in a container's directory, as sets of names. */
#include "store/log/listing.h"

#include "store/container/member.h"

int nct_names_add(struct nct_names *names, struct nct_index_name name)
{
    if (nct_buffer_grow(&names->memory, (int64_t)names->count + 1, sizeof name) != 0)
        return nct_fail(-ENOMEM, "no memory to list the indexes");
    names->at = names->memory.bytes;
    names->at[names->count++] = name;
    return 0;
}

int nct_name_order(const void *first, const void *second)
{
    const struct nct_index_name *a = first, *b = second;

    return a->newest != b->newest ? NCT_COMPARE(a->newest, b->newest) : NCT_COMPARE(a->id, b->id);
}

void nct_names_sort(struct nct_names *names)
{
    size_t kept = 1;

    if (names->count == 0)
        return;
    qsort(names->at, names->count, sizeof *names->at, nct_name_order);
    for (size_t i = 1; i < names->count; i++) {
        if (nct_name_order(&names->at[i], &names->at[kept - 1]) != 0)
            names->at[kept++] = names->at[i];
    }
    names->count = kept;
}

bool nct_names_have(const struct nct_names *names, struct nct_index_name name)
{
    return names->count > 0 && bsearch(&name, names->at, names->count, sizeof name, nct_name_order);
}

static int note_name(void *context, int directory, const char *text)
{
    struct nct_listing *listing = context;
    struct nct_index_name name = {0};

    (void)directory;
    if (nct_journal_parse_name(&name.id, text))
        return nct_names_add(&listing->journals, name);
    return nct_index_parse_name(&name, text) ? nct_names_add(&listing->indexes, name) : 0;
}

/* It lists twice, since a listing during a merge may miss both the whole and its parts. */
int nct_listing_read(struct nct_listing *listing, int directory)
{
    int err = nct_list_directory(directory, ".", "nct-", note_name, listing);

    if (err == 0)
        err = nct_list_directory(directory, ".", "nct-", note_name, listing);
    if (err != 0)
        return err;
    nct_names_sort(&listing->indexes);
    nct_names_sort(&listing->journals);
    if (listing->indexes.count == 0)
        return nct_fail(-EIO, "the container has lost its " NCT_INDEX_PREFIX "* files");
    return 0;
}

void nct_listing_free(struct nct_listing *listing)
{
    free(listing->indexes.at);
    free(listing->journals.at);
}
