/* The choice between the MPI's two-phase code and independent I/O, for one collective call. */
#include "adio/collective/collective.h"

enum vote { UNABLE, INTERLEAVED, MINUS_START, END, FILE_SIZE, VOTES };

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
    int above = file->group.rank + 1 < file->group.size ? file->group.rank + 1 : MPI_PROC_NULL;
    int below = file->group.rank > 0 ? file->group.rank - 1 : MPI_PROC_NULL;
    int64_t end_below = 0;

    PMPI_Sendrecv(&end, 1, MPI_INT64_T, above, TAG, &end_below, 1, MPI_INT64_T, below, TAG,
                  file->comm, MPI_STATUS_IGNORE);
    return start < end && start < end_below - 1;
}

static uint64_t fingerprint(int64_t offset)
{
    uint64_t bits = (uint64_t)offset * 0x9e3779b97f4a7c15;

    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
    return bits ^ bits >> 32;
}

/*
 * Collective. Whether the ranks' blocks fill [start, end) with no hole and no overlap. If so, the
 * end of each is the start of another, and they cancel. In a sum of lengths, the two could too.
 */
static bool fills_range(const struct nct_mpi_file *file, const struct nct_request *request,
                        int64_t start, int64_t end)
{
    struct nct_cursor cursor;
    const struct nct_run *run = &cursor.run;
    uint64_t mine = 0, all;

    nct_cursor_start(&cursor, request->file, request->position,
                     request->file->summary.size > 0 ? request->length : 0);
    for (; run->count > 0; nct_cursor_skip_blocks(&cursor, 1))
        mine += fingerprint(run->offset + run->size) - fingerprint(run->offset);
    PMPI_Allreduce(&mine, &all, 1, MPI_UINT64_T, MPI_SUM, file->comm);
    return all == fingerprint(end) - fingerprint(start);
}

/* Collective. Two-phase writes take no lock, and put back the holes that they have read. */
static bool is_safe_to_write(const struct nct_mpi_file *file, const struct nct_request *request,
                             int64_t start, int64_t end)
{
    const struct nct_mpi_locking *locking = &file->locking;
    bool may_rewrite_holes = nct_mpi_is_sole_open(file) && !locking->incoherent &&
                             file->hints.parsed.number[NCT_HINT_SIEVE_WRITES] != NCT_SWITCH_DISABLE;

    /* A range that fits into a hole of another open's window could be undone by it. */
    if (locking->beside_sieving &&
        end - start <
            nct_max(file->store->anchor->settings.buffer_size[NCT_WRITE], NCT_DEFAULT_BUFFER_SIZE))
        return false;
    return may_rewrite_holes || fills_range(file, request, start, end);
}

bool nct_mpi_may_use_two_phase(const struct nct_mpi_file *file, nct_direction direction,
                               enum nct_two_phase policy)
{
    /* The MPI sees only the bytes of a flat store, and an aggregator may not reach all others. */
    if (policy == NCT_TWO_PHASE_NEVER || !nct_mpi_is_flat(file) ||
        (policy == NCT_TWO_PHASE_IF_INTERLEAVED && file->group.size == 1))
        return false;
    return direction == NCT_READ ? !file->locking.bypasses_cache
                                 : file->store->anchor->settings.locking != NCT_LOCKING_ALWAYS;
}

bool nct_mpi_choose_two_phase(struct nct_mpi_file *file, struct nct_mpi_access *access,
                              enum nct_two_phase policy, bool able)
{
    const struct nct_request *request = &access->request;
    const bool reads = request->direction == NCT_READ;
    int64_t mine[VOTES] = {0}, votes[VOTES], start = 0;

    if (!nct_mpi_may_use_two_phase(file, request->direction, policy))
        return false;

    /* Two-phase I/O takes no locks, so it is not atomic. */
    mine[UNABLE] = !able || request->atomic || access->in_file.summary.order != NCT_ASCENDING;
    if (able && request->length > 0 && access->in_file.summary.size > 0)
        nct_layout_span(request->file, request->position, request->length, &start, &mine[END]);
    mine[MINUS_START] = start < mine[END] ? -start : -NCT_MAX_OFFSET;
    mine[INTERLEAVED] = policy == NCT_TWO_PHASE_ALWAYS || is_interleaved(file, start, mine[END]);
    /* Since this waits, the vote also proves that no rank has I/O under way. */
    struct nct_store *store = nct_mpi_acquire(file);
    if (file->group.rank == file->locking.sizing_rank)
        mine[FILE_SIZE] = nct_store_size(store, INT64_MAX);
    nct_mpi_release(file);
    PMPI_Allreduce(mine, votes, VOTES, MPI_INT64_T, MPI_MAX, file->comm);

    /* Two-phase reads do not notice the end of the file. */
    if (votes[UNABLE] || !votes[INTERLEAVED] || (reads && votes[END] > votes[FILE_SIZE]))
        return false;
    start = -votes[MINUS_START];
    if (reads && file->front->two_phase_misreads_overlaps &&
        !fills_range(file, request, start, votes[END]))
        return false;
    if (!reads && !is_safe_to_write(file, request, start, votes[END]))
        return false;
    access->extends_file = mine[END] == votes[END] && mine[END] > nct_max(votes[FILE_SIZE], 0);
    file->two_phase_calls++;
    if (!reads)
        nct_mpi_note_write(file); /* any rank may be an aggregator */
    return true;
}

int nct_mpi_extend_file(struct nct_mpi_file *file, const struct nct_mpi_access *access)
{
    struct nct_request last = access->request;
    struct nct_layout in_memory;
    int64_t moved;

    if (!access->extends_file)
        return MPI_SUCCESS;
    (void)nct_layout_block(&in_memory, nct_layout_locate(last.memory, last.length - 1), 1);
    last.position += last.length - 1;
    last.length = 1;
    last.memory = &in_memory;
    return nct_mpi_run(file, &last, &moved);
}

int nct_mpi_move_bytes(struct nct_mpi_file *file, nct_direction direction, int64_t offset,
                       void *buffer, int64_t length, int64_t *moved)
{
    struct nct_plain_request plain;

    *moved = 0;
    if (nct_plain_request_init(&plain, direction, offset, buffer, length) != 0)
        return MPI_ERR_ARG;
    int err = nct_mpi_run(file, &plain.request, moved);
    /* Two-phase writes put back what they read, and would fill new holes with stale memory. */
    if (err == MPI_SUCCESS && *moved < length)
        memset((char *)buffer + *moved, 0, (size_t)(length - *moved));
    return err;
}
