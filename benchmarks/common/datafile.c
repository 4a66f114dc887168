#define _GNU_SOURCE
#include "benchmarks/common/datafile.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "benchmarks/common/content.h"

enum {
    /* The size of these writes decides the size of the page cache's folios. */
    WRITE_CHUNK = 4 << 20,
    SMALL_PAGE = 4096,
    READ_CHUNK = 128 << 10,
    /* One reader would spend its time waiting on a network file system. */
    CHECKING_THREADS = 8,
    READ_AHEAD_MICROSECONDS = 5000,
    /* Chance passes one byte in 32 as ours, and never this many. */
    BYTES_TO_RECOGNISE = 32,
};

/* Static, since signal handlers need it. */
static struct {
    const char *path;
    volatile sig_atomic_t remove_at_end;
    int64_t prefilled_size; /* -1 once the contents are anything else */
    bool loaded;            /* since the last prefill */
    bool small_pages;
} file;

static void note_errno(struct problem *problem, const char *action)
{
    problem_note(problem, VERDICT_FAILED, "cannot %s '%s': %s", action, file.path, strerror(errno));
}

/* Reads until the chunk is full or the file ends. Returns the bytes read, or -1. */
static int64_t read_chunk(int fd, unsigned char *chunk, int64_t offset)
{
    int64_t done = 0;

    while (done < READ_CHUNK) {
        ssize_t got = pread(fd, chunk + done, (size_t)(READ_CHUNK - done), offset + done);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return -1;
        done += max64(got, 0);
    }
    return done;
}

static bool write_fully(int fd, const unsigned char *bytes, int64_t offset, int64_t length)
{
    for (int64_t done = 0; done < length;) {
        int64_t size = file.small_pages ? min64(length - done, SMALL_PAGE) : length - done;
        ssize_t put = pwrite(fd, bytes + done, (size_t)size, offset + done);
        if (put < 0 && errno != EINTR)
            return false;
        done += max64(put, 0);
    }
    return true;
}

/*
 * Only the contents can tell a leftover: a name, an inode or an extended attribute all survive
 * somebody copying their own data over it.
 */
static bool holds_only_our_content(int fd)
{
    unsigned char *chunk = job_alloc(READ_CHUNK, 1);
    int64_t offset = 0, total = 0, got;

    while ((got = read_chunk(fd, chunk, offset)) > 0) {
        int64_t recognised = content_recognise(chunk, offset, got);
        if (recognised < 0)
            break;
        total += recognised;
        offset += got;
    }
    free(chunk);
    return got == 0 && total >= BYTES_TO_RECOGNISE;
}

static int open_existing(bool overwrite, struct problem *problem)
{
    struct stat status;

    if (lstat(file.path, &status) == 0 && !S_ISREG(status.st_mode)) {
        problem_note(problem, VERDICT_FAILED, "'%s' is not a regular file", file.path);
        return -1;
    }
    int fd = open(file.path, O_RDWR | O_NOFOLLOW);
    if (fd < 0) {
        note_errno(problem, "open");
    } else if (!overwrite && !holds_only_our_content(fd)) {
        problem_note(problem, VERDICT_FAILED,
                     "'%s' exists and is not this benchmark's data; name another file, or pass "
                     "--overwrite to destroy it",
                     file.path);
    }
    return fd;
}

static void check_room(int fd, int64_t size, struct problem *problem)
{
    struct statvfs volume;
    struct stat status;

    if (fstatvfs(fd, &volume) != 0 || volume.f_blocks == 0 || fstat(fd, &status) != 0)
        return; /* unknown: the writes will tell */
    int64_t room = (int64_t)(volume.f_bavail * volume.f_frsize) + status.st_blocks * 512;
    if (size > room)
        problem_note(problem, VERDICT_FAILED,
                     "'%s' needs %" PRId64 " bytes, and its file system has room for %" PRId64,
                     file.path, size, room);
}

void datafile_release(void)
{
    if (file.remove_at_end)
        unlink(file.path);
    file.remove_at_end = false;
}

static void release_and_stop(int signal_number)
{
    datafile_release();
    raise(signal_number);
}

