/* Collective calls: who moves which bytes. Functions return an MPI error class. */
#ifndef NCT_ADIO_COLLECTIVE_COLLECTIVE_H
#define NCT_ADIO_COLLECTIVE_COLLECTIVE_H

#include "adio/file/access.h"

/* ---- two_phase.c: a flat store, on which the MPI's two-phase code may do the work ---- */

enum nct_two_phase nct_mpi_hinted_two_phase(const struct nct_mpi_file *file,
                                            nct_direction direction);

/* It is the same on all ranks. */
bool nct_mpi_may_use_two_phase(const struct nct_mpi_file *file, nct_direction direction,
                               enum nct_two_phase policy);

/*
 * Collective, if the above holds. Whether all ranks should hand this call to the MPI's
 * two-phase code, which they do only if all are `able`. If not, each runs it alone.
 */
bool nct_mpi_choose_two_phase(struct nct_mpi_file *file, struct nct_mpi_access *access,
                              enum nct_two_phase policy, bool able);

/*
 * For all ranks to call before a two-phase write. ROMIO puts back the holes that it has read, and
 * past the end of the file those would be stale memory, so the last byte is written first.
 */
int nct_mpi_extend_file(struct nct_mpi_file *file, const struct nct_mpi_access *access);

/* Moves plain bytes, whatever the view, for the MPI's own code. Past the end it reads zeros. */
int nct_mpi_move_bytes(struct nct_mpi_file *file, nct_direction direction, int64_t offset,
                       void *buffer, int64_t length, int64_t *moved);

/* ---- aggregate.c and ordering.c: other stores ---- */

/* Whether a collective call goes to the function below. It is the same on all ranks. */
bool nct_mpi_aggregates(const struct nct_mpi_file *file);

/* Collective, in place of nct_mpi_run. A rank whose call is bad takes part, with no access. */
int nct_mpi_run_together(struct nct_mpi_file *file, nct_direction direction,
                         const struct nct_mpi_access *access, int64_t *moved);

/* The same for a store that appends. */
int nct_mpi_run_in_order(struct nct_mpi_file *file, nct_direction direction,
                         const struct nct_mpi_access *access, int64_t *moved);

/* Collective if collective writes are held. Whatever it cannot store stays held. */
void nct_mpi_flush_together(struct nct_mpi_file *file);

#endif
