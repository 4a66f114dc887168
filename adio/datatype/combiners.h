/* The shape that each datatype constructor makes of its elements. */
#ifndef NCT_ADIO_DATATYPE_COMBINERS_H
#define NCT_ADIO_DATATYPE_COMBINERS_H

#include "adio/datatype/contents.h"
#include "nct/shape/shape.h"
#include "store/placement/array_params.h"

/* A datatype, decoded. */
struct nct_type {
    struct nct_shape *shape;
    int64_t extent;
};

/* Appends the blocks of a type that has one element type. Returns 0 or -errno. */
int nct_combine(struct nct_shape *shape, struct nct_contents *contents,
                const struct nct_type *element);

/* The extent of a subarray or a darray, from that of its element. Returns false on overflow. */
bool nct_array_extent(struct nct_contents *contents, int64_t element_extent, int64_t *extent);

/* Sets the sizes, the block and the item of a subarray or a darray, if chunks can hold it. */
void nct_describe_array(struct nct_contents *contents, struct nct_array_params *params);

#endif
