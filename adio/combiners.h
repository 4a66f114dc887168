/* The shape that each datatype constructor makes of its elements. */
#ifndef NCT_ADIO_COMBINERS_H
#define NCT_ADIO_COMBINERS_H

#include "adio/contents.h"
#include "nct/shape.h"

/* A datatype, decoded. */
struct nct_type {
    struct nct_shape *shape;
    int64_t extent;
};

/* Appends the blocks of a type that has one element type. Returns 0 or -errno. */
int nct_combine(struct nct_shape *shape, struct nct_contents *contents,
                const struct nct_type *element);

#endif
