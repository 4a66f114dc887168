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
    bool defers_holes; /* those far from a sample's writes, to sampler_finish() */
};

/* A thorough sampler checks the whole file after every sample of writes. */
struct sampler sampler_create(const struct options *options, const struct plan *plan,
                              enum direction direction, bool thorough);

/* Frees the sampler. Returns what the deferred check found, for which any sample may be to blame.
 */
struct problem sampler_finish(struct sampler *sampler);

struct sample sampler_take(struct sampler *sampler, const struct setting *setting,
                           int64_t tiles_per_call);

/* Takes a brief sample, of which only the outcome counts, and sizes the setting's calls. */
struct outcome sampler_warm_up(struct sampler *sampler, const struct setting *setting,
                               int64_t *tiles_per_call);

#endif
