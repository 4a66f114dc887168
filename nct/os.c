#define _GNU_SOURCE
#include "nct/os.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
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

static long page_faults(void)
{
    struct rusage usage = {0};

    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

/* It is, if one fault brings in both ends. */
static bool is_one_cached_page(char *mapping, size_t size)
{
#ifdef MADV_POPULATE_READ
    size_t page = (size_t)getpagesize();
    unsigned char resident = 0;

    if (mincore(mapping, page, &resident) != 0 || !(resident & 1))
        return false;
    long before = page_faults();
    return madvise(mapping, page, MADV_POPULATE_READ) == 0 &&
           madvise(mapping + size - page, page, MADV_POPULATE_READ) == 0 &&
           page_faults() == before + 1;
#else
    (void)mapping, (void)size, (void)page_faults;
    return false;
#endif
}

static ssize_t copy_pieces(bool gather, const struct iovec *pieces, int count,
                           const struct iovec *whole)
{
    return (gather ? process_vm_writev : process_vm_readv)(getpid(), pieces, (unsigned long)count,
                                                           whole, 1, 0);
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
    .mmap = mmap,
    .munmap = munmap,
    .is_one_cached_page = is_one_cached_page,
    .copy_pieces = copy_pieces,
    .realloc = realloc,
    .create_thread = pthread_create,
    .mount_table = "/proc/self/mountinfo",
};
