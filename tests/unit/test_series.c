/* Series of small calls: the mapping that lasts between them, and the advice that goes ahead. */
#include "preload/loader.h"

#include <signal.h>
#include <sys/statfs.h>

#include "nct/plan/method.h"
#include "store/stack/stack.h"
#include "tests/unit/support.h"

enum { FILE_SIZE = 5 << 20, CALL = 100, PAGE = 4096, EXT4 = 0xEF53 };

struct nct_watch nct_watch;

static char model[FILE_SIZE + PAGE];
static struct {
    struct nct_store *store;
    int fd, other; /* NCT's descriptor, and a neighbour's */
    int64_t size;
    int calls, looks;
    bool is_huge, is_cold;
    int64_t disk_reads, advice;
    bool advised[FILE_SIZE / PAGE];
} script;

static ssize_t counted_pread(int fd, void *bytes, size_t size, off_t offset)
{
    script.calls++;
    script.disk_reads += script.is_cold && offset < FILE_SIZE && !script.advised[offset / PAGE];
    return pread(fd, bytes, size, offset);
}

static ssize_t counted_pwrite(int fd, const void *bytes, size_t size, off_t offset)
{
    script.calls++;
    return pwrite(fd, bytes, size, offset);
}

static int counted_fstat(int fd, struct stat *status)
{
    script.looks++;
    return fstat(fd, status);
}

