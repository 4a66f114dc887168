#include "adio/team.h"

static MPI_Comm comm_of(const struct nct_team *team)
{
    return ((const struct nct_mpi_file *)team->context)->comm;
}

static void least(const struct nct_team *team, int *values, int count)
{
    PMPI_Allreduce(MPI_IN_PLACE, values, count, MPI_INT, MPI_MIN, comm_of(team));
}

static void merge(const struct nct_team *team, void *bytes, size_t size)
{
    PMPI_Allreduce(MPI_IN_PLACE, bytes, (int)size, MPI_BYTE, MPI_BOR, comm_of(team));
}

struct nct_team nct_mpi_team(const struct nct_mpi_file *file)
{
    return (struct nct_team){file->rank, file->ranks, least, merge, file};
}
