/* mpi-layout-bench: the speed of files that are laid out by different hints. See
 * docs/users/layout.md. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "benchmarks/common/content.h"
#include "benchmarks/layout/contender.h"

enum { LARGEST_SIZE = 2000 << 20 }; /* a range must fit an int count */

static const char introduction[] =
    "Usage: mpiexec -n N mpi-layout-bench [OPTION]...\n"
    "\n"
    "Compares layouts: each setting creates its own file, FILE.0, FILE.1, ..., with its hints, "
    "and\n"
    "each rank reads or writes its own range of it. Speeds are sums over the ranks, with warm\n"
    "caches, and ratios are against the first setting.\n";

static int64_t bounded_size(struct argument argument, int64_t least)
{
    int64_t size = argument_size(argument, least);

    if (size > LARGEST_SIZE)
        job_fail("%s: '%s' is more than %dM", argument.option, argument.text, LARGEST_SIZE >> 20);
    return size;
}

static void apply_size(struct options *options, struct argument argument)
{
    options->size = bounded_size(argument, 1);
}

static void apply_call(struct options *options, struct argument argument)
{
    options->call = bounded_size(argument, 1);
}

static void apply_data(struct options *options, struct argument argument)
{
    options->data = bounded_size(argument, 1);
}

static void apply_hole(struct options *options, struct argument argument)
{
    options->hole = bounded_size(argument, 0);
}

static void apply_sync(struct options *options, struct argument argument)
{
    (void)argument;
    options->sync = true;
}

static void apply_input(struct options *options, struct argument argument)
{
    options->input = argument.text;
}

static const struct option_row rows[] = {
    {"size", "SIZE", "of each rank's range (64M)", apply_size},
    {"call", "SIZE", "useful bytes in a call (16M)", apply_call},
    {"data", "SIZE", "of a block (the whole range)", apply_data},
    {"hole", "SIZE", "after each block (0)", apply_hole},
    {"sync", NULL, "time MPI_File_sync with the writes", apply_sync},
    {"input", "FILE", "write these bytes, repeated, and time new files from open to close",
     apply_input},
};

static void parse(struct options *options, int argc, char **argv)
{
    static const struct command command = {introduction, rows, LENGTH(rows), NULL};

    *options = (struct options){.size = 64 << 20, .call = 16 << 20};
    options_parse(&command, options, &options->common, argc, argv);
    if (options->data == 0)
        options->data = options->size;
    if (options->data + options->hole > options->size)
        job_fail("--data and --hole are more than --size");
}

/* The ratio is the median over the repeats, in each of which the settings ran back to back. */
static double ratio_to_first(const struct contender *contenders, int index,
                             enum direction direction, int repeats)
{
    double *ratios = job_alloc(repeats, sizeof *ratios);

    for (int i = 0; i < repeats; i++)
        ratios[i] = contenders[index].speeds[direction][i] / contenders[0].speeds[direction][i];
    double ratio = isnan(ratios[repeats - 1]) ? NAN : statistics_of(ratios, repeats).median;
    free(ratios);
    return ratio;
}

/* To the JSON array, or with NULL to the table. */
static void report_row(const struct common_options *common, const struct contender *contenders,
                       int index, enum direction direction, cJSON *results)
{
    const struct contender *contender = &contenders[index];
    bool verified = contender->outcome.problem.verdict == VERDICT_OK;
    struct statistics speed =
        statistics_of(contender->speeds[direction], verified ? common->repeats : 0);
    double ratio = verified ? ratio_to_first(contenders, index, direction, common->repeats) : NAN;

    report_if_unserved(common, index, &contender->outcome);
    if (results) {
        cJSON *row = json_append_object(results);
        cJSON_AddStringToObject(row, "direction", direction_name(direction));
        cJSON_AddStringToObject(row, "setting", contender->setting->name);
        cJSON_AddNumberToObject(row, "bytes_per_second", speed.median);
        cJSON_AddNumberToObject(row, "spread", speed.spread);
        cJSON_AddNumberToObject(row, "ratio", ratio);
        json_add_outcome(row, &contender->outcome);
        return;
    }
    printf("%-5s  %-*s", direction_name(direction), table_setting_width(common),
           contender->setting->name);
    table_print_figure(10, 1, speed.median / (1 << 20), "");
    table_print_figure(8, 0, 100 * speed.spread, "%");
    table_print_figure(8, 2, ratio, "x");
    table_print_outcome(&contender->outcome);
}

static void report(const struct options *options, const struct contender *contenders)
{
    const struct common_options *common = &options->common;
    cJSON *document = common->json ? json_begin(common) : NULL;
    cJSON *results = document ? cJSON_AddArrayToObject(document, "results") : NULL;

    if (document) {
        cJSON *object = cJSON_GetObjectItem(document, "options");
        json_add_integer(object, "size", options->size);
        json_add_integer(object, "call", options->call);
        json_add_integer(object, "data", options->data);
        json_add_integer(object, "hole", options->hole);
        cJSON_AddBoolToObject(object, "sync", options->sync);
        if (options->input)
            cJSON_AddStringToObject(object, "input", options->input);
    } else {
        table_print_title();
        printf("%-5s  %-*s%10s%8s%8s" TABLE_OUTCOME_HEADING "\n", "", table_setting_width(common),
               "setting", "MiB/s", "spread", "ratio");
    }
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        for (int i = 0; common->directions[direction] && i < common->setting_count; i++)
            report_row(common, contenders, i, direction, results);
    }
    if (document)
        json_finish(document);
}

int main(int argc, char **argv)
{
    struct options options;
    bool verified = true;

    job_start("mpi-layout-bench", MPI_THREAD_FUNNELED, &argc, &argv);
    parse(&options, argc, argv);
    content_start();
    options.content = options.input ? load_input(&options) : NULL;
    int count = options.common.setting_count;
    struct contender *contenders = job_alloc(count, sizeof *contenders);

    for (int i = 0; i < count; i++)
        contender_start(&contenders[i], &options, i);
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        for (int turn = 0;
             options.common.directions[direction] && turn < options.common.repeats * count;
             turn++) {
            int repeat = turn / count; /* each starts with another setting */
            contender_measure(&contenders[(turn + repeat) % count], &options, direction, repeat);
        }
    }
    for (int i = 0; i < count; i++) {
        contender_finish(&contenders[i], &options);
        verified &= contenders[i].outcome.problem.verdict == VERDICT_OK;
    }
    if (job.rank == 0)
        report(&options, contenders);

    for (int i = 0; i < count * DIRECTIONS; i++)
        free(contenders[i / DIRECTIONS].speeds[i % DIRECTIONS]);
    free(contenders);
    free(options.content);
    options_free(&options.common);
    job_exit(verified ? EXIT_SUCCESS : EXIT_BAD_SETTING);
}
