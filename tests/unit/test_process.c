/* What the process around a call may do to it, and the limits in the system calls' manuals. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/unit/support.h"

static sem_t inside, may_go_on;

static int64_t sieve(int fd, uint64_t origin, const char *text)
{
    nct_view view = simple_view(origin, 1, 1, 0, &(nct_info){.dsMethod = "romio"});
    int64_t result = nct_write(fd, text, 0, strlen(text), view);

    nct_destroy_view(view);
    return result;
}

static ssize_t die_halfway(int fd, const void *data, size_t size, off_t offset)
{
    return pwrite(fd, data, size / 2, offset) + raise(SIGKILL);
}

static void a_writer_that_is_killed_in_its_window_harms_nobody(void **state)
{
    int fd = scratch_file("........", 8), status;

    (void)state;
    if (fork() == 0) {
        nct_os.pwrite = die_halfway;
        _exit(sieve(reopen(fd, O_RDWR), 0, "abcd") < 0);
    }
    assert_true(wait(&status) > 0 && WIFSIGNALED(status));
    assert_unlocked(fd);
    assert_int_equal(sieve(fd, 1, "1234"), 4);
    assert_file_is(fd, "a1b2.3.4", 8);
    close(fd);
}

static ssize_t pause_first(int fd, const void *data, size_t size, off_t offset)
{
    sem_post(&inside);
    sem_wait(&may_go_on);
    return pwrite(fd, data, size, offset);
}

static void *write_letters(void *fd)
{
    return sieve(*(int *)fd, 0, "abcd") == 4 ? fd : NULL;
}

static pthread_t stop_inside_a_window(int *fd)
{
    pthread_t thread;

    sem_init(&inside, 0, 0);
    sem_init(&may_go_on, 0, 0);
    nct_os.pwrite = pause_first;
    assert_int_equal(pthread_create(&thread, NULL, write_letters, fd), 0);
    sem_wait(&inside);
    return thread;
}

static void a_cancelled_thread_finishes_its_call(void **state)
{
    int fd = scratch_file("........", 8);
    pthread_t thread = stop_inside_a_window(&fd);

    (void)state;
    pthread_cancel(thread);
    sem_post(&may_go_on);
    pthread_join(thread, NULL);
    assert_unlocked(fd);
    assert_file_is(fd, "a.b.c.d.", 8);
    close(fd);
}

static void a_child_does_not_wait_for_a_thread_that_it_lacks(void **state)
{
    int fd = scratch_file("........", 8), status;
    pthread_t thread = stop_inside_a_window(&fd);

    (void)state;
    if (fork() == 0) {
        alarm(20);
        nct_os.pwrite = pwrite;
        _exit(sieve(reopen(fd, O_RDWR), 1, "1234") != 4);
    }
    sem_post(&may_go_on);
    pthread_join(thread, NULL);
    assert_true(wait(&status) > 0 && status == 0);
    assert_file_is(fd, "a1b2c3d4", 8);
    close(fd);
}

static int grant_and_fail(int fd, int command, struct flock *range)
{
    int result = fcntl(fd, command, range);

    errno = EIO;
    return range->l_type == F_UNLCK || range->l_start > INT32_MAX ? result : -1;
}

static void a_lock_whose_answer_is_lost_is_given_back(void **state)
{
    int fd = scratch_file("........", 8);

    (void)state;
    nct_os.lock = grant_and_fail;
    assert_int_equal(sieve(fd, 0, "abcd"), -EIO);
    assert_unlocked(fd);
    close(fd);
}

static int calls;

static ssize_t counted_pwrite(int fd, const void *data, size_t size, off_t offset)
{
    calls++;
    return pwrite(fd, data, size, offset);
}

static void a_block_past_the_cap_of_one_transfer_moves_whole(void **state)
{
    const int64_t size = (int64_t)5 << 30;
    void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    nct_view view = simple_view(0, size, 0, 0, &(nct_info){.dsMethod = "romio"});
    int fd = open("/dev/null", O_RDWR);

    (void)state;
    nct_os.pwrite = counted_pwrite;
    assert_int_equal(nct_write(fd, data, 0, size, view), size);
    assert_int_equal(calls, 3);
    nct_destroy_view(view);
    munmap(data, size);
    close(fd);
}

static ssize_t counted_preadv(int fd, const struct iovec *segments, int count, off_t offset)
{
    calls = count > calls ? count : calls;
    return preadv(fd, segments, count, offset);
}

static void a_window_of_many_pieces_keeps_within_iov_max(void **state)
{
    enum { BLOCK = 4000, BLOCKS = 2000 };
    static char data[BLOCK * BLOCKS];
    const nct_info info = {.dsMethod = "extent", .maxHole = 8};
    nct_view view = simple_view(0, BLOCK, 8, 2 * sizeof data, &info);
    int fd = scratch_file(NULL, 0);

    (void)state;
    calls = 0;
    nct_os.preadv = counted_preadv;
    assert_int_equal(ftruncate(fd, 2 * sizeof data), 0);
    assert_int_equal(nct_read(fd, data, 0, sizeof data, view), sizeof data);
    assert_in_range(calls, 256, sysconf(_SC_IOV_MAX));
    nct_destroy_view(view);
    close(fd);
}

static int direct_flags(int fd)
{
    return fcntl(fd, F_GETFL) | O_DIRECT;
}

static ssize_t misaligned(int fd, void *data, size_t size, off_t offset)
{
    (void)fd, (void)data, (void)size, (void)offset;
    errno = EINVAL;
    return -1;
}

static void a_direct_descriptor_is_named_as_the_cause(void **state)
{
    int fd = scratch_file("........", 8);

    (void)state;
    nct_os.get_flags = direct_flags;
    nct_os.pread = misaligned;
    assert_int_equal(sieve(fd, 0, "abcd"), -EINVAL);
    assert_error_says("O_DIRECT");
    close(fd);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_teardown(name, restore_os)
    const struct CMUnitTest tests[] = {
        TEST(a_writer_that_is_killed_in_its_window_harms_nobody),
        TEST(a_cancelled_thread_finishes_its_call),
        TEST(a_child_does_not_wait_for_a_thread_that_it_lacks),
        TEST(a_lock_whose_answer_is_lost_is_given_back),
        TEST(a_block_past_the_cap_of_one_transfer_moves_whole),
        TEST(a_window_of_many_pieces_keeps_within_iov_max),
        TEST(a_direct_descriptor_is_named_as_the_cause),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
