/* The compressed log without MPI, against a flat model: order, the service, and faults. */
#define _GNU_SOURCE
#include <errno.h>
#include <glob.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/error.h"
#include "tests/unit/log_support.h"

static struct flat_file model;
static struct change change;

static void write_change(struct nct_store *store)
{
    assert_int_equal(move_blocks(store, NCT_WRITE, &change), change.size * change.count);
    apply_change(&model, &change);
}

static void check_some_blocks(struct nct_store *store)
{
    int64_t expected = 0;

    draw_blocks(&change, CAPACITY);
    int64_t got = move_blocks(store, NCT_READ, &change);
    for (int64_t i = 0, at = change.offset; i < change.count && at < model.size;
         i++, at += change.stride) {
        int64_t size = nct_min(change.size, model.size - at);
        assert_int_equal(memcmp(change.bytes + expected, model.bytes + at, (size_t)size), 0);
        expected += size;
    }
    assert_int_equal(got, expected);
}

/* Calls this close share a record, if they are held. */
static void write_streak(struct nct_store *store)
{
    change.offset = random_below(CAPACITY / 2);
    change.count = 1;
    for (int i = 0; i < 60; i++) {
        change.stride = change.size = 1 + random_below(20);
        fill_random(change.bytes, (size_t)change.size);
        write_change(store);
        change.offset += random_below(40) ? change.size + random_below(2) : 0;
    }
}

static void act(struct nct_store *store)
{
    int64_t choice = random_below(20);

    if (choice < 10) {
        draw_blocks(&change, CAPACITY);
        write_change(store);
    } else if (choice == 10) {
        write_streak(store);
    } else if (choice == 11) {
        change.offset = random_below(3) ? random_below(CAPACITY) : 0;
        change.count = 0;
        write_change(store);
    } else if (choice == 12) {
        assert_int_equal(nct_store_sync(store), 0);
    } else if (choice == 13) {
        clean_now(store, random_below(2));
    } else {
        check_some_blocks(store);
    }
}

enum options { AT_ONCE, HELD, HELD_BY_TWINS, MANNERS };

static struct nct_store *open_any(enum options options)
{
    struct nct_store *store = options == HELD_BY_TWINS ? open_log(true) : open_stranger(true);

    configure(store,
              (struct nct_compression){1 + (int)random_below(NCT_CODECS - 1),
                                       1 + (int)random_below(3), 100 << random_below(8),
                                       SMALL_MEMORY << random_below(4)},
              1 + (int)random_below(4));
    hold_writes(store, options == AT_ONCE ? 0 : 1 << random_below(20));
    return store;
}

static void compact_and_count(void)
{
    struct nct_store *store = open_any(AT_ONCE);
    struct nct_usage usage;

    assert_int_equal(nct_store_compact(store, true, ignore_progress), 0);
    assert_int_equal(nct_log_usage(log_of(store), &usage, ignore_progress), 0);
    assert_int_equal(usage.stored, (int64_t)(usage.live_stored + 0.5));
    assert_int_equal(usage.indexes, 1);
    assert_int_equal(verify_log(store), 0);
    assert_holds(store, &model);
    assert_int_equal(nct_store_close(store), 0);
}

/* With a seat, or with none. */
static struct nct_store *open_writer(enum options options)
{
    struct nct_store *store = open_any(options);

    assert_int_equal(random_below(3) ? nct_store_join(store, &nct_alone, true) : 0, 0);
    return store;
}

/* Only strangers that hold their writes need what MPI demands: a sync on each side of a turn. */
static void take_turns(enum options options)
{
    enum { OPENS = 3 };
    struct nct_store *opens[OPENS];

    for (int i = 0; i < OPENS; i++)
        opens[i] = open_writer(options);
    for (int turn = 0; turn < 12; turn++) {
        struct nct_store **open = &opens[random_below(OPENS)];
        assert_int_equal(options == HELD ? nct_store_sync(*open) : 0, 0);
        for (int64_t left = random_below(8); left >= 0; left--)
            act(*open);
        assert_int_equal(options == HELD ? nct_store_sync(*open) : 0, 0);
        if (random_below(4) == 0) {
            assert_int_equal(random_below(2) ? nct_store_join((*open), &nct_alone, true) : 0, 0);
            assert_int_equal(nct_store_close(*open), 0);
            *open = open_writer(options);
        }
    }
    for (int i = 0; i < OPENS; i++) {
        assert_int_equal(nct_store_sync(opens[i]), 0);
        assert_holds(opens[i], &model);
        assert_int_equal(nct_store_close(opens[i]), 0);
    }
}

