/* Lists subfiles, and finds the one that a record names. */
#include "store/log/inventory.h"

struct lister {
    struct nct_inventory *inventory;
    int data_file;
};

static int by_name(const void *first, const void *second)
{
    const struct nct_stock *a = first, *b = second;

    return a->writer != b->writer ? NCT_COMPARE(a->writer, b->writer)
                                  : NCT_COMPARE(a->data_file, b->data_file);
}

static int note_subfile(void *context, int directory, const char *name)
{
    const struct lister *lister = context;
    struct nct_inventory *inventory = lister->inventory;
    uint64_t writer = strtoull(strrchr(name, '.') + 1, NULL, 16);
    struct stat status;

    if (inventory->takes && !inventory->takes(inventory->context, writer))
        return 0;
    if (fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT ? 0 : nct_fail_errno(name, errno);
    int err = nct_buffer_grow(&inventory->memory, inventory->count + 1, sizeof *inventory->at);
    if (err != 0)
        return err;
    inventory->at = inventory->memory.bytes;
    inventory->at[inventory->count++] = (struct nct_stock){
        .writer = writer, .data_file = lister->data_file, .size = status.st_size};
    return 0;
}

int nct_inventory_add(struct nct_inventory *inventory, const struct nct_container *container,
                      int data_file)
{
    int64_t before = inventory->count;
    int err = nct_subfiles_list(container, data_file, note_subfile,
                                &(struct lister){inventory, data_file});

    if (inventory->count > before)
        qsort(inventory->at, (size_t)inventory->count, sizeof *inventory->at, by_name);
    return err;
}

int nct_inventory_add_all(struct nct_inventory *inventory, const struct nct_container *container)
{
    for (int i = 0; i < nct_container_count(container); i++) {
        int err = nct_inventory_add(inventory, container, i);

        if (err != 0 && err != -NCT_EUNREACHABLE)
            return err;
    }
    return 0;
}

struct nct_stock *nct_inventory_find(const struct nct_inventory *inventory,
                                     const struct nct_record *record)
{
    const struct nct_stock key = {.writer = record->chunk.writer,
                                  .data_file = record->chunk.data_file};

    if (inventory->count == 0 || !nct_record_has_data(record))
        return NULL;
    return bsearch(&key, inventory->at, (size_t)inventory->count, sizeof key, by_name);
}
