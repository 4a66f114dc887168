/* The geometry of chunked arrays: placement, the choice of chunks, and the stored record. */
#define _GNU_SOURCE
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/checksum.h"
#include "store/array/map.h"
#include "store/piece.h"
#include "store/placement/placement.h"
#include "tests/unit/support.h"

static struct nct_array design(struct nct_array_params params, int data_files, double hold_size)
{
    struct nct_array_spec spec;
    struct nct_array array;

    assert_int_equal(nct_array_design(&spec, &params,
                                      &(struct nct_array_setting){data_files, 2475000, hold_size}),
                     0);
    assert_int_equal(nct_array_init(&array, &spec, data_files), 0);
    return array;
}

/* A grid with a chunk for each byte. */
static struct nct_array grid_of(struct nct_extents sizes, enum nct_chunk_order order,
                                int data_files)
{
    struct nct_array_params params = {.sizes = sizes, .shape = sizes, .item = 1, .order = order};

    for (int i = 0; i < sizes.count; i++)
        params.shape.at[i] = 1;
    return design(params, data_files, 0);
}

static int64_t place(const struct nct_array *array, int64_t number, int *data_file, int64_t *chunk)
{
    int64_t offset;

    for (int axis = array->axes - 2; axis > 0; number /= array->grid[axis--])
        chunk[axis] = number % array->grid[axis];
    chunk[0] = number;
    assert_int_equal(nct_array_place(array, chunk, data_file, &offset), 0);
    return offset;
}

static void each_data_file_has_its_chunks_once_and_without_gaps(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 300; seed++) {
        struct nct_extents sizes = {0};
        int64_t chunk[NCT_MOST_AXES] = {0}, counts[20] = {0};
        static bool taken[20][4000];
        int data_file;

        seed_random(seed);
        for (int64_t left = 1 + random_below(4); left > 0; left--)
            sizes.at[sizes.count++] = 1 + random_below(6);
        int data_files = 1 + (int)random_below(20);
        struct nct_array array = grid_of(sizes, seed % NCT_CHUNK_ORDERS, data_files);
        memset(taken, 0, sizeof taken);
        for (int64_t number = 0; number < 3 * array.chunks_per_slab; number++) {
            int64_t slot = place(&array, number, &data_file, chunk);
            assert_in_range(slot, 0, nct_array_room(&array, data_file, number + 1) - 1);
            assert_false(taken[data_file][slot]);
            taken[data_file][slot] = true;
            counts[data_file]++;
        }
        for (int i = 0; i < data_files; i++)
            assert_int_equal(counts[i], nct_array_room(&array, i, 3 * array.chunks_per_slab));
        nct_array_free(&array);
    }
}

static void the_hilbert_curve_steps_to_a_neighbour(void **state)
{
    static const struct nct_extents grids[] = {
        {2, {32, 32}}, {3, {16, 16, 16}}, {5, {4, 4, 4, 4, 4}}};
    static int64_t path[4096][NCT_MOST_AXES];

    (void)state;
    for (size_t g = 0; g < COUNT(grids); g++) {
        struct nct_array array = grid_of(grids[g], NCT_HILBERT, 1);
        int64_t chunk[NCT_MOST_AXES] = {0};
        int data_file;
        for (int64_t number = 0; number < array.chunks_per_slab; number++)
            memcpy(path[place(&array, number, &data_file, chunk)], chunk, sizeof chunk);
        for (int64_t rank = 1; rank < array.chunks_per_slab; rank++) {
            int64_t distance = 0;
            for (int axis = 0; axis < array.axes; axis++)
                distance += llabs(path[rank][axis] - path[rank - 1][axis]);
            assert_int_equal(distance, 1);
        }
    }
}

/* The fewest data files that a plane across this axis touches. */
static int worst_plane(const struct nct_array *array, int axis)
{
    static bool touched[32][NCT_MOST_DATA_FILES];
    int64_t chunk[NCT_MOST_AXES] = {0};
    int data_file, worst = array->data_files, counts[32] = {0};

    memset(touched, 0, sizeof touched);
    for (int64_t number = 0; number < array->chunks_per_slab; number++) {
        place(array, number, &data_file, chunk);
        counts[chunk[axis]] += !touched[chunk[axis]][data_file];
        touched[chunk[axis]][data_file] = true;
    }
    for (int i = 0; i < array->grid[axis]; i++)
        worst = counts[i] < worst ? counts[i] : worst;
    return worst;
}

static void the_other_orders_give_the_dissertations_table(void **state)
{
    static const struct {
        enum nct_chunk_order order;
        int data_files, worst[3];
    } rows[] = {{NCT_ROW_MAJOR, 128, {128, 16, 8}},
                {NCT_ROW_MAJOR, 137, {137, 137, 137}},
                {NCT_HILBERT, 128, {92, 56, 74}},
                {NCT_HILBERT, 137, {115, 105, 107}}};

    (void)state;
    for (size_t i = 0; i < COUNT(rows); i++) {
        struct nct_array array =
            grid_of((struct nct_extents){3, {16, 16, 16}}, rows[i].order, rows[i].data_files);
        for (int axis = 1; axis <= 3; axis++)
            assert_int_equal(worst_plane(&array, axis), rows[i].worst[axis - 1]);
    }
}

