/* The array of a chunked container, as hints and views describe it. */
#ifndef NCT_STORE_PLACEMENT_ARRAY_PARAMS_H
#define NCT_STORE_PLACEMENT_ARRAY_PARAMS_H

#include "base/base.h"

enum {
    NCT_MOST_DIMENSIONS = 32,
    NCT_LARGEST_CHUNK = 256 << 20,
    NCT_EXTENTS_TEXT_SIZE = NCT_MOST_DIMENSIONS * 20,
    NCT_ARRAY_NAME_SIZE = 64,
};

/* The slowest dimension comes first. */
struct nct_extents {
    int count;
    int64_t at[NCT_MOST_DIMENSIONS];
};

enum nct_chunk_order { NCT_LATTICE, NCT_HILBERT, NCT_ROW_MAJOR, NCT_CHUNK_ORDERS };

extern const char *const nct_chunk_order_names[NCT_CHUNK_ORDERS + 1];

/* Containers store these numbers. Each type is little-endian, and its successor big-endian. */
enum nct_item_type {
    NCT_UNTYPED,
    NCT_ITEM_INT8 = 1,
    NCT_ITEM_UINT8 = 3,
    NCT_ITEM_INT16 = 5,
    NCT_ITEM_UINT16 = 7,
    NCT_ITEM_INT32 = 9,
    NCT_ITEM_UINT32 = 11,
    NCT_ITEM_INT64 = 13,
    NCT_ITEM_UINT64 = 15,
    NCT_ITEM_FLOAT32 = 17,
    NCT_ITEM_FLOAT64 = 19,
    NCT_ITEM_TYPES = 21
};

enum nct_number_kind { NCT_SIGNED, NCT_UNSIGNED, NCT_FLOATING };

extern const char *const nct_item_type_names[NCT_ITEM_TYPES + 1];

/* Gives NCT_UNTYPED for a size that the kind does not have. */
enum nct_item_type nct_item_type_of(enum nct_number_kind kind, int64_t size, bool is_big_endian);
int64_t nct_item_type_size(enum nct_item_type type);

/* What hints, a view or a file's header say. All zeros says nothing. */
struct nct_array_params {
    struct nct_extents sizes, block, shape;
    int64_t item, steps, chunk_size;
    bool has_offset, has_order;
    int64_t offset;
    enum nct_chunk_order order;
    enum nct_item_type type;
    bool is_single; /* it does not repeat */
    bool is_field;  /* it repeats as a part of a record */
    char name[NCT_ARRAY_NAME_SIZE];
};

static inline bool nct_extents_equal(const struct nct_extents *a, const struct nct_extents *b)
{
    return a->count == b->count && memcmp(a->at, b->at, (size_t)a->count * sizeof *a->at) == 0;
}

/* As a real, since it may overflow. */
double nct_extents_volume(const struct nct_extents *extents);

static inline double nct_params_step_size(const struct nct_array_params *params)
{
    return nct_extents_volume(&params->sizes) * (double)params->item;
}

/* Takes "512,512,512" or "512 x 512 x 512". */
bool nct_extents_parse(struct nct_extents *extents, const char *text);
const char *nct_extents_format(const struct nct_extents *extents, char text[NCT_EXTENTS_TEXT_SIZE]);

#endif
