/* A compressed container as an MPI file: its writers, and its collective calls. */
#ifndef NCT_ADIO_COLLECTIVE_ORDERING_H
#define NCT_ADIO_COLLECTIVE_ORDERING_H

#include "adio/file/access.h"

/* As nct_mpi_run_together, once this rank's earlier calls have ended. */
int nct_mpi_run_in_step(struct nct_mpi_file *file, nct_direction direction,
                        const struct nct_mpi_access *access, int64_t *moved);

/* For each rank of an open for writing. Returns 0 or -errno. */
int nct_mpi_join_writers(const struct nct_mpi_file *file);

#endif
