/* nct_stats: what happened to a file, summed over its ranks. */
#include "adio/report/report.h"
#include "adio/report/summary.h"
#include "base/utf8.h"

#include <cjson/cJSON.h>

enum { FORMAT_VERSION = 1 };

static const char *const way_names[] = {"alone", "in_node", "across_nodes"};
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
    [NCT_UNCACHED_BYTES] = {NULL, "bytes_uncached", 1},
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

static double speed(const struct nct_report *report, int direction)
{
    double seconds = (double)report->slowest[direction] / 1e9;

    return seconds > 0 ? (double)report->count[direction][NCT_BYTES_MOVED] / seconds : 0;
}

/* Whether the writes went piece by piece, where sieving should have been twice as quick. */
static bool exactness_was_costly(const struct nct_report *report)
{
    const struct nct_model *model = &report->file->store->anchor->model;
    const struct nct_signature *signature = &report->sum[NCT_WRITE].signature;
    const int64_t *count = report->count[NCT_WRITE];
    double byte = model->byte[NCT_READ] + model->byte[NCT_WRITE],
           request = model->request[NCT_WRITE];
    double data = (double)signature->data.bytes;
    double exact = (double)count[NCT_SYSTEM_CALLS] * request + data * model->byte[NCT_WRITE];
    double sieved = (double)count[NCT_CALLS] * nct_sieve_cost(model, NCT_WRITE, 0, 1) + data * byte;

    for (int bin = 0; bin < NCT_BINS; bin++)
        sieved += (double)signature->holes.count[bin] *
                  nct_smaller(request, 1.5 * (double)((int64_t)1 << bin) * byte);
    return 2 * sieved < exact;
}

static void print_histogram(const char *name, const struct nct_histogram *histogram)
{
    char line[NCT_BINS * 48] = "";
    int used = 0;

    for (int bin = 0; bin < NCT_BINS; bin++) {
        if (histogram->count[bin] > 0)
            used += snprintf(line + used, sizeof line - (size_t)used, "%s%" PRId64 " from %" PRId64,
                             used ? ", " : "", histogram->count[bin], (int64_t)1 << bin);
    }
    if (used > 0)
        fprintf(stderr, "nct:     %s by size: %s\n", name, line);
}

/* The collective calls in which the ranks have moved each other's bytes. */
static int64_t count_exchanges(const struct nct_report *report)
{
    int64_t calls = 0;

    for (int direction = NCT_READ; direction <= NCT_WRITE; direction++)
        calls += report->collective[direction].ways[1].calls +
                 report->collective[direction].ways[2].calls;
    return calls;
}

static void print_ways(const struct nct_mpi_collective_record *record)
{
    static const char *const phrases[] = {"alone", "in the node", "across nodes"};

    for (size_t way = 0; way < sizeof phrases / sizeof *phrases; way++) {
        const struct nct_mpi_way_record *sum = &record->ways[way];

        if (sum->calls > 0)
            fprintf(stderr,
                    "nct:     collective, %s: %" PRId64 " calls moved %" PRId64
                    " bytes in %.6f seconds\n",
                    phrases[way], sum->calls, sum->bytes, (double)sum->nanoseconds / 1e9);
    }
    if (record->exchange_nanoseconds > 0)
        fprintf(stderr,
                "nct:     seconds in two phases: %.6f in the exchange, %.6f in the owners' I/O\n",
                (double)record->exchange_nanoseconds / 1e9, (double)record->io_nanoseconds / 1e9);
}

static void print_direction(const struct nct_report *report, int direction)
{
    const char *name = direction_names[direction];
    const int64_t *n = report->count[direction];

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
    fprintf(stderr, "nct:     speed: %.4g MB/s in the calls\n", speed(report, direction) / 1e6);
    print_ways(&report->collective[direction]);
    print_histogram("blocks", &report->sum[direction].signature.data);
    print_histogram("holes", &report->sum[direction].signature.holes);
}

