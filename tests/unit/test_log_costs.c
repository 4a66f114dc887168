/* What a compressed log reads, stores and allocates. */
#define _GNU_SOURCE
#include <malloc.h>
#include <sys/wait.h>

#include "store/log/index.h"
#include "tests/unit/log_support.h"

static struct flat_file model;
static struct change change;

static struct nct_usage usage_of(struct nct_store *store)
{
    struct nct_usage usage;

    assert_int_equal(nct_store_sync(store), 0);
    assert_int_equal(nct_log_usage(log_of(store), &usage, ignore_progress), 0);
    return usage;
}

static void destroy(struct nct_store *store)
{
    assert_int_equal(nct_store_close(store), 0);
    remove_log();
}

/* The chunks are tiny, so that a million fit into a test. Each has its number in it. */
static void read_a_little_of(int64_t chunks)
{
    enum { CHUNK = 8, INDEX_BYTES = 32 << 10 };
    int64_t *numbers = malloc((size_t)chunks * CHUNK), number = -1;

    create_log(NCT_LZ4, CHUNK, "");
    struct nct_store *store = open_log(true);
    for (int64_t i = 0; i < chunks; i++)
        numbers[i] = i;
    assert_int_equal(nct_store_join(store, &nct_alone, true), 0);
    assert_int_equal(nct_store_move_range(store, NCT_WRITE, 0, numbers, chunks * CHUNK),
                     chunks * CHUNK);
    assert_int_equal(nct_store_close(store), 0);
    free(numbers);

    for (int i = 0; i < 20; i++) {
        int64_t wanted = random_below(chunks);
        store = open_log(false);
        assert_int_equal(nct_store_move_range(store, NCT_READ, wanted * CHUNK, &number, CHUNK),
                         CHUNK);
        assert_int_equal(number, wanted);
        const struct nct_stats work = nct_store_count(store, NCT_READ);
        assert_in_range(work.count[NCT_SYSTEM_CALLS], 3, 12);
        assert_in_range(work.count[NCT_FILE_BYTES_READ], CHUNK, INDEX_BYTES);
        assert_int_equal(nct_store_close(store), 0);
    }
    remove_log();
}

static void a_small_read_costs_one_chunk_and_a_few_pages(void **state)
{
    (void)state;
    read_a_little_of(10);
    read_a_little_of(1000000);
}

static void a_read_loads_no_chunk_of_others_blocks_nor_a_superseded_one(void **state)
{
    enum { RANKS = 4, BLOCK = 16, COUNT = CAPACITY / RANKS / BLOCK, CHUNK = 4096 };

    (void)state;
    create_log(NCT_ZSTD, CHUNK, "");
    struct nct_store *store = open_log(true);
    for (int i = 0; i < 3 * RANKS; i++) {
        change = (struct change){i % RANKS * BLOCK, BLOCK, RANKS * BLOCK, COUNT, ""};
        fill_random(change.bytes, BLOCK * COUNT);
        assert_int_equal(move_blocks(store, NCT_WRITE, &change), BLOCK * COUNT);
    }

    struct nct_store *reader = open_stranger(false);
    assert_int_equal(nct_store_size(reader, INT64_MAX), CAPACITY);
    int64_t before = nct_store_count(reader, NCT_READ).count[NCT_FILE_BYTES_READ];
    for (int again = 0; again < 2; again++)
        assert_int_equal(move_blocks(reader, NCT_READ, &change), BLOCK * COUNT);
    assert_in_range(nct_store_count(reader, NCT_READ).count[NCT_FILE_BYTES_READ] - before,
                    BLOCK * COUNT, BLOCK * COUNT + CHUNK / 2);
    assert_int_equal(nct_store_close(reader), 0);

    /* The sync drops the records that are superseded. */
    const struct nct_usage usage = usage_of(store);
    assert_int_equal(usage.records, CAPACITY / CHUNK);
    assert_in_range(usage.stored, 3 * CAPACITY, 3 * CAPACITY + 3 * usage.records * NCT_TUPLE_SIZE);
    assert_int_equal(usage.live, CAPACITY);
    destroy(store);
}

