/* Damage to a compressed log gives an error and never wrong bytes, and forged indexes do no harm.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

#include "base/checksum.h"
#include "base/error.h"
#include "store/log/index.h"
#include "tests/unit/log_support.h"

enum { LARGEST_FILE = 1 << 16 };

static struct flat_file model, found;
static struct change change;

/* Each writer has another codec, and leaves an index of its own. */
static void fill_log(int writers, int changes, int64_t range)
{
    model = (struct flat_file){0};
    create_log(NCT_ZSTD, 0, "");
    for (int writer = 0; writer < writers; writer++) {
        struct nct_store *store = open_log(true);
        configure(store, (struct nct_compression){1 + writer, 1, 700, 0}, 1);
        for (int i = 0; i < changes; i++) {
            draw_blocks(&change, range);
            change.count = writer == 1 && i == 1 ? 0 : change.count;
            assert_true(move_blocks(store, NCT_WRITE, &change) >= 0);
            apply_change(&model, &change);
        }
        assert_int_equal(nct_store_close(store), 0);
    }
}

/* Returns whether verifying finds the damage. */
static bool expect_error_or_the_model(const char *damaged)
{
    struct nct_store *store = NULL;
    int err = nct_store_open("file", false, &store);

    if (err == 0 && (err = read_flat(store, &found)) == 0)
        assert_true(are_equal(&found, &model));
    if (err != 0 && !strstr(damaged, NCT_HEADER_NAME)) {
        assert_int_equal(err, -EIO);
        assert_non_null(strstr(nct_error_message(), damaged + strlen("file/")));
        assert_non_null(strstr(nct_error_message(), "in bytes"));
    }
    bool is_found = !store || verify_log(store) != 0;
    assert_true(is_found || err == 0);
    nct_store_discard(store);
    return is_found;
}

static void every_flipped_byte_and_lost_end_is_found_or_harmless(void **state)
{
    static char bytes[LARGEST_FILE];
    int flips = 0, detected = 0;
    glob_t files;

    (void)state;
    seed_random(2);
    fill_log(3, 4, 3000);
    assert_int_equal(glob("file/*", 0, NULL, &files), 0);
    for (char **path = files.gl_pathv; *path; path++) {
        int fd = open(*path, O_RDWR);
        ssize_t size = read(fd, bytes, sizeof bytes);
        for (ssize_t at = 0; at < size; at++, flips++) {
            char flipped = (char)(bytes[at] ^ (1 << random_below(8)));
            assert_int_equal(pwrite(fd, &flipped, 1, at), 1);
            detected += expect_error_or_the_model(*path);
            assert_int_equal(pwrite(fd, &bytes[at], 1, at), 1);
        }
        for (ssize_t at = size - 1; at >= 0; at -= 1 + random_below(8)) {
            assert_int_equal(ftruncate(fd, at), 0);
            expect_error_or_the_model(*path);
        }
        assert_int_equal(pwrite(fd, bytes, (size_t)size, 0), size);
        close(fd);
    }
    globfree(&files);
    assert_false(expect_error_or_the_model(""));
    assert_true(flips > 3000 && detected > flips / 2);
    print_message("%d flipped bytes, %d found, the rest harmless\n", flips, detected);
    remove_log();
}

static uint64_t draw_number(uint64_t old)
{
    const uint64_t edges[] = {0,
                              1,
                              old + 1,
                              old - 1,
                              2 * old,
                              INT32_MAX,
                              UINT32_MAX,
                              NCT_MAX_OFFSET,
                              INT64_MAX,
                              UINT64_MAX,
                              (uint64_t)1 << 63,
                              NCT_MAX_OFFSET - old,
                              (uint64_t)1 << random_below(63),
                              (uint64_t)random_below(5000)};

    return edges[random_below(COUNT(edges))];
}

static void forge_numbers(char *bytes, int64_t size)
{
    for (int64_t left = random_below(3); left >= 0; left--) {
        size_t width = random_below(3) ? 8 : (size_t)1 << random_below(3);
        char *at = bytes + random_below(size / (int64_t)width) * (int64_t)width;
        nct_put_number(at, width, draw_number(nct_get_number(at, width)));
    }
}

/* Forges the header, a record or the tree's one page, and makes the checksum fit. */
static void forge_index(char *bytes, int64_t size, int64_t records)
{
    static char piece[LARGEST_FILE];
    int64_t tree = NCT_INDEX_HEADER_SIZE + records * NCT_RECORD_SIZE, part = random_below(8);
    int64_t at = part == 0   ? 0
                 : part == 1 ? tree
                             : NCT_INDEX_HEADER_SIZE + random_below(records) * NCT_RECORD_SIZE;
    int64_t end = part == 0 ? NCT_INDEX_HEADER_SIZE : part == 1 ? size : at + NCT_RECORD_SIZE;
    size_t summed = (size_t)(end - at - 8);

    memcpy(piece, bytes + at, summed);
    forge_numbers(piece, (int64_t)summed);
    nct_put_number(piece + summed, 8,
                   XXH64(piece, summed, at ? nct_get_number(bytes + 24, 8) + (uint64_t)at : 0));
    memcpy(bytes + at, piece, summed + 8);
}

