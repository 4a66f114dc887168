/*
 * An exchange goes in rounds, in each of which every rank brings a bounded number of pieces. They
 * are described to their aggregators, which then take in or hand out the data in turns.
 *
 * Every rank makes the same collective calls, whatever has failed on it: an error is only noted,
 * and keeps that rank from further I/O until the finish tells all.
 */
#include "adio/collective/exchange.h"

enum {
    TAG = 0x4e44,
    REGION = 1 << 20,        /* of a data file, whose chunks have one aggregator */
    TURN_SIZE = 4 << 20,     /* a turn ends after the chunk with which it has this much data */
    LARGEST_TURN = 16 << 20, /* or within a chunk that very many ranks read */
};

/* Rows of exchange->numbers. */
enum { SENT, SENT_AT, GOT, GOT_AT, ASKED, TOLD, NEXT, ROWS };

/* Some pieces of each rank. */
struct round {
    struct nct_exchange *exchange;
    int *sent, *sent_at, *got, *got_at, *asked, *told,
        *next;                     /* counts and places of pieces, by rank */
    struct nct_piece *mine, *kept; /* as a client */
    int count;
    char *is_shared;          /* for each of mine, and then for each of theirs */
    struct nct_piece *theirs; /* as an aggregator */
    int their_count;
    char *inbox, *outbox; /* the aggregator's data, and the client's */
    int64_t capacity;
};

static void note(struct nct_exchange *exchange, int err)
{
    if (err == 0 || exchange->err != 0)
        return;
    exchange->err = err;
    snprintf(exchange->cause, sizeof exchange->cause, "%s", nct_error_message());
}

static void move(struct nct_exchange *exchange, struct nct_piece *pieces, int count)
{
    if (exchange->err == 0 && count > 0)
        note(exchange, exchange->ops->move(exchange->tiles, exchange->direction, pieces, count));
}

/* Neighbours stay together, for large requests. Hashed, since a plane's chunks lie evenly apart. */
static int aggregator_of(const struct nct_piece *piece, int ranks)
{
    uint64_t bits = (uint64_t)(piece->chunk / REGION * NCT_MOST_DATA_FILES + piece->data_file) *
                    0x9e3779b97f4a7c15;

    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
    return (int)((bits >> 32) * (uint64_t)ranks >> 32);
}

/* Collective. Returns whether any rank has pieces. */
static bool count_pieces(struct round *round)
{
    const struct nct_mpi_file *file = round->exchange->file;
    int64_t total = 0;
    bool any = false;

    for (int i = 0; i < round->count; i++)
        round->mine[i].rank = aggregator_of(&round->mine[i], file->group.size);
    nct_pieces_sort(round->mine, round->count, true);
    for (int rank = 0, at = 0; rank < file->group.size; rank++) {
        round->sent_at[rank] = at;
        while (at < round->count && round->mine[at].rank == rank)
            at++;
        round->sent[rank] = at - round->sent_at[rank];
        round->asked[rank] = round->count > 0 ? round->sent[rank] : -1;
    }
    PMPI_Alltoall(round->asked, 1, MPI_INT, round->got, 1, MPI_INT, file->comm);
    for (int rank = 0; rank < file->group.size; rank++) {
        any |= round->got[rank] >= 0;
        round->got[rank] = (int)nct_max(round->got[rank], 0);
        round->got_at[rank] = (int)nct_min(total, INT_MAX);
        total += round->got[rank];
    }
    round->their_count = total <= INT_MAX ? (int)total : -1;
    return any;
}

/* Collective. Pages of the boxes that no data passes through cost nothing. */
static bool allocate(struct round *round)
{
    struct nct_exchange *exchange = round->exchange;
    size_t pieces = (size_t)round->count + (size_t)round->their_count;

    round->capacity = nct_max(exchange->ops->tile_size(exchange->tiles), LARGEST_TURN);
    if (round->their_count >= 0)
        round->kept =
            nct_os.realloc(NULL, pieces * (sizeof *round->kept + 1) + 2 * (size_t)round->capacity);
    int failed = !round->kept;
    if (failed)
        note(exchange, nct_fail(-ENOMEM, "no memory for a collective call"));
    PMPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_LOR, exchange->file->comm);
    if (failed || !round->kept)
        return false;
    round->theirs = round->kept + round->count;
    round->inbox = (char *)(round->kept + pieces);
    round->outbox = round->inbox + round->capacity;
    round->is_shared = round->outbox + round->capacity;
    return true;
}

