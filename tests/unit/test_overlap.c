/* Queues, prefetches and helpers, each forced on through the OS table, against a plain model. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io/ring.h"
#include "base/os.h"
#include "nct/move/file.h"
#include "nct/plan/method.h"
#include "tests/unit/support.h"

enum { SPAN = 9 << 20, GPFS = 0x47504653, FUSE = 0x65735546 };

static struct nct_os real;
static struct {
    int magic;
    atomic_int reads, writes, locks, threads, rings, submissions;
    atomic_int failing_write, failing_submission; /* from this one on */
    atomic_llong advised;
} seen;

static int scripted_statfs(int fd, struct statfs *status)
{
    int result = fstatfs(fd, status);

    status->f_type = seen.magic;
    return result;
}

static ssize_t counted_pread(int fd, void *data, size_t size, off_t offset)
{
    seen.reads++;
    return pread(fd, data, size, offset);
}

static ssize_t counted_pwrite(int fd, const void *data, size_t size, off_t offset)
{
    if (++seen.writes < seen.failing_write || seen.failing_write == 0)
        return pwrite(fd, data, size, offset);
    errno = ENOSPC;
    return -1;
}

static int counted_lock(int fd, int command, struct flock *range)
{
    seen.locks++;
    return fcntl(fd, command, range);
}

static int counted_advice(int fd, off_t offset, off_t length, int advice)
{
    seen.advised += length;
    return posix_fadvise(fd, offset, length, advice);
}

static int counted_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument)
{
    seen.threads++;
    return pthread_create(thread, attributes, run, argument);
}

static int counted_refusal(unsigned entries, struct io_uring *ring, unsigned flags)
{
    seen.rings++;
    return refused_ring(entries, ring, flags);
}

static int failing_submission(struct io_uring *ring)
{
    return ++seen.submissions >= seen.failing_submission ? -ENOMEM : real.submit_ring(ring);
}

static ssize_t never_cached(int fd, off_t offset)
{
    (void)fd, (void)offset;
    errno = EAGAIN;
    return -1;
}

static ssize_t always_cached(int fd, off_t offset)
{
    (void)fd, (void)offset;
    return 1;
}

static int64_t idle_disk(void)
{
    return 0;
}

static int three_cores(void)
{
    return 3;
}

static int no_cores(void)
{
    return 0;
}

static bool huge_pages(char *mapping, size_t size)
{
    (void)mapping, (void)size;
    return true;
}

static int watch(void **state)
{
    (void)state;
    real = nct_os;
    memset(&seen, 0, sizeof seen);
    nct_os.pread = counted_pread;
    nct_os.pwrite = counted_pwrite;
    nct_os.lock = counted_lock;
    nct_os.advise = counted_advice;
    nct_os.create_thread = counted_thread;
    nct_os.read_if_cached = always_cached;
    nct_os.disk_reads = idle_disk;
    nct_os.idle_cores = no_cores;
    seed_random(4);
    return 0;
}

static void mount_as(int magic)
{
    seen.magic = magic;
    nct_os.fstatfs = scripted_statfs;
}

struct trial {
    nct_direction direction;
    nct_tuple tuples[3];
    int64_t origin, length, file_size;
    int64_t memory_block; /* 0 for one block; else each is followed by a gap of one byte */
    int64_t buffer_size;
    int depth;
    int64_t stripe_size; /* of a progressive layout's start, or 0 for none */
    bool is_exact;       /* as by default; else holes may be rewritten */
};

struct outcome {
    int64_t result;
    struct nct_stats stats;
};

static struct nct_striping progressive(int64_t stripe_size)
{
    struct nct_component *components = calloc(2, sizeof *components);

    components[0] = (struct nct_component){4 * stripe_size, stripe_size, 2, NULL};
    components[1] = (struct nct_component){INT64_MAX, 2 * stripe_size, 5, NULL};
    return (struct nct_striping){2, components};
}

