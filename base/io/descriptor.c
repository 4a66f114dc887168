/*
 * The program's signals may interrupt any system call, so each is repeated after EINTR. Only a
 * close is not: Linux has released the descriptor by then, and another thread may have its number.
 */
#include "base/io/descriptor.h"

#include "base/text.h"

static int get_status(int fd, struct stat *status)
{
    if (TEMP_FAILURE_RETRY(nct_os.fstat(fd, status)) != 0)
        return nct_fail_errno("cannot stat", errno);
    return 0;
}

int nct_descriptor_attach(struct nct_descriptor *descriptor, int fd)
{
    struct stat status;
    int flags = nct_os.get_flags(fd);

    if (flags < 0)
        return nct_fail_errno("cannot use the descriptor", errno);
    int err = get_status(fd, &status);
    if (err != 0)
        return err;

    bool readable = (flags & O_ACCMODE) != O_WRONLY, writable = (flags & O_ACCMODE) != O_RDONLY;
    /* FUSE may cache for one access mode and not for another. */
    if (descriptor->fd < 0 || descriptor->device != status.st_dev ||
        descriptor->readable != readable || descriptor->writable != writable)
        descriptor->filesystem = nct_filesystem_of(fd, status.st_dev);
    descriptor->fd = fd;
    descriptor->device = status.st_dev;
    descriptor->inode = status.st_ino;
    descriptor->readable = readable;
    descriptor->writable = writable;
    descriptor->appends = (flags & O_APPEND) != 0;
    descriptor->direct = (flags & O_DIRECT) != 0;
    descriptor->stores =
        descriptor->filesystem.maps && readable && writable && !(flags & (O_DIRECT | O_DSYNC));
    /* Set after the open, the flag never reaches the server, and so asks for no alignment. */
    if (descriptor->filesystem.needs_direct && !descriptor->direct) {
        descriptor->direct = nct_os.set_flags(fd, flags | O_DIRECT) == 0;
        descriptor->filesystem.known_safe &= descriptor->direct;
    }
    return 0;
}

static int attach_if_regular(struct nct_descriptor *descriptor, int fd, const char *name, int flags)
{
    struct stat status;
    int err = get_status(fd, &status);

    if (err != 0)
        return err;
    if (!S_ISREG(status.st_mode))
        return nct_fail(-EIO, "%s is no regular file", nct_path_tail(name));
    /* io_uring would not wait for a descriptor that is nonblocking. */
    if (nct_os.set_flags(fd, flags) != 0)
        return nct_fail_errno("cannot use the descriptor", errno);
    return nct_descriptor_attach(descriptor, fd);
}

static int open_regular(struct nct_descriptor *descriptor, int directory, const char *name,
                        int flags, mode_t mode)
{
    /* A FIFO in the file's place must not hang the job. */
    int open_flags = flags | O_NOFOLLOW | O_CLOEXEC | O_NONBLOCK;
    int fd = (int)TEMP_FAILURE_RETRY(openat(directory, name, open_flags, mode));

    descriptor->fd = -1;
    if (fd < 0)
        return nct_fail_errno(nct_path_tail(name), errno);
    int err = attach_if_regular(descriptor, fd, name, flags);
    if (err != 0)
        close(fd);
    return err;
}

int nct_descriptor_open(struct nct_descriptor *descriptor, int directory, const char *name,
                        int flags)
{
    return open_regular(descriptor, directory, name, flags, 0);
}

int nct_descriptor_create(struct nct_descriptor *descriptor, int directory, const char *name,
                          mode_t mode)
{
    return open_regular(descriptor, directory, name, O_WRONLY | O_CREAT | O_EXCL, mode);
}

int nct_descriptor_close(struct nct_descriptor *descriptor)
{
    int fd = descriptor->fd;

    descriptor->fd = -1;
    if (fd >= 0 && close(fd) != 0 && errno != EINTR)
        return nct_fail_errno("cannot close", errno);
    return 0;
}

int nct_descriptor_resize(const struct nct_descriptor *descriptor, int64_t size)
{
    if (TEMP_FAILURE_RETRY(nct_os.truncate(descriptor->fd, size)) != 0)
        return nct_fail_errno("cannot resize", errno);
    return 0;
}

int nct_descriptor_sync(const struct nct_descriptor *descriptor)
{
    if (TEMP_FAILURE_RETRY(nct_os.sync(descriptor->fd)) != 0)
        return nct_fail_errno("cannot sync", errno);
    return 0;
}

int nct_descriptor_flush(const struct nct_descriptor *descriptor)
{
    if (nct_filesystem_is_coherent(&descriptor->filesystem) || nct_os.flush(descriptor->fd) == 0)
        return 0;
    return nct_fail_errno("cannot flush", errno);
}

int64_t nct_descriptor_size(const struct nct_descriptor *descriptor)
{
    struct stat status;
    int err = get_status(descriptor->fd, &status);

    return err != 0 ? err : status.st_size;
}

int64_t nct_descriptor_fresh_size(const struct nct_descriptor *descriptor)
{
    if (!descriptor->filesystem.remote)
        return nct_descriptor_size(descriptor);
    int64_t size = TEMP_FAILURE_RETRY(nct_os.fresh_size(descriptor->fd));
    return size < 0 ? nct_fail_errno("cannot stat", errno) : size;
}

