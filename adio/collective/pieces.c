/*
 * A collective call on a store with tiles. Only the pieces of a request show what the ranks share,
 * and those come in lots of bounded size, so there is a vote for each lot. A rank that has run out
 * goes on with empty lots until all have.
 *
 * Writes that all ranks can hold stay in their holds, and take this way when those are flushed.
 */
#include "adio/collective/vote.h"

struct lots {
    struct nct_mpi_file *file;
    struct nct_store *tiles;
    enum nct_way way; /* the farthest that any lot has gone */
    int err;          /* this rank's first; it still takes part in all that follows */
    char cause[NCT_MESSAGE_SIZE];
};

static void note(struct lots *lots, int err)
{
    if (err == 0 || lots->err != 0)
        return;
    lots->err = err;
    snprintf(lots->cause, sizeof lots->cause, "%s", nct_error_message());
}

/* Collective. Returns whether any rank has brought pieces. */
static bool move_lot(struct lots *lots, nct_direction direction, struct nct_piece *pieces,
                     int count)
{
    struct nct_mpi_file *file = lots->file;
    struct nct_exchange *exchange = &file->collective->exchange;
    int data_files = (int)nct_max((int64_t)file->collective->terms.targets, 1);
    struct nct_ballot ballot = {
        .demand = nct_demand_of_pieces(pieces, count, data_files),
        .flags = file->store->anchor->settings.sieve[direction] ? NCT_MAY_SIEVE : 0};
    struct nct_source source;

    if (file->collective->survey != NCT_NOT_SURVEYED &&
        (double)lots->tiles->ops->tiles->largest_piece(lots->tiles) >
            file->collective->terms.chunk_size)
        ballot.flags |= NCT_HAS_LARGER_TILES;
    nct_vote(file, &ballot);
    enum nct_way way = nct_choose_way(file, direction, &ballot);
    if (way != NCT_ALONE) {
        lots->way = way;
        if (direction == NCT_WRITE)
            lots->tiles->ops->tiles->give_away(lots->tiles, pieces, count);
        nct_source_of_pieces(&source, &exchange->tiling, direction, pieces, count);
        note(lots, nct_exchange_run(exchange, &source, -1));
    } else if (count > 0) {
        note(lots, lots->tiles->ops->tiles->move(lots->tiles, direction, pieces, count));
    }
    return ballot.demand.ranks > 0;
}

/* The function of a mover. */
static int bring_lot(void *context, nct_direction direction, struct nct_piece *pieces, int count)
{
    struct lots *lots = context;

    if (lots->err == 0 && count > 0)
        move_lot(lots, direction, pieces, count);
    return 0;
}

/* Collective. Once all bytes are stored, rank 0 raises the size to the largest `end`. */
static int finish(struct lots *lots, nct_direction direction, int64_t end)
{
    const struct nct_mpi_file *file = lots->file;

    while (move_lot(lots, direction, NULL, 0))
        continue;
    int64_t most[] = {lots->err != 0, end};
    nct_mpi_meet(file, most, 2, MPI_INT64_T, MPI_MAX);
    if (!most[0] && most[1] == 0)
        return 0;
    if (!most[0] && file->group.rank == 0)
        note(lots, lots->tiles->ops->tiles->extend(lots->tiles, most[1]));
    return nct_group_agree(&file->group, lots->err ? nct_fail(lots->err, "%s", lots->cause) : 0);
}

int nct_flush_held_pieces(struct nct_mpi_file *file)
{
    const struct nct_pending held = nct_store_pending(file->store, &(struct nct_request){0});
    struct lots lots = {.file = file, .tiles = nct_store_tiles(file->store)};

    (void)bring_lot(&lots, NCT_WRITE, held.pieces, held.count);
    int err = finish(&lots, NCT_WRITE, held.end);
    if (err != 0)
        return nct_fail(err, "cannot store the writes that are held: %s", nct_error_message());
    nct_store_settle_held(file->store, true);
    file->holds_together = false;
    return 0;
}

int64_t nct_run_in_pieces(struct nct_mpi_file *file, const struct nct_request *request,
                          const struct nct_ballot *result, enum nct_way *way)
{
    struct lots lots = {.file = file, .tiles = nct_store_tiles(file->store)};
    bool writes = request->direction == NCT_WRITE, is_held = !(result->flags & NCT_IS_NOT_HELD);
    bool passes_hold = writes && !is_held && (result->flags & NCT_HOLDS_WRITES);
    int err = (result->flags & NCT_MUST_FLUSH) || passes_hold ? nct_flush_held_pieces(file) : 0;
    int64_t moved = 0;

    if (err != 0)
        return err;
    if (is_held) {
        file->holds_together = true;
        return request->length > 0 ? nct_store_transfer(file->store, request) : 0;
    }
    if (request->length > 0)
        moved = nct_store_move_tiles(file->store, request, (struct nct_mover){bring_lot, &lots});
    note(&lots, nct_error_of(moved));
    err = finish(&lots, request->direction,
                 writes && request->length > 0 ? nct_request_end(request) : 0);
    *way = lots.way;
    nct_mpi_count_past_store(file, request, err ? 0 : moved);
    return err ? err : moved;
}