static void by_default_every_plane_touches_nearly_all_data_files(void **state)
{
    static const struct nct_extents grids[] = {
        {3, {16, 16, 16}}, {3, {20, 13, 30}}, {4, {6, 6, 6, 6}}};
    static const int counts[] = {2, 3, 4, 8, 12, 16, 30, 64, 100, 128, 137};

    (void)state;
    for (size_t i = 0; i < COUNT(grids) * COUNT(counts); i++) {
        struct nct_array array = grid_of(grids[i % COUNT(grids)], 0, counts[i / COUNT(grids)]);
        for (int axis = 1; axis < array.axes - 1; axis++)
            assert_in_range(100 * worst_plane(&array, axis), 95 * array.data_files,
                            100 * array.data_files);
        nct_array_free(&array);
    }
}

static void expect_shape(struct nct_extents block, struct nct_extents expected)
{
    struct nct_array array = design(
        (struct nct_array_params){.sizes = {3, {4096, 4096, 4096}}, .block = block, .item = 8}, 1,
        0);

    assert_memory_equal(array.spec.shape.at, expected.at, sizeof expected.at);
    nct_array_free(&array);
}

/* The window of the dissertation's machine is 1.25 to 10 MB. */
static void blocks_outside_the_window_are_split_or_merged(void **state)
{
    (void)state;
    expect_shape((struct nct_extents){3, {100, 100, 100}},
                 (struct nct_extents){3, {100, 100, 100}});
    expect_shape((struct nct_extents){3, {55, 55, 55}}, (struct nct_extents){3, {55, 55, 55}});
    expect_shape((struct nct_extents){3, {32, 32, 32}}, (struct nct_extents){3, {64, 64, 64}});
    expect_shape((struct nct_extents){3, {256, 256, 256}}, (struct nct_extents){3, {64, 64, 64}});
}

static void every_chunk_lies_within_the_window(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 3000; seed++) {
        struct nct_array_params params = {0};

        seed_random(seed);
        params.item = 1 + random_below(16);
        params.sizes.count = params.block.count = 2 + (int)random_below(3);
        for (int i = 0; i < params.sizes.count; i++) {
            params.sizes.at[i] = 1 + random_below(1 << random_below(14));
            params.block.at[i] = 1 + random_below(params.sizes.at[i]);
        }
        struct nct_array array = design(params, 1, 0);
        assert_in_range(array.chunk_size, 2475000 / 2, 2475000 << (params.sizes.count - 1));
        nct_array_free(&array);
    }
}

static void as_many_steps_as_the_hold_takes_lie_together(void **state)
{
    const struct nct_array_params field = {.sizes = {2, {1024, 1024}}, .item = 8};
    struct nct_array array = design(field, 1, 200 << 20);

    (void)state;
    assert_true(array.spec.by_point);
    assert_int_equal(array.spec.steps, 16);
    nct_array_free(&array);
}

static int count_piece(void *count, const struct nct_piece *piece)
{
    (void)piece;
    ++*(int *)count;
    return 0;
}

static void a_box_is_one_piece_in_each_chunk(void **state)
{
    struct nct_array array = design((struct nct_array_params){.sizes = {3, {512, 512, 512}},
                                                              .shape = {3, {64, 64, 64}},
                                                              .item = 8},
                                    4, 0);
    struct nct_layout in_file, in_memory;
    struct nct_shape *rows;
    int pieces = 0;

    (void)state;
    assert_int_equal(nct_shape_create(&rows), 0);
    for (int64_t row = 0; row < 100 * 512; row++) /* as an hindexed type lists them */
        assert_int_equal(nct_shape_append_blocks(rows, row * 4096 + 80, row % 512 < 100, 0, 800),
                         0);
    nct_shape_finish(rows);
    assert_int_equal(
        nct_layout_repeat(&in_file, rows, 0, 0, 1) | nct_layout_block(&in_memory, 0, 8000000), 0);
    assert_int_equal(
        nct_map_cut(&(struct nct_map){.count = 1, .arrays = &array},
                    &(struct nct_request){NCT_READ, &in_file, 0, 8000000, &in_memory, .address = 0},
                    INT64_MAX, &(struct nct_chunk_sink){.pieces = {count_piece, &pieces}}),
        8000000);
    assert_int_equal(pieces, 8);
    nct_shape_release(rows);
    nct_array_free(&array);
}

/* Slots in three data files, a packed array, and a record of two fields. */
static struct nct_map map_of_each_kind(void)
{
    const struct nct_array_params fields[] = {
        {.sizes = {2, {9, 5}}, .item = 4, .offset = 1 << 20, .type = NCT_ITEM_INT32},
        {.sizes = {1, {3}}, .item = 8, .offset = (1 << 20) + 180, .type = NCT_ITEM_FLOAT64}};
    struct nct_array_spec specs[4] = {
        {.sizes = {2, {300, 301}}, .shape = {2, {20, 30}}, .item = 4, .steps = 1, .repeats = 1},
        {.sizes = {2, {30, 31}},
         .shape = {2, {7, 9}},
         .item = 8,
         .offset = 500000,
         .steps = 2,
         .repeats = 6,
         .is_packed = true}};
    struct nct_map map = {0};

