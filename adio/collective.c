/* The choice between the MPI's two-phase code and independent I/O, for one collective call. */
#include "adio/access.h"

enum vote { UNABLE, INTERLEAVED, END, FILE_SIZE, VOTES };

/* Collective. Whether this rank starts before a lower rank ends. */
static bool is_interleaved(const struct nct_mpi_file *file, int64_t start, int64_t end)
{
    int64_t lower_end = 0;

    PMPI_Exscan(&end, &lower_end, 1, MPI_INT64_T, MPI_MAX, file->comm);
    return file->rank > 0 && start < end && start < lower_end;
}

bool nct_mpi_choose_two_phase(struct nct_mpi_file *file, const struct nct_mpi_access *access,
                              enum nct_two_phase policy, bool able)
{
    const struct nct_request *request = &access->request;
    const bool reads = request->direction == NCT_READ;
    int64_t mine[VOTES] = {0}, votes[VOTES], start = 0;

    /* Two-phase writes rewrite holes with no lock, which other opens of the file would not survive.
     */
    if (policy == NCT_TWO_PHASE_NEVER ||
        (policy == NCT_TWO_PHASE_IF_INTERLEAVED && file->ranks == 1) ||
        (!reads && file->engine.settings.locking == NCT_LOCKING_ALWAYS))
        return false;

    mine[UNABLE] = !able || access->in_file.summary.order != NCT_ASCENDING;
    if (able && request->length > 0 && access->in_file.summary.size > 0)
        nct_layout_span(request->file, request->position, request->length, &start, &mine[END]);
    mine[INTERLEAVED] = policy == NCT_TWO_PHASE_ALWAYS || is_interleaved(file, start, mine[END]);
    if (reads && file->rank == file->locking.sizing_rank)
        mine[FILE_SIZE] = nct_descriptor_size(&file->engine.descriptor);
    PMPI_Allreduce(mine, votes, VOTES, MPI_INT64_T, MPI_MAX, file->comm);

    /* Two-phase reads do not notice the end of the file. */
    if (votes[UNABLE] || !votes[INTERLEAVED] || (reads && votes[END] > votes[FILE_SIZE]))
        return false;
    file->two_phase_calls++;
    return true;
}
