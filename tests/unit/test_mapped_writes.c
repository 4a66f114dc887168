/* Writes into a mapping, and each way in which a store can fail. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/statfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "nct/plan/method.h"
#include "tests/unit/support.h"

enum { DATA = 24, HOLE = 40, ORIGIN = 1234, BLOCKS = 110000, LENGTH = DATA * BLOCKS };
enum { END = ORIGIN + (DATA + HOLE) * BLOCKS - HOLE, HUGE_PAGE = 2 << 20 };
enum { POPULATE_WRITE = 23, EXT4 = 0xEF53, SKIPPED = 77 };

static char data[LENGTH], contents[END];
static struct nct_os real;
static struct {
    int fd, magic;
    int mappings, open_mappings, copies, writes, reads;
    int intruded_mapping; /* counted from 1 */
    void (*intrude)(void);
    bool is_old_kernel;
} script;
static volatile sig_atomic_t signals;
static sigjmp_buf escape;

static void *counted_mmap(void *address, size_t size, int protection, int flags, int fd,
                          off_t offset)
{
    script.mappings++, script.open_mappings++;
    return mmap(address, size, protection, flags, fd, offset);
}

static int counted_munmap(void *address, size_t size)
{
    script.open_mappings--;
    return munmap(address, size);
}

static void intrude_once(void)
{
    if (script.mappings == script.intruded_mapping) {
        script.intruded_mapping = 0;
        script.intrude();
    }
}

/* The last call before the stores. */
static int scripted_madvise(void *address, size_t size, int advice)
{
    int result = script.is_old_kernel ? -1 : madvise(address, size, advice);

    if (advice == POPULATE_WRITE)
        intrude_once();
    errno = EINVAL;
    return result;
}

static ssize_t counted_copy(const struct iovec *pieces, int count, const struct iovec *whole)
{
    script.copies++;
    intrude_once();
    return real.copy_pieces(pieces, count, whole);
}

static ssize_t counted_pwrite(int fd, const void *bytes, size_t size, off_t offset)
{
    script.writes++;
    return pwrite(fd, bytes, size, offset);
}

static ssize_t counted_pread(int fd, void *bytes, size_t size, off_t offset)
{
    script.reads++;
    return pread(fd, bytes, size, offset);
}

static int scripted_statfs(int fd, struct statfs *status)
{
    int result = fstatfs(fd, status);

    status->f_type = script.magic;
    return result;
}

static int follow_script(void **state)
{
    (void)state;
    real = nct_os;
    memset(&script, 0, sizeof script);
    script.magic = EXT4;
    nct_os.fstatfs = scripted_statfs;
    nct_os.mmap = counted_mmap;
    nct_os.munmap = counted_munmap;
    nct_os.madvise = scripted_madvise;
    nct_os.copy_pieces = counted_copy;
    nct_os.pwrite = counted_pwrite;
    nct_os.pread = counted_pread;
    fill_random(data, LENGTH);
    return 0;
}

static int64_t write_view(int fd, int64_t length)
{
    /* A slow file system makes the choice the same on every machine, and one thread the order. */
    const nct_info info = {.bandwidth = 2e9, .latencyFS = 1e-3, .queueDepth = 1};
    nct_view view = simple_view(ORIGIN, DATA, HOLE, 0, &info);

    script.fd = fd;
    script.mappings = script.copies = script.writes = 0;
    int64_t result = nct_write(fd, data, 0, (size_t)length, view);
    assert_int_equal(script.open_mappings, 0);
    assert_int_equal(script.reads, 0);
    assert_unlocked(fd);
    nct_destroy_view(view);
    return result;
}

static int file_of_size(size_t size)
{
    fill_random(contents, size);
    memset(contents + size, 0, END - size);
    return scratch_file(contents, size);
}

static void check_write(size_t old_size)
{
    int fd = file_of_size(old_size);

    assert_int_equal(write_view(fd, LENGTH), LENGTH);
    for (int i = 0; i < LENGTH; i++)
        contents[ORIGIN + i / DATA * (DATA + HOLE) + i % DATA] = data[i];
    assert_file_is(fd, contents, END);
    close(fd);
}

