/* Collective calls with no MPI: outboxes and tiles against a flat model, the choice of a way, and
 * what a call costs the busiest rank of a large job. */
#include "adio/collective/tile.h"
#include "tests/unit/support.h"

#define KIB ((int64_t)1 << 10)
#define MIB ((int64_t)1 << 20)

/* ---- Outboxes and tiles ---- */

enum { FILE_SIZE = 20000, MOST_RANKS = 5, UNTOUCHED = 0x5a };

/* A file in memory, which lets an owner move only its own bytes of the current window. */
struct flat_store {
    struct nct_store store;
    const struct nct_tile_move *move;
    int64_t size;
    char bytes[FILE_SIZE], moves[FILE_SIZE];
};

static int64_t move_flat(struct nct_store *store, const struct nct_request *request)
{
    struct flat_store *flat = (struct flat_store *)store;
    const struct nct_tiling *tiling = flat->move->tiling;

    for (int64_t i = 0; i < request->length; i++) {
        int64_t offset = nct_layout_locate(request->file, request->position + i);
        char *byte = (char *)(request->address + (uintptr_t)nct_layout_locate(request->memory, i));
        int64_t strip = offset / tiling->strip_size;

        assert_in_range(offset, 0, FILE_SIZE - 1);
        assert_int_equal(strip % tiling->owners, flat->move->owner);
        assert_int_equal(strip / tiling->owners / tiling->strips, flat->move->window);
        if (offset >= flat->size)
            return i;
        flat->moves[offset]++;
        if (request->direction == NCT_WRITE)
            flat->bytes[offset] = *byte;
        else
            *byte = flat->bytes[offset];
    }
    return request->length;
}

struct rank {
    int64_t offsets[FILE_SIZE], size; /* of each byte of its view */
    int64_t spacing;                  /* of the bytes in its buffer */
    char buffer[2 * FILE_SIZE], *outbox;
    struct nct_shape *view, *memory;
    struct nct_layout in_file, in_memory;
    struct nct_request request;
    struct nct_source source;
};

struct job {
    struct flat_store flat;
    struct nct_tiling tiling;
    nct_direction direction;
    int count;
    struct rank ranks[MOST_RANKS];
    struct nct_tile tiles[MOST_RANKS];
};

static void make_random_view(struct rank *rank)
{
    int64_t largest = 2 << random_below(10), most = 1 << random_below(8);
    int64_t at = random_below(2) ? 0 : random_below(FILE_SIZE);

    assert_int_equal(nct_shape_create(&rank->view), 0);
    for (;;) {
        int64_t size = 1 + random_below(largest), count = 1 + random_below(most);
        int64_t stride = size + random_below(largest);

        count = nct_min(count, (FILE_SIZE - at) / stride);
        if (count <= 0)
            break;
        assert_int_equal(nct_shape_append_blocks(rank->view, at, count, stride, size), 0);
        for (int64_t i = 0; i < count * size; i++)
            rank->offsets[rank->size++] = at + i / size * stride + i % size;
        at += count * stride + random_below(largest);
    }
    nct_shape_finish(rank->view);
    assert_int_equal(nct_layout_repeat(&rank->in_file, rank->view, 0, 0, 1), 0);
}

static void make_random_request(struct rank *rank, nct_direction direction)
{
    make_random_view(rank);
    int64_t position = random_below(rank->size / 4 + 1);
    int64_t length = random_below(8) ? rank->size - position - random_below(rank->size / 4 + 1) : 0;

    rank->spacing = 1 + random_below(2);
    memset(rank->buffer, UNTOUCHED, sizeof rank->buffer);
    assert_int_equal(nct_shape_create(&rank->memory), 0);
    assert_int_equal(nct_shape_append_blocks(rank->memory, 0, length, rank->spacing, 1), 0);
    nct_shape_finish(rank->memory);
    assert_int_equal(nct_layout_repeat(&rank->in_memory, rank->memory, 0, 0, 1), 0);
    rank->request = (struct nct_request){.direction = direction,
                                         .file = &rank->in_file,
                                         .position = position,
                                         .length = length,
                                         .memory = &rank->in_memory,
                                         .address = (uintptr_t)rank->buffer};
}

