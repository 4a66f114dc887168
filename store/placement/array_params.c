/* The text of an array's extents, chunk order and type of item. */
#include "store/placement/array_params.h"

#include "store/placement/distribution.h"

const char *const nct_chunk_order_names[] = {"lattice", "hilbert", "row_major", NULL};

#define BOTH(name) name, name "_be"
const char *const nct_item_type_names[] = {
    "unknown",      BOTH("int8"),  BOTH("uint8"),  BOTH("int16"),   BOTH("uint16"),  BOTH("int32"),
    BOTH("uint32"), BOTH("int64"), BOTH("uint64"), BOTH("float32"), BOTH("float64"), NULL};

int64_t nct_item_type_size(enum nct_item_type type)
{
    if (type >= NCT_ITEM_FLOAT32)
        return type < NCT_ITEM_FLOAT64 ? 4 : 8;
    return type == NCT_UNTYPED ? 0 : 1 << (type - NCT_ITEM_INT8) / 4;
}

enum nct_item_type nct_item_type_of(enum nct_number_kind kind, int64_t size, bool is_big_endian)
{
    static const enum nct_item_type types[][9] = {
        [NCT_SIGNED] =
            {[1] = NCT_ITEM_INT8, [2] = NCT_ITEM_INT16, [4] = NCT_ITEM_INT32, [8] = NCT_ITEM_INT64},
        [NCT_UNSIGNED] = {[1] = NCT_ITEM_UINT8,
                          [2] = NCT_ITEM_UINT16,
                          [4] = NCT_ITEM_UINT32,
                          [8] = NCT_ITEM_UINT64},
        [NCT_FLOATING] = {[4] = NCT_ITEM_FLOAT32, [8] = NCT_ITEM_FLOAT64}};
    enum nct_item_type type = size >= 1 && size <= 8 ? types[kind][size] : NCT_UNTYPED;

    return type + (is_big_endian && type != NCT_UNTYPED && size > 1);
}

double nct_extents_volume(const struct nct_extents *extents)
{
    double volume = 1;

    for (int i = 0; i < extents->count; i++)
        volume *= (double)extents->at[i];
    return volume;
}

bool nct_extents_parse(struct nct_extents *extents, const char *text)
{
    char copy[NCT_PARAMETER_SIZE];

    extents->count = 0;
    if (!nct_fold_word(copy, sizeof copy, text) || nct_has_digit_groups(text))
        return false;
    for (char *rest = copy; rest; extents->count++) {
        int64_t *extent = &extents->at[extents->count];
        if (extents->count == NCT_MOST_DIMENSIONS ||
            !nct_parse_count(strsep(&rest, ",x"), extent) || *extent < 1)
            return false;
    }
    return true;
}

const char *nct_extents_format(const struct nct_extents *extents, char text[NCT_EXTENTS_TEXT_SIZE])
{
    int used = 0;

    text[0] = '\0';
    for (int i = 0; i < extents->count; i++)
        used += snprintf(text + used, (size_t)(NCT_EXTENTS_TEXT_SIZE - used), "%s%" PRId64,
                         i ? "," : "", extents->at[i]);
    return text;
}
