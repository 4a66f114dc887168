/* The real entries of the table. A call is wrapped only where libc has none of that form. */
#include "base/base.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statfs.h>
#include <sys/uio.h>

#ifndef NCT_WITHOUT_LIBURING
#include <liburing.h>
#endif

static ssize_t read_if_cached(int fd, off_t offset)
{
    char byte;

    return preadv2(fd, &(struct iovec){&byte, 1}, 1, offset, RWF_NOWAIT);
}

static int64_t disk_reads(void)
{
    struct rusage usage = {0};

    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_inblock;
}

static long online_cores;

static void count_cores(void)
{
    online_cores = sysconf(_SC_NPROCESSORS_ONLN);
}

/* The fourth field of /proc/loadavg counts the threads that run or want to, this one included. */
static int idle_cores(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    char text[128] = "";
    int at = 0;
    cpu_set_t allowed;

    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 || CPU_COUNT(&allowed) < 2)
        return 0;
    pthread_once(&once, count_cores);
    int fd = open("/proc/loadavg", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    bool known = read(fd, text, sizeof text - 1) > 0 && sscanf(text, "%*s %*s %*s %n", &at) >= 0;
    close(fd);
    if (!known || at == 0)
        return 0;
    return (int)nct_min(CPU_COUNT(&allowed) - 1, online_cores - strtol(text + at, NULL, 10));
}

static int lock(int fd, int command, struct flock *range)
{
    return fcntl(fd, command, range);
}

static int get_flags(int fd)
{
    return fcntl(fd, F_GETFL);
}

static int set_flags(int fd, int flags)
{
    return fcntl(fd, F_SETFL, flags);
}

static int flush(int fd)
{
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);

    return copy < 0 ? copy : close(copy);
}

static off_t size_of(int fd, int flags)
{
    struct statx status;

    if (statx(fd, "", AT_EMPTY_PATH | flags, STATX_SIZE, &status) != 0)
        return -1;
    return (off_t)status.stx_size;
}

static off_t fresh_size(int fd)
{
    return size_of(fd, AT_STATX_FORCE_SYNC);
}

static off_t cached_size(int fd)
{
    return size_of(fd, AT_STATX_DONT_SYNC);
}

static long page_faults(void)
{
    struct rusage usage = {0};

    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

static bool is_cached(char *mapped_byte)
{
    unsigned char resident = 0;

    return mincore(mapped_byte - (uintptr_t)mapped_byte % (size_t)getpagesize(), 1, &resident) ==
               0 &&
           (resident & 1);
}

/* The mapping is a single huge page if one fault brings in both of its ends. */
static bool is_one_cached_page(char *mapping, size_t size)
{
#ifdef MADV_POPULATE_READ
    size_t page = (size_t)getpagesize();

    if (!is_cached(mapping))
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

static ssize_t copy_pieces(const struct iovec *pieces, int count, const struct iovec *whole)
{
    return process_vm_readv(getpid(), pieces, (unsigned long)count, whole, 1, 0);
}

static int rename_within(int directory, const char *from, const char *to)
{
    return renameat(directory, from, directory, to);
}

static int unlink_file(int directory, const char *name)
{
    return unlinkat(directory, name, 0);
}

struct nct_os nct_os = {
    .pread = pread,
    .pwrite = pwrite,
    .preadv = preadv,
    .pwritev = pwritev,
    .read_if_cached = read_if_cached,
    .disk_reads = disk_reads,
    .advise = posix_fadvise,
#ifndef NCT_WITHOUT_LIBURING
    .open_ring = io_uring_queue_init,
    .submit_ring = io_uring_submit,
#endif
    .lock = lock,
    .get_flags = get_flags,
    .set_flags = set_flags,
    .sync = fsync,
    .allocate = fallocate,
    .flush = flush,
    .truncate = ftruncate,
    .rename = rename_within,
    .unlink = unlink_file,
    .fresh_size = fresh_size,
    .cached_size = cached_size,
    .fstat = fstat,
    .fstatfs = fstatfs,
    .mmap = mmap,
    .munmap = munmap,
    .madvise = madvise,
    .is_cached = is_cached,
    .is_one_cached_page = is_one_cached_page,
    .copy_pieces = copy_pieces,
    .realloc = realloc,
    .create_thread = pthread_create,
    .idle_cores = idle_cores,
    .mount_table = "/proc/self/mountinfo",
};