static void remove_at_end(void)
{
    static const int stop_signals[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};
    struct sigaction action = {.sa_handler = release_and_stop, .sa_flags = SA_RESETHAND}, before;

    file.remove_at_end = true;
    atexit(datafile_release);
    for (int i = 0; i < LENGTH(stop_signals); i++) {
        if (sigaction(stop_signals[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(stop_signals[i], &action, NULL);
    }
}

static void claim(int64_t largest_size, bool overwrite, bool keep, struct problem *problem)
{
    int fd = open(file.path, O_RDWR | O_CREAT | O_EXCL, 0666);
    bool created = fd >= 0;

    if (!created && errno == EEXIST)
        fd = open_existing(overwrite, problem);
    else if (!created)
        note_errno(problem, "create");
    if (fd < 0)
        return;
    check_room(fd, largest_size, problem);
    close(fd);
    if (problem->verdict != VERDICT_OK && created)
        unlink(file.path);
    if (problem->verdict == VERDICT_OK && !keep)
        remove_at_end();
}

void datafile_claim(const char *path, int64_t largest_size, bool overwrite, bool keep)
{
    struct problem problem = {0};

    /* MPI would open another file than the one that is checked here. */
    if (strchr(path, ':'))
        job_fail("'%s' has a colon, which MPI takes for a file system prefix", path);
    content_start();
    file.path = path;
    file.prefilled_size = -1;
    if (job.rank == 0)
        claim(largest_size, overwrite, keep, &problem);
    job_require(&problem);
}

void datafile_recreate(MPI_Info hints)
{
    struct problem problem = {0};
    MPI_File created;

    if (job.rank == 0) {
        int mode = MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR;

        unlink(file.path);
        int code = MPI_File_open(MPI_COMM_SELF, file.path, mode, hints, &created);
        if (code == MPI_SUCCESS)
            code = MPI_File_close(&created);
        problem_note_mpi(&problem, "cannot create the file with its striping", code);
    }
    job_require(&problem);
}

const char *datafile_path(void)
{
    return file.path;
}

/* Opens the file afresh for each action, which is what makes NFS clients agree. */
static void act(bool takes_part, const char *name, bool (*action)(int fd, const struct part *part),
                const struct part *part)
{
    struct problem problem = {0};

    if (takes_part) {
        int fd = open(file.path, O_RDWR | O_NOFOLLOW);
        if (fd < 0 || !action(fd, part))
            note_errno(&problem, name);
        if (fd >= 0 && close(fd) != 0)
            note_errno(&problem, name);
    }
    job_require(&problem);
}

static bool includes_chunk(const struct part *part, int64_t offset)
{
    return offset < part->size &&
           (!part->includes || part->includes(part->context, offset, offset + READ_CHUNK));
}

static bool fill(int fd, const struct part *part)
{
    unsigned char *chunk = job_alloc(WRITE_CHUNK, 1);
    bool ok = true;

    for (int64_t offset = 0; ok && offset < part->size;) {
        int64_t run = 0;

        while (run < WRITE_CHUNK && includes_chunk(part, offset + run))
            run += READ_CHUNK;
        int64_t length = min64(run, part->size - offset);
        content_fill(chunk, offset, length, SALT_PREFILL);
        ok = write_fully(fd, chunk, offset, length);
        offset += max64(run, READ_CHUNK);
    }
    int error = errno;
    free(chunk);
    errno = error;
    return ok;
}

static bool prefill(int fd, const struct part *part)
{
    /* Truncating lets no folio of an earlier writer survive. */
    return ftruncate(fd, 0) == 0 && fill(fd, part) && fsync(fd) == 0;
}

void datafile_use_small_pages(void)
{
    file.small_pages = true;
}

bool datafile_prefill(int64_t size)
{
    if (file.prefilled_size == size)
        return false;
    file.prefilled_size = size;
    file.loaded = false;
    act(job.rank == 0, "fill", prefill, &(struct part){.size = size});
    return true;
}

void datafile_restore(const struct part *changed)
{
    file.prefilled_size = changed->size;
    act(job.rank == 0, "fill", fill, changed);
}

void datafile_mark_changed(void)
{
    file.prefilled_size = -1;
}

static bool flush(int fd, const struct part *part)
{
    (void)part;
    return fsync(fd) == 0;
}

void datafile_flush(void)
{
    act(job.leads_node, "flush", flush, NULL);
}

static bool evict(int fd, const struct part *part)
{
    if (!flush(fd, part))
        return false;
    errno = posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    return errno == 0;
}

void datafile_evict(void)
{
    act(job.leads_node, "evict", evict, NULL);
    /* Pages that read-ahead was still fetching have survived that. */
    usleep(READ_AHEAD_MICROSECONDS);
    act(job.leads_node, "evict", evict, NULL);
}

enum residence { RESIDENT, PARTLY_RESIDENT, NEVER_RESIDENT };

static enum residence residence_of(int fd)
{
    int64_t size = lseek(fd, 0, SEEK_END), pages = (size - 1) / sysconf(_SC_PAGESIZE) + 1;
    void *map = mmap(NULL, (size_t)size, PROT_READ, MAP_SHARED, fd, 0);

    if (map == MAP_FAILED)
        return errno == ENODEV ? NEVER_RESIDENT : PARTLY_RESIDENT;
    unsigned char *states = job_alloc(pages, 1);
    bool resident = mincore(map, (size_t)size, states) == 0;
    for (int64_t i = 0; resident && i < pages; i++)
        resident = states[i] & 1;
    free(states);
    munmap(map, (size_t)size);
    return resident ? RESIDENT : PARTLY_RESIDENT;
}

static bool load(int fd, const struct part *part)
{
    static unsigned char chunk[READ_CHUNK];
    enum residence residence = residence_of(fd);
    int64_t offset = 0, got;

    (void)part;
    /* The first read of a page costs extra even if it is cached, which no setting should pay. */
    if (residence == NEVER_RESIDENT || (residence == RESIDENT && file.loaded))
        return true;
    while ((got = read_chunk(fd, chunk, offset)) > 0)
        offset += got;
    file.loaded = true;
    return got == 0;
}

void datafile_load(void)
{
    act(job.leads_node, "read", load, NULL);
}

static bool dirty(int fd, const struct part *part)
{
    return residence_of(fd) == NEVER_RESIDENT || fill(fd, part);
}

void datafile_dirty(void)
{
    act(job.rank == 0, "fill", dirty, &(struct part){.size = file.prefilled_size});
}

/* Threads take chunks in the order of the file, and each stops at its first problem. */
struct inspector {
    pthread_t thread;
    const struct part *part;
    chunk_check *check;
    _Atomic int64_t *next;
    int64_t offset;
    int fd;
    struct problem problem;
};

static void *inspect(void *argument)
{
    struct inspector *self = argument;
    unsigned char bytes[READ_CHUNK], scratch[READ_CHUNK];

    while (self->problem.verdict == VERDICT_OK &&
           (self->offset = atomic_fetch_add(self->next, READ_CHUNK)) < self->part->size) {
        if (!includes_chunk(self->part, self->offset))
            continue;
        int64_t got = read_chunk(self->fd, bytes, self->offset);
        if (got < 0) {
            note_errno(&self->problem, "read");
            break;
        }
        /* Past the end of the file the check sees zeros; the size is judged last. */
        memset(bytes + got, 0, (size_t)(READ_CHUNK - got));
        struct chunk chunk = {self->offset, min64(READ_CHUNK, self->part->size - self->offset),
                              bytes, scratch};
        self->check(self->part->context, &chunk, &self->problem);
    }
    return NULL;
}

static void inspect_in_parallel(const struct inspector *model, struct problem *problem)
{
    struct inspector team[CHECKING_THREADS], *first = NULL;
    int count = 1;

    for (int i = 0; i < LENGTH(team); i++)
        team[i] = *model;
    while (count < LENGTH(team) &&
           pthread_create(&team[count].thread, NULL, inspect, &team[count]) == 0)
        count++;
    inspect(&team[0]);
    for (int i = 0; i < count; i++) {
        if (i > 0)
            pthread_join(team[i].thread, NULL);
        if (team[i].problem.verdict != VERDICT_OK && (!first || team[i].offset < first->offset))
            first = &team[i];
    }
    if (first)
        problem_note(problem, first->problem.verdict, "%s", first->problem.text);
}

void datafile_inspect(const struct part *part, chunk_check *check, struct problem *problem)
{
    _Atomic int64_t next = 0;
    int fd = open(file.path, O_RDONLY);

    if (fd < 0) {
        note_errno(problem, "open");
        return;
    }
    inspect_in_parallel(&(struct inspector){.fd = fd, .part = part, .check = check, .next = &next},
                        problem);
    int64_t size = lseek(fd, 0, SEEK_END);
    if (size != part->size)
        problem_note(problem, VERDICT_WRONG, "the file is %" PRId64 " bytes long, not %" PRId64,
                     size, part->size);
    close(fd);
}
