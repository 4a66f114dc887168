/*
 * A cursor is a stack of frames, one for each level of nesting, from the layout's root down to a
 * part of plain blocks.
 *
 * Invariants, until the end is reached:
 * - The part of `frames[depth]` has plain blocks, and the parts of the frames above it have shapes.
 *   Deeper frames are unused, and are not copied.
 * - `run` holds at least one byte, and none past the length that was asked for. A block that is cut
 *   at either end is a run of its own.
 * - The bytes of `run` and the `left` bytes after it are all that is still to come. The layout
 *   holds them, so a step never has to check for the layout's end.
 */
#include "nct/shape/cursor.h"

/* The last part that starts at or before data byte `position`. */
static size_t find_part(const struct nct_shape *shape, int64_t position)
{
    const int64_t *first = shape->before;

    /* The search has no branch on the data, which would be mispredicted half the time. */
    for (size_t count = shape->count; count > 1; count -= count / 2) {
        __builtin_prefetch(first + count / 4);
        __builtin_prefetch(first + count / 2 + count / 4);
        first += first[count / 2] <= position ? count / 2 : 0;
    }
    return (size_t)(first - shape->before);
}

static struct nct_frame *enter_item(struct nct_frame *frame, size_t part_index)
{
    const struct nct_part *part = frame->part;

    frame[1] = (struct nct_frame){
        .part = part->item->parts + part_index,
        .end = part->item->parts + part->item->count,
        .base = frame->base + part->offset + frame->index * part->stride,
    };
    return frame + 1;
}

static void load_part(struct nct_cursor *cursor, const struct nct_frame *frame)
{
    const struct nct_part *part = frame->part;

    cursor->depth = (int)(frame - cursor->frames);
    cursor->rest =
        (struct nct_run){frame->base + part->offset, part->size, part->stride, part->count};
}

/* This is called only while bytes are left, so there is always a next part. */
static void next_part(struct nct_cursor *cursor)
{
    struct nct_frame *frame = &cursor->frames[cursor->depth];

    while (++frame->part == frame->end) {
        nct_assert(frame > cursor->frames);
        frame--;
        if (++frame->index < frame->part->count)
            break;
        frame->index = 0;
    }
    while (frame->part->item)
        frame = enter_item(frame, 0);
    load_part(cursor, frame);
}

static void drop_blocks(struct nct_run *run, int64_t blocks)
{
    run->count -= blocks;
    if (run->count > 0)
        run->offset += blocks * run->stride;
}

void nct_cursor_next_run(struct nct_cursor *cursor)
{
    struct nct_run *run = &cursor->run;

    if (cursor->left == 0) {
        run->count = 0;
        return;
    }
    if (cursor->rest.count == 0)
        next_part(cursor);

    *run = cursor->rest;
    if (run->size > cursor->left) {
        run->size = cursor->left;
        run->count = 1;
    } else if (run->size * run->count > cursor->left) {
        run->count = cursor->left / run->size;
    }
    cursor->left -= run->size * run->count;
    drop_blocks(&cursor->rest, run->count);
}

void nct_cursor_skip_bytes(struct nct_cursor *cursor, int64_t bytes)
{
    struct nct_run *run = &cursor->run;

    nct_assert(run->count > 0 && bytes >= 0 && bytes <= run->size);
    if (bytes == run->size) {
        nct_cursor_skip_blocks(cursor, 1);
        return;
    }
    if (run->count > 1) { /* what is left of this block becomes a run of its own */
        cursor->rest.offset = run->offset + run->stride;
        cursor->rest.count += run->count - 1;
        cursor->left += (run->count - 1) * run->size;
        run->count = 1;
    }
    run->offset += bytes;
    run->size -= bytes;
}

void nct_cursor_start(struct nct_cursor *cursor, const struct nct_layout *layout, int64_t position,
                      int64_t length)
{
    struct nct_frame *frame = cursor->frames;

    *frame = (struct nct_frame){.part = &layout->root, .end = &layout->root + 1};
    cursor->run = cursor->rest = (struct nct_run){0};
    cursor->depth = 0;
    cursor->left = 0;
    if (length == 0)
        return;

    nct_assert(position >= 0 && length > 0 && length <= layout->summary.size - position);
    while (frame->part->item) {
        const struct nct_shape *item = frame->part->item;
        frame->index = position / frame->part->size;
        position %= frame->part->size;
        size_t part_index = find_part(item, position);
        position -= item->before[part_index];
        frame = enter_item(frame, part_index);
    }
    load_part(cursor, frame);
    drop_blocks(&cursor->rest, position / cursor->rest.size);
    position %= cursor->rest.size;

    cursor->left = position + length;
    nct_cursor_next_run(cursor);
    if (position > 0)
        nct_cursor_skip_bytes(cursor, position);
}

void nct_cursor_copy(struct nct_cursor *to, const struct nct_cursor *from)
{
    memcpy(to, from, offsetof(struct nct_cursor, frames) + (from->depth + 1) * sizeof *to->frames);
}

int64_t nct_layout_locate(const struct nct_layout *layout, int64_t position)
{
    struct nct_cursor cursor;

    nct_cursor_start(&cursor, layout, position, 1);
    return cursor.run.offset;
}

void nct_layout_span(const struct nct_layout *layout, int64_t position, int64_t length,
                     int64_t *start, int64_t *end)
{
    if (nct_is_lone_block(&layout->root)) {
        *start = layout->root.offset + position;
        *end = *start + length;
    } else if (layout->summary.order == NCT_ASCENDING) {
        *start = nct_layout_locate(layout, position);
        *end = nct_layout_locate(layout, position + length - 1) + 1;
    } else {
        *start = layout->summary.low;
        *end = layout->summary.high;
    }
}
