/* The time of a small call at a random position, in a small and in a large view. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "benchmarks/common/content.h"
#include "benchmarks/common/datafile.h"
#include "benchmarks/common/layout.h"
#include "benchmarks/view/twins.h"

enum { BATCH_CALLS = 64 };
enum { SMALL, LARGE, TWINS };

/* A sample in progress. */
struct run {
    const struct options *options;
    const struct view *view;
    enum direction direction;
    MPI_File file;
    uint64_t draws;       /* counts the random positions */
    unsigned char *salts; /* of each byte that the file should hold after the writes */
    struct outcome outcome;
};

struct call {
    MPI_Offset position;
    int64_t offsets[SMALL_CALL_BYTES];
    unsigned char bytes[SMALL_CALL_BYTES];
    int code;
    MPI_Status status;
};

struct result {
    struct outcome outcome;
    double *samples[TWINS]; /* seconds per call */
    int sample_count;
};

int64_t seek_file_size(const struct options *options)
{
    return (int64_t)options->blocks / SMALL_VIEW_BLOCKS * GROUP_EXTENT;
}

static void prepare_call(struct run *run, struct call *call)
{
    uint64_t visible = (uint64_t)run->options->blocks * MEAN_BLOCK;

    call->position = (MPI_Offset)(content_hash(run->draws++) % (visible - SMALL_CALL_BYTES + 1));
    view_locate(run->view, call->position, call->offsets);
    memset(call->bytes, 0, sizeof call->bytes);
    for (int i = 0; run->direction == DIRECTION_WRITE && i < SMALL_CALL_BYTES; i++) {
        unsigned char *salt = &run->salts[call->offsets[i]];

        *salt = (unsigned char)content_next_salt(*salt);
        call->bytes[i] = content_byte(call->offsets[i], *salt);
    }
}

static int issue(const struct run *run, struct call *call)
{
    if (run->direction == DIRECTION_WRITE)
        return MPI_File_write_at(run->file, call->position, call->bytes, SMALL_CALL_BYTES, MPI_BYTE,
                                 &call->status);
    return MPI_File_read_at(run->file, call->position, call->bytes, SMALL_CALL_BYTES, MPI_BYTE,
                            &call->status);
}

static void check_call(struct run *run, const struct call *call)
{
    problem_note_transfer(&run->outcome.problem, call->code, &call->status, SMALL_CALL_BYTES);
    for (int i = 0; run->direction == DIRECTION_READ && i < SMALL_CALL_BYTES; i++)
        check_block_read(&call->bytes[i], call->offsets[i], 1, &run->outcome.problem);
}

static double time_batch(struct run *run)
{
    struct call calls[BATCH_CALLS];

    for (int i = 0; i < BATCH_CALLS; i++)
        prepare_call(run, &calls[i]);
    double start = MPI_Wtime();
    for (int i = 0; i < BATCH_CALLS; i++)
        calls[i].code = issue(run, &calls[i]);
    double seconds = MPI_Wtime() - start;
    for (int i = 0; i < BATCH_CALLS; i++)
        check_call(run, &calls[i]);
    return seconds;
}

static void check_chunk(const void *context, const struct chunk *chunk, struct problem *problem)
{
    const struct run *run = context;

    for (int64_t i = 0; i < chunk->length; i++) {
        int64_t offset = chunk->offset + i;
        unsigned char right = content_byte(offset, run->salts[offset]);

        if (chunk->bytes[i] != right) {
            problem_note(problem, VERDICT_WRONG,
                         "%s at file offset %" PRId64 " holds 0x%02x, not 0x%02x",
                         run->salts[offset] == SALT_PREFILL ? "an unwritten byte" : "data", offset,
                         chunk->bytes[i], right);
            return;
        }
    }
}

static void check_file(struct run *run, int64_t size)
{
    datafile_inspect(&(struct part){size, NULL, run}, check_chunk, &run->outcome.problem);
}

/* Returns the seconds per call. */
static double take_sample(struct run *run, const struct setting *setting)
{
    int64_t size = seek_file_size(run->options), calls = 0;
    double seconds = 0;

    datafile_prefill(size);
    datafile_load();
    run->file = setting_open(setting, run->direction, 0, run->view->filetype, &run->outcome);
    if (run->file == MPI_FILE_NULL)
        return NAN;
    if (run->direction == DIRECTION_WRITE)
        run->salts = job_alloc(size, 1);
    time_batch(run); /* pays for whatever the MPI puts off until the first call */
    do {
        seconds += time_batch(run);
        calls += BATCH_CALLS;
    } while (seconds < run->options->common.min_time &&
             run->outcome.problem.verdict != VERDICT_FAILED);
    setting_close(&run->file, &run->outcome);
    if (run->direction == DIRECTION_WRITE)
        check_file(run, size);
    free(run->salts);
    return seconds / (double)calls;
}

/* One shape in one direction, for all settings. */
struct comparison {
    const struct options *options;
    const struct view *twins;
    enum direction direction;
};

/* Both views get the same positions, and take turns at going first. */
static void sample_twins(const struct comparison *comparison, const struct setting *setting,
                         struct result *result)
{
    int repeat = result->sample_count;

