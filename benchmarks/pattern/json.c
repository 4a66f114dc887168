#include "benchmarks/pattern/output.h"
#include "benchmarks/pattern/summary.h"

static void add_options(cJSON *object, const struct options *options)
{
    if (options->offset_is_hole)
        cJSON_AddNullToObject(object, "offset");
    else
        json_add_integer(object, "offset", options->offset);
    json_add_integer(object, "size", options->size);
    if (options->tiles_per_call == 0)
        json_add_integer(object, "call_size", options->call_size);
    else
        cJSON_AddNullToObject(object, "call_size");
    cJSON_AddStringToObject(object, "ranks", options->partitioned ? "partitioned" : "interleaved");
    cJSON_AddBoolToObject(object, "collective", options->collective);
    cJSON_AddStringToObject(object, "cache", options->cold ? "cold" : "warm");
    cJSON_AddStringToObject(object, "target", options->new_file ? "new" : "prefilled");
    cJSON_AddBoolToObject(object, "small_pages", options->small_pages);
    cJSON_AddBoolToObject(object, "open_to_close", options->open_to_close);
    cJSON_AddBoolToObject(object, "sync", options->sync);
    cJSON_AddBoolToObject(object, "fit_calls", options->fit_calls);
    cJSON_AddBoolToObject(object, "lean", options->lean);
    if (options->deadline > 0)
        cJSON_AddNumberToObject(object, "deadline", options->deadline);
    else
        cJSON_AddNullToObject(object, "deadline");
}

static void add_sample(cJSON *object, const struct sample *sample)
{
    json_add_integer(object, "bytes", sample->bytes);
    cJSON_AddNumberToObject(object, "seconds", sample->seconds);
    json_add_integer(object, "passes", sample->passes);
    cJSON_AddBoolToObject(object, "cut_short", sample->cut_short);
    cJSON_AddBoolToObject(object, "verified", sample->outcome.problem.verdict == VERDICT_OK);
}

static void add_result(cJSON *object, const struct setting *setting, const struct pattern *pattern,
                       const struct result *result)
{
    cJSON_AddStringToObject(object, "setting", setting->name);
    json_add_outcome(object, &result->outcome);
    cJSON_AddNumberToObject(object, "bytes_per_second", result->rate.median);
    cJSON_AddNumberToObject(object, "spread", result->rate.spread);
    cJSON_AddNumberToObject(object, "ratio", result->ratio);
    json_add_integer(object, "bytes_per_call", result->tiles_per_call * pattern->data);
    cJSON *samples = cJSON_AddArrayToObject(object, "samples");
    for (int i = 0; i < result->sample_count; i++)
        add_sample(json_append_object(samples), &result->samples[i]);
}

static void add_cell(cJSON *object, const struct options *options, const struct cell *cell)
{
    const struct pattern *pattern = cell->plan.layout.pattern;

    cJSON_AddStringToObject(object, "pattern", pattern->name);
    cJSON_AddStringToObject(object, "direction", direction_name(cell->direction));
    json_add_integer(object, "offset", cell->plan.layout.offset);
    json_add_integer(object, "blocks", pattern->count);
    json_add_integer(object, "data", pattern->data);
    json_add_integer(object, "extent", pattern->extent);
    cJSON_AddNumberToObject(object, "fill_level", pattern_fill_level(pattern));
    json_add_integer(object, "bytes_per_call", cell->plan.tiles_per_call * pattern->data);
    json_add_integer(object, "bytes_per_pass", cell->plan.layout.tiles * pattern->data * job.ranks);
    cJSON *results = cJSON_AddArrayToObject(object, "results");
    for (int i = 0; i < options->common.setting_count; i++)
        add_result(json_append_object(results), &options->common.settings[i], pattern,
                   &cell->results[i]);
}

static void add_summary(cJSON *object, const struct options *options, enum direction direction,
                        int setting, const struct summary *summary)
{
    const struct setting *settings = options->common.settings;

    cJSON_AddStringToObject(object, "direction", direction_name(direction));
    cJSON_AddStringToObject(object, "setting", settings[setting].name);
    cJSON_AddNumberToObject(object, "geometric_mean", summary->geometric_mean);
    json_add_integer(object, "unverified_cells", summary->unverified_cells);
    if (!summary->worst_cell) {
        cJSON_AddNullToObject(object, "worst_cell");
        return;
    }
    cJSON *worst = cJSON_AddObjectToObject(object, "worst_cell");
    cJSON_AddStringToObject(worst, "pattern", summary->worst_cell->plan.layout.pattern->name);
    cJSON_AddStringToObject(worst, "peer", settings[summary->worst_peer].name);
    cJSON_AddNumberToObject(worst, "ratio", summary->worst_ratio);
}

void print_json(const struct options *options, const struct cell *cells, int cell_count)
{
    const struct common_options *common = &options->common;
    cJSON *document = json_begin(common);

    add_options(cJSON_GetObjectItem(document, "options"), options);
    cJSON *array = cJSON_AddArrayToObject(document, "cells");
    for (int i = 0; i < cell_count; i++)
        add_cell(json_append_object(array), options, &cells[i]);

    array = cJSON_AddArrayToObject(document, "summary");
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        for (int i = 0; common->directions[direction] && i < common->setting_count; i++) {
            struct summary summary = summarise(options, cells, cell_count, direction, i);
            add_summary(json_append_object(array), options, direction, i, &summary);
        }
    }
    json_finish(document);
}
