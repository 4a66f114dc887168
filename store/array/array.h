/*
 * The array store: what a container with chunked_dist has on top of its data files or its log.
 *
 * Invariants:
 *  - The array is chosen once, and never changes. Until then all bytes lie in the flat prefix, and
 *    the array later starts past all of them.
 *  - The data files keep no logical order, so the size is that of a sparse file of its own. A write
 *    raises it only after its chunks are written.
 *  - The bytes of a chunk that lie past the size are zeros, so that a file that grows shows zeros.
 *
 * Functions return 0 or -errno, unless they say otherwise.
 */
#ifndef NCT_STORE_ARRAY_ARRAY_H
#define NCT_STORE_ARRAY_ARRAY_H

#include "store/array/geometry.h"
#include "store/container/container.h"

#define NCT_ARRAY_NAME "nct-array"
#define NCT_LENGTH_NAME "nct-length"

/* The file whose size is that of the store; see length.c. */
struct nct_length {
    struct nct_descriptor descriptor;
    int64_t known; /* the file is at least this long; -1 until it has been asked */
    int64_t extensions;
    bool unsynced;
};

struct nct_array_store {
    struct nct_store store;
    struct nct_container *container;
    struct nct_array array;
    struct nct_length length;
};

/* Adds its files to the directory of a new container. */
int nct_array_store_create(int directory);

/* Lays the array on the stack, which must be closed even after an error. */
int nct_array_store_open(struct nct_store **top);

/* ---- Its operations, in assembly.c, length.c and inspect.c ---- */

int nct_pieces_move(void *store, nct_direction direction, struct nct_piece *pieces, int count);
int64_t nct_length_get(struct nct_store *store, int64_t wanted);
int nct_length_extend(struct nct_store *store, int64_t end);
int nct_length_sync(struct nct_store *store);
int nct_length_close(struct nct_length *length);
int nct_array_show(struct nct_store *store, enum nct_topic topic, const struct nct_output *output);
int nct_array_locate(struct nct_store *store, int64_t offset, int64_t end,
                     const struct nct_output *output);
int nct_array_locate_slice(struct nct_store *store, const char *slice,
                           const struct nct_output *output);

#endif
