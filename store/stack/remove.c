/* Removing a container. The header goes last, so each data file that is left can be found. */
#include "store/stack/layers.h"

#include <dirent.h>

static bool starts_with(const char *name, const char *prefix)
{
    return prefix && strncmp(name, prefix, strlen(prefix)) == 0;
}

/* The MPIs name their own files, for the shared file pointer, after the one that they open. */
static bool goes_before_header(const char *name)
{
    bool is_own = starts_with(name, NCT_HEADER_NAME ".") || strcmp(name, NCT_SIZES_NAME) == 0 ||
                  starts_with(name + (name[0] == '.'), NCT_LOCK_NAME);

    for (const struct nct_layer *layer = nct_layers; layer->open; layer++)
        is_own |= (layer->name && strcmp(name, layer->name) == 0) ||
                  starts_with(name, layer->prefixes[0]) || starts_with(name, layer->prefixes[1]);
    return is_own;
}

int nct_remove_directory(const char *path)
{
    DIR *entries = opendir(path);

    if (!entries)
        return nct_fail_errno("cannot list the container", errno);
    for (const struct dirent *entry; (entry = readdir(entries));) {
        if (goes_before_header(entry->d_name))
            unlinkat(dirfd(entries), entry->d_name, 0); /* a failure shows below */
    }
    unlinkat(dirfd(entries), NCT_HEADER_NAME, 0);
    closedir(entries);
    return rmdir(path) == 0 ? 0
                            : nct_fail_errno("its data is gone, but its directory is left", errno);
}

struct removal {
    struct nct_container *container;
    struct nct_container *original; /* or NULL */
};

static bool is_borrowed(const struct removal *removal, int index)
{
    return removal->original && nct_container_borrows(removal->container, removal->original, index);
}

static int can_remove(void *context, int index)
{
    const struct removal *removal = context;
    char path[PATH_MAX];
    struct stat status;

    if (is_borrowed(removal, index))
        return 0;
    return nct_container_find(removal->container, index, path, &status);
}

static int remove_data_file(void *context, int index)
{
    const struct nct_container *container = ((const struct removal *)context)->container;
    char path[PATH_MAX];
    struct stat status;

    if (is_borrowed(context, index))
        return 0;
    int err = nct_container_find(container, index, path, &status);
    if (err == 0 && nct_header_is_compressed(&container->header))
        err = nct_subfiles_remove(container, index, NULL);
    if (err != 0)
        return err;
    if (unlinkat(container->directory, path, 0) != 0)
        return nct_data_file_error(container, index, nct_fail_errno("cannot remove", errno));
    *strrchr(path, '/') = '\0';
    return nct_gate_remove(container->directory, path, &container->header, index);
}

/* Rank 0 calls this: the data must not go unless the directory can follow. */
static int check_directory(const struct nct_container *container)
{
    char parent[PATH_MAX];
    int err = nct_path_parent(parent, container->path);

    if (err == 0 && (faccessat(AT_FDCWD, container->path, W_OK, AT_EACCESS) != 0 ||
                     faccessat(AT_FDCWD, parent, W_OK, AT_EACCESS) != 0))
        return nct_fail_errno("cannot remove the container", errno);
    return err;
}

static int remove_all(const struct nct_group *group, struct removal *removal,
                      void (*left)(const char *name))
{
    int owners[NCT_MOST_DATA_FILES], count = nct_container_count(removal->container);
    int err = nct_group_find_owners(group, count, can_remove, removal, owners);
    char name[NCT_DATA_NAME_SIZE];

    if (err != 0 && !left)
        return nct_fail(err, "nothing was removed: %s", nct_error_message());
    for (int i = 0; left && i < count; i++) {
        const struct nct_header *header = &removal->container->header;
        if (owners[i] >= 0 || can_remove(removal, i) == 0)
            continue;
        nct_header_data_name(header, i, name);
        left(name);
        (void)nct_gate_remove(AT_FDCWD, header->addresses[i].directory, header, i);
    }
    err = nct_group_act(group, count, owners, remove_data_file, removal);
    if (err == 0 && group->rank == 0)
        err = nct_remove_directory(removal->container->path);
    return nct_group_agree(group, err);
}

int nct_store_remove(const struct nct_group *group, const char *path,
                     void (*left)(const char *name))
{
    struct removal removal = {0};
    int err = nct_container_open(path, true, &removal.container);

    if (err == 0)
        err = nct_container_original(removal.container, &removal.original);
    if (err == 0 && group->rank == 0)
        err = check_directory(removal.container);
    err = nct_group_agree(group, err);
    if (err == 0 && removal.container)
        err = remove_all(group, &removal, left);
    nct_container_free(removal.original);
    nct_container_free(removal.container);
    return err;
}
