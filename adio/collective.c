/* The choice between the MPI's two-phase code and independent I/O, for one collective call. */
#include "adio/access.h"
#include "adio/nonblocking.h"
#include "nct/arith.h"

enum vote { UNABLE, INTERLEAVED, END, FILE_SIZE, VOTES };

enum nct_two_phase nct_mpi_hinted_two_phase(const struct nct_mpi_file *file,
                                            nct_direction direction)
{
    enum nct_hint_id id =
        direction == NCT_READ ? NCT_HINT_TWO_PHASE_READS : NCT_HINT_TWO_PHASE_WRITES;
    int choice = (int)file->hints.parsed.number[id];

    if (choice == NCT_SWITCH_AUTOMATIC)
        return NCT_TWO_PHASE_IF_INTERLEAVED;
    return choice == NCT_SWITCH_ENABLE ? NCT_TWO_PHASE_ALWAYS : NCT_TWO_PHASE_NEVER;
}

/*
 * Collective. Whether this rank starts before the last byte of the one below. That is ROMIO's own
 * test: a call that failed it there would go to ROMIO's sieving.
 */
static bool is_interleaved(const struct nct_mpi_file *file, int64_t start, int64_t end)
{
    enum { TAG = 0x4e43 };
    int above = file->rank + 1 < file->ranks ? file->rank + 1 : MPI_PROC_NULL;
    int below = file->rank > 0 ? file->rank - 1 : MPI_PROC_NULL;
    int64_t end_below = 0;

    PMPI_Sendrecv(&end, 1, MPI_INT64_T, above, TAG, &end_below, 1, MPI_INT64_T, below, TAG,
                  file->comm, MPI_STATUS_IGNORE);
    return start < end && start < end_below - 1;
}

bool nct_mpi_choose_two_phase(struct nct_mpi_file *file, struct nct_mpi_access *access,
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

    nct_mpi_drain(file); /* so the vote also proves that no rank has I/O under way */

    /* Two-phase I/O takes no locks, so it is not atomic. */
    mine[UNABLE] = !able || request->atomic || access->in_file.summary.order != NCT_ASCENDING;
    if (able && request->length > 0 && access->in_file.summary.size > 0)
        nct_layout_span(request->file, request->position, request->length, &start, &mine[END]);
    mine[INTERLEAVED] = policy == NCT_TWO_PHASE_ALWAYS || is_interleaved(file, start, mine[END]);
    if (file->rank == file->locking.sizing_rank)
        mine[FILE_SIZE] = nct_descriptor_size(&file->engine.descriptor);
    PMPI_Allreduce(mine, votes, VOTES, MPI_INT64_T, MPI_MAX, file->comm);

    /* Two-phase reads do not notice the end of the file. */
    if (votes[UNABLE] || !votes[INTERLEAVED] || (reads && votes[END] > votes[FILE_SIZE]))
        return false;
    access->extends_file = mine[END] == votes[END] && mine[END] > nct_max(votes[FILE_SIZE], 0);
    file->two_phase_calls++;
    return true;
}
