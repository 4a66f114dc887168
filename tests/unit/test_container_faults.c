/* The life of each kind of container, with a fault at every allocation and system call in turn. */
#undef _FORTIFY_SOURCE /* it would inline the functions defined here */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "tests/unit/log_support.h"

enum { KILLED = 9 };

static bool faults_kill;

static bool is_struck(void)
{
    bool is = step_fails();

    if (is && faults_kill)
        _exit(KILLED);
    return is;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): it makes a definition */
#define FAILING(result, name, failure, parameters, ...)     \
    result name parameters                                  \
    {                                                       \
        result(*real) parameters;                           \
        *(void **)&real = dlsym(RTLD_NEXT, #name);          \
        return is_struck() ? (failure) : real(__VA_ARGS__); \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* The calls on names, which do not go through nct_os. */
FAILING(int, mkdir, -1, (const char *path, mode_t mode), path, mode)
FAILING(int, rmdir, -1, (const char *path), path)
FAILING(int, rename, -1, (const char *from, const char *to), from, to)
FAILING(int, renameat, -1, (int a, const char *from, int b, const char *to), a, from, b, to)
FAILING(int, unlinkat, -1, (int at, const char *path, int flags), at, path, flags)
FAILING(int, faccessat, -1, (int at, const char *path, int mode, int flags), at, path, mode, flags)
FAILING(int, fstatat, -1, (int at, const char *path, struct stat *to, int how), at, path, to, how)
FAILING(int, getentropy, -1, (void *bytes, size_t size), bytes, size)
FAILING(char *, getcwd, NULL, (char *path, size_t size), path, size)
FAILING(char *, realpath, NULL, (const char *path, char *resolved), path, resolved)
FAILING(DIR *, opendir, NULL, (const char *path), path)
FAILING(DIR *, fdopendir, NULL, (int fd), fd)

int openat(int directory, const char *path, int flags, ...)
{
    return is_struck() ? -1 : (int)syscall(SYS_openat, directory, path, flags, 0600);
}

int open(const char *path, int flags, ...)
{
    return openat(AT_FDCWD, path, flags);
}

static int failing_fstat(int fd, struct stat *status)
{
    return step_fails() ? -1 : fstat(fd, status);
}

static int failing_truncate(int fd, off_t size)
{
    return step_fails() ? -1 : ftruncate(fd, size);
}

static int failing_sync(int fd)
{
    (void)fd;
    return step_fails() ? -1 : 0;
}

static int failing_lock(int fd, int command, struct flock *range)
{
    return range->l_type != F_UNLCK && step_fails() ? -1 : fcntl(fd, command, range);
}

enum { FILLED = 100, WRITTEN = 700, KEPT = 530, ROOM = 600 };

static char content[WRITTEN];

struct life {
    const struct nct_placement *placement;
    const char *path; /* NULL until it is created */
    int64_t safe;     /* bytes that no fault may take */
    bool is_ending;
    struct nct_store *store;
};

static int write_content(struct nct_store *store, int64_t from, int64_t to)
{
    int64_t moved = nct_store_move_range(store, NCT_WRITE, from, content + from, to - from);

    return moved < 0 ? (int)moved : 0;
}

static int fill(void *context, struct nct_store *store)
{
    (void)context;
    return write_content(store, 0, FILLED);
}

static int begin(struct life *life)
{
    int err = nct_store_create(&nct_alone, "file", life->placement,
                               &(struct nct_initializer){.fill = fill});

    if (err == 0)
        *life = (struct life){life->placement, "file", FILLED, false, NULL};
    return err;
}

static int open_to_write(struct life *life)
{
    int err = nct_store_open(life->path, true, &life->store);

    return err ? err : nct_container_claim(nct_container_of(life->store));
}

static int choose_array(struct life *life)
{
    const struct nct_array_params params = {.sizes = {2, {6, 8}}, .shape = {2, {3, 4}}, .item = 4};
    const struct nct_array_choice choice = {&params, &life->store->anchor->settings, 1, false,
                                            NULL};

    struct nct_store *tiles = nct_store_tiles(life->store);

    return tiles ? tiles->ops->tiles->choose(tiles, &choice) : 0;
}

static int write_and_sync(struct life *life)
{
    int err = write_content(life->store, FILLED, WRITTEN);

    if (err == 0 && (err = nct_store_sync(life->store)) == 0)
        life->safe = KEPT;
    return err;
}

static int shrink_and_grow(struct life *life)
{
    int err = set_size(life->store, KEPT);

    return err ? err
               : nct_store_resize(life->store,
                                  &(struct nct_resize){.group = &nct_alone, .size = ROOM});
}

static int read_back(struct life *life)
{
    static const char zeros[ROOM - KEPT];
    char found[WRITTEN] = "";
    int64_t moved = nct_store_move_range(life->store, NCT_READ, 0, found, WRITTEN);

    if (moved < 0)
        return (int)moved;
    assert_int_equal(moved, ROOM);
    assert_memory_equal(found, content, KEPT);
    assert_memory_equal(found + KEPT, zeros, sizeof zeros);
    return 0;
}

static int close_it(struct life *life)
{
    int err = nct_store_close(life->store);

    life->store = NULL;
    return err;
}

static int move_house(struct life *life)
{
    if (rename("file", "a/moved") != 0)
        return nct_fail_errno("cannot move", errno);
    life->path = "a/moved";
    return 0;
}

static int end(struct life *life)
{
    life->is_ending = true;
    return nct_store_remove(&nct_alone, life->path, NULL);
}

static int live(struct life *life)
{
    static int (*const stages[])(struct life *) = {
        begin,    open_to_write, choose_array,  write_and_sync, shrink_and_grow, read_back,
        close_it, move_house,    open_to_write, read_back,      close_it,        end};
    int err = 0;

    for (size_t i = 0; err == 0 && i < COUNT(stages); i++)
        err = stages[i](life);
    nct_store_discard(life->store);
    return err;
}

static size_t count_paths(const char *pattern)
{
    glob_t found = {0};

    glob(pattern, GLOB_BRACE, NULL, &found);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static void assert_safe_bytes_are_there(const struct life *life)
{
    struct nct_store *store;
    char found[WRITTEN] = "";

    assert_int_equal(nct_store_open(life->path, false, &store), 0);
    assert_int_equal(nct_store_move_range(store, NCT_READ, 0, found, life->safe), life->safe);
    assert_memory_equal(found, content, life->safe);
    assert_int_equal(nct_store_close(store), 0);
}

static void ignore_missing(const char *name)
{
    (void)name;
}

static void remove_leftover(const char *path, const char *home)
{
    if (home || nct_store_check_path(path) != 0)
        assert_int_equal(nct_store_remove_orphan(path), 0);
    else
        assert_int_equal(nct_store_remove(&nct_alone, path, ignore_missing), 0);
}

/* A removal that has failed leaves all of the container, or something under a hidden name. */
static void finish_removal(const struct life *life, const char *cause)
{
    if (strstr(cause, "it is deleted")) {
        assert_int_equal(nct_store_look_up(life->path), NCT_ENTRY_ABSENT);
        assert_int_equal(nct_store_find_orphans("a", remove_leftover), 0);
    } else {
        assert_safe_bytes_are_there(life);
        assert_int_equal(nct_store_remove(&nct_alone, life->path, NULL), 0);
    }
}

/* Three calls on names give codes of their own: fstatat, faccessat, and unlinkat at the rmdir. */
static void assert_is_the_injected_error(int err, const char *cause)
{
    if (err == -ENOSPC || err == -ENOMEM || err == -EAGAIN)
        return;
    if (!(err == -EIO && strstr(cause, "cannot reach data file")) &&
        !(err == -NCT_EPLACEMENT && strstr(cause, "no rank can create")) &&
        !(err == -ENOTEMPTY && strstr(cause, "cannot remove its directory")))
        fail_msg("error %d: %s", err, cause);
}

static void sweep(const struct nct_placement *placement)
{
    size_t descriptors = count_paths("/proc/self/fd/*");
    char cause[NCT_MESSAGE_SIZE];
    int failures = 0;

    fill_random(content, sizeof content);
    count_steps();
    nct_os.fstat = failing_fstat;
    nct_os.truncate = failing_truncate;
    nct_os.sync = failing_sync;
    nct_os.lock = failing_lock;
    for (int step = 1, unreached = 0; unreached <= 0; step++) {
        struct life life = {.placement = placement};
        nct_explain("%s", "");
        steps_left = step;
        int err = live(&life);
        unreached = atomic_exchange(&steps_left, 0);
        snprintf(cause, sizeof cause, "%s", nct_error_message());
        failures += err != 0;
        assert_true(err == 0 || (unreached <= 0 && cause[0]));
        if (err != 0)
            assert_is_the_injected_error(err, cause);
        if (life.path && !life.is_ending)
            assert_safe_bytes_are_there(&life);
        if (life.path && err != 0)
            finish_removal(&life, cause);
        if (count_paths("{file,.nct*,[ab]/*,[ab]/.nct*}") != 0)
            fail_msg("step %d leaves files behind: %s", step, cause);
        assert_true(count_paths("/proc/self/fd/*") <= descriptors);
    }
    assert_true(failures > 100);
}

static int gather(struct life *life)
{
    return nct_store_gather(life->path, true, ignore_progress);
}

/* Returns whether it was killed at that step. */
static bool is_killed(int (*stage)(struct life *), struct life life, int step)
{
    int status;
    pid_t child = fork();

    if (child == 0) {
        faults_kill = true;
        steps_left = step;
        _exit(stage(&life) != 0);
    }
    assert_true(waitpid(child, &status, 0) == child && WIFEXITED(status));
    assert_int_not_equal(WEXITSTATUS(status), 1);
    return WEXITSTATUS(status) == KILLED;
}

/* The next job on that name finds it whole or absent, and leaves nothing of the last. */
static void kill_at_each_step(int (*stage)(struct life *), const struct nct_placement *placement)
{
    int step = 0;

    for (bool was_killed = true; was_killed;) {
        struct life life = {placement, "file", FILLED, false, NULL};

        assert_int_equal(stage == begin ? 0 : begin(&life), 0);
        was_killed = is_killed(stage, life, ++step);
        if (stage != gather && nct_store_look_up("file") == NCT_ENTRY_ABSENT)
            assert_int_equal(begin(&life), 0);
        assert_safe_bytes_are_there(&life);
        assert_int_equal(end(&life), 0);
        for (int disk = 0; stage == gather && disk < 2; disk++)
            assert_int_equal(nct_store_find_orphans(disk ? "b" : "a", remove_leftover), 0);
        if (count_paths("{file,.nct*,[ab]/*}") != 0)
            fail_msg("a kill at step %d leaves files behind", step);
    }
    assert_true(step > 10);
}

static void a_kill_leaves_all_or_nothing(void **state)
{
    struct nct_placement placement = {
        .choice = {&nct_simple_stripe, {"7"}}, .first_server = -1, .directories = "a:b"};

    (void)state;
    fill_random(content, sizeof content);
    for (int is_log = 0; is_log < 2; is_log++) {
        placement.compression = (struct nct_compression){is_log ? NCT_LZ4 : NCT_RAW, 1, 4096, 0};
        kill_at_each_step(begin, &placement);
        kill_at_each_step(end, &placement);
        kill_at_each_step(gather, &placement);
    }
}

static void of_stripes_over_two_disks(void **state)
{
    (void)state;
    sweep(&(struct nct_placement){
        .choice = {&nct_simple_stripe, {"7"}}, .first_server = -1, .directories = "a:b"});
}

static void of_a_chunked_array(void **state)
{
    (void)state;
    sweep(&(struct nct_placement){
        .choice.kind = &nct_chunked_dist, .servers = 2, .first_server = -1});
}

static void of_a_log_over_two_disks(void **state)
{
    (void)state;
    sweep(&(struct nct_placement){.choice = {&nct_simple_stripe, {"65536"}},
                                  .first_server = -1,
                                  .directories = "a:b",
                                  .compression = {NCT_LZ4, 1, 4096, 0}});
}

static void of_a_compressed_array(void **state)
{
    (void)state;
    sweep(&(struct nct_placement){
        .choice.kind = &nct_chunked_dist, .first_server = -1, .compression = {NCT_LZ4, 1, 0, 0}});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(of_stripes_over_two_disks),    IN_SCRATCH(of_a_chunked_array),
        IN_SCRATCH(of_a_log_over_two_disks),      IN_SCRATCH(of_a_compressed_array),
        IN_SCRATCH(a_kill_leaves_all_or_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
