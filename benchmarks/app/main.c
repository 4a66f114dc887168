/* mpi-app-bench: the speed of MPI-IO on the patterns of real programs. See docs/benchmark.md. */
#include <stdlib.h>

#include "benchmarks/app/output.h"
#include "benchmarks/common/datafile.h"

/* The settings take turns, and each repeat starts with another. One that fails drops out. */
static void sample(const struct common_options *common, const struct trial *trial,
                   struct result *results)
{
    for (int turn = 0; turn < common->repeats * common->setting_count; turn++) {
        int setting = (turn + turn / common->setting_count) % common->setting_count;
        struct result *result = &results[setting];
        struct problem *problem = &result->outcome.problem;

        if (problem->verdict == VERDICT_OK)
            result->seconds[result->samples++] =
                trial_pass(trial, &common->settings[setting], problem);
    }
}

/* Returns whether all settings were verified. */
static bool measure(const struct common_options *common, const struct trial *trial,
                    const struct outcome *probes, struct output *output)
{
    struct result *results = job_alloc(common->setting_count, sizeof *results);
    bool verified = true;

    for (int i = 0; i < common->setting_count; i++)
        results[i] = (struct result){probes[i], job_alloc(common->repeats, sizeof(double)), 0};
    sample(common, trial, results);
    if (job.rank == 0)
        output_trial(output, trial, results);
    for (int i = 0; i < common->setting_count; i++) {
        verified &= results[i].outcome.problem.verdict == VERDICT_OK;
        free(results[i].seconds);
    }
    free(results);
    return verified;
}

static bool measure_direction(const struct options *options, enum direction direction,
                              const struct outcome *probes, struct output *output)
{
    struct demand demand = {direction, options->size, options->most_calls, options->most_pieces};
    bool verified = true;

    for (int i = 0; i < app_pattern_count; i++) {
        if (!options->chosen[i])
            continue;
        struct trial trial = trial_create(&app_patterns[i], demand, options->cold);
        verified &= measure(&options->common, &trial, probes, output);
        trial_free(&trial);
    }
    return verified;
}

int main(int argc, char **argv)
{
    struct options options;
    const struct common_options *common = &options.common;
    struct output output = {0};
    bool verified = true;

    job_start("mpi-app-bench", MPI_THREAD_FUNNELED, &argc, &argv);
    app_options_parse(&options, argc, argv);
    datafile_claim(common->path, options.size, common->overwrite, common->keep);
    struct outcome *probes = job_alloc(common->setting_count, sizeof *probes);
    for (int i = 0; i < common->setting_count; i++)
        probes[i] = trial_probe(&common->settings[i]);

    if (job.rank == 0)
        output = output_begin(&options);
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        if (common->directions[direction])
            verified &= measure_direction(&options, direction, probes, &output);
    }
    if (job.rank == 0)
        output_finish(&output);

    datafile_release();
    free(probes);
    app_options_free(&options);
    job_exit(verified ? EXIT_SUCCESS : EXIT_BAD_SETTING);
}
