/* Renaming, removing and truncating a container, and changing its mode. */
#include "preload/posix/posix.h"

/* Each of these takes libc's result, and gives the final one. */
static int after_unlink(int result, int directory, const char *path)
{
    char whole[PATH_MAX];

    if (result == 0 || (errno != EISDIR && errno != EPERM && errno != ENOTEMPTY))
        return result;
    const struct nct_containers *containers =
        nct_container_at(directory, path, AT_SYMLINK_NOFOLLOW, whole);
    return containers ? (int)nct_posix_result(containers->remove(whole)) : result;
}

/* A container is none, to this. */
static bool is_directory(int directory, const char *path, char whole[PATH_MAX])
{
    const int errnum = errno;
    struct stat status;
    bool is = !nct_container_at(directory, path, AT_SYMLINK_NOFOLLOW, whole) &&
              (fstatat(directory, path, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
               S_ISDIR(status.st_mode) || !nct_posix_path(whole, directory, path));

    errno = errnum;
    return is;
}

static int replace(int from_directory, const char *from, int to_directory, const char *to)
{
    char source[PATH_MAX], target[PATH_MAX];
    const struct nct_containers *containers =
        nct_container_at(from_directory, from, AT_SYMLINK_NOFOLLOW, source);

    if (!containers)
        containers = nct_container_at(to_directory, to, AT_SYMLINK_NOFOLLOW, target);
    if (!containers || is_directory(from_directory, from, source) ||
        is_directory(to_directory, to, target))
        return -1;
    return (int)nct_posix_result(containers->replace(source, target));
}

static int after_rename(int result, int from_directory, const char *from, int to_directory,
                        const char *to)
{
    char target[PATH_MAX];

    if (result != 0 &&
        (errno == ENOTEMPTY || errno == EEXIST || errno == EISDIR || errno == ENOTDIR))
        result = replace(from_directory, from, to_directory, to);
    const struct nct_containers *containers =
        result == 0 ? nct_container_at(to_directory, to, AT_SYMLINK_NOFOLLOW, target) : NULL;
    if (containers)
        containers->note_move(target);
    return result;
}

INTERPOSE(int, unlink, const char *path)
{
    return after_unlink(NEXT(unlink)(path), AT_FDCWD, path);
}

INTERPOSE(int, remove, const char *path)
{
    return after_unlink(NEXT(remove)(path), AT_FDCWD, path);
}

INTERPOSE(int, unlinkat, int directory, const char *path, int flags)
{
    int result = NEXT(unlinkat)(directory, path, flags);

    return flags ? result : after_unlink(result, directory, path);
}

INTERPOSE(int, rename, const char *from, const char *to)
{
    return after_rename(NEXT(rename)(from, to), AT_FDCWD, from, AT_FDCWD, to);
}

INTERPOSE(int, renameat, int from_directory, const char *from, int to_directory, const char *to)
{
    return after_rename(NEXT(renameat)(from_directory, from, to_directory, to), from_directory,
                        from, to_directory, to);
}

INTERPOSE(int, renameat2, int from_directory, const char *from, int to_directory, const char *to,
          unsigned flags)
{
    int result = NEXT(renameat2)(from_directory, from, to_directory, to, flags);

    if (result != 0 && flags != 0)
        return result;
    return after_rename(result, from_directory, from, to_directory, to);
}

INTERPOSE(int, truncate, const char *path, off_t size)
{
    char whole[PATH_MAX];
    int result = NEXT(truncate)(path, size);
    const struct nct_containers *containers =
        result != 0 && errno == EISDIR ? nct_container_at(AT_FDCWD, path, 0, whole) : NULL;

    return containers ? (int)nct_posix_result(containers->resize(whole, size)) : result;
}
ALIAS(truncate64, truncate);

/* Whoever may read the file must be able to enter its directory. */
static mode_t mode_for(const struct nct_containers *containers, mode_t mode)
{
    return containers ? mode | S_IXUSR | (mode & (S_IRGRP | S_IROTH)) >> 2 : mode;
}

INTERPOSE(int, chmod, const char *path, mode_t mode)
{
    char whole[PATH_MAX];

    return NEXT(chmod)(path, mode_for(nct_container_at(AT_FDCWD, path, 0, whole), mode));
}

INTERPOSE(int, fchmodat, int directory, const char *path, mode_t mode, int flags)
{
    char whole[PATH_MAX];

    mode = mode_for(nct_container_at(directory, path, flags, whole), mode);
    return NEXT(fchmodat)(directory, path, mode, flags);
}

INTERPOSE(int, fchmod, int fd, mode_t mode)
{
    return NEXT(fchmod)(fd, mode_for(nct_container_behind(fd), mode));
}
