/* The model corrects itself. The batches are planned for real, and a formula stands for the clock.
 */
#include "nct/plan/estimator.h"
#include "nct/plan/method.h"
#include "tests/unit/support.h"

enum { BUFFER = 4 << 20, DEPTH = 32, DATA = 100 };

struct truth {
    double request, byte; /* seconds */
};

static const struct truth slow_to_answer = {5e-3, 1e-9}, slow_to_move = {20e-6, 20e-9},
                          page_cache = {0.3e-6, 0.05e-9};

/* Reads so many batches, and returns how many of the later half went through their holes. */
static int read_batches(struct nct_estimator *estimator, int64_t hole, struct truth truth,
                        int batches)
{
    struct nct_shape *block;
    struct nct_layout in_file, in_memory;
    const struct nct_request request = {NCT_READ, &in_file, .length = INT64_C(1000000000) * DATA,
                                        .memory = &in_memory};
    struct nct_plan plan;
    struct nct_batch batch;
    int sieved = 0;

    assert_int_equal(nct_shape_create(&block), 0);
    assert_int_equal(nct_shape_append_blocks(block, 0, 1, 0, DATA), 0);
    assert_int_equal(nct_layout_repeat(&in_file, block, 0, DATA + hole, request.length / DATA), 0);
    assert_int_equal(nct_layout_block(&in_memory, 0, request.length), 0);
    nct_plan_start(&plan, &request, &nct_adaptive_method, &estimator->cached, BUFFER);
    for (int i = 0; i < batches; i++) {
        const struct nct_batch_limits limits = nct_estimator_pace(estimator, &plan, DEPTH, BUFFER);
        batch.uncached = estimator->is_uncached;
        nct_batch_plan(&batch, &plan, &limits);
        const struct nct_sample sample = {.seconds = truth.request * (double)batch.work.requests +
                                                     truth.byte * (double)batch.work.bytes};
        nct_estimator_learn(estimator, &batch, &sample);
        sieved += i >= batches / 2 && batch.work.bytes > batch.data;
    }
    nct_shape_release(block);
    return sieved;
}

static struct nct_estimator on_a_network(const struct nct_machine *stated)
{
    struct nct_estimator estimator;

    nct_estimator_init(&estimator, NCT_READ, &nct_unknown_filesystem, stated, true);
    return estimator;
}

static void a_long_latency_brings_sieving_and_larger_windows(void **state)
{
    struct nct_estimator estimator = on_a_network(&nct_unknown_machine);
    int64_t first_window = estimator.uncached.window;

    (void)state;
    assert_int_equal(read_batches(&estimator, 400000, slow_to_answer, 1), 0);
    assert_int_equal(read_batches(&estimator, 400000, slow_to_answer, 20), 10);
    assert_true(estimator.uncached.window > first_window);
}

static void a_thin_link_ends_sieving(void **state)
{
    struct nct_estimator estimator = on_a_network(&nct_unknown_machine);

    (void)state;
    assert_int_equal(read_batches(&estimator, 30000, slow_to_move, 1), 1);
    assert_int_equal(read_batches(&estimator, 30000, slow_to_move, 20), 0);
    assert_in_range(estimator.uncached.request[NCT_READ] * 1e6, 15, 30);
}

static void a_stall_is_forgotten(void **state)
{
    const struct truth usual = {150e-6, 1e-9}, stalled = {150e-6, 1e-6};
    struct nct_estimator estimator = on_a_network(&nct_unknown_machine);

    (void)state;
    assert_int_equal(read_batches(&estimator, 50000, stalled, 6), 0);
    assert_int_equal(read_batches(&estimator, 50000, usual, 600), 300);
}

static void stated_figures_stay(void **state)
{
    struct nct_machine stated = nct_unknown_machine;

    (void)state;
    stated.latency_fs = 10e-6;
    stated.latency_network = stated.misalignment_penalty = 0;
    stated.bandwidth = 1e9;
    struct nct_estimator estimator = on_a_network(&stated);
    const struct nct_model before = estimator.uncached;
    assert_int_equal(read_batches(&estimator, 400000, slow_to_answer, 20), 0);
    assert_true(estimator.uncached.request[NCT_READ] == before.request[NCT_READ]);
    assert_true(estimator.uncached.byte[NCT_READ] == before.byte[NCT_READ]);
}

static void timing_tells_cached_from_uncached(void **state)
{
    struct nct_estimator estimator = on_a_network(&nct_unknown_machine);

    (void)state;
    assert_int_equal(read_batches(&estimator, 60000, page_cache, 4), 0);
    assert_false(estimator.is_uncached);
    assert_int_equal(read_batches(&estimator, 60000, slow_to_answer, 20), 10);
    assert_true(estimator.is_uncached);
}

static void new_hints_keep_what_was_learned(void **state)
{
    struct nct_estimator estimator = on_a_network(&nct_unknown_machine);

    (void)state;
    read_batches(&estimator, 400000, slow_to_answer, 10);
    nct_estimator_configure(&estimator, &nct_unknown_machine, true);
    assert_int_equal(read_batches(&estimator, 400000, slow_to_answer, 1), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_latency_brings_sieving_and_larger_windows),
        cmocka_unit_test(a_thin_link_ends_sieving),
        cmocka_unit_test(a_stall_is_forgotten),
        cmocka_unit_test(stated_figures_stay),
        cmocka_unit_test(timing_tells_cached_from_uncached),
        cmocka_unit_test(new_hints_keep_what_was_learned),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