/* Keeps the pieces of the chunks that several ranks touch, and that this rank can reach. */
static void judge(struct round *round, char *is_shared)
{
    const struct nct_mpi_file *file = round->exchange->file;
    struct nct_piece *theirs = round->theirs;
    int kept = 0;

    for (int rank = 0; rank < file->group.size; rank++) {
        for (int i = 0; i < round->got[rank]; i++)
            theirs[round->got_at[rank] + i].rank = rank;
    }
    nct_pieces_sort(theirs, round->their_count, false);
    for (int first = 0, end; first < round->their_count; first = end) {
        end = nct_pieces_next_chunk(theirs, round->their_count, first);
        bool shared = theirs[first].rank != theirs[end - 1].rank &&
                      nct_store_reach(file->store, theirs[first].data_file) == 0;
        for (int i = first; i < end; i++) {
            is_shared[theirs[i].order] = (char)shared;
            theirs[kept] = theirs[i];
            kept += shared;
        }
    }
    round->their_count = kept;
}

/* Collective. Copies this rank's shared pieces to the front of `kept`, and the others behind. */
static int share_out(struct round *round)
{
    const struct nct_exchange *exchange = round->exchange;
    char *verdicts = round->is_shared + round->count;
    MPI_Comm comm = exchange->file->comm;
    int shared = 0, alone = 0;

    PMPI_Alltoallv(round->mine, round->sent, round->sent_at, exchange->piece_type, round->theirs,
                   round->got, round->got_at, exchange->piece_type, comm);
    judge(round, verdicts);
    PMPI_Alltoallv(verdicts, round->got, round->got_at, MPI_CHAR, round->is_shared, round->sent,
                   round->sent_at, MPI_CHAR, comm);
    for (int i = 0; i < round->count; i++)
        alone += round->is_shared[i];
    for (int i = 0; i < round->count; i++) {
        if (i == round->sent_at[round->mine[i].rank])
            round->next[round->mine[i].rank] = shared;
        round->kept[round->is_shared[i] ? shared++ : alone++] = round->mine[i];
    }
    return shared;
}

/* How many of the aggregator's next pieces make a turn. */
static int measure_turn(const struct round *round)
{
    const struct nct_piece *theirs = round->theirs;
    int64_t bytes = 0;
    int count = 0;

    for (; count < round->their_count; count++) {
        if (count > 0 && bytes >= TURN_SIZE && !nct_same_chunk(&theirs[count - 1], &theirs[count]))
            break;
        if ((bytes += nct_piece_bytes(&theirs[count])) > round->capacity)
            break;
    }
    return count;
}

/* Starts one message for each other rank, whose pieces then lie in the inbox. */
static int post_messages(const struct round *round, int count, bool sends)
{
    const struct nct_exchange *exchange = round->exchange;
    const struct nct_mpi_file *file = exchange->file;
    int messages = 0;

    for (int first = 0, end = 0; first < count; first = end) {
        const struct nct_piece *piece = &round->theirs[first];
        int64_t bytes = 0;
        for (; end < count && round->theirs[end].rank == piece->rank; end++)
            bytes += nct_piece_bytes(&round->theirs[end]);
        if (piece->rank == file->group.rank)
            continue;
        MPI_Request *request = &exchange->requests[messages++];
        if (sends)
            PMPI_Isend((char *)piece->address, (int)bytes, MPI_BYTE, piece->rank, TAG, file->comm,
                       request);
        else
            PMPI_Irecv((char *)piece->address, (int)bytes, MPI_BYTE, piece->rank, TAG, file->comm,
                       request);
    }
    return messages;
}

static int64_t copy_outbox(const struct round *round, const struct nct_piece *pieces, int count,
                           bool copies)
{
    int64_t bytes = 0;

    for (int i = 0; i < count; bytes += nct_piece_bytes(&pieces[i++])) {
        if (copies)
            nct_piece_copy_packed(&pieces[i], round->exchange->direction, round->outbox + bytes);
    }
    return bytes;
}

/* As a client. The aggregators have started their sides, so these calls cannot wait in a circle. */
static void meet_aggregators(struct round *round)
{
    const struct nct_mpi_file *file = round->exchange->file;
    bool writes = round->exchange->direction == NCT_WRITE;

    for (int distance = 1; distance < file->group.size; distance++) {
        int rank = (file->group.rank + distance) % file->group.size, count = round->told[rank];
        if (count <= 0)
            continue;
        const struct nct_piece *pieces = round->kept + round->next[rank];
        int bytes = (int)copy_outbox(round, pieces, count, writes);
        if (writes)
            PMPI_Send(round->outbox, bytes, MPI_BYTE, rank, TAG, file->comm);
        else
            PMPI_Recv(round->outbox, bytes, MPI_BYTE, rank, TAG, file->comm, MPI_STATUS_IGNORE);
        copy_outbox(round, pieces, count, !writes);
        round->next[rank] += count;
    }
}

