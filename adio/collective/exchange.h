/*
 * Aggregation in space: a mover with which one rank moves each chunk for all that touch it.
 *
 * The ranks describe their pieces to a rank that the chunk's place determines. If they all come
 * from one rank, that one moves them itself. Otherwise their data passes through the first.
 */
#ifndef NCT_ADIO_COLLECTIVE_EXCHANGE_H
#define NCT_ADIO_COLLECTIVE_EXCHANGE_H

#include "adio/file/file.h"

struct nct_exchange {
    struct nct_mpi_file *file;
    struct nct_store *tiles; /* the layer of its store that has them */
    const struct nct_tile_ops *ops;
    nct_direction direction;
    int *numbers; /* several for each rank */
    MPI_Request *requests;
    MPI_Datatype piece_type;
    int err; /* this rank's first; it still takes part in all that follows */
    char cause[NCT_MESSAGE_SIZE];
};

/* Returns 0 or -ENOMEM. Only if it succeeds on all ranks may they move pieces. */
int nct_exchange_start(struct nct_exchange *exchange, struct nct_mpi_file *file,
                       nct_direction direction);
void nct_exchange_free(struct nct_exchange *exchange);

/* The mover's function, which ranks may call any number of times. Errors wait for the finish. */
int nct_exchange_move(void *exchange, nct_direction direction, struct nct_piece *pieces, int count);

/*
 * Collective. Serves the other ranks until all have come, and makes the file as long as the
 * largest `end`. Returns 0, or the -errno of the first rank that has failed.
 */
int nct_exchange_finish(struct nct_exchange *exchange, int err, int64_t end);

#endif
