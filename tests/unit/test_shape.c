/* Shapes and the cursor, against a list of every byte's offset. */
#include <errno.h>
#include <stdlib.h>

#include "nct/shape/cursor.h"
#include "tests/unit/support.h"

enum { MOST_BYTES = 100000 };

struct model {
    struct nct_shape *shape;
    int64_t size, *offsets;
};

static void add_random_part(struct model *model, const struct model *item)
{
    int64_t offset = random_below(200) - 50, count = random_below(4);
    int64_t size = item ? item->size : random_below(5);
    int64_t stride = random_below(3) ? random_below(40) - 8 : size;

    if (model->size > 0 && random_below(3) == 0)
        offset = model->offsets[model->size - 1] + 1 + random_below(2); /* invites merging */
    assert_int_equal(item ? nct_shape_append(model->shape, offset, count, stride, item->shape)
                          : nct_shape_append_blocks(model->shape, offset, count, stride, size),
                     0);
    for (int64_t i = 0; i < count * size; i++)
        model->offsets[model->size++] =
            offset + i / size * stride + (item ? item->offsets[i % size] : i % size);
}

static void free_model(struct model *model)
{
    nct_shape_release(model->shape);
    free(model->offsets);
}

static struct model random_model(int depth)
{
    struct model model = {.offsets = malloc(MOST_BYTES * sizeof(int64_t))}, item = {0};

    assert_int_equal(nct_shape_create(&model.shape), 0);
    if (depth > 0)
        item = random_model(depth - 1);
    for (int64_t parts = 1 + random_below(depth == 0 ? 12 : 3); parts > 0; parts--)
        add_random_part(&model, depth > 0 && random_below(4) ? &item : NULL);
    nct_shape_finish(model.shape);
    free_model(&item);
    return model;
}

static void check_summary(const struct model *model)
{
    const struct nct_summary *summary = &model->shape->summary;
    int64_t low = INT64_MAX, high = INT64_MIN, blocks = 0, narrowest = NCT_MAX_OFFSET;
    bool ascending = true;

    for (int64_t i = 0; i < model->size; i++) {
        int64_t offset = model->offsets[i];
        low = offset < low ? offset : low;
        high = offset >= high ? offset + 1 : high;
        ascending &= i == 0 || offset > model->offsets[i - 1];
        int64_t hole = i == 0 ? 0 : offset - model->offsets[i - 1] - 1;
        blocks += i == 0 || hole != 0;
        narrowest = hole > 0 && hole < narrowest ? hole : narrowest;
    }
    assert_int_equal(summary->low, low);
    assert_int_equal(summary->high, high);
    assert_int_equal(summary->order == NCT_ASCENDING, ascending);
    assert_true(summary->blocks >= blocks);
    if (ascending)
        assert_int_equal(model->shape->narrowest_hole, narrowest);
}

static void walk_in_random_steps(const struct model *model)
{
    int64_t origin = random_below(100), extent = random_below(300) - 20;
    int64_t position = random_below(3 * model->size);
    int64_t end = position + random_below(3 * model->size - position + 1);
    struct nct_layout layout;
    struct nct_cursor cursor;
    const struct nct_run *run = &cursor.run;

    assert_int_equal(nct_layout_repeat(&layout, model->shape, origin, extent, 3), 0);
    nct_cursor_start(&cursor, &layout, position, end - position);
    while (run->count > 0) {
        bool whole = random_below(2);
        int64_t bytes =
            whole ? run->size * (1 + random_below(run->count)) : 1 + random_below(run->size);
        for (int64_t i = 0; i < bytes; i++, position++)
            assert_int_equal(run->offset + i / run->size * run->stride + i % run->size,
                             origin + position / model->size * extent +
                                 model->offsets[position % model->size]);
        if (whole)
            nct_cursor_skip_blocks(&cursor, bytes / run->size);
        else
            nct_cursor_skip_bytes(&cursor, bytes);
    }
    assert_int_equal(position, end);
}

static void random_shapes_match_the_model(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 3000; seed++) {
        seed_random(seed);
        struct model model = random_model((int)(seed % 4));
        assert_int_equal(model.shape->summary.size, model.size);
        if (model.size > 0) {
            check_summary(&model);
            walk_in_random_steps(&model);
        }
        free_model(&model);
    }
}

static void regular_blocks_become_one_run(void **state)
{
    struct nct_shape *shape;
    struct nct_layout layout;
    struct nct_cursor cursor;

    (void)state;
    assert_int_equal(nct_shape_create(&shape), 0);
    for (int64_t i = 0; i < 3000; i++) /* blocks of 12 bytes, given 4 bytes at a time */
        assert_int_equal(nct_shape_append_blocks(shape, i / 3 * 20 + i % 3 * 4, 1, 0, 4), 0);
    nct_shape_finish(shape);
    assert_int_equal(shape->count, 1);

    assert_int_equal(nct_layout_repeat(&layout, shape, 0, 20000, 100000), 0);
    nct_cursor_start(&cursor, &layout, 0, layout.summary.size);
    assert_int_equal(cursor.run.count, 100000000);
    assert_int_equal(cursor.run.size, 12);
    nct_shape_release(shape);
}

static void overflow_is_refused(void **state)
{
    const struct nct_run parts[] = {
        {INT64_MAX, 1, 0, 1},      {INT64_MIN, 1, 0, 1},
        {0, INT64_MAX, 0, 1},      {0, 1, INT64_MAX, 3},
        {0, 1, INT64_MIN, 2},      {0, 1 << 30, 0, INT64_MAX >> 8},
        {NCT_MAX_OFFSET, 1, 0, 1}, {NCT_MAX_OFFSET - 1, 1, NCT_MAX_OFFSET, 2},
    };
    struct nct_shape *shape;

    (void)state;
    assert_int_equal(nct_shape_create(&shape), 0);
    for (const struct nct_run *p = parts; p < parts + COUNT(parts); p++)
        assert_int_equal(nct_shape_append_blocks(shape, p->offset, p->count, p->stride, p->size),
                         -EOVERFLOW);
    assert_int_equal(shape->count, 0);
    nct_shape_release(shape);
}

static void nesting_stops_at_the_limit(void **state)
{
    struct nct_shape *inner, *outer;
    int err = 0, depth = 0;

    (void)state;
    assert_int_equal(nct_shape_create(&inner), 0);
    assert_int_equal(nct_shape_append_blocks(inner, 0, 1, 0, 1), 0);
    for (; err == 0; inner = outer) {
        depth = inner->summary.depth;
        assert_int_equal(nct_shape_create(&outer), 0);
        err = nct_shape_append(outer, 0, 1, 0, inner);
        for (int64_t i = 1; i < 10; i++) /* too many parts to be copied into the next shape */
            assert_int_equal(nct_shape_append_blocks(outer, 100 * i, 1, 0, i), 0);
        nct_shape_release(inner);
    }
    assert_int_equal(err, -E2BIG);
    assert_int_equal(depth, NCT_MAX_DEPTH);
    nct_shape_release(inner);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_shapes_match_the_model),
        cmocka_unit_test(regular_blocks_become_one_run),
        cmocka_unit_test(overflow_is_refused),
        cmocka_unit_test(nesting_stops_at_the_limit),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
