/* Creating a file and reading its layout, while each call of the double of Lustre fails in turn. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

#include "hints/hints.h"
#include "store/placement/lustre_api.h"
#include "store/placement/native.h"
#include "tests/unit/log_support.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it makes a declaration */
#define DECLARE(result, name, parameters) result llapi_layout_##name parameters;
NCT_LUSTRE_CALLS(DECLARE)
extern bool (*lustre_double_fails)(void);

const struct nct_lustre_api *nct_lustre_api(void)
{
#define ADDRESS(result, name, parameters) llapi_layout_##name,
    static const struct nct_lustre_api api = {NCT_LUSTRE_CALLS(ADDRESS)};

    return &api;
}

#define VARSTRIP "distribution_name=varstrip_dist nct_strips="

static const char *const named_layouts[] = {
    "distribution_name=simple_stripe striping_unit=128K striping_factor=3 start_iodevice=2",
    VARSTRIP "0:64K;1:128K", /* overstriped */
    VARSTRIP "0:64K;1:256M", /* progressive */
};

/* The double keeps its records in "a", and the files go into "b". */
static int create(const char *text)
{
    struct nct_hint_list list = {0};
    struct nct_hints hints;

    setenv("NCT_TEST_LAYOUTS", "a", 1);
    assert_int_equal(nct_list_parse(&list, text) | nct_hints_parse(&hints, &list), 0);
    lustre_double_fails = step_fails;
    return nct_native_create("b/file", &hints.placement);
}

static void remove_file(void)
{
    glob_t records;

    assert_int_equal(unlink("b/file") | glob("a/*", 0, NULL, &records), 0);
    for (size_t i = 0; i < records.gl_pathc; i++)
        assert_int_equal(unlink(records.gl_pathv[i]), 0);
    globfree(&records);
}

static void a_refusal_fails_a_named_layout_and_leaves_nothing(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT(named_layouts); i++) {
        int step = 1, result;
        for (steps_left = step; (result = create(named_layouts[i])) != 1; steps_left = ++step) {
            assert_true(result < 0 && steps_left <= 0);
            assert_int_not_equal(access("b/file", F_OK), 0);
        }
        assert_true(step > 4 && steps_left > 0);
        remove_file();
    }
}

static void a_refusal_leaves_loose_hints_to_the_mpi(void **state)
{
    (void)state;
    steps_left = 2; /* after the allocation */
    assert_int_equal(create("striping_unit=128K"), 0);
    assert_int_not_equal(access("b/file", F_OK), 0);
}

static void a_taken_name_is_kept(void **state)
{
    (void)state;
    steps_left = 0;
    assert_int_equal(create(named_layouts[0]), 1);
    assert_int_equal(create(named_layouts[1]), -EEXIST);
    int fd = open("b/file", O_RDONLY);
    struct nct_striping striping = nct_lustre_striping(fd);
    assert_int_equal(striping.components->stripe_size, 128 << 10);
    nct_striping_free(&striping);
    close(fd);
    remove_file();
}

static void assert_usable(const struct nct_striping *striping)
{
    int64_t start = 0;

    for (int i = 0; i < striping->count; start = striping->components[i++].end) {
        const struct nct_component *component = &striping->components[i];
        assert_true(component->end > start && component->stripe_size > 0);
        assert_in_range(nct_component_distinct_targets(component), 1, 8);
    }
    assert_true(striping->count == 0 || start == INT64_MAX);
}

static void a_layout_that_is_read_in_part_is_usable_or_unknown(void **state)
{
    int unknown = 0, step = 1;

    (void)state;
    steps_left = 0;
    assert_int_equal(create(named_layouts[2]), 1);
    int fd = open("b/file", O_RDONLY);
    count_steps();
    for (; steps_left <= 0; step++) {
        steps_left = step;
        struct nct_striping striping = nct_lustre_striping(fd);
        assert_usable(&striping);
        unknown += striping.count == 0;
        nct_striping_free(&striping);
    }
    assert_in_range(unknown, 2, step / 2);
    close(fd);
    remove_file();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_refusal_fails_a_named_layout_and_leaves_nothing),
        IN_SCRATCH(a_refusal_leaves_loose_hints_to_the_mpi),
        IN_SCRATCH(a_taken_name_is_kept),
        IN_SCRATCH(a_layout_that_is_read_in_part_is_usable_or_unknown),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
