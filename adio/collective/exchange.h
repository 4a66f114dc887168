/*
 * The exchange: the ranks move each other's bytes, window by window.
 *
 * In a round, each rank packs its part of the lowest window that any has left into its outbox. An
 * owner takes the segments of its own node straight from the outboxes. For each owner elsewhere,
 * one rank of the node, its agent, sends all of the node's segments together. A window takes more
 * than one round only if an outbox fills up.
 *
 * Invariants:
 *  - Every rank makes the same collective calls, whatever has failed on it. An error is noted, the
 *    next reduction ends the exchange, and all ranks then return it.
 *  - A rank changes its outbox only after a meeting that shows that nobody is using it.
 *  - Memory is fixed when the exchange is set up, and no rank holds two messages at a time.
 *  - No rank returns before all owners have moved their tiles.
 */
#ifndef NCT_ADIO_COLLECTIVE_EXCHANGE_H
#define NCT_ADIO_COLLECTIVE_EXCHANGE_H

#include "adio/collective/nodes.h"
#include "adio/collective/tile.h"
#include "adio/file/access.h"

struct nct_exchange {
    struct nct_mpi_file *file;
    struct nct_nodes nodes;
    struct nct_tiling tiling;
    struct nct_tile tile;

    /* Only across nodes. */
    char *inbox, *reply;     /* an owner's */
    MPI_Request *requests;   /* an agent's */
    MPI_Aint *block_offsets; /* of one message, in the node's memory */
    int *block_sizes;
    int request_count;

    int err; /* this rank's first */
    char cause[NCT_MESSAGE_SIZE];
};

/* Collective. Returns 0 or -errno, the same on all ranks. Free it even after an error. */
int nct_exchange_init(struct nct_exchange *exchange, struct nct_mpi_file *file,
                      const struct nct_terms *terms);

/* It leaves all zeros, so it may come again. */
void nct_exchange_free(struct nct_exchange *exchange);

static inline bool nct_exchange_is_owner(const struct nct_exchange *exchange)
{
    return exchange->nodes.seat < exchange->tiling.owners;
}

/* Collective, under the file's mutex. `start` is an offset that no rank's request lies before; or
 * -1, and the ranks meet to find it. Returns 0 or -errno, the same on all ranks. */
int nct_exchange_run(struct nct_exchange *exchange, struct nct_source *source, int64_t start);

/*
 * A small write can be packed before its vote, which then serves as the meeting of its only round.
 * The first returns whether all of the request is in the outbox. If that is so on all ranks, and
 * in one window, the second takes the place of nct_exchange_run.
 */
bool nct_exchange_pack_ahead(struct nct_exchange *exchange, const struct nct_request *request);
int nct_exchange_write_packed(struct nct_exchange *exchange, int64_t window);

/* ---- messages.c: a step of a round, for the owners on other nodes ---- */

/* Collective. Brings each owner the segments of other nodes. Returns how many messages it got. */
int nct_exchange_deliver(struct nct_exchange *exchange, enum nct_tile_step step);

/* Collective. Asks for the data of a read, and answers that many messages. */
void nct_exchange_fetch(struct nct_exchange *exchange, int messages);

#endif
