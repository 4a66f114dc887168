/* One verified measurement of one setting. All functions are collective. */
#ifndef BENCH_PATTERN_SAMPLE_H
#define BENCH_PATTERN_SAMPLE_H

#include "benchmarks/pattern/plan.h"

struct sample {
    int64_t bytes;  /* useful ones, of all ranks */
    double seconds; /* inside I/O calls */
    int passes;     /* begun */
    bool cut_short; /* by the deadline */
    struct outcome outcome;
};

/* What the samples of one pattern and direction share, so that every setting meets the same. */
struct sampler {
    const struct options *options;
    const struct plan *plan;
    enum direction direction;
    MPI_Datatype filetype;
    unsigned char *buffer;
    struct expectation expectation;
    bool expectation_holds;
};

struct sampler sampler_create(const struct options *options, const struct plan *plan,
                              enum direction direction);
void sampler_free(struct sampler *sampler);

struct sample sampler_take(struct sampler *sampler, const struct setting *setting);

/* Takes a brief sample, of which only the outcome counts. */
struct outcome sampler_warm_up(struct sampler *sampler, const struct setting *setting);

#endif
