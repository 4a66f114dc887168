/* An array that repeats for some steps, and boxes within it. Axis 0 counts the steps. */
#ifndef BENCH_PATTERN_SLICE_H
#define BENCH_PATTERN_SLICE_H

#include "benchmarks/common/argument.h"
#include "benchmarks/common/job.h"

enum { MOST_AXES = 9, SLICE_NAME_SIZE = 24 * MOST_AXES };

struct array {
    int dimensions;
    int sizes[MOST_AXES];
    int64_t item;
};

struct slice {
    char name[SLICE_NAME_SIZE];
    int starts[MOST_AXES], lengths[MOST_AXES];
};

/* These end the job on bad input. */
void array_parse_sizes(struct array *array, struct argument argument);

/* Adds those that a word or a list of ranges stands for. */
void slices_add(const struct array *array, const char *text, struct slice **slices, int *count);

/* This rank's part of a slice, and its block of one step. Either may be empty. */
struct slice slice_share(const struct array *array, const struct slice *slice);
struct slice slice_of_step(const struct array *array, int step);

int64_t slice_items(const struct array *array, const struct slice *slice);

/* A subarray of one step, so that the view repeats with the array. */
MPI_Datatype slice_type(const struct array *array, const struct slice *slice, MPI_Datatype item);

/* Fills packed bytes with the slice's content; or returns the offset of a wrong one, else -1. */
void slice_fill(const struct array *array, const struct slice *slice, unsigned char *bytes);
int64_t slice_find_fault(const struct array *array, const struct slice *slice,
                         const unsigned char *bytes);

#endif
