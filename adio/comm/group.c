/* The reductions of a group, and a hook on MPI_Finalize. */
#include "adio/comm/group.h"

#include <sched.h>

static void await(MPI_Request *request)
{
    int has_ended = false;

    while (PMPI_Test(request, &has_ended, MPI_STATUS_IGNORE) == MPI_SUCCESS && !has_ended)
        sched_yield();
}

void nct_mpi_reduce(MPI_Comm comm, void *values, int count, MPI_Datatype type, MPI_Op op)
{
    MPI_Request request = MPI_REQUEST_NULL;

    PMPI_Iallreduce(MPI_IN_PLACE, values, count, type, op, comm, &request);
    await(&request);
}

static void least(const struct nct_group *group, int *values, int count)
{
    nct_mpi_reduce(*(const MPI_Comm *)group->context, values, count, MPI_INT, MPI_MIN);
}

static void merge(const struct nct_group *group, void *bytes, size_t size)
{
    nct_mpi_reduce(*(const MPI_Comm *)group->context, bytes, (int)size, MPI_BYTE, MPI_BOR);
}

struct nct_group nct_mpi_group(const MPI_Comm *comm)
{
    struct nct_group group = {.least = least, .merge = merge, .context = comm};

    PMPI_Comm_rank(*comm, &group.rank);
    PMPI_Comm_size(*comm, &group.size);
    return group;
}

int nct_mpi_on_any_rank(MPI_Comm comm, int flags)
{
    nct_mpi_reduce(comm, &flags, 1, MPI_INT, MPI_BOR);
    return flags;
}

static int call_function(MPI_Comm comm, int key, void *function, void *unused)
{
    (void)comm, (void)unused;
    ((void (*)(void))function)();
    return PMPI_Comm_free_keyval(&key);
}

/* MPI_Finalize deletes the attributes of MPI_COMM_SELF first. */
void nct_mpi_at_finalize(void (*function)(void))
{
    int key;

    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, call_function, &key, NULL);
    PMPI_Comm_set_attr(MPI_COMM_SELF, key, (void *)function);
}
