/*
 * A small and a large view that differ in little but their number of blocks.
 *
 * Both are made of groups of SMALL_VIEW_BLOCKS blocks, and every group has the same data and the
 * same extent. The small view is one group, repeated by MPI; the large one spells all groups out.
 * So a call at some position touches the same part of the file, in as many blocks, in either.
 */
#ifndef BENCH_VIEW_TWINS_H
#define BENCH_VIEW_TWINS_H

#include "benchmarks/common/pattern.h"
#include "benchmarks/view/view.h"

enum {
    MEAN_BLOCK = 16, /* and the mean hole */
    GROUP_DATA = SMALL_VIEW_BLOCKS * MEAN_BLOCK,
    GROUP_EXTENT = 2 * GROUP_DATA,
};

enum shape { SHAPE_IRREGULAR, SHAPE_VECTOR, SHAPES };

struct view {
    struct pattern pattern;
    MPI_Datatype filetype;
};

const char *shape_name(enum shape shape);

struct view view_create(enum shape shape, int blocks);
void view_free(struct view *view);

/* Finds the file offset of each byte of a small call at this position in the view. */
void view_locate(const struct view *view, int64_t position, int64_t offsets[SMALL_CALL_BYTES]);

#endif