/* For tests that change the process. Returns the status of the child. */
static int in_child(void (*test)(void))
{
    int status;
    pid_t child = fork();

    if (child == 0) {
        alarm(60);
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        signal(SIGBUS, SIG_DFL);
        test();
        _exit(0);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

static void each_huge_page_is_mapped_once(void **state)
{
    (void)state;
    for (int old = 0; old <= 1; old++) {
        script.is_old_kernel = old;
        for (size_t size = 0; size <= END; size += END / 2) {
            check_write(size);
            assert_int_equal(script.mappings, END / HUGE_PAGE + 1);
            assert_int_equal(script.writes, size < END);
            assert_int_equal(script.copies, 0);
        }
    }
}

/* Memory with gaps goes to one range, while a neighbour keeps the system calls waiting. */
static void check_gathered_write(bool has_neighbours, int mappings)
{
    enum { SIZE = HUGE_PAGE + 5000, AT = HUGE_PAGE - 100, BLOCK = 100 };
    const struct nct_settings settings = {.method = nct_adaptive_method,
                                          .machine = nct_unknown_machine,
                                          .buffer_size = {HUGE_PAGE, HUGE_PAGE},
                                          .has_neighbours = has_neighbours,
                                          .queue_depth = 1};
    struct nct_layout in_file, in_memory;
    struct nct_shape *block;
    struct nct_file file;
    int fd = file_of_size(END);

    assert_int_equal(nct_shape_create(&block), 0);
    assert_int_equal(nct_shape_append_blocks(block, 0, 1, 0, BLOCK), 0);
    nct_shape_finish(block);
    assert_int_equal(nct_layout_cover(&in_memory, block, 0, BLOCK + 1, 0, SIZE), 0);
    assert_int_equal(nct_layout_block(&in_file, AT, SIZE), 0);
    nct_file_init(&file);
    nct_file_configure(&file, &settings);
    assert_int_equal(nct_file_attach(&file, fd), 0);
    file.estimator[NCT_WRITE].calls.ratio = 1e9;
    script.mappings = 0;
    const struct nct_request request = {.direction = NCT_WRITE,
                                        .file = &in_file,
                                        .length = SIZE,
                                        .memory = &in_memory,
                                        .address = (uintptr_t)data};
    assert_int_equal(nct_file_transfer(&file, &request), SIZE);
    assert_int_equal(script.mappings, mappings);
    for (int i = 0; i < SIZE; i++)
        contents[AT + i] = data[i + i / BLOCK];
    assert_file_is(fd, contents, END);
    nct_file_destroy(&file);
    nct_shape_release(block);
    close(fd);
}

static void among_neighbours_a_whole_page_is_gathered_into_a_mapping(void **state)
{
    (void)state;
    check_gathered_write(false, 0);
    check_gathered_write(true, 1);
}

static void write_into_a_hole(void)
{
    enum { AT = ORIGIN + (DATA + HOLE) * (HUGE_PAGE / (DATA + HOLE) + 9) + DATA };

    contents[AT] = (char)~contents[AT];
    assert_int_equal(pwrite(script.fd, contents + AT, 1, AT), 1);
}

static void a_neighbour_keeps_its_bytes(void **state)
{
    (void)state;
    script.intruded_mapping = 2;
    script.intrude = write_into_a_hole;
    check_write(END);
    assert_int_equal(script.intruded_mapping, 0);
}

static void append(void)
{
    assert_int_equal(pwrite(script.fd, "z", 1, END + 99), 1);
}

static void extending_cuts_off_no_append(void **state)
{
    int fd = file_of_size(0);

    (void)state;
    script.intruded_mapping = 1;
    script.intrude = append;
    assert_int_equal(write_view(fd, LENGTH), LENGTH);
    assert_int_equal(lseek(fd, 0, SEEK_END), END + 100);
    close(fd);
}

static off_t cut_size;

static void cut(void)
{
    assert_int_equal(ftruncate(script.fd, cut_size), 0);
}

static void check_cuts(void)
{
    static const struct {
        int mapping;
        off_t size;
    } cuts[] = {{1, 0}, {2, HUGE_PAGE + 5000}, {END / HUGE_PAGE + 1, END - 3}};

    script.intrude = cut;
    for (size_t i = 0; i < 2 * COUNT(cuts); i++) {
        int fd = file_of_size(END);
        script.is_old_kernel = i % 2;
        script.intruded_mapping = cuts[i / 2].mapping;
        cut_size = cuts[i / 2].size;
        assert_int_equal(write_view(fd, LENGTH), -EIO);
        assert_error_says("the file was cut");
        close(fd);
    }
}

static void check_cuts_with_sigbus_blocked(void)
{
    sigset_t all, after;

    sigfillset(&all);
    sigdelset(&all, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    check_cuts();
    pthread_sigmask(SIG_BLOCK, NULL, &after);
    assert_true(sigismember(&after, SIGBUS));
}

static void a_cut_is_an_error_even_inside_a_page(void **state)
{
    (void)state;
    assert_int_equal(in_child(check_cuts), 0);
    assert_int_equal(in_child(check_cuts_with_sigbus_blocked), 0);
}

static bool write_text(const char *path, const char *format, unsigned id)
{
    FILE *file = fopen(path, "w");

    return file && fprintf(file, format, id) > 0 && fclose(file) == 0;
}

/* A user who is not root may mount in a name space of their own. */
static bool mount_small_disk(void)
{
    unsigned user = getuid(), group = getgid();

    if (unshare(CLONE_NEWNS) != 0 && !(unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 &&
                                       write_text("/proc/self/setgroups", "deny", 0) &&
                                       write_text("/proc/self/uid_map", "0 %u 1", user) &&
                                       write_text("/proc/self/gid_map", "0 %u 1", group)))
        return false;
    return mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
           mount("none", "/tmp", "tmpfs", 0, "size=3m") == 0;
}

static void fill_the_disk(void)
{
    if (!mount_small_disk())
        _exit(SKIPPED);
    for (int old = 0; old <= 1; old++) {
        int fd = file_of_size(0);
        script.is_old_kernel = old;
        assert_int_equal(write_view(fd, LENGTH), -ENOSPC);
        assert_error_says("No space");
        assert_true(script.mappings >= 2);
        close(fd);
    }
}

static void a_full_disk_is_an_error(void **state)
{
    int status = in_child(fill_the_disk);

    (void)state;
    if (WIFEXITED(status) && WEXITSTATUS(status) == SKIPPED)
        skip();
    assert_int_equal(status, 0);
}

/* A page that cannot be read faults just as one past the end of a file does. */
static void *mmap_of_bad_pages(void *address, size_t size, int protection, int flags, int fd,
                               off_t offset)
{
    int empty = scratch_file(NULL, 0);
    void *mapping =
        counted_mmap(address, size, protection, flags, offset == HUGE_PAGE ? empty : fd, offset);

    close(empty);
    return mapping;
}

static ssize_t bad_pwrite(int fd, const void *bytes, size_t size, off_t offset)
{
    (void)fd, (void)bytes, (void)size, (void)offset;
    errno = EIO;
    return -1;
}

static void a_bad_page_is_left_to_a_system_call(void **state)
{
    int fd = file_of_size(END);

    (void)state;
    nct_os.mmap = mmap_of_bad_pages;
    check_write(END);
    assert_true(script.writes > 0);
    nct_os.pwrite = bad_pwrite;
    assert_int_equal(write_view(fd, LENGTH), -EIO);
    assert_error_says("cannot write");
    close(fd);
}

static void own_handler(int number)
{
    (void)number;
    signals++;
    siglongjmp(escape, 1);
}

static void fault_elsewhere(void)
{
    volatile char *page = mmap(NULL, 1, PROT_WRITE, MAP_SHARED, scratch_file(NULL, 0), 0);

    if (sigsetjmp(escape, 1) == 0)
        *page = 1;
}

static void install_own_handler(void)
{
    sigaction(SIGBUS, &(struct sigaction){.sa_handler = own_handler}, NULL);
}

static void assert_handler_is(void (*handler)(int))
{
    struct sigaction current;

    sigaction(SIGBUS, NULL, &current);
    assert_true(current.sa_handler == handler);
}

static void fault_during_a_write(void)
{
    script.intruded_mapping = 2;
    script.intrude = fault_elsewhere;
    check_write(END);
}

static void handle_own_faults(void)
{
    check_write(END);
    assert_handler_is(SIG_DFL);
    install_own_handler();
    fault_during_a_write();
    check_cuts();
    assert_int_equal(signals, 1);
    assert_int_equal(script.copies, 0);
    assert_handler_is(own_handler);
}

static void other_faults_go_where_they_would_without_nct(void **state)
{
    int status = in_child(fault_during_a_write);

    (void)state;
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGBUS);
    assert_int_equal(in_child(handle_own_faults), 0);
}

static void displace_the_guard(void)
{
    script.intruded_mapping = 1;
    script.intrude = install_own_handler;
    check_write(END);
    assert_true(script.copies > 0);
    check_cuts();
    assert_int_equal(signals, 0);
    assert_handler_is(own_handler);
}

static void without_a_guard_the_kernel_copies(void **state)
{
    (void)state;
    assert_int_equal(in_child(displace_the_guard), 0);
}

static void send_sigbus(void)
{
    raise(SIGBUS);
}

static void keep_a_signal_pending(void)
{
    sigset_t bus;

    sigemptyset(&bus);
    sigaddset(&bus, SIGBUS);
    pthread_sigmask(SIG_BLOCK, &bus, NULL);
    script.intruded_mapping = 2;
    script.intrude = send_sigbus;
    check_write(END);
    assert_int_equal(sigtimedwait(&bus, NULL, &(struct timespec){0}), SIGBUS);
}

static void a_blocked_signal_stays_pending(void **state)
{
    (void)state;
    if (getenv("NCT_TEST_QEMU_USER")) /* it needs SIGBUS itself, and so never blocks it */
        skip();
    assert_int_equal(in_child(keep_a_signal_pending), 0);
}

static void assert_not_mapped(int fd)
{
    assert_int_equal(write_view(fd, DATA * 200), DATA * 200);
    assert_int_equal(script.mappings, 0);
    close(fd);
}

static void only_coherent_mappings_are_used(void **state)
{
    enum { ZFS = 0x2FC12FC1, LUSTRE = 0x0BD00BD0, GPFS = 0x47504653, CEPH = 0x00C36400 };
    static const int others[] = {ZFS, LUSTRE, GPFS, CEPH, 1};
    int fd = file_of_size(END);

    (void)state;
    assert_int_equal(write_view(fd, DATA * 200), DATA * 200);
    assert_int_equal(script.mappings, 1);
    assert_not_mapped(reopen(fd, O_RDWR | O_DSYNC));
    assert_not_mapped(reopen(fd, O_WRONLY));
    for (size_t i = 0; i < COUNT(others); i++) {
        script.magic = others[i];
        assert_not_mapped(file_of_size(END));
    }
    close(fd);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, follow_script, restore_os)
    const struct CMUnitTest tests[] = {
        TEST(each_huge_page_is_mapped_once),
        TEST(among_neighbours_a_whole_page_is_gathered_into_a_mapping),
        TEST(a_neighbour_keeps_its_bytes),
        TEST(extending_cuts_off_no_append),
        TEST(a_cut_is_an_error_even_inside_a_page),
        TEST(a_full_disk_is_an_error),
        TEST(a_bad_page_is_left_to_a_system_call),
        TEST(other_faults_go_where_they_would_without_nct),
        TEST(without_a_guard_the_kernel_copies),
        TEST(a_blocked_signal_stays_pending),
        TEST(only_coherent_mappings_are_used),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
