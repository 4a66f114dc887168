/*
 * Creating files against a double of OrangeFS. In it, a new directory inherits its parent's
 * attributes, a new file takes its directory's, and parameters count only with a name.
 */
#undef _FORTIFY_SOURCE /* it would inline the functions defined here */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/io/path.h"
#include "hints/hints.h"
#include "store/placement/native.h"
#include "tests/unit/support.h"

enum { COUNT_OF_FILES, NAME, PARAMETERS, ATTRIBUTES, LONGEST = 1023, SERVERS = 8 };

static struct attributes {
    char values[ATTRIBUTES][LONGEST + 1];
} of_parent, of_child;
static char layout[2 * LONGEST], scratch[32];
static bool rival_creates_it;
static int waits_for_rival; /* how often the rival's staging directory is still found */

static char *attribute(const char *path, const char *name)
{
    static const char *const names[] = {"user.pvfs2.num_dfiles", "user.pvfs2.dist_name",
                                        "user.pvfs2.dist_params"};
    int index = 0;

    while (index < ATTRIBUTES - 1 && strcmp(names[index], name) != 0)
        index++;
    assert_string_equal(names[index], name);
    return (strstr(path, ".nct-new-") ? &of_child : &of_parent)->values[index];
}

int setxattr(const char *path, const char *name, const void *value, size_t size, int flags)
{
    (void)flags;
    assert_true(size <= LONGEST);
    if (step_fails())
        return -1;
    snprintf(attribute(path, name), LONGEST + 1, "%.*s", (int)size, (const char *)value);
    return 0;
}

int removexattr(const char *path, const char *name)
{
    if (step_fails())
        return -1;
    char *value = attribute(path, name);
    int result = value[0] ? 0 : -1;

    value[0] = '\0';
    errno = ENODATA;
    return result;
}

int mkdir(const char *path, mode_t mode)
{
    if (step_fails())
        return -1;
    if (waits_for_rival > 0) {
        if (--waits_for_rival == 0 && rival_creates_it)
            assert_int_equal(symlink("the rival's", "file"), 0);
        errno = EEXIST;
        return -1;
    }
    of_child = of_parent;
    return (int)syscall(SYS_mkdirat, AT_FDCWD, path, mode);
}

