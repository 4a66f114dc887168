/*
 * Telling a container that has moved from a copy of one. The header says where it last was: if the
 * same container is still there, this is a copy, whose data files may be the original's.
 */
#include "store/container/container.h"

/* Two mounts of one network file system differ in their devices. */
bool nct_container_is_at_home(const struct nct_container *container)
{
    char path[PATH_MAX];
    struct stat here, home;

    /* Under nct-run, a status without the slash would open the container again. */
    return nct_path_format(path, "%s/", container->header.home) == 0 &&
           fstat(container->directory, &here) == 0 && stat(path, &home) == 0 &&
           here.st_ino == home.st_ino;
}

int nct_container_original(const struct nct_container *container, struct nct_container **original)
{
    *original = NULL;
    if (nct_container_is_at_home(container) || !nct_is_container(container->header.home))
        return 0;
    int err = nct_container_open(container->header.home, false, original);
    if (err != 0)
        return nct_fail(err, "it may be a copy of %s: %s", nct_path_tail(container->header.home),
                        nct_error_message());
    if (strcmp((*original)->header.id, container->header.id) != 0 ||
        nct_container_count(*original) != nct_container_count(container)) {
        nct_container_free(*original);
        *original = NULL;
    }
    return 0;
}

bool nct_container_borrows(const struct nct_container *copy, const struct nct_container *original,
                           int index)
{
    char path[PATH_MAX];
    struct stat own, other;

    if (nct_data_file_find(&copy->header, copy->directory, index, path, &own) != 0)
        return true;
    int err = nct_data_file_find(&original->header, original->directory, index, path, &other);
    return err == 0 ? own.st_ino == other.st_ino : err != -NCT_EUNREACHABLE;
}

/* To a reader, an original that cannot be opened is as one that is gone. The tags then decide. */
int nct_container_refuse_copy(const struct nct_container *container)
{
    struct nct_container *original;
    int err = nct_container_original(container, &original);

    if (!container->writable)
        err = 0;
    for (int i = 0; original && err == 0 && i < nct_container_count(container); i++) {
        if (nct_container_borrows(container, original, i))
            err = nct_fail(-EPERM,
                           "it is a copy with no data file %d of its own, which nct-file gather "
                           "would take from %s",
                           i, nct_path_tail(original->path));
    }
    nct_container_free(original);
    return err;
}

/* A data file that has come along gets its new directory. Any other keeps the one it has. */
static int readdress(const struct nct_container *container, int index, struct nct_address *address,
                     struct nct_address_text *paths)
{
    char found[PATH_MAX], path[PATH_MAX];
    struct stat status;

    if (nct_data_file_find(&container->header, container->directory, index, found, &status) == 0 &&
        found[0] != '/' && nct_path_format(path, "%s/%s", container->path, found) == 0 &&
        nct_path_parent(paths->directory, path) == 0)
        address->directory = paths->directory;
    address->way = paths->way;
    return nct_path_to_directory(paths->way, container->path, address->directory);
}

static void redirect(const struct nct_container *container, const struct nct_header *draft,
                     int index)
{
    char path[PATH_MAX];
    struct stat status;

    nct_gate_unlink(container->directory, &container->header, index);
    nct_gate_link(container->directory, draft, index);
    if (nct_address_is_outside(&draft->addresses[index]) &&
        nct_container_find(container, index, path, &status) == 0)
        (void)nct_tag_set_home(container->directory, path, container->path);
}

int nct_container_readdress(struct nct_container *container)
{
    struct nct_header draft = container->header;
    int count = nct_container_count(container), err = 0;
    struct nct_address_text *paths = nct_os.realloc(NULL, (size_t)count * sizeof *paths);

    if (!paths)
        return nct_fail(-ENOMEM, "no memory for the container's header");
    draft.home = container->path;
    for (int i = 0; err == 0 && i < count; i++)
        err = readdress(container, i, &draft.addresses[i], &paths[i]);
    if (err == 0)
        err = nct_container_add_files(container->directory, &container->header);
    if (err == 0)
        err = nct_sync_names(container->directory, ".");
    for (int i = 0; err == 0 && i < count; i++)
        redirect(container, &draft, i);
    if (err == 0)
        err = nct_header_write(&draft, container->directory);
    free(paths);
    return err;
}

/* A new generation must not catch up with a data file that is ahead. */
static int refuse_newer_files(const struct nct_container *container)
{
    char path[PATH_MAX];
    struct stat status;

    for (int i = 0; i < nct_container_count(container); i++) {
        if (nct_data_file_find(&container->header, container->directory, i, path, &status) != 0)
            continue; /* whoever needs it meets that error */
        int is_newer = nct_data_file_is_newer(container, path);
        if (is_newer != 0)
            return is_newer < 0 ? is_newer : nct_container_find(container, i, path, &status);
    }
    return 0;
}

int nct_container_claim(struct nct_container *container)
{
    const struct nct_header *header = &container->header;
    /* An older NCT would not keep the new files right, and the new header keeps it away. */
    bool is_old =
        nct_header_tracks_writers(header) && header->write_version < NCT_CONTAINER_VERSION;
    bool has_outsiders = nct_header_has_outsiders(header);
    int err = nct_member_check_access(container->directory, W_OK);

    if (err == 0)
        err = nct_container_refuse_copy(container);
    if (err == 0 && has_outsiders)
        err = refuse_newer_files(container);
    if (err == 0 && (is_old || !nct_container_is_at_home(container)))
        err = nct_container_readdress(container);
    return err == 0 && has_outsiders ? nct_generation_raise(container) : err;
}

struct location {
    int container;
    const char *directory;
};

static int update_subfile(void *context, int directory, const char *name)
{
    const struct location *beside = context;
    char path[PATH_MAX];

    (void)directory;
    if (nct_path_format(path, "%s/%s", beside->directory, name) == 0)
        (void)nct_member_inherit(beside->container, path);
    return 0;
}

static void update_data_file(const struct nct_container *container, int index)
{
    char path[PATH_MAX];
    struct stat status;

    if (strcmp(container->header.addresses[index].way, ".") == 0 ||
        nct_data_file_find(&container->header, container->directory, index, path, &status) != 0 ||
        status.st_uid != container->owner || !nct_member_inherit(container->directory, path))
        return;
    nct_tag_inherit(container->directory, path);
    *strrchr(path, '/') = '\0';
    if (path[nct_gate_start(path, &container->header, index)])
        nct_gate_inherit(container->directory, path);
    if (nct_header_is_compressed(&container->header))
        (void)nct_subfiles_list(container, index, update_subfile,
                                &(struct location){container->directory, path});
}

void nct_container_spread_access(const struct nct_container *container)
{
    struct nct_container *original = NULL;

    if (container->owner == geteuid() && nct_container_original(container, &original) == 0 &&
        !original) {
        for (int i = 0; i < nct_container_count(container); i++)
            update_data_file(container, i);
    }
    nct_container_free(original);
}
