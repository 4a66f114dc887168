/*
 * Shapes: compact descriptions of which bytes of a file or of memory are meant, and in what order.
 *
 * A shape is a list of parts. A part repeats one item at a constant stride, and an item is a plain
 * block or another shape. So a vector of 10^8 blocks is one part, and a 3-D subarray two. Overflow
 * is checked here, once, so that code which walks a shape need not check.
 */
#ifndef NCT_SHAPE_SHAPE_H
#define NCT_SHAPE_SHAPE_H

#include "base/base.h"

enum { NCT_MAX_DEPTH = 160 };

/* No offset or size may pass this, which leaves room to add a stride or a buffer size to any. */
#define NCT_MAX_OFFSET (((int64_t)1 << 62) - 1)

enum nct_order {
    NCT_ASCENDING,   /* each block starts at or after the end of the one before */
    NCT_OVERLAPPING, /* each block starts at or after the start of the one before */
    NCT_UNORDERED
};

struct nct_part {
    int64_t offset; /* of the first item */
    int64_t count;
    int64_t stride;
    int64_t size;           /* data bytes in one item */
    struct nct_shape *item; /* NULL for a plain block */
};

struct nct_summary {
    int64_t size;        /* data bytes */
    int64_t blocks;      /* at most this many separate blocks */
    int64_t low, high;   /* all bytes lie in [low, high) */
    int64_t first, last; /* where the first and the last block start */
    enum nct_order order;
    int depth;
};

struct nct_shape {
    struct nct_summary summary;
    struct nct_part *parts;
    int64_t *before; /* data bytes before each part; apart from the parts, to keep seeks in cache */
    size_t count, capacity;
    int64_t narrowest_hole; /* between blocks that ascend; NCT_MAX_OFFSET if there is none */
    atomic_size_t references;
};

/* A shape repeated and placed: a file view, or a buffer in memory. It borrows the shape. */
struct nct_layout {
    struct nct_part root;
    struct nct_summary summary;
};

/* To build a shape: create it, append its parts in order, and finish it. It is then immutable. */
int nct_shape_create(struct nct_shape **shape);
void nct_shape_finish(struct nct_shape *shape);

/* Both return 0, -EOVERFLOW, -E2BIG (nested too deeply) or -ENOMEM, and skip empty parts. */
int nct_shape_append_blocks(struct nct_shape *shape, int64_t offset, int64_t count, int64_t stride,
                            int64_t size);
int nct_shape_append(struct nct_shape *shape, int64_t offset, int64_t count, int64_t stride,
                     struct nct_shape *item);

/* The narrowest hole in endless copies of the shape, `extent` apart. */
int64_t nct_shape_narrowest_hole(const struct nct_shape *shape, int64_t extent);

struct nct_shape *nct_shape_retain(struct nct_shape *shape);
void nct_shape_release(struct nct_shape *shape);

/* Lays out `count` copies of a shape, `extent` apart, from `origin`. Allocates nothing. */
int nct_layout_repeat(struct nct_layout *layout, struct nct_shape *shape, int64_t origin,
                      int64_t extent, int64_t count);

/* Lays out as many copies as it takes to hold `length` data bytes after the first `position`. */
int nct_layout_cover(struct nct_layout *layout, struct nct_shape *shape, int64_t origin,
                     int64_t extent, int64_t position, int64_t length);

int nct_layout_block(struct nct_layout *layout, int64_t offset, int64_t size);

#endif
