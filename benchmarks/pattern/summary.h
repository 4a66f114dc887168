/* How one setting did over all patterns of one direction. */
#ifndef BENCH_PATTERN_SUMMARY_H
#define BENCH_PATTERN_SUMMARY_H

#include "benchmarks/pattern/cell.h"

struct summary {
    double geometric_mean; /* of the ratios to the baseline; missing if any of them is */
    int unverified_cells;

    /* Where NCT did worst against the fastest verified setting without NCT. */
    const struct cell *worst_cell; /* NULL if no cell has both */
    int worst_peer;
    double worst_ratio;
};

struct summary summarise(const struct options *options, const struct cell *cells, int cell_count,
                         enum direction direction, int setting);

#endif
