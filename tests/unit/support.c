#define _GNU_SOURCE
#include "tests/unit/support.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statfs.h>
#include <unistd.h>

const char *const method_names[6] = {"adaptive", "naive", "romio", "simple", "extent", "scanfile"};

static uint64_t random_state;
static struct nct_os real_os;

__attribute__((constructor)) static void remember_os(void)
{
    real_os = nct_os;
}

atomic_int steps_left;

bool step_fails(void)
{
    if (--steps_left != 0)
        return false;
    errno = ENOSPC;
    return true;
}

static void *failing_realloc(void *memory, size_t size)
{
    return step_fails() ? NULL : realloc(memory, size);
}

static ssize_t failing_pwrite(int fd, const void *data, size_t size, off_t offset)
{
    return step_fails() ? -1 : pwrite(fd, data, size, offset);
}

static ssize_t failing_pread(int fd, void *data, size_t size, off_t offset)
{
    return step_fails() ? -1 : pread(fd, data, size, offset);
}

void count_steps(void)
{
    nct_os.realloc = failing_realloc;
    nct_os.pwrite = failing_pwrite;
    nct_os.pread = failing_pread;
}

int restore_os(void **state)
{
    (void)state;
    nct_os = real_os;
    return 0;
}

long fuzz_rounds(long usual)
{
    const char *wanted = getenv("NCT_FUZZ_ROUNDS");

    return wanted ? strtol(wanted, NULL, 10) : usual;
}

void seed_random(uint64_t seed)
{
    random_state = seed * 2654435761U + 1;
}

int64_t random_below(int64_t bound)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)((random_state >> 24) % (uint64_t)bound);
}

void fill_random(char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)(1 + random_below(255)); /* never 0, which new holes are */
}

int scratch_file(const char *contents, size_t size)
{
    char path[] = "/tmp/nct-test-XXXXXX";
    int fd = mkstemp(path);

    assert_true(fd >= 0);
    assert_int_equal(unlink(path), 0);
    assert_int_equal(write(fd, contents ? contents : "", size), size);
    return fd;
}

int reopen(int fd, int flags)
{
    char path[64];

    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return open(path, flags);
}

void assert_file_is(int fd, const char *contents, size_t size)
{
    char *found = malloc(size + 1);

    assert_int_equal(pread(fd, found, size + 1, 0), size);
    assert_true(size == 0 || memcmp(found, contents, size) == 0);
    free(found);
}

void assert_unlocked(int fd)
{
    struct flock everything = {.l_type = F_WRLCK};
    int other = reopen(fd, O_RDWR);

    assert_int_equal(fcntl(other, F_OFD_SETLK, &everything), 0);
    close(other);
}

void assert_error_says(const char *words)
{
    if (!strstr(nct_last_error(), words))
        fail_msg("\"%s\" does not say \"%s\"", nct_last_error(), words);
}

int64_t *visible_offsets(int64_t origin, const nct_tuple *tuples, size_t tuple_count, int64_t skip,
                         int64_t count)
{
    int64_t *offsets = calloc((size_t)count + 1, sizeof *offsets);
    int64_t seen = 0;

    for (size_t i = 0; seen < skip + count; i = (i + 1) % tuple_count) {
        for (uint64_t byte = 0; byte < tuples[i].size; byte++, seen++, origin++) {
            if (seen >= skip && seen < skip + count)
                offsets[seen - skip] = origin;
        }
        origin += (int64_t)tuples[i].deltaOffset;
    }
    return offsets;
}

nct_view simple_view(uint64_t origin, uint64_t data, uint64_t hole, size_t buffer_size,
                     const nct_info *info)
{
    nct_view view = nct_create_view(origin, buffer_size, NULL, 1, &(nct_tuple){data, hole}, info);

    assert_non_null(view);
    return view;
}

int remote_fstatfs(int fd, struct statfs *status)
{
    enum { GPFS = 0x47504653 };
    int result = fstatfs(fd, status);

    status->f_type = GPFS;
    return result;
}

int refused_ring(unsigned entries, struct io_uring *ring, unsigned flags)
{
    (void)entries, (void)ring, (void)flags;
    return -EPERM;
}