static void later_writes_win_and_later_reads_see_them(void **state)
{
    (void)state;
    for (int seed = 0; seed < fuzz_rounds(90); seed++) {
        seed_random((uint64_t)seed);
        model = (struct flat_file){0};
        create_log(NCT_ZSTD, 0, seed % 4 ? "a:b" : "");
        take_turns((enum options)(seed % MANNERS));
        compact_and_count();
        take_turns((enum options)(seed % MANNERS));
        remove_log();
    }
}

/* As the second rank of a job, which lists nothing and relies on the clock alone. */
static void write_and_die(int seed)
{
    struct nct_store *leader = open_stranger(true), *store = open_stranger(true);
    int status;

    assert_int_equal(nct_store_join(leader, &nct_alone, false), 0);
    assert_int_equal(nct_store_join(store, &(struct nct_group){.rank = 1, .size = 2}, false), 0);
    seed_random((uint64_t)seed);
    pid_t child = fork();
    for (int i = 0; i < 5; i++) {
        draw_blocks(&change, CAPACITY);
        apply_change(&model, &change);
        if (child == 0 && move_blocks(store, NCT_WRITE, &change) < 0)
            _exit(1);
    }
    if (child == 0)
        _exit(0);
    assert_true(waitpid(child, &status, 0) == child && status == 0);
    assert_holds(store, &model);
    assert_int_equal(nct_store_close(store) | nct_store_close(leader), 0);
}

static void writes_outlive_their_process_and_a_clock_that_is_lost(void **state)
{
    (void)state;
    model = (struct flat_file){0};
    create_log(NCT_ZSTD, 0, "a:b");
    for (int seed = 0; seed < 12; seed++) {
        write_and_die(seed);
        assert_int_equal(seed % 2 ? unlink("file/nct-clock") : truncate("file/nct-clock", 1), 0);
        if (seed % 3 == 0)
            take_turns(AT_ONCE);
    }
    compact_and_count();
    remove_log();
}

static void a_reader_follows_a_compaction(void **state)
{
    (void)state;
    seed_random(1);
    model = (struct flat_file){0};
    create_log(NCT_LZ4, 0, "");
    take_turns(AT_ONCE);
    struct nct_store *reader = open_stranger(false), *writer = open_stranger(true);
    struct nct_store *compactor = open_stranger(true);
    assert_int_equal(nct_store_size(reader, INT64_MAX), model.size);
    assert_int_equal(nct_store_join(writer, &nct_alone, true), 0);
    assert_int_equal(nct_store_compact(compactor, true, ignore_progress), -EBUSY);
    assert_int_equal(nct_store_close(writer) | nct_store_close(compactor), 0);
    compact_and_count();
    assert_holds(reader, &model);
    assert_int_equal(nct_store_close(reader), 0);
    remove_log();
}

static void more_overwrites_than_one_pass_holds_keep_their_order(void **state)
{
    (void)state;
    model = (struct flat_file){0};
    create_log(NCT_LZ4, 0, "");
    struct nct_store *store = open_log(true);
    hold_writes(store, CAPACITY);
    for (change.count = 1, change.offset = 40000; change.offset > 0; change.offset--) {
        change.stride = change.size = 1 + random_below(4);
        fill_random(change.bytes, (size_t)change.size);
        write_change(store);
    }
    assert_holds(store, &model);
    assert_int_equal(nct_store_close(store), 0);
    remove_log();
}

static sem_t entered, released;

static ssize_t fail_when_released(int fd, const void *data, size_t size, off_t offset)
{
    (void)fd, (void)data, (void)size, (void)offset;
    sem_post(&entered);
    sem_wait(&released);
    sem_post(&released);
    errno = EDQUOT;
    return -1;
}

