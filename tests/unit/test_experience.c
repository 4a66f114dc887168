/* The model corrects itself. The legs are planned for real, and a formula stands for the clock. */
#include "nct/experience.h"
#include "nct/method.h"
#include "tests/unit/support.h"

enum { BUFFER = 4 << 20, DEPTH = 32, DATA = 100 };

struct truth {
    double request, byte; /* seconds */
};

static const struct truth slow_to_answer = {5e-3, 1e-9}, slow_to_move = {20e-6, 20e-9},
                          page_cache = {0.3e-6, 0.05e-9};

/* Reads so many legs, and returns how many of the later half went through their holes. */
static int read_legs(struct nct_experience *experience, int64_t hole, struct truth truth, int legs)
{
    struct nct_shape *block;
    struct nct_layout in_file, in_memory;
    const struct nct_request request = {NCT_READ, &in_file, .length = INT64_C(1000000000) * DATA,
                                        .memory = &in_memory};
    struct nct_plan plan;
    struct nct_leg leg;
    int sieved = 0;

    assert_int_equal(nct_shape_create(&block), 0);
    assert_int_equal(nct_shape_append_blocks(block, 0, 1, 0, DATA), 0);
    assert_int_equal(nct_layout_repeat(&in_file, block, 0, DATA + hole, request.length / DATA), 0);
    assert_int_equal(nct_layout_block(&in_memory, 0, request.length), 0);
    nct_plan_start(&plan, &request, &nct_adaptive_method, &experience->cached, BUFFER);
    for (int i = 0; i < legs; i++) {
        const struct nct_leg_limits limits = nct_experience_pace(experience, &plan, DEPTH, BUFFER);
        leg.uncached = experience->is_uncached;
        nct_leg_plan(&leg, &plan, &limits);
        const struct nct_lesson lesson = {.seconds = truth.request * (double)leg.work.requests +
                                                     truth.byte * (double)leg.work.bytes};
        nct_experience_learn(experience, &leg, &lesson);
        sieved += i >= legs / 2 && leg.work.bytes > leg.data;
    }
    nct_shape_release(block);
    return sieved;
}

static struct nct_experience on_a_network(const struct nct_machine *stated)
{
    struct nct_experience experience;

    nct_experience_init(&experience, NCT_READ, &nct_unknown_filesystem, stated, true);
    return experience;
}

static void a_long_latency_brings_sieving_and_larger_windows(void **state)
{
    struct nct_experience experience = on_a_network(&nct_unknown_machine);
    int64_t first_window = experience.uncached.window;

    (void)state;
    assert_int_equal(read_legs(&experience, 400000, slow_to_answer, 1), 0);
    assert_int_equal(read_legs(&experience, 400000, slow_to_answer, 20), 10);
    assert_true(experience.uncached.window > first_window);
}

static void a_thin_link_ends_sieving(void **state)
{
    struct nct_experience experience = on_a_network(&nct_unknown_machine);

    (void)state;
    assert_int_equal(read_legs(&experience, 30000, slow_to_move, 1), 1);
    assert_int_equal(read_legs(&experience, 30000, slow_to_move, 20), 0);
    assert_in_range(experience.uncached.request[NCT_READ] * 1e6, 15, 30);
}

static void a_stall_is_forgotten(void **state)
{
    const struct truth usual = {150e-6, 1e-9}, stalled = {150e-6, 1e-6};
    struct nct_experience experience = on_a_network(&nct_unknown_machine);

    (void)state;
    assert_int_equal(read_legs(&experience, 50000, stalled, 6), 0);
    assert_int_equal(read_legs(&experience, 50000, usual, 600), 300);
}

static void stated_figures_stay(void **state)
{
    struct nct_machine stated = nct_unknown_machine;

    (void)state;
    stated.latency_fs = 10e-6;
    stated.latency_network = stated.misalignment_penalty = 0;
    stated.bandwidth = 1e9;
    struct nct_experience experience = on_a_network(&stated);
    const struct nct_model before = experience.uncached;
    assert_int_equal(read_legs(&experience, 400000, slow_to_answer, 20), 0);
    assert_true(experience.uncached.request[NCT_READ] == before.request[NCT_READ]);
    assert_true(experience.uncached.byte[NCT_READ] == before.byte[NCT_READ]);
}

static void timing_tells_cached_from_uncached(void **state)
{
    struct nct_experience experience = on_a_network(&nct_unknown_machine);

    (void)state;
    assert_int_equal(read_legs(&experience, 60000, page_cache, 4), 0);
    assert_false(experience.is_uncached);
    assert_int_equal(read_legs(&experience, 60000, slow_to_answer, 20), 10);
    assert_true(experience.is_uncached);
}

static void new_hints_keep_what_was_learned(void **state)
{
    struct nct_experience experience = on_a_network(&nct_unknown_machine);

    (void)state;
    read_legs(&experience, 400000, slow_to_answer, 10);
    nct_experience_restate(&experience, &nct_unknown_machine, true);
    assert_int_equal(read_legs(&experience, 400000, slow_to_answer, 1), 1);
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
