/*
 * Brings the data files that lie outside a container into it. A reader looks in the container
 * first, and each copy gets its name only when it is whole, so a kill loses nothing.
 */
#include "base/buffer.h"
#include "store/container/container.h"

enum { BUFFER_SIZE = 1 << 20 };

struct gathering {
    struct nct_container *container;
    nct_progress_fn *progress;
    char *buffer;
    int64_t done;
};

static int copy_bytes(struct gathering *gathering, const struct nct_descriptor *from,
                      const struct nct_descriptor *to)
{
    char *buffer = gathering->buffer;
    int64_t offset = 0, got = 0;
    int err = 0;

    while (err == 0 &&
           (got = nct_descriptor_read(from, buffer, BUFFER_SIZE, offset, NCT_UNCOUNTED)) > 0) {
        if (!nct_is_zero(buffer, got))
            err = nct_descriptor_write(to, buffer, got, offset, NCT_UNCOUNTED);
        offset += got;
        if (err == 0)
            err = gathering->progress(gathering->done += got, -1);
    }
    if (err == 0)
        err = got < 0 ? (int)got : nct_descriptor_resize(to, offset);
    return err ? err : nct_descriptor_sync(to);
}

static int copy_in(void *context, int directory, const char *path)
{
    struct gathering *gathering = context;
    const int container = gathering->container->directory;
    struct nct_descriptor from, to = {.fd = -1};
    int err = nct_descriptor_open(&from, directory, path, O_RDONLY);

    nct_os.unlink(container, NCT_GATHERING_NAME);
    if (err == 0)
        err = nct_member_create(&to, container, NCT_GATHERING_NAME);
    if (err == 0)
        err = copy_bytes(gathering, &from, &to);
    (void)nct_descriptor_close(&from);
    err = nct_first_error(err, nct_descriptor_close(&to));
    if (err == 0 && nct_os.rename(container, NCT_GATHERING_NAME, nct_path_name(path)) != 0)
        err = nct_fail_errno("cannot rename", errno);
    if (err != 0)
        nct_os.unlink(container, NCT_GATHERING_NAME);
    return err;
}

/* Returns 1, 0 or -errno. A container that seems to have moved may be a copy of one that has. */
static int may_be_anothers(const struct nct_container *container, const char *path)
{
    if (nct_has_id(path))
        return false; /* it lies in a copy of the link */
    return nct_container_is_at_home(container) ? nct_data_file_is_newer(container, path) : true;
}

/* Subfiles are looked for beside their data file, so that comes last. */
static int gather_one(struct gathering *gathering, int index)
{
    struct nct_container *container = gathering->container;
    char path[PATH_MAX];
    struct stat status;
    int err = nct_container_find(container, index, path, &status);

    if (err != 0 || nct_is_in_container(path))
        return err;
    int is_foreign = may_be_anothers(container, path);
    if (is_foreign < 0)
        return is_foreign;
    if (nct_header_is_compressed(&container->header))
        err = nct_subfiles_list(container, index, copy_in, gathering);
    if (err == 0)
        err = nct_sync_names(container->directory, ".");
    if (err == 0)
        err = copy_in(gathering, container->directory, path);
    if (err == 0)
        err = nct_sync_names(container->directory, ".");
    if (err == 0 && !is_foreign)
        err = nct_data_file_remove(container->directory, path, &container->header, index);
    return nct_data_file_error(container, index, err);
}

int nct_container_gather(struct nct_container *container, bool forced, nct_progress_fn *progress)
{
    struct gathering gathering = {container, progress, NULL, 0};

    if (!nct_header_has_outsiders(&container->header))
        return 0;
    container->takes_newer_files = forced;
    int err = nct_member_check_access(container->directory, W_OK);
    if (err == 0)
        err = nct_container_add_files(container->directory, &container->header);
    if (err == 0)
        err = nct_writers_exclude(container, forced);
    if (err == 0 && !(gathering.buffer = nct_os.realloc(NULL, BUFFER_SIZE)))
        err = nct_fail(-ENOMEM, "no memory to copy the data files");
    for (int i = 0; err == 0 && i < nct_container_count(container); i++)
        err = gather_one(&gathering, i);
    free(gathering.buffer);
    return err ? err : nct_container_readdress(container);
}
