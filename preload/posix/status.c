/* The status of a container, as that of a file. One that cannot be opened stays a directory. */
#include "preload/posix/posix.h"

/* Each of these takes libc's result, and gives the final one. */
static int after_fstat(int result, int fd, struct stat *status)
{
    const struct nct_containers *containers =
        result == 0 && S_ISDIR(status->st_mode) ? nct_container_behind(fd) : NULL;

    if (result == 0)
        nct_settle_doubt(fd);
    return containers ? (int)nct_posix_result(containers->describe_open(fd, status)) : result;
}

/* Out of line, so that the status of any other file needs no room for a path. */
__attribute__((noinline)) static void describe(int directory, const char *path, int flags,
                                               struct stat *status)
{
    const int errnum = errno;
    char whole[PATH_MAX];
    const struct nct_containers *containers = nct_container_at(directory, path, flags, whole);

    if (containers)
        (void)containers->describe(whole, status);
    errno = errnum;
}

static int after_stat(int result, int directory, const char *path, int flags, struct stat *status)
{
    if (result != 0 || !S_ISDIR(status->st_mode))
        return result;
    if (!path || !path[0])
        return nct_may_meet_container() ? after_fstat(result, directory, status) : result;
    describe(directory, path, flags, status);
    return result;
}

INTERPOSE(int, stat, const char *path, struct stat *status)
{
    return after_stat(NEXT(stat)(path, status), AT_FDCWD, path, 0, status);
}
ALIAS(stat64, stat);

INTERPOSE(int, lstat, const char *path, struct stat *status)
{
    return after_stat(NEXT(lstat)(path, status), AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, status);
}
ALIAS(lstat64, lstat);

INTERPOSE(int, fstatat, int directory, const char *path, struct stat *status, int flags)
{
    return after_stat(NEXT(fstatat)(directory, path, status, flags), directory, path, flags,
                      status);
}
ALIAS(fstatat64, fstatat);

INTERPOSE(int, fstat, int fd, struct stat *status)
{
    if (!nct_may_meet_container())
        return NEXT(fstat)(fd, status);
    return after_fstat(NEXT(fstat)(fd, status), fd, status);
}
ALIAS(fstat64, fstat);

INTERPOSE(int, statx, int directory, const char *path, int flags, unsigned mask, struct statx *to)
{
    struct stat status = {.st_mode = S_IFDIR};
    int result = NEXT(statx)(directory, path, flags, mask, to);

    if (result != 0 || !S_ISDIR(to->stx_mode))
        return result;
    result = after_stat(result, directory, path, flags, &status);
    if (S_ISDIR(status.st_mode))
        return result;
    to->stx_mode = (uint16_t)status.st_mode;
    to->stx_nlink = (uint32_t)status.st_nlink;
    to->stx_size = (uint64_t)status.st_size;
    to->stx_blksize = (uint32_t)status.st_blksize;
    to->stx_blocks = (uint64_t)status.st_blocks;
    to->stx_mtime.tv_sec = status.st_mtim.tv_sec;
    to->stx_mtime.tv_nsec = (uint32_t)status.st_mtim.tv_nsec;
    return result;
}

/* Programs that were built before glibc 2.33 call these. From then on, dlsym cannot find them. */
INTERPOSE(int, __fxstatat, int version, int directory, const char *path, struct stat *status,
          int flags)
{
    if (!next___fxstatat && NEXT(fstatat))
        return our_fstatat(directory, path, status, flags);
    return after_stat(NEXT(__fxstatat)(version, directory, path, status, flags), directory, path,
                      flags, status);
}
ALIAS(__fxstatat64, __fxstatat);

INTERPOSE(int, __xstat, int version, const char *path, struct stat *status)
{
    if (!next___xstat && NEXT(stat))
        return our_stat(path, status);
    return after_stat(NEXT(__xstat)(version, path, status), AT_FDCWD, path, 0, status);
}
ALIAS(__xstat64, __xstat);

INTERPOSE(int, __lxstat, int version, const char *path, struct stat *status)
{
    if (!next___lxstat && NEXT(lstat))
        return our_lstat(path, status);
    return after_stat(NEXT(__lxstat)(version, path, status), AT_FDCWD, path, AT_SYMLINK_NOFOLLOW,
                      status);
}
ALIAS(__lxstat64, __lxstat);

INTERPOSE(int, __fxstat, int version, int fd, struct stat *status)
{
    if (!next___fxstat && NEXT(fstat))
        return our_fstat(fd, status);
    return after_stat(NEXT(__fxstat)(version, fd, status), fd, "", 0, status);
}
ALIAS(__fxstat64, __fxstat);
