/* Finding and opening the data files of a container. */
#include "store/container/container.h"
#include "store/placement/native.h"

static bool is_absence(int errnum)
{
    return errnum == ENOENT || errnum == ENOTDIR || errnum == EACCES || errnum == ENAMETOOLONG;
}

/* Where a tool has followed the link, a directory has taken its place. Gives that, or NULL. */
static const char *find_copy_of_link(const struct nct_header *header, int container, int index,
                                     char name[NCT_DATA_NAME_SIZE])
{
    struct stat status;

    return nct_gate_name_link(name, header, index) &&
                   fstatat(container, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                   S_ISDIR(status.st_mode)
               ? name
               : NULL;
}

int nct_data_file_find(const struct nct_header *header, int container, int index,
                       char path[PATH_MAX], struct stat *status)
{
    const struct nct_address *address = &header->addresses[index];
    char link[NCT_DATA_NAME_SIZE];
    const char *const directories[] = {".", find_copy_of_link(header, container, index, link),
                                       address->way, address->directory};
    char name[NCT_DATA_NAME_SIZE], here[NCT_HOST_SIZE] = "", site[PATH_MAX];
    int errnum = ENOENT;

    nct_header_data_name(header, index, name);
    for (size_t i = 0; i < sizeof directories / sizeof *directories && is_absence(errnum); i++) {
        if (!directories[i])
            continue;
        if (nct_path_format(path, "%s/%s", directories[i], name) != 0)
            errnum = ENAMETOOLONG;
        else if (fstatat(container, path, status, AT_SYMLINK_NOFOLLOW) != 0)
            errnum = errno;
        else if (S_ISREG(status->st_mode))
            return 0;
        else
            return nct_fail(-EIO, "data file %d is no regular file: %s", index,
                            nct_path_tail(path));
    }
    gethostname(here, sizeof here - 1);
    nct_explain_errno(nct_path_tail(nct_gate_site(header, index, site)), errnum);
    /* Open MPI cuts a message at 255 characters, so the hosts come first. */
    return nct_fail(is_absence(errnum) ? -NCT_EUNREACHABLE : -EIO,
                    "host %s cannot reach data file %d, made on host %s in %s", here, index,
                    address->host, nct_error_message());
}

int nct_container_find(const struct nct_container *container, int index, char path[PATH_MAX],
                       struct stat *status)
{
    int err = nct_data_file_find(&container->header, container->directory, index, path, status);

    /* Anyone who can list a directory could write a header that names its data files. */
    if (err == 0 && container->writable && status->st_uid != container->owner)
        return nct_fail(-EPERM, "data file %d has another owner than the container: %s", index,
                        nct_path_tail(path));
    int is_newer =
        err || container->takes_newer_files ? err : nct_data_file_is_newer(container, path);
    if (is_newer <= 0)
        return is_newer;
    return nct_fail(-EIO,
                    "data file %d has been written since this copy of the container was made; "
                    "nct-file gather --force takes it as it is",
                    index);
}

int nct_data_file_error(const struct nct_container *container, int index, int err)
{
    const struct nct_address *address = &container->header.addresses[index];
    char site[PATH_MAX];

    if (err < 0)
        nct_explain("%s, in data file %d, made on host %s in %s", nct_error_message(), index,
                    address->host, nct_path_tail(nct_gate_site(&container->header, index, site)));
    return err;
}

void nct_data_file_configure(struct nct_data_file *file, const struct nct_container *container)
{
    struct nct_file *engine = &file->engine;

    nct_file_configure(engine, &container->settings);
    engine->settings.lock_exact_writes |=
        container->settings.among_other_opens && nct_file_may_lock(engine);
    /* It may have been out of reach when the ranks voted. */
    engine->settings.sieve[NCT_WRITE] &= !nct_file_sieving_obstacle(engine);
}

static int open_engine(struct nct_file *engine, const struct nct_container *container,
                       const char *path, const struct stat *found)
{
    struct nct_descriptor opened;
    int err = nct_descriptor_open(&opened, container->directory, path,
                                  container->writable ? O_RDWR : O_RDONLY);

    if (err == -EACCES && container->writable)
        err = nct_descriptor_open(&opened, container->directory, path, O_WRONLY);
    if (err == 0 && (opened.device != found->st_dev || opened.inode != found->st_ino))
        err = nct_fail(-EIO, "it was replaced while it was being opened");
    if (err == 0)
        err = nct_native_attach(engine, opened.fd);
    if (err != 0)
        (void)nct_descriptor_close(&opened);
    return err == -ENOENT ? -EIO : err;
}

int nct_container_reach(struct nct_container *container, int index)
{
    char path[PATH_MAX];
    struct stat status;

    if (container->data_files[index])
        return 0;
    int err = nct_container_find(container, index, path, &status);
    if (err != 0)
        return err;

    struct nct_data_file *file = nct_os.realloc(NULL, sizeof *file);
    if (!file)
        return nct_fail(-ENOMEM, "no memory for a data file");
    file->checked = file->unrecorded = file->tagged = false;
    nct_file_init(&file->engine);
    nct_file_configure(&file->engine, &container->settings);
    err = open_engine(&file->engine, container, path, &status);
    if (err != 0) {
        nct_file_destroy(&file->engine);
        free(file);
        return nct_data_file_error(container, index, err);
    }
    nct_data_file_configure(file, container);
    container->data_files[index] = file;
    return 0;
}

int nct_container_reach_to_change(struct nct_container *container, int index)
{
    char path[PATH_MAX];
    struct stat status;
    int err = nct_container_reach(container, index);

    if (err != 0 || container->data_files[index]->tagged ||
        !nct_address_is_outside(&container->header.addresses[index]))
        return err;
    err = nct_container_find(container, index, path, &status);
    if (err == 0)
        err = nct_data_file_error(container, index, nct_tag_update(container, path));
    container->data_files[index]->tagged = err == 0;
    return err;
}

static int remove_subfiles(int container, const char *directory, const char *name)
{
    char prefix[PATH_MAX];
    int fd = nct_path_open_directory(container, directory);

    if (fd < 0)
        return nct_fail_errno(nct_path_tail(directory), errno);
    int err = nct_path_format(prefix, "%s.", name);
    if (err == 0)
        err = nct_remove_files(fd, prefix);
    close(fd);
    return err;
}

int nct_data_file_remove(int container, const char *path, const struct nct_header *header,
                         int index)
{
    const char *name = nct_path_name(path);
    char directory[PATH_MAX];
    int err = 0;

    snprintf(directory, sizeof directory, "%.*s", (int)(name - path) - 1, path);
    if (!header->distribution || nct_header_is_compressed(header))
        err = remove_subfiles(container, name == path ? "." : directory, name);
    if (err == 0 || err == -ENOENT)
        err = nct_tag_remove(container, path);
    if (err == 0 && unlinkat(container, path, 0) != 0 && errno != ENOENT)
        err = nct_fail_errno("cannot remove", errno);
    return err ? err : nct_gate_remove(container, directory, header, index);
}

/* Ranks how unreliable a data file's locks are, from 0 for safe. */
static int hazard(const struct nct_file *engine)
{
    if (nct_file_locking_obstacle(engine))
        return 3;
    if (!nct_file_sieving_obstacle(engine))
        return 0;
    return engine->descriptor.readable ? 2 : 1;
}

/* A data file that cannot be opened cannot be written either. */
const struct nct_file *nct_container_least_safe_file(struct nct_store *store)
{
    struct nct_container *container = nct_container_of(store);
    const struct nct_file *worst = NULL;

    for (int i = 0; i < nct_container_count(container); i++) {
        if (nct_container_reach(container, i) == 0 &&
            (!worst || hazard(&container->data_files[i]->engine) > hazard(worst)))
            worst = &container->data_files[i]->engine;
    }
    return worst;
}
