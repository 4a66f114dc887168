/* Signals, partial transfers and errors, injected through the OS table. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/os.h"
#include "tests/unit/support.h"

enum { FILE_SIZE = 80000, WANTED = 15000, BUFFER = 12000 };

/* Small blocks to sieve, large ones for vectored reads, and a hole to skip. */
static const nct_tuple tuples[] = {{8, 8},    {8, 8},    {8, 8},      {8, 8},
                                   {8, 9000}, {4000, 8}, {3000, 9000}};

static struct {
    atomic_int countdown; /* the call that brings it to 0 fails */
    int errnum;           /* 0 makes that call move nothing */
    bool remote;          /* so that threads make the calls, many at a time */
    bool flaky;           /* calls are interrupted, or move only a part */
} fault;

static bool fails(void)
{
    if (fault.flaky && random_below(3) == 0)
        errno = EINTR;
    else if (--fault.countdown == 0)
        errno = fault.errnum;
    else
        return false;
    return true;
}

static ssize_t move_some(bool reads, int fd, const struct iovec *segments, int count, off_t offset)
{
    struct iovec fewer[1024];

    if (fails())
        return errno ? -1 : 0;
    if (fault.flaky)
        count = 1 + (int)random_below(count);
    memcpy(fewer, segments, (size_t)count * sizeof *fewer);
    if (fault.flaky)
        fewer[count - 1].iov_len = 1 + (size_t)random_below((int64_t)fewer[count - 1].iov_len);
    return (reads ? preadv : pwritev)(fd, fewer, count, offset);
}

static ssize_t faulty_preadv(int fd, const struct iovec *segments, int count, off_t offset)
{
    return move_some(true, fd, segments, count, offset);
}

static ssize_t faulty_pread(int fd, void *data, size_t size, off_t offset)
{
    return move_some(true, fd, &(struct iovec){data, size}, 1, offset);
}

static ssize_t faulty_pwrite(int fd, const void *data, size_t size, off_t offset)
{
    return move_some(false, fd, &(struct iovec){(void *)data, size}, 1, offset);
}

static int faulty_lock(int fd, int command, struct flock *range)
{
    return fails() ? -1 : fcntl(fd, command, range);
}

static int faulty_fstat(int fd, struct stat *status)
{
    return fails() ? -1 : fstat(fd, status);
}

static int faulty_fstatfs(int fd, struct statfs *status)
{
    return fails() ? -1 : (fault.remote ? remote_fstatfs : fstatfs)(fd, status);
}

static int faulty_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                         void *argument)
{
    return fails() ? EAGAIN : pthread_create(thread, attributes, run, argument);
}

static void *faulty_realloc(void *memory, size_t size)
{
    return --fault.countdown == 0 ? NULL : realloc(memory, size);
}

static int inject(void **state)
{
    (void)state;
    memset(&fault, 0, sizeof fault);
    nct_os.pread = faulty_pread;
    nct_os.preadv = faulty_preadv;
    nct_os.pwrite = faulty_pwrite;
    nct_os.lock = faulty_lock;
    nct_os.fstat = faulty_fstat;
    nct_os.fstatfs = faulty_fstatfs;
    nct_os.create_thread = faulty_thread;
    nct_os.open_ring = refused_ring;
    return 0;
}

/* Reads or writes once. Whatever the result, no hole may change and no lock may be left. */
static int64_t attempt(const char *method, nct_direction direction)
{
    static char before[FILE_SIZE], after[FILE_SIZE], data[WANTED];
    nct_view view =
        nct_create_view(0, BUFFER, NULL, COUNT(tuples), tuples, &(nct_info){.dsMethod = method});

    if (!view)
        return -errno;
    int64_t *offsets = visible_offsets(0, tuples, COUNT(tuples), 0, WANTED);
    fill_random(before, sizeof before);
    fill_random(data, WANTED);
    int fd = scratch_file(before, sizeof before);

    int64_t result = direction == NCT_READ ? nct_read(fd, data, 0, WANTED, view)
                                           : nct_write(fd, data, 0, WANTED, view);
    assert_int_equal(pread(fd, after, sizeof after, 0), sizeof after);
    for (int i = 0; i < WANTED; i++) {
        assert_true(result < 0 || after[offsets[i]] == data[i]);
        after[offsets[i]] = before[offsets[i]];
    }
    assert_true(memcmp(before, after, sizeof after) == 0);
    assert_unlocked(fd);
    if (result < 0) { /* the view and the file are still of use */
        assert_error_says(result == -ENOMEM ? "memory" : strerror((int)-result));
        assert_int_equal(nct_write(fd, data, 0, WANTED, view), WANTED);
    }
    nct_destroy_view(view);
    free(offsets);
    close(fd);
    return result;
}

static void signals_and_partial_transfers_are_invisible(void **state)
{
    (void)state;
    fault.flaky = true;
    for (uint64_t round = 0; round < 120; round++) {
        seed_random(round);
        assert_int_equal(attempt(method_names[round / 2 % 6], round % 2), WANTED);
    }
}

/* Fails the first call, then the second, and so on. Returns how many of them came back. */
static int fail_each_call(const char *method, nct_direction direction, int errnum)
{
    int errors = 0;

    for (int call = 1;; call++) {
        fault.countdown = call;
        fault.errnum = errnum;
        int64_t result = attempt(method, direction);
        if (fault.countdown > 0)
            return errors;
        assert_true(result == WANTED || result == -errnum);
        errors += result < 0;
    }
}

static void every_failed_system_call_leaves_holes_intact_and_no_lock(void **state)
{
    static const int errors[] = {ENOSPC, EDQUOT, EIO, ENOLCK, ENOMEM, EINTR};

    (void)state;
    for (size_t i = 0; i < 2 * COUNT(method_names) * COUNT(errors); i++) {
        const char *method = method_names[i / 2 % COUNT(method_names)];
        int errnum = errors[i / 2 / COUNT(method_names)];
        fault.remote = i % 2;
        int reads = fail_each_call(method, NCT_READ, errnum);
        int writes = fail_each_call(method, NCT_WRITE, errnum);
        assert_true(errnum == EINTR ? reads + writes == 0 : reads >= 1 && writes >= 2);
    }
}

static void every_failed_allocation_is_an_error(void **state)
{
    (void)state;
    nct_os.realloc = faulty_realloc;
    assert_true(fail_each_call("adaptive", NCT_READ, ENOMEM) >= 5);
    assert_true(fail_each_call("romio", NCT_WRITE, ENOMEM) >= 5);
}

static void a_write_that_makes_no_progress_is_an_error(void **state)
{
    nct_view view = simple_view(0, 1, 1, 0, &(nct_info){.locking = NCT_LOCKING_OFF});
    int fd = scratch_file(NULL, 0);

    (void)state;
    assert_int_equal(nct_write(fd, "x", 0, 1, view), 1);
    fault.countdown = 2; /* after the fstat */
    assert_int_equal(nct_write(fd, "x", 0, 1, view), -EIO);
    nct_destroy_view(view);
    close(fd);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, inject, restore_os)
    const struct CMUnitTest tests[] = {
        TEST(signals_and_partial_transfers_are_invisible),
        TEST(every_failed_system_call_leaves_holes_intact_and_no_lock),
        TEST(every_failed_allocation_is_an_error),
        TEST(a_write_that_makes_no_progress_is_an_error),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
