/* The table or the JSON of mpi-app-bench. Only rank 0 calls these. */
#ifndef BENCH_APP_OUTPUT_H
#define BENCH_APP_OUTPUT_H

#include "benchmarks/app/options.h"
#include "benchmarks/app/trial.h"
#include "benchmarks/common/report.h"

/* How one setting fared in one trial. */
struct result {
    struct outcome outcome;
    double *seconds;
    int samples;
};

/* The logarithms of one setting's ratios, over the collective patterns of one direction. */
struct tally {
    double sum;
    int count;
};

struct output {
    const struct options *options;
    cJSON *document; /* NULL for a table */
    struct tally *tallies[DIRECTIONS];
};

struct output output_begin(const struct options *options);
void output_trial(struct output *output, const struct trial *trial, const struct result *results);
void output_finish(struct output *output);

#endif
