/* A cell is one pattern in one direction, measured for all settings side by side. */
#ifndef BENCH_PATTERN_CELL_H
#define BENCH_PATTERN_CELL_H

#include "benchmarks/common/report.h"
#include "benchmarks/pattern/sample.h"

struct result {
    struct outcome outcome;
    struct sample *samples;
    int sample_count;
    int64_t tiles_per_call;
    struct statistics rate; /* useful bytes per second; missing if the setting failed */
    double ratio;           /* to the baseline */
};

struct cell {
    struct plan plan;
    enum direction direction;
    struct result *results; /* one for each setting */
};

/* Collective: fills in the results. */
void cell_measure(struct cell *cell, const struct options *options);
bool cell_is_verified(const struct cell *cell, const struct options *options);
void cell_free(struct cell *cell, const struct options *options);

#endif
