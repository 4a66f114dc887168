/*
 * Held writes, as ranges of the file with their bytes, and the one request that stores them all.
 *
 * They lie in one arena: the data fills it from the front, in the order of the writes, and the
 * extents from the back. Invariants:
 *  - nct_extents_used never passes `capacity`.
 *  - While there are extents, [start, end) covers them all.
 */
#ifndef NCT_STORE_HOLD_EXTENTS_H
#define NCT_STORE_HOLD_EXTENTS_H

#include "nct/plan/plan.h"

enum { NCT_EXTENT_COST = 128 };

struct nct_extent {
    int64_t offset, size;
    int64_t at; /* in the data, where a later write lies further on */
};

struct nct_extent_list {
    char *arena;
    int64_t capacity, data_size, count;
    int64_t start, end;
    bool is_unordered; /* some extent starts before the end of an earlier one */
};

/* The request, and what it points to. */
struct nct_held_request {
    struct nct_request request;
    struct nct_layout in_file, in_memory;
    struct nct_shape *file_shape, *memory_shape;
};

/* The data, and for each extent also its parts of the request. */
static inline int64_t nct_extents_used(const struct nct_extent_list *extents)
{
    return extents->data_size + extents->count * NCT_EXTENT_COST;
}

/* Only while there are no extents. A capacity of 0 frees the arena. Returns 0 or -ENOMEM. */
int nct_extents_resize(struct nct_extent_list *extents, int64_t capacity);

/* At most, of a request that ascends. */
int64_t nct_extents_room_for(const struct nct_request *request);

/* There must be that room. */
void nct_extents_add(struct nct_extent_list *extents, const struct nct_request *request);
void nct_extents_clear(struct nct_extent_list *extents);

/* Where writes overlap, the request has the latest. Returns 0 or -ENOMEM; free it either way. */
int nct_extents_request(struct nct_extent_list *extents, struct nct_held_request *held);
void nct_held_request_free(struct nct_held_request *held);

#endif
