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

/* Each rank's tiles from the end of the stretch before up to `end` hold this salt. */
struct stretch {
    int64_t end;
    int salt;
};

/* What the file should hold. Passes start at tile 0 and stop anywhere, which leaves stretches. */
struct expectation {
    int64_t prefilled_size; /* 0 for a file that started empty */
    struct stretch *stretches;
    int count; /* the tiles after the last stretch were never written */
};

/* The stretch that holds a tile. */
struct stretch expectation_at(const struct expectation *expectation, int64_t tile);

/* Records that the first `tiles` tiles were each written with their next salt. */
void expectation_advance(struct expectation *expectation, int64_t tiles);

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

/* Collective: the same, for only the data of the first `tiles` tiles and what lies near it. */
void layout_check_tiles(const struct layout *layout, const struct expectation *expectation,
                        int64_t tiles, struct problem *problem);

/* Collective: undoes the writes to a prefilled file that meets the expectation. */
void layout_restore(const struct layout *layout, const struct expectation *expectation);

/* Notes the first byte of a block that a read got wrong. */
void check_block_read(const unsigned char *bytes, int64_t offset, int64_t length,
                      struct problem *problem);

#endif
