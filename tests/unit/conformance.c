/* The invariants of store/store.h, against a flat model. */
#include "tests/unit/conformance.h"

#include "nct/plan/method.h"

enum { ACTIONS = 300, UNTOUCHED = 0x5a };

static const struct store_kind *kind;
static struct flat_file model;
static struct change change;

static struct nct_store *open_store(bool writable)
{
    const struct nct_settings settings = {.method = nct_adaptive_method,
                                          .machine = nct_unknown_machine,
                                          .buffer_size = {1 << 16, 1 << 16},
                                          .sieve[NCT_READ] = true,
                                          .among_other_opens = true,
                                          .hold_size = kind->hold_size};
    struct nct_store *store = kind->open(writable);

    nct_store_configure(store, &settings);
    assert_int_equal(nct_store_join(store, &nct_alone, true), 0);
    return store;
}

static void close_store(struct nct_store *store)
{
    nct_store_leave(store, &nct_alone);
    assert_int_equal(nct_store_close(store), 0);
}

static int set_up(void **state)
{
    if (enter_scratch(state) != 0)
        return -1;
    memset(&model, 0, sizeof model);
    kind->create(kind);
    *state = open_store(true);
    return 0;
}

/* Whatever a test has done is still there after the close. */
static int tear_down(void **state)
{
    close_store(*state);
    struct nct_store *store = open_store(false);
    assert_holds(store, &model);
    close_store(store);
    kind->remove();
    return leave_scratch(state);
}

static void write_blocks(struct nct_store *store)
{
    draw_blocks(&change, CAPACITY);
    assert_int_equal(move_blocks(store, NCT_WRITE, &change), change.size * change.count);
    apply_change(&model, &change);
}

static void write_text(struct nct_store *store, int64_t offset, const char *text)
{
    int64_t size = (int64_t)strlen(text);

    assert_int_equal(nct_store_move_range(store, NCT_WRITE, offset, text, size), size);
    memcpy(model.bytes + offset, text, (size_t)size);
    model.size = nct_max(model.size, offset + size);
}

static void resize(struct nct_store *store, int64_t size)
{
    assert_int_equal(set_size(store, size), 0);
    apply_change(&model, &(struct change){.offset = size});
}

/* The bytes before the end of the file arrive, and the rest of the buffer stays as it was. */
static void check_blocks(struct nct_store *store)
{
    int64_t wanted = 0;

    draw_blocks(&change, CAPACITY);
    memset(change.bytes, UNTOUCHED, sizeof change.bytes);
    int64_t got = move_blocks(store, NCT_READ, &change);
    for (int64_t i = 0; i < change.size * change.count; i++) {
        int64_t offset = change.offset + i / change.size * change.stride + i % change.size;

        wanted += offset < model.size;
        assert_int_equal(change.bytes[i], offset < model.size ? model.bytes[offset] : UNTOUCHED);
    }
    assert_int_equal(got, wanted);
}

static void starts_empty(void **state)
{
    assert_int_equal(nct_store_size(*state, INT64_MAX), 0);
    assert_int_equal(nct_store_move_range(*state, NCT_READ, 0, change.bytes, 100), 0);
    assert_int_equal(nct_store_move_range(*state, NCT_WRITE, 5000, change.bytes, 0), 0);
    assert_int_equal(nct_store_size(*state, INT64_MAX), 0);
}

static void follows_the_model(void **state)
{
    for (int i = 0; i < ACTIONS; i++) {
        int64_t action = random_below(20);

        if (action == 0)
            resize(*state, random_below(CAPACITY));
        else if (action == 1)
            assert_int_equal(nct_store_sync(*state), 0);
        else if (action < 10)
            write_blocks(*state);
        else
            check_blocks(*state);
        assert_int_equal(nct_store_size(*state, INT64_MAX), model.size);
    }
}

static void reads_zeros_where_nobody_has_written(void **state)
{
    write_text(*state, 70000, "far");
    memset(change.bytes, UNTOUCHED, 100);
    assert_int_equal(nct_store_move_range(*state, NCT_READ, 30000, change.bytes, 100), 100);
    assert_memory_equal(change.bytes, model.bytes + 30000, 100);
    assert_holds(*state, &model);
}

static void forgets_what_it_has_cut_off(void **state)
{
    write_text(*state, 1000, "this end goes");
    resize(*state, 1004);
    resize(*state, 2000);
    assert_holds(*state, &model);
}

static void reserves_space_and_never_shrinks_for_that(void **state)
{
    write_text(*state, 1000, "kept");
    for (int64_t size = 10; size <= 100000; size *= 100) {
        assert_int_equal(
            nct_store_resize(*state, &(struct nct_resize){.group = &nct_alone, .size = size}), 0);
        model.size = nct_max(model.size, size);
        assert_holds(*state, &model);
    }
}

static void shows_its_writes_to_another_open(void **state)
{
    struct nct_store *other = open_store(false);

    for (int i = 0; i < 5; i++) {
        write_blocks(*state);
        if (kind->hold_size > 0)
            assert_int_equal(nct_store_flush(*state), 0);
        assert_false(nct_store_pending(*state, &(struct nct_request){0}).holds_writes);
        assert_holds(other, &model);
    }
    close_store(other);
}

static void never_holds_an_atomic_write(void **state)
{
    struct nct_store *other = open_store(false);
    struct nct_plain_request plain;

    write_text(*state, 0, "before");
    assert_int_equal(nct_plain_request_init(&plain, NCT_WRITE, 2, "atomic", 6), 0);
    plain.request.atomic = true;
    assert_int_equal(nct_store_transfer(*state, &plain.request), 6);
    model.size = snprintf(model.bytes, sizeof model.bytes, "beatomic");
    assert_holds(other, &model);
    close_store(other);
}

static void refuses_changes_when_it_is_open_for_reading(void **state)
{
    write_text(*state, 0, "kept");
    assert_int_equal(nct_store_flush(*state), 0);
    struct nct_store *reader = open_store(false);
    assert_int_equal(nct_store_move_range(reader, NCT_WRITE, 0, "lost", 4), -EBADF);
    assert_true(set_size(reader, 1) < 0);
    close_store(reader);
}

static void counts_its_calls(void **state)
{
    write_text(*state, 0, "12345");
    assert_int_equal(nct_store_move_range(*state, NCT_READ, 2, change.bytes, 100), 3);
    const struct nct_stats reads = nct_store_count(*state, NCT_READ);
    assert_int_equal(reads.count[NCT_CALLS], 1);
    assert_int_equal(reads.count[NCT_BYTES_ASKED], 100);
    assert_int_equal(reads.count[NCT_BYTES_MOVED], 3);
    assert_int_equal(nct_store_count(*state, NCT_WRITE).count[NCT_BYTES_MOVED], 5);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int run_conformance_tests(const struct store_kind *tested)
{
    const struct CMUnitTest tests[] = {
        TEST(starts_empty),
        TEST(follows_the_model),
        TEST(reads_zeros_where_nobody_has_written),
        TEST(forgets_what_it_has_cut_off),
        TEST(reserves_space_and_never_shrinks_for_that),
        TEST(shows_its_writes_to_another_open),
        TEST(never_holds_an_atomic_write),
        TEST(refuses_changes_when_it_is_open_for_reading),
        TEST(counts_its_calls),
    };

    kind = tested;
    print_message("The store: %s\n", kind->name);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