static struct job *make_random_job(nct_direction direction)
{
    static const struct nct_store_ops ops = {.transfer = move_flat};
    struct job *job = calloc(1, sizeof *job);

    assert_non_null(job);
    job->direction = direction;
    job->count = 1 + (int)random_below(MOST_RANKS);
    job->tiling = (struct nct_tiling){.strip_size = 1 + random_below(8 << random_below(11)),
                                      .strips = 1 + (int)random_below(4),
                                      .owners = 1 + (int)random_below(job->count),
                                      .width = 1};
    job->tiling.tile_size = job->tiling.strips * job->tiling.strip_size;
    job->flat.store.ops = &ops;
    job->flat.size = direction == NCT_READ && random_below(2) ? random_below(FILE_SIZE) : FILE_SIZE;
    fill_random(job->flat.bytes, FILE_SIZE);
    for (int i = 0; i < job->count; i++) {
        make_random_request(&job->ranks[i], direction);
        nct_source_of_request(&job->ranks[i].source, &job->ranks[i].request);
        job->ranks[i].outbox = malloc((size_t)nct_outbox_sizes(&job->tiling).whole);
        assert_int_equal(nct_tile_init(&job->tiles[i], &job->tiling), 0);
    }
    return job;
}

static void free_job(struct job *job)
{
    for (int i = 0; i < job->count; i++) {
        nct_shape_release(job->ranks[i].view);
        nct_shape_release(job->ranks[i].memory);
        free(job->ranks[i].outbox);
        nct_tile_free(&job->tiles[i]);
    }
    free(job);
}

static int64_t lowest_window(const struct job *job)
{
    int64_t window = NCT_NO_WINDOW;

    for (int i = 0; i < job->count; i++)
        window = nct_min(window, nct_source_window(&job->ranks[i].source, &job->tiling));
    return window;
}

static void apply_outboxes(struct job *job, enum nct_tile_step step)
{
    for (int owner = 0; owner < job->tiling.owners; owner++) {
        for (const struct rank *rank = job->ranks; rank < job->ranks + job->count; rank++) {
            for (int32_t at = nct_outbox_first(rank->outbox, owner); at != 0;) {
                const struct nct_segment segment = nct_segment_at(rank->outbox + at);

                nct_tile_apply(&job->tiles[owner], step, rank->outbox + at,
                               rank->outbox + segment.data);
                at = segment.next;
            }
        }
    }
}

static void move_tiles(struct job *job, int64_t window, int64_t *limit)
{
    struct nct_stats corrections = {0};
    struct nct_tile_move move = {.store = &job->flat.store,
                                 .tiling = &job->tiling,
                                 .direction = job->direction,
                                 .window = window,
                                 .corrections = &corrections};

    move.limit = limit;
    job->flat.move = &move;
    for (; move.owner < job->tiling.owners; move.owner++)
        assert_int_equal(nct_tile_move(&job->tiles[move.owner], &move), 0);
    job->flat.move = NULL;
}

/* The steps of nct_exchange_run, for all ranks. Returns whether a window took several rounds. */
static bool run_exchange(struct job *job)
{
    int64_t limit = INT64_MAX;
    bool has_overflowed = false;

    for (int64_t window = lowest_window(job), next; window != NCT_NO_WINDOW; window = next) {
        for (int i = 0; i < job->count; i++)
            nct_source_pack(&job->ranks[i].source, &job->tiling, window, job->ranks[i].outbox);
        next = lowest_window(job);
        has_overflowed |= next == window;
        apply_outboxes(job, job->direction == NCT_WRITE ? NCT_TILE_TAKE : NCT_TILE_MARK);
        if (job->direction == NCT_READ || next != window)
            move_tiles(job, window, &limit);
        if (job->direction == NCT_WRITE)
            continue;
        apply_outboxes(job, NCT_TILE_GIVE);
        for (int i = 0; i < job->count; i++) {
            job->ranks[i].source.limit = limit;
            nct_source_unpack(&job->ranks[i].source, &job->tiling, job->ranks[i].outbox);
        }
    }
    return has_overflowed;
}