static void held_writes_are_stored_behind_and_their_error_comes_later(void **state)
{
    (void)state;
    model = (struct flat_file){0};
    sem_init(&entered, 0, 0);
    sem_init(&released, 0, 0);
    create_log(NCT_ZSTD, 4096, "");
    struct nct_store *store = open_log(true);
    configure(store, (struct nct_compression){.memory = 4 * SMALL_MEMORY}, 2);
    hold_writes(store, CAPACITY);
    nct_os.pwrite = fail_when_released;
    change = (struct change){0, 40000, 40000, 1, "text"};
    write_change(store);
    sem_wait(&entered);
    sem_post(&released);
    assert_int_equal(nct_store_sync(store), -EDQUOT);
    assert_non_null(strstr(nct_error_message(), "cannot store earlier writes"));
    assert_int_equal(move_blocks(store, NCT_WRITE, &change), -EDQUOT);

    nct_os.pwrite = pwrite;
    assert_int_equal(nct_store_close(store), 0);
    assert_holds(store = open_log(false), &model);
    assert_int_equal(nct_store_close(store), 0);
    remove_log();
}

static void a_write_that_fails_fails_no_later_call(void **state)
{
    (void)state;
    model = (struct flat_file){0};
    sem_init(&entered, 0, 0);
    sem_init(&released, 0, 1);
    create_log(NCT_ZSTD, 4096, "");
    struct nct_store *store = open_log(true);
    configure(store, (struct nct_compression){.memory = 4 * SMALL_MEMORY}, 2);
    change = (struct change){0, 4, 4, 1, "text"};
    write_change(store);
    nct_os.pwrite = fail_when_released;
    change = (struct change){0, CAPACITY, CAPACITY, 1, "lost"};
    assert_int_equal(move_blocks(store, NCT_WRITE, &change), -EDQUOT);
    assert_holds(store, &model);

    nct_os.pwrite = pwrite;
    assert_int_equal(nct_store_close(store), 0);
    assert_holds(store = open_log(false), &model);
    assert_int_equal(nct_store_close(store), 0);
    remove_log();
}

static atomic_bool sync_has_failed;

static int failing_rename(int directory, const char *from, const char *to)
{
    return step_fails() ? -1 : renameat(directory, from, directory, to);
}

static int failing_sync(int fd)
{
    (void)fd;
    if (!step_fails())
        return 0;
    sync_has_failed = true;
    return -1;
}

static int failures;

/* A call that fails is made again, as a program would once there is room. */
#define INSIST(call) ((call) >= 0 || (failures++, (call) >= 0))

static bool live_through_a_fault(struct nct_store *store)
{
    static struct flat_file found;
    bool ok = true;

    configure(store, (struct nct_compression){.memory = SMALL_MEMORY}, 2);
    for (int i = 0; ok && i < 9; i++) {
        draw_blocks(&change, CAPACITY / 4);
        hold_writes(store, i > 4 ? CAPACITY : 0);
        change.count = i == 4 ? 0 : change.count;
        ok = INSIST(move_blocks(store, NCT_WRITE, &change)) &&
             (i % 3 || INSIST(nct_store_sync(store)));
        apply_change(&model, &change);
    }
    ok = ok && INSIST(read_flat(store, &found)) && INSIST(nct_store_sync(store));
    assert_true(!ok || are_equal(&found, &model));
    return ok;
}

static void a_fault_at_any_step_loses_nothing_unnoticed(void **state)
{
    (void)state;
    count_steps();
    nct_os.rename = failing_rename;
    nct_os.sync = failing_sync;
    for (int step = 1, left = 0; left <= 0; step++) {
        seed_random(3);
        model = (struct flat_file){0};
        sync_has_failed = false;
        create_log(NCT_ZSTD, 1000, "a:b");
        struct nct_store *store = open_log(true);
        assert_int_equal(nct_store_join(store, &nct_alone, false), 0);
        steps_left = step;
        bool ok = live_through_a_fault(store);
        int err = ok ? nct_store_compact(store, true, ignore_progress) : 0;
        failures += (err | nct_store_close(store)) != 0;
        left = atomic_exchange(&steps_left, -1);

        assert_true(ok || sync_has_failed);
        store = open_log(false);
        assert_int_equal(verify_log(store), 0);
        if (ok)
            assert_holds(store, &model);
        assert_int_equal(nct_store_close(store), 0);
        remove_log();
    }
    assert_true(failures > 100);
}

