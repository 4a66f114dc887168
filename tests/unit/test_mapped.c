/* Mapped reads. Whether the kernel uses huge pages is out of our hands, so the tests say it does.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/os.h"
#include "tests/unit/support.h"

/* Neither the file nor the view ends on a huge page, and the view passes the end of the file. */
enum { FILE_SIZE = 7000000, SPAN = 7500000, ORIGIN = 1234 };

static const nct_tuple tuples[] = {{60, 4000}, {3, 5000}, {24, 3000}};
enum { WANTED = 87 * (SPAN / 12087 - 1) };

static struct nct_os real;
static struct {
    int fd;
    int reads, mappings, open_mappings, releases;
    int64_t size; /* to which the file is cut once the first page has been released */
    bool small_pages;
} script;

static void *counted_mmap(void *address, size_t size, int protection, int flags, int fd,
                          off_t offset)
{
    script.mappings++, script.open_mappings++;
    return mmap(address, size, protection, flags, fd, offset);
}

static int counted_munmap(void *address, size_t size)
{
    script.open_mappings--;
    return munmap(address, size);
}

static bool scripted_pages(char *mapping, size_t size)
{
    (void)real.is_one_cached_page(mapping, size);
    return !script.small_pages;
}

static int cutting_madvise(void *address, size_t size, int advice)
{
    if (advice == MADV_DONTNEED && script.releases++ == 0)
        assert_int_equal(ftruncate(script.fd, script.size), 0);
    return madvise(address, size, advice);
}

static ssize_t counted_pread(int fd, void *bytes, size_t size, off_t offset)
{
    script.reads += offset < 3 * (2 << 20); /* in the whole huge pages */
    return pread(fd, bytes, size, offset);
}

static int follow_script(void **state)
{
    (void)state;
    real = nct_os;
    memset(&script, 0, sizeof script);
    nct_os.mmap = counted_mmap;
    nct_os.munmap = counted_munmap;
    nct_os.is_one_cached_page = scripted_pages;
    nct_os.madvise = cutting_madvise;
    nct_os.pread = counted_pread;
    script.size = FILE_SIZE;
    return 0;
}

static void check(size_t buffer_size)
{
    static char file[FILE_SIZE], data[WANTED];
    /* A slow file system makes the choice the same on every machine, and one thread the order. */
    const nct_info info = {.bandwidth = 2e9, .latencyFS = 5e-6, .queueDepth = 1};
    nct_view view = nct_create_view(ORIGIN, buffer_size, NULL, COUNT(tuples), tuples, &info);
    int64_t *offsets = visible_offsets(ORIGIN, tuples, COUNT(tuples), 0, WANTED), present = 0;

    fill_random(file, FILE_SIZE);
    fill_random(data, WANTED);
    script.fd = scratch_file(file, FILE_SIZE);
    script.reads = script.mappings = script.releases = 0;
    int64_t got = nct_read(script.fd, data, 0, WANTED, view);
    for (; offsets[present] < script.size; present++)
        assert_int_equal(data[present], file[offsets[present]]);
    assert_int_equal(got, present);
    assert_int_equal(script.open_mappings, 0);
    nct_destroy_view(view);
    close(script.fd);
    free(offsets);
}

static void the_whole_pages_share_a_mapping(void **state)
{
    (void)state;
    check(0);
    assert_int_equal(script.mappings, 1);
    assert_int_equal(script.releases, 2);
    assert_int_equal(script.reads, 0);
}

/* The second cut lies in the last block before the end of a page, and so raises no signal. */
static void a_cut_under_a_mapping_gives_the_right_count(void **state)
{
    int64_t *offsets = visible_offsets(ORIGIN, tuples, COUNT(tuples), 0, WANTED), last = 0;

    (void)state;
    while (offsets[last + 1] < 4 << 20)
        last++;
    const int64_t sizes[] = {FILE_SIZE / 2, offsets[last]};
    free(offsets);
    for (size_t i = 0; i < COUNT(sizes); i++) {
        script.size = sizes[i];
        check(0);
        assert_true(script.releases > 0);
    }
}

static void small_pages_are_tried_less_and_less(void **state)
{
    (void)state;
    script.small_pages = true;
    check(0);
    assert_true(script.reads >= 3);
    assert_in_range(script.mappings, 1, 3);
}

static void a_mapping_counts_against_the_buffer(void **state)
{
    (void)state;
    check(2 << 20);
    assert_int_equal(script.mappings, 0);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, follow_script, restore_os)
    const struct CMUnitTest tests[] = {
        TEST(the_whole_pages_share_a_mapping),
        TEST(a_cut_under_a_mapping_gives_the_right_count),
        TEST(small_pages_are_tried_less_and_less),
        TEST(a_mapping_counts_against_the_buffer),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
