/* Setting an exchange up, and its rounds. */
#include "adio/collective/exchange.h"

static void *allocate(int64_t count, size_t size, int *err)
{
    void *memory = nct_os.realloc(NULL, (size_t)count * size);

    if (!memory)
        *err = nct_fail(-ENOMEM, "no memory for the messages of a collective call");
    return memory;
}

static int allocate_buffers(struct nct_exchange *exchange)
{
    const struct nct_tiling *tiling = &exchange->tiling;
    const struct nct_nodes *nodes = &exchange->nodes;
    bool is_owner = nct_exchange_is_owner(exchange);
    int err = is_owner ? nct_tile_init(&exchange->tile, tiling) : 0;

    if (nodes->count == 1)
        return err;
    /* At worst an agent sends each neighbour's segments apart, and awaits a reply to each. */
    int64_t messages = nct_divide_up(tiling->owners, nodes->neighbours) * nodes->neighbours;
    int64_t blocks = 2 * (int64_t)nodes->neighbours * tiling->strips;
    exchange->requests = allocate(2 * messages, sizeof(MPI_Request), &err);
    exchange->block_offsets = allocate(blocks, sizeof *exchange->block_offsets, &err);
    exchange->block_sizes = allocate(blocks, sizeof *exchange->block_sizes, &err);
    if (is_owner) {
        exchange->inbox = allocate(nodes->outbox_size, 1, &err);
        exchange->reply = allocate(nodes->outbox_size, 1, &err);
    }
    return err;
}

/* Collective. */
static int find_nodes(struct nct_exchange *exchange, const struct nct_terms *terms, int64_t most)
{
    const struct nct_mpi_file *file = exchange->file;
    const double *hints = file->hints.parsed.number;
    struct nct_nodes *nodes = &exchange->nodes;

    nct_nodes_free(nodes);
    int err = nct_nodes_find(nodes, file->comm, &file->group, most);
    if (err != 0)
        return err;
    /* A network file system's client works on the node's cores too. */
    nodes->sleeps |= terms->is_remote > 0;
    exchange->tiling =
        nct_tiling_make(terms, file->group.size, nodes->count, (int64_t)hints[NCT_HINT_TILE_SIZE],
                        (int64_t)hints[NCT_HINT_OWNERS]);
    return nct_nodes_share_memory(nodes, file->comm, &file->group,
                                  nct_outbox_sizes(&exchange->tiling).whole);
}

int nct_exchange_init(struct nct_exchange *exchange, struct nct_mpi_file *file,
                      const struct nct_terms *terms)
{
    *exchange = (struct nct_exchange){.file = file};
    int err = find_nodes(exchange, terms, (int64_t)file->hints.parsed.number[NCT_HINT_NODE_SIZE]);

    /* Ranks that cannot share memory still have messages. */
    if (err != 0)
        err = find_nodes(exchange, terms, 1);
    return err ? err : nct_group_agree(&file->group, allocate_buffers(exchange));
}

void nct_exchange_free(struct nct_exchange *exchange)
{
    nct_nodes_free(&exchange->nodes);
    nct_tile_free(&exchange->tile);
    free(exchange->inbox);
    free(exchange->reply);
    free(exchange->requests);
    free(exchange->block_offsets);
    free(exchange->block_sizes);
    *exchange = (struct nct_exchange){0};
}

struct least {
    int64_t value, err;
};

static void keep_least(void *least, const void *more)
{
    struct least *a = least;
    const struct least *b = more;

    *a = (struct least){nct_min(a->value, b->value), nct_min(a->err, b->err)};
}

/* Collective. Gives the least of a value, and shows each rank what the others have put into the
 * node's memory. Returns false if any has failed. */
static bool meet(struct nct_exchange *exchange, int64_t *value)
{
    struct least least = {*value, exchange->err};

    if (nct_nodes_can_meet(&exchange->nodes)) {
        nct_nodes_meet(&exchange->nodes, exchange->file->comm, &least, sizeof least, keep_least);
    } else {
        atomic_thread_fence(memory_order_release);
        nct_mpi_meet(exchange->file, &least, 2, MPI_INT64_T, MPI_MIN);
        atomic_thread_fence(memory_order_acquire);
    }
    *value = least.value;
    return least.err == 0;
}

static void serve_neighbours(struct nct_exchange *exchange, enum nct_tile_step step)
{
    const struct nct_nodes *nodes = &exchange->nodes;

    for (int i = 0; nct_exchange_is_owner(exchange) && i < nodes->neighbours; i++) {
        char *outbox = nct_nodes_outbox(nodes, i);

        for (int32_t at = nct_outbox_first(outbox, nodes->seat); at != 0;) {
            const struct nct_segment segment = nct_segment_at(outbox + at);

            nct_tile_apply(&exchange->tile, step, outbox + at, outbox + segment.data);
            at = segment.next;
        }
    }
}

