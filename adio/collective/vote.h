/*
 * The vote of a collective call, and the choice of its way.
 *
 * Invariant: all that decides a choice has been through a reduction, or is an agreed hint. So the
 * ranks choose alike, and the state here is the same on all of them.
 */
#ifndef NCT_ADIO_COLLECTIVE_VOTE_H
#define NCT_ADIO_COLLECTIVE_VOTE_H

#include "adio/collective/exchange.h"

/* How much is known of the storage. A container's data files are opened only if that matters. */
enum nct_survey { NCT_NOT_SURVEYED, NCT_GUESSED, NCT_SURVEYED };

enum nct_exchange_state { NCT_NO_EXCHANGE_YET, NCT_EXCHANGE_READY, NCT_EXCHANGE_IMPOSSIBLE };

struct nct_collective {
    int64_t hints_version; /* under which the rest holds */
    enum nct_survey survey;
    struct nct_terms terms;
    double gain; /* the seconds that exchanges have saved on a local file, or would have */
    enum nct_exchange_state state;
    struct nct_exchange exchange;
};

enum nct_ballot_flag {
    NCT_CANNOT_EXCHANGE = 1,
    NCT_MAY_SIEVE = 2,
    NCT_HOLDS_WRITES = 4,
    NCT_MUST_FLUSH = 8,
    NCT_IS_NOT_HELD = 16,
    NCT_IS_NOT_PACKED = 32,
    NCT_HAS_LARGER_TILES = 64, /* than the terms allow for */
};

/* The result has the sum of the demands, the latest stamp, and the flags of any rank. */
struct nct_ballot {
    struct nct_demand demand;
    uint64_t stamp;
    unsigned flags;
};

/* Collective. */
void nct_vote(struct nct_mpi_file *file, struct nct_ballot *ballot);

/* Whether earlier calls have shown that the ranks run alone, whatever they ask for. */
bool nct_is_always_alone(const struct nct_mpi_file *file, nct_direction direction);

/* Collective, under the mutex, for the result of a vote. It sets the exchange up if it is needed.
 */
enum nct_way nct_choose_way(struct nct_mpi_file *file, nct_direction direction,
                            const struct nct_ballot *result);

/* ---- pieces.c: for a store with tiles. Both are collective, and need the mutex. ---- */

/* Returns the bytes moved, or -errno. */
int64_t nct_run_in_pieces(struct nct_mpi_file *file, const struct nct_request *request,
                          const struct nct_ballot *result, enum nct_way *way);

/* Returns 0 or -errno. */
int nct_flush_held_pieces(struct nct_mpi_file *file);

#endif