static int local_statfs(int fd, struct statfs *status)
{
    int result = fstatfs(fd, status);

    status->f_type = EXT4;
    return result;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the table fixes the signature */
static bool scripted_pages(char *mapping, size_t size)
{
    (void)mapping, (void)size;
    return script.is_huge;
}

static int noted_advice(int fd, off_t offset, off_t length, int advice)
{
    (void)fd, (void)advice;
    script.advice++;
    script.disk_reads += script.is_cold;
    for (off_t page = offset / PAGE; page * PAGE < nct_min(offset + length, FILE_SIZE); page++)
        script.advised[page] = true;
    return 0;
}

static int64_t scripted_disk_reads(void)
{
    return script.disk_reads;
}

static void open_file(void)
{
    const struct nct_settings settings = {
        .method = nct_adaptive_method,
        .machine = nct_unknown_machine,
        .buffer_size = {NCT_DEFAULT_BUFFER_SIZE, NCT_DEFAULT_BUFFER_SIZE},
        .sieve[NCT_READ] = true,
        .keeps_mapping = true};

    memset(&script, 0, sizeof script);
    fill_random(model, FILE_SIZE);
    script.size = FILE_SIZE;
    script.fd = scratch_file(model, FILE_SIZE);
    script.other = reopen(script.fd, O_RDWR);
    nct_os.pread = counted_pread;
    nct_os.pwrite = counted_pwrite;
    nct_os.fstat = counted_fstat;
    nct_os.fstatfs = local_statfs;
    nct_os.is_one_cached_page = scripted_pages;
    nct_os.advise = noted_advice;
    nct_os.disk_reads = scripted_disk_reads;
    assert_int_equal(nct_store_new(&script.store), 0);
    assert_int_equal(nct_store_attach(script.store, script.fd), 0);
    nct_store_configure(script.store, &settings);
}

static void close_file(void)
{
    assert_int_equal(nct_store_close(script.store), 0);
    assert_file_is(script.fd, model, (size_t)script.size);
    close(script.fd);
    close(script.other);
    restore_os(NULL);
}

static void check_read(int64_t offset)
{
    char bytes[CALL] = "";
    int64_t count = nct_min(nct_max(script.size - offset, 0), CALL);

    assert_int_equal(nct_store_move_range(script.store, NCT_READ, offset, bytes, CALL), count);
    assert_memory_equal(bytes, model + offset, (size_t)count);
}

static void write_new_bytes(int64_t offset)
{
    if (offset > script.size)
        memset(model + script.size, 0, (size_t)(offset - script.size));
    fill_random(model + offset, CALL);
    script.size = nct_max(script.size, offset + CALL);
    assert_int_equal(nct_store_move_range(script.store, NCT_WRITE, offset, model + offset, CALL),
                     CALL);
}

/* Returns how many system calls the series has made. */
static int run(void (*call)(int64_t offset), int64_t start, int64_t end, int64_t step)
{
    script.calls = 0;
    for (int64_t offset = start; step > 0 ? offset < end : offset > end; offset += step)
        call(offset);
    return script.calls;
}

static void cut(int64_t size)
{
    assert_int_equal(ftruncate(script.other, size), 0);
    script.size = size;
}

/* Only the first few, those in the file's last page and those that cross a huge page make calls. */
static void close_reads_make_no_system_calls(void)
{
    assert_in_range(run(check_read, 0, FILE_SIZE + 2 * CALL, CALL), 8, 20 + PAGE / CALL);
    assert_in_range(run(check_read, 3 << 20, 0, -3 * CALL), 8, 20);
}

static void far_reads_are_mapped_only_in_huge_pages(void)
{
    enum { STEP = 8192 };

    assert_int_equal(run(check_read, 0, 2 << 20, STEP), (2 << 20) / STEP);
    close_file();
    open_file();
    script.is_huge = true;
    assert_in_range(run(check_read, 0, 2 << 20, STEP), 7, 9);
}

static void a_neighbours_writes_show_at_once(void)
{
    run(check_read, 0, 10000, CALL);
    fill_random(model + 10000, 10000);
    assert_int_equal(pwrite(script.other, model + 10000, 10000, 10000), 10000);
    assert_int_equal(run(check_read, 10000, 20000, CALL), 0);
}

static void a_cut_gives_the_right_counts(void)
{
    static const int64_t sizes[] = {(2 << 20) - 30, 3 * PAGE + 1050, 3 * PAGE, 0};

    for (size_t i = 0; i < COUNT(sizes); i++) {
        int64_t start = nct_max(sizes[i] - 3 * PAGE, 0);

        close_file();
        open_file();
        assert_in_range(run(check_read, start, start + 50 * CALL, CALL), 7, 9);
        cut(sizes[i]);
        run(check_read, start, sizes[i] + 2 * PAGE, CALL);
    }
}

static void what_a_neighbour_appends_is_read(void)
{
    cut(20000);
    run(check_read, 0, 21000, CALL);
    assert_int_equal(pwrite(script.other, model + 20000, 30000, 20000), 30000);
    script.size = 50000;
    run(check_read, 19000, 51000, CALL);
}

static void close_writes_inside_the_file_make_no_system_calls(void)
{
    enum { STEP = 2 * CALL, AT_FIRST = (256 << 10) / STEP };

    assert_in_range(run(write_new_bytes, 0, 4 << 20, STEP), AT_FIRST, AT_FIRST + 5);
    assert_file_is(script.other, model, FILE_SIZE);
}

static void a_header_that_is_rewritten_dirties_no_more_than_itself(void)
{
    script.is_huge = true;
    for (int i = 0; i < 1000; i++)
        write_new_bytes(0);
    assert_int_equal(script.calls, 1000);
}

static void a_write_past_a_cut_extends_the_file(void)
{
    enum { END = 1 << 20 };
    static const int64_t sizes[] = {END + 1000, END + 50, END - 10, END - 2 * PAGE};

    for (size_t i = 0; i < COUNT(sizes); i++) {
        close_file();
        open_file();
        assert_in_range(run(write_new_bytes, 0, END, 2 * CALL), 1, END / CALL / 4);
        cut(sizes[i]);
        run(write_new_bytes, END, END + 2 * PAGE, 2 * CALL);
    }
}

static void writes_that_append_ask_next_to_nothing(void)
{
    cut(0);
    script.looks = 0;
    assert_int_equal(run(write_new_bytes, 0, 50000 * CALL, CALL), 50000);
    assert_in_range(script.looks, 0, 3);
}

static void stores_set_the_files_time(void)
{
    const struct timespec long_ago[] = {{.tv_sec = 1}, {.tv_sec = 1}};
    struct stat status;

    run(write_new_bytes, 0, 1 << 20, CALL);
    assert_int_equal(futimens(script.other, long_ago), 0);
    assert_int_equal(run(write_new_bytes, (1 << 20) - 1000, 1 << 20, CALL), 0);
    nct_store_configure(script.store, &(struct nct_settings){.machine = nct_unknown_machine});
    assert_int_equal(fstat(script.other, &status), 0);
    assert_true(status.st_mtime > 1);
}

static void end_the_test(int number)
{
    _exit(number);
}

static void a_late_handler_gets_no_signal_and_stays(void)
{
    assert_in_range(run(check_read, 0, 20000, CALL), 7, 9);
    signal(SIGBUS, end_the_test);
    cut(PAGE);
    run(check_read, 20000, 30000, CALL);
    close_file();
    open_file();
    assert_ptr_equal(signal(SIGBUS, SIG_DFL), end_the_test);
}

static void a_thread_that_blocks_the_signal_makes_system_calls(void)
{
    sigset_t bus;

    assert_in_range(run(check_read, 0, 20000, CALL), 7, 9);
    sigemptyset(&bus);
    sigaddset(&bus, SIGBUS);
    pthread_sigmask(SIG_BLOCK, &bus, NULL);
    cut(PAGE);
    assert_int_equal(run(check_read, 20000, 30000, CALL), 100);
    pthread_sigmask(SIG_UNBLOCK, &bus, NULL);
}

static void the_programs_handler_is_back_after_the_close(void)
{
    struct sigaction before, during, after;

    sigaction(SIGBUS, NULL, &before);
    run(check_read, 0, 20000, CALL);
    sigaction(SIGBUS, NULL, &during);
    close_file();
    open_file();
    sigaction(SIGBUS, NULL, &after);
    assert_ptr_not_equal(during.sa_handler, before.sa_handler);
    assert_ptr_equal(after.sa_handler, before.sa_handler);
}

static void read_what_was_advised(int64_t offset)
{
    assert_true(script.advised[offset / PAGE] && script.advised[(offset + CALL - 1) / PAGE]);
    check_read(offset);
}

static void strided_reads_of_a_cold_file_are_fetched_ahead(void)
{
    enum { STEP = 40000, FIRST = 7 * STEP, LAST = FILE_SIZE - CALL };
    int pages = 0;

    script.is_cold = true;
    run(check_read, 0, FIRST, STEP);
    run(read_what_was_advised, FIRST, LAST, STEP);
    for (size_t page = 0; page < COUNT(script.advised); page++)
        pages += script.advised[page];
    assert_in_range(pages, 1, 2 * FILE_SIZE / STEP);

    memset(script.advised, 0, sizeof script.advised);
    run(check_read, LAST, LAST - FIRST, -STEP);
    run(read_what_was_advised, LAST - FIRST, 0, -STEP);
}

static void a_cached_file_gets_no_advice(void)
{
    enum { STEP = 24000 };

    run(check_read, 0, FILE_SIZE, STEP);
    assert_int_equal(script.advice, 0);
}

/* With a set-up and a teardown, cmocka would change the handler while the file is open. */
static void run_with_file(void **test)
{
    open_file();
    ((void (*)(void)) * test)();
    close_file();
}

int main(void)
{
#define TEST(test)                                                                 \
    {                                                                              \
        .name = #test, .test_func = run_with_file, .initial_state = (void *)(test) \
    }
    const struct CMUnitTest tests[] = {
        TEST(close_reads_make_no_system_calls),
        TEST(far_reads_are_mapped_only_in_huge_pages),
        TEST(a_neighbours_writes_show_at_once),
        TEST(a_cut_gives_the_right_counts),
        TEST(what_a_neighbour_appends_is_read),
        TEST(close_writes_inside_the_file_make_no_system_calls),
        TEST(a_header_that_is_rewritten_dirties_no_more_than_itself),
        TEST(a_write_past_a_cut_extends_the_file),
        TEST(writes_that_append_ask_next_to_nothing),
        TEST(stores_set_the_files_time),
        TEST(a_thread_that_blocks_the_signal_makes_system_calls),
        TEST(the_programs_handler_is_back_after_the_close),
        TEST(strided_reads_of_a_cold_file_are_fetched_ahead),
        TEST(a_cached_file_gets_no_advice),
        /* The last, since NCT takes no signal from a handler that may lead back to its own. */
        TEST(a_late_handler_gets_no_signal_and_stays),
    };

    nct_guard_follow(&nct_watch.signal_changes);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
