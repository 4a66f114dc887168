/*
 * The verdict of nct-run --stats: a job's I/O in a few lines, and the one hint that would help.
 * It states only what was counted. tune/nct_tune has the same rules for the hints.
 */
#include "adio/report/summary.h"
#include "base/text.h"

#include <stdarg.h>

/* Below these sizes, a request costs more than its bytes. */
enum { SMALL_LOCALLY = 4 << 10, SMALL_REMOTELY = 64 << 10, MANY_CALLS = 100 };

static const char *const direction_names[] = {"read", "write"};

static const char *const remedies[NCT_REMEDIES] = {
    [NCT_REMEDY_HOLD] =
        "small independent calls took most of the time. --hint nct_hold_size=16M joins them.\n"
        "nct:     Its price: other processes see written bytes only after a sync, a collective\n"
        "nct:     call or the close, and a killed job loses them",
    [NCT_REMEDY_SIEVE] =
        "exact writes took most of the time. --hint romio_ds_write=enable joins their pieces.\n"
        "nct:     Set it only if no other program writes the file while this one does",
    [NCT_REMEDY_ALLOW_EXCHANGE] =
        "small pieces of collective calls took most of the time, each rank's by themselves.\n"
        "nct:     Remove romio_cb_read=disable or romio_cb_write=disable, and NCT may join them",
    [NCT_REMEDY_SPARE_EXCHANGE] =
        "the exchange between ranks took most of the time, and a local file needs none.\n"
        "nct:     Remove romio_cb_read=enable or romio_cb_write=enable",
};

/* ---- Adding a file ---- */

static int64_t count_sizes(const struct nct_histogram *histogram)
{
    int64_t count = 0;

    for (int bin = 0; bin < NCT_BINS; bin++)
        count += histogram->count[bin];
    return count;
}

static int64_t small_size(const struct nct_report *report)
{
    return report->file->locking.is_remote ? SMALL_REMOTELY : SMALL_LOCALLY;
}

static struct nct_mpi_way_record independent_calls(const struct nct_report *report, int direction)
{
    const struct nct_mpi_way_record *ways = report->collective[direction].ways;
    const int64_t *count = report->count[direction];
    struct nct_mpi_way_record rest = {count[NCT_CALLS], count[NCT_BYTES_MOVED],
                                      report->sum[direction].nanoseconds};

    for (size_t way = 0; way < sizeof report->collective->ways / sizeof *ways; way++) {
        rest.calls -= ways[way].calls * report->file->group.size;
        rest.bytes -= ways[way].bytes;
        rest.nanoseconds -= ways[way].nanoseconds;
    }
    return rest;
}

/* The time of many small contiguous calls that were each a request, if nothing holds them yet. */
static int64_t time_in_small_calls(const struct nct_report *report, int direction)
{
    const struct nct_mpi_file *file = report->file;
    const int64_t *count = report->count[direction];
    struct nct_mpi_way_record calls = independent_calls(report, direction);
    /* A read from a mapping is as quick as one from a buffer. */
    int64_t requests =
        count[NCT_SYSTEM_CALLS] + (direction == NCT_WRITE ? count[NCT_MAPPED_WINDOWS] : 0);

    if (file->hints.parsed.number[NCT_HINT_HOLD_SIZE] > 0 || file->atomic)
        return 0;
    if (calls.calls <= MANY_CALLS || calls.bytes / calls.calls >= small_size(report))
        return 0;
    if (count_sizes(&report->sum[direction].signature.holes) > calls.calls / 10)
        return 0;
    return requests > calls.calls / 2 ? nct_max(calls.nanoseconds, 0) : 0;
}

static int64_t time_kept_apart(const struct nct_report *report, int direction)
{
    const struct nct_mpi_file *file = report->file;
    const struct nct_histogram *data = &report->sum[direction].signature.data;

    if (nct_hinted_exchange(file, (nct_direction)direction) != NCT_SWITCH_DISABLE ||
        !file->locking.is_remote || file->group.size == 1 ||
        data->bytes / small_size(report) >= count_sizes(data))
        return 0;
    return report->collective[direction].ways[0].nanoseconds;
}

