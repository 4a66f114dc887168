/* Where each rank's tiles lie in the file, and so what its buffers and the file must hold. */
#ifndef BENCH_LAYOUT_H
#define BENCH_LAYOUT_H

#include "benchmarks/common/job.h"
#include "benchmarks/common/pattern.h"

struct layout {
    const struct pattern *pattern;
    int64_t offset; /* of the first tile */
    int64_t tiles;  /* per rank */
    bool partitioned;
};

/* What the file should hold. Each call of a pass writes its tiles with a salt of its own. */
struct expectation {
    int64_t prefilled_size; /* 0 for a file that started empty */
    int64_t tiles_per_call;
    unsigned char *salts;
};

/* This rank's view is the pattern at this displacement, repeated at this stride. */
int64_t layout_displacement(const struct layout *layout);
int64_t layout_stride(const struct layout *layout);

/* The buffer holds the data of `count` of this rank's tiles, from tile `first` on. */
void layout_fill(const struct layout *layout, unsigned char *buffer, int64_t first, int64_t count,
                 int salt);
void layout_check_buffer(const struct layout *layout, const unsigned char *buffer, int64_t first,
                         int64_t count, struct problem *problem);

/* Collective: compares every byte of the file, holes included, with the expectation. */
void layout_check_file(const struct layout *layout, const struct expectation *expectation,
                       struct problem *problem);

/* Notes the first byte of a block that a read got wrong. */
void check_block_read(const unsigned char *bytes, int64_t offset, int64_t length,
                      struct problem *problem);

#endif
