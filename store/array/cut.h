/* Cuts requests into pieces: boxes.c finds the boxes of the array, and cut.c their chunks. */
#ifndef NCT_STORE_ARRAY_CUT_H
#define NCT_STORE_ARRAY_CUT_H

#include "store/array/geometry.h"
#include "store/piece.h"

enum { NCT_PREFIX_CHUNK = 1 << 20 }; /* the prefix is cut too, so that no piece is large */

/* Along one axis, `count` runs of `block` indices, and their distances in memory. */
struct nct_span {
    int64_t start, block, count, step;
    int64_t pitch, run_pitch;
};

struct nct_box {
    uintptr_t address;
    struct nct_span spans[NCT_MOST_AXES];
};

int nct_array_cut_box(const struct nct_array *array, const struct nct_box *box,
                      struct nct_sink sink);

/* Ends at the request's first byte from `limit` on. Returns the bytes before it, or -errno. */
int64_t nct_array_cut(const struct nct_array *array, const struct nct_request *request,
                      int64_t limit, struct nct_sink sink);

/* A range of the file, as if memory were the same range. Returns 0 or -errno. */
int nct_array_cut_range(const struct nct_array *array, int64_t offset, int64_t end,
                        struct nct_sink sink);

#endif
