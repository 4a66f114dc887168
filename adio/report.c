/* nct_stats: what happened to a file, summed over its ranks. */
#define _GNU_SOURCE
#include <cjson/cJSON.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "adio/error.h"
#include "adio/file.h"

enum { FORMAT_VERSION = 1 };

struct report {
    const struct nct_mpi_file *file;
    const char *method;
    const char *reason; /* why the file is not served, or its writes are exact; or NULL */
    int64_t count[2][NCT_COUNTERS];
};

static const char *const direction_names[] = {"read", "write"};

static const struct {
    const char *group, *name;
    double scale;
} fields[NCT_COUNTERS] = {
    [NCT_CALLS] = {NULL, "calls", 1},
    [NCT_BYTES_ASKED] = {NULL, "bytes_asked", 1},
    [NCT_BYTES_MOVED] = {NULL, "bytes_moved", 1},
    [NCT_FILE_BYTES_READ] = {NULL, "file_bytes_read", 1},
    [NCT_FILE_BYTES_WRITTEN] = {NULL, "file_bytes_written", 1},
    [NCT_SYSTEM_CALLS] = {NULL, "system_calls", 1},
    [NCT_LOCK_CALLS] = {NULL, "lock_calls", 1},
    [NCT_DIRECT_WINDOWS] = {"windows", "direct", 1},
    [NCT_VECTORED_WINDOWS] = {"windows", "vectored", 1},
    [NCT_SIEVED_WINDOWS] = {"windows", "sieved", 1},
    [NCT_MAPPED_WINDOWS] = {"windows", "mapped", 1},
    [NCT_QUEUED_REQUESTS] = {"overlap", "queued_requests", 1},
    [NCT_PREFETCHES] = {"overlap", "prefetches", 1},
    [NCT_HELPED_BYTES] = {"overlap", "bytes_by_helpers", 1},
    [NCT_IO_NANOSECONDS] = {"seconds", "io", 1e9},
    [NCT_COPY_NANOSECONDS] = {"seconds", "copy", 1e9},
    [NCT_LOCK_NANOSECONDS] = {"seconds", "lock", 1e9},
};

static void print_direction(const char *name, const int64_t *n)
{
    if (n[NCT_CALLS] == 0)
        return;
    fprintf(stderr,
            "nct:   %s: %" PRId64 " calls asked for %" PRId64 " bytes and moved %" PRId64 "\n"
            "nct:     %" PRId64 " system calls read %" PRId64 " and wrote %" PRId64
            " bytes; %" PRId64 " lock calls\n"
            "nct:     windows: %" PRId64 " direct, %" PRId64 " vectored, %" PRId64
            " sieved, %" PRId64 " mapped\n"
            "nct:     overlap: %" PRId64 " queued requests, %" PRId64 " prefetches, %" PRId64
            " bytes moved by helpers\n"
            "nct:     seconds: %.6f in I/O, %.6f in copies, %.6f in locks\n",
            name, n[NCT_CALLS], n[NCT_BYTES_ASKED], n[NCT_BYTES_MOVED], n[NCT_SYSTEM_CALLS],
            n[NCT_FILE_BYTES_READ], n[NCT_FILE_BYTES_WRITTEN], n[NCT_LOCK_CALLS],
            n[NCT_DIRECT_WINDOWS], n[NCT_VECTORED_WINDOWS], n[NCT_SIEVED_WINDOWS],
            n[NCT_MAPPED_WINDOWS], n[NCT_QUEUED_REQUESTS], n[NCT_PREFETCHES], n[NCT_HELPED_BYTES],
            (double)n[NCT_IO_NANOSECONDS] / 1e9, (double)n[NCT_COPY_NANOSECONDS] / 1e9,
            (double)n[NCT_LOCK_NANOSECONDS] / 1e9);
}

static void print_text(const struct report *report)
{
    const struct nct_mpi_file *file = report->file;

    fprintf(stderr, "nct: %s: method %s, %d rank%s, file system %s\n", file->path, report->method,
            file->ranks, file->ranks == 1 ? "" : "s", file->engine.descriptor.filesystem.name);
    if (file->container)
        fprintf(stderr, "nct:   a container of %d data files\n",
                nct_container_count(file->container));
    if (report->reason)
        fprintf(stderr, "nct:   %s: %s\n", file->served ? "writes are exact" : "not served",
                report->reason);
    if (file->served && file->passed_through)
        fprintf(stderr, "nct:   an earlier view was not served: %s\n", file->passed_through);
    if (file->two_phase_calls > 0)
        fprintf(stderr, "nct:   %" PRId64 " collective calls went to the MPI's two-phase code\n",
                file->two_phase_calls);
    for (int direction = NCT_READ; direction <= NCT_WRITE; direction++)
        print_direction(direction_names[direction], report->count[direction]);
}

