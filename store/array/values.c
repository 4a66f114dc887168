/* Reads the items of a typed array as numbers. */
#include "store/array/summary.h"

#include <endian.h>

/* Loops of a fixed length, with no step that waits for the one before, become vector code. */
enum { LANES = 16, BATCH = 4 * LANES };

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

static void convert(enum nct_item_type type, const char *restrict items, double *restrict numbers)
{
#define CONVERT(type, name, bits, to_host)                       \
    case type:                                                   \
        for (int i = 0; i < BATCH; i++) {                        \
            LOAD(name, bits, to_host, items + i * sizeof(name)); \
            numbers[i] = (double)item.number;                    \
        }                                                        \
        break;
    switch ((int)type) {
        FOR_TYPES(CONVERT)
    default:
        memset(numbers, 0, BATCH * sizeof *numbers);
    }
}

/* The count is a multiple of the batch. A NaN drops out of a bound as its first argument. */
static void add_batches(struct nct_values *values, enum nct_item_type type, const char *items,
                        int64_t count)
{
    const int64_t size = nct_item_type_size(type);
    double n[BATCH], least[LANES], most[LANES], sum[LANES];

    for (int i = 0; i < LANES; i++) {
        least[i] = INFINITY;
        most[i] = -INFINITY;
        sum[i] = 0;
    }
    for (int64_t done = 0; done < count; done += BATCH) {
        convert(type, items + done * size, n);
        for (int i = 0; i < LANES; i++) {
            const double a = n[i], b = n[i + LANES], c = n[i + 2 * LANES], d = n[i + 3 * LANES];

            least[i] = nct_smaller(a, nct_smaller(b, nct_smaller(c, nct_smaller(d, least[i]))));
            most[i] = nct_larger(a, nct_larger(b, nct_larger(c, nct_larger(d, most[i]))));
            sum[i] += (a + b) + (c + d);
        }
    }
    for (int i = 0; i < LANES; i++)
        nct_values_merge(values, (struct nct_values){least[i], most[i], sum[i]});
}

#ifdef __x86_64__
/* The same steps in the same order, so the sums do not depend on the processor. */
__attribute__((target("avx2"), flatten)) static void add_batches_avx2(struct nct_values *values,
                                                                      enum nct_item_type type,
                                                                      const char *items,
                                                                      int64_t count)
{
    add_batches(values, type, items, count);
}
#define ADD_BATCHES (__builtin_cpu_supports("avx2") ? add_batches_avx2 : add_batches)
#else
#define ADD_BATCHES add_batches
#endif

static void scan(struct nct_values *values, enum nct_item_type type, const char *items,
                 int64_t count)
{
    const int64_t size = nct_item_type_size(type), batched = count - count % BATCH;

    *values = NCT_NO_VALUES;
    if (batched > 0)
        ADD_BATCHES(values, type, items, batched);
    for (int64_t i = batched; i < count; i++) {
        double number = (double)nct_item_value(type, items + i * size);

        *values = (struct nct_values){nct_smaller(number, values->least),
                                      nct_larger(number, values->most), values->sum + number};
    }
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