    for (int turn = 0; turn < TWINS; turn++) {
        int twin = (repeat + turn) % TWINS;
        struct run run = {
            .options = comparison->options,
            .view = &comparison->twins[twin],
            .direction = comparison->direction,
            .draws = (uint64_t)repeat << 32,
        };

        result->samples[twin][repeat] = take_sample(&run, setting);
        outcome_merge(&result->outcome, &run.outcome);
        if (result->outcome.problem.verdict == VERDICT_FAILED) {
            result->sample_count = 0;
            return;
        }
    }
    result->sample_count++;
}

static struct statistics time_in(const struct result *result, int twin)
{
    return statistics_of(result->samples[twin], result->sample_count);
}

static double ratio_of(const struct result *result)
{
    return time_in(result, LARGE).median / time_in(result, SMALL).median;
}

static void print_heading(const struct options *options)
{
    printf("\nMicroseconds per call of %d bytes, in views of %d (small) and %d (large) blocks\n",
           SMALL_CALL_BYTES, SMALL_VIEW_BLOCKS, options->blocks);
    printf("%-5s  %-9s  %-*s%10s%8s%10s%8s%10s" TABLE_OUTCOME_HEADING "\n", "op", "view",
           table_setting_width(&options->common), "setting", "small", "spread", "large", "spread",
           "ratio");
}

static void print_row(const struct comparison *comparison, const struct setting *setting,
                      const struct result *result)
{
    printf("%-5s  %-9s  %-*s", direction_name(comparison->direction),
           comparison->twins->pattern.name, table_setting_width(&comparison->options->common),
           setting->name);
    for (int twin = 0; twin < TWINS; twin++) {
        struct statistics time = time_in(result, twin);

        table_print_figure(10, 2, 1e6 * time.median, "");
        table_print_figure(8, 0, 100 * time.spread, "%");
    }
    table_print_figure(10, 2, ratio_of(result), "x");
    table_print_outcome(&result->outcome);
}

static void add_row(cJSON *object, const struct comparison *comparison,
                    const struct setting *setting, const struct result *result)
{
    cJSON_AddStringToObject(object, "view", comparison->twins->pattern.name);
    cJSON_AddStringToObject(object, "direction", direction_name(comparison->direction));
    cJSON_AddStringToObject(object, "setting", setting->name);
    json_add_outcome(object, &result->outcome);
    cJSON_AddNumberToObject(object, "ratio", ratio_of(result));
    for (int twin = 0; twin < TWINS; twin++) {
        cJSON *view = cJSON_AddObjectToObject(object, twin == SMALL ? "small" : "large");
        struct statistics time = time_in(result, twin);

        json_add_integer(view, "blocks", comparison->twins[twin].pattern.count);
        cJSON_AddNumberToObject(view, "seconds_per_call", time.median);
        cJSON_AddNumberToObject(view, "spread", time.spread);
        cJSON_AddItemToObject(view, "samples",
                              cJSON_CreateDoubleArray(result->samples[twin], result->sample_count));
    }
}

static struct result *sample_settings(const struct comparison *comparison)
{
    const struct common_options *common = &comparison->options->common;
    struct result *results = job_alloc(common->setting_count, sizeof *results);

    for (int i = 0; i < common->setting_count; i++) {
        for (int twin = 0; twin < TWINS; twin++)
            results[i].samples[twin] = job_alloc(common->repeats, sizeof(double));
    }
    for (int repeat = 0; repeat < common->repeats; repeat++) {
        for (int turn = 0; turn < common->setting_count; turn++) {
            int i = (repeat + turn) % common->setting_count;

            if (results[i].outcome.problem.verdict != VERDICT_FAILED)
                sample_twins(comparison, &common->settings[i], &results[i]);
        }
    }
    return results;
}

static bool compare(const struct comparison *comparison, cJSON *rows)
{
    const struct common_options *common = &comparison->options->common;
    struct result *results = sample_settings(comparison);
    bool verified = true;

    for (int i = 0; i < common->setting_count; i++) {
        if (rows)
            add_row(json_append_object(rows), comparison, &common->settings[i], &results[i]);
        else
            print_row(comparison, &common->settings[i], &results[i]);
        report_if_unserved(common, i, &results[i].outcome);
        verified = verified && results[i].outcome.problem.verdict == VERDICT_OK;
        for (int twin = 0; twin < TWINS; twin++)
            free(results[i].samples[twin]);
    }
    free(results);
    return verified;
}

bool measure_seek(const struct options *options, cJSON *document)
{
    cJSON *rows = document ? cJSON_AddArrayToObject(document, "seek") : NULL;
    bool verified = true;

    if (!rows)
        print_heading(options);
    for (enum shape shape = 0; shape < SHAPES; shape++) {
        struct view twins[TWINS] = {view_create(shape, SMALL_VIEW_BLOCKS),
                                    view_create(shape, options->blocks)};

        for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
            if (options->common.directions[direction])
                verified =
                    compare(&(struct comparison){options, twins, direction}, rows) && verified;
        }
        view_free(&twins[SMALL]);
        view_free(&twins[LARGE]);
    }
    return verified;
}
