/* Opening a container as a file: to read it, or to replace it with a plain one. */
#include "preload/posix/posix.h"

#include <stdarg.h>

/* Returns whether the descriptor is a container's. A new open sees all that is there by now. */
static bool note_open(int fd)
{
    const struct nct_containers *containers = nct_container_behind(fd);

    if (!containers)
        return false;
    nct_has_opened_container = true;
    containers->forget(fd);
    return true;
}

/* After a failed open for writing. Returns whether to try again, since the container is gone. */
__attribute__((noinline)) static bool make_way(int directory, const char *path, bool truncates)
{
    char whole[PATH_MAX];
    const struct nct_containers *containers =
        errno == EISDIR ? nct_container_at(directory, path, 0, whole) : NULL;

    return containers && nct_posix_result(truncates ? containers->remove(whole) : -EROFS) == 0;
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
    if (fd >= 0 && (flags & O_ACCMODE) == O_RDONLY)
        note_open(fd);
    if (fd >= 0 || !make_way(directory, path, flags & O_TRUNC))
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

/* A stream of libc's own would read past the functions of reading.c. */
struct stream {
    int fd;
    char buffer[64 << 10];
};

static ssize_t read_stream(void *stream, char *bytes, size_t size)
{
    return read(((struct stream *)stream)->fd, bytes, size);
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

static FILE *open_stream(int fd)
{
    const cookie_io_functions_t calls = {read_stream, NULL, seek_stream, close_stream};
    struct stream *stream = malloc(sizeof *stream);
    FILE *file = stream ? fopencookie(stream, "r", calls) : NULL;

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
    if (nct_has_opened_container && mode[0] == 'r' && !strchr(mode, '+') &&
        nct_container_behind(fd))
        return open_stream(fd);
    return NEXT(fdopen)(fd, mode);
}

INTERPOSE(FILE *, fopen, const char *path, const char *mode)
{
    FILE *file = NEXT(fopen)(path, mode);

    if (!file)
        return make_way(AT_FDCWD, path, mode[0] == 'w') ? NEXT(fopen)(path, mode) : NULL;
    if (mode[0] != 'r' || !note_open(fileno(file)))
        return file;
    int fd = fcntl(fileno(file), strchr(mode, 'e') ? F_DUPFD_CLOEXEC : F_DUPFD, 0);
    fclose(file);
    file = fd < 0 ? NULL : open_stream(fd);
    if (!file && fd >= 0)
        close(fd);
    return file;
}
ALIAS(fopen64, fopen);
