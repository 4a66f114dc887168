/* The order of an array's measurements, and their table. */
#include "benchmarks/pattern/array.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "benchmarks/common/content.h"
#include "benchmarks/common/report.h"

struct trial {
    const struct options *options;
    struct array_file *files;
    struct slice *slices;
    int slice_count;
    double *seconds; /* by row, setting and repeat; the first row is the write's */
};

static double *samples_of(const struct trial *trial, int row, int setting)
{
    const struct common_options *common = &trial->options->common;

    return trial->seconds + ((int64_t)row * common->setting_count + setting) * common->repeats;
}

/* Each repeat starts with another setting. */
static void measure_row(struct trial *trial, int row, int repeats)
{
    int count = trial->options->common.setting_count;

    for (int turn = 0; turn < repeats * count; turn++) {
        int repeat = turn / count, setting = (turn + repeat) % count;
        struct array_file *file = &trial->files[setting];
        samples_of(trial, row, setting)[repeat] =
            row == 0 ? array_file_write(file) : array_file_read(file, &trial->slices[row - 1]);
    }
}

static int64_t array_bytes(const struct array *array)
{
    int64_t bytes = array->item;

    for (int axis = 0; axis <= array->dimensions; axis++) {
        if (__builtin_mul_overflow(bytes, array->sizes[axis], &bytes))
            job_fail("--array, --item and --steps come to more than any file holds");
    }
    return bytes;
}

static struct statistics time_of(const struct trial *trial, int row, int setting)
{
    bool verified = trial->files[setting].outcome.problem.verdict == VERDICT_OK;

    return statistics_of(samples_of(trial, row, setting),
                         verified ? trial->options->common.repeats : 0);
}

/* To the JSON array, or with NULL to the table. */
static void report_row(const struct trial *trial, int row, int setting, cJSON *results)
{
    const struct options *options = trial->options;
    const struct array *array = &options->array;
    const struct array_file *file = &trial->files[setting];
    const struct slice *slice = row ? &trial->slices[row - 1] : NULL;
    const char *direction = direction_name(row ? DIRECTION_READ : DIRECTION_WRITE);
    int64_t bytes = slice ? slice_items(array, slice) * array->item : array_bytes(array);
    struct statistics time = time_of(trial, row, setting);
    double ratio = time_of(trial, row, 0).median / time.median;

    report_if_unserved(&options->common, setting, &file->outcome);
    if (results) {
        cJSON *object = json_append_object(results);
        cJSON_AddStringToObject(object, "direction", direction);
        cJSON_AddStringToObject(object, "slice", slice ? slice->name : "all");
        cJSON_AddStringToObject(object, "setting", file->setting->name);
        json_add_integer(object, "bytes", bytes);
        cJSON_AddNumberToObject(object, "seconds", time.median);
        cJSON_AddNumberToObject(object, "spread", time.spread);
        cJSON_AddNumberToObject(object, "ratio", ratio);
        json_add_outcome(object, &file->outcome);
        return;
    }
    printf("%-5s  %-24s  %-*s", direction, slice ? slice->name : "all",
           table_setting_width(&options->common), file->setting->name);
    table_print_figure(11, 3, 1e3 * time.median, "");
    table_print_figure(10, 1, (double)bytes / time.median / 1e6, "");
    table_print_figure(8, 0, 100 * time.spread, "%");
    table_print_figure(9, 2, ratio, "x");
    table_print_outcome(&file->outcome);
}

static void report(const struct trial *trial)
{
    const struct options *options = trial->options;
    const struct common_options *common = &options->common;
    cJSON *document = common->json ? json_begin(common) : NULL;
    cJSON *results = document ? cJSON_AddArrayToObject(document, "slices") : NULL;

    if (document) {
        const struct array *array = &options->array;
        cJSON *object = cJSON_GetObjectItem(document, "options");
        cJSON_AddItemToObject(object, "array",
                              cJSON_CreateIntArray(array->sizes + 1, array->dimensions));
        json_add_integer(object, "item", array->item);
        json_add_integer(object, "steps", array->sizes[0]);
        cJSON_AddStringToObject(object, "cache", options->cold ? "cold" : "warm");
        cJSON_AddBoolToObject(object, "collective", options->collective);
        cJSON_AddBoolToObject(object, "sync", options->sync);
    } else {
        table_print_title();
        printf("%-5s  %-24s  %-*s%11s%10s%8s%9s" TABLE_OUTCOME_HEADING "\n", "", "slice",
               table_setting_width(common), "setting", "ms", "MB/s", "spread", "ratio");
    }
    for (int row = !common->directions[DIRECTION_WRITE]; row <= trial->slice_count; row++) {
        for (int i = 0; i < common->setting_count; i++)
            report_row(trial, row, i, results);
    }
    if (document)
        json_finish(document);
}

static void choose_slices(struct trial *trial)
{
    const struct options *options = trial->options;
    const struct array *array = &options->array;

    for (int i = 0; i < options->slice_count; i++)
        slices_add(array, options->slices[i], &trial->slices, &trial->slice_count);
    if (options->slice_count == 0 && options->common.directions[DIRECTION_READ])
        slices_add(array, array->sizes[0] > 1 ? "series" : "planes", &trial->slices,
                   &trial->slice_count);
}

bool measure_array(const struct options *options)
{
    const struct common_options *common = &options->common;
    int count = common->setting_count;
    struct trial trial = {.options = options, .files = job_alloc(count, sizeof *trial.files)};
    bool verified = true;

    array_bytes(&options->array);
    choose_slices(&trial);
    trial.seconds =
        job_alloc((int64_t)(trial.slice_count + 1) * count * common->repeats, sizeof(double));
    content_start();
    for (int i = 0; i < count; i++)
        array_file_start(&trial.files[i], options, i);
    measure_row(&trial, 0, common->directions[DIRECTION_WRITE] ? common->repeats : 1);
    for (int i = 0; i < count; i++)
        array_file_verify(&trial.files[i]);
    for (int row = 1; row <= trial.slice_count; row++)
        measure_row(&trial, row, common->repeats);
    for (int i = 0; i < count; i++) {
        array_file_finish(&trial.files[i]);
        verified &= trial.files[i].outcome.problem.verdict == VERDICT_OK;
    }
    if (job.rank == 0)
        report(&trial);
    free(trial.files);
    free(trial.slices);
    free(trial.seconds);
    return verified;
}
