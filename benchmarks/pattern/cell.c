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
    struct sample sample = sampler_take(sampler, setting, result->tiles_per_call);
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

/* Returns a problem that is no single setting's. */
static struct problem measure(struct cell *cell, const struct options *options, bool thorough)
{
    const struct setting *settings = options->common.settings;
    int count = options->common.setting_count;
    struct sampler sampler = sampler_create(options, &cell->plan, cell->direction, thorough);
    struct result *results = job_alloc(count, sizeof *results);

    for (int i = 0; i < count; i++) {
        results[i].samples = job_alloc(options->common.repeats, sizeof(struct sample));
        results[i].outcome = sampler_warm_up(&sampler, &settings[i], &results[i].tiles_per_call);
    }
    /* Taking turns, in a rotating order, spreads the machine's drift over all settings. */
    for (int repeat = 0; repeat < options->common.repeats; repeat++) {
        for (int turn = 0; turn < count; turn++) {
            int i = (repeat + turn) % count;
            add_sample(&results[i], &sampler, &settings[i]);
        }
    }
    for (int i = 0; i < count; i++) {
        results[i].rate = rate_of(&results[i]);
        results[i].ratio = results[i].rate.median / results[0].rate.median;
    }
    cell->results = results;
    return sampler_finish(&sampler);
}

bool cell_is_verified(const struct cell *cell, const struct options *options)
{
    for (int i = 0; i < options->common.setting_count; i++) {
        if (cell->results[i].outcome.problem.verdict != VERDICT_OK)
            return false;
    }
    return true;
}

static void blame_all(struct cell *cell, const struct options *options,
                      const struct problem *problem)
{
    for (int i = 0; i < options->common.setting_count; i++) {
        struct result *result = &cell->results[i];

        problem_note(&result->outcome.problem, problem->verdict, "after all settings, %s",
                     problem->text);
        for (int j = 0; j < result->sample_count; j++)
            result->samples[j].outcome.problem = result->outcome.problem;
    }
}

void cell_measure(struct cell *cell, const struct options *options)
{
    bool thorough = !options->lean || cell->direction == DIRECTION_READ;
    struct problem unclaimed = measure(cell, options, thorough);

    if (thorough || (unclaimed.verdict == VERDICT_OK && cell_is_verified(cell, options)))
        return;
    /* Only whole checks tell whose fault it is. If it does not recur, the first finding stands. */
    struct cell again = *cell;
    measure(&again, options, true);
    if (!cell_is_verified(&again, options)) {
        cell_free(cell, options);
        *cell = again;
        return;
    }
    cell_free(&again, options);
    if (unclaimed.verdict != VERDICT_OK)
        blame_all(cell, options, &unclaimed);
}

void cell_free(struct cell *cell, const struct options *options)
{
    for (int i = 0; i < options->common.setting_count; i++)
        free(cell->results[i].samples);
    free(cell->results);
}
