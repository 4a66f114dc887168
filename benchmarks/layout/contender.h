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
};

struct contender {
    const struct setting *setting;
    MPI_File file; /* MPI_FILE_NULL after a failure */
    struct outcome outcome;
    int salt;                   /* of the data that the file holds */
    double *speeds[DIRECTIONS]; /* bytes per second, for each repeat */
};

/* All are collective. */

/* Creates and fills the file. It goes with the close, unless it is to be kept. */
void contender_start(struct contender *contender, const struct options *options, int index);
void contender_finish(struct contender *contender);

/* Takes one sample, and checks every byte of the rank's range or of its buffer. */
void contender_measure(struct contender *contender, const struct options *options,
                       enum direction direction, int repeat);

#endif
