/* Renaming over a container, or a container over a file, which the kernel refuses. */
#include "store/stack/layers.h"

#include <sys/syscall.h>

/* Past libnct-mpi, which calls this file. */
static int move(const char *from, const char *to, unsigned flags)
{
    long result = syscall(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, flags);

    return result == 0 ? 0 : nct_fail_errno("cannot rename", errno);
}

/* The target is never missing, and the source's name never leads to the target's old data. */
static int exchange(const char *from, const char *to, const char *aside)
{
    int err = move(from, aside, 0);

    if (err == 0 && (err = move(aside, to, RENAME_EXCHANGE)) != 0)
        (void)move(aside, from, 0);
    return err;
}

/* For a file system that cannot exchange. For a moment, the target is missing. */
static int displace(const char *from, const char *to, const char *aside)
{
    int err = move(to, aside, 0);

    if (err == 0 && (err = move(from, to, 0)) != 0)
        (void)move(aside, to, 0);
    return err;
}

int nct_store_replace(const char *from, const char *to)
{
    struct nct_reserved_name aside = {.lock = -1};
    char parent[PATH_MAX], target[PATH_MAX];
    int err = nct_path_parent(parent, to);

    if (err == 0)
        err = nct_path_format(target, "%s/%s", parent, nct_path_name(to));
    if (err == 0)
        err = nct_name_reserve(&aside, target);
    if (err == 0 && (err = exchange(from, target, aside.path)) == -EINVAL)
        err = displace(from, target, aside.path);
    /* The old data goes only once the new is in its place for good. What stays is an orphan. */
    if (err == 0 && nct_sync_names(AT_FDCWD, parent) == 0 &&
        syscall(SYS_unlinkat, AT_FDCWD, aside.path, 0) != 0)
        (void)nct_store_remove(&nct_alone, aside.path, NULL);
    nct_name_release(&aside);
    return err;
}

void nct_store_note_move(const char *path)
{
    struct nct_container *container = NULL;

    if (nct_container_open(path, true, &container) == 0 && !nct_container_is_at_home(container) &&
        nct_member_check_access(container->directory, W_OK) == 0 &&
        nct_container_refuse_copy(container) == 0)
        (void)nct_container_readdress(container);
    nct_container_free(container);
}
