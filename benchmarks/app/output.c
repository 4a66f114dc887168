/* Prints each trial as it ends, or collects all into one JSON document. */
#include "benchmarks/app/output.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static cJSON *begin_document(const struct options *options)
{
    cJSON *document = json_begin(&options->common);
    cJSON *object = cJSON_GetObjectItem(document, "options");

    json_add_integer(object, "size", options->size);
    json_add_integer(object, "most_calls", options->most_calls);
    json_add_integer(object, "most_pieces", options->most_pieces);
    cJSON_AddStringToObject(object, "cache", options->cold ? "cold" : "warm");
    cJSON_AddArrayToObject(document, "patterns");
    return document;
}

struct output output_begin(const struct options *options)
{
    struct output output = {.options = options};

    for (int i = 0; i < DIRECTIONS; i++)
        output.tallies[i] = job_alloc(options->common.setting_count, sizeof(struct tally));
    if (options->common.json) {
        output.document = begin_document(options);
        return output;
    }
    table_print_title();
    printf("%-5s  %-12s  %-*s%10s%8s%8s" TABLE_OUTCOME_HEADING "\n", "", "pattern",
           table_setting_width(&options->common), "setting", "MB/s", "spread", "ratio");
    return output;
}

/* A setting that was not verified has no figures. */
static struct statistics seconds_of(const struct result *result)
{
    bool verified = result->outcome.problem.verdict == VERDICT_OK;

    return statistics_of(result->seconds, verified ? result->samples : 0);
}

static double speed_of(const struct trial *trial, const struct result *result)
{
    return (double)trial->coverage.bytes / seconds_of(result).median;
}

static double ratio_of(const struct result *results, int setting)
{
    return seconds_of(&results[0]).median / seconds_of(&results[setting]).median;
}

static void print_rows(const struct common_options *common, const struct trial *trial,
                       const struct result *results)
{
    for (int i = 0; i < common->setting_count; i++) {
        printf("%-5s  %-12s  %-*s", direction_name(trial->script.demand.direction),
               trial->pattern->name, table_setting_width(common), common->settings[i].name);
        table_print_figure(10, 1, speed_of(trial, &results[i]) / 1e6, "");
        table_print_figure(8, 0, 100 * seconds_of(&results[i]).spread, "%");
        table_print_figure(8, 2, ratio_of(results, i), "x");
        table_print_outcome(&results[i].outcome);
    }
}

static void add_pattern(cJSON *object, const struct common_options *common,
                        const struct trial *trial, const struct result *results)
{
    cJSON_AddStringToObject(object, "pattern", trial->pattern->name);
    cJSON_AddStringToObject(object, "direction", direction_name(trial->script.demand.direction));
    cJSON_AddBoolToObject(object, "collective", trial->pattern->collective);
    cJSON_AddBoolToObject(object, "fills_range", trial->coverage.fills);
    json_add_integer(object, "bytes", trial->coverage.bytes);
    json_add_integer(object, "range", trial->coverage.end);
    json_add_integer(object, "calls", trial->script.calls);
    json_add_integer(object, "pieces", trial->script.pieces);
    cJSON *array = cJSON_AddArrayToObject(object, "results");
    for (int i = 0; i < common->setting_count; i++) {
        cJSON *row = json_append_object(array);

        cJSON_AddStringToObject(row, "setting", common->settings[i].name);
        json_add_outcome(row, &results[i].outcome);
        cJSON_AddNumberToObject(row, "bytes_per_second", speed_of(trial, &results[i]));
        cJSON_AddNumberToObject(row, "spread", seconds_of(&results[i]).spread);
        cJSON_AddNumberToObject(row, "ratio", ratio_of(results, i));
        cJSON_AddItemToObject(row, "seconds",
                              cJSON_CreateDoubleArray(results[i].seconds, results[i].samples));
    }
}

void output_trial(struct output *output, const struct trial *trial, const struct result *results)
{
    const struct common_options *common = &output->options->common;
    struct tally *tallies = output->tallies[trial->script.demand.direction];

    if (output->document)
        add_pattern(json_append_object(cJSON_GetObjectItem(output->document, "patterns")), common,
                    trial, results);
    else
        print_rows(common, trial, results);
    for (int i = 0; i < common->setting_count; i++) {
        report_if_unserved(common, i, &results[i].outcome);
        if (!trial->pattern->collective || !isfinite(ratio_of(results, i)))
            continue;
        tallies[i].sum += log(ratio_of(results, i));
        tallies[i].count++;
    }
}

static void print_means(const struct output *output, enum direction direction)
{
    const struct common_options *common = &output->options->common;

    for (int i = 1; i < common->setting_count; i++) {
        struct tally tally = output->tallies[direction][i];

        if (tally.count > 1)
            printf("%s: %s is %.2fx %s (geometric mean of %d collective patterns)\n",
                   direction_name(direction), common->settings[i].name,
                   exp(tally.sum / tally.count), common->settings[0].name, tally.count);
    }
}

void output_finish(struct output *output)
{
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        if (!output->document)
            print_means(output, direction);
        free(output->tallies[direction]);
    }
    if (output->document)
        json_finish(output->document);
}
