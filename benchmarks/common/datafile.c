#define _GNU_SOURCE
#include "benchmarks/common/datafile.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "benchmarks/common/content.h"

enum {
    /* The size of these writes decides the size of the page cache's folios. */
    WRITE_CHUNK = 4 << 20,
    READ_CHUNK = 256 << 10,
    /* Chance passes one byte in 32 as ours, and never this many. */
    BYTES_TO_RECOGNISE = 32,
};

/* Static, since signal handlers need it. */
static struct {
    const char *path;
    volatile sig_atomic_t remove_at_end;
    int64_t prefilled_size; /* -1 once the contents are anything else */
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

static bool write_fully(int fd, const unsigned char *bytes, int64_t length)
{
    for (int64_t done = 0; done < length;) {
        ssize_t put = write(fd, bytes + done, (size_t)(length - done));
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
    file.path = path;
    file.prefilled_size = -1;
    if (job.rank == 0)
        claim(largest_size, overwrite, keep, &problem);
    job_require(&problem);
}

const char *datafile_path(void)
{
    return file.path;
}

/* Opens the file afresh for each action, which is what makes NFS clients agree. */
static void act(bool takes_part, const char *name, bool (*action)(int fd))
{
    struct problem problem = {0};

    if (takes_part) {
        int fd = open(file.path, O_RDWR | O_NOFOLLOW);
        if (fd < 0 || !action(fd))
            note_errno(&problem, name);
        if (fd >= 0 && close(fd) != 0)
            note_errno(&problem, name);
    }
    job_require(&problem);
}

static bool prefill(int fd)
{
    unsigned char *chunk = job_alloc(WRITE_CHUNK, 1);
    bool ok = ftruncate(fd, 0) == 0; /* so that no folio of an earlier writer survives */

    for (int64_t offset = 0; ok && offset < file.prefilled_size; offset += WRITE_CHUNK) {
        int64_t length = min64(WRITE_CHUNK, file.prefilled_size - offset);

        content_fill(chunk, offset, length, SALT_PREFILL);
        ok = write_fully(fd, chunk, length);
    }
    int error = errno;
    free(chunk);
    errno = error;
    return ok && fsync(fd) == 0;
}

void datafile_prefill(int64_t size)
{
    if (file.prefilled_size == size)
        return;
    file.prefilled_size = size;
    act(job.rank == 0, "fill", prefill);
}

void datafile_mark_changed(void)
{
    file.prefilled_size = -1;
}

static bool flush(int fd)
{
    return fsync(fd) == 0;
}

void datafile_flush(void)
{
    act(job.leads_node, "flush", flush);
}

static bool evict(int fd)
{
    if (!flush(fd))
        return false;
    errno = posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    return errno == 0;
}

void datafile_evict(void)
{
    act(job.leads_node, "evict", evict);
}

static bool load(int fd)
{
    static unsigned char chunk[READ_CHUNK];
    int64_t offset = 0, got;

    while ((got = read_chunk(fd, chunk, offset)) > 0)
        offset += got;
    return got == 0;
}

void datafile_load(void)
{
    act(job.leads_node, "read", load);
}

struct reader reader_open(struct problem *problem)
{
    struct reader reader = {.chunk = job_alloc(READ_CHUNK, 1), .problem = problem};
    struct stat status;

    reader.fd = open(file.path, O_RDONLY);
    if (reader.fd >= 0 && fstat(reader.fd, &status) == 0)
        reader.size = status.st_size;
    else
        note_errno(problem, "open");
    return reader;
}

/* Past the end of the file the reader sees zeros; reader_close() judges the size. */
static void reader_refill(struct reader *reader)
{
    int64_t got = read_chunk(reader->fd, reader->chunk, reader->position);

    if (got < 0) {
        note_errno(reader->problem, "read");
        got = 0;
    }
    memset(reader->chunk + got, 0, (size_t)(READ_CHUNK - got));
    reader->chunk_start = reader->position;
    reader->chunk_end = reader->position + READ_CHUNK;
}

void reader_expect(struct reader *reader, int64_t length, int salt, const char *what)
{
    int64_t end = reader->position + length;

    while (reader->position < end && reader->problem->verdict == VERDICT_OK) {
        if (reader->position == reader->chunk_end)
            reader_refill(reader);
        const unsigned char *bytes = reader->chunk + (reader->position - reader->chunk_start);
        int64_t piece = min64(end, reader->chunk_end) - reader->position;
        int64_t right = content_match(bytes, reader->position, piece, salt);

        reader->position += right;
        if (right < piece)
            problem_note(reader->problem, VERDICT_WRONG,
                         "%s at file offset %" PRId64 " holds 0x%02x, not 0x%02x", what,
                         reader->position, bytes[right], content_byte(reader->position, salt));
    }
    reader->position = end;
}

void reader_close(struct reader *reader, int64_t size)
{
    if (reader->size != size)
        problem_note(reader->problem, VERDICT_WRONG,
                     "the file is %" PRId64 " bytes long, not %" PRId64, reader->size, size);
    if (reader->fd >= 0)
        close(reader->fd);
    free(reader->chunk);
}
