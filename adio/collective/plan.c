/* The demand of a call, the size of the tiles, and the cost of each way. */
#include "adio/collective/plan.h"

enum {
    USUAL_TILE = 4 << 20,
    LOCAL_TILE = 256 << 10, /* stays in a core's cache, from the outbox to the file */
    LARGEST_TILE = 256 << 20,
    USUAL_STRIP = 1 << 20,
    SMALLEST_STRIPE = 64 << 10, /* below it, a strip for each costs more than it saves */
    LARGEST_STRIPE = 64 << 20,  /* for which the tile grows unasked */
    OWNERS_IN_ONE_NODE = 16,
    OWNERS_PER_NODE = 4,
    OVERLAP = 4, /* requests in flight together take about as long as one */
};

/* Seconds: for a reduction, and for one more copy of a byte and of a block. */
#define MEETING 5e-6
#define COPIED_BYTE 0.15e-9
#define COPIED_BLOCK 4e-9

struct nct_demand nct_demand_of_request(const struct nct_request *request)
{
    struct nct_demand demand = {.ranks = 1, .bytes = (double)request->length};

    if (request->length == 0)
        return (struct nct_demand){0};
    const struct nct_summary *view = &request->file->summary;
    nct_layout_span(request->file, request->position, request->length, &demand.start, &demand.end);
    demand.spans = (double)(demand.end - demand.start);
    /* Whole numbers add up alike in any order, so all ranks get the same sum. */
    int64_t blocks = (int64_t)(demand.bytes * (double)view->blocks / (double)view->size);
    demand.blocks = demand.spans == demand.bytes ? 1 : (double)nct_max(blocks, 2);
    return demand;
}

static double count_blocks(const struct nct_piece *piece)
{
    int64_t size = piece->size;
    int level = 0;

    while (level < piece->depth && piece->levels[level].in_file == size)
        size *= piece->levels[level++].count;
    return (double)nct_piece_bytes(piece) / (double)size;
}

/* The range counts as if the data files were interleaved. */
struct nct_demand nct_demand_of_pieces(const struct nct_piece *pieces, int count, int data_files)
{
    struct nct_demand demand = {0};

    for (const struct nct_piece *piece = pieces; piece < pieces + count; piece++) {
        int64_t end = nct_piece_end(piece);

        nct_demand_add(&demand,
                       &(struct nct_demand){1, (double)nct_piece_bytes(piece), count_blocks(piece),
                                            (double)(end - piece->offset), piece->offset, end});
    }
    int64_t range = nct_min(demand.end - demand.start, NCT_MAX_OFFSET / data_files) * data_files;
    demand.ranks = count > 0;
    demand.end = demand.start + range;
    demand.spans = nct_smaller(demand.spans, (double)range);
    return demand;
}

void nct_demand_add(struct nct_demand *sum, const struct nct_demand *more)
{
    if (more->ranks == 0)
        return;
    sum->start = sum->ranks == 0 ? more->start : nct_min(sum->start, more->start);
    sum->end = nct_max(sum->end, more->end);
    sum->ranks += more->ranks;
    sum->bytes += more->bytes;
    sum->blocks += more->blocks;
    sum->spans += more->spans;
}

/* A multiple or a divisor of the targets, so that each has fixed owners. Unasked it gets one, since
 * two would contend for its extent locks. */
static int owners_of_targets(int64_t targets, int ranks, int64_t hinted)
{
    int64_t most = nct_min(hinted > 0 ? hinted : targets, ranks);

    if (most >= targets)
        return (int)(most - most % targets);
    while (targets % most != 0)
        most--;
    return (int)most;
}

static int64_t usual_tile(const struct nct_terms *terms)
{
    if (terms->is_remote == 0 && terms->stripe_size == 0 && terms->chunk_size == 0)
        return LOCAL_TILE;
    return nct_max(USUAL_TILE, nct_min((int64_t)terms->stripe_size, LARGEST_STRIPE));
}

