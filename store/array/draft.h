/*
 * A change to the map, as it is being worked out. It takes only ranges that are blank, so no byte
 * of the file changes with it.
 *
 * Functions return 1 if they have done it, 0 if they cannot, or -errno.
 */
#ifndef NCT_STORE_ARRAY_DRAFT_H
#define NCT_STORE_ARRAY_DRAFT_H

#include "store/array/array.h"

struct nct_draft {
    struct nct_array_store *self;
    struct nct_map map; /* in no order; a region that ends at its start is gone */
    int capacity;
    bool has_changed;
};

/* Returns 0 or -ENOMEM. Free its map even after an error. */
int nct_draft_start(struct nct_draft *draft, struct nct_array_store *self, int more_arrays);

/*
 * Adds a region: an array, or the fields of a record. It ends or removes those in its way. If the
 * array is a guess, it repeats as often as there is room.
 */
int nct_draft_add(struct nct_draft *draft, const struct nct_array_spec *specs, int count);

/* Moves the end of the last array: down to that of a slab, or up to NCT_ENDLESS. */
int nct_draft_move_end(struct nct_draft *draft, int64_t end);

/* Returns 0 or -errno. */
int nct_draft_store(struct nct_draft *draft);

#endif
