/*
 * Each part is brought into its simplest form as it is appended, and joined to the one before where
 * it can be, so that a regular pattern is few parts however it was described.
 *
 * Invariants:
 * - No part is empty. A part with one item has a stride of 0.
 * - `before[i]` is the number of data bytes in the parts before part i, and the summary covers all
 *   parts.
 * - Every offset and size lies within NCT_MAX_OFFSET, and the nesting within NCT_MAX_DEPTH.
 * - A part holds a reference to its item. A finished shape never changes but for that count, so
 *   threads share it with no lock.
 */
#include "nct/shape/shape.h"

/* A shape with no more parts than this is copied into its parent, unless it repeats there. */
enum { INLINE_PARTS = 8 };

static int overflow(void)
{
    return nct_fail(-EOVERFLOW, "offsets or sizes reach past 2^62 bytes");
}

static bool in_range(int64_t offset)
{
    return offset >= -NCT_MAX_OFFSET && offset <= NCT_MAX_OFFSET;
}

static enum nct_order worse(enum nct_order a, enum nct_order b)
{
    return a > b ? a : b;
}

static enum nct_order order_after(const struct nct_summary *earlier, int64_t next_start)
{
    if (next_start >= earlier->high)
        return NCT_ASCENDING;
    return next_start >= earlier->last ? NCT_OVERLAPPING : NCT_UNORDERED;
}

static int summarize(const struct nct_part *part, struct nct_summary *summary)
{
    const struct nct_summary block = {.size = part->size, .blocks = 1, .high = part->size};
    const struct nct_summary *item = part->item ? &part->item->summary : &block;
    int64_t reach, last_item;

    if (!in_range(part->offset) || !nct_multiply(part->count - 1, part->stride, &reach) ||
        !in_range(reach) || !nct_multiply(part->count, part->size, &summary->size) ||
        !in_range(summary->size))
        return overflow();
    last_item = part->offset + reach;
    if (!in_range(last_item))
        return overflow();

    summary->blocks = part->count * item->blocks;
    summary->low = nct_min(part->offset, last_item) + item->low;
    summary->high = nct_max(part->offset, last_item) + item->high;
    summary->first = part->offset + item->first;
    summary->last = last_item + item->last;
    summary->depth = item->depth + 1;
    summary->order = item->order;
    if (part->count > 1)
        summary->order = worse(item->order, order_after(item, item->first + part->stride));

    if (!in_range(summary->low) || !in_range(summary->high))
        return overflow();
    if (summary->depth > NCT_MAX_DEPTH)
        return nct_fail(-E2BIG, "the layout is nested more than %d deep", NCT_MAX_DEPTH);
    return 0;
}

/* Replaces a part that repeats a one-part shape with an equal part that is one level flatter. */
static bool flatten(struct nct_part *part)
{
    if (!part->item || part->item->count != 1)
        return false;

    struct nct_part inner = part->item->parts[0];
    int64_t period;
    if (inner.count == 1) {
        inner.stride = part->stride;
    } else if (part->count > 1) {
        if (!nct_multiply(inner.count, inner.stride, &period) || period != part->stride)
            return false;
    }
    inner.count *= part->count;
    inner.offset += part->offset;
    *part = inner;
    return true;
}

/* Checks a part that is not empty, and brings it into its simplest form. */
static int simplify(struct nct_part *part, struct nct_summary *summary)
{
    do {
        int err = summarize(part, summary);
        if (err != 0)
            return err;
    } while (flatten(part));

    if (part->count == 1)
        part->stride = 0;
    if (part->item || part->count == 1 || part->stride != part->size)
        return 0;
    /* Blocks that touch are one block. */
    *part = (struct nct_part){.offset = part->offset, .count = 1, .size = summary->size};
    return summarize(part, summary);
}

/* Folds the last part into the one before it, if it continues that one's stride. */
static void fold_last(struct nct_shape *shape)
{
    if (shape->count < 2)
        return;
    struct nct_part *last = &shape->parts[shape->count - 1];
    struct nct_part *previous = last - 1;
    nct_assert(shape->before[shape->count - 1] + last->count * last->size == shape->summary.size);
    if (last->size != previous->size || last->item != previous->item)
        return;

    int64_t step = last->offset - (previous->offset + (previous->count - 1) * previous->stride);
    if ((previous->count > 1 && step != previous->stride) ||
        (last->count > 1 && step != last->stride) || (!last->item && step == last->size) ||
        !in_range(step))
        return;
    previous->stride = step;
    previous->count += last->count;
    nct_shape_release(last->item);
    shape->count--;
}

static bool extend_last(struct nct_shape *shape, const struct nct_part *part)
{
    if (shape->count == 0 || part->item || part->count > 1)
        return false;
    struct nct_part *last = &shape->parts[shape->count - 1];
    if (last->item || last->count > 1 || last->offset + last->size != part->offset)
        return false;
    last->size += part->size;
    return true;
}

static int resize(struct nct_shape *shape, size_t capacity)
{
    struct nct_part *parts = nct_os.realloc(shape->parts, capacity * sizeof *parts);
    if (!parts)
        return -ENOMEM;
    shape->parts = parts;

    int64_t *before = nct_os.realloc(shape->before, capacity * sizeof *before);
    if (!before)
        return -ENOMEM;
    shape->before = before;
    shape->capacity = capacity;
    return 0;
}

