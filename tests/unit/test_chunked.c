/* Chunked containers without MPI, against a flat model: any request, the hold, and faults. */
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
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
    assert_int_equal(
        nct_store_tiles(store)->ops->tiles->choose(
            nct_store_tiles(store),
            &(struct nct_array_choice){params, &store->anchor->settings, 1, true, NULL}),
        0);
}

static struct nct_array_store *arrays_of(struct nct_store *store)
{
    return (struct nct_array_store *)nct_store_tiles(store);
}

/* Any one, or NULL. */
static const struct nct_array *array_of(struct nct_store *store)
{
    const struct nct_map *map = &arrays_of(store)->map;

    return map->count ? &map->arrays[random_below(map->count)] : NULL;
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

    if (array && random_below(2)) {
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

/* ---- Many arrays ---- */

/* As MPI_File_set_view does it. */
static void see(struct nct_store *store, const struct nct_array_params *hints,
                const struct nct_array_params *seen)
{
    struct nct_store *tiles = nct_store_tiles(store);
    const struct nct_array_choice choice = {hints, &store->anchor->settings, 1, false, seen};

    assert_int_equal(nct_store_flush(store), 0);
    assert_int_equal(tiles->ops->tiles->choose(tiles, &choice), 0);
    assert_int_equal(tiles->ops->tiles->check(
                         tiles, &(struct nct_array_choice){&(struct nct_array_params){
                                                               .chunk_size = hints->chunk_size},
                                                           choice.settings, 1, false, NULL}),
                     0);
}

static void write_range(struct nct_store *store, int64_t offset, int64_t size)
{
    assert_int_equal(move(store, NCT_WRITE, offset, size), size);
    model_size = nct_max(model_size, offset + size);
}

/* Returns the array's end. */
static int64_t see_something(struct nct_store *store, const struct nct_array_params *hints,
                             int64_t offset)
{
    struct nct_array_params seen = draw_params();
    int64_t size = (int64_t)nct_params_step_size(&seen);

    seen = (struct nct_array_params){
        .sizes = seen.sizes, .item = seen.item, .offset = offset, .is_single = random_below(2)};
    seen.type = nct_item_type_of(NCT_SIGNED, seen.item, random_below(2));
    seen.sizes.count *= random_below(6) > 0;
    see(store, hints, &seen);
    if (offset + size <= CAPACITY && random_below(4)) {
        fill_random(model + offset, (size_t)size);
        write_range(store, offset, size);
    }
    return offset + size;
}

static char *put_word(char *at, int64_t number)
{
    for (int shift = 24; shift >= 0; shift -= 8)
        *at++ = (char)(number >> shift);
    return at;
}

static char *put_words(char *at, const int64_t *numbers, int count)
{
    for (int i = 0; i < count; i++)
        at = put_word(at, numbers[i]);
    return at;
}

#define PUT(at, ...) \
    put_words(at, (int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t))

/* CDF-1, with the record's dimension, three others, and variables of bytes, shorts and ints. */
static void write_netcdf_header(struct nct_store *store)
{
    const int64_t lengths[] = {0, 1 + random_below(40), 1 + random_below(40), 1 + random_below(5)};
    int64_t count = 1 + random_below(6), fixed = random_below(count + 1), begin = 512;
    char *at = PUT(model, 0x43444601, 0, 10, 4);

    for (int i = 0; i < 4; i++)
        at = PUT(at, 1, ('a' + i) << 24, lengths[i]);
    at = PUT(at, 0, 0, 11, count);
    for (int i = 0; i < count; i++) {
        int64_t dimensions = random_below(4), kind = random_below(3), size = 1 << kind;

        at = PUT(at, 1, ('A' + i) << 24, dimensions + (i >= fixed));
        for (int id = i < fixed; id <= dimensions; id++) {
            at = put_word(at, id);
            size *= id ? lengths[id] : 1;
        }
        size = nct_divide_up(size, 4) * 4;
        at = PUT(at, 0, 0, kind ? 2 + kind : 1, size, begin);
        begin += size;
    }
    write_range(store, 0, at - model);
}

static int64_t model_item(const struct nct_array *array, int64_t offset)
{
    int64_t size = array->spec.item;
    bool is_big_endian = array->spec.type % 2 == 0;
    uint64_t bits = 0;

    for (int64_t i = 0; i < size; i++)
        bits = bits << 8 | (unsigned char)model[offset + (is_big_endian ? i : size - 1 - i)];
    return (int64_t)(bits << (64 - 8 * size)) >> (64 - 8 * size);
}

struct census {
    int64_t chunks, known;
};

static int check_summary(struct nct_array_store *self, struct nct_array_chunk *chunk, void *context)
{
    const struct nct_array *array = chunk->array;
    struct census *census = context;
    long double least = INFINITY, most = -INFINITY, sum = 0, scale = 0;

    (void)self;
    census->chunks += chunk->number >= 0;
    census->known += chunk->is_known;
    for (int64_t i = 0; chunk->is_known && i < chunk->items; i++) {
        int64_t offset = array->spec.offset, rest = i;

        for (int axis = array->axes - 2; axis >= 0; rest /= chunk->box.spans[axis--].block)
            offset += (chunk->box.spans[axis].start + rest % chunk->box.spans[axis].block) *
                      array->pitch[axis];
        if (offset + 8 > CAPACITY)
            return 0;
        long double value = (long double)model_item(array, offset);
        least = value < least ? value : least;
        most = value > most ? value : most;
        sum += value;
        scale += value < 0 ? -value : value;
    }
    if (chunk->is_known) {
        const struct nct_values *values = &chunk->values;
        long double slack = array->spec.item == 8 ? 4096 : 0;

        assert_true(values->least <= least && values->least >= least - slack);
        assert_true(values->most >= most && values->most <= most + slack);
        assert_true(values->sum >= sum - scale * 1e-12 && values->sum <= sum + scale * 1e-12);
    }
    return 0;
}

/* Each summary that a new reader is given must be that of the model's bytes. */
static struct census check_summaries(void)
{
    struct census census = {0};
    struct nct_store *reader;

    assert_int_equal(nct_store_open("file", false, &reader), 0);
    struct nct_array_store *self = arrays_of(reader);
    for (int i = 0; i < self->map.count; i++)
        assert_int_equal(
            nct_chunks_visit(self, &self->map.arrays[i], model_size, check_summary, &census), 0);
    assert_int_equal(nct_store_close(reader), 0);
    return census;
}

static struct nct_store *join(struct nct_store *store)
{
    assert_int_equal(nct_store_join(store, &nct_alone, true), 0);
    return store;
}

static void arrays_come_and_go_and_no_byte_or_summary_is_wrong(void **state)
{
    int64_t arrays = 0, fields = 0, known = 0, spread = 0;

    (void)state;
    for (uint64_t seed = 0; seed < 250; seed++) {
        seed_random(seed);
        const struct nct_array_params hints = {.chunk_size = 20 + random_below(1500),
                                               .order = random_below(2) * random_below(3)};
        int64_t hold_size = random_below(4) / 3 * random_below(300000), end = 0;
        struct nct_store *store =
            join(create(1 + (int)random_below(2) * (int)random_below(4), hold_size));
        struct nct_store *reader;

        assert_int_equal(nct_store_open("file", false, &reader), 0);
        see(store, &hints, NULL);
        for (int step = 0; step < 20; step++) {
            int64_t deed = step == 0 && seed % 3 == 0 ? 0 : 1 + random_below(20);

            if (deed == 0 || (deed == 1 && seed % 3 == 0)) {
                write_netcdf_header(store);
            } else if (deed < 11) {
                int64_t offsets[] = {end, end + 4, model_size, random_below(CAPACITY)};
                end = see_something(store, &hints, offsets[random_below(4)] % CAPACITY);
            } else if (deed == 11) {
                resize(store);
            } else if (deed == 12) {
                assert_int_equal(set_size(store, 0), 0);
                memset(model, 0, sizeof model);
                model_size = end = 0;
            } else if (deed == 13) {
                assert_int_equal(nct_store_close(store), 0);
                known += check_summaries().known;
                store = join(open_with(hold_size, random_below(2)));
                see(store, &hints, NULL);
            } else {
                transfer_something(store, random_below(2) ? NCT_WRITE : NCT_READ);
            }
        }
        for (int i = 0; i < arrays_of(store)->map.count; i++, arrays++) {
            fields += arrays_of(store)->map.arrays[i].spec.record > 0;
            spread += !arrays_of(store)->map.arrays[i].spec.is_packed;
        }
        assert_int_equal(nct_store_close(store), 0);
        known += check_summaries().known;
        expect_model(reader);
        destroy(reader);
    }
    assert_true(arrays > 300 && fields > 40 && spread > 40 && known > 2000);
}

static const struct nct_array_params numbers = {
    .sizes = {2, {64, 64}}, .item = 4, .type = NCT_ITEM_INT32, .is_single = true};
enum { NUMBERS_SIZE = 64 * 64 * 4, NUMBERS_CHUNKS = 16 };

static struct nct_store *create_numbers(void)
{
    struct nct_store *store = join(create(1, 0));

    see(store, &(struct nct_array_params){.chunk_size = 1024}, &numbers);
    fill_random(model, NUMBERS_SIZE);
    write_range(store, 0, NUMBERS_SIZE);
    return store;
}

static void overwrite(struct nct_store *store, int64_t offset)
{
    memcpy(model + offset, &(int32_t){INT32_MAX}, 4);
    write_range(store, offset, 4);
}

static void a_chunk_is_read_back_only_if_it_was_not_written_once(void **state)
{
    struct nct_store *store = create_numbers();

    (void)state;
    overwrite(store, 400);
    assert_int_equal(check_summaries().known, 0);
    nct_store_leave(store, &nct_alone);
    assert_int_equal(nct_store_count(store, NCT_READ).count[NCT_FILE_BYTES_READ], 1024);
    assert_int_equal(nct_store_close(store), 0);
    assert_int_equal(check_summaries().known, NUMBERS_CHUNKS);
    destroy(open_with(0, false));
}

static void writers_that_overlap_die_or_take_no_locks_leave_no_wrong_summary(void **state)
{
    struct nct_store *first = create_numbers(), *second = join(open_with(0, false));
    int status;

    (void)state;
    overwrite(second, 0);
    assert_int_equal(nct_store_close(second) | nct_store_close(first), 0);
    assert_int_equal(check_summaries().known, NUMBERS_CHUNKS);

    first = join(open_with(0, false));
    overwrite(second = join(open_with(0, false)), 8000);
    assert_int_equal(nct_store_close(second) | nct_store_close(first), 0);
    assert_int_equal(check_summaries().known, NUMBERS_CHUNKS - 1);

    memcpy(model + 16000, &(int32_t){INT32_MAX}, 4);
    if (fork() == 0) {
        overwrite(join(open_with(0, false)), 16000);
        _exit(0);
    }
    assert_true(wait(&status) > 0 && status == 0);
    assert_int_equal(check_summaries().known, 0);
    overwrite(first = join(open_with(0, false)), 4);
    assert_int_equal(nct_store_close(first), 0);
    assert_int_equal(check_summaries().known, 1);

    assert_int_equal(nct_store_join(first = open_with(0, false), &nct_alone, false), 0);
    overwrite(first, 8);
    assert_int_equal(check_summaries().known, 0);
    destroy(first);
}

static void no_array_is_added_under_another_writer(void **state)
{
    struct nct_store *chooser = create_numbers(), *other = join(open_with(1 << 20, false));
    struct nct_array_params next = numbers;

    (void)state;
    next.offset = NUMBERS_SIZE;
    overwrite(other, NUMBERS_SIZE + 5000); /* it is held, so the range looks blank */
    see(chooser, &(struct nct_array_params){.chunk_size = 1024}, &next);
    assert_int_equal(arrays_of(chooser)->map.count, 1);
    assert_int_equal(nct_store_sync(other), 0);
    next.offset = 2 * NUMBERS_SIZE;
    see(chooser, &(struct nct_array_params){.chunk_size = 1024}, &next);
    assert_int_equal(arrays_of(chooser)->map.count, 2);
    overwrite(other, 2 * NUMBERS_SIZE + 5000);
    assert_int_equal(nct_store_close(other), 0);
    expect_model(chooser);
    destroy(chooser);
}

static void any_header_is_refused_or_harmless(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 30; seed++) {
        seed_random(seed);
        struct nct_store *store = create(1 + (int)random_below(3), 0);

        write_netcdf_header(store);
        for (int round = 0; round < 40; round++) {
            int64_t at = 4 + random_below(model_size - 4);
            char old = model[at];

            model[at] = (char)(random_below(2) ? random_below(6) : random_below(256));
            write_range(store, 0, model_size);
            model[at] = old;
        }
        write_range(store, 0, model_size);
        transfer_something(store, NCT_WRITE);
        expect_model(store);
        destroy(store);
    }
}

/* ---- One array ---- */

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
        TEST(arrays_come_and_go_and_no_byte_or_summary_is_wrong),
        TEST(a_chunk_is_read_back_only_if_it_was_not_written_once),
        TEST(writers_that_overlap_die_or_take_no_locks_leave_no_wrong_summary),
        TEST(no_array_is_added_under_another_writer),
        TEST(any_header_is_refused_or_harmless),
        TEST(held_steps_are_written_once_and_a_history_is_read_in_runs),
        TEST(a_flush_leaves_what_another_writer_put_between),
        TEST(what_cannot_be_stored_stays_held),
        TEST(a_writer_follows_an_array_that_another_has_chosen),
        TEST(opening_takes_no_more_memory_for_a_million_chunks),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
