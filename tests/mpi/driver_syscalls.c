/* Stands between MPI and the C library, to count, break and pause the calls on one watched file.
 * Defining the functions in the executable, not in a preloaded library, leaves LD_PRELOAD to the
 * sanitizers and to the front under test. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
/* Either of these would rename or inline the functions defined here. */
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE
#include "driver.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/uio.h>
#include <unistd.h>

enum kind { READ, WRITE, LOCK, SYNC, KINDS };
enum { SHORT_TRANSFER = -1 }; /* in place of an errno */

static const struct constant kinds[] = {
    {"read", READ}, {"write", WRITE}, {"lock", LOCK}, {"sync", SYNC}, {0}};

static struct watch {
    char path[PATH_MAX];
    char tree[PATH_MAX]; /* and all files under this directory, but for tags */
    char gate[PATH_MAX]; /* while this file exists, calls of threads but the main one wait */

    /* After `spared` calls of the `target` kind, the next one pauses, or all fail with `error`. */
    int target, error;
    int64_t spared;
    bool pause;

    /* Or the call that counts `nth` down to 0 fails alone, of whatever kind it is. With ENOMEM,
     * the reallocs and the shared memory of a library that has `library` in its path count too. */
    _Atomic int64_t nth;
    char library[64];

    long magic;          /* of the file system, on every file */
    char host[64];       /* the node's name */
    size_t byte_limit;   /* cuts transfers short */
    bool interrupt;      /* every other call that may block gets EINTR */
    bool ignore_locks;   /* they succeed and exclude nobody */
    bool refuse_locks;   /* on every file, as a file system without locks does */
    bool announce_waits; /* tells pytest when a lock is held by another */
    bool write_only;     /* as if the file had no read permission */
    bool maps;           /* a writable mapping counts as a write; else it is refused */

    /* A client's cached size, at which reads end too, until statx forces a fresh one; or 0. */
    off64_t stale_size;

    _Atomic int64_t calls[KINDS], bytes[KINDS];
    size_t largest_staged; /* the longest piece moved through memory that is not the caller's */
} watch;

/* Relaxed, so that they order nothing that ThreadSanitizer should report. */
static atomic_uintptr_t user_start, user_end;

void syscalls_note_user_memory(const void *start, size_t size)
{
    atomic_store_explicit(&user_start, (uintptr_t)start, memory_order_relaxed);
    atomic_store_explicit(&user_end, (uintptr_t)start + size, memory_order_relaxed);
}

