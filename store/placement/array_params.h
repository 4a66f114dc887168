/* The array of a chunked container, as hints and views describe it. */
#ifndef NCT_STORE_PLACEMENT_ARRAY_PARAMS_H
#define NCT_STORE_PLACEMENT_ARRAY_PARAMS_H

#include "base/base.h"

enum {
    NCT_MOST_DIMENSIONS = 32,
    NCT_LARGEST_CHUNK = 256 << 20,
    NCT_EXTENTS_TEXT_SIZE = NCT_MOST_DIMENSIONS * 20,
};

/* The slowest dimension comes first. */
struct nct_extents {
    int count;
    int64_t at[NCT_MOST_DIMENSIONS];
};

enum nct_chunk_order { NCT_LATTICE, NCT_HILBERT, NCT_ROW_MAJOR, NCT_CHUNK_ORDERS };

extern const char *const nct_chunk_order_names[NCT_CHUNK_ORDERS + 1];

/* What hints or a view say. All zeros says nothing. */
struct nct_array_params {
    struct nct_extents sizes, block, shape;
    int64_t item, steps, chunk_size;
    bool has_offset, has_order;
    int64_t offset;
    enum nct_chunk_order order;
};

/* Takes "512,512,512" or "512 x 512 x 512". */
bool nct_extents_parse(struct nct_extents *extents, const char *text);
const char *nct_extents_format(const struct nct_extents *extents, char text[NCT_EXTENTS_TEXT_SIZE]);

#endif