struct nct_tiling nct_tiling_make(const struct nct_terms *terms, int ranks, int nodes,
                                  int64_t hinted_size, int64_t hinted_owners)
{
    int64_t stripe = (int64_t)terms->stripe_size, targets = (int64_t)terms->targets;
    int64_t size = hinted_size > 0 ? nct_min(hinted_size, LARGEST_TILE) : usual_tile(terms);
    int64_t usual_owners = nodes == 1 ? OWNERS_IN_ONE_NODE : (int64_t)nodes * OWNERS_PER_NODE;
    struct nct_tiling tiling = {
        .strip_size = nct_max(nct_min(size, USUAL_STRIP), size / NCT_MOST_STRIPS),
        .owners = (int)nct_min(hinted_owners > 0 ? hinted_owners : usual_owners, ranks),
        .width = 1};
    bool follows_stripes = stripe >= SMALLEST_STRIPE && stripe <= size;

    if (terms->chunk_size > 0) {
        tiling.strip_size = size = nct_max(size, NCT_PAGE);
        tiling.width = (int)targets;
    } else if (follows_stripes) {
        tiling.strip_size = stripe;
    }
    if (tiling.width > 1 || (follows_stripes && targets > 0))
        tiling.owners = owners_of_targets(targets, ranks, hinted_owners);
    tiling.strips = (int)nct_min(size / tiling.strip_size, NCT_MOST_STRIPS);
    tiling.tile_size = tiling.strips * tiling.strip_size + (int64_t)terms->chunk_size;
    return tiling;
}

/* The seconds for which some blocks keep the storage busy: each as a request, or sieved. */
static double storage_cost(const struct nct_terms *terms, nct_direction direction, bool may_sieve,
                           const struct nct_demand *demand, double per_request)
{
    double request = terms->request[direction], byte = terms->byte[direction];
    double exact =
        nct_larger(request, demand->blocks * per_request / OVERLAP) + demand->bytes * byte;

    if (direction == NCT_WRITE) {
        request += terms->request[NCT_READ];
        per_request += terms->request[NCT_READ];
        byte += terms->byte[NCT_READ];
    }
    double sieved =
        nct_larger(request, demand->ranks * per_request / OVERLAP) + demand->spans * byte;
    return may_sieve ? nct_smaller(exact, sieved) : exact;
}

bool nct_exchange_pays(const struct nct_demand *demand, const struct nct_terms *terms,
                       const struct nct_tiling *tiling, nct_direction direction, bool may_sieve)
{
    const double margin = 1.1; /* the model is rough, and running alone needs no memory */
    double range = (double)(demand->end - demand->start), request = terms->request[direction];
    double unaligned_request = request;

    if (demand->ranks < 2)
        return false;
    if (direction == NCT_WRITE)
        unaligned_request += 2 * terms->misalignment + (terms->locks_extents ? 2 * request : 0);
    double alone = storage_cost(terms, direction, may_sieve, demand, unaligned_request);

    /* A block stays apart from the next if a hole follows it, and an owner's ends with its strip.
     */
    double bytes = nct_smaller(demand->bytes, range);
    double strips = nct_smaller(1 + range / (double)tiling->strip_size, demand->blocks);
    double windows = 1 + nct_smaller(strips, range / (double)tiling->tile_size / tiling->owners);
    const struct nct_demand joined = {.ranks = strips,
                                      .bytes = bytes,
                                      .blocks = strips + demand->blocks * (1 - bytes / range),
                                      .spans = range};
    double copies = (demand->bytes * COPIED_BYTE + demand->blocks * COPIED_BLOCK) *
                    (1 / demand->ranks + 1 / nct_smaller(tiling->owners, strips));
    double together = storage_cost(terms, direction, may_sieve, &joined, request) + copies +
                      (windows - 1) * request + 3 * windows * MEETING;
    return together * margin < alone;
}

/*
 * Writers of a local file take turns, since the kernel lets one in at a time. Ranks that store into
 * the same pages of a mapping gain little by that: each makes every page writable again. So where
 * the ranks fill a range with small blocks, it pays to write it in a few large requests.
 */
double nct_local_exchange_gain(const struct nct_demand *demand)
{
    const double write = 2e-6, mapping = 30e-6, ragged_byte = 0.5e-9, mapped_byte = 0.25e-9;
    const double ragged = 64 << 10; /* of a block's bytes, which land in small pages */

    if (demand->ranks < 2 || !nct_demand_fills_range(demand))
        return 0;
    double written = (demand->blocks - 1) * write +
                     nct_smaller(demand->bytes, (demand->blocks - 1) * ragged) * ragged_byte;
    double mapped = demand->ranks * mapping + demand->spans * mapped_byte;
    double copies = 2 * demand->bytes * COPIED_BYTE + demand->blocks * COPIED_BLOCK;
    return nct_smaller(written, mapped) - copies / demand->ranks;
}
