/*
 * Orphans: data files whose container is not where it last was, and what killed jobs have left
 * under hidden names. A container that has moved looks the same, so only a user can judge.
 */
#include "store/stack/layers.h"

struct orphan {
    char path[PATH_MAX]; /* of the data file, even if only its gate is there */
    bool is_there;
    int index;
    struct nct_header header; /* has only the id */
};

static int note_secret(void *context, int directory, const char *name)
{
    (void)directory;
    return name[0] == '.' ? 0 : nct_path_format(context, "%s", name);
}

/* Whether the path is a gate, nct-ID-INDEX, or a data file that has none, nct-ID.INDEX. */
static bool identify(struct orphan *orphan, const char *path)
{
    const char *name = nct_path_name(path), *mark = name + strlen("nct-") + NCT_ID_SIZE - 1;
    char secret[PATH_MAX] = "", data_file[NCT_DATA_NAME_SIZE], *end;
    struct stat status;

    if (!nct_has_id(name) || (*mark != '-' && *mark != '.') || lstat(path, &status) != 0 ||
        !(*mark == '-' ? S_ISDIR(status.st_mode) : S_ISREG(status.st_mode)))
        return false;
    long index = strtol(mark + 1, &end, 10);
    if (*end || end == mark + 1 || index < 0 || index >= NCT_MOST_DATA_FILES)
        return false;
    *orphan = (struct orphan){.index = (int)index};
    snprintf(orphan->header.id, NCT_ID_SIZE, "%s", name + strlen("nct-"));
    nct_header_data_name(&orphan->header, orphan->index, data_file);
    int err = *mark == '.' ? nct_path_format(orphan->path, "%s", path)
                           : nct_list_directory(AT_FDCWD, path, "", note_secret, secret);
    if (err == 0 && *mark == '-')
        err = nct_path_format(orphan->path, "%s/%s/%s", path, secret, data_file);
    orphan->is_there = err == 0 && lstat(orphan->path, &status) == 0;
    return err == 0;
}

/* Whether that container reads it, or cannot be asked. */
static bool is_used_by(const struct orphan *orphan, const char *home)
{
    struct nct_container *container;
    char path[PATH_MAX];
    struct stat own, found;

    if (!nct_is_container(home))
        return home[0] && errno != ENOENT && errno != ENOTDIR;
    if (nct_container_open(home, false, &container) != 0)
        return true;
    bool is_used = strcmp(container->header.id, orphan->header.id) == 0 &&
                   orphan->index < nct_container_count(container) &&
                   nct_data_file_find(&container->header, container->directory, orphan->index, path,
                                      &found) == 0 &&
                   lstat(orphan->path, &own) == 0 && own.st_ino == found.st_ino;
    nct_container_free(container);
    return is_used;
}

/* Gives where its container last was, or an empty path. */
static bool is_orphan(struct orphan *orphan, const char *path, char home[PATH_MAX])
{
    char parent[PATH_MAX];

    if (!identify(orphan, path) || nct_path_parent(parent, path) != 0 || nct_is_container(parent))
        return false;
    nct_tag_get_home(orphan->path, home);
    return !is_used_by(orphan, home);
}

struct search {
    const char *directory;
    nct_orphan_fn *report;
};

static int examine(void *context, int directory, const char *name)
{
    const struct search *search = context;
    char path[PATH_MAX], home[PATH_MAX];
    struct orphan orphan;
    int err = nct_path_format(path, "%s/%s", search->directory, name);

    (void)directory;
    if (err == 0 && nct_path_is_staging(path))
        search->report(path, NULL);
    else if (err == 0 && is_orphan(&orphan, path, home))
        search->report(path, home);
    return err;
}

int nct_store_find_orphans(const char *directory, nct_orphan_fn *report)
{
    return nct_list_directory(AT_FDCWD, directory, "", examine,
                              &(struct search){directory, report});
}

int nct_store_remove_orphan(const char *path)
{
    char home[PATH_MAX];
    struct orphan orphan;

    if (nct_path_is_staging(path))
        return unlink(path) == 0 ? 0 : nct_remove_directory(path);
    if (!identify(&orphan, path))
        return nct_store_check_path(path);
    if (!is_orphan(&orphan, path, home))
        return nct_fail(-EBUSY, "it is a data file of a container; remove that instead");
    int err = nct_data_file_remove(AT_FDCWD, orphan.path, &orphan.header, orphan.index);
    if (err == 0 && !orphan.is_there && rmdir(path) != 0 && errno != ENOENT)
        return nct_fail_errno("cannot remove", errno);
    return err;
}