static void print_text(const struct nct_report *report)
{
    const struct nct_mpi_file *file = report->file;

    fprintf(stderr, "nct: %s: method %s, %d rank%s, file system %s\n", file->path, report->method,
            file->group.size, file->group.size == 1 ? "" : "s",
            file->store->anchor->descriptor.filesystem.name);
    if (report->store.data_files > 0)
        fprintf(stderr, "nct:   a %scontainer of %d data files\n",
                report->store.placement.compression.codec ? "compressed " : "",
                report->store.data_files);
    if (report->reason)
        fprintf(stderr, "nct:   %s: %s\n", file->served ? "writes are exact" : "not served",
                report->reason);
    if (file->served && file->passed_through)
        fprintf(stderr, "nct:   an earlier view was not served: %s\n", file->passed_through);
    for (int direction = NCT_READ; direction <= NCT_WRITE; direction++)
        print_direction(report, direction);
    if (report->advice)
        fprintf(stderr, "nct:   advice: %s\n", report->advice);
}

static bool add_histogram(cJSON *json, const struct nct_histogram *histogram)
{
    bool whole = cJSON_AddNumberToObject(json, "bytes", (double)histogram->bytes) != NULL;
    cJSON *sizes = cJSON_AddObjectToObject(json, "sizes");
    char least[24];

    for (int bin = 0; bin < NCT_BINS; bin++) {
        snprintf(least, sizeof least, "%" PRId64, (int64_t)1 << bin);
        if (histogram->count[bin] > 0)
            whole &= cJSON_AddNumberToObject(sizes, least, (double)histogram->count[bin]) != NULL;
    }
    return whole && sizes;
}

static bool add_record(cJSON *json, const struct nct_report *report, int direction)
{
    const struct nct_mpi_record *sum = &report->sum[direction];
    cJSON *signature = cJSON_AddObjectToObject(json, "signature");

    return add_histogram(cJSON_AddObjectToObject(signature, "data"), &sum->signature.data) &&
           add_histogram(cJSON_AddObjectToObject(signature, "holes"), &sum->signature.holes) &&
           cJSON_AddNumberToObject(cJSON_GetObjectItem(json, "seconds"), "calls",
                                   (double)sum->nanoseconds / 1e9) &&
           cJSON_AddNumberToObject(json, "bytes_per_second", speed(report, direction));
}

static bool add_ways(cJSON *json, const struct nct_mpi_collective_record *record)
{
    bool whole = cJSON_AddNumberToObject(json, "exchange_seconds",
                                         (double)record->exchange_nanoseconds / 1e9) &&
                 cJSON_AddNumberToObject(json, "io_seconds", (double)record->io_nanoseconds / 1e9);

    for (size_t way = 0; whole && way < sizeof way_names / sizeof *way_names; way++) {
        const struct nct_mpi_way_record *sum = &record->ways[way];
        cJSON *part = cJSON_AddObjectToObject(json, way_names[way]);

        whole = cJSON_AddNumberToObject(part, "calls", (double)sum->calls) &&
                cJSON_AddNumberToObject(part, "bytes", (double)sum->bytes) &&
                cJSON_AddNumberToObject(part, "seconds", (double)sum->nanoseconds / 1e9);
    }
    return whole;
}

static bool add_hints(cJSON *json, const struct nct_hints *hints)
{
    struct nct_hint_list list = {0};
    bool whole = json && nct_hints_encode(hints, &list) == 0;

    for (const char *key = NULL; whole && (key = nct_list_next(&list, key));)
        whole = cJSON_AddStringToObject(json, key, nct_list_value(key)) != NULL;
    return whole;
}

