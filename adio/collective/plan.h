/*
 * The planner of collective calls: whether the ranks run alone, and otherwise which rank owns which
 * bytes. It uses no MPI and does no I/O, so a test can plan for any number of ranks.
 *
 * The file is cut into strips, which go to the owners in turn. A window gives each owner the same
 * number of strips, and those are its tile. So a strip has the same owner in every call, and with a
 * strip for each stripe, a storage target always hears from the same owners.
 */
#ifndef NCT_ADIO_COLLECTIVE_PLAN_H
#define NCT_ADIO_COLLECTIVE_PLAN_H

#include "store/piece.h"

enum nct_way { NCT_ALONE, NCT_IN_NODE, NCT_ACROSS_NODES, NCT_WAYS };

enum { NCT_MOST_STRIPS = 64 }; /* in a tile */

/* What some ranks ask for in one call. All zeros is nothing. */
struct nct_demand {
    double ranks, bytes, blocks;
    double spans;       /* the sum of the ranges that the ranks cover */
    int64_t start, end; /* of the range that they cover together */
};

struct nct_demand nct_demand_of_request(const struct nct_request *request);
struct nct_demand nct_demand_of_pieces(const struct nct_piece *pieces, int count, int data_files);
void nct_demand_add(struct nct_demand *sum, const struct nct_demand *more);

/* Unless the ranks overlap, which only the exchange can tell. */
static inline bool nct_demand_fills_range(const struct nct_demand *demand)
{
    return demand->bytes >= (double)(demand->end - demand->start);
}

/* What the storage costs and likes. All are doubles, of which the ranks take the largest. */
struct nct_terms {
    double request[2], byte[2];  /* in seconds, by direction */
    double misalignment;         /* seconds for each end of a write that is off a block boundary */
    double stripe_size, targets; /* or 0 */
    double chunk_size;           /* of a store with tiles, whose targets are its data files; or 0 */
    double is_remote;
    double locks_extents; /* clients that write the same stripe take a lock from each other */
};

struct nct_tiling {
    int64_t strip_size;
    int strips, owners;
    int width;         /* data files that pieces name, whose strips alternate; else 1 */
    int64_t tile_size; /* with room for a chunk that starts in the last strip */
};

/* The hints are cb_buffer_size and cb_nodes, or 0. */
struct nct_tiling nct_tiling_make(const struct nct_terms *terms, int ranks, int nodes,
                                  int64_t hinted_size, int64_t hinted_owners);

/* Whether the ranks should move each other's bytes. */
bool nct_exchange_pays(const struct nct_demand *demand, const struct nct_terms *terms,
                       const struct nct_tiling *tiling, nct_direction direction, bool may_sieve);

/* The seconds that it would save a write to an ordinary local file; not above 0 if it does not pay.
 */
double nct_local_exchange_gain(const struct nct_demand *demand);

static inline int64_t nct_strip_at(const struct nct_tiling *tiling, int data_file, int64_t offset)
{
    return offset / tiling->strip_size * tiling->width + data_file;
}

static inline int64_t nct_strip_offset(const struct nct_tiling *tiling, int64_t strip)
{
    return strip / tiling->width * tiling->strip_size;
}

static inline int nct_strip_owner(const struct nct_tiling *tiling, int64_t strip)
{
    return (int)(strip % tiling->owners);
}

static inline int64_t nct_strip_window(const struct nct_tiling *tiling, int64_t strip)
{
    return strip / tiling->owners / tiling->strips;
}

/* For a file that is not cut into pieces. */
static inline int64_t nct_window_at(const struct nct_tiling *tiling, int64_t offset)
{
    return nct_strip_window(tiling, nct_strip_at(tiling, 0, offset));
}

/* Where a strip starts in its owner's tile. */
static inline int64_t nct_strip_place(const struct nct_tiling *tiling, int64_t strip)
{
    return strip / tiling->owners % tiling->strips * tiling->strip_size;
}

/* Which of a node's ranks sends that node's bytes to an owner on another node. Each row of owners
 * is shifted by one, since those that a block of an array reaches lie evenly apart. */
static inline int nct_agent_of(int owner, int ranks_in_node)
{
    return (owner + owner / ranks_in_node) % ranks_in_node;
}

#endif
