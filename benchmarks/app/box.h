/* A rank's part of a 3-D array, and the grids of ranks that share one out. */
#ifndef BENCH_APP_BOX_H
#define BENCH_APP_BOX_H

#include "benchmarks/app/script.h"

/* The slowest dimension comes first. */
enum { Z, Y, X, AXES };

struct box {
    int sizes[AXES], counts[AXES], starts[AXES];
    int item; /* bytes */
};

/* The ranks as a grid that is as square as can be, with no more rows than columns. */
struct grid {
    int rows, columns;
    int row, column; /* of this rank */
};

struct grid grid_of_ranks(void);

/* A whole array; and the largest cube within `bytes` whose edge is at least `least`. */
struct box box_whole(int64_t z, int64_t y, int64_t x, int item);
struct box box_cube(int64_t bytes, int item, int least);

/* Narrows the box to one of `parts` nearly equal parts along an axis. */
void box_split(struct box *box, int axis, int parts, int part);

/* Widens the box on both sides of an axis, as far as the array goes. */
void box_widen(struct box *box, int axis, int margin);

int64_t box_array_bytes(const struct box *box);

/* A subarray of the script's elements, of which an item may hold several. */
MPI_Datatype box_type(const struct box *box, struct script *script);

/* Expects the box's rows, of an array that starts at this offset of the file. */
void box_expect(const struct box *box, struct script *script, int64_t offset);

#endif
