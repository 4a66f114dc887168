/* The reduction of ballots, the survey of the storage, and the choice that follows from both. */
#include "adio/collective/vote.h"

#include "adio/comm/finalize.h"

/* A type keeps the MPI from cutting a ballot in two. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool has_reduction;
static MPI_Datatype ballot_type;
static MPI_Op count_op;

/* An MPI's buffers for bytes need not be aligned. */
static void add_ballot(void *counted, const void *cast)
{
    struct nct_ballot more, sum;

    memcpy(&more, cast, sizeof more);
    memcpy(&sum, counted, sizeof sum);
    nct_demand_add(&sum.demand, &more.demand);
    sum.stamp = more.stamp > sum.stamp ? more.stamp : sum.stamp;
    sum.flags |= more.flags;
    memcpy(counted, &sum, sizeof sum);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the MPI fixes the signature */
static void count_ballots(void *cast, void *counted, int *count, MPI_Datatype *type)
{
    (void)type;
    for (size_t i = 0, size = sizeof(struct nct_ballot); i < (size_t)*count; i++)
        add_ballot((char *)counted + i * size, (char *)cast + i * size);
}

static void free_reduction(void)
{
    has_reduction = false;
    PMPI_Type_free(&ballot_type);
    PMPI_Op_free(&count_op);
}

/* It may be needed again, by a library that closes its files from a callback of MPI_Finalize. */
static void create_reduction(void)
{
    pthread_mutex_lock(&mutex);
    if (!has_reduction) {
        PMPI_Type_contiguous(sizeof(struct nct_ballot), MPI_BYTE, &ballot_type);
        PMPI_Type_commit(&ballot_type);
        PMPI_Op_create(count_ballots, true, &count_op);
        (void)nct_mpi_at_finalize(free_reduction);
        has_reduction = true;
    }
    pthread_mutex_unlock(&mutex);
}

void nct_vote(struct nct_mpi_file *file, struct nct_ballot *ballot)
{
    struct nct_nodes *nodes = &file->collective->exchange.nodes;

    if (nct_nodes_can_meet(nodes)) {
        nct_nodes_meet(nodes, file->comm, ballot, sizeof *ballot, add_ballot);
        return;
    }
    if (!has_reduction)
        create_reduction();
    nct_mpi_meet(file, ballot, 1, ballot_type, count_op);
}

static void note_costs(struct nct_terms *terms, const struct nct_machine *stated, bool is_remote)
{
    struct nct_model model;

    nct_model_init(&model, stated, is_remote ? NCT_NETWORK : NCT_CACHE);
    memcpy(terms->request, model.request, sizeof terms->request);
    memcpy(terms->byte, model.byte, sizeof terms->byte);
    terms->misalignment = model.machine.misalignment_penalty;
    terms->is_remote = is_remote;
}

static void note_layout(struct nct_terms *terms, struct nct_store *store)
{
    const struct nct_store *tiles = nct_store_tiles(store);
    struct nct_description description;

    nct_store_describe(store, &description);
    terms->stripe_size = (double)description.stripe_size;
    terms->targets = description.placement.servers;
    if (tiles)
        terms->chunk_size = (double)tiles->ops->tiles->largest_piece(tiles);
    /* A file system that does not tell its stripes may have been told them. */
    if (description.stripe_size == 0 && store->anchor->descriptor.filesystem.stripes)
        terms->stripe_size = (double)nct_max(store->anchor->settings.machine.stripe_size, 0);
    /* The bytes of a sole data file are best spread over all ranks, as those of a plain file. */
    if (description.data_files == 1 && !tiles)
        terms->stripe_size = terms->targets = 0;
}

/* Collective. A guess takes the storage to be remote. Otherwise rank 0 opens the data files. */
static void survey(struct nct_mpi_file *file, enum nct_survey depth)
{
    struct nct_collective *collective = file->collective;
    struct nct_terms *terms = &collective->terms;
    bool looks = nct_mpi_is_flat(file) || (depth == NCT_SURVEYED && file->group.rank == 0);
    const struct nct_file *data = looks ? nct_store_least_safe_file(file->store) : NULL;

    *terms = (struct nct_terms){0};
    note_layout(terms, file->store);
    note_costs(terms, &file->store->anchor->settings.machine,
               data ? data->descriptor.filesystem.remote : depth == NCT_GUESSED);
    terms->locks_extents = data && data->descriptor.filesystem.stripes;
    nct_mpi_meet(file, terms, sizeof *terms / sizeof(double), MPI_DOUBLE, MPI_MAX);
    collective->survey = depth;
}

/* An owner writes for others, who must then be able to read it, and the other way round. */
static bool is_fit_to_own(struct nct_mpi_file *file)
{
    if (nct_mpi_is_flat(file))
        return nct_mpi_is_bound(file);
    for (int i = 0; i < nct_max((int64_t)file->collective->terms.targets, 1); i++) {
        if (nct_store_reach(file->store, i) != 0)
            return false;
    }
    const struct nct_file *data = nct_store_least_safe_file(file->store);
    return (file->mode & MPI_MODE_RDONLY) || nct_file_is_coherent(data) ||
           !nct_file_sieving_obstacle(data);
}

/* Collective. */
static void set_up_exchange(struct nct_mpi_file *file)
{
    struct nct_collective *collective = file->collective;
    struct nct_exchange *exchange = &collective->exchange;
    bool fails = nct_exchange_init(exchange, file, &collective->terms) != 0 ||
                 (nct_exchange_is_owner(exchange) && !is_fit_to_own(file));

    collective->state = NCT_EXCHANGE_READY;
    if (nct_comm_on_any_rank(file->comm, fails)) {
        nct_exchange_free(exchange);
        collective->state = NCT_EXCHANGE_IMPOSSIBLE;
    }
}

/* The page cache of a local file is a shared buffer already, from which each rank reads best. */
bool nct_is_always_alone(const struct nct_mpi_file *file, nct_direction direction)
{
    const struct nct_collective *collective = file->collective;

    if (collective->hints_version != file->hints.version || !nct_mpi_is_flat(file))
        return false;
    return collective->state == NCT_EXCHANGE_IMPOSSIBLE ||
           (collective->survey == NCT_SURVEYED && !collective->terms.is_remote &&
            direction == NCT_READ && nct_hinted_exchange(file, direction) != NCT_SWITCH_ENABLE);
}

/* A small call gains less than the set-up costs, so that waits until several have missed as much.
 */
static bool pays_locally(struct nct_collective *collective, const struct nct_demand *demand)
{
    const double set_up = 300e-6;
    double gain = nct_local_exchange_gain(demand);

    collective->gain += nct_larger(gain, 0);
    return gain > 0 && collective->gain > set_up;
}

static bool wants_exchange(struct nct_mpi_file *file, nct_direction direction,
                           const struct nct_ballot *result)
{
    struct nct_collective *collective = file->collective;
    const double *hints = file->hints.parsed.number;
    struct nct_tiling tiling = collective->exchange.tiling;

    if (collective->state == NCT_EXCHANGE_IMPOSSIBLE || nct_is_always_alone(file, direction))
        return false;
    if (nct_hinted_exchange(file, direction) == NCT_SWITCH_ENABLE)
        return true;
    if (nct_mpi_is_flat(file) && !collective->terms.is_remote)
        return pays_locally(collective, &result->demand);
    if (collective->state != NCT_EXCHANGE_READY)
        tiling =
            nct_tiling_make(&collective->terms, file->group.size, 1,
                            (int64_t)hints[NCT_HINT_TILE_SIZE], (int64_t)hints[NCT_HINT_OWNERS]);
    return nct_exchange_pays(&result->demand, &collective->terms, &tiling, direction,
                             result->flags & NCT_MAY_SIEVE);
}

enum nct_way nct_choose_way(struct nct_mpi_file *file, nct_direction direction,
                            const struct nct_ballot *result)
{
    struct nct_collective *collective = file->collective;

    if (collective->hints_version != file->hints.version ||
        (result->flags & NCT_HAS_LARGER_TILES)) {
        nct_exchange_free(&collective->exchange);
        *collective = (struct nct_collective){.hints_version = file->hints.version};
    }
    if ((result->flags & NCT_CANNOT_EXCHANGE) || result->demand.ranks == 0)
        return NCT_ALONE;
    if (collective->survey == NCT_NOT_SURVEYED)
        survey(file, nct_mpi_is_flat(file) ? NCT_SURVEYED : NCT_GUESSED);
    if (collective->survey == NCT_GUESSED && wants_exchange(file, direction, result))
        survey(file, NCT_SURVEYED);
    if (!wants_exchange(file, direction, result))
        return NCT_ALONE;
    if (collective->state == NCT_NO_EXCHANGE_YET)
        set_up_exchange(file);
    if (collective->state != NCT_EXCHANGE_READY)
        return NCT_ALONE;
    return collective->exchange.nodes.count == 1 ? NCT_IN_NODE : NCT_ACROSS_NODES;
}
