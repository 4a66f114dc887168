/* Finding and opening the data files of a container. */
#include "store/container/container.h"
#include "store/placement/native.h"

static bool is_absence(int errnum)
{
    return errnum == ENOENT || errnum == ENOTDIR || errnum == EACCES || errnum == ENAMETOOLONG;
}

int nct_data_file_find(const struct nct_header *header, int container, int index,
                       char path[PATH_MAX], struct stat *status)
{
    const struct nct_address *address = &header->addresses[index];
    const char *const directories[] = {".", address->way, address->directory};
    char name[NCT_DATA_NAME_SIZE], here[NCT_HOST_SIZE] = "", site[PATH_MAX];
    int errnum = ENOENT;

    nct_header_data_name(header, index, name);
    for (size_t i = 0; i < sizeof directories / sizeof *directories && is_absence(errnum); i++) {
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
    return err;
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
    file->checked = file->unrecorded = false;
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
