/* Containers without MPI: runs, parallel data files and damaged headers. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/checksum.h"
#include "base/error.h"
#include "store/container/container.h"
#include "store/stack/stack.h"
#include "tests/unit/support.h"

enum { STRIP = 1 << 20 };

static char scratch[32];
static struct nct_placement placement;

static int enter_scratch(void **state)
{
    (void)state;
    snprintf(scratch, sizeof scratch, "/tmp/nct-test-XXXXXX");
    placement = (struct nct_placement){
        .choice = {&nct_simple_stripe, {"1048576"}}, .first_server = -1, .directories = "a:b"};
    return !mkdtemp(scratch) || chdir(scratch) || mkdir("a", 0700) || mkdir("b", 0700);
}

/* It fails if anything is left. */
static int leave_scratch(void **state)
{
    restore_os(state);
    return rmdir("a") || rmdir("b") || chdir("/") || rmdir(scratch);
}

static struct nct_store *create(void)
{
    struct nct_store *store;

    assert_int_equal(nct_store_create(&nct_alone, "file", &placement, NULL), 0);
    assert_int_equal(nct_store_open("file", true, &store), 0);
    return store;
}

static void destroy(struct nct_store *store)
{
    assert_int_equal(nct_store_close(store), 0);
    assert_int_equal(nct_store_remove(&nct_alone, "file", NULL), 0);
}

static int64_t move(struct nct_store *store, nct_direction direction, void *bytes, int64_t size)
{
    struct nct_layout block;

    assert_int_equal(nct_layout_block(&block, 0, size), 0);
    return nct_store_transfer(store, &(struct nct_request){direction, &block, 0, size, &block,
                                                           .address = (uintptr_t)bytes});
}

static void a_strided_run_stays_a_run(void **state)
{
    struct nct_store *store = create();
    struct nct_layout in_file, in_memory;
    const struct nct_request request = {NCT_READ, &in_file, 0, 4 * STRIP, &in_memory, .address = 0};
    struct nct_shape *block;
    struct nct_split split;

    (void)state;
    assert_int_equal(nct_shape_create(&block) | nct_shape_append_blocks(block, 0, 1, 0, 8), 0);
    nct_shape_finish(block);
    assert_int_equal(nct_layout_cover(&in_file, block, 0, 16, 0, request.length), 0);
    assert_int_equal(nct_layout_block(&in_memory, 0, request.length), 0);
    nct_split_start(&split, nct_container_of(store)->header.distribution, &request, INT64_MAX,
                    nct_container_of(store)->shares);
    assert_int_equal(nct_split_next(&split), 2);
    for (int i = 0; i < 2; i++) {
        assert_int_equal(split.shares[i].request.length, 2 * STRIP);
        assert_in_range(split.shares[i].file_shape->count, 1, 4); /* for 262,144 blocks */
    }
    nct_split_release(&split);
    nct_shape_release(block);
    destroy(store);
}

static atomic_int writers_inside, most_writers_inside;

static ssize_t write_in_company(int fd, const void *data, size_t size, off_t offset)
{
    if (++writers_inside > 1)
        most_writers_inside = writers_inside;
    for (int waits = 0; most_writers_inside < 2 && waits < 10000; waits++)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    writers_inside--;
    return pwrite(fd, data, size, offset);
}

static void data_files_are_written_together(void **state)
{
    static char written[2 * STRIP], found[2 * STRIP];
    struct nct_store *store = create();

    fill_random(written, sizeof written);
    nct_os.pwrite = write_in_company;
    assert_int_equal(move(store, NCT_WRITE, written, sizeof written), sizeof written);
    assert_int_equal(most_writers_inside, 2);
    restore_os(state);
    assert_int_equal(move(store, NCT_READ, found, sizeof found), sizeof found);
    assert_memory_equal(found, written, sizeof found);
    destroy(store);
}

static int decode_damaged(const struct nct_header *good, bool reseals)
{
    size_t size = random_below(4) ? good->size : (size_t)random_below((int64_t)good->size) + 1;
    char *bytes = memcpy(malloc(size), good->bytes, size);
    struct nct_header header;
    char name[NCT_DATA_NAME_SIZE];

    ((unsigned char *)bytes)[random_below((int64_t)size)] ^= 1 + random_below(255);
    if (reseals && size > 8)
        nct_put_number(bytes + size - 8, 8, XXH64(bytes, size - 8, 0));
    int err = nct_header_decode(&header, bytes, size);
    for (int i = 0; err == 0 && i < header.distribution->data_files; i++) {
        nct_header_data_name(&header, i, name);
        assert_int_equal(strspn(name, "nt-.0123456789abcdef"), strlen(name));
        assert_in_range(
            nct_distribution_locate(header.distribution, random_below(1 << 30)).data_file, 0,
            header.distribution->data_files - 1);
    }
    nct_header_free(&header);
    return err;
}

static void damage_to_a_header_is_found_or_harmless(void **state)
{
    int accepted = 0;

    (void)state;
    placement.choice = (struct nct_distribution_choice){&nct_varstrip_dist, {"0:17;1:3K;0:250"}};
    struct nct_store *store = create();
    seed_random(6);
    for (int i = 0; i < 20000; i++) {
        assert_int_equal(decode_damaged(&nct_container_of(store)->header, false), -EIO);
        accepted += decode_damaged(&nct_container_of(store)->header, true) == 0;
    }
    assert_in_range(accepted, 1000, 19000);
    destroy(store);
}

int main(void)
{
#define IN_SCRATCH(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_strided_run_stays_a_run),
        IN_SCRATCH(data_files_are_written_together),
        IN_SCRATCH(damage_to_a_header_is_found_or_harmless),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