static struct outcome transfer(const struct trial *trial, int fd, char *memory)
{
    struct nct_settings settings = {
        .method = nct_adaptive_method,
        .machine = nct_unknown_machine,
        .buffer_size = {trial->buffer_size, trial->buffer_size},
        .sieve = {true, true},
        .grants_holes = !trial->is_exact,
        .lock_exact_writes = true,
        .queue_depth = trial->depth,
    };
    struct nct_layout in_file, in_memory;
    const struct nct_request request = {trial->direction, &in_file,   0,
                                        trial->length,    &in_memory, .address = (uintptr_t)memory};
    int64_t block = trial->memory_block ? trial->memory_block : trial->length, extent = 0;
    struct nct_shape *tile, *buffer;
    struct nct_file file;

    assert_int_equal(nct_shape_create(&tile) | nct_shape_create(&buffer), 0);
    for (const nct_tuple *t = trial->tuples; t < trial->tuples + COUNT(trial->tuples); t++) {
        assert_int_equal(nct_shape_append_blocks(tile, extent, 1, 0, (int64_t)t->size), 0);
        extent += (int64_t)(t->size + t->deltaOffset);
    }
    assert_int_equal(nct_shape_append_blocks(buffer, 0, 1, 0, block), 0);
    nct_shape_finish(tile);
    nct_shape_finish(buffer);
    assert_int_equal(nct_layout_cover(&in_file, tile, trial->origin, extent, 0, trial->length), 0);
    assert_int_equal(nct_layout_cover(&in_memory, buffer, 0, block + 1, 0, trial->length), 0);

    nct_file_init(&file);
    nct_file_configure(&file, &settings);
    assert_int_equal(nct_file_attach(&file, fd), 0);
    if (trial->stripe_size > 0)
        nct_file_set_striping(&file, progressive(trial->stripe_size));
    seen.locks = 0;
    struct outcome outcome = {.result = nct_file_transfer(&file, &request)};
    outcome.stats = file.stats[trial->direction];
    assert_true(file.buffer_size <= trial->buffer_size);
    nct_file_destroy(&file);
    nct_shape_release(tile);
    nct_shape_release(buffer);
    return outcome;
}

/* Plays the trial on plain arrays. Returns the bytes that lie within the file. */
static int64_t play(const struct trial *trial, char *file, char *memory, int64_t *file_size)
{
    int64_t offset = trial->origin, done = 0, at = 0;

    for (size_t i = 0;; i = (i + 1) % COUNT(trial->tuples)) {
        for (uint64_t n = 0; n < trial->tuples[i].size; n++, offset++) {
            if (done == trial->length || (trial->direction == NCT_READ && offset >= *file_size))
                return done;
            if (trial->direction == NCT_READ)
                memory[at] = file[offset];
            else
                file[offset] = memory[at];
            *file_size = offset < *file_size ? *file_size : offset + 1;
            done++;
            at += trial->memory_block && done % trial->memory_block == 0 ? 2 : 1;
        }
        offset += (int64_t)trial->tuples[i].deltaOffset;
    }
}

static struct outcome check(const struct trial *trial)
{
    static char noise[3 * SPAN], file[SPAN], memory[2 * SPAN], expected[2 * SPAN];
    size_t used = (size_t)(2 * trial->length);
    int64_t size = trial->file_size;

    if (!noise[0])
        fill_random(noise, sizeof noise);
    memcpy(file, noise, (size_t)size);
    memset(file + size, 0, (size_t)(SPAN - size));
    memcpy(memory, noise + SPAN, used);
    memcpy(expected, memory, used);
    int fd = scratch_file(file, (size_t)size);

    struct outcome outcome = transfer(trial, fd, memory);
    assert_unlocked(fd);
    if (seen.failing_write == 0) {
        assert_int_equal(outcome.result, play(trial, file, expected, &size));
        assert_true(memcmp(memory, expected, used) == 0);
        assert_file_is(fd, file, (size_t)size);
    }
    /* The last byte of a batch may go ahead, to extend the file. */
    if (trial->is_exact && trial->direction == NCT_WRITE)
        assert_in_range(outcome.stats.count[NCT_FILE_BYTES_WRITTEN], trial->length,
                        trial->length + 50);
    close(fd);
    return outcome;
}

/* As many whole tiles as fit the span, in a full file. */
static struct trial regular(nct_direction direction, int64_t data, int64_t hole)
{
    return (struct trial){direction,
                          {{(uint64_t)data, (uint64_t)hole}},
                          .file_size = SPAN,
                          .length = SPAN / (data + hole) * data,
                          .buffer_size = NCT_DEFAULT_BUFFER_SIZE};
}

