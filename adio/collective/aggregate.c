/* A collective call on a chunked container: it is held, or goes through an exchange. */
#include "adio/collective/exchange.h"
#include "adio/collective/ordering.h"
#include "adio/file/array.h"
#include "adio/nonblocking/nonblocking.h"

enum vote { UNABLE, FLUSHES, IS_NOT_HELD, HOLDS_SOME, VOTES };

bool nct_mpi_aggregates(const struct nct_mpi_file *file, enum nct_two_phase policy)
{
    /* A rank must read what another has written for it, and the other way round. */
    bool sees_others = !file->locking.incoherent || !file->locking.not_atomic;

    return policy != NCT_TWO_PHASE_NEVER && file->ranks > 1 &&
           (nct_mpi_is_compressed(file) || (nct_mpi_is_chunked(file) && sees_others));
}

/* Collective. */
static int flush(struct nct_exchange *exchange)
{
    struct nct_hold *hold = &exchange->file->container->chunked->hold;
    nct_direction direction = exchange->direction;

    (void)nct_exchange_move(exchange, NCT_WRITE, hold->pieces, hold->count);
    int err = nct_exchange_finish(exchange, 0, hold->count ? hold->end : 0);
    exchange->direction = direction;
    if (err != 0)
        return nct_fail(err, "cannot store the writes that are held: %s", nct_error_message());
    nct_hold_clear(hold);
    exchange->file->holds_together = false;
    return 0;
}

/* Collective. */
static int64_t exchange_request(struct nct_exchange *exchange, const struct nct_request *request)
{
    struct nct_container *container = exchange->file->container;
    int64_t moved = 0, start, end = 0;

    if (request->length > 0)
        moved =
            nct_chunked_move(container, request, (struct nct_mover){nct_exchange_move, exchange});
    if (request->length > 0 && request->direction == NCT_WRITE)
        nct_layout_span(request->file, request->position, request->length, &start, &end);
    int err = nct_exchange_finish(exchange, moved < 0 ? (int)moved : 0, end);

    int64_t *count = container->stats[request->direction].count;
    count[NCT_CALLS]++;
    count[NCT_BYTES_ASKED] += request->length;
    count[NCT_BYTES_MOVED] += err ? 0 : moved;
    exchange->file->aggregated_calls++;
    return err ? err : moved;
}

/* Collective. The mutex is free meanwhile: another thread's call may be what a rank waits for. */
static void vote(struct nct_mpi_file *file, const struct nct_request *request, bool able,
                 int votes[VOTES])
{
    const struct nct_container *container = file->container;

    pthread_mutex_lock(&file->engine.mutex);
    votes[UNABLE] = !able || request->atomic || !nct_array_is_known(&container->chunked->array);
    votes[FLUSHES] = nct_hold_must_go_first(container, request);
    votes[IS_NOT_HELD] = !nct_hold_takes(container, request);
    votes[HOLDS_SOME] = container->chunked->hold.count > 0;
    pthread_mutex_unlock(&file->engine.mutex);
    PMPI_Allreduce(MPI_IN_PLACE, votes, VOTES, MPI_INT, MPI_MAX, file->comm);
}

/* Collective. */
static int run(struct nct_exchange *exchange, const struct nct_request *request,
               const int votes[VOTES], int64_t *moved)
{
    struct nct_mpi_file *file = exchange->file;
    bool passes_hold = request->direction == NCT_WRITE && votes[IS_NOT_HELD] && votes[HOLDS_SOME];

    pthread_mutex_lock(&file->engine.mutex);
    int64_t started = nct_stats_start(file->engine.stats);
    int64_t result = votes[FLUSHES] || passes_hold ? flush(exchange) : 0;
    if (result == 0 && votes[IS_NOT_HELD]) {
        result = exchange_request(exchange, request);
    } else if (result == 0) {
        file->holds_together = true;
        result = request->length > 0 ? nct_container_transfer(file->container, request) : 0;
    }
    if (started != 0 && request->length > 0)
        nct_mpi_file_record(file, request, result, started);
    pthread_mutex_unlock(&file->engine.mutex);

    *moved = result < 0 ? 0 : result;
    return result < 0 ? nct_mpi_error_class((int)result) : MPI_SUCCESS;
}

static bool has_data(const struct nct_mpi_access *access)
{
    return access && access->request.length > 0 && access->in_file.summary.size > 0;
}

int nct_mpi_run_together(struct nct_mpi_file *file, nct_direction direction,
                         const struct nct_mpi_access *access, int64_t *moved)
{
    const struct nct_request nothing = {.direction = direction};
    const struct nct_request *request = has_data(access) ? &access->request : &nothing;
    struct nct_exchange exchange;
    int votes[VOTES], err = MPI_SUCCESS;

    *moved = 0;
    nct_mpi_drain(file);
    if (nct_mpi_is_compressed(file))
        return nct_mpi_run_in_step(file, direction, access, moved);
    bool able = nct_exchange_start(&exchange, file, direction) == 0 &&
                (request == &nothing || nct_request_check(request) == 0);
    vote(file, request, able, votes);
    if (!votes[UNABLE])
        err = run(&exchange, request, votes, moved);
    else if (access)
        err = nct_mpi_run(file, access, moved);
    nct_exchange_free(&exchange);
    return err;
}

void nct_mpi_flush_together(struct nct_mpi_file *file)
{
    struct nct_exchange exchange;

    if (!file->holds_together)
        return;
    file->holds_together = false;
    int failed = nct_exchange_start(&exchange, file, NCT_WRITE) != 0;
    PMPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_LOR, file->comm);
    pthread_mutex_lock(&file->engine.mutex);
    if (!failed)
        (void)flush(&exchange);
    pthread_mutex_unlock(&file->engine.mutex);
    nct_exchange_free(&exchange);
}