    nct_array_spread(specs, 3);
    assert_int_equal(
        nct_record_design(specs + 2, fields, 2, &(struct nct_array_setting){3, 500, 0}), 0);
    assert_int_equal(nct_map_reserve(&map, 4), 0);
    for (; map.count < 4; map.count++) {
        struct nct_array_spec *spec = &specs[map.count];
        spec->away = nct_away_from(spec->offset - spec->lead, 3);
        map.arrays[map.count].spec = *spec;
    }
    assert_int_equal(nct_map_finish(&map, 3), 0);
    return map;
}

static void a_damaged_record_is_refused_or_harmless(void **state)
{
    struct nct_map good = map_of_each_kind(), map;
    int64_t chunk[NCT_MOST_AXES];
    int pieces = 0;

    (void)state;
    for (uint64_t seed = 0; seed < 20000; seed++) {
        char *bytes;
        size_t size = (size_t)nct_map_encode(&good, &bytes);

        seed_random(seed);
        ((unsigned char *)bytes)[random_below((int64_t)size)] ^= 1 + random_below(255);
        assert_int_equal(nct_map_decode(&map, bytes, size), -EIO);
        nct_put_number(bytes + size - 8, 8, XXH64(bytes, size - 8, 0));
        if (nct_map_decode(&map, bytes, size) == 0 && nct_map_finish(&map, 3) == 0) {
            int64_t offset = seed % 2 ? NCT_MAX_OFFSET - 100 : random_below(2 << 20);
            int err = nct_map_cut_range(&map, offset, offset + 50,
                                        (struct nct_sink){count_piece, &pieces});
            assert_true(err == 0 || err == -EFBIG);
            (void)nct_map_find_chunk(&map, offset / NCT_BYTES_PER_NUMBER, chunk);
        }
        nct_map_free(&map);
        free(bytes);
    }
    assert_true(pieces > 2000);
    nct_map_free(&good);
}

/* Appends the bytes of a piece, one at a time. */
static char *gather(const struct nct_piece *piece, int depth, const char *from, char *to)
{
    for (int64_t i = 0; depth == 0 && i < piece->size; i++)
        *to++ = from[i];
    for (int64_t i = 0; depth > 0 && i < piece->levels[depth - 1].count; i++)
        to = gather(piece, depth - 1, from + i * piece->levels[depth - 1].in_memory, to);
    return to;
}

static void pieces_that_are_packed_together_keep_their_order(void **state)
{
    enum { MOST = 150, LARGEST = 1 << 13, LONGEST_STRIDE = 300 };
    static char memory[1 << 16], packed[MOST * LARGEST + 1], expected[sizeof packed];
    struct nct_piece pieces[MOST];

    (void)state;
    for (uint64_t seed = 0; seed < 100; seed++) {
        char *end = expected;

        seed_random(seed);
        fill_random(memory, sizeof memory);
        const int64_t count = random_below(MOST + 1);
        for (struct nct_piece *piece = pieces; piece < pieces + count; piece++) {
            const char *start = memory + sizeof memory / 2;

            *piece = (struct nct_piece){.size = 1 + random_below(seed % 2 ? 2000 : 40),
                                        .address = (uintptr_t)start};
            for (int64_t left = random_below(NCT_PIECE_LEVELS + 1); left > 0; left--) {
                int64_t bytes = nct_piece_bytes(piece);
                int64_t stride = random_below(2 * LONGEST_STRIDE) - LONGEST_STRIDE;

                piece->levels[piece->depth++] =
                    (struct nct_level){1 + random_below(nct_min(LARGEST / bytes, 20)), 2 * bytes,
                                       random_below(3) ? stride : bytes};
            }
            end = gather(piece, piece->depth, start, end);
        }
        *end = packed[end - expected] = 'x';
        nct_pieces_pack(pieces, pieces + count, packed);
        assert_memory_equal(packed, expected, (size_t)(end - expected) + 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_data_file_has_its_chunks_once_and_without_gaps),
        cmocka_unit_test(the_hilbert_curve_steps_to_a_neighbour),
        cmocka_unit_test(the_other_orders_give_the_dissertations_table),
        cmocka_unit_test(by_default_every_plane_touches_nearly_all_data_files),
        cmocka_unit_test(blocks_outside_the_window_are_split_or_merged),
        cmocka_unit_test(every_chunk_lies_within_the_window),
        cmocka_unit_test(as_many_steps_as_the_hold_takes_lie_together),
        cmocka_unit_test(a_box_is_one_piece_in_each_chunk),
        cmocka_unit_test(pieces_that_are_packed_together_keep_their_order),
        cmocka_unit_test(a_damaged_record_is_refused_or_harmless),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
