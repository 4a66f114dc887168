/* The public API against a byte-by-byte model, and its answers to bad input. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/unit/support.h"

enum { MOST_TUPLES = 6, ROUNDS = 400 };

struct example {
    nct_tuple tuples[MOST_TUPLES];
    size_t tuple_count;
    int64_t origin, skip, count, file_size, span;
    int64_t *offsets;
    char *file, *data, *sieve_buffer;
    nct_view view;
    int fd;
};

static int64_t random_size(void)
{
    static const int64_t scales[] = {3, 10, 70, 600, 9000};

    return random_below(scales[random_below(COUNT(scales))]);
}

static nct_info random_info(const char *method)
{
    nct_info info = {.dsMethod = method};

    if (random_below(2)) {
        info.latencyNetwork = 1e-7 * (double)random_size();
        info.stripeSize = (uint64_t)random_size();
        info.blocksize = (uint64_t)random_size();
        info.numNodes = (uint64_t)random_below(4);
        info.nodeBandwidth = 1e6 * (double)random_size();
        info.misalignmentPenalty = 1e-7 * (double)random_size();
    }
    if (random_below(4) == 0)
        info.maxHole = (uint64_t)random_size();
    return info;
}

static void make_example(struct example *e, const char *method)
{
    int64_t size = 0;

    *e = (struct example){.tuple_count = 1 + (size_t)random_below(MOST_TUPLES)};
    for (size_t i = 0; i < e->tuple_count; i++) {
        e->tuples[i] = (nct_tuple){(uint64_t)random_size() + (i == 0), (uint64_t)random_size()};
        if (i > 0 && random_below(2))
            e->tuples[i] = e->tuples[i - 1];
        size += (int64_t)e->tuples[i].size;
    }
    e->origin = random_size();
    e->skip = random_below(3 * size);
    e->count = random_below(size * (size < 40 ? 150 : 5));
    e->offsets = visible_offsets(e->origin, e->tuples, e->tuple_count, e->skip, e->count);
    e->span = e->count > 0 ? e->offsets[e->count - 1] + 1 : 0;
    e->file_size = random_below(2) ? e->span + random_size() : random_below(e->span + 1);

    e->file = calloc((size_t)(e->span + e->file_size + 1), 1);
    fill_random(e->file, (size_t)e->file_size);
    e->fd = scratch_file(e->file, (size_t)e->file_size);
    e->data = malloc((size_t)e->count + 1);
    fill_random(e->data, (size_t)e->count + 1);

    size_t buffer_size = random_below(3) ? (size_t)(random_size() + e->span / 500) : 0;
    e->sieve_buffer = buffer_size > 0 && random_below(2) ? malloc(buffer_size) : NULL;
    nct_info info = random_info(method);
    e->view = nct_create_view((uint64_t)e->origin, buffer_size, e->sieve_buffer, e->tuple_count,
                              e->tuples, &info);
    assert_non_null(e->view);
}

static void check_read(struct example *e)
{
    char *expected = malloc((size_t)e->count + 1);
    int64_t present = 0;

    memcpy(expected, e->data, (size_t)e->count + 1);
    for (; present < e->count && e->offsets[present] < e->file_size; present++)
        expected[present] = e->file[e->offsets[present]];
    assert_int_equal(nct_read(e->fd, e->data, (uint64_t)e->skip, (size_t)e->count, e->view),
                     present);
    assert_memory_equal(e->data, expected, (size_t)e->count + 1);
    free(expected);
}

static void check_write(struct example *e)
{
    for (int64_t i = 0; i < e->count; i++)
        e->file[e->offsets[i]] = e->data[i];
    assert_int_equal(nct_write(e->fd, e->data, (uint64_t)e->skip, (size_t)e->count, e->view),
                     e->count);
    assert_file_is(e->fd, e->file, (size_t)(e->span > e->file_size ? e->span : e->file_size));
    assert_unlocked(e->fd);
}

static void random_views_match_the_model(void **state)
{
    (void)state;
    for (uint64_t round = 0; round < ROUNDS * COUNT(method_names); round++) {
        struct example e;
        seed_random(round);
        make_example(&e, method_names[round % COUNT(method_names)]);
        if (random_below(2))
            check_read(&e);
        else
            check_write(&e);
        nct_destroy_view(e.view);
        close(e.fd);
        free(e.offsets), free(e.file), free(e.data), free(e.sieve_buffer);
    }
}

static void offsets_past_4_gib_work(void **state)
{
    const uint64_t gib = (uint64_t)1 << 30;
    nct_view view = simple_view(5 * gib, 2, 3 * gib - 2, 0, NULL);
    int fd = scratch_file(NULL, 0);
    char found[5] = "";

    (void)state;
    assert_int_equal(nct_write(fd, "abcd", 1, 4, view), 4);
    assert_int_equal(pread(fd, found, 2, (off_t)(8 * gib)), 2);
    assert_string_equal(found, "bc");
    assert_int_equal(lseek(fd, 0, SEEK_END), 11 * gib + 1);
    assert_int_equal(nct_read(fd, found, 1, 5, view), 4);
    assert_string_equal(found, "abcd");
    nct_destroy_view(view);
    close(fd);
}

static void assert_refused(nct_view view, int errnum, const char *words)
{
    assert_int_equal(errno, errnum);
    assert_null(view);
    assert_error_says(words);
}

static void bad_views_are_refused_with_the_cause(void **state)
{
    const nct_tuple good = {8, 8},
                    huge[] = {{1, UINT64_MAX}, {INT64_MAX / 3, 0}, {INT64_MAX / 3, 0}};
    const struct {
        nct_info info;
        const char *words;
    } infos[] = {
        {{.dsMethod = "quick"}, "no method \"quick\""},
        {{.bandwidth = -1}, "bandwidth"},
        {{.latencyFS = NAN}, "latencyFS"},
        {{.latencyNetwork = 1e308}, "latencyNetwork"},
        {{.nodeBandwidth = 1e-320}, "nodeBandwidth"},
        {{.stripeSize = UINT64_MAX}, "stripeSize"},
        {{.locking = (nct_locking)9}, "locking"},
        {{.reserved[7] = 1}, "reserved"},
    };
    char buffer[1];

    (void)state;
    assert_refused(nct_create_view(0, 0, NULL, 0, &good, NULL), EINVAL, "at least one tuple");
    assert_refused(nct_create_view(0, 0, NULL, 1, NULL, NULL), EINVAL, "at least one tuple");
    assert_refused(nct_create_view(0, 0, NULL, SIZE_MAX, &good, NULL), E2BIG, "at most");
    assert_refused(nct_create_view(0, 0, NULL, 1, huge, NULL), EOVERFLOW, "list of tuples");
    assert_refused(nct_create_view(0, 0, NULL, 2, huge + 1, NULL), EOVERFLOW, "list of tuples");
    assert_refused(nct_create_view(UINT64_MAX, 0, NULL, 1, &good, NULL), EOVERFLOW, "initial");
    assert_refused(nct_create_view(0, 0, buffer, 1, &good, NULL), EINVAL, "size of 0");
    for (size_t i = 0; i < COUNT(infos); i++)
        assert_refused(nct_create_view(0, 0, NULL, 1, &good, &infos[i].info), EINVAL,
                       infos[i].words);
    nct_destroy_view(NULL);
}

static void bad_calls_change_nothing(void **state)
{
    nct_view view = simple_view(0, 1, 1000, 0, &(nct_info){.dsMethod = " Extent "});
    nct_view all_holes = simple_view(0, 0, 8, 0, NULL);
    int fd = scratch_file("abc", 3);
    int appending = reopen(fd, O_RDWR | O_APPEND), read_only = reopen(fd, O_RDONLY);
    char byte;

    (void)state;
    assert_int_equal(nct_write(appending, "x", 0, 1, view), -EINVAL);
    assert_error_says("O_APPEND");
    assert_int_equal(nct_write(read_only, "x", 0, 1, view), -EBADF);
    assert_int_equal(nct_write(-1, "x", 0, 1, view), -EBADF);
    assert_int_equal(nct_write(fd, NULL, 0, 1, view), -EINVAL);
    assert_int_equal(nct_write(fd, "x", 0, 1, NULL), -EINVAL);
    assert_int_equal(nct_write(fd, "x", INT64_MAX / 500, 1, view), -EOVERFLOW);
    assert_int_equal(nct_write(fd, "x", UINT64_MAX, 1, view), -EOVERFLOW);
    assert_int_equal(nct_write(fd, "x", 0, 1, all_holes), -EINVAL);
    assert_int_equal(nct_read(fd, &byte, 0, 1, all_holes), 0);
    assert_int_equal(nct_write(fd, NULL, 5, 0, view), 0);
    assert_file_is(fd, "abc", 3);
    nct_destroy_view(view), nct_destroy_view(all_holes);
    close(fd), close(appending), close(read_only);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_views_match_the_model),
        cmocka_unit_test(offsets_past_4_gib_work),
        cmocka_unit_test(bad_views_are_refused_with_the_cause),
        cmocka_unit_test(bad_calls_change_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
