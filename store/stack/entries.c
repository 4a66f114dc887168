/* What belongs in a container's directory, and what does not. */
#include "store/stack/layers.h"

/* An NFS client gives such a name to a file that is removed while open, until it is closed. */
#define NFS_PREFIX ".nfs"

static bool starts_with(const char *name, const char *prefix)
{
    return prefix && strncmp(name, prefix, strlen(prefix)) == 0;
}

/* The MPIs name their own files, for the shared file pointer, after the one that they open. */
static bool is_member(const char *name)
{
    static const char *const prefixes[] = {
        NCT_HEADER_NAME,     NCT_SIZES_NAME,    NCT_LOCK_NAME,     NCT_WRITER_PREFIX,
        NCT_GENERATION_NAME, NCT_MANIFEST_NAME, NCT_GATHERING_NAME};
    bool is_own = nct_has_id(name) || starts_with(name, "." NCT_LOCK_NAME);

    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        is_own |= starts_with(name, prefixes[i]);
    for (const struct nct_layer *layer = nct_layers; layer->open; layer++)
        is_own |= (layer->name && strcmp(name, layer->name) == 0) ||
                  starts_with(name, layer->prefixes[0]) || starts_with(name, layer->prefixes[1]);
    return is_own;
}

/* File systems and desktops add hidden files of their own. */
static int refuse_stranger(void *context, int directory, const char *name)
{
    char header[PATH_MAX];
    struct stat status;

    (void)context;
    if (is_member(name))
        return 0;
    if (name[0] == '.' && (nct_path_format(header, "%s/" NCT_HEADER_NAME, name) != 0 ||
                           fstatat(directory, header, &status, AT_SYMLINK_NOFOLLOW) != 0))
        return 0;
    return nct_fail(-EIO,
                    "the container holds %.64s, which is no part of it: mv and cp put a file into "
                    "a container, and do not replace it. Move that out",
                    name);
}

int nct_check_entries(const struct nct_container *container)
{
    return nct_list_directory(container->directory, ".", "", refuse_stranger, NULL);
}

static void keep_later(struct timespec *last, struct timespec time)
{
    if (time.tv_sec != last->tv_sec ? time.tv_sec > last->tv_sec : time.tv_nsec > last->tv_nsec)
        *last = time;
}

static int note_change(void *last, int directory, const char *name)
{
    struct stat status;

    if (is_member(name) && fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) == 0)
        keep_later(last, status.st_mtim);
    return 0;
}

/* A write in place changes nothing but its data file. One to a log moves the clock. */
struct timespec nct_last_change(struct nct_container *container)
{
    const struct nct_header *header = &container->header;
    struct timespec last = {0};
    struct stat status;

    (void)nct_list_directory(container->directory, ".", "nct-", note_change, &last);
    for (int i = 0; !nct_header_is_compressed(header) && i < nct_container_count(container); i++) {
        if (nct_address_is_outside(&header->addresses[i]) &&
            nct_container_reach(container, i) == 0 &&
            fstat(container->data_files[i]->engine.descriptor.fd, &status) == 0)
            keep_later(&last, status.st_mtim);
    }
    return last;
}

int nct_rename_directory(const char *from, const char *to)
{
    char source[PATH_MAX], target[PATH_MAX];
    int err = nct_path_format(source, "%s/", from);

    if (err == 0)
        err = nct_path_format(target, "%s/", to);
    return err || rename(source, target) == 0 ? err : nct_fail_errno("cannot rename", errno);
}

/* Any other failure shows when the directory is removed. */
static int remove_member(void *context, int directory, const char *name)
{
    (void)context;
    if (!is_member(name) && !starts_with(name, NFS_PREFIX))
        return 0;
    if (strcmp(name, NCT_HEADER_NAME) != 0 && unlinkat(directory, name, 0) != 0)
        unlinkat(directory, name, AT_REMOVEDIR);
    return 0;
}

static int find_lasting(void *context, int directory, const char *name)
{
    (void)context, (void)directory;
    return !starts_with(name, NFS_PREFIX);
}

int nct_remove_directory(const char *path)
{
    char header[PATH_MAX];
    int err = nct_path_format(header, "%s/" NCT_HEADER_NAME, path);

    if (err == 0)
        err = nct_list_directory(AT_FDCWD, path, "", remove_member, NULL);
    if (err != 0)
        return err;
    unlink(header);
    if (rmdir(path) == 0)
        return 0;
    int errnum = errno;
    if (errnum == ENOTEMPTY && nct_list_directory(AT_FDCWD, path, "", find_lasting, NULL) == 0)
        return nct_fail(-ETXTBSY, "NFS keeps its directory while a program has it open");
    return nct_fail_errno("cannot remove its directory", errnum);
}
