#include "benchmarks/pattern/summary.h"

#include <math.h>

/* Returns -1 if there is none. Speed with wrong bytes sets no bar. */
static int best_peer(const struct cell *cell, int setting_count)
{
    int best = -1;

    for (int i = 0; i < setting_count; i++) {
        const struct result *result = &cell->results[i];

        if (result->outcome.served_by_nct || result->outcome.problem.verdict != VERDICT_OK)
            continue;
        if (best < 0 || result->rate.median > cell->results[best].rate.median)
            best = i;
    }
    return best;
}

static void consider_as_worst(struct summary *summary, const struct cell *cell, int setting,
                              int peer)
{
    double ratio = cell->results[setting].rate.median / cell->results[peer].rate.median;

    if (isfinite(ratio) && (!summary->worst_cell || ratio < summary->worst_ratio)) {
        summary->worst_cell = cell;
        summary->worst_peer = peer;
        summary->worst_ratio = ratio;
    }
}

struct summary summarise(const struct options *options, const struct cell *cells, int cell_count,
                         enum direction direction, int setting)
{
    struct summary summary = {0};
    double log_sum = 0;

    for (const struct cell *cell = cells; cell < cells + cell_count; cell++) {
        if (cell->direction != direction)
            continue;
        const struct result *result = &cell->results[setting];
        int peer = best_peer(cell, options->common.setting_count);

        log_sum += log(result->ratio);
        summary.unverified_cells += result->outcome.problem.verdict != VERDICT_OK;
        if (result->outcome.served_by_nct && peer >= 0)
            consider_as_worst(&summary, cell, setting, peer);
    }
    summary.geometric_mean = exp(log_sum / options->pattern_count);
    return summary;
}
