/* Encodes and decodes nct-array, the file that records a container's array. */
#include "base/checksum.h"
#include "store/array/geometry.h"

enum { NUMBER = 8, RECORD_VERSION = 1 };
enum field { FORMAT, DIMENSIONS, ITEM, OFFSET, STEPS, BY_POINT, ORDER, FIELDS };

size_t nct_array_encode(const struct nct_array_spec *spec, char bytes[NCT_LARGEST_ARRAY_RECORD])
{
    int64_t numbers[NCT_LARGEST_ARRAY_RECORD / NUMBER] = {
        [FORMAT] = RECORD_VERSION, [DIMENSIONS] = spec->sizes.count,
        [ITEM] = spec->item,       [OFFSET] = spec->offset,
        [STEPS] = spec->steps,     [BY_POINT] = spec->by_point,
        [ORDER] = spec->order};
    size_t count = FIELDS;

    for (int i = 0; i < spec->sizes.count; i++) {
        numbers[count++] = spec->sizes.at[i];
        numbers[count++] = spec->shape.at[i];
        numbers[count++] = spec->coefficients[i];
    }
    for (size_t i = 0; i < count; i++)
        nct_put_number(bytes + i * NUMBER, NUMBER, (uint64_t)numbers[i]);
    nct_put_number(bytes + count * NUMBER, NUMBER, XXH64(bytes, count * NUMBER, 0));
    return (count + 1) * NUMBER;
}

static int damaged(const char *how)
{
    return nct_fail(-EIO, "the container's array record is damaged: %s", how);
}

int nct_array_decode(struct nct_array_spec *spec, const char *bytes, size_t size)
{
    int64_t numbers[NCT_LARGEST_ARRAY_RECORD / NUMBER] = {0};

    if (size < 2 * NUMBER ||
        nct_get_number(bytes + size - NUMBER, NUMBER) != XXH64(bytes, size - NUMBER, 0))
        return damaged("its checksum is wrong");
    if (nct_get_number(bytes, NUMBER) > RECORD_VERSION)
        return nct_fail(-ENOTSUP, "the container's array record needs a newer NCT");
    if (size > NCT_LARGEST_ARRAY_RECORD)
        return damaged("it is too large");
    for (size_t i = 0; i < size / NUMBER - 1; i++) {
        uint64_t number = nct_get_number(bytes + i * NUMBER, NUMBER);
        if (number > (uint64_t)NCT_MAX_OFFSET)
            return damaged("a number is out of range");
        numbers[i] = (int64_t)number;
    }
    int64_t count = numbers[DIMENSIONS];
    if (count > NCT_MOST_DIMENSIONS || size != (size_t)(FIELDS + 3 * count + 1) * NUMBER ||
        numbers[FORMAT] == 0 || numbers[BY_POINT] > 1 || numbers[ORDER] >= NCT_CHUNK_ORDERS)
        return damaged("its fields do not fit together");

    *spec = (struct nct_array_spec){.sizes.count = (int)count,
                                    .shape.count = (int)count,
                                    .item = numbers[ITEM],
                                    .offset = numbers[OFFSET],
                                    .steps = numbers[STEPS],
                                    .by_point = numbers[BY_POINT],
                                    .order = (enum nct_chunk_order)numbers[ORDER]};
    for (int i = 0; i < count; i++) {
        spec->sizes.at[i] = numbers[FIELDS + 3 * i];
        spec->shape.at[i] = numbers[FIELDS + 3 * i + 1];
        spec->coefficients[i] = numbers[FIELDS + 3 * i + 2];
    }
    return 0;
}
