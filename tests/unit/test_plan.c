/* What each method plans. No I/O happens here. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "nct/plan/method.h"
#include "tests/unit/support.h"

#define KIB INT64_C(1024)
#define MIB (KIB * KIB)

struct job {
    const char *method;
    nct_direction direction;
    int64_t origin, data, hole, blocks, capacity;
    struct nct_machine machine;
};

/* Lists the first windows as "<kind's initial><offset>-<end>", and returns how many there are. */
static int64_t plan(const struct job *job, char listing[256])
{
    struct nct_shape *block;
    struct nct_layout in_file, in_memory;
    const struct nct_request request = {job->direction, &in_file, .length = job->data * job->blocks,
                                        .memory = &in_memory};
    struct nct_method method;
    struct nct_model model;
    struct nct_plan plan;
    int64_t windows = 0, data = 0;

    assert_int_equal(nct_shape_create(&block), 0);
    assert_int_equal(nct_shape_append_blocks(block, 0, 1, 0, job->data), 0);
    assert_int_equal(
        nct_layout_repeat(&in_file, block, job->origin, job->data + job->hole, job->blocks), 0);
    assert_int_equal(nct_layout_block(&in_memory, 0, request.length), 0);
    assert_true(nct_method_find(job->method, &method));
    nct_model_init(&model, &job->machine, NCT_CACHE);
    nct_plan_start(&plan, &request, &method, &model, job->capacity);

    listing[0] = '\0';
    for (struct nct_window w; nct_plan_next(&plan, &w); data += w.data) {
        if (windows++ < 4)
            snprintf(listing + strlen(listing), 64, "%s%c%" PRId64 "-%" PRId64,
                     windows > 1 ? " " : "", "DVS"[w.kind], w.offset, w.end);
    }
    assert_int_equal(data, request.length);
    nct_shape_release(block);
    return windows;
}

static void assert_plan(struct job job, const char *expected)
{
    char listing[256];

    plan(&job, listing);
    assert_string_equal(listing, expected);
}

static bool joins(struct job job)
{
    char listing[256];

    plan(&job, listing);
    return listing[0] != 'D';
}

static struct job job_for(const char *method, int64_t data, int64_t hole, int64_t blocks,
                          int64_t capacity)
{
    return (struct job){method, NCT_READ, 0, data, hole, blocks, capacity, nct_unknown_machine};
}

/* Gigabit Ethernet with 80 us of latency: a request takes as long as 9,898 bytes. */
static struct job on_a_cluster(struct job job)
{
    job.machine.bandwidth = 118.0 * MIB;
    job.machine.latency_network = 80e-6;
    job.machine.latency_fs = 0;
    return job;
}

static struct job writing(struct job job)
{
    job.direction = NCT_WRITE;
    return job;
}

static void naive_never_touches_a_hole_and_plans_a_run_at_once(void **state)
{
    (void)state;
    assert_plan(job_for("naive", 10, 1, 100, 1000), "D0-1088 D1089-1099");
}

static void romio_fills_the_buffer_but_writes_only_to_the_last_piece(void **state)
{
    (void)state;
    assert_plan(job_for("romio", 10, 290, 6, 1000), "S0-1000 S1200-1510");
    assert_plan(job_for("romio", 10, 5000, 2, 1000), "S0-1000 D5010-5020");
    assert_plan(writing(job_for("romio", 10, 290, 6, 1000)), "S0-910 S1200-1510");
}

static void simple_and_extent_weigh_a_hole_against_the_latency(void **state)
{
    (void)state;
    assert_plan(on_a_cluster(job_for("simple", 2, 9898, 4, 25000)), "S0-25000 D29700-29702");
    assert_plan(on_a_cluster(job_for("extent", 2, 9898, 4, 25000)), "S0-19802 D29700-29702");
    assert_false(joins(on_a_cluster(job_for("simple", 2, 9899, 4, 25000))));
    assert_false(joins(on_a_cluster(job_for("extent", 2, 9899, 4, 25000))));
}

static void scanfile_reads_on_through_holes_in_aligned_buffers(void **state)
{
    struct job job = job_for("scanfile", 10, 2990, 2, 1100);

    (void)state;
    job.origin = 700;
    job.machine.stripe_size = 500;
    assert_plan(job, "S500-1500 S1500-2500 S2500-3500 S3500-3710");
    assert_plan(writing(job), "D700-710 D3700-3710");
}

static void blocks_larger_than_the_buffer_move_directly(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT(method_names) - 1; i++)
        assert_plan(job_for(method_names[i], 5000, 8, 2, 1000), "D0-5000 D5008-10008");
}

static void adaptive_picks_the_kind_of_window(void **state)
{
    (void)state;
    assert_plan(job_for("adaptive", 8, 8, 20000, 256 * KIB), "S0-262136 S262144-319992");
    assert_plan(job_for("adaptive", 8192, 8, 4, 4 * MIB), "V0-32792");
    assert_false(joins(job_for("adaptive", 32 * KIB, 1000000, 4, 4 * MIB)));
}

static void adaptive_charges_a_write_for_reading_and_locking(void **state)
{
    (void)state;
    assert_true(joins(on_a_cluster(job_for("adaptive", 100, 7000, 100, MIB))));
    assert_false(joins(writing(on_a_cluster(job_for("adaptive", 100, 7000, 100, MIB)))));
    assert_true(joins(writing(on_a_cluster(job_for("adaptive", 100, 100, 100, MIB)))));
    assert_false(joins(writing(on_a_cluster(job_for("adaptive", 100, 100, 2, MIB)))));
}

