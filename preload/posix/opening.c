/* Opening a container as a file: to read or change it, or to replace it with a plain one. */
#include "preload/posix/posix.h"

#include <stdarg.h>

/* Returns whether the descriptor is a container's. A new open sees all that is there by now. */
static bool note_open(int fd)
{
    const struct nct_containers *containers = nct_container_behind(fd);

    if (containers)
        containers->forget(fd, false);
    return containers;
}

static bool leave_in_doubt(int fd)
{
    return !nct_has_opened_container &&
           atomic_compare_exchange_strong(&nct_doubted_descriptor, &(int){-1}, fd);
}

/* After a failed open that truncates. Returns whether to try again, since the container is gone. */
__attribute__((noinline)) static bool make_way(int directory, const char *path)
{
    char whole[PATH_MAX];
    const struct nct_containers *containers =
        errno == EISDIR ? nct_container_at(directory, path, 0, whole) : NULL;

    return containers && nct_posix_result(containers->remove(whole)) == 0;
}

/* After any other failed open for writing. It cannot append atomically, and syncs only if asked. */
__attribute__((noinline)) static int open_to_change(int directory, const char *path, int flags)
{
    char whole[PATH_MAX];
    const struct nct_containers *containers =
        errno == EISDIR ? nct_container_at(directory, path, 0, whole) : NULL;

    if (!containers)
        return -1;
    if (flags & (O_APPEND | O_SYNC))
        return (int)nct_posix_result(-EROFS);
    int fd = openat(directory, path, O_RDONLY | (flags & O_CLOEXEC));
    if (fd < 0 || (flags & O_ACCMODE) == O_RDONLY)
        return fd;
    int err = containers->check_writing(fd);
    if (err == 0 && nct_mark_writer(fd) == 0)
        return fd;
    close(fd);
    return (int)nct_posix_result(err ? err : -EROFS);
}

/* So mv and cp ask whether to put a file into their target. Tools that walk a tree still get in. */
__attribute__((noinline)) static int refuse_as_directory(int fd, int directory, const char *path)
{
    char whole[PATH_MAX];

    if (!nct_container_at(directory, path, 0, whole))
        return fd;
    close(fd);
    errno = ENOTDIR;
    return -1;
}

static bool has_mode(int flags)
{
    return (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
}

/* Takes libc's result, and gives the final one. */
static int after_open(int fd, int directory, const char *path, int flags, mode_t mode)
{
    if (fd >= 0 && (flags & O_DIRECTORY) && (flags & O_PATH))
        return refuse_as_directory(fd, directory, path);
    if (flags & (O_DIRECTORY | O_PATH))
        return fd;
    if (fd >= 0 && (flags & O_ACCMODE) == O_RDONLY && !leave_in_doubt(fd))
        note_open(fd);
    if (fd < 0 && !(flags & O_TRUNC))
        return open_to_change(directory, path, flags);
    if (fd >= 0 || !make_way(directory, path))
        return fd;
    return openat(directory, path, flags | O_CREAT, has_mode(flags) ? mode : DEFFILEMODE);
}

INTERPOSE(int, open, const char *path, int flags, ...)
{
    va_list rest;

    va_start(rest, flags);
    mode_t mode = has_mode(flags) ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return after_open(NEXT(open)(path, flags, mode), AT_FDCWD, path, flags, mode);
}
ALIAS(open64, open);

INTERPOSE(int, openat, int directory, const char *path, int flags, ...)
{
    va_list rest;

    va_start(rest, flags);
    mode_t mode = has_mode(flags) ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return after_open(NEXT(openat)(directory, path, flags, mode), directory, path, flags, mode);
}
ALIAS(openat64, openat);

INTERPOSE(int, __open_2, const char *path, int flags)
{
    return after_open(NEXT(__open_2)(path, flags), AT_FDCWD, path, flags, 0);
}
ALIAS(__open64_2, __open_2);

INTERPOSE(int, __openat_2, int directory, const char *path, int flags)
{
    return after_open(NEXT(__openat_2)(directory, path, flags), directory, path, flags, 0);
}
ALIAS(__openat64_2, __openat_2);

/* A stream of libc's own would go past the functions of reading.c and writing.c. */
struct stream {
    int fd;
    char buffer[64 << 10];
};

static ssize_t read_stream(void *stream, char *bytes, size_t size)
{
    return read(((struct stream *)stream)->fd, bytes, size);
}

/* A stream takes 0 for an error. */
static ssize_t write_stream(void *stream, const char *bytes, size_t size)
{
    return nct_max(write(((struct stream *)stream)->fd, bytes, size), 0);
}

static int seek_stream(void *stream, off64_t *offset, int whence)
{
    *offset = lseek(((struct stream *)stream)->fd, *offset, whence);
    return *offset < 0 ? -1 : 0;
}

static int close_stream(void *stream)
{
    int result = close(((struct stream *)stream)->fd);

    free(stream);
    return result;
}

static FILE *open_stream(int fd, const char *mode)
{
    const cookie_io_functions_t calls = {read_stream, write_stream, seek_stream, close_stream};
    struct stream *stream = malloc(sizeof *stream);
    FILE *file = stream ? fopencookie(stream, mode, calls) : NULL;

    if (!file) {
        free(stream);
        return NULL;
    }
    stream->fd = fd;
    file->_fileno = fd; /* C++ and NumPy ask a stream for its descriptor */
    setvbuf(file, stream->buffer, _IOFBF, sizeof stream->buffer);
    return file;
}

INTERPOSE(FILE *, fdopen, int fd, const char *mode)
{
    bool only_reads = mode[0] == 'r' && !strchr(mode, '+');

    if (nct_may_meet_container() && mode[0] != 'a' &&
        (only_reads ? nct_container_behind(fd) : nct_container_to_write(fd)))
        return open_stream(fd, mode);
    return NEXT(fdopen)(fd, mode);
}

INTERPOSE(FILE *, fopen, const char *path, const char *mode)
{
    FILE *file = NEXT(fopen)(path, mode);
    bool ends_at_exec = strchr(mode, 'e');
    int fd;

    if (!file && mode[0] == 'w')
        return make_way(AT_FDCWD, path) ? NEXT(fopen)(path, mode) : NULL;
    if (file && (mode[0] != 'r' || !note_open(fileno(file))))
        return file;
    if (file) {
        fd = fcntl(fileno(file), ends_at_exec ? F_DUPFD_CLOEXEC : F_DUPFD, 0);
        fclose(file);
    } else {
        fd = open_to_change(AT_FDCWD, path,
                            O_RDWR | (mode[0] == 'a' ? O_APPEND : 0) |
                                (ends_at_exec ? O_CLOEXEC : 0));
    }
    file = fd < 0 ? NULL : open_stream(fd, mode);
    if (!file && fd >= 0)
        close(fd);
    return file;
}
ALIAS(fopen64, fopen);
