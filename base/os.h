/* Every system call and allocation of the engine goes through this table, so tests can fail it. */
#ifndef NCT_BASE_OS_H
#define NCT_BASE_OS_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct flock;
struct io_uring;
struct iovec;
struct stat;
struct statfs;

struct nct_os {
    ssize_t (*pread)(int fd, void *data, size_t size, off_t offset);
    ssize_t (*pwrite)(int fd, const void *data, size_t size, off_t offset);
    ssize_t (*preadv)(int fd, const struct iovec *segments, int count, off_t offset);
    ssize_t (*pwritev)(int fd, const struct iovec *segments, int count, off_t offset);
    /* Reads one byte, or fails with EAGAIN if that would wait for the disk. */
    ssize_t (*read_if_cached)(int fd, off_t offset);
    /* A count that grows when this process makes a disk read. */
    int64_t (*disk_reads)(void);
    int (*advise)(int fd, off_t offset, off_t length, int advice);
    int (*open_ring)(unsigned entries, struct io_uring *ring, unsigned flags);
    int (*submit_ring)(struct io_uring *ring);
    int (*lock)(int fd, int command, struct flock *range);
    int (*get_flags)(int fd);
    int (*set_flags)(int fd, int flags);
    int (*sync)(int fd);
    int (*allocate)(int fd, int mode, off_t offset, off_t length);
    /* Makes a network client send the writes that it holds, as a close does. */
    int (*flush)(int fd);
    int (*truncate)(int fd, off_t size);
    int (*rename)(int directory, const char *from, const char *to);
    int (*unlink)(int directory, const char *name);
    /* Makes a network client ask its server for the file's size. */
    off_t (*fresh_size)(int fd);
    off_t (*cached_size)(int fd); /* which asks no server */
    int (*fstat)(int fd, struct stat *status);
    int (*fstatfs)(int fd, struct statfs *status);
    void *(*mmap)(void *address, size_t size, int protection, int flags, int fd, off_t offset);
    int (*munmap)(void *address, size_t size);
    int (*madvise)(void *address, size_t size, int advice);
    bool (*is_cached)(char *mapped_byte);
    /* Whether a fresh mapping is in the page cache, as a single huge page. */
    bool (*is_one_cached_page)(char *mapping, size_t size);
    /* Has the kernel scatter to the pieces: a bad page is then no SIGBUS. */
    ssize_t (*copy_pieces)(const struct iovec *pieces, int count, const struct iovec *whole);
    void *(*realloc)(void *memory, size_t size);
    int (*create_thread)(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                         void *argument);
    /* How many more threads of this process could run right now. */
    int (*idle_cores)(void);
    const char *mount_table; /* a file in the format of /proc/self/mountinfo */
};

extern struct nct_os nct_os;

_Static_assert(sizeof(off_t) == sizeof(int64_t), "compile with -D_FILE_OFFSET_BITS=64");

#endif