static bool is_watched(int fd)
{
    struct stat64 named, opened;
    char link[32], path[PATH_MAX] = "";

    if (watch.tree[0]) {
        snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
        if (readlink(link, path, sizeof path - 1) > 0 && strstr(path, watch.tree) == path &&
            fnmatch("*-tag", path, 0) != 0)
            return true;
    }
    return watch.path[0] && stat64(watch.path, &named) == 0 && REAL(fstat64)(fd, &opened) == 0 &&
           named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

static int fail(int error)
{
    errno = error;
    return -1;
}

static bool is_nth(void)
{
    return watch.nth > 0 && --watch.nth == 0;
}

EARLY bool syscalls_refuse_memory(const void *caller)
{
    Dl_info found;

    return watch.error == ENOMEM && watch.nth > 0 && dladdr(caller, &found) &&
           strstr(found.dli_fname, watch.library) && is_nth();
}

/* Counts a call, and returns the error to inject into it, or 0. */
static int admit(int kind, bool interruptible)
{
    while (watch.gate[0] && gettid() != getpid() && access(watch.gate, F_OK) == 0)
        usleep(500);

    int64_t earlier = watch.calls[kind]++;

    if ((watch.error != SHORT_TRANSFER || kind <= WRITE) && is_nth())
        return watch.error;
    if (interruptible && watch.interrupt && earlier % 2 == 0)
        return EINTR;
    if (kind != watch.target || earlier < watch.spared)
        return 0;
    if (watch.pause) {
        watch.pause = false;
        channel_announce("paused");
        cJSON_Delete(channel_receive());
    }
    return watch.error;
}

static void note_staging(const struct iovec *pieces, int count)
{
    uintptr_t start = atomic_load_explicit(&user_start, memory_order_relaxed);
    uintptr_t end = atomic_load_explicit(&user_end, memory_order_relaxed);

    for (int i = 0; i < count; i++) {
        uintptr_t address = (uintptr_t)pieces[i].iov_base;

        if ((address < start || address >= end) && pieces[i].iov_len > watch.largest_staged)
            watch.largest_staged = pieces[i].iov_len;
    }
}

static int shorten(const struct iovec *pieces, int count, size_t left, struct iovec *shortened)
{
    int kept;

    for (kept = 0; kept < count && left > 0; kept++) {
        shortened[kept] = pieces[kept];
        if (shortened[kept].iov_len > left)
            shortened[kept].iov_len = left;
        left -= shortened[kept].iov_len;
    }
    return kept;
}

static ssize_t move(int kind, int fd, const struct iovec *pieces, int count, off64_t offset)
{
    __typeof__(&preadv64) real = kind == READ ? REAL(preadv64) : REAL(pwritev64);
    struct iovec shortened[IOV_MAX];

    if (!is_watched(fd))
        return real(fd, pieces, count, offset);

    int error = admit(kind, true);
    if (error > 0)
        return fail(error);
    note_staging(pieces, count);
    if ((watch.byte_limit || error == SHORT_TRANSFER) && count <= IOV_MAX) {
        count = shorten(pieces, count, error ? 1 : watch.byte_limit, shortened);
        pieces = shortened;
    } else if (kind == READ && watch.stale_size && count <= IOV_MAX) {
        off64_t left = watch.stale_size - offset;
        count = shorten(pieces, count, left > 0 ? (size_t)left : 0, shortened);
        pieces = shortened;
    }

    ssize_t moved = real(fd, pieces, count, offset);
    if (moved > 0)
        watch.bytes[kind] += moved;
    return moved;
}

static int set_lock(int fd, int command, struct flock *range)
{
    bool waits = command == F_SETLKW || command == F_OFD_SETLKW;
    int attempt = command == F_SETLK || command == F_SETLKW ? F_SETLK : F_OFD_SETLK;
    int error = range->l_type != F_UNLCK      ? admit(LOCK, waits)
                : watch.error > 0 && is_nth() ? watch.error
                                              : 0;

    if (error)
        return fail(error);
    if (watch.ignore_locks)
        return 0;
    if (watch.announce_waits) {
        if (REAL(fcntl)(fd, attempt, range) == 0)
            return 0;
        if (errno == EAGAIN || errno == EACCES) {
            watch.announce_waits = false;
            channel_announce("waiting");
        }
    }
    return REAL(fcntl)(fd, command, range);
}

static int control(int fd, int command, void *argument)
{
    bool sets_lock = command == F_SETLK || command == F_SETLKW || command == F_OFD_SETLK ||
                     command == F_OFD_SETLKW;

    if (watch.refuse_locks && (sets_lock || command == F_GETLK || command == F_OFD_GETLK))
        return fail(ENOLCK);
    if (sets_lock && is_watched(fd))
        return set_lock(fd, command, argument);
    return REAL(fcntl)(fd, command, argument);
}

static int open_path(const char *path, int flags, va_list rest)
{
    bool has_mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;

    if (watch.write_only && (flags & O_ACCMODE) != O_WRONLY && strcmp(path, watch.path) == 0)
        return fail(EACCES);
    return REAL(open64)(path, flags, has_mode ? va_arg(rest, mode_t) : 0);
}

EARLY static bool refuses_mapping(int protection, int fd)
{
    return (protection & PROT_WRITE) && fd >= 0 && is_watched(fd) &&
           (!watch.maps || admit(WRITE, false) > 0);
}

static off64_t as_cached(int fd, off64_t size)
{
    return watch.stale_size && is_watched(fd) ? watch.stale_size : size;
}

/* The C library has each of these twice, with and without the suffix 64. */
#define INTERPOSE(suffix)                                                                          \
    ssize_t pread##suffix(int fd, void *buffer, size_t size, off##suffix##_t offset)               \
    {                                                                                              \
        return move(READ, fd, &(struct iovec){buffer, size}, 1, offset);                           \
    }                                                                                              \
    ssize_t pwrite##suffix(int fd, const void *buffer, size_t size, off##suffix##_t offset)        \
    {                                                                                              \
        return move(WRITE, fd, &(struct iovec){(void *)buffer, size}, 1, offset);                  \
    }                                                                                              \
    ssize_t preadv##suffix(int fd, const struct iovec *pieces, int count, off##suffix##_t offset)  \
    {                                                                                              \
        return move(READ, fd, pieces, count, offset);                                              \
    }                                                                                              \
    ssize_t pwritev##suffix(int fd, const struct iovec *pieces, int count, off##suffix##_t offset) \
    {                                                                                              \
        return move(WRITE, fd, pieces, count, offset);                                             \
    }                                                                                              \
    int fcntl##suffix(int fd, int command, ...)                                                    \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, command);                                                                   \
        int result = control(fd, command, va_arg(rest, void *));                                   \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }                                                                                              \
    int fallocate##suffix(int fd, int mode, off##suffix##_t offset, off##suffix##_t length)        \
    {                                                                                              \
        int error = mode == 0 && is_watched(fd) ? admit(SYNC, false) : 0;                          \
        return error ? fail(error) : REAL(fallocate64)(fd, mode, offset, length);                  \
    }                                                                                              \
    EARLY void *mmap##suffix(void *address, size_t size, int protection, int flags, int fd,        \
                             off##suffix##_t offset)                                               \
    {                                                                                              \
        if (refuses_mapping(protection, fd))                                                       \
            return errno = ENODEV, MAP_FAILED;                                                     \
        return REAL(mmap64)(address, size, protection, flags, fd, offset);                         \
    }                                                                                              \
    int fstat##suffix(int fd, struct stat##suffix *status)                                         \
    {                                                                                              \
        int result = REAL(fstat##suffix)(fd, status);                                              \
        status->st_size = as_cached(fd, status->st_size);                                          \
        return result;                                                                             \
    }                                                                                              \
    off##suffix##_t lseek##suffix(int fd, off##suffix##_t offset, int whence)                      \
    {                                                                                              \
        off64_t position = REAL(lseek64)(fd, offset, whence);                                      \
        return whence == SEEK_END ? as_cached(fd, position) : position;                            \
    }                                                                                              \
    int fstatfs##suffix(int fd, struct statfs##suffix *status)                                     \
    {                                                                                              \
        int result = REAL(fstatfs##suffix)(fd, status);                                            \
        status->f_type = watch.magic ? watch.magic : status->f_type;                               \
        return result;                                                                             \
    }                                                                                              \
    int open##suffix(const char *path, int flags, ...)                                             \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, flags);                                                                     \
        int fd = open_path(path, flags, rest);                                                     \
        va_end(rest);                                                                              \
        return fd;                                                                                 \
    }

INTERPOSE()
INTERPOSE(64)

int fsync(int fd)
{
    int error = is_watched(fd) ? admit(SYNC, false) : 0;

    return error ? fail(error) : REAL(fsync)(fd);
}

int statx(int fd, const char *path, int flags, unsigned mask, struct statx *status)
{
    if ((flags & AT_STATX_FORCE_SYNC) && is_watched(fd))
        watch.stale_size = 0;
    return REAL(statx)(fd, path, flags, mask, status);
}

int shmget(key_t key, size_t size, int flags)
{
    if (syscalls_refuse_memory(__builtin_return_address(0)))
        return fail(ENOMEM);
    return REAL(shmget)(key, size, flags);
}

void *shmat(int id, const void *address, int flags)
{
    if (syscalls_refuse_memory(__builtin_return_address(0)))
        return errno = ENOMEM, MAP_FAILED;
    return REAL(shmat)(id, address, flags);
}

int gethostname(char *name, size_t size)
{
    return watch.host[0] ? snprintf(name, size, "%s", watch.host) < 0
                         : REAL(gethostname)(name, size);
}

/* Replaces all rules and zeroes the counters. Without a path, nothing is watched. */
static int start_watching(const cJSON *args, cJSON *reply)
{
    (void)reply;
    watch = (struct watch){
        .target = member(args, "target") ? constant_named(kinds, get_text(args, "target")) : KINDS,
        .error = (int)get_integer(args, "error"),
        .spared = get_integer(args, "spared"),
        .nth = get_integer(args, "nth"),
        .magic = (long)get_integer(args, "magic"),
        .pause = get_flag(args, "pause"),
        .byte_limit = (size_t)get_integer(args, "byte_limit"),
        .interrupt = get_flag(args, "interrupt"),
        .ignore_locks = get_flag(args, "ignore_locks"),
        .refuse_locks = get_flag(args, "refuse_locks"),
        .announce_waits = get_flag(args, "announce_waits"),
        .write_only = get_flag(args, "write_only"),
        .maps = get_flag(args, "maps"),
        .stale_size = get_integer(args, "stale_size"),
    };
    snprintf(watch.path, sizeof watch.path, "%s", get_text(args, "path"));
    snprintf(watch.tree, sizeof watch.tree, "%s", get_text(args, "tree"));
    snprintf(watch.library, sizeof watch.library, "%s", get_text(args, "library"));
    snprintf(watch.host, sizeof watch.host, "%s", get_text(args, "host"));
    snprintf(watch.gate, sizeof watch.gate, "%s", get_text(args, "gate"));
    return MPI_SUCCESS;
}

static int report_counters(const cJSON *args, cJSON *reply)
{
    (void)args;
    for (const struct constant *kind = kinds; kind->name; kind++)
        put_integer(reply, kind->name, watch.calls[kind->value]);
    put_integer(reply, "nth", watch.nth);
    put_integer(reply, "bytes_read", watch.bytes[READ]);
    put_integer(reply, "bytes_written", watch.bytes[WRITE]);
    put_integer(reply, "largest_staged", (int64_t)watch.largest_staged);
    return MPI_SUCCESS;
}

const struct command syscall_commands[] = {
    {"watch", start_watching},
    {"counters", report_counters},
    {0},
};
