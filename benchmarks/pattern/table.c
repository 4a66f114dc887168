#include <stdio.h>
#include <string.h>

#include "benchmarks/pattern/output.h"
#include "benchmarks/pattern/summary.h"

/* With the longest name of a setting, a row then fits 100 columns. */
enum { PATTERN_WIDTH_MAX = 19 };

static int pattern_width(const struct options *options)
{
    int64_t width = (int64_t)strlen("pattern");

    for (int i = 0; i < options->pattern_count; i++)
        width = max64(width, (int64_t)strlen(options->patterns[i].name));
    return (int)min64(width, PATTERN_WIDTH_MAX);
}

static void print_pattern(const char *name, int width)
{
    if (strlen(name) > PATTERN_WIDTH_MAX)
        printf("%.*s...", PATTERN_WIDTH_MAX - 3, name);
    else
        printf("%-*s", width, name);
}

static void print_conditions(const struct options *options)
{
    if (job.ranks == 1)
        printf("1 rank");
    else
        printf("%d %s ranks", job.ranks, options->partitioned ? "partitioned" : "interleaved");
    printf(", %s, %s cache, %.6g MiB", options->collective ? "collective" : "independent",
           options->cold ? "cold" : "warm", (double)options->size / (1 << 20));
    if (options->common.directions[DIRECTION_WRITE])
        printf(", %s file%s", options->new_file ? "new" : "prefilled",
               options->sync ? ", synced" : "");
    printf("%s%s", options->small_pages ? ", small pages" : "",
           options->open_to_close ? ", from open to close" : "");
    printf(", median of %d\n", options->common.repeats);
}

void print_table_heading(const struct options *options)
{
    table_print_title();
    print_conditions(options);
    printf("\n%-5s  %-*s%8s  %-*s%10s%8s%9s" TABLE_OUTCOME_HEADING "\n", "op",
           pattern_width(options), "pattern", "fill", table_setting_width(&options->common),
           "setting", "MB/s", "spread", "ratio");
    fflush(stdout);
}

static void print_row(const struct options *options, const struct cell *cell, int setting)
{
    const struct pattern *pattern = cell->plan.layout.pattern;
    const struct result *result = &cell->results[setting];
    double megabytes = result->rate.median / 1e6;

    printf("%-5s  ", direction_name(cell->direction));
    print_pattern(pattern->name, pattern_width(options));
    table_print_figure(8, 2, 100 * pattern_fill_level(pattern), "%");
    printf("  %-*s", table_setting_width(&options->common), options->common.settings[setting].name);
    table_print_figure(10, megabytes < 10 ? 3 : 1, megabytes, "");
    table_print_figure(8, 0, 100 * result->rate.spread, "%");
    table_print_figure(9, 2, result->ratio, "x");
    table_print_outcome(&result->outcome);
}

void print_table_cell(const struct options *options, const struct cell *cell)
{
    for (int i = 0; i < options->common.setting_count; i++)
        print_row(options, cell, i);
}

static void print_summary_row(const struct options *options, enum direction direction, int setting,
                              const struct summary *summary)
{
    const struct setting *settings = options->common.settings;

    printf("%-5s  %-*s", direction_name(direction), table_setting_width(&options->common),
           settings[setting].name);
    table_print_figure(9, 2, summary->geometric_mean, "x");
    if (summary->worst_cell) {
        printf("  %.2fx %s at ", summary->worst_ratio, settings[summary->worst_peer].name);
        print_pattern(summary->worst_cell->plan.layout.pattern->name, 0);
    }
    putchar('\n');
    if (summary->unverified_cells > 0)
        printf("    ^ WRONG or FAILED in %d of %d patterns\n", summary->unverified_cells,
               options->pattern_count);
}

void print_table_summary(const struct options *options, const struct cell *cells, int cell_count)
{
    const struct common_options *common = &options->common;

    if (options->pattern_count < 2 || common->setting_count < 2)
        return;
    printf("\nGeometric mean over %d patterns, against %s\n", options->pattern_count,
           common->settings[0].name);
    printf("%-5s  %-*s%9s  %s\n", "op", table_setting_width(common), "setting", "mean",
           "NCT's worst cell, against the best setting without NCT");
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        for (int i = 0; common->directions[direction] && i < common->setting_count; i++) {
            struct summary summary = summarise(options, cells, cell_count, direction, i);
            print_summary_row(options, direction, i, &summary);
        }
    }
}
