/*
 * The size of a container, and the record of each data file's size in nct-sizes. A rank that cannot
 * reach a data file learns the container's size from the record, which also shows that a data file
 * has lost its end.
 *
 * Invariants:
 *  - The record is read and changed only between nct_sizes_begin and nct_sizes_end, which lock it
 *    where locks work. Outside that lock, a data file can only grow.
 *  - A recorded size falls before its data file shrinks, and rises after it has grown.
 *  - A slot of zeros is a size of 0. Any other has a checksum that ties it to its data file.
 */
#include "base/checksum.h"
#include "store/container/container.h"

enum { NUMBER = 8, SLOT = 2 * NUMBER };

/* Takes the size of a data file from its slot. */
static int decode(struct nct_sizes *sizes, int data_file, const char *slot)
{
    uint64_t size = nct_get_number(slot, NUMBER), checksum = nct_get_number(slot + NUMBER, NUMBER);

    if (size > (uint64_t)NCT_MAX_OFFSET ||
        ((size || checksum) && checksum != XXH64(slot, NUMBER, (uint64_t)data_file)))
        return nct_fail(-EIO, "the size of data file %d is damaged in " NCT_SIZES_NAME, data_file);
    sizes->recorded[data_file] = (int64_t)size;
    return 0;
}

int nct_sizes_begin(struct nct_container *container, bool changes)
{
    struct nct_sizes *sizes = &container->sizes;
    struct nct_descriptor *file = &sizes->descriptor;
    char slots[NCT_MOST_DATA_FILES][SLOT] = {0};
    int count = nct_container_count(container), err = 0;

    nct_assert(!sizes->lock.descriptor);
    if (file->fd < 0) {
        int flags = container->writable ? O_RDWR : O_RDONLY;

        err = nct_descriptor_open(file, container->directory, NCT_SIZES_NAME, flags);
        if (err != 0)
            return err == -ENOENT ? -EIO : err;
        sizes->locks_work = nct_locks_work(file);
    }
    if (sizes->locks_work && container->settings.locking != NCT_LOCKING_OFF)
        err = nct_lock_acquire(&sizes->lock, file, 0, count * SLOT, changes, NCT_UNCOUNTED);
    if (err == 0)
        err = nct_error_of(nct_descriptor_read(file, slots, count * SLOT, 0, NCT_UNCOUNTED));
    for (int i = 0; err == 0 && i < count; i++)
        err = decode(sizes, i, slots[i]);
    return err;
}

int nct_sizes_set(struct nct_sizes *sizes, int data_file, int64_t size)
{
    char slot[SLOT];

    if (size == sizes->recorded[data_file])
        return 0;
    nct_put_number(slot, NUMBER, (uint64_t)size);
    nct_put_number(slot + NUMBER, NUMBER, XXH64(slot, NUMBER, (uint64_t)data_file));
    sizes->recorded[data_file] = size;
    sizes->unsynced = true;
    return nct_descriptor_write(&sizes->descriptor, slot, SLOT, data_file * SLOT, NCT_UNCOUNTED);
}

int nct_sizes_end(struct nct_sizes *sizes, int err)
{
    return nct_first_error(err, nct_lock_release(&sizes->lock, NCT_UNCOUNTED));
}

int64_t nct_container_stored_size(const struct nct_container *container, int index)
{
    int64_t size = nct_descriptor_fresh_size(&container->data_files[index]->engine.descriptor);

    return size < 0 ? nct_data_file_error(container, index, (int)size) : size;
}

int nct_container_check_size(struct nct_container *container, int index, int64_t wanted)
{
    int err = nct_container_reach(container, index);

    if (err != 0)
        return err;
    err = nct_sizes_begin(container, false);
    int64_t size = err ? err : nct_container_stored_size(container, index);
    int64_t recorded = container->sizes.recorded[index];
    if (size >= 0 && size < nct_min(wanted, recorded)) {
        nct_explain("only %" PRId64 " of %" PRId64 " bytes are left", size, recorded);
        size = nct_data_file_error(container, index, -EIO);
    }
    if (wanted == INT64_MAX)
        container->data_files[index]->checked = size >= 0;
    return nct_sizes_end(&container->sizes, nct_error_of(size));
}

/* A data file that is out of reach counts as it was recorded. */
int64_t nct_container_size(struct nct_store *store, int64_t wanted)
{
    struct nct_container *container = nct_container_of(store);
    int64_t sizes[NCT_MOST_DATA_FILES];
    int err = nct_sizes_begin(container, false);

    (void)wanted;
    for (int i = 0; err == 0 && i < nct_container_count(container); i++) {
        int64_t size = nct_container_reach(container, i);

        if (size == 0)
            size = nct_container_stored_size(container, i);
        err = size == -NCT_EUNREACHABLE ? 0 : nct_error_of(size);
        sizes[i] = nct_max(size, container->sizes.recorded[i]);
    }
    err = nct_sizes_end(&container->sizes, err);
    return err ? err : nct_distribution_logical_size(container->header.distribution, sizes);
}

static int record_size(struct nct_container *container, int index)
{
    int64_t size = nct_container_stored_size(container, index);
    int err = size > container->sizes.recorded[index]
                  ? nct_sizes_set(&container->sizes, index, size)
                  : nct_error_of(size);

    container->data_files[index]->unrecorded = err != 0;
    return err;
}

int nct_container_record_sizes(struct nct_store *store)
{
    struct nct_container *container = nct_container_of(store);
    bool begun = false;
    int err = 0;

    for (int i = 0; err == 0 && i < nct_container_count(container); i++) {
        if (!container->data_files[i] || !container->data_files[i]->unrecorded)
            continue;
        err = begun ? 0 : nct_sizes_begin(container, true);
        begun = true;
        if (err == 0)
            err = record_size(container, i);
    }
    return nct_sizes_end(&container->sizes, err);
}
