/*
 * A buffer that is read ahead of a series of small calls: a range of the file, or just the blocks
 * of a series with a constant stride. Its owner must drop it whenever others' writes become due.
 */
#ifndef NCT_STORE_HOLD_AHEAD_H
#define NCT_STORE_HOLD_AHEAD_H

#include "nct/move/series.h"

struct nct_ahead {
    char *bytes;
    int64_t capacity;
    struct nct_run run; /* what it was filled from; a count of 0 if it is empty */
    int64_t size;       /* of that, the bytes that the file had */
    int64_t valid_from; /* this open has written before it */
    int64_t hits;       /* since it was filled */
    int64_t wanted;     /* the size of the latest filling, which grows while the series lasts */
    struct nct_series series;
    struct nct_backoff backoff;
};

/* Both are for a read that ascends within [start, end). The first returns whether it has served it.
 */
bool nct_ahead_serve(struct nct_ahead *ahead, const struct nct_request *request, int64_t start,
                     int64_t end);

/* Empties the buffer, and sets `run` to what should fill it. Returns false if nothing should. */
bool nct_ahead_plan(struct nct_ahead *ahead, int64_t start, int64_t end, int64_t most);

void nct_ahead_note_write(struct nct_ahead *ahead, int64_t start, int64_t end);

static inline void nct_ahead_drop(struct nct_ahead *ahead)
{
    ahead->size = 0;
}

#endif
