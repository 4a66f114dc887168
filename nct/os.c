#define _GNU_SOURCE
#include "nct/os.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/uio.h>
#include <unistd.h>

static int lock(int fd, int command, struct flock *range)
{
    return fcntl(fd, command, range);
}

static int get_flags(int fd)
{
    return fcntl(fd, F_GETFL);
}

struct nct_os nct_os = {
    .pread = pread,
    .pwrite = pwrite,
    .preadv = preadv,
    .pwritev = pwritev,
    .lock = lock,
    .get_flags = get_flags,
    .fstat = fstat,
    .fstatfs = fstatfs,
    .realloc = realloc,
    .mount_table = "/proc/self/mountinfo",
};
