/*
 * Removing a container. It loses its name first, so that it is there whole or not at all. Its
 * header goes last, so that each data file that is left can be found.
 */
#include "store/stack/layers.h"

struct removal {
    struct nct_container *container;
    struct nct_container *original;   /* or NULL */
    struct nct_reserved_name staging; /* on rank 0 */
};

/* Gives the path of a data file, or an empty one if that belongs to another container. */
static int find_own(const struct removal *removal, int index, char path[PATH_MAX])
{
    const struct nct_container *container = removal->container;
    struct stat status;
    int is_foreign =
        removal->original && nct_container_borrows(container, removal->original, index);
    int err = is_foreign ? 0 : nct_container_find(container, index, path, &status);

    if (err == 0 && !is_foreign && !nct_has_id(path))
        is_foreign = nct_data_file_is_newer(container, path);
    if (is_foreign)
        path[0] = '\0';
    return err ? err : nct_error_of(is_foreign);
}

static int can_remove(void *removal, int index)
{
    char path[PATH_MAX];

    return find_own(removal, index, path);
}

static int remove_data_file(void *context, int index)
{
    const struct nct_container *container = ((const struct removal *)context)->container;
    char path[PATH_MAX];
    int err = find_own(context, index, path);

    if (err != 0 || !path[0])
        return err;
    err = nct_data_file_remove(container->directory, path, &container->header, index);
    return nct_data_file_error(container, index, err);
}

/* Rank 0 calls this: the data must not go unless the directory can follow. */
static int hide(struct removal *removal)
{
    const char *path = removal->container->path;
    struct nct_reserved_name *staging = &removal->staging;
    char parent[PATH_MAX];
    int err = nct_path_parent(parent, path);

    if (err == 0 && faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0)
        err = nct_fail_errno("cannot remove the container", errno);
    if (err == 0)
        err = nct_check_entries(removal->container);
    if (err != 0 || nct_path_is_staging(path))
        return err ? err : nct_path_format(staging->path, "%s", path);
    err = nct_name_reserve(staging, path);
    if (err == 0 && (err = nct_rename_directory(path, staging->path)) != 0)
        err = nct_fail_errno("cannot remove the container", -err);
    if (err == 0)
        nct_sync_directory(parent);
    return err;
}

static void report_unreached(struct removal *removal, const int *owners,
                             void (*left)(const char *name))
{
    const struct nct_header *header = &removal->container->header;
    char name[NCT_DATA_NAME_SIZE];

    for (int i = 0; i < nct_container_count(removal->container); i++) {
        if (owners[i] >= 0 || can_remove(removal, i) == 0)
            continue;
        nct_header_data_name(header, i, name);
        left(name);
        (void)nct_gate_remove(AT_FDCWD, header->addresses[i].directory, header, i);
    }
}

static int remove_all(const struct nct_group *group, struct removal *removal,
                      void (*left)(const char *name))
{
    int owners[NCT_MOST_DATA_FILES], count = nct_container_count(removal->container);
    int err = nct_group_find_owners(group, count, can_remove, removal, owners);

    if (err != 0 && !left)
        return nct_fail(err, "nothing was removed: %s", nct_error_message());
    err = nct_group_agree(group, group->rank == 0 ? hide(removal) : 0);
    if (err != 0)
        return err;
    if (left)
        report_unreached(removal, owners, left);
    err = nct_group_act(group, count, owners, remove_data_file, removal);
    /* As with a plain file, a program that has it open does not make the removal fail. */
    if (group->rank == 0 && err == 0 &&
        (err = nct_remove_directory(removal->staging.path)) == -ETXTBSY)
        err = 0;
    if (group->rank == 0 && err != 0)
        nct_explain("it is deleted, but %s is left: %s", nct_path_name(removal->staging.path),
                    nct_error_message());
    return nct_group_agree(group, err);
}

int nct_store_remove(const struct nct_group *group, const char *path,
                     void (*left)(const char *name))
{
    struct removal removal = {.staging.lock = -1};
    int err = nct_container_open(path, true, &removal.container);

    if (err == 0) {
        removal.container->takes_newer_files = true; /* find_own leaves those alone */
        err = nct_container_original(removal.container, &removal.original);
    }
    err = nct_group_agree(group, err);
    if (err == 0 && removal.container)
        err = remove_all(group, &removal, left);
    nct_name_release(&removal.staging);
    nct_container_free(removal.original);
    nct_container_free(removal.container);
    return err;
}