static int64_t any_size(int bits)
{
    return 1 + random_below((int64_t)1 << random_below(bits + 1));
}

static struct trial random_trial(void)
{
    struct trial trial = {(nct_direction)random_below(2), .origin = random_below(5000)};
    int64_t data = 0, extent = 0;
    int i = 0;

    do {
        trial.tuples[i] = (nct_tuple){(uint64_t)any_size(20), (uint64_t)any_size(20) - 1};
        data += (int64_t)trial.tuples[i].size;
        extent += (int64_t)(trial.tuples[i].size + trial.tuples[i].deltaOffset);
    } while (++i < 3 && random_below(3));
    int64_t tiles = (SPAN - trial.origin) / extent;
    trial.length = (tiles < 20000 ? tiles : 20000) * data - random_below(data);
    trial.length += trial.length == 0;
    trial.file_size = random_below(2) ? SPAN : random_below(SPAN);
    trial.memory_block = random_below(3) ? 0 : 16 * any_size(14);
    trial.buffer_size = random_below(3) ? NCT_DEFAULT_BUFFER_SIZE : 4096 * any_size(9);
    trial.depth = random_below(3) ? 0 : (int)any_size(8);
    trial.is_exact = random_below(2);
    return trial;
}

/* Returns the sum of one counter. */
static int64_t check_random_trials(enum nct_counter counter)
{
    int64_t sum = 0;

    for (int i = 0; i < 40; i++) {
        const struct trial trial = random_trial();
        sum += check(&trial).stats.count[counter];
    }
    return sum;
}

static void need_rings(void)
{
    bool exists = nct_ring_exists();

    nct_ring_close_spares();
    if (!exists)
        skip();
}

static void rings_move_the_right_bytes(void **state)
{
    (void)state;
    need_rings();
    mount_as(FUSE);
    assert_true(check_random_trials(NCT_QUEUED_REQUESTS) > 0);
    assert_int_equal(seen.threads, 0);
}

static void requests_spread_over_stripes_move_the_right_bytes(void **state)
{
    int64_t queued = 0;

    (void)state;
    mount_as(GPFS);
    for (int i = 0; i < 100; i++) {
        struct trial trial = random_trial();
        trial.stripe_size = 65536 * any_size(4);
        queued += check(&trial).stats.count[NCT_QUEUED_REQUESTS];
    }
    assert_true(queued > 0);
}

static void a_ring_that_fails_loses_nothing(void **state)
{
    (void)state;
    need_rings();
    mount_as(GPFS);
    nct_os.submit_ring = failing_submission;
    for (seen.failing_submission = 1; seen.failing_submission < 4; seen.failing_submission++) {
        for (nct_direction direction = NCT_READ; direction <= NCT_WRITE; direction++) {
            struct trial trial = regular(direction, 100, 100);
            trial.depth = 2;
            seen.submissions = 0;
            check(&trial);
            assert_true(seen.submissions >= seen.failing_submission);
        }
    }
}

static void threads_stand_in_for_rings(void **state)
{
    (void)state;
    nct_os.open_ring = counted_refusal;
    mount_as(GPFS);
    assert_true(check_random_trials(NCT_QUEUED_REQUESTS) > 0);
    mount_as(FUSE);
    assert_true(check_random_trials(NCT_QUEUED_REQUESTS) > 0);
}

static int no_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                     void *argument)
{
    (void)thread, (void)attributes, (void)run, (void)argument;
    return EAGAIN;
}