static bool add_direction(cJSON *direction, const int64_t *count)
{
    bool whole = true;

    for (int i = 0; i < NCT_COUNTERS; i++) {
        cJSON *group =
            fields[i].group ? cJSON_GetObjectItem(direction, fields[i].group) : direction;
        if (!group && fields[i].group)
            group = cJSON_AddObjectToObject(direction, fields[i].group);
        whole &= cJSON_AddNumberToObject(group, fields[i].name,
                                         (double)count[i] / fields[i].scale) != NULL;
    }
    return whole;
}

static bool add_text_or_null(cJSON *json, const char *name, const char *text)
{
    return text ? cJSON_AddStringToObject(json, name, text) : cJSON_AddNullToObject(json, name);
}

/* Returns NULL if memory ran out. */
static char *format_json(const struct report *report)
{
    const struct nct_mpi_file *file = report->file;
    bool sieves = file->served && !report->reason && !(file->mode & MPI_MODE_RDONLY);
    cJSON *json = cJSON_CreateObject();
    bool whole =
        cJSON_AddNumberToObject(json, "version", FORMAT_VERSION) &&
        cJSON_AddStringToObject(json, "path", file->path) &&
        cJSON_AddNumberToObject(json, "ranks", file->ranks) &&
        cJSON_AddBoolToObject(json, "served", file->served) &&
        cJSON_AddStringToObject(json, "front", file->front) &&
        cJSON_AddStringToObject(json, "method", report->method) &&
        cJSON_AddStringToObject(json, "file_system", file->engine.descriptor.filesystem.name) &&
        cJSON_AddNumberToObject(json, "data_files",
                                file->container ? nct_container_count(file->container) : 0) &&
        cJSON_AddBoolToObject(json, "sieved_writes", sieves) &&
        add_text_or_null(json, "reason", report->reason) &&
        add_text_or_null(json, "passed_through", file->passed_through) &&
        cJSON_AddNumberToObject(json, "two_phase_calls", (double)file->two_phase_calls);

    for (int direction = NCT_READ; whole && direction <= NCT_WRITE; direction++)
        whole = add_direction(cJSON_AddObjectToObject(json, direction_names[direction]),
                              report->count[direction]);
    char *text = whole ? cJSON_PrintUnformatted(json) : NULL;
    cJSON_Delete(json);
    return text;
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;

    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* In one write, so that the lines of jobs that share the file do not mix. */
static int append_line(const char *path, char *text)
{
    struct iovec line[] = {{text, strlen(text)}, {"\n", 1}};
    /* A FIFO that nobody reads must fail, not hang. */
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK, 0666);

    if (fd < 0)
        return nct_fail_errno(path, errno);
    ssize_t written = writev(fd, line, 2);
    int errnum = written < 0 ? errno : (size_t)written <= line[0].iov_len ? ENOSPC : 0;
    if (close(fd) != 0 && errnum == 0)
        errnum = errno;
    return errnum ? nct_fail_errno(path, errnum) : 0;
}

static int append_json(const struct report *report, const char *path)
{
    if (is_same_file(path, report->file->path))
        return nct_fail(-EINVAL, "%s is the data file itself", path);

    char *text = format_json(report);
    int err = text ? append_line(path, text) : nct_fail_errno(path, ENOMEM);
    cJSON_free(text);
    return err;
}

void nct_mpi_file_report(const struct nct_mpi_file *file)
{
    const struct nct_hints *hints = &file->hints.parsed;
    struct report report = {file, hints->method.name, file->locking.exact, {{0}}};

    if (!file->hints.agreed || strcmp(hints->stats, "off") == 0)
        return;
    for (nct_direction direction = NCT_READ; direction <= NCT_WRITE; direction++) {
        struct nct_stats mine = file->engine.stats[direction];
        if (file->container)
            nct_container_count_work(file->container, direction, mine.count);
        PMPI_Reduce(mine.count, report.count[direction], NCT_COUNTERS, MPI_INT64_T, MPI_SUM, 0,
                    file->comm);
    }
    if (file->rank != 0)
        return;
    if (!file->served) {
        report.method = "off";
        report.reason = file->unservable ? file->unservable : "nct_ds_method is off";
    }

    /* The data is safe, so a report that cannot be written does not fail the close. */
    if (strcmp(hints->stats, "stderr") == 0)
        print_text(&report);
    else if (append_json(&report, hints->stats) != 0)
        fprintf(stderr, "nct: cannot write nct_stats: %s\n", nct_error_message());
}
