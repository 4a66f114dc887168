/* Every system call and allocation of the engine goes through this table, so tests can fail it. */
#ifndef NCT_OS_H
#define NCT_OS_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct flock;
struct iovec;
struct stat;
struct statfs;

struct nct_os {
    ssize_t (*pread)(int fd, void *data, size_t size, off_t offset);
    ssize_t (*pwrite)(int fd, const void *data, size_t size, off_t offset);
    ssize_t (*preadv)(int fd, const struct iovec *segments, int count, off_t offset);
    ssize_t (*pwritev)(int fd, const struct iovec *segments, int count, off_t offset);
    int (*lock)(int fd, int command, struct flock *range);
    int (*get_flags)(int fd);
    int (*fstat)(int fd, struct stat *status);
    int (*fstatfs)(int fd, struct statfs *status);
    void *(*realloc)(void *memory, size_t size);
    const char *mount_table; /* a file in the format of /proc/self/mountinfo */
};

extern struct nct_os nct_os;

_Static_assert(sizeof(off_t) == sizeof(int64_t), "compile with -D_FILE_OFFSET_BITS=64");

#endif
