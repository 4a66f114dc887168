/* What the planner and the queue make of a file's real striping. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "nct/move/file.h"
#include "nct/plan/method.h"
#include "nct/plan/spread.h"
#include "tests/unit/support.h"

#define K (INT64_C(1) << 10)
#define M (INT64_C(1) << 20)

static int four_targets[] = {7, 2, 5, 3}, overstriped[] = {1, 1, 1, 4};

struct planned {
    struct nct_shape *block;
    struct nct_layout in_file, in_memory;
    struct nct_request request;
    struct nct_model model;
    struct nct_plan plan;
};

static void plan(struct planned *p, const struct nct_striping *striping, int64_t origin,
                 int64_t data, int64_t hole, int64_t length)
{
    assert_int_equal(nct_shape_create(&p->block) | nct_shape_append_blocks(p->block, 0, 1, 0, data),
                     0);
    nct_shape_finish(p->block);
    assert_int_equal(nct_layout_cover(&p->in_file, p->block, origin, data + hole, 0, length), 0);
    assert_int_equal(nct_layout_block(&p->in_memory, 0, length), 0);
    p->request =
        (struct nct_request){NCT_READ, &p->in_file, 0, length, &p->in_memory, .address = 0};
    nct_model_init(&p->model, &nct_unknown_machine, NCT_NETWORK);
    nct_plan_start(&p->plan, &p->request, &nct_adaptive_method, &p->model, M);
    p->plan.striping = striping;
}

static void windows_end_with_the_stripes_of_their_component(void **state)
{
    struct nct_component components[] = {{3 * 192 * K, 192 * K, 1, NULL},
                                         {INT64_MAX, 1344 * K, 4, four_targets}};
    const struct nct_striping striping = {2, components};
    struct nct_window window;
    struct planned p;
    int windows = 0;

    (void)state;
    plan(&p, &striping, 1000, 8, 8, 5 * M);
    for (; nct_plan_next(&p.plan, &window); windows++) {
        const struct nct_component *component = &components[window.offset >= components[0].end];
        int64_t size = component->stripe_size;
        assert_true(window.end <= component->end);
        assert_true(window.offset / size == (window.end - 1) / size || window.limit % size == 0);
    }
    assert_in_range(windows, 10, 20);
    nct_shape_release(p.block);
}

/* Counts the first `count` requests, of one block each, by the stripe that they go to. */
static void count_first_requests(int *targets, int count, int by_stripe[4])
{
    static struct nct_spread spread;
    static struct nct_batch batch;
    const struct nct_striping striping = {1, &(struct nct_component){INT64_MAX, 4 * M, 4, targets}};
    struct planned p;

    plan(&p, &striping, 0, K, 255 * K, 64 * K);
    nct_batch_plan(&batch, &p.plan, &nct_no_batch_limits);
    assert_int_equal(batch.work.requests, 64);
    nct_spread_start(&spread, &batch, &p.request, &striping);
    for (int i = 0; i < 64; i++) {
        struct nct_fragment *fragment = nct_spread_next(&spread);
        by_stripe[fragment->position / K / 16] += i < count;
        fragment->position += K;
        fragment->data -= K;
    }
    assert_null(nct_spread_next(&spread));
    nct_shape_release(p.block);
}

static void requests_in_flight_reach_all_targets_alike(void **state)
{
    int even[4] = {0}, unchosen[4] = {0}, uneven[4] = {0};

    (void)state;
    count_first_requests(four_targets, 16, even);
    assert_memory_equal(even, ((int[]){4, 4, 4, 4}), sizeof even);
    count_first_requests(NULL, 16, unchosen);
    assert_memory_equal(unchosen, even, sizeof even);
    count_first_requests(overstriped, 16, uneven);
    assert_memory_equal(uneven, ((int[]){8, 0, 0, 8}), sizeof uneven);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(windows_end_with_the_stripes_of_their_component),
        cmocka_unit_test(requests_in_flight_reach_all_targets_alike),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
