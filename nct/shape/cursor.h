/* The cursor walks a layout, in a file or in memory, as runs of equal blocks. */
#ifndef NCT_SHAPE_CURSOR_H
#define NCT_SHAPE_CURSOR_H

#include "nct/shape/shape.h"

struct nct_run {
    int64_t offset; /* of the first block */
    int64_t size;   /* of each block */
    int64_t stride;
    int64_t count;
};

struct nct_frame {
    const struct nct_part *part, *end;
    int64_t index; /* of the current item, in a part whose items are shapes */
    int64_t base;  /* what the part's offset counts from */
};

struct nct_cursor {
    struct nct_run run;  /* what comes next; a count of 0 marks the end */
    struct nct_run rest; /* the blocks of the current part that follow `run` */
    int64_t left;        /* bytes to come after `run` */
    int depth;
    struct nct_frame frames[NCT_MAX_DEPTH];
};

/*
 * Starts at data byte `position`, to end `length` bytes later, in O(log n). The layout must hold
 * those bytes, and outlive the cursor.
 */
void nct_cursor_start(struct nct_cursor *cursor, const struct nct_layout *layout, int64_t position,
                      int64_t length);
void nct_cursor_copy(struct nct_cursor *to, const struct nct_cursor *from);

/* Moves to the next run, dropping what is left of this one. */
void nct_cursor_next_run(struct nct_cursor *cursor);

/* Moves past at most the whole run. */
static inline void nct_cursor_skip_blocks(struct nct_cursor *cursor, int64_t blocks)
{
    nct_assert(blocks >= 0 && blocks <= cursor->run.count);
    if (blocks == cursor->run.count) {
        nct_cursor_next_run(cursor);
    } else {
        cursor->run.count -= blocks;
        cursor->run.offset += blocks * cursor->run.stride;
    }
}

static inline int64_t nct_run_end(const struct nct_run *run)
{
    return run->offset + (run->count - 1) * run->stride + run->size;
}

static inline bool nct_is_lone_block(const struct nct_part *part)
{
    return part->count == 1 && !part->item;
}

/*
 * An irregular list has a part for each block, or for a few that happen to be alike. A plain loop
 * over such short parts is several times quicker than a run for each. The first is the current run;
 * they end early at a part that is not short.
 */
struct nct_short_parts {
    const struct nct_part *first, *end;
    int64_t base; /* what their offsets count from */
    int64_t left; /* bytes that the cursor has yet to pass */
};

static inline bool nct_is_short_part(const struct nct_part *part)
{
    return !part->item && (part->count == 1 || (part->count <= 4 && part->stride > part->size));
}

/* From the first byte of a short part to its end. */
static inline int64_t nct_short_part_span(const struct nct_part *part)
{
    return (part->count - 1) * part->stride + part->size;
}

static inline struct nct_short_parts nct_cursor_short_parts(const struct nct_cursor *cursor)
{
    const struct nct_frame *frame = &cursor->frames[cursor->depth];
    const struct nct_run *run = &cursor->run;
    bool whole = run->count == frame->part->count && run->size == frame->part->size;

    return (struct nct_short_parts){frame->part, whole ? frame->end : frame->part, frame->base,
                                    run->size * run->count + cursor->left};
}

/* Moves past those before `next`, which hold `bytes`. */
static inline void nct_cursor_skip_parts(struct nct_cursor *cursor, const struct nct_part *next,
                                         int64_t bytes)
{
    if (bytes == 0)
        return;
    cursor->frames[cursor->depth].part = next - 1;
    cursor->left -= bytes - cursor->run.size * cursor->run.count;
    nct_cursor_next_run(cursor);
}

/* Moves past at most one whole block. */
void nct_cursor_skip_bytes(struct nct_cursor *cursor, int64_t bytes);

/*
 * Takes the next blocks, or part of one: from 1 to `most` bytes, all before offset `limit`. They do
 * not overlap, and those that touch come as one.
 */
static inline struct nct_run nct_cursor_take(struct nct_cursor *cursor, int64_t most, int64_t limit)
{
    struct nct_run run = cursor->run;
    int64_t size = nct_min(run.size, nct_min(most, limit - run.offset));

    if (size < run.size) {
        nct_cursor_skip_bytes(cursor, size);
        return (struct nct_run){run.offset, size, size, 1};
    }
    if (run.count > 1 && run.stride >= size)
        run.count =
            nct_min(nct_min(run.count, most / size), (limit - run.offset - size) / run.stride + 1);
    else
        run.count = 1;
    nct_cursor_skip_blocks(cursor, run.count);
    if (run.count == 1 || run.stride == size)
        return (struct nct_run){run.offset, size * run.count, size * run.count, 1};
    return run;
}

/* Where data byte `position` lies. */
int64_t nct_layout_locate(const struct nct_layout *layout, int64_t position);

/* A range [start, end) that holds those data bytes: the smallest, if the layout ascends. */
void nct_layout_span(const struct nct_layout *layout, int64_t position, int64_t length,
                     int64_t *start, int64_t *end);

#endif