enum { JOBS = 60 };

static void writes_change_their_bytes_once_and_no_others(void **state)
{
    static char fresh[FILE_SIZE], expected[FILE_SIZE], moves[FILE_SIZE];
    int overflows = 0;

    (void)state;
    for (uint64_t seed = 1; seed <= JOBS; seed++) {
        seed_random(seed);
        struct job *job = make_random_job(NCT_WRITE);

        fill_random(fresh, FILE_SIZE); /* so ranks that overlap agree */
        memcpy(expected, job->flat.bytes, FILE_SIZE);
        memset(moves, 0, FILE_SIZE);
        for (struct rank *rank = job->ranks; rank < job->ranks + job->count; rank++) {
            for (int64_t i = 0; i < rank->request.length; i++) {
                int64_t offset = rank->offsets[rank->request.position + i];

                rank->buffer[i * rank->spacing] = expected[offset] = fresh[offset];
                moves[offset] = 1;
            }
        }
        overflows += run_exchange(job);
        if (memcmp(job->flat.bytes, expected, FILE_SIZE) != 0 ||
            memcmp(job->flat.moves, moves, FILE_SIZE) != 0)
            fail_msg("seed %" PRIu64, seed);
        free_job(job);
    }
    assert_in_range(overflows, 1, JOBS - 1);
}

static void reads_get_their_bytes_up_to_the_end_of_the_file(void **state)
{
    static char expected[2 * FILE_SIZE], wanted[FILE_SIZE];
    int overflows = 0;

    (void)state;
    for (uint64_t seed = 1; seed <= JOBS; seed++) {
        seed_random(seed);
        struct job *job = make_random_job(NCT_READ);
        bool has_overflowed = run_exchange(job);

        memset(wanted, 0, FILE_SIZE);
        for (const struct rank *rank = job->ranks; rank < job->ranks + job->count; rank++) {
            const int64_t *offsets = rank->offsets + rank->request.position;

            memset(expected, UNTOUCHED, sizeof expected);
            for (int64_t i = 0; i < rank->request.length && offsets[i] < job->flat.size; i++) {
                expected[i * rank->spacing] = job->flat.bytes[offsets[i]];
                wanted[offsets[i]] = 1;
            }
            if (memcmp(rank->buffer, expected, sizeof expected) != 0)
                fail_msg("seed %" PRIu64, seed);
        }
        /* A byte that several ranks want is read once, if they ask in the same round. */
        if (!has_overflowed && memcmp(job->flat.moves, wanted, FILE_SIZE) != 0)
            fail_msg("seed %" PRIu64 " reads too much", seed);
        overflows += has_overflowed;
        free_job(job);
    }
    assert_in_range(overflows, 1, JOBS - 1);
}

/* ---- The choice ---- */

/* A network file system with the default costs, and with stripes unless there are no targets. */
static struct nct_terms remote_terms(int64_t stripe_size, int targets)
{
    struct nct_model model;

    nct_model_init(&model, &nct_unknown_machine, NCT_NETWORK);
    return (struct nct_terms){.request = {model.request[0], model.request[1]},
                              .byte = {model.byte[0], model.byte[1]},
                              .misalignment = model.machine.misalignment_penalty,
                              .stripe_size = targets > 0 ? (double)stripe_size : 0,
                              .targets = targets,
                              .is_remote = true,
                              .locks_extents = targets > 0};
}

/* `count` blocks at a stride, in each of `layers` layers. */
static struct nct_shape *make_blocks(struct nct_run run, int64_t layers, int64_t layer_stride)
{
    struct nct_shape *layer, *shape;

