/* --array: each setting writes the array into a file of its own, and slices of it are read. */
#ifndef BENCH_PATTERN_ARRAY_H
#define BENCH_PATTERN_ARRAY_H

#include "benchmarks/pattern/options.h"

/* Collective. Returns whether every setting was verified. */
bool measure_array(const struct options *options);

/* ---- array_file.c. All are collective, and the times are the slowest rank's. ---- */

struct array_file {
    const struct options *options;
    const struct setting *setting;
    char *path;
    bool exists;
    struct outcome outcome;
};

void array_file_start(struct array_file *file, const struct options *options, int index);
void array_file_finish(struct array_file *file);

/* Makes the file anew. The time runs from the first view through any sync and the close. */
double array_file_write(struct array_file *file);

/* Reads every step back, untimed. */
void array_file_verify(struct array_file *file);

/* The time is that of the one call, in a fresh open. */
double array_file_read(struct array_file *file, const struct slice *slice);

#endif
