#include "adio/comm/group.h"

static MPI_Comm comm_of(const struct nct_group *group)
{
    return ((const struct nct_mpi_file *)group->context)->comm;
}

static void least(const struct nct_group *group, int *values, int count)
{
    PMPI_Allreduce(MPI_IN_PLACE, values, count, MPI_INT, MPI_MIN, comm_of(group));
}

static void merge(const struct nct_group *group, void *bytes, size_t size)
{
    PMPI_Allreduce(MPI_IN_PLACE, bytes, (int)size, MPI_BYTE, MPI_BOR, comm_of(group));
}

struct nct_group nct_mpi_group(const struct nct_mpi_file *file)
{
    return (struct nct_group){file->rank, file->ranks, least, merge, file};
}