static void syncs_leave_few_indexes(void **state)
{
    (void)state;
    create_log(NCT_LZ4, 0, "");
    struct nct_store *store = open_log(true);
    for (int64_t i = 0; i < 3000; i++) {
        assert_int_equal(nct_store_move_range(store, NCT_WRITE, 8 * i, &i, 8), 8);
        assert_int_equal(nct_store_sync(store), 0);
    }
    assert_in_range(usage_of(store).indexes, 1, 7);
    destroy(store);
}

static int syncs;

static int count_sync(int fd)
{
    (void)fd;
    syncs++;
    return 0;
}

static void a_write_is_published_without_a_sync_and_held_ones_share_records(void **state)
{
    enum { CALLS = 1000 };

    (void)state;
    nct_os.sync = count_sync;
    for (int holds = 0; holds <= 1; holds++) {
        create_log(NCT_LZ4, 0, "");
        struct nct_store *store = open_log(true);
        hold_writes(store, holds * CAPACITY);
        syncs = 0;
        for (int64_t i = 0; i < CALLS; i++)
            assert_int_equal(nct_store_move_range(store, NCT_WRITE, 16 * i, &i, 8), 8);
        assert_in_range(syncs, 0, 1); /* for the name of the subfile */
        assert_int_equal(nct_store_count(store, NCT_WRITE).count[NCT_SYSTEM_CALLS],
                         holds ? 0 : 2 * CALLS);
        assert_int_equal(usage_of(store).records, holds ? 1 : CALLS);
        destroy(store);
    }
}

static _Atomic int64_t allocated;

static void *counting_realloc(void *memory, size_t size)
{
    allocated += (int64_t)size - (int64_t)(memory ? malloc_usable_size(memory) : 0);
    return realloc(memory, size);
}

/* Buffers are reused, so all that is ever allocated bounds the peak. Random bytes need none more.
 */
static void memory_stays_within_the_hint(void **state)
{
    enum { MEMORY = 4 << 20, CALLS = 400 };

    (void)state;
    create_log(NCT_LZ4, 128 << 10, "a:b");
    fill_random(change.bytes, CAPACITY);
    nct_os.realloc = counting_realloc;
    for (int direction = 0; direction < 2; direction++) {
        struct nct_store *store = open_log(true);
        configure(store, (struct nct_compression){.memory = MEMORY}, 8);
        allocated = 0;
        for (int64_t i = 0; i < CALLS; i++)
            assert_int_equal(nct_store_move_range(store, direction ? NCT_READ : NCT_WRITE,
                                                  i * CAPACITY, change.bytes, CAPACITY),
                             CAPACITY);
        assert_in_range(allocated, CAPACITY, MEMORY);
        assert_int_equal(nct_store_close(store), 0);
    }
    remove_log();
}

static _Atomic int64_t calls, bytes_read, bytes_written;

static ssize_t counting_pread(int fd, void *bytes, size_t size, off_t offset)
{
    ssize_t moved = pread(fd, bytes, size, offset);

    calls++;
    bytes_read += moved;
    return moved;
}

static ssize_t counting_pwrite(int fd, const void *bytes, size_t size, off_t offset)
{
    calls++;
    bytes_written += (int64_t)size;
    return pwrite(fd, bytes, size, offset);
}

static void start_counting(void)
{
    nct_os.pread = counting_pread;
    nct_os.pwrite = counting_pwrite;
    calls = bytes_read = bytes_written = 0;
}

static int64_t stored_bytes(void)
{
    int64_t bytes;

    count_files(SUBFILES, &bytes);
    return bytes;
}

enum { PAGE = 4096 };

static void append_in_turn(int opens)
{
    create_log(NCT_LZ4, 0, "");
    start_counting();
    for (int64_t i = 0; i < opens; i++) {
        struct nct_store *store = open_job();
        assert_int_equal(nct_store_size(store, INT64_MAX), i * PAGE);
        assert_int_equal(nct_store_move_range(store, NCT_WRITE, i * PAGE, change.bytes, PAGE),
                         PAGE);
        assert_int_equal(nct_store_close(store), 0);
    }
    assert_in_range(count_files(SUBFILES, NULL), 1, 6);
    assert_in_range(count_files("file/nct-index.*", NULL), 1, 4);
    remove_log();
}