static void adaptive_counts_on_io_nodes_working_together(void **state)
{
    struct job job = on_a_cluster(job_for("adaptive", 64 * KIB, 64 * KIB, 100, 4 * MIB));

    (void)state;
    job.machine.node_bandwidth = job.machine.bandwidth;
    job.machine.bandwidth *= 8;
    job.machine.stripe_size = 64 * KIB;
    assert_false(joins(job));
    job.machine.io_nodes = 8;
    assert_true(joins(job));
}

static void adaptive_minds_stripes_and_blocks(void **state)
{
    struct job job = job_for("adaptive", 8, 8, 1000, 10000);

    (void)state;
    job.origin = 1004;
    assert_plan(job, "S1004-8192 S8192-16384 S16384-16996");
    job.machine.stripe_size = 7000;
    assert_plan(job, "S1004-6996 S7004-14000 S14000-16996");

    job = on_a_cluster(job_for("adaptive", 4 * KIB, 16 * KIB, 100, 4 * MIB));
    job.machine.misalignment_penalty = 100e-6;
    assert_false(joins(job));
    job.origin = 1;
    assert_true(joins(job));
}

static void max_hole_overrules_the_model(void **state)
{
    const char *const methods[] = {"adaptive", "simple", "extent"};

    (void)state;
    for (size_t i = 0; i < COUNT(methods); i++) {
        struct job job = writing(job_for(methods[i], 8, 100000, 2, MIB));
        job.machine.max_hole = 100000;
        assert_true(joins(job));
        job.hole = 8;
        job.machine.max_hole = 7;
        assert_false(joins(job));
    }
}

static uint64_t three_blocks_when_reading(const nct_hole *hole, void *last_hole)
{
    assert_string_equal(hole->info->dsMethod, "threes");
    assert_true(hole->info->bandwidth > 0);
    *(nct_hole *)last_hole = *hole;
    return hole->direction == NCT_READ && hole->windowData < 3 * hole->nextSize;
}

static uint64_t far_too_many(const nct_hole *hole, void *calls)
{
    (void)hole;
    ++*(int *)calls;
    return UINT64_MAX;
}

static void a_registered_method_is_asked_about_each_hole(void **state)
{
    static nct_hole hole;

    (void)state;
    assert_int_equal(nct_register_method("Threes", three_blocks_when_reading, &hole), 0);
    assert_plan(job_for("THREES", 10, 20, 5, 1000), "S0-70 S90-130");
    assert_true(hole.offset == 100 && hole.size == 20 && hole.nextSize == 10 && hole.repeats == 1 &&
                hole.windowOffset == 90 && hole.windowData == 10);
    assert_plan(writing(job_for("threes", 10, 20, 3, 1000)), "D0-10 D30-40 D60-70");
}

static void a_registered_method_can_answer_for_a_run_but_not_overfill(void **state)
{
    static int calls;

    (void)state;
    assert_int_equal(nct_register_method("greedy", far_too_many, &calls), 0);
    assert_plan(job_for("greedy", 10, 10, 100, 1000), "S0-990 S1000-1990");
    assert_true(calls <= 3);
}

static void bad_and_taken_names_are_refused(void **state)
{
    (void)state;
    assert_int_equal(nct_register_method("twice", far_too_many, NULL), 0);
    assert_int_equal(nct_register_method("Twice", far_too_many, NULL), -EEXIST);
    assert_int_equal(nct_register_method("romio", far_too_many, NULL), -EEXIST);
    assert_int_equal(nct_register_method("off", far_too_many, NULL), -EEXIST);
    assert_int_equal(nct_register_method("", far_too_many, NULL), -EINVAL);
    assert_int_equal(nct_register_method("a b", far_too_many, NULL), -EINVAL);
    assert_int_equal(nct_register_method("a-name-of-thirty-two-characters_", far_too_many, NULL),
                     -EINVAL);
    assert_int_equal(nct_register_method(NULL, far_too_many, NULL), -EINVAL);
    assert_int_equal(nct_register_method("none", NULL, NULL), -EINVAL);
}

static void a_window_reaches_over_the_holes_that_the_user_wants_read(void **state)
{
    struct nct_machine stated = nct_unknown_machine;
    struct nct_model model;

    (void)state;
    stated.latency_fs = 1e-8; /* which alone would give the smallest window */
    stated.max_hole = 1 << 20;
    nct_model_init(&model, &stated, NCT_CACHE);
    assert_true(model.window > stated.max_hole);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_window_reaches_over_the_holes_that_the_user_wants_read),
        cmocka_unit_test(naive_never_touches_a_hole_and_plans_a_run_at_once),
        cmocka_unit_test(romio_fills_the_buffer_but_writes_only_to_the_last_piece),
        cmocka_unit_test(simple_and_extent_weigh_a_hole_against_the_latency),
        cmocka_unit_test(scanfile_reads_on_through_holes_in_aligned_buffers),
        cmocka_unit_test(blocks_larger_than_the_buffer_move_directly),
        cmocka_unit_test(adaptive_picks_the_kind_of_window),
        cmocka_unit_test(adaptive_charges_a_write_for_reading_and_locking),
        cmocka_unit_test(adaptive_counts_on_io_nodes_working_together),
        cmocka_unit_test(adaptive_minds_stripes_and_blocks),
        cmocka_unit_test(max_hole_overrules_the_model),
        cmocka_unit_test(a_registered_method_is_asked_about_each_hole),
        cmocka_unit_test(a_registered_method_can_answer_for_a_run_but_not_overfill),
        cmocka_unit_test(bad_and_taken_names_are_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
