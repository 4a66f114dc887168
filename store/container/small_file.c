/* Reads, creates and replaces the small files of a container, and lists and syncs directories. */
#include "store/container/member.h"

#include <dirent.h>

enum { LARGEST = 8 << 20 };

static int64_t read_all(const struct nct_descriptor *descriptor, const char *name, char **bytes)
{
    int64_t size = nct_descriptor_size(descriptor);

    if (size < 0)
        return size;
    if (size > LARGEST)
        return nct_fail(-EIO, "%s is damaged: it is too large", name);
    *bytes = nct_os.realloc(NULL, (size_t)size + 1);
    if (!*bytes)
        return nct_fail(-ENOMEM, "no memory for %s", name);
    return nct_descriptor_read(descriptor, *bytes, size + 1, 0, NCT_UNCOUNTED);
}

int64_t nct_small_file_read(int directory, const char *name, char **bytes)
{
    struct nct_descriptor descriptor;
    int64_t result = nct_descriptor_open(&descriptor, directory, name, O_RDONLY);

    *bytes = NULL;
    if (result == 0)
        result = read_all(&descriptor, name, bytes);
    (void)nct_descriptor_close(&descriptor);
    return result;
}

int nct_small_file_create_empty(int directory, const char *name)
{
    struct nct_descriptor created;
    int err = nct_member_create(&created, directory, name);

    return err ? err : nct_descriptor_close(&created);
}

int nct_small_file_replace(int directory, const char *name, const char *bytes, size_t size)
{
    char id[NCT_ID_SIZE], draft[NAME_MAX];
    struct nct_descriptor descriptor;
    int err = nct_random_id(id);

    if (err != 0)
        return err;
    snprintf(draft, sizeof draft, "%s.%s", name, id);
    err = nct_member_create(&descriptor, directory, draft);
    if (err == 0)
        err = nct_descriptor_write(&descriptor, bytes, (int64_t)size, 0, NCT_UNCOUNTED);
    if (err == 0)
        err = nct_descriptor_sync(&descriptor);
    if (err != 0)
        close(descriptor.fd);
    else
        err = nct_descriptor_close(&descriptor);
    if (err == 0 && renameat(directory, draft, directory, name) != 0)
        err = nct_fail_errno("cannot rename", errno);
    if (err == 0)
        return 0;
    unlinkat(directory, draft, 0);
    return nct_fail(err, "cannot store the container's %s: %s", name, nct_error_message());
}

int nct_sync_names(int from, const char *directory)
{
    struct nct_descriptor descriptor = {
        .fd = openat(from, directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC)};

    if (descriptor.fd < 0)
        return errno == EACCES ? 0 : nct_fail_errno(nct_path_tail(directory), errno);
    int err = nct_descriptor_sync(&descriptor);
    close(descriptor.fd);
    return err == -EINVAL || err == -ENOTSUP ? 0 : err;
}

void nct_sync_directory(const char *path)
{
    (void)nct_sync_names(AT_FDCWD, path);
}

int nct_list_directory(int from, const char *directory, const char *prefix, nct_entry_fn *visit,
                       void *context)
{
    int fd = openat(from, directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *entries = fd < 0 ? NULL : fdopendir(fd);
    int err = 0;

    for (const struct dirent *entry;
         entries && err == 0 && (errno = 0, entry = readdir(entries));) {
        const char *name = entry->d_name;

        if (strncmp(name, prefix, strlen(prefix)) == 0 && strcmp(name, ".") != 0 &&
            strcmp(name, "..") != 0)
            err = visit(context, fd, name);
    }
    if (err == 0 && errno != 0)
        err = nct_fail_errno("cannot list a directory of the container", errno);
    if (entries)
        closedir(entries);
    else if (fd >= 0)
        close(fd);
    return err;
}

static int remove_file(void *context, int directory, const char *name)
{
    (void)context;
    return nct_os.unlink(directory, name) == 0 || errno == ENOENT ? 0 : nct_fail_errno(name, errno);
}

int nct_remove_files(int directory, const char *prefix)
{
    return nct_list_directory(directory, ".", prefix, remove_file, NULL);
}