    assert_int_equal(nct_shape_create(&layer), 0);
    assert_int_equal(nct_shape_append_blocks(layer, 0, run.count, run.stride, run.size), 0);
    nct_shape_finish(layer);
    assert_int_equal(nct_shape_create(&shape), 0);
    assert_int_equal(nct_shape_append(shape, 0, layers, layer_stride, layer), 0);
    nct_shape_finish(shape);
    nct_shape_release(layer);
    return shape;
}

/* 64 ranks on four nodes each have these blocks, `run.offset` after those of the rank before. */
static bool is_exchanged(int targets, nct_direction direction, bool may_sieve, struct nct_run run)
{
    enum { RANKS = 64, NODES = 4 };
    const struct nct_terms terms = remote_terms(MIB, targets);
    const struct nct_tiling tiling = nct_tiling_make(&terms, RANKS, NODES, 0, 0);
    struct nct_shape *shape = make_blocks(run, 1, 0);
    struct nct_demand sum = {0};

    for (int rank = 0; rank < RANKS; rank++) {
        struct nct_layout view;

        assert_int_equal(nct_layout_repeat(&view, shape, rank * run.offset, 0, 1), 0);
        const struct nct_demand demand = nct_demand_of_request(
            &(struct nct_request){.file = &view, .length = view.summary.size});
        nct_demand_add(&sum, &demand);
    }
    nct_shape_release(shape);
    return nct_exchange_pays(&sum, &terms, &tiling, direction, may_sieve);
}

static void large_pieces_run_alone(void **state)
{
    const struct nct_run large = {64 * MIB, 64 * MIB, 64 * MIB * 64, 4};

    (void)state;
    for (int targets = 0; targets <= 8; targets += 8) {
        assert_false(is_exchanged(targets, NCT_READ, true, large));
        assert_false(is_exchanged(targets, NCT_WRITE, false, large));
    }
}

static void small_interleaved_pieces_are_exchanged_over_a_network(void **state)
{
    const struct nct_run interleaved = {64, 64, (int64_t)64 * 64, 16384};

    (void)state;
    for (int may_sieve = 0; may_sieve <= 1; may_sieve++) {
        assert_true(is_exchanged(0, NCT_READ, may_sieve, interleaved));
        assert_true(is_exchanged(0, NCT_WRITE, may_sieve, interleaved));
    }
}

static void small_neighbouring_pieces_are_exchanged_on_stripes(void **state)
{
    (void)state;
    assert_true(is_exchanged(8, NCT_WRITE, false, (struct nct_run){1000, 1000, 1000, 1}));
}

static void sparse_pieces_run_alone(void **state)
{
    const struct nct_run sparse = {64 * MIB, 4 * KIB, 64 * MIB * 64, 100};

    (void)state;
    assert_false(is_exchanged(0, NCT_READ, true, sparse));
    assert_false(is_exchanged(0, NCT_WRITE, false, sparse));
    assert_false(is_exchanged(8, NCT_READ, true, sparse));
}

/* ---- Large jobs ---- */

enum { NODE_SIZE = 128 };
#define RANK_BYTES (4 * MIB)

static void assert_fixed_writers(const struct nct_tiling *tiling, int64_t stripe_size, int targets,
                                 int64_t stripes)
{
    int *owners = calloc((size_t)targets, sizeof *owners);

    assert_non_null(owners);
    for (int64_t stripe = 0; stripe < stripes; stripe++) {
        int64_t strip = nct_strip_at(tiling, 0, stripe * stripe_size);

        if (stripe < targets)
            owners[stripe] = nct_strip_owner(tiling, strip);
        if (nct_strip_at(tiling, 0, (stripe + 1) * stripe_size - 1) != strip ||
            nct_strip_owner(tiling, strip) != owners[stripe % targets])
            fail_msg("stripe %" PRId64 " of %" PRId64 " bytes, on %d targets", stripe, stripe_size,
                     targets);
    }
    free(owners);
}