static void move_tile(struct nct_exchange *exchange, struct nct_source *source, int64_t window)
{
    struct nct_mpi_file *file = exchange->file;
    struct nct_mpi_collective_record *record = &file->collective_records[source->direction];

    if (!nct_exchange_is_owner(exchange) || exchange->err != 0)
        return;
    int64_t started = nct_mpi_start_timing(file);
    exchange->err = nct_tile_move(
        &exchange->tile, &(struct nct_tile_move){file->store, &exchange->tiling, source->direction,
                                                 exchange->nodes.seat, window, &source->limit,
                                                 &file->corrections[source->direction]});
    int64_t nanoseconds = nct_mpi_start_timing(file) - started;
    record->io_nanoseconds += nanoseconds;
    record->exchange_nanoseconds -= nanoseconds;
    if (exchange->err != 0)
        snprintf(exchange->cause, sizeof exchange->cause, "%s", nct_error_message());
}

/* Collective. Owners write after the barrier, while the other ranks pack their next round. */
static void write_round(struct nct_exchange *exchange, struct nct_source *source, int64_t window,
                        int64_t next)
{
    serve_neighbours(exchange, NCT_TILE_TAKE);
    if (exchange->nodes.count > 1)
        nct_exchange_deliver(exchange, NCT_TILE_TAKE);
    else if (next != NCT_NO_WINDOW)
        meet(exchange, &(int64_t){0});
    if (next != window)
        move_tile(exchange, source, window);
}

/* Collective. An owner reads once it has heard all of the round, so what many want is read once. */
static void read_round(struct nct_exchange *exchange, struct nct_source *source, int64_t window,
                       char *outbox)
{
    bool crosses_nodes = exchange->nodes.count > 1;

    serve_neighbours(exchange, NCT_TILE_MARK);
    int messages = crosses_nodes ? nct_exchange_deliver(exchange, NCT_TILE_MARK) : 0;
    move_tile(exchange, source, window);
    serve_neighbours(exchange, NCT_TILE_GIVE);
    if (crosses_nodes)
        nct_exchange_fetch(exchange, messages);
    if (meet(exchange, &source->limit))
        nct_source_unpack(source, &exchange->tiling, outbox);
}

static char *own_outbox(const struct nct_exchange *exchange)
{
    const struct nct_nodes *nodes = &exchange->nodes;

    return nct_nodes_outbox(nodes, nodes->seats[nodes->seat].index);
}

/* Collective. */
static int finish(struct nct_exchange *exchange, nct_direction direction, int64_t started)
{
    struct nct_mpi_file *file = exchange->file;

    nct_assert(nct_is_locked(&file->mutex));
    if (nct_exchange_is_owner(exchange))
        nct_tile_clear(&exchange->tile);
    if (exchange->err != 0)
        nct_explain("%s", exchange->cause);
    int err = meet(exchange, &(int64_t){0}) ? 0 : nct_group_agree(&file->group, exchange->err);
    exchange->err = 0;
    file->collective_records[direction].exchange_nanoseconds +=
        nct_mpi_start_timing(file) - started;
    return err;
}

int nct_exchange_run(struct nct_exchange *exchange, struct nct_source *source, int64_t start)
{
    const struct nct_tiling *tiling = &exchange->tiling;
    char *outbox = own_outbox(exchange);
    int64_t window = nct_source_window(source, tiling);
    int64_t started = nct_mpi_start_timing(exchange->file);

    if (start >= 0)
        window = nct_window_at(tiling, start);
    else
        meet(exchange, &window);
    for (int64_t next; window != NCT_NO_WINDOW; window = next) {
        nct_source_pack(source, tiling, window, outbox);
        next = nct_source_window(source, tiling);
        if (!meet(exchange, &next))
            break;
        if (source->direction == NCT_WRITE)
            write_round(exchange, source, window, next);
        else
            read_round(exchange, source, window, outbox);
    }
    return finish(exchange, source->direction, started);
}

bool nct_exchange_pack_ahead(struct nct_exchange *exchange, const struct nct_request *request)
{
    enum { LARGEST = 16 << 10 }; /* past this, a meeting costs less than a copy made in vain */
    const struct nct_tiling *tiling = &exchange->tiling;
    struct nct_source source;

    if (request->direction != NCT_WRITE || request->length > LARGEST ||
        !nct_nodes_can_meet(&exchange->nodes))
        return false;
    nct_source_of_request(&source, request);
    nct_source_pack(&source, tiling, source.request ? nct_source_window(&source, tiling) : 0,
                    own_outbox(exchange));
    return nct_source_window(&source, tiling) == NCT_NO_WINDOW;
}

int nct_exchange_write_packed(struct nct_exchange *exchange, int64_t window)
{
    int64_t started = nct_mpi_start_timing(exchange->file);
    struct nct_source source;

    nct_source_of_request(&source, &(struct nct_request){.direction = NCT_WRITE});
    write_round(exchange, &source, window, NCT_NO_WINDOW);
    return finish(exchange, NCT_WRITE, started);
}