static void add_summary(struct nct_summary *total, const struct nct_summary *next)
{
    if (total->size == 0) {
        *total = *next;
        return;
    }
    total->order = worse(worse(total->order, next->order), order_after(total, next->first));
    total->size += next->size;
    total->blocks += next->blocks;
    total->low = nct_min(total->low, next->low);
    total->high = nct_max(total->high, next->high);
    total->last = next->last;
    total->depth = (int)nct_max(total->depth, next->depth);
}

static int64_t narrower(int64_t hole, int64_t gap)
{
    return gap > 0 ? nct_min(hole, gap) : hole;
}

int64_t nct_shape_narrowest_hole(const struct nct_shape *shape, int64_t extent)
{
    int64_t span = shape->summary.high - shape->summary.low;

    return narrower(shape->narrowest_hole, nct_max(extent, 0) - span);
}

static void note_holes(struct nct_shape *shape, const struct nct_part *part, int64_t low)
{
    int64_t inside = part->item ? nct_shape_narrowest_hole(part->item, part->stride)
                                : narrower(NCT_MAX_OFFSET, part->stride - part->size);

    shape->narrowest_hole = narrower(nct_min(shape->narrowest_hole, inside),
                                     shape->summary.size > 0 ? low - shape->summary.high : 0);
}

static int append_part(struct nct_shape *shape, struct nct_part part)
{
    struct nct_summary summary;

    if (part.count <= 0 || part.size <= 0)
        return 0;
    int err = simplify(&part, &summary);
    if (err < 0)
        return err;
    if (!in_range(shape->summary.size + summary.size))
        return overflow();

    if (extend_last(shape, &part)) {
        summary.blocks = 0;
        summary.last = shape->summary.last;
    } else {
        fold_last(shape);
        if (shape->count == shape->capacity && resize(shape, 2 * shape->count + 1) < 0)
            return nct_fail(-ENOMEM, "no memory for a layout of %zu parts", shape->count);
        nct_shape_retain(part.item);
        shape->before[shape->count] = shape->summary.size;
        shape->parts[shape->count++] = part;
    }
    note_holes(shape, &part, summary.low);
    add_summary(&shape->summary, &summary);
    return 0;
}

int nct_shape_create(struct nct_shape **shape)
{
    *shape = nct_os.realloc(NULL, sizeof **shape);
    if (!*shape)
        return nct_fail(-ENOMEM, "no memory for a layout");
    **shape = (struct nct_shape){.narrowest_hole = NCT_MAX_OFFSET, .references = 1};
    return 0;
}

int nct_shape_append_blocks(struct nct_shape *shape, int64_t offset, int64_t count, int64_t stride,
                            int64_t size)
{
    return append_part(shape, (struct nct_part){offset, count, stride, size, NULL});
}

int nct_shape_append(struct nct_shape *shape, int64_t offset, int64_t count, int64_t stride,
                     struct nct_shape *item)
{
    if (count != 1 || item->count > INLINE_PARTS)
        return append_part(shape,
                           (struct nct_part){offset, count, stride, item->summary.size, item});

    for (size_t i = 0; i < item->count; i++) {
        struct nct_part part = item->parts[i];
        if (!nct_add(part.offset, offset, &part.offset))
            return overflow();
        int err = append_part(shape, part);
        if (err != 0)
            return err;
    }
    return 0;
}

void nct_shape_finish(struct nct_shape *shape)
{
    fold_last(shape);
    if (shape->count > 0 && shape->count < shape->capacity)
        (void)resize(shape, shape->count); /* the larger arrays serve as well */
}

struct nct_shape *nct_shape_retain(struct nct_shape *shape)
{
    if (shape)
        atomic_fetch_add(&shape->references, 1);
    return shape;
}

void nct_shape_release(struct nct_shape *shape)
{
    if (!shape || atomic_fetch_sub(&shape->references, 1) > 1)
        return;
    for (size_t i = 0; i < shape->count; i++)
        nct_shape_release(shape->parts[i].item);
    free(shape->parts);
    free(shape->before);
    free(shape);
}

int nct_layout_repeat(struct nct_layout *layout, struct nct_shape *shape, int64_t origin,
                      int64_t extent, int64_t count)
{
    *layout = (struct nct_layout){0};
    if (count <= 0 || shape->summary.size <= 0)
        return 0;
    layout->root = (struct nct_part){origin, count, extent, shape->summary.size, shape};
    return simplify(&layout->root, &layout->summary);
}

int nct_layout_cover(struct nct_layout *layout, struct nct_shape *shape, int64_t origin,
                     int64_t extent, int64_t position, int64_t length)
{
    int64_t end, size = shape->summary.size;

    if (!nct_add(position, length, &end))
        return overflow();
    if (shape->summary.blocks == 1 && size == extent && in_range(origin)) /* no holes */
        return nct_layout_block(layout, origin + shape->summary.low, end);
    return nct_layout_repeat(layout, shape, origin, extent, size ? nct_divide_up(end, size) : 0);
}

int nct_layout_block(struct nct_layout *layout, int64_t offset, int64_t size)
{
    if (size <= 0) {
        *layout = (struct nct_layout){0};
        return 0;
    }
    if (!in_range(offset) || !in_range(size) || !in_range(offset + size))
        return overflow();
    layout->root = (struct nct_part){.offset = offset, .count = 1, .size = size};
    layout->summary =
        (struct nct_summary){size, 1, offset, offset + size, offset, offset, NCT_ASCENDING, 1};
    return 0;
}
