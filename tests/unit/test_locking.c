/* Writers to each other's holes, and file systems whose locks cannot be trusted. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/os.h"
#include "tests/unit/support.h"

enum { BLOCK = 8, BLOCKS = 200, WRITERS = 3, FILE_SIZE = BLOCK * BLOCKS * WRITERS };

struct writer {
    int fd, index;
    const char *method;
    bool failed;
};

/* Holds a sieved write open between its read and its write, for others to fall into. */
static ssize_t slow_pread(int fd, void *data, size_t size, off_t offset)
{
    ssize_t got = pread(fd, data, size, offset);

    usleep(5000);
    return got;
}

static void *write_own_blocks(void *arg)
{
    struct writer *writer = arg;
    const nct_tuple tuple = {BLOCK, BLOCK * (WRITERS - 1)};
    nct_view view = nct_create_view(BLOCK * writer->index, 0, NULL, 1, &tuple,
                                    &(nct_info){.dsMethod = writer->method});
    char data[BLOCK * BLOCKS];

    memset(data, 'a' + writer->index, sizeof data);
    usleep(1000 * writer->index);
    writer->failed = nct_write(writer->fd, data, 0, sizeof data, view) != sizeof data;
    nct_destroy_view(view);
    return NULL;
}

static void run_threads(struct writer *writers)
{
    pthread_t threads[WRITERS];

    for (int i = 0; i < WRITERS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, write_own_blocks, &writers[i]), 0);
    for (int i = 0; i < WRITERS; i++) {
        pthread_join(threads[i], NULL);
        assert_false(writers[i].failed);
    }
}

static void run_processes(struct writer *writers)
{
    int status;

    for (int i = 0; i < WRITERS; i++) {
        if (fork() == 0) {
            writers[i].fd = reopen(writers[i].fd, O_RDWR);
            write_own_blocks(&writers[i]);
            _exit(writers[i].failed);
        }
    }
    for (int i = 0; i < WRITERS; i++)
        assert_true(wait(&status) > 0 && status == 0);
}

/* Two sieving writers and an exact one extend a new file together. Returns the bytes lost. */
static int race(void (*run)(struct writer *))
{
    int fd = scratch_file(NULL, 0), lost = 0;
    struct writer writers[WRITERS] = {
        {fd, 0, "romio", false}, {fd, 1, "naive", false}, {fd, 2, "adaptive", false}};
    char found[FILE_SIZE] = "";

    nct_os.pread = slow_pread;
    run(writers);
    assert_int_equal(pread(fd, found, FILE_SIZE, 0), FILE_SIZE);
    for (int i = 0; i < FILE_SIZE; i++)
        lost += found[i] != 'a' + i / BLOCK % WRITERS;
    close(fd);
    return lost;
}

static int grant_everything(int fd, int command, struct flock *range)
{
    (void)fd, (void)command, (void)range;
    return 0;
}

static void threads_on_one_descriptor_lose_nothing(void **state)
{
    (void)state;
    for (int round = 0; round < 5; round++)
        assert_int_equal(race(run_threads), 0);
}

static void processes_lose_nothing_but_would_without_locks(void **state)
{
    int lost = 0;

    (void)state;
    for (int round = 0; round < 5; round++)
        assert_int_equal(race(run_processes), 0);
    nct_os.lock = grant_everything;
    for (int round = 0; round < 100 && lost == 0; round++)
        lost = race(run_processes);
    assert_true(lost > 0);
}

static void a_classic_lock_of_the_caller_is_an_error_not_a_hang(void **state)
{
    nct_view view = simple_view(0, 1, 1, 0, NULL);
    int fd = scratch_file("ab", 2);

    (void)state;
    assert_int_equal(fcntl(fd, F_SETLK, &(struct flock){.l_type = F_WRLCK}), 0);
    assert_int_equal(nct_write(fd, "x", 0, 1, view), -EDEADLK);
    assert_error_says("this process holds");
    nct_destroy_view(view);
    close(fd);
}

enum sieving { NEVER, IF_GRANTED, ALWAYS };

struct mount {
    long magic;
    const char *options; /* NULL if the mount table lacks it */
    int has_locks;
    int open_flags;
    nct_locking locking;
    enum sieving sieves; /* from here on, what must happen */
    bool locks_writes, locks_reads;
};

static const struct mount *mount;
static int reads, data_locks;

static int fake_fstatfs(int fd, struct statfs *status)
{
    (void)fd;
    status->f_type = mount->magic;
    return 0;
}

static int counted_lock(int fd, int command, struct flock *range)
{
    data_locks += range->l_start < FILE_SIZE;
    errno = ENOLCK;
    return mount->has_locks ? fcntl(fd, command, range) : -1;
}

static ssize_t counted_pread(int fd, void *data, size_t size, off_t offset)
{
    reads++;
    return pread(fd, data, size, offset);
}