/* The system may have dropped the pages, and a second sync would not say so. */
static void a_failed_sync_is_not_forgotten(void **state)
{
    (void)state;
    create_log(NCT_ZSTD, 0, "");
    struct nct_store *store = open_log(true);
    change = (struct change){0, 4, 4, 1, "text"};
    write_change(store);
    nct_os.sync = failing_sync;
    steps_left = 1;
    assert_int_equal(nct_store_sync(store), -ENOSPC);
    assert_int_equal(nct_store_sync(store), -ENOSPC);
    assert_int_equal(move_blocks(store, NCT_WRITE, &change), -ENOSPC);
    assert_int_equal(nct_store_close(store), -ENOSPC);
    remove_log();
}

static int64_t count_subfiles(struct nct_store *store)
{
    struct nct_usage usage;

    assert_int_equal(nct_log_usage(log_of(store), &usage, ignore_progress), 0);
    return usage.subfiles;
}

static void write_something(struct nct_store *store)
{
    draw_blocks(&change, CAPACITY);
    write_change(store);
}

static void cut_to_nothing(struct nct_store *store)
{
    change.offset = change.count = 0;
    write_change(store);
}

static void a_cut_to_nothing_frees_what_nobody_can_write_to(void **state)
{
    (void)state;
    model = (struct flat_file){0};
    create_log(NCT_LZ4, 0, "a");
    write_and_die(1);
    struct nct_store *cutter = open_stranger(true), *other = open_stranger(true);
    struct nct_store *reader = open_stranger(false);
    write_something(other);
    cut_to_nothing(cutter);
    assert_int_equal(count_subfiles(cutter), 2);
    write_something(other);
    assert_int_equal(nct_store_close(other), 0);
    write_something(cutter);
    assert_holds(reader, &model);

    cut_to_nothing(cutter);
    assert_int_equal(count_subfiles(cutter), 0);
    write_something(cutter);
    assert_holds(reader, &model);
    assert_int_equal(verify_log(reader), 0);
    assert_int_equal(nct_store_close(cutter) | nct_store_close(reader), 0);
    remove_log();
}

static ssize_t write_if_disk_is_empty(int fd, const void *bytes, size_t size, off_t offset)
{
    glob_t found;
    bool is_full = glob("a/*/*/*.0.*", 0, NULL, &found) == 0;

    globfree(&found);
    errno = ENOSPC;
    return is_full ? -1 : pwrite(fd, bytes, size, offset);
}

static void a_cut_to_nothing_frees_a_full_disk(void **state)
{
    (void)state;
    model = (struct flat_file){0};
    create_log(NCT_LZ4, 0, "a");
    struct nct_store *store = open_log(true);
    write_something(store);
    assert_int_equal(nct_store_sync(store), 0);
    nct_os.pwrite = write_if_disk_is_empty;
    assert_int_equal(set_size(store, 1), -ENOSPC);
    cut_to_nothing(store);
    assert_holds(store, &model);
    assert_int_equal(verify_log(store), 0);
    assert_int_equal(nct_store_close(store), 0);
    remove_log();
}

static void write_noise(struct nct_store *store, int64_t offset, int64_t size)
{
    change = (struct change){offset, size, size, 1, ""};
    fill_random(change.bytes, (size_t)size);
    write_change(store);
}

static int64_t stored_bytes(void)
{
    int64_t bytes;

    count_files(SUBFILES, &bytes);
    return bytes;
}

/* Both hold a write, so neither has seen the other's. Which of them wins is not to change. */
static void a_cleaning_keeps_the_order_of_equal_stamps(void **state)
{
    (void)state;
    for (int run = 0; run < 16; run++) {
        create_log(NCT_LZ4, 0, "");
        struct nct_store *opens[2];
        for (int i = 0; i < 2; i++) {
            opens[i] = run % 4 < 2 ? open_job() : open_stranger(true);
            hold_writes(opens[i], CAPACITY);
            write_noise(opens[i], 0, 9000);
        }
        assert_int_equal(log_of(opens[0])->last_stamp, log_of(opens[1])->last_stamp);
        assert_int_equal(nct_store_sync(opens[0]) | nct_store_sync(opens[1]), 0);
        assert_int_equal(read_flat(opens[0], &model), 0);
        struct nct_store *cleaner = opens[run % 2];
        write_noise(cleaner, 0, 8000);
        clean_now(cleaner, true);
        assert_in_range(stored_bytes(), 17000, 19000);
        assert_holds(opens[1 - run % 2], &model);
        assert_int_equal(nct_store_close(opens[0]) | nct_store_close(opens[1]), 0);
        remove_log();
    }
}