static int64_t time_exchanged_in_vain(const struct nct_report *report, int direction)
{
    const struct nct_mpi_collective_record *record = &report->collective[direction];

    if (nct_hinted_exchange(report->file, (nct_direction)direction) != NCT_SWITCH_ENABLE ||
        report->file->locking.is_remote ||
        record->exchange_nanoseconds <= 2 * record->io_nanoseconds)
        return 0;
    return record->exchange_nanoseconds;
}

static int64_t file_bytes(const int64_t *count, int direction)
{
    return count[direction == NCT_READ ? NCT_FILE_BYTES_READ : NCT_FILE_BYTES_WRITTEN];
}

/* The holes that no request covered. In an exchange they are other ranks' data, and do move. */
static int64_t skipped_bytes(const struct nct_report *report, int direction)
{
    const int64_t *count = report->count[direction];
    int64_t extra = nct_max(file_bytes(count, direction) - count[NCT_BYTES_MOVED], 0);

    if (report->collective[direction].exchange_nanoseconds > 0)
        return 0;
    return nct_max(report->sum[direction].signature.holes.bytes - extra, 0);
}

static void add_direction(struct nct_totals *job, const struct nct_report *report, int direction)
{
    struct nct_total *sum = &job->directions[direction];

    for (int i = 0; i < NCT_COUNTERS; i++)
        sum->count[i] += report->count[direction][i];
    sum->nanoseconds += report->sum[direction].nanoseconds;
    sum->exchange_nanoseconds += report->collective[direction].exchange_nanoseconds;
    sum->pieces += count_sizes(&report->sum[direction].signature.data);
    sum->skipped_bytes +=
        nct_min(skipped_bytes(report, direction), NCT_MAX_OFFSET - sum->skipped_bytes);
    job->curable[NCT_REMEDY_HOLD] += time_in_small_calls(report, direction);
    job->curable[NCT_REMEDY_ALLOW_EXCHANGE] += time_kept_apart(report, direction);
    job->curable[NCT_REMEDY_SPARE_EXCHANGE] += time_exchanged_in_vain(report, direction);
}

void nct_verdict_add(struct nct_totals *job, const struct nct_report *report)
{
    const struct nct_mpi_file *file = report->file;
    int64_t nanoseconds = report->sum[NCT_READ].nanoseconds + report->sum[NCT_WRITE].nanoseconds;

    job->files++;
    job->unserved_files += !file->served;
    job->may_be_partial |= report->lacks_ranks;
    for (int direction = NCT_READ; direction <= NCT_WRITE; direction++)
        add_direction(job, report, direction);
    if (report->advice)
        job->curable[NCT_REMEDY_SIEVE] += report->sum[NCT_WRITE].nanoseconds;
    if (nanoseconds > job->slowest_nanoseconds) {
        job->slowest_nanoseconds = nanoseconds;
        snprintf(job->slowest_path, sizeof job->slowest_path, "%s", nct_path_tail(file->path));
    }
}

/* ---- The words ---- */

/* The verdict goes out in one write, so that no other process's lines come between its own. */
struct text {
    char bytes[2048];
};

struct phrase {
    char text[48];
};

__attribute__((format(printf, 2, 3))) static void say(struct text *text, const char *format, ...)
{
    size_t used = strlen(text->bytes);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text->bytes + used, sizeof text->bytes - used, format, arguments);
    va_end(arguments);
}

static struct phrase several(int64_t count, const char *noun)
{
    struct phrase phrase;

    snprintf(phrase.text, sizeof phrase.text, "%" PRId64 " %s%s", count, noun,
             count == 1 ? "" : "s");
    return phrase;
}

/* To three digits. Each unit is worth a thousand of the one before. */
static struct phrase in_units(double value, const char *const *unit)
{
    struct phrase phrase;

    for (; value >= 999.5 && unit[1]; unit++)
        value /= 1000;
    snprintf(phrase.text, sizeof phrase.text, value < 999.5 ? "%.3g %s" : "%.0f %s", value, *unit);
    return phrase;
}

static struct phrase amount(int64_t bytes)
{
    return in_units((double)bytes, (const char *const[]){"B", "kB", "MB", "GB", "TB", NULL});
}

static struct phrase duration(int64_t nanoseconds)
{
    return in_units((double)nanoseconds, (const char *const[]){"ns", "us", "ms", "s", NULL});
}

