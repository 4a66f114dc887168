/* The cursor walks a layout, in a file or in memory, as runs of equal blocks. */
#ifndef NCT_CURSOR_H
#define NCT_CURSOR_H

#include "nct/shape.h"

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
    if (blocks == cursor->run.count) {
        nct_cursor_next_run(cursor);
    } else {
        cursor->run.count -= blocks;
        cursor->run.offset += blocks * cursor->run.stride;
    }
}

/* Moves past at most one whole block. */
void nct_cursor_skip_bytes(struct nct_cursor *cursor, int64_t bytes);

/* Where data byte `position` lies. */
int64_t nct_layout_locate(const struct nct_layout *layout, int64_t position);

/* A range [start, end) that holds those data bytes: the smallest, if the layout ascends. */
void nct_layout_span(const struct nct_layout *layout, int64_t position, int64_t length,
                     int64_t *start, int64_t *end);

#endif