static void an_append_costs_the_same_after_any_number_of_opens(void **state)
{
    (void)state;
    fill_random(change.bytes, PAGE);
    append_in_turn(130);
    const int64_t few_calls = calls, few_bytes = bytes_read + bytes_written;
    append_in_turn(1300);
    assert_in_range(calls, 5 * few_calls, 15 * few_calls);
    assert_in_range(bytes_read + bytes_written, 5 * few_bytes, 15 * few_bytes);
}

static void write_noise(struct nct_store *store, int64_t offset, int64_t size, int64_t stride,
                        int64_t count)
{
    change.offset = offset, change.size = size, change.stride = stride, change.count = count;
    fill_random(change.bytes, (size_t)(size * count));
    assert_int_equal(move_blocks(store, NCT_WRITE, &change), size * count);
    apply_change(&model, &change);
}

static struct nct_store *start_afresh(void)
{
    model = (struct flat_file){0};
    create_log(NCT_LZ4, PAGE, "");
    return open_job();
}

/* The reader's list of records shows how many it has had to sort. */
static void a_read_of_a_header_passes_over_its_old_versions(void **state)
{
    static char found[PAGE];
    struct nct_store *store = start_afresh(), *reader = open_stranger(false);

    (void)state;
    write_noise(store, 0, PAGE, PAGE, 1);
    for (int i = 0; i < 5000; i++) {
        struct nct_store *open = i % 8 ? store : reader;
        write_noise(store, 64, 100, 100, 1);
        assert_int_equal(nct_store_move_range(open, NCT_READ, 0, found, PAGE), PAGE);
        assert_int_equal(memcmp(found, model.bytes, PAGE), 0);
        assert_in_range(log_of(open)->candidates.size, 1, 16 * sizeof(struct nct_record));
    }
    assert_int_equal(nct_store_close(reader), 0);
    destroy(store);
}

/* Noise does not shrink, so the model tells how many bytes must stay. */
static void assert_lean_after_close(struct nct_store *store, int64_t live)
{
    assert_int_equal(nct_store_close(store), 0);
    assert_in_range(stored_bytes(), live, live * 8 / 5);
    assert_int_equal(count_files("file/nct-journal.*", NULL), 0);
    store = open_log(false);
    assert_holds(store, &model);
    assert_int_equal(verify_log(store), 0);
    assert_int_equal(log_of(store)->catalog.tombstones.count, 0);
    assert_int_equal(nct_store_close(store), 0);
}

/* Held calls share records, which then have the two strides of a subarray. */
static void write_subarray(struct nct_store *store)
{
    hold_writes(store, CAPACITY);
    for (int plane = 0; plane < 32; plane++)
        write_noise(store, plane * PAGE + 40, 200, 256, 10);
}

static void a_job_that_runs_again_leaves_the_same_size(void **state)
{
    struct nct_store *store = start_afresh();

    (void)state;
    write_subarray(store);
    assert_int_equal(nct_store_close(store), 0);
    const int64_t first = stored_bytes();
    for (int run = 0; run < 4; run++) {
        write_subarray(store = open_job());
        assert_lean_after_close(store, 64000);
        assert_in_range(stored_bytes(), first - first / 50, first + first / 50);
    }
    remove_log();
}

static void many_small_jobs_leave_little_dead_space_and_copy_little(void **state)
{
    enum { JOBS = 400, SIZE = 1500 };
    struct nct_store *store = start_afresh();

    (void)state;
    write_noise(store, 0, CAPACITY, CAPACITY, 1);
    assert_lean_after_close(store, CAPACITY);
    int64_t copied = 0;
    for (int job = 0; job < JOBS; job++) {
        write_noise(store = open_job(), random_below(CAPACITY - SIZE), SIZE, SIZE, 1);
        const int64_t before = stored_bytes();
        assert_lean_after_close(store, CAPACITY);
        copied += stored_bytes() < before ? stored_bytes() : 0;
        assert_in_range(count_files(SUBFILES, NULL), 1, 3);
    }
    assert_in_range(copied, 1, 4 * JOBS * SIZE);
    remove_log();
}

