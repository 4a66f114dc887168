/*
 * An owner's tile: an image of its strips in one window, with a mark on each byte that some rank
 * has given or wants. Only marked bytes move, so the tile is an ordinary strided request to the
 * store, under the same rules for holes and locks as any other.
 *
 * Invariant: all marks lie in [low, high), and between windows there are none.
 */
#ifndef NCT_ADIO_COLLECTIVE_TILE_H
#define NCT_ADIO_COLLECTIVE_TILE_H

#include "adio/collective/outbox.h"
#include "store/store.h"

struct nct_tile {
    char *bytes, *marks; /* NULL on a rank that owns nothing */
    int64_t low, high;
};

/* Returns 0 or -ENOMEM. Free it even after an error. */
int nct_tile_init(struct nct_tile *tile, const struct nct_tiling *tiling);
void nct_tile_free(struct nct_tile *tile);

enum nct_tile_step {
    NCT_TILE_TAKE, /* a segment's data, and mark it */
    NCT_TILE_MARK,
    NCT_TILE_GIVE /* the segment its data */
};

/* `segment` is followed by its description. */
void nct_tile_apply(struct nct_tile *tile, enum nct_tile_step step, const char *segment,
                    char *data);

/* One owner's tile in one window, on its way to or from a store. */
struct nct_tile_move {
    struct nct_store *store;
    const struct nct_tiling *tiling;
    nct_direction direction;
    int owner;
    int64_t window;
    int64_t *limit;                /* a read lowers it to the first byte that the file lacks */
    struct nct_stats *corrections; /* since the store counts the tile as a call of the program */
};

/* Moves the marked bytes, and clears the marks. Returns 0 or -errno. */
int nct_tile_move(struct nct_tile *tile, const struct nct_tile_move *move);

void nct_tile_clear(struct nct_tile *tile);

#endif