static void a_stripe_has_one_writer_and_a_target_one_owner(void **state)
{
    static const int64_t sizes[] = {64 * KIB, 768 * KIB, MIB, 3 * MIB, 16 * MIB};
    static const int ranks[] = {2, 7, 100, 65536};

    (void)state;
    for (size_t i = 0; i < COUNT(sizes) * COUNT(ranks); i++) {
        for (int targets = 1; targets < 300; targets += 1 + targets / 4) {
            int64_t size = sizes[i % COUNT(sizes)];
            int count = ranks[i / COUNT(sizes)];
            const struct nct_terms terms = remote_terms(size, targets);
            const struct nct_tiling tiling =
                nct_tiling_make(&terms, count, (int)nct_divide_up(count, NODE_SIZE), 0, 0);

            assert_in_range(tiling.owners, 1, count);
            assert_fixed_writers(&tiling, size, targets, 2000);
        }
    }
}

/* Every rank has the same shape, from an origin of its own. Ranks fill a grid, x first. */
struct large_job {
    int ranks;
    struct nct_tiling tiling;
    struct nct_shape *shape;
    int grid[2];
    int64_t steps[3];
    char *outbox;
};

/* An array of doubles, of which each rank has 128 planes of 64 by 64. */
static void cut_into_blocks(struct large_job *job)
{
    int grid[] = {1, 1, 1};

    for (int i = 0; 1 << i < job->ranks; i++)
        grid[i % 3] *= 2;
    int64_t block = 64 * sizeof(double), row = grid[0] * block, plane = row * 64 * grid[1];
    job->shape = make_blocks((struct nct_run){0, block, row, 64}, 128, plane);
    memcpy(job->grid, grid, sizeof job->grid);
    memcpy(job->steps, (int64_t[]){block, 64 * row, 128 * plane}, sizeof job->steps);
}

/* The ranks take single doubles in turn. */
static void interleave(struct large_job *job)
{
    job->shape = make_blocks((struct nct_run){0, 8, 8 * (int64_t)job->ranks, RANK_BYTES / 8}, 1, 0);
    job->grid[0] = job->ranks;
    job->grid[1] = 1;
    job->steps[0] = 8;
}

static struct nct_layout view_of(const struct large_job *job, int rank)
{
    int row = rank / job->grid[0];
    struct nct_layout view;

    assert_int_equal(nct_layout_repeat(&view, job->shape,
                                       rank % job->grid[0] * job->steps[0] +
                                           row % job->grid[1] * job->steps[1] +
                                           row / job->grid[1] * job->steps[2],
                                       0, 1),
                     0);
    return view;
}

/* Packs what a view has in a range of the first window, and returns whether that is anything. As a
 * read, which has the segments of a write and copies no data. */
static bool pack_range(struct large_job *job, const struct nct_layout *view, int64_t start,
                       int64_t end)
{
    struct nct_layout memory;
    struct nct_request request = {NCT_READ, view, 0, RANK_BYTES, &memory, .address = 0};
    struct nct_source source;

    if (view->summary.low >= end)
        return false;
    int64_t first = nct_request_bytes_before(&request, start);
    request.length = nct_request_bytes_before(&request, end) - first;
    request.position = first;
    if (request.length == 0)
        return false;
    assert_int_equal(nct_layout_block(&memory, 0, request.length), 0);
    nct_source_of_request(&source, &request);
    nct_source_pack(&source, &job->tiling, 0, job->outbox);
    assert_int_equal(source.packed, request.length); /* so a window is one round */
    return true;
}

struct traffic {
    int64_t messages, description, data;
    int64_t open; /* bytes in the latest message */
};

static void add_segments(struct traffic *sum, const char *outbox, int owner)
{
    for (int32_t at = nct_outbox_first(outbox, owner); at != 0;) {
        const struct nct_segment segment = nct_segment_at(outbox + at);

        sum->description += (int64_t)sizeof segment + segment.description_size;
        sum->data += segment.data_size;
        at = segment.next;
    }
}

/* As in messages.c, a rank's segments join the latest message of its node if an inbox holds both.
 */
