/* The size of a container: learning it, recording it and changing it. */
#include <errno.h>
#include <inttypes.h>

#include "layout/container.h"
#include "nct/arith.h"
#include "nct/error.h"

/* Always follow it with nct_sizes_end. Data files change size only under this lock, or grow. */
static int begin(struct nct_container *container, bool changes)
{
    struct nct_sizes *sizes = &container->sizes;
    int err = sizes->descriptor.fd < 0
                  ? nct_sizes_open(sizes, container->directory, container->writable)
                  : 0;

    return err ? err
               : nct_sizes_begin(sizes, nct_container_count(container),
                                 container->settings.locking != NCT_LOCKING_OFF, changes);
}

static int64_t actual_size(const struct nct_container *container, int index)
{
    int64_t size = nct_descriptor_fresh_size(&container->data_files[index]->engine.descriptor);

    return size < 0 ? nct_data_file_blame(container, index, (int)size) : size;
}

/* Fails if the data file has lost any of its first `wanted` bytes. */
static int check_size(const struct nct_container *container, int index, int64_t wanted)
{
    int64_t size = actual_size(container, index), recorded = container->sizes.recorded[index];

    if (size >= nct_min(wanted, recorded) || size < 0)
        return (int)nct_min(size, 0);
    return nct_data_file_blame(
        container, index,
        nct_fail(-EIO, "only %" PRId64 " of %" PRId64 " bytes are left", size, recorded));
}

int nct_container_check_size(struct nct_container *container, int index)
{
    int err = begin(container, false);

    if (err == 0)
        err = check_size(container, index, INT64_MAX);
    container->data_files[index]->checked = err == 0;
    return nct_sizes_end(&container->sizes, err);
}

static int gather_sizes(struct nct_container *container, int64_t *sizes)
{
    for (int i = 0; i < nct_container_count(container); i++) {
        int err = nct_container_reach(container, i);
        int64_t size = err == 0 ? actual_size(container, i) : err;
        if (size < 0 && size != -NCT_EUNREACHABLE)
            return (int)size;
        sizes[i] = nct_max(size, container->sizes.recorded[i]);
    }
    return 0;
}

int64_t nct_container_size(struct nct_container *container)
{
    int64_t sizes[NCT_MOST_DATA_FILES];

    if (container->chunked)
        return nct_chunked_size(container, INT64_MAX);
    int err = begin(container, false);
    err = nct_sizes_end(&container->sizes, err ? err : gather_sizes(container, sizes));
    return err ? err : nct_distribution_logical_size(container->header.distribution, sizes);
}

static int record_size(struct nct_container *container, int index)
{
    int64_t size = actual_size(container, index);
    int err = size > container->sizes.recorded[index]
                  ? nct_sizes_set(&container->sizes, index, size)
                  : (int)nct_min(size, 0);

    container->data_files[index]->unrecorded = err != 0;
    return err;
}

int nct_container_record_sizes(struct nct_container *container)
{
    bool begun = false;
    int err = 0;

    for (int i = 0; err == 0 && i < nct_container_count(container); i++) {
        if (!container->data_files[i] || !container->data_files[i]->unrecorded)
            continue;
        err = begun ? 0 : begin(container, true);
        begun = true;
        if (err == 0)
            err = record_size(container, i);
    }
    return nct_sizes_end(&container->sizes, err);
}

struct change {
    struct nct_container *container;
    int64_t size;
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

    if (err == 0 && (err = begin(container, false)) == 0)
        err = check_size(container, index, new_size(change, index));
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
        err = begin(container, true);
    /* Chunks that were never written need no room. */
    if (err == 0 && container->chunked && (size = nct_min(size, actual_size(container, index))) < 0)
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

static int prepare_chunks(struct nct_container *container, const struct nct_team *team)
{
    int err = nct_hold_flush(container);

    return nct_team_agree(team, err ? err : nct_chunked_look(container));
}

static int change_all(struct change *change, const struct nct_team *team, nct_data_file_fn *action)
{
    int keepers[NCT_MOST_DATA_FILES], count = nct_container_count(change->container);

    if (!change->container->writable)
        return nct_fail(-EROFS, "the file is open for reading only");
    if (change->size > NCT_MAX_OFFSET)
        return nct_fail(-EOVERFLOW, "the size is past 2^62 bytes");
    int err = change->container->chunked ? prepare_chunks(change->container, team) : 0;
    if (err == 0)
        err = nct_team_find_keepers(team, count, is_fit, change, keepers);
    if (err == 0)
        err = nct_team_act(team, count, keepers, action, change);
    if (err != 0 || !change->container->chunked)
        return err;
    struct nct_length *length = &change->container->chunked->length;
    if (team->rank == 0)
        err = action == resize ? nct_length_set(length, change->size)
                               : nct_length_extend(change->container, change->size);
    length->known = -1;
    return nct_team_agree(team, err);
}

int nct_container_resize(struct nct_container *container, const struct nct_team *team, int64_t size)
{
    return change_all(&(struct change){container, size}, team, resize);
}

int nct_container_preallocate(struct nct_container *container, const struct nct_team *team,
                              int64_t size)
{
    return change_all(&(struct change){container, size}, team, preallocate);
}