static bool add_counts(cJSON *direction, const int64_t *count)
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
static char *format_json(const struct nct_report *report)
{
    const struct nct_mpi_file *file = report->file;
    bool sieves = file->served && !report->reason && !(file->mode & MPI_MODE_RDONLY);
    cJSON *json = cJSON_CreateObject();
    bool whole =
        cJSON_AddNumberToObject(json, "version", FORMAT_VERSION) &&
        cJSON_AddStringToObject(json, "path", file->path) &&
        cJSON_AddNumberToObject(json, "ranks", file->group.size) &&
        cJSON_AddBoolToObject(json, "served", file->served) &&
        cJSON_AddStringToObject(json, "front", file->front->name) &&
        cJSON_AddStringToObject(json, "method", report->method) &&
        cJSON_AddStringToObject(json, "file_system",
                                file->store->anchor->descriptor.filesystem.name) &&
        cJSON_AddNumberToObject(json, "data_files", report->store.data_files) &&
        cJSON_AddBoolToObject(json, "sieved_writes", sieves) &&
        add_text_or_null(json, "reason", report->reason) &&
        add_text_or_null(json, "advice", report->advice) &&
        add_text_or_null(json, "passed_through", file->passed_through) &&
        cJSON_AddNumberToObject(json, "two_phase_calls", (double)count_exchanges(report)) &&
        cJSON_AddNumberToObject(json, "aggregated_calls",
                                report->store.arrays > 0 ? (double)count_exchanges(report) : 0) &&
        add_hints(cJSON_AddObjectToObject(json, "hints"), &file->hints.parsed);

    for (int direction = NCT_READ; whole && direction <= NCT_WRITE; direction++) {
        cJSON *part = cJSON_AddObjectToObject(json, direction_names[direction]);
        whole =
            add_counts(part, report->count[direction]) && add_record(part, report, direction) &&
            add_ways(cJSON_AddObjectToObject(part, "collective"), &report->collective[direction]);
    }
    char *bytes = whole ? cJSON_PrintUnformatted(json) : NULL;
    char *text = bytes ? nct_as_utf8(bytes) : NULL;
    cJSON_free(bytes);
    cJSON_Delete(json);
    return text;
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
    int errnum = written < 0 ? errno : 0;
    if (written >= 0 && (size_t)written <= line[0].iov_len)
        errnum = ENOSPC;
    if (close(fd) != 0 && errnum == 0)
        errnum = errno;
    return errnum ? nct_fail_errno(path, errnum) : 0;
}

static int append_json(const struct nct_report *report, const char *path)
{
    struct stat output, data;

    if (stat(path, &output) == 0 && stat(report->file->path, &data) == 0 &&
        output.st_dev == data.st_dev && output.st_ino == data.st_ino)
        return nct_fail(-EINVAL, "%s is the data file itself", path);

    char *text = format_json(report);
    int err = text ? append_line(path, text) : nct_fail_errno(path, ENOMEM);
    free(text);
    return err;
}

static void print_or_fold(struct nct_report *report)
{
    int ranks = 0;

    if (nct_mpi_has_world())
        PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
    report->lacks_ranks = report->file->group.size != ranks;
    if (nct_tally_file(report))
        print_text(report);
}

static void reduce(const struct nct_mpi_file *file, void *numbers, size_t size, MPI_Op op)
{
    nct_mpi_meet(file, numbers, (int)(size / sizeof(int64_t)), MPI_INT64_T, op);
}

void nct_mpi_file_report(const struct nct_mpi_file *file)
{
    const struct nct_hints *hints = &file->hints.parsed;
    struct nct_report report = {
        .file = file, .method = hints->method.name, .reason = file->locking.exact};

    if (!file->hints.agreed || strcmp(hints->stats, "off") == 0)
        return;
    for (nct_direction direction = NCT_READ; direction <= NCT_WRITE; direction++) {
        struct nct_stats mine = nct_store_count(file->store, direction);

        nct_stats_add(&mine, &file->corrections[direction]);
        memcpy(report.count[direction], mine.count, sizeof mine.count);
        report.slowest[direction] = file->records[direction].nanoseconds;
        report.collective[direction] = file->collective_records[direction];
        report.sum[direction] = file->records[direction];
    }
    reduce(file, report.count, sizeof report.count, MPI_SUM);
    reduce(file, report.slowest, sizeof report.slowest, MPI_MAX);
    reduce(file, report.collective, sizeof report.collective, MPI_SUM);
    reduce(file, report.sum, sizeof report.sum, MPI_SUM);
    if (file->group.rank != 0)
        return;
    nct_store_describe(file->store, &report.store);
    if (!file->served) {
        report.method = "off";
        report.reason = file->unservable ? file->unservable : "nct_ds_method is off";
    } else if (file->locking.lacks_grant && exactness_was_costly(&report)) {
        report.advice = "exact writes were slow. Set romio_ds_write=enable if no other program "
                        "writes the file while this one does";
    }

    /* The data is safe, so a report that cannot be written does not fail the close. */
    if (strcmp(hints->stats, "stderr") == 0)
        print_or_fold(&report);
    else if (append_json(&report, hints->stats) != 0)
        fprintf(stderr, "nct: cannot write nct_stats: %s\n", nct_error_message());
}
