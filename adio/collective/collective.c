/*
 * The course of a collective call: the vote, and then the way that it has chosen.
 *
 * Programs take a collective call to come after all earlier calls of all ranks, with no sync
 * between, as it does in ROMIO. So the ranks meet first, unless the file is open for reading only.
 */
#include "adio/collective/collective.h"

#include "adio/collective/vote.h"

_Static_assert(sizeof((struct nct_mpi_collective_record){0}.ways) ==
                   NCT_WAYS * sizeof(struct nct_mpi_way_record),
               "each way has a record");

struct nct_collective *nct_collective_new(void)
{
    struct nct_collective *collective = nct_os.realloc(NULL, sizeof *collective);

    if (collective)
        *collective = (struct nct_collective){0};
    return collective;
}

void nct_collective_free(struct nct_collective *collective)
{
    if (collective)
        nct_exchange_free(&collective->exchange);
    free(collective);
}

/* Owners take their strips in order. A rank whose blocks overlap reads them itself, afterwards. */
static bool can_be_exchanged(const struct nct_request *request)
{
    return request->length == 0 || request->file->summary.order == NCT_ASCENDING;
}

/* Under the mutex. */
static struct nct_ballot cast_ballot(struct nct_mpi_file *file, const struct nct_request *request)
{
    struct nct_store *store = file->store;
    const struct nct_store *tiles = nct_store_tiles(store);
    const struct nct_pending pending = nct_store_pending(store, request);
    struct nct_ballot ballot = {.stamp = pending.stamp};

    /* An owner cannot lock a range for another rank, as atomic mode needs. */
    if (file->atomic || (tiles && tiles->ops->tiles->tile_size(tiles) == 0) ||
        (request->length > 0 && nct_request_check(request) != 0))
        ballot.flags |= NCT_CANNOT_EXCHANGE;
    else if (can_be_exchanged(request))
        ballot.demand = nct_demand_of_request(request);
    if (ballot.flags || tiles || pending.holds_writes ||
        file->collective->hints_version != file->hints.version ||
        !nct_exchange_pack_ahead(&file->collective->exchange, request))
        ballot.flags |= NCT_IS_NOT_PACKED;
    ballot.flags |= store->anchor->settings.sieve[request->direction] ? NCT_MAY_SIEVE : 0;
    ballot.flags |= pending.holds_writes ? NCT_HOLDS_WRITES : 0;
    ballot.flags |= pending.must_flush_first ? NCT_MUST_FLUSH : 0;
    ballot.flags |= pending.would_hold ? 0 : NCT_IS_NOT_HELD;
    return ballot;
}

static int64_t transfer(struct nct_mpi_file *file, const struct nct_request *request)
{
    return request->length > 0 ? nct_store_transfer(file->store, request) : 0;
}

/* Collective. Each writer of a log has files of its own, so there is nothing to join. */
static int64_t run_in_order(struct nct_mpi_file *file, const struct nct_request *request,
                            const struct nct_ballot *result)
{
    int err = 0;

    if (request->direction == NCT_READ && (result->flags & NCT_HOLDS_WRITES))
        err = nct_group_agree(&file->group, nct_store_flush(file->store));
    nct_store_follow(file->store, result->stamp);
    int64_t moved = err ? err : transfer(file, request);
    if (result->stamp > 0)
        nct_store_follow(file->store, result->stamp + 1);
    return moved;
}

/* Collective. */
static int64_t exchange(struct nct_mpi_file *file, const struct nct_request *request,
                        const struct nct_ballot *result)
{
    struct nct_exchange *exchange = &file->collective->exchange;
    const int64_t start = result->demand.start, window = nct_window_at(&exchange->tiling, start);
    bool is_packed = !(result->flags & NCT_IS_NOT_PACKED) &&
                     window == nct_window_at(&exchange->tiling, result->demand.end - 1);
    const struct nct_request nothing = {.direction = request->direction};
    struct nct_source source;

    nct_source_of_request(&source, can_be_exchanged(request) ? request : &nothing);
    int err = is_packed ? nct_exchange_write_packed(exchange, window)
                        : nct_exchange_run(exchange, &source, start);
    if (err == 0 && !source.request)
        return transfer(file, request);

    int64_t moved = err ? 0 : request->length;
    if (err == 0 && source.limit < INT64_MAX)
        moved = nct_request_bytes_before(request, source.limit);
    nct_mpi_count_past_store(file, request, moved);
    return err ? err : moved;
}

/* Collective, under the mutex. Returns the bytes moved, or -errno. */
static int64_t follow_vote(struct nct_mpi_file *file, const struct nct_request *request,
                           const struct nct_ballot *result, enum nct_way *way)
{
    if (nct_store_has(file->store, NCT_STORE_APPENDS))
        return run_in_order(file, request, result);
    if (nct_store_has(file->store, NCT_STORE_HAS_TILES) && !(result->flags & NCT_CANNOT_EXCHANGE))
        return nct_run_in_pieces(file, request, result, way);
    if (file->group.rank == 0 && request->direction == NCT_WRITE && nct_mpi_is_flat(file) &&
        nct_demand_fills_range(&result->demand))
        nct_file_expect_writes(file->store->anchor, result->demand.start, result->demand.end);
    *way = nct_choose_way(file, request->direction, result);
    return *way == NCT_ALONE ? transfer(file, request) : exchange(file, request, result);
}

