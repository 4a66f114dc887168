#include "benchmarks/pattern/cell.h"

#include <stdlib.h>

static bool has_failed(const struct result *result)
{
    return result->outcome.problem.verdict == VERDICT_FAILED;
}

static void add_sample(struct result *result, struct sampler *sampler,
                       const struct setting *setting)
{
    if (has_failed(result))
        return;
    struct sample sample = sampler_take(sampler, setting);
    outcome_merge(&result->outcome, &sample.outcome);
    if (!has_failed(result))
        result->samples[result->sample_count++] = sample;
}

static struct statistics rate_of(const struct result *result)
{
    int count = has_failed(result) ? 0 : result->sample_count;
    double *rates = job_alloc(count, sizeof *rates);

    for (int i = 0; i < count; i++)
        rates[i] = (double)result->samples[i].bytes / result->samples[i].seconds;
    struct statistics rate = statistics_of(rates, count);
    free(rates);
    return rate;
}

void cell_measure(struct cell *cell, const struct options *options)
{
    const struct setting *settings = options->common.settings;
    int count = options->common.setting_count;
    struct sampler sampler = sampler_create(options, &cell->plan, cell->direction);
    struct result *results = job_alloc(count, sizeof *results);

    for (int i = 0; i < count; i++) {
        results[i].samples = job_alloc(options->common.repeats, sizeof(struct sample));
        results[i].outcome = sampler_warm_up(&sampler, &settings[i]);
    }
    /* Taking turns, in a rotating order, spreads the machine's drift over all settings. */
    for (int repeat = 0; repeat < options->common.repeats; repeat++) {
        for (int turn = 0; turn < count; turn++) {
            int i = (repeat + turn) % count;
            add_sample(&results[i], &sampler, &settings[i]);
        }
    }
    sampler_free(&sampler);
    for (int i = 0; i < count; i++) {
        results[i].rate = rate_of(&results[i]);
        results[i].ratio = results[i].rate.median / results[0].rate.median;
    }
    cell->results = results;
}

void cell_free(struct cell *cell, const struct options *options)
{
    for (int i = 0; i < options->common.setting_count; i++)
        free(cell->results[i].samples);
    free(cell->results);
}
