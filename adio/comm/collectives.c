/* The collective operations of a file: the MPI's, or for a guest, messages along a binomial tree.
 */
#include "adio/comm/comm.h"

#include <sched.h>

static void yield(void *unused)
{
    (void)unused;
    sched_yield();
}

struct walk {
    const struct nct_comm *comm;
    void (*meanwhile)(void *context);
    void *context;
};

static void await(const struct walk *walk, MPI_Request *request)
{
    int has_ended = false;

    while (PMPI_Test(request, &has_ended, MPI_STATUS_IGNORE) == MPI_SUCCESS && !has_ended)
        walk->meanwhile(walk->context);
}

static void send_to(const struct walk *walk, int rank, const void *bytes, int size)
{
    MPI_Request request = MPI_REQUEST_NULL;

    PMPI_Isend(bytes, size, MPI_BYTE, rank, walk->comm->first_tag + NCT_TAG_COLLECTIVE,
               walk->comm->mpi, &request);
    await(walk, &request);
}

static void receive_from(const struct walk *walk, int rank, void *bytes, int size)
{
    MPI_Request request = MPI_REQUEST_NULL;

    PMPI_Irecv(bytes, size, MPI_BYTE, rank, walk->comm->first_tag + NCT_TAG_COLLECTIVE,
               walk->comm->mpi, &request);
    await(walk, &request);
}

/* In the tree, a place's parent is that place less its lowest bit. The root is at place 0. */
static void spread(const struct walk *walk, int root, void *bytes, int size)
{
    const int64_t ranks = walk->comm->size, place = (walk->comm->rank + ranks - root) % ranks;
    int64_t bit = 1;

    while (bit < ranks && !(place & bit))
        bit *= 2;
    if (place > 0)
        receive_from(walk, (int)((place - bit + root) % ranks), bytes, size);
    while (bit /= 2) {
        if (place + bit < ranks)
            send_to(walk, (int)((place + bit + root) % ranks), bytes, size);
    }
}

static void reduce_as_guest(const struct walk *walk, char *values, int64_t count, MPI_Datatype type,
                            MPI_Op op)
{
    const int rank = walk->comm->rank;
    int64_t theirs[512];
    int item_size;

    PMPI_Type_size(type, &item_size);
    for (int items; count > 0; count -= items) {
        items = (int)nct_min(count, (int64_t)sizeof theirs / item_size);
        const int size = items * item_size;

        for (int64_t bit = 1; !(rank & bit) && rank + bit < walk->comm->size; bit *= 2) {
            receive_from(walk, (int)(rank + bit), theirs, size);
            PMPI_Reduce_local(theirs, values, items, type, op);
        }
        if (rank > 0)
            send_to(walk, rank & (rank - 1), values, size);
        spread(walk, 0, values, size);
        values += size;
    }
}

static bool is_guest(const struct nct_comm *comm)
{
    return comm->first_tag > 0;
}

void nct_comm_reduce(const struct nct_comm *comm, void *values, int count, MPI_Datatype type,
                     MPI_Op op)
{
    const struct walk walk = {comm, yield, NULL};
    MPI_Request request = MPI_REQUEST_NULL;

    if (is_guest(comm)) {
        reduce_as_guest(&walk, values, count, type, op);
        return;
    }
    PMPI_Iallreduce(MPI_IN_PLACE, values, count, type, op, comm->mpi, &request);
    await(&walk, &request);
}

void nct_comm_reduce_spinning(const struct nct_comm *comm, void *values, int count,
                              MPI_Datatype type, MPI_Op op)
{
    if (is_guest(comm))
        nct_comm_reduce(comm, values, count, type, op);
    else
        PMPI_Allreduce(MPI_IN_PLACE, values, count, type, op, comm->mpi);
}

int nct_comm_on_any_rank(const struct nct_comm *comm, int flags)
{
    nct_comm_reduce(comm, &flags, 1, MPI_INT, MPI_BOR);
    return flags;
}

void nct_comm_broadcast(const struct nct_comm *comm, int root, void *bytes, int size)
{
    if (is_guest(comm))
        spread(&(struct walk){comm, yield, NULL}, root, bytes, size);
    else
        PMPI_Bcast(bytes, size, MPI_BYTE, root, comm->mpi);
}

void nct_comm_gather(const struct nct_comm *comm, const void *mine, void *all, int size)
{
    const int64_t total = (int64_t)size * comm->size;

    if (!is_guest(comm)) {
        PMPI_Allgather(mine, size, MPI_BYTE, all, size, MPI_BYTE, comm->mpi);
        return;
    }
    memset(all, 0, (size_t)total);
    memcpy((char *)all + (int64_t)size * comm->rank, mine, (size_t)size);
    reduce_as_guest(&(struct walk){comm, yield, NULL}, all, total, MPI_BYTE, MPI_BOR);
}

int64_t nct_comm_scan(const struct nct_comm *comm, int64_t value)
{
    const int tag = comm->first_tag + NCT_TAG_COLLECTIVE;

    if (!is_guest(comm)) {
        PMPI_Scan(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_SUM, comm->mpi);
        return value;
    }
    for (int64_t step = 1; step < comm->size; step *= 2) {
        int to = comm->rank + step < comm->size ? (int)(comm->rank + step) : MPI_PROC_NULL;
        int from = comm->rank >= step ? (int)(comm->rank - step) : MPI_PROC_NULL;
        int64_t lower = 0;

        PMPI_Sendrecv(&value, 1, MPI_INT64_T, to, tag, &lower, 1, MPI_INT64_T, from, tag, comm->mpi,
                      MPI_STATUS_IGNORE);
        value += lower;
    }
    return value;
}

void nct_comm_barrier(const struct nct_comm *comm, void (*meanwhile)(void *), void *context)
{
    const struct walk walk = {comm, meanwhile, context};
    MPI_Request request = MPI_REQUEST_NULL;

    if (is_guest(comm)) {
        reduce_as_guest(&walk, &(char){0}, 1, MPI_BYTE, MPI_BOR);
        return;
    }
    PMPI_Ibarrier(comm->mpi, &request);
    await(&walk, &request);
}

static void least(const struct nct_group *group, int *values, int count)
{
    nct_comm_reduce(group->context, values, count, MPI_INT, MPI_MIN);
}

static void merge(const struct nct_group *group, void *bytes, size_t size)
{
    nct_comm_reduce(group->context, bytes, (int)size, MPI_BYTE, MPI_BOR);
}

static void combine(const struct nct_group *group, enum nct_combining how, void *values, int count)
{
    nct_comm_reduce(group->context, values, count,
                    how == NCT_SUM_OF_WORDS ? MPI_UINT64_T : MPI_DOUBLE,
                    how == NCT_LEAST_REAL ? MPI_MIN : MPI_SUM);
}

struct nct_group nct_comm_group(const struct nct_comm *comm)
{
    return (struct nct_group){.rank = comm->rank,
                              .size = comm->size,
                              .least = least,
                              .merge = merge,
                              .combine = combine,
                              .context = comm};
}