/* Collective. Tells each client how many of its pieces come next. Returns whether any do. */
static bool announce_turn(struct round *round, int count)
{
    const struct nct_mpi_file *file = round->exchange->file;
    char *place = round->inbox;
    bool any = false;

    for (int rank = 0; rank < file->group.size; rank++)
        round->asked[rank] = count > 0 ? 0 : -1;
    nct_pieces_sort(round->theirs, count, true);
    for (struct nct_piece *piece = round->theirs; piece < round->theirs + count; piece++) {
        round->asked[piece->rank]++;
        if (piece->rank != file->group.rank) {
            nct_piece_move_to(piece, place);
            place += nct_piece_bytes(piece);
        }
    }
    PMPI_Alltoall(round->asked, 1, MPI_INT, round->told, 1, MPI_INT, file->comm);
    for (int rank = 0; rank < file->group.size; rank++)
        any |= round->told[rank] >= 0;
    return any;
}

/* Collective. */
static bool take_turn(struct round *round)
{
    struct nct_exchange *exchange = round->exchange;
    bool reads = exchange->direction == NCT_READ;
    int count = measure_turn(round);

    if (!announce_turn(round, count))
        return false;
    if (reads) {
        move(exchange, round->theirs, count);
        nct_pieces_sort(round->theirs, count, true);
    }
    int messages = post_messages(round, count, reads);
    meet_aggregators(round);
    for (int i = 0; i < messages; i++)
        PMPI_Wait(&exchange->requests[i], MPI_STATUS_IGNORE);
    if (!reads)
        move(exchange, round->theirs, count);
    round->theirs += count;
    round->their_count -= count;
    return true;
}

/* Collective. Returns whether any rank has brought pieces. */
static bool run_round(struct nct_exchange *exchange, struct nct_piece *pieces, int count)
{
    int ranks = exchange->file->group.size, *numbers = exchange->numbers;
    struct round round = {.exchange = exchange,
                          .sent = numbers + SENT * ranks,
                          .sent_at = numbers + SENT_AT * ranks,
                          .got = numbers + GOT * ranks,
                          .got_at = numbers + GOT_AT * ranks,
                          .asked = numbers + ASKED * ranks,
                          .told = numbers + TOLD * ranks,
                          .next = numbers + NEXT * ranks,
                          .mine = pieces,
                          .count = count};

    if (!count_pieces(&round))
        return false;
    if (allocate(&round)) {
        int shared = share_out(&round);
        while (take_turn(&round))
            continue;
        move(exchange, round.kept + shared, count - shared);
    }
    free(round.kept);
    return true;
}

int nct_exchange_start(struct nct_exchange *exchange, struct nct_mpi_file *file,
                       nct_direction direction)
{
    struct nct_store *tiles = nct_store_tiles(file->store);
    size_t ranks = (size_t)file->group.size;

    *exchange = (struct nct_exchange){
        .file = file,
        .tiles = tiles,
        .ops = tiles->ops->tiles,
        .direction = direction,
        .numbers = nct_os.realloc(NULL, ROWS * ranks * sizeof *exchange->numbers),
        .requests = nct_os.realloc(NULL, ranks * sizeof(MPI_Request))};
    PMPI_Type_contiguous(sizeof(struct nct_piece), MPI_BYTE, &exchange->piece_type);
    PMPI_Type_commit(&exchange->piece_type);
    return exchange->numbers && exchange->requests ? 0 : -ENOMEM;
}

void nct_exchange_free(struct nct_exchange *exchange)
{
    PMPI_Type_free(&exchange->piece_type);
    free(exchange->numbers);
    free(exchange->requests);
}

int nct_exchange_move(void *context, nct_direction direction, struct nct_piece *pieces, int count)
{
    struct nct_exchange *exchange = context;

    exchange->direction = direction;
    if (count > NCT_MOST_PIECES)
        nct_pieces_sort(pieces, count, false);
    for (int first = 0; first < count; first += NCT_MOST_PIECES)
        run_round(exchange, pieces + first, (int)nct_min(count - first, NCT_MOST_PIECES));
    return 0;
}

int nct_exchange_finish(struct nct_exchange *exchange, int err, int64_t end)
{
    struct nct_mpi_file *file = exchange->file;

    note(exchange, err);
    while (run_round(exchange, NULL, 0))
        continue;
    int64_t votes[] = {exchange->err != 0, end};
    PMPI_Allreduce(MPI_IN_PLACE, votes, 2, MPI_INT64_T, MPI_MAX, file->comm);
    if (!votes[0] && votes[1] == 0)
        return 0;
    if (!votes[0] && file->group.rank == 0)
        note(exchange, exchange->ops->extend(exchange->tiles, votes[1]));
    err = exchange->err ? nct_fail(exchange->err, "%s", exchange->cause) : 0;
    exchange->err = 0;
    return nct_group_agree(&file->group, err);
}
