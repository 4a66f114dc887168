/*
 * Collective calls: who moves which bytes. The ranks vote on what they ask for, and all draw the
 * same way from the result: each alone, through the node's shared memory, or across nodes.
 *
 * A call that runs alone fails only on the rank that meets the error. In an exchange, all fail.
 */
#ifndef NCT_ADIO_COLLECTIVE_COLLECTIVE_H
#define NCT_ADIO_COLLECTIVE_COLLECTIVE_H

#include "adio/file/access.h"

/* The state of an open file. The first returns NULL if there is no memory, which the second takes.
 */
struct nct_collective *nct_collective_new(void);
void nct_collective_free(struct nct_collective *collective);

/*
 * Collective. Returns an MPI error class. A rank whose call is bad takes part with an empty
 * request.
 */
int nct_collective_run(struct nct_mpi_file *file, const struct nct_request *request,
                       int64_t *moved);

/* Collective if the ranks may hold writes together. Whatever it cannot store stays held. */
void nct_collective_flush(struct nct_mpi_file *file);

#endif
