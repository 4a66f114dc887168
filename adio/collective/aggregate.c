/* A collective call on a store with tiles: it is held, or goes through an exchange. */
#include "adio/collective/collective.h"
#include "adio/collective/exchange.h"

enum vote { UNABLE, FLUSHES, IS_NOT_HELD, HOLDS_SOME, VOTES };

static const struct nct_request nothing[] = {{.direction = NCT_READ}, {.direction = NCT_WRITE}};

bool nct_mpi_aggregates(const struct nct_mpi_file *file)
{
    /* A rank must read what another has written for it, and the other way round. */
    bool sees_others = !file->locking.incoherent || !file->locking.not_atomic;

    return file->group.size > 1 &&
           (nct_store_has(file->store, NCT_STORE_APPENDS) ||
            (nct_store_has(file->store, NCT_STORE_HAS_TILES) && sees_others));
}

/* Collective. */
static int flush(struct nct_exchange *exchange)
{
    struct nct_mpi_file *file = exchange->file;
    const struct nct_pending held = nct_store_pending(file->store, nothing);
    nct_direction direction = exchange->direction;

    (void)nct_exchange_move(exchange, NCT_WRITE, held.pieces, held.count);
    int err = nct_exchange_finish(exchange, 0, held.end);
    exchange->direction = direction;
    if (err != 0)
        return nct_fail(err, "cannot store the writes that are held: %s", nct_error_message());
    nct_store_drop_held(file->store);
    file->holds_together = false;
    return 0;
}

/* Collective. */
static int64_t exchange_request(struct nct_exchange *exchange, const struct nct_request *request)
{
    struct nct_mpi_file *file = exchange->file;
    int64_t *count = file->exchanged[request->direction].count;
    int64_t moved = 0, end = 0;

    if (request->length > 0)
        moved = nct_store_move_tiles(file->store, request,
                                     (struct nct_mover){nct_exchange_move, exchange});
    if (request->length > 0 && request->direction == NCT_WRITE)
        end = nct_request_end(request);
    int err = nct_exchange_finish(exchange, nct_error_of(moved), end);

    count[NCT_CALLS]++;
    count[NCT_BYTES_ASKED] += request->length;
    count[NCT_BYTES_MOVED] += err ? 0 : moved;
    file->aggregated_calls++;
    return err ? err : moved;
}

/* Collective. */
static void vote(const struct nct_exchange *exchange, const struct nct_request *request, bool able,
                 int votes[VOTES])
{
    struct nct_mpi_file *file = exchange->file;
    const struct nct_pending pending = nct_store_pending(nct_mpi_acquire(file), request);

    votes[UNABLE] = !able || request->atomic || exchange->ops->tile_size(exchange->tiles) == 0;
    votes[FLUSHES] = pending.must_flush_first;
    votes[IS_NOT_HELD] = !pending.would_hold;
    votes[HOLDS_SOME] = pending.holds_writes;
    nct_mpi_release(file);
    PMPI_Allreduce(MPI_IN_PLACE, votes, VOTES, MPI_INT, MPI_MAX, file->comm);
}

/* Collective, under the mutex. Returns the bytes moved, or -errno. */
static int64_t run(struct nct_exchange *exchange, const struct nct_request *request,
                   const int votes[VOTES])
{
    bool passes_hold = request->direction == NCT_WRITE && votes[IS_NOT_HELD] && votes[HOLDS_SOME];
    int err = votes[FLUSHES] || passes_hold ? flush(exchange) : 0;

    if (err != 0)
        return err;
    if (votes[IS_NOT_HELD])
        return exchange_request(exchange, request);
    exchange->file->holds_together = true;
    return request->length > 0 ? nct_store_transfer(exchange->file->store, request) : 0;
}

int nct_mpi_run_together(struct nct_mpi_file *file, nct_direction direction,
                         const struct nct_mpi_access *access, int64_t *moved)
{
    bool has_data = access && access->request.length > 0 && access->in_file.summary.size > 0;
    const struct nct_request *request = has_data ? &access->request : &nothing[direction];
    struct nct_exchange exchange;
    int votes[VOTES], err = MPI_SUCCESS;

    if (nct_store_has(file->store, NCT_STORE_APPENDS))
        return nct_mpi_run_in_order(file, direction, access, moved);
    bool able = nct_exchange_start(&exchange, file, direction) == 0 &&
                (!has_data || nct_request_check(request) == 0);
    vote(&exchange, request, able, votes);
    if (!votes[UNABLE]) {
        nct_mpi_acquire(file);
        int64_t started = has_data ? nct_mpi_start_timing(file) : 0;
        err = nct_mpi_account(file, request, started, run(&exchange, request, votes), moved);
        nct_mpi_release(file);
    } else if (access) {
        err = nct_mpi_run(file, &access->request, moved);
    }
    nct_exchange_free(&exchange);
    return err;
}

void nct_mpi_flush_together(struct nct_mpi_file *file)
{
    struct nct_exchange exchange;

    if (!file->holds_together)
        return;
    file->holds_together = false;
    int64_t failed = nct_exchange_start(&exchange, file, NCT_WRITE) != 0;
    nct_mpi_vote(file, &failed, 1);
    nct_mpi_acquire(file);
    if (!failed)
        (void)flush(&exchange);
    nct_mpi_release(file);
    nct_exchange_free(&exchange);
}