static void a_cleaning_overtakes_no_held_write_and_fails_no_reader(void **state)
{
    (void)state;
    model = (struct flat_file){0};
    create_log(NCT_LZ4, 0, "");
    struct nct_store *cleaner = open_job(), *holder = open_job(), *reader = open_stranger(false);
    reader->anchor->settings.among_other_opens = false; /* so only a missing file tells it */
    nct_store_reconfigure(reader);
    write_noise(cleaner, 0, 30000);
    write_noise(cleaner, 0, 29000);
    write_noise(cleaner, 0, 29000);
    assert_int_equal(nct_store_size(reader, INT64_MAX), 30000);
    hold_writes(holder, CAPACITY);
    write_noise(holder, 28000, 1500);
    clean_now(cleaner, false);
    assert_in_range(stored_bytes(), 30000, 31000);
    assert_int_equal(nct_store_close(holder), 0);
    assert_holds(reader, &model);
    assert_int_equal(verify_log(reader), 0);
    assert_int_equal(nct_store_close(cleaner) | nct_store_close(reader), 0);
    remove_log();
}

static int keep_subfiles(int directory, const char *name)
{
    errno = EIO;
    return strstr(name, ".0.") ? -1 : unlinkat(directory, name, 0);
}

/* As after a cleaner that died. The other job keeps the tombstone from being dropped. */
static void a_tombstone_spares_what_is_appended_to_its_subfile_later(void **state)
{
    (void)state;
    model = (struct flat_file){0};
    create_log(NCT_LZ4, 0, "");
    struct nct_store *store = open_job(), *other = open_job();
    write_noise(store, 0, 5000);
    write_noise(other, 0, 5000);
    assert_int_equal(nct_store_sync(other), 0);
    int (*const unlink_before)(int, const char *) = nct_os.unlink;
    nct_os.unlink = keep_subfiles;
    clean_now(store, true);
    assert_int_equal(log_of(store)->catalog.tombstones.count, 1);
    assert_int_equal(nct_store_close(store), 0);
    write_noise(store = open_job(), 100, 5000);
    assert_int_equal(count_files(SUBFILES, NULL), 2);
    assert_int_equal(nct_store_close(store), 0);
    assert_holds(other, &model);
    assert_int_equal(nct_store_close(other), 0);
    nct_os.unlink = unlink_before;
    remove_log();
}

static struct nct_store *latecomer;

static int write_before_first_removal(int directory, const char *name)
{
    if (!latecomer && strstr(name, ".0."))
        write_noise(latecomer = open_job(), 0, 100);
    return unlinkat(directory, name, 0);
}

static void a_job_that_starts_during_a_cut_to_nothing_keeps_its_bytes(void **state)
{
    (void)state;
    model = (struct flat_file){0};
    create_log(NCT_LZ4, 0, "");
    struct nct_store *earlier = open_job(), *cutter = open_job();
    write_noise(earlier, 0, 5000);
    assert_int_equal(nct_store_close(earlier), 0);
    model = (struct flat_file){0};
    nct_os.unlink = write_before_first_removal;
    assert_int_equal(set_size(cutter, 0), 0);
    assert_int_equal(nct_store_close(latecomer), 0);
    assert_holds(cutter, &model);
    assert_int_equal(nct_store_close(cutter), 0);
    remove_log();
}

static void a_subfile_that_a_backup_shares_is_not_appended_to(void **state)
{
    struct nct_store *store;
    int64_t before, after;
    glob_t found;

    (void)state;
    create_log(NCT_LZ4, 0, "");
    write_noise(store = open_job(), 0, 5000);
    assert_int_equal(nct_store_close(store), 0);
    assert_int_equal(glob(SUBFILES, 0, NULL, &found) | link(found.gl_pathv[0], "backup"), 0);
    globfree(&found);
    count_files("backup", &before);
    write_noise(store = open_job(), 5000, 5000);
    assert_int_equal(nct_store_close(store), 0);
    count_files("backup", &after);
    assert_int_equal(after, before);
    assert_int_equal(unlink("backup"), 0);
    remove_log();
}