static int use_forged_log(void)
{
    struct nct_store *store = open_log(false);
    struct nct_usage usage;
    int err = read_flat(store, &found);

    assert_true(err == 0 || err == -EIO || err == -ENOTSUP);
    draw_blocks(&change, 6000);
    change.offset = random_below(4) ? change.offset : NCT_MAX_OFFSET / 2 + change.offset;
    assert_true(move_blocks(store, NCT_READ, &change) <= change.size * change.count);
    if (random_below(4) == 0)
        (void)nct_log_usage(log_of(store), &usage, ignore_progress);
    if (random_below(4) == 0)
        (void)verify_log(store);
    nct_store_discard(store);
    return err;
}

static void merge_forged_index(const char *path)
{
    char text[NCT_INDEX_NAME_SIZE];
    struct nct_stats stats = {0};
    struct nct_index_name name;
    struct nct_index *index;
    int directory = open("file", O_RDONLY);

    assert_true(nct_index_parse_name(&name, path + strlen("file/")));
    if (nct_index_open(&index, directory, name, true, &stats) == 0 &&
        nct_index_merge(&(struct nct_merge){directory, &index, 1, .stats = &stats}, &name) == 0)
        assert_int_equal(unlinkat(directory, nct_index_format_name(name, text), 0), 0);
    nct_index_free(index);
    close(directory);
}

static void a_forged_index_does_no_harm(void **state)
{
    static char good[LARGEST_FILE], forged[LARGEST_FILE];
    long runs = fuzz_rounds(4000), accepted = 0;
    glob_t files;

    (void)state;
    seed_random(4);
    fill_log(1, 140, 6000);
    assert_int_equal(glob("file/" NCT_INDEX_PREFIX "*", 0, NULL, &files), 0);
    const char *path = files.gl_pathv[files.gl_pathc - 1];
    int fd = open(path, O_RDWR);
    ssize_t size = read(fd, good, sizeof good);
    int64_t records = (int64_t)nct_get_number(good + 32, 8);
    assert_true(records > NCT_FAN_OUT);
    for (long run = 0; run < runs; run++) {
        memcpy(forged, good, (size_t)size);
        forge_index(forged, size, records);
        assert_int_equal(pwrite(fd, forged, (size_t)size, 0), size);
        accepted += use_forged_log() == 0;
        if (run % 8 == 0)
            merge_forged_index(path);
    }
    assert_in_range(accepted, runs / 10, runs - runs / 10);
    close(fd);
    globfree(&files);
    remove_log();
}

static bool stay_within(void *data, int64_t in_first, int64_t in_second, int64_t size)
{
    assert_true(size > 0 && in_first >= 0 && in_first + size <= CAPACITY);
    assert_true(in_second >= 0 && in_second + size <= *(const int64_t *)data);
    return false;
}

static void forged_tuples_stay_within_their_chunk(void **state)
{
    const struct nct_blocks good[] = {{5, 3, 10, 4, 0}, {90, 8, 8, 1, 12}, {200, 1, 7, 20, 20}};
    const struct nct_blocks window = {0, CAPACITY, CAPACITY, 1, 0};
    char bytes[COUNT(good) * NCT_TUPLE_SIZE];
    struct nct_blocks tuples[COUNT(good)];
    int64_t data = 40, accepted = 0;

    (void)state;
    for (int run = 0; run < 200000; run++) {
        nct_blocks_encode(bytes, (struct nct_block_list){good, COUNT(good)});
        forge_numbers(bytes, sizeof bytes);
        if (!nct_blocks_decode(tuples, COUNT(good), bytes, data))
            continue;
        accepted++;
        nct_blocks_intersect((struct nct_block_list){&window, 1},
                             (struct nct_block_list){tuples + run % 3, 1},
                             (struct nct_range){0, NCT_MAX_OFFSET}, stay_within, &data);
    }
    assert_in_range(accepted, 10000, 190000);
}

static void forged_chunks_stay_within_their_buffers(void **state)
{
    enum { SIZE = 3000 };
    char *raw = malloc(SIZE), good[SIZE];

    (void)state;
    for (int run = 0; run < 6000; run++) {
        int codec = 1 + run % (NCT_CODECS - 1);
        fill_compressible(raw, SIZE);
        int64_t stored = nct_compress(codec, 1, good, raw, SIZE);
        assert_true(stored >= 8 && nct_decompress(codec, raw, SIZE, good, stored));
        stored -= random_below(4) ? 0 : random_below(stored - 7);
        char *forged = memcpy(malloc((size_t)stored), good, (size_t)stored);
        forge_numbers(forged, stored);
        (void)nct_decompress(codec, raw, SIZE, forged, stored);
        free(forged);
    }
    free(raw);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(every_flipped_byte_and_lost_end_is_found_or_harmless),
        IN_SCRATCH(a_forged_index_does_no_harm),
        cmocka_unit_test(forged_tuples_stay_within_their_chunk),
        cmocka_unit_test(forged_chunks_stay_within_their_buffers),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