/* The child inherits a pool whose threads it does not have, and can start none. */
static void a_child_with_no_threads_works_alone(void **state)
{
    const struct trial trial = regular(NCT_WRITE, 100, 100);
    int status;

    (void)state;
    nct_os.open_ring = counted_refusal;
    mount_as(GPFS);
    check(&trial);
    pid_t child = fork();
    if (child == 0) {
        alarm(20);
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        nct_os.create_thread = no_thread;
        _exit(check(&trial).stats.count[NCT_QUEUED_REQUESTS] != 0);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void remote_windows_share_a_lock(void **state)
{
    const struct trial trial = regular(NCT_WRITE, 100, 100);

    (void)state;
    mount_as(GPFS);
    assert_true(check(&trial).stats.count[NCT_SIEVED_WINDOWS] >= 9);
    assert_int_equal(seen.locks, 2);
}

static void nothing_is_read_past_the_end_of_a_new_file(void **state)
{
    struct trial trial = regular(NCT_WRITE, 100, 100);

    (void)state;
    trial.file_size = 0;
    mount_as(FUSE);
    assert_int_equal(check(&trial).stats.count[NCT_FILE_BYTES_READ], 0);
    assert_int_equal(seen.reads, 1);
}

static void uncached_data_moves_rightly(void **state)
{
    (void)state;
    nct_os.read_if_cached = never_cached;
    nct_os.idle_cores = three_cores;
    assert_true(check_random_trials(NCT_PREFETCHES) > 0);
}

static void only_wanted_bytes_are_prefetched(void **state)
{
    struct trial trial = regular(NCT_READ, 1000, 200000);

    (void)state;
    check(&trial);
    assert_int_equal(seen.advised, 0);
    nct_os.read_if_cached = never_cached;
    assert_int_equal(check(&trial).stats.count[NCT_FILE_BYTES_READ], trial.length);
    assert_int_equal(seen.advised, trial.length);
}

static void whole_blocks_are_written_without_a_read(void **state)
{
    struct trial trial = regular(NCT_WRITE, 16384, 4096);

    (void)state;
    nct_os.read_if_cached = never_cached;
    assert_int_equal(check(&trial).stats.count[NCT_FILE_BYTES_READ], 0);
    assert_int_equal(seen.advised, 0);
}

static void helpers_move_the_right_bytes(void **state)
{
    (void)state;
    nct_os.idle_cores = three_cores;
    assert_true(check_random_trials(NCT_HELPED_BYTES) > 0);
    nct_os.is_one_cached_page = huge_pages;
    assert_true(check_random_trials(NCT_MAPPED_WINDOWS) > 0);
}

static void *refused_mmap(void *address, size_t size, int protection, int flags, int fd,
                          off_t offset)
{
    (void)address, (void)size, (void)protection, (void)flags, (void)fd, (void)offset;
    errno = ENODEV;
    return MAP_FAILED;
}

static void an_error_on_any_thread_is_returned(void **state)
{
    const struct trial trial = regular(NCT_WRITE, 1000, 100);

    (void)state;
    nct_os.mmap = refused_mmap;
    nct_os.idle_cores = three_cores;
    nct_os.open_ring = counted_refusal;
    for (int remote = 0; remote <= 1; remote++) {
        for (seen.failing_write = 1; seen.failing_write <= 8; seen.failing_write++) {
            seen.writes = 0;
            assert_int_equal(check(&trial).result, -ENOSPC);
            assert_error_says("cannot write: No space");
        }
        mount_as(GPFS);
    }
}

static void a_depth_of_one_starts_nothing(void **state)
{
    (void)state;
    nct_os.idle_cores = three_cores;
    nct_os.open_ring = counted_refusal;
    for (int remote = 0; remote <= 1; remote++) {
        for (int64_t hole = 100; hole < 1000000; hole *= 20) {
            struct trial trial = regular(NCT_READ, 100, hole);
            trial.depth = 1;
            const struct outcome outcome = check(&trial);
            assert_int_equal(outcome.stats.count[NCT_HELPED_BYTES], 0);
            assert_int_equal(outcome.stats.count[NCT_QUEUED_REQUESTS], 0);
        }
        mount_as(GPFS);
    }
    assert_int_equal(seen.threads + seen.rings, 0);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, watch, restore_os)
    /* The first two rely on the pool having no threads yet. */
    const struct CMUnitTest tests[] = {
        TEST(a_depth_of_one_starts_nothing),
        TEST(rings_move_the_right_bytes),
        TEST(a_ring_that_fails_loses_nothing),
        TEST(threads_stand_in_for_rings),
        TEST(requests_spread_over_stripes_move_the_right_bytes),
        TEST(a_child_with_no_threads_works_alone),
        TEST(remote_windows_share_a_lock),
        TEST(nothing_is_read_past_the_end_of_a_new_file),
        TEST(uncached_data_moves_rightly),
        TEST(only_wanted_bytes_are_prefetched),
        TEST(whole_blocks_are_written_without_a_read),
        TEST(helpers_move_the_right_bytes),
        TEST(an_error_on_any_thread_is_returned),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
