/* Signatures, against sizes that are counted byte by byte. */
#include <stdlib.h>
#include <string.h>

#include "nct/shape/signature.h"
#include "tests/unit/support.h"

static void note(struct nct_histogram *histogram, int64_t size)
{
    int bin = 0;

    while (size >> (bin + 1))
        bin++;
    histogram->count[bin]++;
    histogram->bytes += size;
}

static struct nct_signature count_bytes(const int64_t *offsets, int64_t length)
{
    struct nct_signature signature = {0};
    int64_t block = 1;

    for (int64_t i = 1; i < length; i++, block++) {
        if (offsets[i] == offsets[i - 1] + 1)
            continue;
        note(&signature.data, block);
        note(&signature.holes, offsets[i] - offsets[i - 1] - 1);
        block = 0;
    }
    note(&signature.data, block);
    return signature;
}

static void any_part_of_any_view_is_counted_exactly(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 2000; seed++) {
        struct nct_signature found = {0};
        struct nct_layout layout;
        struct nct_shape *shape;
        nct_tuple tuples[40];
        size_t count = 0;
        int64_t extent = 0;

        seed_random(seed);
        assert_int_equal(nct_shape_create(&shape), 0);
        for (int64_t runs = 1 + random_below(4); runs > 0; runs--) {
            int64_t size = 1 + random_below(70), hole = random_below(2) * random_below(300);
            int64_t blocks = 1 + random_below(10);
            assert_int_equal(nct_shape_append_blocks(shape, extent, blocks, size + hole, size), 0);
            for (extent += blocks * (size + hole); blocks > 0; blocks--)
                tuples[count++] = (nct_tuple){(uint64_t)size, (uint64_t)hole};
        }
        nct_shape_finish(shape);
        int64_t position = random_below(500), length = 1 + random_below(3000);
        assert_int_equal(nct_layout_cover(&layout, shape, 7, extent, position, length), 0);
        nct_signature_add(&found, &layout, position, length, INT64_MAX);

        int64_t *offsets = visible_offsets(7, tuples, count, position, length);
        const struct nct_signature expected = count_bytes(offsets, length);
        assert_memory_equal(&found, &expected, sizeof found);
        free(offsets);
        nct_shape_release(shape);
    }
}

static void a_range_must_hold_both_medians(void **state)
{
    struct nct_histogram holes = {0};

    (void)state;
    assert_false(nct_histogram_fits(&holes, (struct nct_size_range){0, INT64_MAX}));
    holes.count[6] = 1000;
    holes.count[12] = 1;
    assert_true(nct_histogram_fits(&holes, (struct nct_size_range){64, 65}));
    assert_false(nct_histogram_fits(&holes, (struct nct_size_range){8, 64}));
    assert_false(nct_histogram_fits(&holes, (struct nct_size_range){128, 1 << 20}));
    holes.count[20] = 1;
    assert_false(nct_histogram_fits(&holes, (struct nct_size_range){64, 1 << 20}));
    assert_true(nct_histogram_fits(&holes, (struct nct_size_range){64, 2 << 20}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_part_of_any_view_is_counted_exactly),
        cmocka_unit_test(a_range_must_hold_both_medians),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
