/* The hold of a plain file over a network: joined writes, and the buffer that is read ahead. */
#include "nct/plan/method.h"
#include "store/stack/stack.h"
#include "tests/unit/support.h"

enum { CAPACITY = 4 << 20, HOLD_SIZE = 1 << 20, CALL = 100 };

static char model[CAPACITY];
static struct {
    struct nct_store *store;
    int fd;
    int64_t size;
    atomic_int reads, writes;
    _Atomic int64_t bytes_read;
    bool is_full;
} script;

static ssize_t counted_pread(int fd, void *bytes, size_t size, off_t offset)
{
    script.reads++;
    script.bytes_read += (int64_t)size;
    return pread(fd, bytes, size, offset);
}

static ssize_t scripted_pwrite(int fd, const void *bytes, size_t size, off_t offset)
{
    script.writes++;
    errno = ENOSPC;
    return script.is_full ? -1 : pwrite(fd, bytes, size, offset);
}

static ssize_t scripted_pwritev(int fd, const struct iovec *segments, int count, off_t offset)
{
    script.writes++;
    errno = ENOSPC;
    return script.is_full ? -1 : pwritev(fd, segments, count, offset);
}

static void configure(int64_t hold_size, bool is_atomic)
{
    nct_store_configure(script.store, &(struct nct_settings){.method = nct_adaptive_method,
                                                             .machine = nct_unknown_machine,
                                                             .buffer_size = {1 << 20, 1 << 20},
                                                             .sieve[NCT_READ] = true,
                                                             .hold_size = hold_size,
                                                             .is_atomic = is_atomic});
}

static int set_up(void **state)
{
    (void)state;
    memset(&script, 0, sizeof script);
    memset(model, 0, sizeof model);
    script.fd = scratch_file(model, 0);
    nct_os.fstatfs = remote_fstatfs;
    nct_os.open_ring = refused_ring;
    nct_os.pread = counted_pread;
    nct_os.pwrite = scripted_pwrite;
    nct_os.pwritev = scripted_pwritev;
    assert_int_equal(nct_store_new(&script.store), 0);
    assert_int_equal(nct_store_attach(script.store, script.fd), 0);
    configure(HOLD_SIZE, false);
    return 0;
}

static int tear_down(void **state)
{
    assert_int_equal(nct_store_close(script.store), 0);
    assert_file_is(script.fd, model, (size_t)script.size);
    close(script.fd);
    return restore_os(state);
}

static void change(int64_t offset, int64_t size)
{
    fill_random(model + offset, (size_t)size);
    script.size = nct_max(script.size, offset + size);
}

static void write_new_bytes(int64_t offset, int64_t size)
{
    change(offset, size);
    assert_int_equal(nct_store_move_range(script.store, NCT_WRITE, offset, model + offset, size),
                     size);
}

static void write_as_neighbour(int64_t offset, int64_t size)
{
    change(offset, size);
    assert_int_equal(pwrite(script.fd, model + offset, (size_t)size, offset), size);
}

static void check_read(int64_t offset, int64_t size)
{
    static char bytes[CAPACITY];
    int64_t count = nct_min(nct_max(script.size - offset, 0), size);

    assert_int_equal(nct_store_move_range(script.store, NCT_READ, offset, bytes, size), count);
    assert_memory_equal(bytes, model + offset, (size_t)count);
}

static void read_series(int64_t start, int64_t end, int64_t step)
{
    script.reads = 0;
    script.bytes_read = 0;
    for (int64_t offset = start; offset < end; offset += step)
        check_read(offset, CALL);
}

static void writes_in_any_order_are_joined(void **state)
{
    enum { CALLS = 2001, STEP = 7 }; /* which visits them all */

    (void)state;
    for (int64_t i = 0; i < CALLS; i++)
        write_new_bytes(i * STEP % CALLS * CALL, CALL);
    assert_int_equal(script.writes, 0);
    assert_int_equal(nct_store_flush(script.store), 0);
    assert_int_equal(script.writes, 1);

    const struct nct_stats stats = nct_store_count(script.store, NCT_WRITE);
    assert_int_equal(stats.count[NCT_CALLS], CALLS);
    assert_int_equal(stats.count[NCT_BYTES_MOVED], CALLS * CALL);
}

static void the_latest_of_overlapping_writes_counts(void **state)
{
    (void)state;
    seed_random(1);
    for (int round = 0; round < 200; round++) {
        for (int64_t calls = random_below(300); calls >= 0; calls--)
            write_new_bytes(random_below(3000), 1 + random_below(1 + random_below(400)));
        assert_int_equal(nct_store_flush(script.store), 0);
        assert_file_is(script.fd, model, (size_t)script.size);
    }
}