static void a_cut_frees_its_space_at_once(void **state)
{
    struct nct_store *store = start_afresh();

    (void)state;
    write_noise(store, 0, CAPACITY, CAPACITY, 1);
    assert_int_equal(nct_store_close(store), 0);
    store = open_job();
    for (int64_t size = CAPACITY / 2 + 1; size > 1000; size /= 3) {
        change.offset = size, change.count = 0;
        assert_int_equal(move_blocks(store, NCT_WRITE, &change), 0);
        apply_change(&model, &change);
        assert_in_range(stored_bytes(), size, size + size / 10);
    }
    assert_lean_after_close(store, model.size);
    remove_log();
}

static void a_job_that_keeps_overwriting_stays_within_bounds(void **state)
{
    enum { LIVE = 4 << 20, PIECE = 1 << 16, WRITTEN = 64 << 20 };

    (void)state;
    fill_random(change.bytes, PIECE);
    for (int syncs = 0; syncs <= 1; syncs++) {
        create_log(NCT_LZ4, 0, "");
        struct nct_store *store = open_job();
        start_counting();
        for (int64_t done = 0; done < WRITTEN; done += PIECE) {
            int64_t at = done < LIVE ? done : random_below(LIVE - PIECE);
            assert_int_equal(nct_store_move_range(store, NCT_WRITE, at, change.bytes, PIECE),
                             PIECE);
            assert_int_equal(syncs && done % (4 * PIECE) == 0 ? nct_store_sync(store) : 0, 0);
            assert_in_range(stored_bytes(), 1, syncs ? 3 * LIVE : 2 * LIVE + (16 << 20));
        }
        assert_in_range(bytes_written, WRITTEN, 5 * WRITTEN / 2);
        assert_in_range(count_files(SUBFILES, NULL), 1, 8);
        destroy(store);
    }
}

static void the_space_of_killed_jobs_comes_back(void **state)
{
    struct nct_store *store = start_afresh();
    int status;

    (void)state;
    assert_int_equal(nct_store_close(store), 0);
    for (int run = 0; run < 3; run++) {
        pid_t child = fork();
        if (child == 0) {
            store = run ? open_job() : open_stranger(true);
            configure(store, (struct nct_compression){0}, 1);
            write_subarray(store);
            _exit(nct_store_flush(store) != 0);
        }
        assert_true(waitpid(child, &status, 0) == child && status == 0);
    }
    assert_int_equal(count_files("file/nct-journal.*", NULL), 3);
    assert_int_equal(close(creat("file/" NCT_DRAFT_PREFIX "0123456789abcdef", 0600)), 0);
    write_subarray(store = open_job());
    assert_lean_after_close(store, 64000);
    assert_int_equal(count_files("file/" NCT_INDEX_PREFIX "*", NULL), 1);
    remove_log();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_small_read_costs_one_chunk_and_a_few_pages),
        IN_SCRATCH(a_read_loads_no_chunk_of_others_blocks_nor_a_superseded_one),
        IN_SCRATCH(syncs_leave_few_indexes),
        IN_SCRATCH(a_write_is_published_without_a_sync_and_held_ones_share_records),
        IN_SCRATCH(memory_stays_within_the_hint),
        IN_SCRATCH(an_append_costs_the_same_after_any_number_of_opens),
        IN_SCRATCH(a_read_of_a_header_passes_over_its_old_versions),
        IN_SCRATCH(a_job_that_runs_again_leaves_the_same_size),
        IN_SCRATCH(many_small_jobs_leave_little_dead_space_and_copy_little),
        IN_SCRATCH(a_cut_frees_its_space_at_once),
        IN_SCRATCH(a_job_that_keeps_overwriting_stays_within_bounds),
        IN_SCRATCH(the_space_of_killed_jobs_comes_back),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
