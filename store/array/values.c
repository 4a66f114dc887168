/* Reads the items of a typed array as numbers. */
#include "store/array/summary.h"

#include <endian.h>

enum { LANES = 4 }; /* so that no step waits for the one before */

#define AS_IS(bits) (bits)

/* The type, its name in C, its size in bits, and how to bring those into this machine's order. */
#define FOR_ORDERS(DO, type, name, bits) \
    DO(type, name, bits, le##bits##toh) DO((type) + 1, name, bits, be##bits##toh)
#define FOR_TYPES(DO)                             \
    DO(NCT_ITEM_INT8, int8_t, 8, AS_IS)           \
    DO(NCT_ITEM_INT8 + 1, int8_t, 8, AS_IS)       \
    DO(NCT_ITEM_UINT8, uint8_t, 8, AS_IS)         \
    DO(NCT_ITEM_UINT8 + 1, uint8_t, 8, AS_IS)     \
    FOR_ORDERS(DO, NCT_ITEM_INT16, int16_t, 16)   \
    FOR_ORDERS(DO, NCT_ITEM_UINT16, uint16_t, 16) \
    FOR_ORDERS(DO, NCT_ITEM_INT32, int32_t, 32)   \
    FOR_ORDERS(DO, NCT_ITEM_UINT32, uint32_t, 32) \
    FOR_ORDERS(DO, NCT_ITEM_INT64, int64_t, 64)   \
    FOR_ORDERS(DO, NCT_ITEM_UINT64, uint64_t, 64) \
    FOR_ORDERS(DO, NCT_ITEM_FLOAT32, float, 32)   \
    FOR_ORDERS(DO, NCT_ITEM_FLOAT64, double, 64)

#define LOAD(name, bits, to_host, at) \
    union {                           \
        uint##bits##_t stored;        \
        name number;                  \
    } item;                           \
    memcpy(&item, at, sizeof item);   \
    item.stored = to_host(item.stored)

long double nct_item_value(enum nct_item_type type, const char *at)
{
#define RETURN_VALUE(type, name, bits, to_host) \
    case type: {                                \
        LOAD(name, bits, to_host, at);          \
        return item.number;                     \
    }
    switch ((int)type) {
        FOR_TYPES(RETURN_VALUE)
    default:
        return NAN;
    }
}

static void convert(enum nct_item_type type, const char *items, int count, double *numbers)
{
#define CONVERT(type, name, bits, to_host)                       \
    case type:                                                   \
        for (int i = 0; i < count; i++) {                        \
            LOAD(name, bits, to_host, items + i * sizeof(name)); \
            numbers[i] = (double)item.number;                    \
        }                                                        \
        break;
    switch ((int)type) {
        FOR_TYPES(CONVERT)
    default:
        memset(numbers, 0, (size_t)count * sizeof *numbers);
    }
}

static void add_number(struct nct_values *values, double number)
{
    values->least = number < values->least ? number : values->least;
    values->most = number > values->most ? number : values->most;
    values->sum += number;
}

static void scan(struct nct_values *values, enum nct_item_type type, const char *items,
                 int64_t count)
{
    enum { BATCH = 256 };
    struct nct_values a = NCT_NO_VALUES, b = a, c = a, d = a;
    double numbers[BATCH];

    for (int64_t done = 0; done < count; done += BATCH) {
        int batch = (int)nct_min(count - done, BATCH), i = 0;

        convert(type, items + done * nct_item_type_size(type), batch, numbers);
        for (; i + LANES <= batch; i += LANES) {
            add_number(&a, numbers[i]);
            add_number(&b, numbers[i + 1]);
            add_number(&c, numbers[i + 2]);
            add_number(&d, numbers[i + 3]);
        }
        while (i < batch)
            add_number(&a, numbers[i++]);
    }
    nct_values_merge(&a, b);
    nct_values_merge(&c, d);
    nct_values_merge(&a, c);
    *values = a;
}

/* How far a long integer may have been rounded. */
static double slack(double bound)
{
    double size = bound < 0 ? -bound : bound;

    return size < 0x1p53 || size == INFINITY ? 0 : size * 0x1p-52;
}

void nct_values_add(struct nct_values *values, enum nct_item_type type, const char *items,
                    int64_t count)
{
    struct nct_values more;

    scan(&more, type, items, count);
    if (type >= NCT_ITEM_INT64 && type < NCT_ITEM_FLOAT32) {
        more.least -= slack(more.least);
        more.most += slack(more.most);
    }
    nct_values_merge(values, more);
}
