/* What the ranks of a file do together for a chunked container. */
#ifndef NCT_ADIO_FILE_ARRAY_H
#define NCT_ADIO_FILE_ARRAY_H

#include "adio/file/access.h"

/*
 * Collective. Chooses the array if the hints or the view tell it, and refuses hints that contradict
 * it. `view` is legal, or NULL. For other files it does nothing.
 */
int nct_mpi_agree_on_array(struct nct_mpi_file *file, const struct nct_mpi_hints *hints,
                           const struct nct_mpi_view_types *view);

/* nct_chunked_choose under these hints, which need not be in force yet. Returns 0 or -errno. */
int nct_mpi_choose_array(struct nct_container *container, const struct nct_mpi_hints *hints,
                         const struct nct_array_params *params, int ranks, bool alone);

/* ---- aggregate.c ---- */

/* Whether a collective call goes to the function below. It is the same on all ranks. */
bool nct_mpi_aggregates(const struct nct_mpi_file *file, enum nct_two_phase policy);

/* Collective, in place of nct_mpi_run. A rank whose call is bad takes part, with no access. */
int nct_mpi_run_together(struct nct_mpi_file *file, nct_direction direction,
                         const struct nct_mpi_access *access, int64_t *moved);

/* Collective if collective writes are held. Whatever it cannot store stays held. */
void nct_mpi_flush_together(struct nct_mpi_file *file);

#endif
