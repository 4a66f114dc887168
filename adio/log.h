/* Collective calls on a compressed container. */
#ifndef NCT_ADIO_LOG_H
#define NCT_ADIO_LOG_H

#include "adio/access.h"

/* As nct_mpi_run_together, once this rank's earlier calls have ended. */
int nct_mpi_run_in_step(struct nct_mpi_file *file, nct_direction direction,
                        const struct nct_mpi_access *access, int64_t *moved);

#endif
