/* What a compressed log reads, stores and allocates. */
#define _GNU_SOURCE
#include <malloc.h>

#include "store/log/index.h"
#include "tests/unit/log_support.h"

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_small_read_costs_one_chunk_and_a_few_pages),
        IN_SCRATCH(a_read_loads_no_chunk_of_others_blocks_nor_a_superseded_one),
        IN_SCRATCH(syncs_leave_few_indexes),
        IN_SCRATCH(a_write_is_published_without_a_sync_and_held_ones_share_records),
        IN_SCRATCH(memory_stays_within_the_hint),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