static void a_fault_at_any_step_of_a_cleaning_fails_no_call(void **state)
{
    int spared = 0;

    (void)state;
    count_steps();
    nct_os.rename = failing_rename;
    nct_os.sync = failing_sync;
    for (int step = 1, left = 0; left <= 0; step++) {
        model = (struct flat_file){0};
        create_log(NCT_ZSTD, 1000, "");
        struct nct_store *store = open_job(), *other = open_job();
        write_noise(other, 0, 9000);
        assert_int_equal(nct_store_close(other), 0);
        write_noise(store, 500, 6000);
        write_noise(store, 1200, 5000);
        assert_int_equal(nct_store_sync(store), 0);
        steps_left = step;
        clean_now(store, true);
        left = atomic_exchange(&steps_left, -1);
        spared += stored_bytes() > 10000;

        write_noise(store, 9000, 100);
        assert_holds(store, &model);
        assert_int_equal(verify_log(store), 0);
        clean_now(store, true);
        assert_in_range(stored_bytes(), 9100, 12000);
        assert_int_equal(nct_store_close(store), 0);
        assert_holds(store = open_log(false), &model);
        assert_int_equal(nct_store_close(store), 0);
        remove_log();
    }
    assert_true(spared > 20);
}

static ssize_t write_if_there_is_room(int fd, const void *bytes, size_t size, off_t offset)
{
    errno = ENOSPC;
    return stored_bytes() > 200000 ? -1 : pwrite(fd, bytes, size, offset);
}

static void a_cleaning_that_fills_the_disk_gives_the_room_back(void **state)
{
    (void)state;
    model = (struct flat_file){0};
    create_log(NCT_LZ4, 4096, "");
    struct nct_store *store = open_job();
    configure(store, (struct nct_compression){.memory = SMALL_MEMORY}, 1);
    write_noise(store, 0, 100000);
    write_noise(store, 0, 70000);
    assert_int_equal(nct_store_sync(store), 0);
    const int64_t before = stored_bytes();
    nct_os.pwrite = write_if_there_is_room;
    clean_now(store, true);
    assert_int_equal(stored_bytes(), before);
    write_noise(store, 0, 100);
    assert_holds(store, &model);
    assert_int_equal(nct_store_close(store), 0);
    remove_log();
}

static void a_writer_that_joins_again_has_lost_no_index(void **state)
{
    (void)state;
    model = (struct flat_file){0};
    create_log(NCT_LZ4, 0, "");
    struct nct_store *store = open_job();
    for (int i = 0; i < 3; i++) {
        write_noise(store, 0, 100);
        assert_int_equal(nct_store_sync(store), 0);
        assert_int_equal(nct_store_join(store, &nct_alone, true), 0);
    }
    assert_int_equal(nct_store_close(store), 0);
    remove_log();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(later_writes_win_and_later_reads_see_them),
        IN_SCRATCH(writes_outlive_their_process_and_a_clock_that_is_lost),
        IN_SCRATCH(a_reader_follows_a_compaction),
        IN_SCRATCH(more_overwrites_than_one_pass_holds_keep_their_order),
        IN_SCRATCH(held_writes_are_stored_behind_and_their_error_comes_later),
        IN_SCRATCH(a_write_that_fails_fails_no_later_call),
        IN_SCRATCH(a_fault_at_any_step_loses_nothing_unnoticed),
        IN_SCRATCH(a_failed_sync_is_not_forgotten),
        IN_SCRATCH(a_cut_to_nothing_frees_what_nobody_can_write_to),
        IN_SCRATCH(a_cut_to_nothing_frees_a_full_disk),
        IN_SCRATCH(a_cleaning_keeps_the_order_of_equal_stamps),
        IN_SCRATCH(a_cleaning_overtakes_no_held_write_and_fails_no_reader),
        IN_SCRATCH(a_tombstone_spares_what_is_appended_to_its_subfile_later),
        IN_SCRATCH(a_job_that_starts_during_a_cut_to_nothing_keeps_its_bytes),
        IN_SCRATCH(a_subfile_that_a_backup_shares_is_not_appended_to),
        IN_SCRATCH(a_fault_at_any_step_of_a_cleaning_fails_no_call),
        IN_SCRATCH(a_cleaning_that_fills_the_disk_gives_the_room_back),
        IN_SCRATCH(a_writer_that_joins_again_has_lost_no_index),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
