/* Chunked containers without MPI, against a flat model: any request, the hold, and faults. */
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arith.h"
#include "store/array/array.h"
#include "store/stack/stack.h"
#include "tests/unit/support.h"

enum { CAPACITY = 1 << 19 };

static char scratch[32], model[CAPACITY], memory[2 * CAPACITY], expected[2 * CAPACITY];
static int64_t model_size;

static int enter_scratch(void **state)
{
    (void)state;
    snprintf(scratch, sizeof scratch, "/tmp/nct-test-XXXXXX");
    return !mkdtemp(scratch) || chdir(scratch);
}

static int skip_sync(int fd)
{
    (void)fd;
    return 0;
}

/* It fails if anything is left. */
static int leave_scratch(void **state)
{
    restore_os(state);
    return chdir("/") || rmdir(scratch);
}

static struct nct_store *open_with(int64_t hold_size, bool sieves)
{
    struct nct_store *store;

    assert_int_equal(nct_store_open("file", true, &store), 0);
    struct nct_settings settings = store->anchor->settings;
    settings.hold_size = hold_size;
    settings.sieve[NCT_WRITE] = sieves;
    nct_store_configure(store, &settings);
    return store;
}

static struct nct_store *create(int data_files, int64_t hold_size)
{
    const struct nct_placement placement = {
        .choice.kind = &nct_chunked_dist, .servers = data_files, .first_server = -1};

    nct_os.sync = skip_sync;
    memset(model, 0, sizeof model);
    model_size = 0;
    assert_int_equal(nct_store_create(&nct_alone, "file", &placement, NULL), 0);
    return open_with(hold_size, random_below(2));
}

static void choose(struct nct_store *store, const struct nct_array_params *params)
{
    assert_int_equal(nct_store_tiles(store)->ops->tiles->choose(
                         nct_store_tiles(store),
                         &(struct nct_array_choice){params, &store->anchor->settings, 1, true}),
                     0);
}

static const struct nct_array *array_of(struct nct_store *store)
{
    return &((struct nct_array_store *)nct_store_tiles(store))->array;
}

static void destroy(struct nct_store *store)
{
    assert_int_equal(nct_store_close(store), 0);
    assert_int_equal(nct_store_remove(&nct_alone, "file", NULL), 0);
}

/* Blocks in a shape, and the offset of each of their bytes. */
struct side {
    struct nct_shape *shape;
    struct nct_layout layout;
    int64_t length, offsets[CAPACITY];
};

static void add_blocks(struct side *side, int64_t offset, int64_t count, int64_t stride,
                       int64_t size)
{
    while (count > 0 && (offset + (count - 1) * stride + size > CAPACITY ||
                         side->length + count * size > CAPACITY))
        count--;
    assert_int_equal(nct_shape_append_blocks(side->shape, offset, count, stride, size), 0);
    for (int64_t i = 0; i < count * size; i++)
        side->offsets[side->length++] = offset + i / size * stride + i % size;
}

/* Runs of indices along each axis, as a darray has them. */
static void add_hyperslab(struct side *side, const struct nct_array *array,
                          const struct nct_span *spans, int axis, int64_t offset)
{
    const struct nct_span *span = &spans[axis];
    int64_t pitch = array->pitch[axis];

    if (axis == array->axes - 2) {
        add_blocks(side, offset + span->start * pitch, span->count, span->step * pitch,
                   span->block * pitch);
        return;
    }
    for (int64_t i = 0; i < span->count * span->block; i++)
        add_hyperslab(side, array, spans, axis + 1,
                      offset +
                          (span->start + i / span->block * span->step + i % span->block) * pitch);
}

static void draw_file_side(struct side *side, const struct nct_array *array, bool may_overlap)
{
    struct nct_span spans[NCT_MOST_AXES] = {0};

    if (nct_array_is_known(array) && random_below(2)) {
        for (int axis = 0; axis < array->axes - 1; axis++) {
            int64_t size = axis ? array->size[axis] : 6,
                    start = random_below(2) * random_below(size);
            int64_t block = 1 + random_below(size - start), step = block + random_below(3);
            spans[axis] = (struct nct_span){
                start, block, 1 + random_below((size - start - block) / step + 1), step, 0, 0};
        }
        add_hyperslab(side, array, spans, 0, array->spec.offset + random_below(8) / 7);
        return;
    }
    for (int64_t runs = 1 + random_below(4), offset = random_below(20000); runs > 0; runs--) {
        int64_t size = 1 + random_below(1 << random_below(14)), count = 1 + random_below(20);
        int64_t stride =
            may_overlap ? random_below(2 * size) : size + random_below(2) * random_below(500);
        add_blocks(side, offset, count, stride, size);
        offset += (count - 1) * stride + (may_overlap ? 0 : size) + random_below(100);
    }
}

