/* mpi-pattern-bench: the speed of MPI-IO through strided views. See docs/benchmark.md. */
#include <stdlib.h>

#include "benchmarks/common/datafile.h"
#include "benchmarks/pattern/array.h"
#include "benchmarks/pattern/output.h"

/* Reads come first, so that they share one prefilled file. Returns the number of cells. */
static int plan_cells(const struct options *options, struct cell *cells)
{
    int count = 0;

    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        for (int i = 0; options->common.directions[direction] && i < options->pattern_count; i++)
            cells[count++] =
                (struct cell){plan_make(options, &options->patterns[i]), direction, NULL};
    }
    return count;
}

static void report_cell(const struct options *options, const struct cell *cell)
{
    if (!options->common.json)
        print_table_cell(options, cell);
    for (int i = 0; i < options->common.setting_count; i++)
        report_if_unserved(&options->common, i, &cell->results[i].outcome);
}

static bool measure_and_report(const struct options *options, struct cell *cells, int count)
{
    bool verified = true;

    if (job.rank == 0 && !options->common.json)
        print_table_heading(options);
    for (int i = 0; i < count; i++) {
        cell_measure(&cells[i], options);
        verified = verified && cell_is_verified(&cells[i], options);
        if (job.rank == 0)
            report_cell(options, &cells[i]);
    }
    if (job.rank == 0)
        (options->common.json ? print_json : print_table_summary)(options, cells, count);
    return verified;
}

int main(int argc, char **argv)
{
    struct options options;

    job_start("mpi-pattern-bench", MPI_THREAD_FUNNELED, &argc, &argv);
    pattern_options_parse(&options, argc, argv);
    if (options.array.dimensions > 0) {
        bool verified = measure_array(&options);
        pattern_options_free(&options);
        job_exit(verified ? EXIT_SUCCESS : EXIT_BAD_SETTING);
    }
    struct cell *cells = job_alloc(options.pattern_count * DIRECTIONS, sizeof *cells);
    int count = plan_cells(&options, cells);

    for (int i = 0; i < options.common.setting_count; i++) {
        if (setting_asks_for_container(&options.common.settings[i]))
            job_fail("all settings share one plain file; for containers, use mpi-layout-bench "
                     "or --array");
    }
    datafile_claim(options.common.path, options.file_size, options.common.overwrite,
                   options.common.keep);
    if (options.small_pages)
        datafile_use_small_pages();
    if (setting_asks_for_striping(&options.common.settings[0]))
        datafile_recreate(options.common.settings[0].hints);
    bool verified = measure_and_report(&options, cells, count);
    datafile_release();

    for (int i = 0; i < count; i++)
        cell_free(&cells[i], &options);
    free(cells);
    pattern_options_free(&options);
    job_exit(verified ? EXIT_SUCCESS : EXIT_BAD_SETTING);
}