/*
 * Collective, under the mutex. The writes that the ranks hold go as one more collective call, which
 * the statistics take for none. Returns 0 or -errno, the same on all ranks.
 */
static int store_held_ranges(struct nct_mpi_file *file)
{
    const struct nct_request nothing = {.direction = NCT_WRITE}, *request;
    int64_t *count = file->corrections[NCT_WRITE].count;
    int err = nct_store_lend_held(file->store, &request);
    enum nct_way way = NCT_ALONE;

    if (err != 0)
        request = &nothing;
    struct nct_ballot ballot = cast_ballot(file, request);
    nct_vote(file, &ballot);
    int64_t moved = follow_vote(file, request, &ballot, &way);
    count[NCT_CALLS] -= way != NCT_ALONE || request->length > 0;
    count[NCT_BYTES_ASKED] -= request->length;
    count[NCT_BYTES_MOVED] -= nct_max(moved, 0);

    err = nct_first_error(nct_error_of(moved), err);
    nct_store_settle_held(file->store, err == 0);
    if (err != 0)
        nct_explain("cannot store the writes that are held: %s", nct_error_message());
    return nct_group_agree(&file->group, err);
}

static bool may_hold_writes(const struct nct_mpi_file *file)
{
    return file->locking.holds_ranges && !(file->mode & MPI_MODE_RDONLY);
}

/* Collective, under the mutex. */
static int64_t run_after_held(struct nct_mpi_file *file, const struct nct_request *request,
                              const struct nct_ballot *result, enum nct_way *way)
{
    if (!may_hold_writes(file))
        return follow_vote(file, request, result, way);

    int err = result->flags & NCT_HOLDS_WRITES ? store_held_ranges(file) : 0;
    if (err != 0)
        return err;
    /* What was read ahead is stale now. Another thread may have written since the vote. */
    nct_mpi_publish_acquired(file);
    return follow_vote(file, request, result, way);
}

/* Collective. Returns whether there has been a vote. */
static bool vote(struct nct_mpi_file *file, const struct nct_request *request, bool *must_meet,
                 struct nct_ballot *result)
{
    bool is_read_only = file->mode & MPI_MODE_RDONLY;

    if (file->group.size > 1 &&
        nct_hinted_exchange(file, request->direction) != NCT_SWITCH_DISABLE) {
        bool appends = nct_store_has(file->store, NCT_STORE_APPENDS);

        if (appends ? !is_read_only : !nct_is_always_alone(file, request->direction)) {
            nct_mpi_acquire(file);
            *result = cast_ballot(file, request);
            nct_mpi_release(file);
            nct_vote(file, result);
            return true;
        }
        *must_meet = !is_read_only;
    }
    return false;
}

/* Collective, in place of a vote. Each rank stores what it holds. Returns 0 or -errno. */
static int meet(struct nct_mpi_file *file, bool must_meet)
{
    if (may_hold_writes(file)) {
        int err = nct_store_flush(nct_mpi_acquire(file));

        nct_mpi_release(file);
        return must_meet ? nct_group_agree(&file->group, err) : err;
    }
    if (must_meet)
        nct_mpi_barrier(file);
    return 0;
}

int nct_collective_run(struct nct_mpi_file *file, const struct nct_request *request, int64_t *moved)
{
    bool must_meet = false;
    int64_t started = nct_mpi_start_timing(file);
    enum nct_way way = NCT_ALONE;
    struct nct_ballot result;
    bool has_voted = vote(file, request, &must_meet, &result);
    int64_t outcome = has_voted ? 0 : meet(file, must_meet);

    nct_mpi_acquire(file);
    if (outcome == 0)
        outcome =
            has_voted ? run_after_held(file, request, &result, &way) : transfer(file, request);
    if (file->holder.publishes && request->direction == NCT_WRITE)
        nct_mpi_publish_acquired(file);
    int err = nct_mpi_account(file, request, request->length > 0 ? started : 0, outcome, moved);
    struct nct_mpi_way_record *record = &file->collective_records[request->direction].ways[way];
    record->calls += file->group.rank == 0;
    record->bytes += *moved;
    record->nanoseconds += nct_mpi_start_timing(file) - started;
    nct_mpi_release(file);
    return err;
}

void nct_collective_flush(struct nct_mpi_file *file)
{
    bool joins_ranges = may_hold_writes(file) && file->group.size > 1 &&
                        nct_hinted_exchange(file, NCT_WRITE) != NCT_SWITCH_DISABLE;

    if (!file->holds_together && !joins_ranges)
        return;
    const struct nct_request nothing = {.direction = NCT_WRITE};
    int64_t holds = nct_store_pending(nct_mpi_acquire(file), &nothing).holds_writes;
    nct_mpi_release(file);
    nct_mpi_vote(file, &holds, 1);

    nct_mpi_acquire(file);
    int64_t started = nct_mpi_start_timing(file);
    if (holds)
        (void)(joins_ranges ? store_held_ranges(file) : nct_flush_held_pieces(file));
    file->records[NCT_WRITE].nanoseconds += nct_mpi_start_timing(file) - started;
    file->holds_together = false;
    nct_mpi_release(file);
}