static void no_more_than_the_hint_is_held(void **state)
{
    (void)state;
    for (int64_t offset = 0; offset + CALL <= CAPACITY; offset += CALL) {
        write_new_bytes(offset, CALL);
        if (offset % (100 * CALL) == 0)
            assert_in_range(script.size - lseek(script.fd, 0, SEEK_END), 1, HOLD_SIZE);
    }
    assert_in_range(script.writes, 3, 8);
}

static void after_an_error_all_is_still_held(void **state)
{
    char bytes[CALL] = "";

    (void)state;
    write_new_bytes(500, CALL);
    write_new_bytes(450, CALL);
    script.is_full = true;
    assert_int_equal(nct_store_sync(script.store), -ENOSPC);
    assert_error_says("held");
    assert_int_equal(nct_store_move_range(script.store, NCT_READ, 500, bytes, CALL), -ENOSPC);
    write_new_bytes(470, 10);
    write_new_bytes(600, CALL);
    script.is_full = false;
}

static void a_read_before_held_bytes_finds_zeros(void **state)
{
    (void)state;
    write_new_bytes(5000, CALL);
    check_read(100, CALL);
}

static void series_of_reads_take_few_requests(void **state)
{
    (void)state;
    write_as_neighbour(0, CAPACITY - 5000);
    read_series(0, CAPACITY - 4900, CALL);
    assert_in_range(script.reads, 1, 30);
    read_series(50, CAPACITY - CALL, 3 * CALL);
    assert_in_range(script.reads, 1, 60);
}

static void reads_at_random_fetch_little_in_vain(void **state)
{
    enum { CALLS = 2000 };

    (void)state;
    seed_random(2);
    write_as_neighbour(0, CAPACITY);
    for (int i = 0; i < CALLS; i++)
        check_read(random_below(CAPACITY - CALL), CALL);
    assert_in_range(script.reads, 1, CALLS + 10);
    assert_in_range(script.bytes_read, 1, 3 * CALLS * CALL);
}

static void records_that_are_updated_in_turn_keep_the_buffer(void **state)
{
    (void)state;
    write_as_neighbour(0, 500000);
    for (int64_t offset = 0; offset < 500000; offset += CALL) {
        check_read(offset, CALL);
        write_new_bytes(offset, CALL);
    }
    assert_in_range(script.reads, 1, 10);
    read_series(400000, 500000, CALL);
}

static void a_flush_shows_a_neighbours_writes(void **state)
{
    (void)state;
    write_as_neighbour(0, 100000);
    read_series(0, 1000, CALL);
    write_as_neighbour(1000, 5000);
    assert_int_equal(nct_store_flush(script.store), 0);
    read_series(1000, 10000, CALL);
}

static void atomic_mode_neither_holds_nor_reads_ahead(void **state)
{
    (void)state;
    configure(HOLD_SIZE, true);
    for (int64_t i = 0; i < 100; i++)
        write_new_bytes(i * CALL, CALL);
    read_series(0, 100 * CALL, CALL);
    assert_int_equal(script.writes, 100);
    assert_int_equal(script.reads, 100);
}

static void series_of_all_kinds_follow_the_model(void **state)
{
    enum { RANGE = 300000 };

    (void)state;
    seed_random(3);
    configure(20000, false);
    for (int round = 0; round < 600; round++) {
        int64_t size = 1 + random_below(300), offset = random_below(RANGE);
        int64_t step = size + random_below(2) * random_below(2000), writes = random_below(4);

        for (int64_t calls = random_below(60); calls > 0; calls--, offset += step) {
            if (writes < 3)
                check_read(offset, size);
            if (writes == 3 || random_below(20) < writes)
                write_new_bytes(nct_max(offset + random_below(3) * (random_below(4000) - 2000), 0),
                                size);
        }
    }
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(writes_in_any_order_are_joined),
        TEST(the_latest_of_overlapping_writes_counts),
        TEST(no_more_than_the_hint_is_held),
        TEST(after_an_error_all_is_still_held),
        TEST(a_read_before_held_bytes_finds_zeros),
        TEST(series_of_reads_take_few_requests),
        TEST(reads_at_random_fetch_little_in_vain),
        TEST(records_that_are_updated_in_turn_keep_the_buffer),
        TEST(a_flush_shows_a_neighbours_writes),
        TEST(atomic_mode_neither_holds_nor_reads_ahead),
        TEST(series_of_all_kinds_follow_the_model),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
