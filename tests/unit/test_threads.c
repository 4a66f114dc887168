/* Many threads at one file, with helpers, queues and locks all in use. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/unit/support.h"

enum { WRITERS = 6, SHARE = 1200000, PASSES = 2 };

struct writer {
    pthread_t thread;
    nct_view view;
    int fd, index;
    bool failed;
};

static void *write_and_read_back(void *argument)
{
    struct writer *writer = argument;
    char *data = malloc(SHARE), *found = malloc(SHARE);

    for (int pass = 1; pass <= PASSES; pass++) {
        memset(data, pass * WRITERS + writer->index, SHARE);
        writer->failed |= nct_write(writer->fd, data, 0, SHARE, writer->view) != SHARE ||
                          nct_read(writer->fd, found, 0, SHARE, writer->view) != SHARE ||
                          memcmp(data, found, SHARE) != 0;
    }
    free(data);
    free(found);
    return NULL;
}

/* Each method writes every sixth block of a new file. Their windows differ, and so cut across. */
static void race(int64_t block)
{
    static char expected[WRITERS * SHARE];
    struct writer writers[WRITERS];
    int fd = scratch_file(NULL, 0);

    alarm(120); /* a deadlock fails the test */
    for (int i = 0; i < WRITERS; i++) {
        const nct_info info = {.dsMethod = method_names[i % 3 == 2 ? 0 : i]};
        writers[i] = (struct writer){.view = simple_view(i * block, block, (WRITERS - 1) * block,
                                                         (size_t)100000 << i, &info),
                                     .fd = i % 2 ? reopen(fd, O_RDWR) : fd,
                                     .index = i};
        assert_int_equal(pthread_create(&writers[i].thread, NULL, write_and_read_back, &writers[i]),
                         0);
    }
    for (int i = 0; i < WRITERS; i++) {
        pthread_join(writers[i].thread, NULL);
        assert_false(writers[i].failed);
        nct_destroy_view(writers[i].view);
        if (writers[i].fd != fd)
            close(writers[i].fd);
    }
    for (int64_t i = 0; i < WRITERS * SHARE / block; i++)
        memset(expected + i * block, (int)(PASSES * WRITERS + i % WRITERS), (size_t)block);
    assert_file_is(fd, expected, sizeof expected);
    assert_unlocked(fd);
    close(fd);
    alarm(0);
}

static int three_cores(void)
{
    return 3;
}

static void with_helpers(void **state)
{
    (void)state;
    nct_os.idle_cores = three_cores;
    race(300);
    race(40000);
}

static void with_many_requests_in_flight_under_each_lock(void **state)
{
    (void)state;
    nct_os.fstatfs = remote_fstatfs;
    race(1000);
    nct_os.open_ring = refused_ring;
    race(1000);
    race(40000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(with_helpers, restore_os),
        cmocka_unit_test_teardown(with_many_requests_in_flight_under_each_lock, restore_os),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
