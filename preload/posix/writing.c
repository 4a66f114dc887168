/* Changing a container through a descriptor. The kernel takes that for one that only reads. */
#include "preload/posix/posix.h"

#include <signal.h>

/* The signal of an open file goes along with dup and fork, and means nothing for this one. */
enum { WRITER_MARK = SIGIO };

int nct_mark_writer(int fd)
{
    nct_has_opened_container = true;
    return fcntl(fd, F_SETSIG, WRITER_MARK);
}

const struct nct_containers *nct_container_to_write(int fd)
{
    const struct nct_containers *containers =
        nct_has_opened_container ? nct_container_behind(fd) : NULL;

    return containers && fcntl(fd, F_GETSIG) == WRITER_MARK ? containers : NULL;
}

/* Takes libc's result, and gives the final one. */
static ssize_t after_write(ssize_t result, int fd, const struct iovec *segments, int count,
                           off_t offset)
{
    const struct nct_containers *containers =
        result < 0 && errno == EBADF ? nct_container_to_write(fd) : NULL;

    return containers ? nct_move_segments(containers, NCT_WRITE, fd, segments, count, offset)
                      : result;
}

static ssize_t after_plain_write(ssize_t result, int fd, const void *bytes, size_t size,
                                 off_t offset)
{
    return result >= 0 ? result
                       : after_write(result, fd, &(struct iovec){(void *)bytes, size}, 1, offset);
}

INTERPOSE(ssize_t, write, int fd, const void *bytes, size_t size)
{
    if (!nct_has_opened_container)
        return NEXT(write)(fd, bytes, size);
    const int errnum = errno;
    return nct_keep_errno(
        after_plain_write(NEXT(write)(fd, bytes, size), fd, bytes, size, NCT_AT_POINTER), errnum);
}

INTERPOSE(ssize_t, pwrite, int fd, const void *bytes, size_t size, off_t offset)
{
    if (!nct_has_opened_container)
        return NEXT(pwrite)(fd, bytes, size, offset);
    const int errnum = errno;
    return nct_keep_errno(
        after_plain_write(NEXT(pwrite)(fd, bytes, size, offset), fd, bytes, size, offset), errnum);
}
ALIAS(pwrite64, pwrite);

INTERPOSE(ssize_t, writev, int fd, const struct iovec *segments, int count)
{
    if (!nct_has_opened_container)
        return NEXT(writev)(fd, segments, count);
    const int errnum = errno;
    return nct_keep_errno(
        after_write(NEXT(writev)(fd, segments, count), fd, segments, count, NCT_AT_POINTER),
        errnum);
}

INTERPOSE(ssize_t, pwritev, int fd, const struct iovec *segments, int count, off_t offset)
{
    if (!nct_has_opened_container)
        return NEXT(pwritev)(fd, segments, count, offset);
    const int errnum = errno;
    return nct_keep_errno(
        after_write(NEXT(pwritev)(fd, segments, count, offset), fd, segments, count, offset),
        errnum);
}
ALIAS(pwritev64, pwritev);

INTERPOSE(int, ftruncate, int fd, off_t size)
{
    int result = NEXT(ftruncate)(fd, size);
    const struct nct_containers *containers =
        result != 0 && size >= 0 ? nct_container_to_write(fd) : NULL;

    return containers ? (int)nct_posix_result(containers->resize_open(fd, size)) : result;
}
ALIAS(ftruncate64, ftruncate);

/* As with a file, any descriptor syncs what this process has written. */
static int after_sync(int result, int fd)
{
    const struct nct_containers *containers =
        nct_has_opened_container ? nct_container_behind(fd) : NULL;

    return containers ? (int)nct_posix_result(containers->sync(fd)) : result;
}

INTERPOSE(int, fsync, int fd)
{
    return after_sync(NEXT(fsync)(fd), fd);
}

INTERPOSE(int, fdatasync, int fd)
{
    return after_sync(NEXT(fdatasync)(fd), fd);
}

/* One that is in doubt may have a duplicate. */
INTERPOSE(int, close, int fd)
{
    const struct nct_containers *containers =
        nct_has_opened_container || fd == nct_doubted_descriptor ? nct_container_behind(fd) : NULL;
    int err = containers ? containers->forget(fd, fcntl(fd, F_GETSIG) == WRITER_MARK) : 0;
    int result = NEXT(close)(fd);

    return err ? (int)nct_posix_result(err) : result;
}