/* Threads and waiting ranks are timed apart from the calls, so a part can exceed the whole. */
static double percent(int64_t part, int64_t whole)
{
    return 100 * (double)nct_min(part, whole) / (double)nct_max(whole, 1);
}

static void say_scope(struct text *text, const struct nct_totals *job)
{
    say(text, "nct: verdict on %s%s\n", several(job->files, "file").text,
        job->may_be_partial ? " of this node" : "");
    if (job->files > NCT_FILES_SHOWN)
        say(text,
            "nct:   the first %d are above; for all, use --hint nct_stats=stderr in place of "
            "--stats\n",
            NCT_FILES_SHOWN);
    if (job->unserved_files > 0)
        say(text, "nct:   NCT left %s to the MPI, whose calls are not counted\n",
            several(job->unserved_files, "file").text);
}

static void say_time(struct text *text, const struct nct_totals *job, int direction, int64_t total)
{
    const struct nct_total *sum = &job->directions[direction];
    int64_t calls = sum->count[NCT_CALLS];
    double exchange = percent(sum->exchange_nanoseconds, total);
    double locks = percent(nct_min(sum->count[NCT_LOCK_NANOSECONDS], sum->nanoseconds), total);

    if (calls == 0)
        return;
    say(text, "nct:     %.0f%% in %s of %s on average", percent(sum->nanoseconds, total),
        several(calls, direction_names[direction]).text,
        amount(sum->count[NCT_BYTES_MOVED] / calls).text);
    if (exchange >= 5)
        say(text, ", with %.0f%% in the exchange between ranks", exchange);
    if (locks >= 5)
        say(text, ", with %.0f%% in locks", locks);
    say(text, "\n");
}

static void say_savings(struct text *text, const struct nct_total *sum, int direction)
{
    const int64_t *count = sum->count;
    int64_t saved = sum->pieces - count[NCT_SYSTEM_CALLS] - count[NCT_MAPPED_WINDOWS];

    if (sum->pieces == 0)
        return;
    say(text, "nct:   %ss: %s took %s", direction_names[direction],
        several(sum->pieces, "piece").text, several(count[NCT_SYSTEM_CALLS], "system call").text);
    if (count[NCT_MAPPED_WINDOWS] > 0)
        say(text, " and %s", several(count[NCT_MAPPED_WINDOWS], "mapped window").text);
    if (saved > 0)
        say(text, ", which saved %s", several(saved, "request").text);
    say(text, "\nnct:     %s of data moved as %s of the file", amount(count[NCT_BYTES_MOVED]).text,
        amount(file_bytes(count, direction)).text);
    if (sum->skipped_bytes > count[NCT_BYTES_MOVED] / 100) /* fewer are not worth a word */
        say(text, ", and %s of holes were skipped", amount(sum->skipped_bytes).text);
    say(text, "\n");
}

static void say_hint(struct text *text, const struct nct_totals *job, int64_t total)
{
    int best = 0;

    for (int remedy = 1; remedy < NCT_REMEDIES; remedy++) {
        if (job->curable[remedy] > job->curable[best])
            best = remedy;
    }
    say(text, "nct:   hint: %s\n",
        job->curable[best] > total / 2 ? remedies[best] : "none is expected to help");
}

static void say_calls(struct text *text, const struct nct_totals *job, int64_t total)
{
    say(text, "nct:   time: %s in reads and writes, summed over the ranks\n", duration(total).text);
    for (int direction = NCT_READ; direction <= NCT_WRITE; direction++)
        say_time(text, job, direction, total);
    if (job->files > 1)
        say(text, "nct:     %.0f%% in the slowest file, %.255s\n",
            percent(job->slowest_nanoseconds, total), job->slowest_path);
    for (int direction = NCT_READ; direction <= NCT_WRITE; direction++)
        say_savings(text, &job->directions[direction], direction);
    say_hint(text, job, total);
}

void nct_verdict_print(const struct nct_totals *job)
{
    int64_t total = job->directions[NCT_READ].nanoseconds + job->directions[NCT_WRITE].nanoseconds;
    struct text text = {""};

    say_scope(&text, job);
    if (total > 0)
        say_calls(&text, job, total);
    else
        say(&text, "nct:   NCT served no read or write\n");
    fputs(text.bytes, stderr);
}