static void send_on(struct traffic *link, const struct traffic *rank, int64_t inbox_size)
{
    int64_t size = rank->description + rank->data;

    if (size > 0 && (link->open == 0 || link->open + size > inbox_size)) {
        link->messages++;
        link->open = 0;
    }
    link->open += size;
    link->description += rank->description;
    link->data += rank->data;
}

static int64_t window_size(const struct large_job *job)
{
    return job->tiling.owners * job->tiling.tile_size;
}

/* What the busiest agents of the first node send in the first round. */
static struct traffic count_sent(struct large_job *job)
{
    int owners = job->tiling.owners, nodes = job->ranks / NODE_SIZE;
    int64_t inbox_size = nct_outbox_sizes(&job->tiling).whole;
    struct traffic *links = calloc((size_t)owners, sizeof *links), agents[NODE_SIZE] = {0};
    struct traffic most = {0};

    assert_non_null(links);
    for (int rank = 0; rank < NODE_SIZE; rank++) {
        const struct nct_layout view = view_of(job, rank);

        assert_true(pack_range(job, &view, 0, window_size(job)));
        for (int owner = 0; owner < owners; owner++) {
            struct traffic segments = {0};

            add_segments(&segments, job->outbox, owner);
            if (owner % nodes != 0) /* owners go to the nodes in turn */
                send_on(&links[owner], &segments, inbox_size);
        }
    }
    for (int owner = 0; owner < owners; owner++) {
        struct traffic *agent = &agents[nct_agent_of(owner, NODE_SIZE)];

        most.messages = nct_max(most.messages, agent->messages += links[owner].messages);
        most.description =
            nct_max(most.description, agent->description += links[owner].description);
    }
    free(links);
    return most;
}

/* What the last owner gets from all ranks in the first round. Its strips are alike. */
static struct traffic count_received(struct large_job *job)
{
    const struct nct_tiling *tiling = &job->tiling;
    int owner = tiling->owners - 1;
    int64_t start = nct_strip_offset(tiling, owner);
    struct traffic link = {0};

    for (int rank = 0; rank < job->ranks; rank++) {
        const struct nct_layout view = view_of(job, rank);
        struct traffic segments = {0};

        if (pack_range(job, &view, start, start + tiling->strip_size))
            add_segments(&segments, job->outbox, owner);
        segments.description *= tiling->strips;
        segments.data *= tiling->strips;
        int64_t messages = link.messages;
        link.open = rank % NODE_SIZE == 0 ? 0 : link.open;
        send_on(&link, &segments, nct_outbox_sizes(tiling).whole);
        if (rank / NODE_SIZE == owner % (job->ranks / NODE_SIZE))
            link.messages = messages;
    }
    assert_int_equal(link.data, tiling->tile_size);
    return link;
}

/* What exchange.c and nodes.c allocate on a rank that is an owner and an agent. */
static int64_t count_memory(const struct large_job *job)
{
    enum { SEAT = 16, REQUEST = 8, BLOCK = 8 + 4 }; /* their types need mpi.h */
    const struct nct_tiling *tiling = &job->tiling;
    int64_t outbox_inbox_and_reply = 3 * nct_outbox_sizes(tiling).whole;
    int64_t requests = 2 * nct_divide_up(tiling->owners, NODE_SIZE) * NODE_SIZE;
    int64_t blocks = 2 * (int64_t)NODE_SIZE * tiling->strips;

    return outbox_inbox_and_reply + 2 * tiling->tile_size + (int64_t)job->ranks * SEAT +
           requests * REQUEST + blocks * BLOCK;
}

enum { ROUNDS, MEMORY, SENT, RECEIVED, DESCRIPTION_SENT, DESCRIPTION_RECEIVED, COSTS };

struct costs {
    int64_t of_round[COSTS], of_call[COSTS];
};

/* All rounds in which a rank has work are alike, and so are all nodes and all owners. */
static struct costs count_costs(void (*decompose)(struct large_job *), int ranks, int targets)
{
    const struct nct_terms terms = remote_terms(MIB, targets);
    struct large_job job = {.ranks = ranks,
                            .tiling = nct_tiling_make(&terms, ranks, ranks / NODE_SIZE, 0, 0)};