static void draw_memory_side(struct side *side, int64_t length)
{
    int64_t size = random_below(2) ? length : 1 + random_below(1 << random_below(8));
    int64_t hole = random_below(nct_min(size, 9));

    assert_int_equal(
        nct_shape_append_blocks(side->shape, 0, nct_divide_up(length, size), size + hole, size), 0);
    for (int64_t i = 0; i < length; i++)
        side->offsets[i] = i / size * (size + hole) + i % size;
}

static void finish(struct side *side)
{
    nct_shape_finish(side->shape);
    assert_int_equal(nct_layout_repeat(&side->layout, side->shape, 0, 0, 1), 0);
}

static void transfer_something(struct nct_store *store, nct_direction direction)
{
    static struct side file, buffer;
    int64_t moved = 0;

    file.length = 0;
    assert_int_equal(nct_shape_create(&file.shape) | nct_shape_create(&buffer.shape), 0);
    draw_file_side(&file, array_of(store), direction == NCT_READ && !random_below(4));
    draw_memory_side(&buffer, nct_max(file.length, 1));
    finish(&file);
    finish(&buffer);
    size_t span = (size_t)buffer.offsets[nct_max(file.length, 1) - 1] + 1;
    fill_random(memory, span);
    memcpy(expected, memory, span);
    for (; moved < file.length && (direction == NCT_WRITE || file.offsets[moved] < model_size);
         moved++) {
        if (direction == NCT_READ)
            expected[buffer.offsets[moved]] = model[file.offsets[moved]];
        else
            model[file.offsets[moved]] = memory[buffer.offsets[moved]];
        model_size = nct_max(model_size, file.offsets[moved] + 1);
    }
    assert_int_equal(nct_store_transfer(store, &(struct nct_request){direction, &file.layout, 0,
                                                                     file.length, &buffer.layout,
                                                                     .address = (uintptr_t)memory}),
                     moved);
    assert_memory_equal(memory, expected, span);
    nct_shape_release(file.shape);
    nct_shape_release(buffer.shape);
}

static int64_t move(struct nct_store *store, nct_direction direction, int64_t offset, int64_t size)
{
    struct nct_layout in_file, in_memory;

    assert_int_equal(
        nct_layout_block(&in_file, offset, size) | nct_layout_block(&in_memory, 0, size), 0);
    return nct_store_transfer(
        store, &(struct nct_request){
                   direction, &in_file, 0, size, &in_memory,
                   .address = (uintptr_t)(direction == NCT_READ ? memory : model + offset)});
}

static void expect_model(struct nct_store *store)
{
    assert_int_equal(nct_store_size(store, INT64_MAX), model_size);
    assert_int_equal(move(store, NCT_READ, 0, CAPACITY), model_size);
    assert_memory_equal(memory, model, (size_t)model_size);
}

static struct nct_array_params draw_params(void)
{
    struct nct_array_params params = {.item = 1 + random_below(8),
                                      .offset = random_below(2) * random_below(5000),
                                      .steps = random_below(4),
                                      .order = random_below(NCT_CHUNK_ORDERS)};
    int count = 1 + (int)random_below(6);

    params.sizes.count = count;
    params.shape.count = random_below(4) ? count : 0;
    params.chunk_size = 100 + random_below(3000);
    for (int i = 0; i < count; i++) {
        params.sizes.at[i] = 1 + random_below(count > 3 ? 5 : 60 / count);
        params.shape.at[i] = params.sizes.at[i] / 4 + 1 + random_below(params.sizes.at[i]) / 2;
    }
    return params;
}

static void resize(struct nct_store *store)
{
    int64_t size = random_below(model_size + 1000) % CAPACITY;

    assert_int_equal(set_size(store, size), 0);
    memset(model + size, 0, (size_t)(CAPACITY - size));
    model_size = size;
}

static void any_requests_leave_what_a_flat_file_would_have(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 300; seed++) {
        seed_random(seed);
        const struct nct_array_params params = draw_params();
        int64_t hold_size = random_below(2) * random_below(300000),
                chosen_at = random_below(4) / 3 * 2;
        struct nct_store *store = create(1 + (int)random_below(5), hold_size);

        for (int step = 0; step < 16; step++) {
            if (step == chosen_at)
                choose(store, &params);
            if (random_below(8) == 0)
                resize(store);
            transfer_something(store, random_below(3) ? NCT_WRITE : NCT_READ);
            assert_int_equal(nct_store_size(store, INT64_MAX), model_size);
        }
        assert_int_equal(nct_store_close(store), 0);
        expect_model(store = open_with(0, false));
        destroy(store);
    }
}

static const struct nct_array_params field = {
    .sizes = {2, {32, 32}}, .shape = {2, {16, 16}}, .item = 8, .steps = 8};
