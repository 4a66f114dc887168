/* Changing the size of a container. */
#include "store/container/container.h"

struct change {
    struct nct_container *container;
    int64_t size;
    bool may_shrink;
};

static int64_t new_size(const struct change *change, int index)
{
    const struct nct_container *container = change->container;

    if (!container->chunked)
        return nct_distribution_bytes_before(container->header.distribution, index, change->size);
    int64_t room = nct_array_room(&container->chunked->array, index, change->size);
    return room < 0 ? NCT_MAX_OFFSET : room;
}

/* Growing a data file that has lost its end would pass zeros off as data. */
static int is_fit(void *context, int index)
{
    const struct change *change = context;
    struct nct_container *container = change->container;
    int err = nct_container_reach(container, index);

    if (err == 0 && (err = nct_container_begin_sizes(container, false)) == 0)
        err = nct_container_check_extent(container, index, new_size(change, index));
    return nct_sizes_end(&container->sizes, err);
}

/* In this order, the record never claims more than there is. */
static int resize(void *context, int index)
{
    const struct change *change = context;
    struct nct_container *container = change->container;
    struct nct_file *engine = &container->data_files[index]->engine;
    int64_t size = new_size(change, index);
    int err = container->chunked ? nct_chunked_clear_tail(container, index, change->size) : 0;

    if (err == 0)
        err = nct_container_begin_sizes(container, true);
    /* Chunks that were never written need no room. */
    if (err == 0 && container->chunked &&
        (size = nct_min(size, nct_container_stored_size(container, index))) < 0)
        err = (int)size;
    engine->written = true;
    if (err == 0 && size < container->sizes.recorded[index])
        err = nct_sizes_set(&container->sizes, index, size);
    if (err == 0)
        err =
            nct_data_file_blame(container, index, nct_descriptor_resize(&engine->descriptor, size));
    if (err == 0)
        err = nct_sizes_set(&container->sizes, index, size);
    return nct_sizes_end(&container->sizes, err);
}

static int preallocate(void *context, int index)
{
    const struct change *change = context;
    struct nct_container *container = change->container;
    struct nct_data_file *file = container->data_files[index];
    int err = nct_file_preallocate(&file->engine, new_size(change, index));

    file->unrecorded = true;
    return err ? nct_data_file_blame(container, index, err) : nct_container_record_sizes(container);
}

static int change_data_files(struct change *change, const struct nct_group *group)
{
    int owners[NCT_MOST_DATA_FILES], count = nct_container_count(change->container);
    int err = nct_group_find_owners(group, count, is_fit, change, owners);

    return err ? err
               : nct_group_act(group, count, owners, change->may_shrink ? resize : preallocate,
                               change);
}

/* A log reserves no room: it cannot know how much its data will take. */
static int resize_log(const struct change *change)
{
    struct nct_container *container = change->container;

    if (!container->chunked)
        return nct_log_resize(container->log, change->size, change->may_shrink);
    if (!change->may_shrink)
        return 0;
    int err = nct_chunked_clear_tail(container, 0, change->size);
    int64_t stored = err ? err : nct_log_size(container->log);
    return stored < 0 ? (int)stored
                      : nct_log_resize(container->log, nct_min(stored, new_size(change, 0)), true);
}

/* Rank 0 changes it after all ranks' earlier writes, and before their later ones. */
static int change_log(const struct change *change, const struct nct_group *group)
{
    struct nct_log *log = change->container->log;
    int err = nct_group_agree(group, nct_log_sync(log));

    return err ? err : nct_group_agree(group, group->rank == 0 ? resize_log(change) : 0);
}

static int prepare_chunks(struct nct_container *container, const struct nct_group *group)
{
    int err = nct_hold_flush(container);

    return nct_group_agree(group, err ? err : nct_chunked_look(container));
}

static int change_length(const struct change *change, const struct nct_group *group)
{
    struct nct_length *length = &change->container->chunked->length;
    int err = 0;

    if (group->rank == 0)
        err = change->may_shrink ? nct_length_set(length, change->size)
                                 : nct_length_extend(change->container, change->size);
    length->known = -1;
    return nct_group_agree(group, err);
}

static int change_all(struct change *change, const struct nct_group *group)
{
    struct nct_container *container = change->container;

    if (!container->writable)
        return nct_fail(-EROFS, "the file is open for reading only");
    if (change->size > NCT_MAX_OFFSET)
        return nct_fail(-EOVERFLOW, "the size is past 2^62 bytes");
    int err = container->chunked ? prepare_chunks(container, group) : 0;
    if (err == 0)
        err = container->log ? change_log(change, group) : change_data_files(change, group);
    return err == 0 && container->chunked ? change_length(change, group) : err;
}

int nct_container_resize(struct nct_container *container, const struct nct_group *group,
                         int64_t size)
{
    return change_all(&(struct change){container, size, true}, group);
}

int nct_container_preallocate(struct nct_container *container, const struct nct_group *group,
                              int64_t size)
{
    return change_all(&(struct change){container, size, false}, group);
}