    decompose(&job);
    job.outbox = malloc((size_t)nct_outbox_sizes(&job.tiling).whole);
    assert_non_null(job.outbox);
    const struct traffic sent = count_sent(&job), received = count_received(&job);
    int64_t rounds = nct_divide_up(view_of(&job, ranks - 1).summary.high, window_size(&job));
    int64_t sending = nct_divide_up(view_of(&job, NODE_SIZE - 1).summary.high, window_size(&job));
    const int64_t times[COSTS] = {rounds, 1, sending, rounds, sending, rounds};
    struct costs costs = {.of_round = {1, count_memory(&job), sent.messages, received.messages,
                                       sent.description, received.description}};

    for (int i = 0; i < COSTS; i++)
        costs.of_call[i] = times[i] * costs.of_round[i];
    if (targets > 0)
        assert_fixed_writers(&job.tiling, MIB, targets, ranks * RANK_BYTES / MIB);
    print_message("| %d | %d | %d | %" PRId64 " | %" PRId64 " | %" PRId64 " | %" PRId64
                  " | %" PRId64 " | %.1f |\n",
                  ranks, targets, job.tiling.owners, rounds, costs.of_call[SENT],
                  costs.of_call[RECEIVED], costs.of_call[DESCRIPTION_SENT] / KIB,
                  costs.of_call[DESCRIPTION_RECEIVED] / KIB, (double)costs.of_call[MEMORY] / MIB);
    nct_shape_release(job.shape);
    free(job.outbox);
    return costs;
}

/* For four times the ranks. The slack is for longer numbers, and for the node that sends nothing.
 */
static void assert_linear(const int64_t *before, const int64_t *after)
{
    for (int i = 0; i < COSTS; i++)
        assert_in_range(after[i], 1, before[i] * 9 / 2);
}

/* The file grows with the ranks. If the targets do not, neither do the owners: each then has more
 * rounds and also more senders in a round, and only the cost of a round is linear. */
static void assert_scales(const char *title, void (*decompose)(struct large_job *))
{
    enum { NO_STRIPES, GROWING_TARGETS, FIXED_TARGETS };

    print_message("%s\n| Ranks | Targets | Owners | Rounds | Messages sent | received "
                  "| KiB of description sent | received | MiB of memory |\n",
                  title);
    for (int storage = NO_STRIPES; storage <= FIXED_TARGETS; storage++) {
        struct costs before = {0};

        for (int ranks = 4096; ranks <= 65536; ranks *= 4) {
            const int targets[] = {0, ranks / NODE_SIZE / 2, 64};
            const struct costs costs = count_costs(decompose, ranks, targets[storage]);

            if (ranks > 4096 && storage == FIXED_TARGETS)
                assert_linear(before.of_round, costs.of_round);
            else if (ranks > 4096)
                assert_linear(before.of_call, costs.of_call);
            before = costs;
        }
    }
}

static void blocks_of_an_array_scale_linearly(void **state)
{
    (void)state;
    assert_scales("Blocks of a 3-D array", cut_into_blocks);
}

static void a_fine_interleave_scales_linearly(void **state)
{
    (void)state;
    assert_scales("Interleaved doubles", interleave);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writes_change_their_bytes_once_and_no_others),
        cmocka_unit_test(reads_get_their_bytes_up_to_the_end_of_the_file),
        cmocka_unit_test(large_pieces_run_alone),
        cmocka_unit_test(small_interleaved_pieces_are_exchanged_over_a_network),
        cmocka_unit_test(small_neighbouring_pieces_are_exchanged_on_stripes),
        cmocka_unit_test(sparse_pieces_run_alone),
        cmocka_unit_test(a_stripe_has_one_writer_and_a_target_one_owner),
        cmocka_unit_test(blocks_of_an_array_scale_linearly),
        cmocka_unit_test(a_fine_interleave_scales_linearly),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