static int fake_mount_table(int fd)
{
    char text[256];
    struct stat status;

    assert_int_equal(fstat(fd, &status), 0);
    snprintf(text, sizeof text,
             "1 0 999:9 / / rw - nfs a:/ rw,nolock\n2 1 %u:%u / /m rw - x y %s\n",
             major(status.st_dev) + !mount->options, minor(status.st_dev),
             mount->options ? mount->options : "rw");
    return scratch_file(text, strlen(text));
}

static void check_mount(const char *method, bool sieves)
{
    nct_view view =
        simple_view(0, 1, 1, 0, &(nct_info){.dsMethod = method, .locking = mount->locking});
    int fd = scratch_file("................", 16), table = fake_mount_table(fd);
    int writer = reopen(fd, mount->open_flags);
    char table_path[64], found[8];

    snprintf(table_path, sizeof table_path, "/proc/self/fd/%d", table);
    nct_os.mount_table = table_path;
    reads = data_locks = 0;
    assert_int_equal(nct_write(writer, "abcdefgh", 0, 8, view), 8);
    assert_file_is(fd, "a.b.c.d.e.f.g.h.", 16);
    assert_int_equal(reads > 0, sieves);
    assert_int_equal(data_locks > 0, mount->locks_writes);

    data_locks = 0;
    assert_int_equal(nct_read(fd, found, 0, 8, view), 8);
    assert_int_equal(data_locks > 0, mount->locks_reads);
    nct_os.mount_table = NULL;
    nct_destroy_view(view);
    close(fd), close(writer), close(table);
}

static void holes_are_rewritten_only_where_that_is_safe(void **state)
{
    enum { EXT4 = 0xEF53, LUSTRE = 0x0BD00BD0, NFS = 0x6969, FUSE = 0x65735546, OTHER = 1 };
    enum { GPFS = 0x47504653, BEEGFS = 0x19830326, CEPH = 0x00C36400, ORANGEFS = 0x20030528 };
    static const struct mount mounts[] = {
        {EXT4, "rw", true, O_RDWR, NCT_LOCKING_AUTO, IF_GRANTED, true, false},
        {EXT4, "rw", true, O_WRONLY, NCT_LOCKING_AUTO, NEVER, true, false},
        {EXT4, "rw", true, O_RDWR, NCT_LOCKING_OFF, NEVER, false, false},
        {EXT4, "rw", false, O_RDWR, NCT_LOCKING_TRUSTED, NEVER, false, false},
        {LUSTRE, "rw,flock,lazystatfs", true, O_RDWR, NCT_LOCKING_AUTO, IF_GRANTED, true, false},
        {LUSTRE, "rw,localflock", true, O_RDWR, NCT_LOCKING_ALWAYS, NEVER, true, false},
        {LUSTRE, "rw,localflock", true, O_RDWR, NCT_LOCKING_TRUSTED, ALWAYS, true, false},
        {LUSTRE, NULL, true, O_RDWR, NCT_LOCKING_AUTO, NEVER, true, false},
        {NFS, "rw,vers=4.2,local_lock=none", true, O_RDWR, NCT_LOCKING_AUTO, ALWAYS, true, true},
        {NFS, "rw,nolock,vers=3", true, O_RDWR, NCT_LOCKING_AUTO, NEVER, true, true},
        {NFS, "rw,local_lock=posix", true, O_RDWR, NCT_LOCKING_AUTO, NEVER, true, true},
        {FUSE, "rw", true, O_RDWR, NCT_LOCKING_AUTO, NEVER, true, false},
        {FUSE, "rw", true, O_RDWR, NCT_LOCKING_TRUSTED, ALWAYS, true, true},
        {GPFS, "rw", true, O_RDWR, NCT_LOCKING_AUTO, IF_GRANTED, true, false},
        {CEPH, "rw", true, O_RDWR, NCT_LOCKING_AUTO, IF_GRANTED, true, false},
        {BEEGFS, "rw", true, O_RDWR, NCT_LOCKING_AUTO, NEVER, true, false},
        {BEEGFS, "rw", true, O_RDWR, NCT_LOCKING_TRUSTED, ALWAYS, true, true},
        {ORANGEFS, "rw,local_lock", true, O_RDWR, NCT_LOCKING_AUTO, NEVER, true, false},
        {OTHER, "rw", true, O_RDWR, NCT_LOCKING_AUTO, NEVER, true, false},
    };

    (void)state;
    nct_os.fstatfs = fake_fstatfs;
    nct_os.lock = counted_lock;
    nct_os.pread = counted_pread;
    for (mount = mounts; mount < mounts + COUNT(mounts); mount++) {
        check_mount(NULL, mount->sieves == ALWAYS);
        check_mount("simple", mount->sieves != NEVER);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(threads_on_one_descriptor_lose_nothing, restore_os),
        cmocka_unit_test_teardown(processes_lose_nothing_but_would_without_locks, restore_os),
        cmocka_unit_test(a_classic_lock_of_the_caller_is_an_error_not_a_hang),
        cmocka_unit_test_teardown(holes_are_rewritten_only_where_that_is_safe, restore_os),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