int rename(const char *from, const char *to)
{
    return step_fails() ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int usleep(useconds_t microseconds)
{
    (void)microseconds;
    return 0;
}

int openat(int directory, const char *path, int flags, ...)
{
    const struct attributes *from = strstr(path, ".nct-new-") ? &of_child : &of_parent;

    if (step_fails())
        return -1;
    if (strtol(from->values[COUNT_OF_FILES], NULL, 10) > SERVERS) {
        errno = EINVAL;
        return -1;
    }
    snprintf(layout, sizeof layout, "%.8s|%.32s|%s", from->values[COUNT_OF_FILES],
             from->values[NAME], from->values[NAME][0] ? from->values[PARAMETERS] : "");
    if (rival_creates_it)
        assert_int_equal(symlink("the rival's", "file"), 0);
    return (int)syscall(SYS_openat, directory, path, flags, 0600);
}

static int as_orangefs(int fd, struct statfs *status)
{
    int result = fstatfs(fd, status);

    status->f_type = 0x20030528;
    return result;
}

static int enter_scratch(void **state)
{
    (void)state;
    nct_os.fstatfs = as_orangefs;
    of_parent = (struct attributes){0};
    rival_creates_it = false;
    waits_for_rival = 0;
    steps_left = 0;
    snprintf(scratch, sizeof scratch, "/tmp/nct-test-XXXXXX");
    return !mkdtemp(scratch) || chdir(scratch);
}

/* It fails if anything is left. */
static int leave_scratch(void **state)
{
    return restore_os(state) || chdir("/") || rmdir(scratch);
}

static int create(const char *text)
{
    const struct attributes before = of_parent;
    struct nct_hint_list list = {0};
    struct nct_hints hints;

    assert_int_equal(nct_list_parse(&list, text) | nct_hints_parse(&hints, &list), 0);
    int result = nct_native_create("file", &hints.placement);
    assert_memory_equal(&of_parent, &before, sizeof before);
    return result;
}

static void assert_creates(const char *hints, const char *expected)
{
    assert_int_equal(create(hints), 1);
    assert_string_equal(layout, expected);
    assert_int_equal(unlink("file"), 0);
}

static void hints_become_attributes(void **state)
{
    (void)state;
    assert_creates("striping_factor=4", "4||");
    assert_creates("striping_unit=128K", "|simple_stripe|strip_size:131072");
    assert_creates("distribution_name=basic_dist", "1|basic_dist|");
    assert_creates("distribution_name=varstrip_dist nct_strips='0:32 KiB; 1:64k;'",
                   "2|varstrip_dist|strips:0:32K;1:64K");
    assert_int_equal(create("nct_stats=off"), 0);
}

static void parameters_are_joined_with_commas(void **state)
{
    struct nct_distribution_kind twod = nct_simple_stripe;
    const struct nct_placement placement = {
        .choice = {&twod, {"4096", "2"}}, .named = true, .servers = 4, .first_server = -1};

    (void)state;
    twod.name = "twod_stripe";
    twod.parameters[1] = (struct nct_parameter){.name = "num_groups", .type = NCT_PARAMETER_INT};
    assert_int_equal(nct_native_create("file", &placement), 1);
    assert_string_equal(layout, "4|twod_stripe|strip_size:4096,num_groups:2");
    assert_int_equal(unlink("file"), 0);
}

static void only_what_is_not_hinted_is_inherited(void **state)
{
    (void)state;
    of_parent = (struct attributes){{"2", "varstrip_dist", "strips:0:1M;1:2M"}};
    assert_creates("striping_factor=3", "3|varstrip_dist|strips:0:1M;1:2M");
    assert_creates("distribution_name=simple_stripe", "2|simple_stripe|");
    assert_creates("striping_factor=-1 striping_unit=1K", "|simple_stripe|strip_size:1024");
}

static void a_refusal_leaves_nothing(void **state)
{
    char hints[1100] = "distribution_name=varstrip_dist nct_strips=";

    (void)state;
    assert_int_equal(create("striping_factor=9"), 0);
    assert_int_equal(create("striping_factor=9 distribution_name=simple_stripe"), -NCT_EPLACEMENT);
    assert_error_says("OrangeFS refuses");
    for (size_t used = strlen(hints), i = 0; i < 255; i++)
        memcpy(hints + used + 4 * i, "0:1;", 5);
    assert_int_equal(create(hints), -NCT_EPLACEMENT);
    assert_error_says("at most 1023 characters");
}

static void a_file_that_appears_meanwhile_is_kept(void **state)
{
    char target[16];

    (void)state;
    rival_creates_it = true;
    assert_int_equal(create("striping_factor=2"), -EEXIST);
    assert_int_equal(readlink("file", target, sizeof target), strlen("the rival's"));
    assert_int_equal(unlink("file"), 0);
}

static void a_rival_is_waited_for_but_not_forever(void **state)
{
    (void)state;
    waits_for_rival = 3;
    assert_creates("striping_factor=2", "2||");
    waits_for_rival = 1 << 20;
    assert_int_equal(create("striping_factor=2"), -EBUSY);
    assert_error_says("unless another job is creating it, remove");
    waits_for_rival = 3;
    rival_creates_it = true;
    assert_int_equal(create("striping_factor=2"), -EEXIST);
    assert_int_equal(unlink("file"), 0);
}

static void a_fault_at_any_step_leaves_nothing(void **state)
{
    const char *hints = "distribution_name=basic_dist";
    int step = 1, result;

    (void)state;
    of_parent = (struct attributes){{"2", "varstrip_dist", "strips:0:1M;1:2M"}};
    for (steps_left = step; (result = create(hints)) != 1; steps_left = ++step) {
        assert_true(result < 0 && steps_left <= 0);
        assert_error_says(strerror(ENOSPC));
        assert_int_not_equal(access("file", F_OK), 0);
    }
    assert_true(step > 6 && steps_left > 0);
    assert_string_equal(layout, "1|basic_dist|");
    assert_int_equal(unlink("file"), 0);
}

int main(void)
{
#define IN_SCRATCH(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(hints_become_attributes),
        IN_SCRATCH(parameters_are_joined_with_commas),
        IN_SCRATCH(only_what_is_not_hinted_is_inherited),
        IN_SCRATCH(a_refusal_leaves_nothing),
        IN_SCRATCH(a_file_that_appears_meanwhile_is_kept),
        IN_SCRATCH(a_rival_is_waited_for_but_not_forever),
        IN_SCRATCH(a_fault_at_any_step_leaves_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