enum { STEP = 32 * 32 * 8 };

static void write_steps(struct nct_store *store, int steps)
{
    for (; steps > 0; steps--, model_size += STEP) {
        fill_random(model + model_size, STEP);
        assert_int_equal(move(store, NCT_WRITE, model_size, STEP), STEP);
    }
}

static void held_steps_are_written_once_and_a_history_is_read_in_runs(void **state)
{
    struct nct_store *store = create(1, 10 * STEP);
    struct nct_layout history, packed;
    struct nct_stats work;

    (void)state;
    choose(store, &field);
    write_steps(store, 32);
    assert_int_equal(nct_store_sync(store), 0);
    work = nct_store_count(store, NCT_WRITE);
    assert_int_equal(work.count[NCT_FILE_BYTES_WRITTEN], 32 * STEP);
    assert_int_equal(work.count[NCT_FILE_BYTES_READ], 0);
    assert_int_equal(work.count[NCT_SYSTEM_CALLS], 4);

    struct nct_shape *point;
    assert_int_equal(nct_shape_create(&point) | nct_shape_append_blocks(point, 800, 32, STEP, 8),
                     0);
    nct_shape_finish(point);
    assert_int_equal(
        nct_layout_repeat(&history, point, 0, 0, 1) | nct_layout_block(&packed, 0, 256), 0);
    assert_int_equal(
        nct_store_transfer(store, &(struct nct_request){NCT_READ, &history, 0, 256, &packed,
                                                        .address = (uintptr_t)memory}),
        256);
    work = nct_store_count(store, NCT_READ);
    assert_in_range(work.count[NCT_SYSTEM_CALLS], 1, 4);
    nct_shape_release(point);
    destroy(store);
}

static void a_flush_leaves_what_another_writer_put_between(void **state)
{
    struct nct_store *holder = create(2, 10 * STEP), *other;

    (void)state;
    choose(holder, &field);
    other = open_with(0, false);
    for (int step = 0; step < 6; step++)
        write_steps(step % 2 ? other : holder, 1);
    assert_int_equal(nct_store_close(holder), 0);
    expect_model(other);
    destroy(other);
}

static ssize_t full_disk(int fd, const void *data, size_t size, off_t offset)
{
    (void)fd, (void)data, (void)size, (void)offset;
    errno = ENOSPC;
    return -1;
}

static void what_cannot_be_stored_stays_held(void **state)
{
    struct nct_store *store = create(1, 10 * STEP);

    choose(store, &field);
    write_steps(store, 8);
    nct_os.pwrite = full_disk;
    assert_int_equal(move(store, NCT_READ, 0, 1), -ENOSPC);
    assert_int_equal(nct_store_sync(store), -ENOSPC);
    assert_error_says("writes that are held");
    restore_os(state);
    assert_int_equal(nct_store_close(store), 0);
    expect_model(store = open_with(0, false));
    destroy(store);
}

static void a_writer_follows_an_array_that_another_has_chosen(void **state)
{
    struct nct_store *early = create(2, 0), *chooser = open_with(0, false);

    (void)state;
    write_steps(early, 1);
    choose(chooser, &field);
    assert_int_equal(array_of(chooser)->spec.offset, STEP);
    write_steps(early, 2);
    expect_model(chooser);
    assert_int_equal(nct_store_close(chooser), 0);
    destroy(early);
}

static int64_t allocated;

static void *count_allocation(void *old, size_t size)
{
    allocated += (int64_t)size;
    return realloc(old, size);
}

static int64_t cost_of_opening(int64_t chunks)
{
    struct nct_store *store = create(4, 0);

    choose(store, &(struct nct_array_params){
                      .sizes = {2, {chunks / 10, 1000}}, .shape = {2, {1, 100}}, .item = 8});
    assert_int_equal(array_of(store)->chunks_per_slab, chunks);
    assert_int_equal(set_size(store, chunks * 800), 0);
    assert_int_equal(nct_store_close(store), 0);
    allocated = 0;
    nct_os.realloc = count_allocation;
    store = open_with(0, false);
    int64_t cost = allocated;
    destroy(store);
    return cost;
}

static void opening_takes_no_more_memory_for_a_million_chunks(void **state)
{
    (void)state;
    assert_int_equal(cost_of_opening(1000000), cost_of_opening(10));
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, enter_scratch, leave_scratch)
    const struct CMUnitTest tests[] = {
        TEST(any_requests_leave_what_a_flat_file_would_have),
        TEST(held_steps_are_written_once_and_a_history_is_read_in_runs),
        TEST(a_flush_leaves_what_another_writer_put_between),
        TEST(what_cannot_be_stored_stays_held),
        TEST(a_writer_follows_an_array_that_another_has_chosen),
        TEST(opening_takes_no_more_memory_for_a_million_chunks),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
