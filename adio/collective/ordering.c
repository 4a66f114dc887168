/*
 * A collective call on a store that appends. Each rank moves its own data. But programs take a
 * collective call to come after all earlier calls of all ranks, with no sync between, so the ranks
 * first compare their stamps and what they hold.
 */
#include "adio/collective/collective.h"

enum vote { STAMP, HOLDS_WRITES, VOTES };

/* Collective. */
static void vote(struct nct_mpi_file *file, int64_t votes[VOTES])
{
    const struct nct_pending pending =
        nct_store_pending(nct_mpi_acquire(file), &(struct nct_request){0});

    nct_mpi_release(file);
    votes[STAMP] = (int64_t)pending.stamp;
    votes[HOLDS_WRITES] = pending.holds_writes;
    PMPI_Allreduce(MPI_IN_PLACE, votes, VOTES, MPI_INT64_T, MPI_MAX, file->comm);
}

int nct_mpi_run_in_order(struct nct_mpi_file *file, nct_direction direction,
                         const struct nct_mpi_access *access, int64_t *moved)
{
    int64_t votes[VOTES] = {0};
    int err = MPI_SUCCESS;

    if (!(file->mode & MPI_MODE_RDONLY))
        vote(file, votes);
    struct nct_store *store = nct_mpi_acquire(file);
    if (direction == NCT_READ && votes[HOLDS_WRITES])
        err = nct_mpi_share_error(file->comm, nct_mpi_error_class(nct_store_flush(store)));
    nct_store_follow(store, (uint64_t)votes[STAMP]);
    if (err == MPI_SUCCESS && access)
        err = nct_mpi_transfer(file, &access->request, moved);
    if (votes[STAMP] > 0)
        nct_store_follow(store, (uint64_t)votes[STAMP] + 1);
    nct_mpi_release(file);
    return err;
}
