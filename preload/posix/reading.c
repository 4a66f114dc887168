/* Reading a container through a descriptor. */
#include "preload/posix/posix.h"

INTERPOSE(off_t, lseek, int fd, off_t offset, int whence)
{
    const struct nct_containers *containers =
        nct_may_meet_container() && whence > SEEK_CUR ? nct_container_behind(fd) : NULL;
    struct stat status;

    if (!containers)
        return NEXT(lseek)(fd, offset, whence);
    if (nct_posix_result(containers->describe_open(fd, &status)) != 0)
        return -1;
    if (whence == SEEK_END)
        return NEXT(lseek)(fd, nct_add(offset, status.st_size, &offset) ? offset : -1, SEEK_SET);
    if (whence > SEEK_HOLE || offset >= status.st_size) {
        errno = whence > SEEK_HOLE ? EINVAL : ENXIO;
        return -1;
    }
    return NEXT(lseek)(fd, whence == SEEK_DATA ? offset : status.st_size, SEEK_SET);
}
ALIAS(lseek64, lseek);

static const struct nct_containers *container_of(ssize_t result, int fd)
{
    if (result > 0)
        nct_settle_doubt(fd);
    return result < 0 && errno == EISDIR ? nct_container_behind(fd) : NULL;
}

ssize_t nct_move_segments(const struct nct_containers *containers, nct_direction direction, int fd,
                          const struct iovec *segments, int count, off_t offset)
{
    const off_t start = offset == NCT_AT_POINTER ? NEXT(lseek)(fd, 0, SEEK_CUR) : offset;
    ssize_t done = 0;

    if (start < 0)
        return -1;
    for (const struct iovec *segment = segments; segment < segments + count; segment++) {
        int64_t moved = containers->move(fd, direction, segment->iov_base,
                                         (int64_t)segment->iov_len, start + done);

        if (moved < 0 && done == 0)
            return nct_posix_result(moved);
        done += nct_max(moved, 0);
        if (moved < (int64_t)segment->iov_len)
            break;
    }
    return offset == NCT_AT_POINTER && NEXT(lseek)(fd, start + done, SEEK_SET) < 0 ? -1 : done;
}

/* Takes libc's result, and gives the final one. */
static ssize_t after_read(ssize_t result, int fd, const struct iovec *segments, int count,
                          off_t offset)
{
    const struct nct_containers *containers = container_of(result, fd);

    return containers ? nct_move_segments(containers, NCT_READ, fd, segments, count, offset)
                      : result;
}

static ssize_t after_plain_read(ssize_t result, int fd, void *bytes, size_t size, off_t offset)
{
    return after_read(result, fd, &(struct iovec){bytes, size}, 1, offset);
}

/* Each ends in a jump if it can, since processors mispredict returns after system calls. */
INTERPOSE(ssize_t, read, int fd, void *bytes, size_t size)
{
    if (!nct_may_meet_container())
        return NEXT(read)(fd, bytes, size);
    const int errnum = errno;
    return nct_keep_errno(
        after_plain_read(NEXT(read)(fd, bytes, size), fd, bytes, size, NCT_AT_POINTER), errnum);
}

INTERPOSE(ssize_t, __read_chk, int fd, void *bytes, size_t size, size_t room)
{
    if (!nct_may_meet_container())
        return NEXT(__read_chk)(fd, bytes, size, room);
    const int errnum = errno;
    return nct_keep_errno(
        after_plain_read(NEXT(__read_chk)(fd, bytes, size, room), fd, bytes, size, NCT_AT_POINTER),
        errnum);
}

INTERPOSE(ssize_t, pread, int fd, void *bytes, size_t size, off_t offset)
{
    if (!nct_may_meet_container())
        return NEXT(pread)(fd, bytes, size, offset);
    const int errnum = errno;
    return nct_keep_errno(
        after_plain_read(NEXT(pread)(fd, bytes, size, offset), fd, bytes, size, offset), errnum);
}
ALIAS(pread64, pread);

INTERPOSE(ssize_t, __pread_chk, int fd, void *bytes, size_t size, off_t offset, size_t room)
{
    if (!nct_may_meet_container())
        return NEXT(__pread_chk)(fd, bytes, size, offset, room);
    const int errnum = errno;
    return nct_keep_errno(
        after_plain_read(NEXT(__pread_chk)(fd, bytes, size, offset, room), fd, bytes, size, offset),
        errnum);
}
ALIAS(__pread64_chk, __pread_chk);

INTERPOSE(ssize_t, readv, int fd, const struct iovec *segments, int count)
{
    if (!nct_may_meet_container())
        return NEXT(readv)(fd, segments, count);
    const int errnum = errno;
    return nct_keep_errno(
        after_read(NEXT(readv)(fd, segments, count), fd, segments, count, NCT_AT_POINTER), errnum);
}

INTERPOSE(ssize_t, preadv, int fd, const struct iovec *segments, int count, off_t offset)
{
    if (!nct_may_meet_container())
        return NEXT(preadv)(fd, segments, count, offset);
    const int errnum = errno;
    return nct_keep_errno(
        after_read(NEXT(preadv)(fd, segments, count, offset), fd, segments, count, offset), errnum);
}
ALIAS(preadv64, preadv);

/* With this error, a tool goes on by reading. */
INTERPOSE(ssize_t, copy_file_range, int fd, off_t *from, int target, off_t *to, size_t size,
          unsigned flags)
{
    ssize_t result = NEXT(copy_file_range)(fd, from, target, to, size, flags);

    if (container_of(result, fd) || (result < 0 && nct_container_to_write(target)))
        errno = EXDEV;
    return result;
}
