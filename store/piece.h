/* Pieces: what a request has within one chunk, as nested strides in a data file and in memory. */
#ifndef NCT_STORE_PIECE_H
#define NCT_STORE_PIECE_H

#include "nct/plan/plan.h"

enum {
    NCT_PIECE_LEVELS = 4,
    NCT_MOST_PIECES = 1 << 14, /* that are sorted or exchanged together */
};

struct nct_level {
    int64_t count, in_file, in_memory;
};

/* Its blocks ascend in the data file. It is flat, so that it can be sent to another rank. */
struct nct_piece {
    int64_t chunk; /* where that starts in the data file */
    int64_t offset, size;
    uintptr_t address;
    int64_t number; /* of its chunk, plus one, if the store wants to see the values; else 0 */
    int data_file, depth;
    int rank, order;                           /* for sorting */
    struct nct_level levels[NCT_PIECE_LEVELS]; /* the innermost first */
};

int64_t nct_piece_bytes(const struct nct_piece *piece);
int64_t nct_piece_end(const struct nct_piece *piece);

/* Whether its memory has no gaps, and the order of the file. */
bool nct_piece_is_packed(const struct nct_piece *piece);

static inline bool nct_same_chunk(const struct nct_piece *a, const struct nct_piece *b)
{
    return a->chunk == b->chunk && a->data_file == b->data_file;
}

/* The first piece from this one on that lies in another chunk. */
int nct_pieces_next_chunk(const struct nct_piece *pieces, int count, int first);

/* By rank if asked, and then by chunk. Those of one chunk keep their order. */
void nct_pieces_sort(struct nct_piece *pieces, int count, bool by_rank);

/* Adds a level around a block and its levels, or widens the outermost one. */
void nct_levels_add(struct nct_level *levels, int *depth, int64_t *size, struct nct_level level);

/* From now on its memory is these bytes, with no gaps. */
void nct_piece_move_to(struct nct_piece *piece, char *packed);

/* Both copy from the piece's memory for a write, and to it for a read. */
void nct_piece_copy_packed(const struct nct_piece *piece, nct_direction direction, char *packed);
void nct_piece_copy_spread(const struct nct_piece *piece, nct_direction direction,
                           char *as_in_file);

/* Copies the memory of these pieces, one after the other and with no gaps. */
void nct_pieces_pack(const struct nct_piece *first, const struct nct_piece *end, char *packed);

static inline void nct_mark_block(char *marks, int64_t size)
{
    __extension__ static const char ones[64] = {[0 ... 63] = 1};

    if (size <= (int64_t)sizeof ones)
        nct_copy_block(marks, (const char *)ones, size);
    else
        memset(marks, 1, (size_t)size);
}

/* Sets each byte to 1 that they have in the data file. The marks start at `origin` there. */
void nct_pieces_mark(const struct nct_piece *first, const struct nct_piece *end, char *marks,
                     int64_t origin);

/* Takes the pieces of a request, one by one. It returns 0 to go on, or -errno. */
struct nct_sink {
    int (*take)(void *context, const struct nct_piece *piece);
    void *context;
};

/* Moves pieces, which it may sort. Pieces of a write that overlap take effect in their order. */
struct nct_mover {
    int (*move)(void *context, nct_direction direction, struct nct_piece *pieces, int count);
    void *context;
};

/* Collects pieces, and has them moved whenever there are many. */
struct nct_piece_queue {
    struct nct_mover mover;
    nct_direction direction;
    struct nct_piece *pieces;
    int count, capacity;
};

/* The function of a sink. */
int nct_piece_queue_add(void *queue, const struct nct_piece *piece);

/* Moves the rest, unless `result` is -errno, and frees the queue. Returns `result` or -errno. */
int64_t nct_piece_queue_end(struct nct_piece_queue *queue, int64_t result);

static inline int64_t nct_request_end(const struct nct_request *request)
{
    int64_t start, end;

    nct_layout_span(request->file, request->position, request->length, &start, &end);
    return end;
}

#endif
