/* mpi-layout-bench: each setting creates a file of its own, and each rank has one range of it. */
#ifndef BENCH_LAYOUT_CONTENDER_H
#define BENCH_LAYOUT_CONTENDER_H

#include "benchmarks/common/report.h"

struct options {
    struct common_options common;
    int64_t size;       /* of a rank's range */
    int64_t data, hole; /* the pattern within it */
    int64_t call;       /* useful bytes */
    bool sync;
    const char *input;
    unsigned char *content; /* this rank's useful bytes, if there is an input */
};

static inline int64_t useful_bytes(const struct options *options)
{
    return options->size / (options->data + options->hole) * options->data;
}

struct contender {
    const struct setting *setting;
    char *path;
    bool owns_file;
    MPI_File file; /* with an input, it is open only during a pass */
    struct outcome outcome;
    int salt;                   /* of the data that the file holds */
    double *speeds[DIRECTIONS]; /* bytes per second, for each repeat */
};

/* All are collective. */

/* Repeats the input over the ranks' ranges. */
unsigned char *load_input(const struct options *options);

/* Creates and fills the file. It goes at the end, unless it is to be kept. */
void contender_start(struct contender *contender, const struct options *options, int index);
void contender_finish(struct contender *contender, const struct options *options);

/* Takes one sample, and checks every byte of the rank's range or of its buffer. */
void contender_measure(struct contender *contender, const struct options *options,
                       enum direction direction, int repeat);

#endif
