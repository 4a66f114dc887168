/* A communicator as the group that stores work with, and the end of the MPI. */
#ifndef NCT_ADIO_COMM_GROUP_H
#define NCT_ADIO_COMM_GROUP_H

#include "store/group.h"

#include <mpi.h>

/* The group points to `*comm`. */
struct nct_group nct_mpi_group(const MPI_Comm *comm);

/* Collective. Returns the flags that any rank has set. */
int nct_mpi_on_any_rank(MPI_Comm comm, int flags);

/* Has MPI_Finalize call a function while the MPI still works; the latest first. */
void nct_mpi_at_finalize(void (*function)(void));

#endif