static int append_zeros(const struct nct_descriptor *descriptor, int64_t size)
{
    static char zeros[1 << 16];
    int64_t end = nct_descriptor_fresh_size(descriptor);

    while (end >= 0 && end < size) {
        int64_t length = nct_min(size - end, sizeof zeros);
        int err = nct_descriptor_write(descriptor, zeros, length, end, NCT_UNCOUNTED);
        if (err != 0)
            return err;
        end += length;
    }
    return nct_error_of(end);
}

/* This avoids posix_fallocate, which falls back on rewriting a byte of each block. */
int nct_descriptor_allocate(const struct nct_descriptor *descriptor, int64_t size)
{
    if (TEMP_FAILURE_RETRY(nct_os.allocate(descriptor->fd, 0, 0, size)) == 0)
        return 0;
    if (errno == EOPNOTSUPP)
        return append_zeros(descriptor, size);
    return nct_fail_errno("cannot preallocate", errno);
}

static ssize_t move_once(int fd, nct_direction direction, const struct iovec *segments, int count,
                         int64_t offset)
{
    if (direction == NCT_READ)
        return count == 1 ? nct_os.pread(fd, segments->iov_base, segments->iov_len, offset)
                          : nct_os.preadv(fd, segments, count, offset);
    return count == 1 ? nct_os.pwrite(fd, segments->iov_base, segments->iov_len, offset)
                      : nct_os.pwritev(fd, segments, count, offset);
}

/* Returns the first segment that is not used up. */
static struct iovec *consume(struct iovec *segment, const struct iovec *end, size_t bytes)
{
    for (; segment < end && bytes >= segment->iov_len; segment++)
        bytes -= segment->iov_len;
    if (segment < end) {
        segment->iov_base = (char *)segment->iov_base + bytes;
        segment->iov_len -= bytes;
    }
    return segment;
}

int64_t nct_descriptor_readable_end(const struct nct_descriptor *descriptor)
{
    return descriptor->filesystem.misreads_at_end ? nct_os.cached_size(descriptor->fd) : INT64_MAX;
}

/*
 * On Linux 6.1, a CephFS client that reads past the size that it knows may return a random
 * error, or overwrite the rest of the buffer. So it learns the size first, and the read ends there.
 * Returns the count of segments that are left, or -errno.
 */
__attribute__((noinline)) static int cut_at_size(const struct nct_descriptor *descriptor,
                                                 struct iovec *segments, int count, int64_t offset)
{
    int64_t end = offset;
    int kept = 0;

    for (int i = 0; i < count; i++)
        end += (int64_t)segments[i].iov_len;
    if (end <= nct_descriptor_readable_end(descriptor))
        return count;
    int64_t size = nct_descriptor_fresh_size(descriptor);
    for (; kept < count && offset < size; kept++) {
        segments[kept].iov_len = (size_t)nct_min((int64_t)segments[kept].iov_len, size - offset);
        offset += (int64_t)segments[kept].iov_len;
    }
    return size < 0 ? (int)size : kept;
}

int64_t nct_descriptor_move(const struct nct_descriptor *descriptor, nct_direction direction,
                            struct iovec *segments, int count, int64_t offset,
                            struct nct_stats *stats)
{
    const bool reads = direction == NCT_READ;

    if (reads && descriptor->filesystem.misreads_at_end)
        count = cut_at_size(descriptor, segments, count, offset);
    if (count < 0)
        return count;
    const struct iovec *end = segments + count;
    int64_t started = nct_stats_start(stats), total = 0;
    /* Other clients end a read at a size that they have cached, even under a lock. */
    bool size_is_fresh = nct_filesystem_is_coherent(&descriptor->filesystem);
    int errnum = 0;

    while (segments < end && errnum == 0) {
        ssize_t moved =
            move_once(descriptor->fd, direction, segments, (int)(end - segments), offset + total);
        stats->count[NCT_SYSTEM_CALLS]++;
        if (moved > 0) {
            total += moved;
            segments = consume(segments, end, (size_t)moved);
        } else if (moved < 0) {
            errnum = errno == EINTR ? 0 : errno;
        } else if (!reads) {
            errnum = EIO; /* a write that makes no progress must not be retried for ever */
        } else if (size_is_fresh) {
            break;
        } else {
            int64_t size = nct_os.fresh_size(descriptor->fd);
            if (size >= 0 && size <= offset + total)
                break;
            size_is_fresh = size >= 0;
            errnum = size_is_fresh || errno == EINTR ? 0 : errno;
        }
    }
    stats->count[reads ? NCT_FILE_BYTES_READ : NCT_FILE_BYTES_WRITTEN] += total;
    nct_stats_stop(stats, NCT_IO_NANOSECONDS, started);
    if (errnum == EINVAL && descriptor->direct)
        return nct_fail(-EINVAL, "the file is open with O_DIRECT, and the request is not aligned");
    if (errnum != 0)
        return nct_fail_errno(reads ? "cannot read" : "cannot write", errnum);
    return total;
}
