/*
 * What a container with chunked_dist has on top. Its data files keep no logical order, so its size
 * is that of a sparse file of its own. Functions return 0 or -errno, unless they say otherwise.
 */
#ifndef NCT_STORE_ARRAY_ARRAY_H
#define NCT_STORE_ARRAY_ARRAY_H

#include "nct/move/file.h"
#include "store/piece.h"

#define NCT_ARRAY_NAME "nct-array"
#define NCT_LENGTH_NAME "nct-length"

struct nct_container;

struct nct_length {
    struct nct_descriptor descriptor;
    int64_t known; /* the file is at least this long; -1 until it has been asked */
    int64_t extensions;
    bool unsynced;
};

/* Writes that wait in memory: their pieces fill the arena from the front, their data from the back.
 */
struct nct_hold {
    struct nct_piece *pieces;
    int count;
    int64_t capacity, data;
    int64_t start, end; /* in the logical file, if there are pieces */
    int64_t slab;       /* of the latest write */
};

struct nct_chunked {
    struct nct_array array;
    struct nct_length length;
    struct nct_hold hold;
};

/* Moves pieces, which it may sort. Pieces of a write that overlap take effect in their order. */
struct nct_mover {
    int (*move)(void *context, nct_direction direction, struct nct_piece *pieces, int count);
    void *context;
};

/* ---- chunked.c ---- */

int nct_chunked_create(int directory);
int nct_chunked_open(struct nct_container *container);
int nct_chunked_close(struct nct_container *container);

/* Learns the array, if it is not known and another process has chosen it. */
int nct_chunked_look(struct nct_container *container);

/*
 * Chooses the array, unless it is known. What the file holds by then stays in the prefix. Where
 * there are no locks, it does nothing unless no other process can have the container open.
 */
struct nct_array_choice {
    const struct nct_array_params *params;
    const struct nct_settings *settings; /* which need not be in force yet */
    int ranks;
    bool alone;
};
int nct_chunked_choose(struct nct_container *container, const struct nct_array_choice *choice);

/* As nct_file_transfer, for a request that has been checked. */
int64_t nct_chunked_transfer(struct nct_container *container, const struct nct_request *request);

/* The same through a mover, for a known array. It leaves the hold and the length to the caller. */
int64_t nct_chunked_move(struct nct_container *container, const struct nct_request *request,
                         struct nct_mover mover);

/* The logical size with what is held. It may be lower than the truth, but not than `wanted`. */
int64_t nct_chunked_size(struct nct_container *container, int64_t wanted);

/* Zeroes what a data file has of the slab in which a smaller size ends, past that size. */
int nct_chunked_clear_tail(struct nct_container *container, int data_file, int64_t size);

/* ---- assembly.c ---- */

/* The mover of a process alone. Its context is the container. */
int nct_pieces_move(void *container, nct_direction direction, struct nct_piece *pieces, int count);

/* ---- length.c ---- */

int64_t nct_length_get(struct nct_container *container, int64_t wanted);
int nct_length_extend(struct nct_container *container, int64_t end);
int nct_length_set(struct nct_length *length, int64_t size);
int nct_length_sync(struct nct_length *length);
int nct_length_close(struct nct_length *length);

/* ---- hold.c ---- */

bool nct_hold_takes(const struct nct_container *container, const struct nct_request *request);
bool nct_hold_must_go_first(const struct nct_container *container,
                            const struct nct_request *request);
int nct_hold_put(struct nct_container *container, const struct nct_request *request);

/* After a failure, all is still held. */
int nct_hold_flush(struct nct_container *container);

/* For a caller that has moved the pieces, and extended the file. */
void nct_hold_clear(struct nct_hold *hold);

#endif
