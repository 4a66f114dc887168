/* The size of a container: learning it and recording it. */
#include "store/container/container.h"

int nct_container_begin_sizes(struct nct_container *container, bool changes)
{
    struct nct_sizes *sizes = &container->sizes;
    int err = sizes->descriptor.fd < 0
                  ? nct_sizes_open(sizes, container->directory, container->writable)
                  : 0;

    return err ? err
               : nct_sizes_begin(sizes, nct_container_count(container),
                                 container->settings.locking != NCT_LOCKING_OFF, changes);
}

int64_t nct_container_stored_size(const struct nct_container *container, int index)
{
    int64_t size = nct_descriptor_fresh_size(&container->data_files[index]->engine.descriptor);

    return size < 0 ? nct_data_file_blame(container, index, (int)size) : size;
}

int nct_container_check_extent(const struct nct_container *container, int index, int64_t wanted)
{
    int64_t size = nct_container_stored_size(container, index),
            recorded = container->sizes.recorded[index];

    if (size >= nct_min(wanted, recorded) || size < 0)
        return nct_error_of(size);
    return nct_data_file_blame(
        container, index,
        nct_fail(-EIO, "only %" PRId64 " of %" PRId64 " bytes are left", size, recorded));
}

int nct_container_check_size(struct nct_container *container, int index)
{
    int err = nct_container_begin_sizes(container, false);

    if (err == 0)
        err = nct_container_check_extent(container, index, INT64_MAX);
    container->data_files[index]->checked = err == 0;
    return nct_sizes_end(&container->sizes, err);
}

static int gather_sizes(struct nct_container *container, int64_t *sizes)
{
    for (int i = 0; i < nct_container_count(container); i++) {
        int err = nct_container_reach(container, i);
        int64_t size = err == 0 ? nct_container_stored_size(container, i) : err;
        if (size < 0 && size != -NCT_EUNREACHABLE)
            return (int)size;
        sizes[i] = nct_max(size, container->sizes.recorded[i]);
    }
    return 0;
}

/* A data file that is out of reach counts as it was recorded. */
int64_t nct_container_size(struct nct_store *store, int64_t wanted)
{
    struct nct_container *container = nct_container_of(store);
    int64_t sizes[NCT_MOST_DATA_FILES];
    int err = nct_container_begin_sizes(container, false);

    (void)wanted;
    if (err == 0)
        err = gather_sizes(container, sizes);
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

int nct_container_record_sizes(struct nct_container *container)
{
    bool begun = false;
    int err = 0;

    for (int i = 0; err == 0 && i < nct_container_count(container); i++) {
        if (!container->data_files[i] || !container->data_files[i]->unrecorded)
            continue;
        err = begun ? 0 : nct_container_begin_sizes(container, true);
        begun = true;
        if (err == 0)
            err = record_size(container, i);
    }
    return nct_sizes_end(&container->sizes, err);
}
