/* Changing the size of a container. Each data file is changed by one member that can reach it. */
#include "store/container/container.h"

struct change {
    struct nct_container *container;
    const struct nct_resize *resize;
};

/* How long a data file is to be. */
static int64_t new_size(const struct change *change, int index)
{
    const struct nct_resize *resize = change->resize;

    if (resize->tiles)
        return resize->room(resize, index);
    return nct_distribution_bytes_before(change->container->header.distribution, index,
                                         resize->size);
}

/* Growing a data file that has lost its end would pass zeros off as data. */
static int check_intact(void *context, int index)
{
    const struct change *change = context;

    return nct_container_check_size(change->container, index, new_size(change, index));
}

/* Needs the lock on the sizes. In this order, the record never claims more than there is. */
static int set_size(const struct change *change, int index)
{
    struct nct_container *container = change->container;
    struct nct_file *engine = &container->data_files[index]->engine;
    int64_t size = new_size(change, index);
    int err = 0;

    /* Tiles that were never written need no room. */
    if (change->resize->tiles)
        size = nct_min(size, nct_container_stored_size(container, index));
    if (size < 0)
        return (int)size;
    engine->written = true;
    if (size < container->sizes.recorded[index])
        err = nct_sizes_set(&container->sizes, index, size);
    if (err != 0)
        return err;
    err = nct_data_file_error(container, index, nct_descriptor_resize(&engine->descriptor, size));
    return err ? err : nct_sizes_set(&container->sizes, index, size);
}

static int resize_data_file(void *context, int index)
{
    const struct change *change = context;
    const struct nct_resize *resize = change->resize;
    struct nct_container *container = change->container;
    int err = nct_container_reach_to_change(container, index);

    if (err == 0 && resize->tiles)
        err = resize->clear_tail(resize, index, nct_container_stored_size(container, index));
    if (err == 0)
        err = nct_sizes_begin(container, true);
    if (err == 0)
        err = set_size(change, index);
    return nct_sizes_end(&container->sizes, err);
}

static int preallocate(void *context, int index)
{
    const struct change *change = context;
    struct nct_container *container = change->container;
    struct nct_data_file *file = container->data_files[index];
    int err = nct_file_preallocate(&file->engine, new_size(change, index));

    file->unrecorded = true;
    if (err != 0)
        return nct_data_file_error(container, index, err);
    return nct_container_record_sizes(&container->store);
}

int nct_container_resize(struct nct_store *store, const struct nct_resize *resize)
{
    struct change change = {nct_container_of(store), resize};
    int owners[NCT_MOST_DATA_FILES], count = nct_container_count(change.container);
    int err = nct_group_find_owners(resize->group, count, check_intact, &change, owners);

    if (err != 0)
        return err;
    return nct_group_act(resize->group, count, owners,
                         resize->may_shrink ? resize_data_file : preallocate, &change);
}
