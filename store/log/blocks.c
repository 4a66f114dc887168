/* Takes tuples from a cursor, and joins, intersects, encodes and decodes them. It does no I/O. */
#include "store/log/blocks.h"

#include "base/checksum.h"

/* Of the blocks that end after the offset, which may be past the last. */
static int64_t first_block(const struct nct_blocks *blocks, int64_t offset)
{
    int64_t past = offset - blocks->offset - blocks->size;

    return past < 0 ? 0 : past / blocks->stride + 1;
}

struct nct_blocks nct_blocks_take(struct nct_cursor *cursor, int64_t most, int64_t limit)
{
    const struct nct_run run = nct_cursor_take(cursor, most, limit);

    return (struct nct_blocks){run.offset, run.size, run.stride, run.count, 0};
}

bool nct_blocks_absorb(struct nct_blocks *blocks, const struct nct_blocks *next)
{
    int64_t stride = next->offset - (nct_blocks_end(blocks) - blocks->size);

    if (blocks->count == 1 && next->count == 1 && stride == blocks->size) {
        blocks->stride = blocks->size += next->size;
        return true;
    }
    if (next->size != blocks->size || (blocks->count > 1 && blocks->stride != stride) ||
        (next->count > 1 && next->stride != stride))
        return false;
    blocks->stride = stride;
    blocks->count += next->count;
    return true;
}

/* Drops the tuples that end by this offset. */
static void skip_to(struct nct_block_list *list, int64_t offset)
{
    int64_t low = 0, high = 1;

    /* In doubling steps, since the next one is usually near. */
    for (; high <= list->count && nct_blocks_end(&list->at[high - 1]) <= offset; high *= 2)
        low = high;
    for (high = nct_min(high - 1, list->count); low < high;) {
        int64_t middle = low + (high - low) / 2;
        if (nct_blocks_end(&list->at[middle]) <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    list->at += low;
    list->count -= low;
}

int64_t nct_blocks_next_byte(struct nct_block_list list, int64_t offset)
{
    skip_to(&list, offset);
    if (list.count == 0)
        return INT64_MAX;
    return nct_max(offset, list.at->offset + first_block(list.at, offset) * list.at->stride);
}

/* As the blocks of ranks that take turns do. Walking them would take a step for each. */
static bool always_miss(const struct nct_blocks *a, const struct nct_blocks *b)
{
    enum { FEW = 4 };
    int64_t period = a->stride;

    if (a->count <= FEW || b->count <= FEW)
        return false;
    for (int64_t rest = b->stride; rest > 0;) {
        int64_t remainder = period % rest;
        period = rest;
        rest = remainder;
    }
    int64_t phase = ((b->offset - a->offset) % period + period) % period;
    return phase >= a->size && b->size <= period - phase;
}

static bool intersect_pair(const struct nct_blocks *a, const struct nct_blocks *b,
                           struct nct_range range, nct_common_fn *visit, void *context)
{
    int64_t i = first_block(a, range.start), j = first_block(b, range.start);

    while (i < a->count && j < b->count) {
        int64_t in_a = a->offset + i * a->stride, in_b = b->offset + j * b->stride;
        int64_t start = nct_max(nct_max(in_a, in_b), range.start);
        int64_t end = nct_min(in_a + a->size, in_b + b->size);

        if (start >= range.end)
            break;
        if (start >= end) {
            i = nct_max(i, first_block(a, start));
            j = nct_max(j, first_block(b, start));
            continue;
        }
        int64_t size = nct_min(end, range.end) - start;
        if (!visit || visit(context, a->position + i * a->size + (start - in_a),
                            b->position + j * b->size + (start - in_b), size))
            return true;
        i += in_a + a->size == end;
        j += in_b + b->size == end;
    }
    return false;
}

bool nct_blocks_intersect(struct nct_block_list first, struct nct_block_list second,
                          struct nct_range range, nct_common_fn *visit, void *context)
{
    while (range.start < range.end) {
        skip_to(&first, range.start);
        skip_to(&second, range.start);
        if (first.count == 0 || second.count == 0)
            break;
        const struct nct_blocks *a = first.at, *b = second.at;
        int64_t start = nct_max(a->offset, b->offset);
        int64_t end = nct_min(nct_blocks_end(a), nct_blocks_end(b));

        if (start < end && !always_miss(a, b) && intersect_pair(a, b, range, visit, context))
            return true;
        range.start = nct_max(start, end);
    }
    return false;
}

/* Offsets are stored as differences, which repeat, and so compress. */
void nct_blocks_encode(char *bytes, struct nct_block_list list)
{
    int64_t before = 0;

    for (const struct nct_blocks *t = list.at; t < list.at + list.count; bytes += NCT_TUPLE_SIZE) {
        nct_put_number(bytes, 8, (uint64_t)(t->offset - before));
        nct_put_number(bytes + 8, 8, (uint64_t)t->size);
        nct_put_number(bytes + 16, 8, (uint64_t)(t->stride - t->size));
        nct_put_number(bytes + 24, 8, (uint64_t)t->count);
        before = nct_blocks_end(t++);
    }
}

bool nct_blocks_decode(struct nct_blocks *tuples, int64_t count, const char *bytes, int64_t data)
{
    uint64_t before = 0;
    int64_t position = 0, span;

    for (struct nct_blocks *t = tuples; t < tuples + count; t++, bytes += NCT_TUPLE_SIZE) {
        uint64_t offset = before + nct_get_number(bytes, 8), size = nct_get_number(bytes + 8, 8);
        uint64_t hole = nct_get_number(bytes + 16, 8), blocks = nct_get_number(bytes + 24, 8);

        if (offset > NCT_MAX_OFFSET || hole > NCT_MAX_OFFSET || size == 0 || blocks == 0 ||
            blocks > (uint64_t)(data - position) / size)
            return false;
        *t = (struct nct_blocks){(int64_t)offset, (int64_t)size, (int64_t)(size + hole),
                                 (int64_t)blocks, position};
        if (!nct_multiply(t->count - 1, t->stride, &span) ||
            span > NCT_MAX_OFFSET - t->offset - t->size)
            return false;
        position += t->size * t->count;
        before = (uint64_t)nct_blocks_end(t);
    }
    return position == data;
}
