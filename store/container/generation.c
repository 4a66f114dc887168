/*
 * Ties a data file outside a container to the state of that container. A backup of the directory
 * holds none of those files, and must not pass off what later jobs wrote as its own data.
 *
 * Invariants:
 *  - Each open for writing raises the container's generation, durably, before anything is written.
 *  - Before an open changes an outside data file, the tag beside that file gets the generation.
 *  - So a tag that is ahead of the container was set through a later state of it.
 */
#include "store/container/container.h"

/* A tag starts with the container's path, and its size tells the generation. */
enum { TAG_START = PATH_MAX };

static int name_tag(char tag[PATH_MAX], const char *data_file)
{
    return nct_path_format(tag, "%s" NCT_TAG_SUFFIX, data_file);
}

/* Returns the generation or -errno. */
static int64_t read_generation(const struct nct_container *container)
{
    struct nct_descriptor counter;
    int err = nct_descriptor_open(&counter, container->directory, NCT_GENERATION_NAME, O_RDONLY);

    if (err != 0)
        return err == -ENOENT ? 0 : err;
    int64_t generation = nct_descriptor_fresh_size(&counter);
    (void)nct_descriptor_close(&counter);
    return generation;
}

/* Writing a last byte never lowers a size, however many jobs start at once. */
int nct_generation_raise(const struct nct_container *container)
{
    struct nct_descriptor counter;
    int err = nct_descriptor_open(&counter, container->directory, NCT_GENERATION_NAME, O_RDWR);

    if (err != 0)
        return err == -ENOENT ? -EIO : err;
    int64_t now = nct_descriptor_fresh_size(&counter);
    err = now < 0 ? (int)now : nct_descriptor_write(&counter, "", 1, now, NCT_UNCOUNTED);
    if (err == 0)
        err = nct_descriptor_sync(&counter);
    return nct_first_error(err, nct_descriptor_close(&counter));
}

/* Returns the generation or -errno. A data file of an old format has no tag. */
static int64_t read_tag(const struct nct_container *container, const char *data_file)
{
    char tag[PATH_MAX];
    struct stat status;
    int err = name_tag(tag, data_file);

    if (err != 0 || nct_is_in_container(data_file))
        return err;
    if (fstatat(container->directory, tag, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT ? 0 : nct_fail_errno(nct_path_tail(tag), errno);
    return nct_max(status.st_size - TAG_START, 0);
}

int nct_data_file_is_newer(const struct nct_container *container, const char *path)
{
    int64_t tagged = read_tag(container, path);
    int64_t own = tagged > 0 ? read_generation(container) : tagged;

    return own < 0 ? (int)own : tagged > own;
}

/* With no generation, the tag keeps the one that it has. */
static int write_tag(int container, const char *data_file, const char *home, int64_t generation)
{
    struct nct_descriptor descriptor;
    char tag[PATH_MAX];
    int err = name_tag(tag, data_file);

    if (err != 0)
        return err;
    err = nct_descriptor_open(&descriptor, container, tag, O_WRONLY);
    bool is_new = err == -ENOENT;
    if (is_new)
        err = nct_member_create(&descriptor, container, tag);
    if (err == -EEXIST)
        err = nct_descriptor_open(&descriptor, container, tag, O_WRONLY);
    /* Another user may be allowed to write a data file, and not to add to its directory. */
    if (err != 0)
        return err == -EACCES || err == -EPERM ? 0 : err;
    if (is_new || generation == 0)
        err = nct_descriptor_write(&descriptor, home, (int64_t)strlen(home) + 1, 0, NCT_UNCOUNTED);
    if (err == 0 && generation > 0)
        err = nct_descriptor_resize(&descriptor, TAG_START + generation);
    return nct_first_error(err, nct_descriptor_close(&descriptor));
}

int nct_tag_set_home(int container, const char *data_file, const char *home)
{
    return write_tag(container, data_file, home, 0);
}

void nct_tag_get_home(const char *data_file, char home[PATH_MAX])
{
    struct nct_descriptor descriptor;
    char tag[PATH_MAX];

    memset(home, 0, PATH_MAX);
    if (name_tag(tag, data_file) != 0 ||
        nct_descriptor_open(&descriptor, AT_FDCWD, tag, O_RDONLY) != 0)
        return;
    (void)nct_descriptor_read(&descriptor, home, PATH_MAX - 1, 0, NCT_UNCOUNTED);
    (void)nct_descriptor_close(&descriptor);
}

int nct_tag_update(const struct nct_container *container, const char *data_file)
{
    if (nct_is_in_container(data_file))
        return 0;
    int64_t tagged = read_tag(container, data_file);
    int64_t own = tagged < 0 ? tagged : read_generation(container);

    if (own <= tagged || own < 0)
        return nct_error_of(own);
    return write_tag(container->directory, data_file, container->path, own);
}

void nct_tag_inherit(int container, const char *data_file)
{
    char tag[PATH_MAX];

    if (name_tag(tag, data_file) == 0)
        (void)nct_member_inherit(container, tag);
}

int nct_tag_remove(int container, const char *data_file)
{
    char tag[PATH_MAX];
    int err = name_tag(tag, data_file);

    if (err == 0 && unlinkat(container, tag, 0) != 0 && errno != ENOENT)
        return nct_fail_errno(nct_path_tail(tag), errno);
    return err;
}
