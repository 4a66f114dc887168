/* The I/O signature of a pattern: how many of its blocks and holes have each order of size. */
#ifndef NCT_SHAPE_SIGNATURE_H
#define NCT_SHAPE_SIGNATURE_H

#include "nct/shape/cursor.h"

enum { NCT_BINS = 63 };

struct nct_histogram {
    int64_t count[NCT_BINS]; /* of sizes from 2^i to 2^(i+1) - 1 */
    int64_t bytes;           /* of all together; it stops at NCT_MAX_OFFSET */
};

/* Blocks that touch count as one. Those that overlap or go backwards have no hole between them. */
struct nct_signature {
    struct nct_histogram data, holes;
};

/* Sizes from `least` up to, but without, `past`. */
struct nct_size_range {
    int64_t least, past;
};

/* Adds `length` bytes of a layout from data byte `position`, or their first `most_runs` runs. */
void nct_signature_add(struct nct_signature *signature, const struct nct_layout *layout,
                       int64_t position, int64_t length, int64_t most_runs);

/*
 * Whether the range holds both the median size and the size in which the median byte lies, each
 * rounded down to a power of two. A mix of tiny and huge sizes then fits only a range with both.
 */
bool nct_histogram_fits(const struct nct_histogram *histogram, struct nct_size_range range);

#endif
