/* A communicator as the group that stores work with, and the end of the MPI. */
#ifndef NCT_ADIO_COMM_GROUP_H
#define NCT_ADIO_COMM_GROUP_H

#include "store/group.h"

#include <mpi.h>

/*
 * Collective. MPI_Allreduce in place, but a rank that waits gives its core away. The MPIs spin, and
 * so keep a network file system's client, for which another rank is waiting, off a full node's
 * cores for whole time slices.
 */
void nct_mpi_reduce(MPI_Comm comm, void *values, int count, MPI_Datatype type, MPI_Op op);

/* The group points to `*comm`. */
struct nct_group nct_mpi_group(const MPI_Comm *comm);

/* Collective. Returns the flags that any rank has set. */
int nct_mpi_on_any_rank(MPI_Comm comm, int flags);

/* Has MPI_Finalize call a function while the MPI still works; the latest first. */
void nct_mpi_at_finalize(void (*function)(void));

#endif
