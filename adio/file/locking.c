/*
 * The locking policy of an open file.
 *
 * By default writes are exact, and take no locks. A sieved write rewrites its holes, so it needs
 * somebody's word that every other writer locks, and then all writes of this open lock too. Unless
 * locks can be relied on by all ranks, nobody sieves.
 *
 * Invariants:
 *  - The policy changes only in a vote of all ranks, under the mutex. Binding late can only stop a
 *    rank from sieving.
 *  - A rank whose writes must be exact has a reason for that, and its store does not sieve them.
 */
#include "adio/file/file.h"
#include "base/checksum.h"
#include "base/io/lock.h"

enum vote {
    LOCKS_ABSENT,
    LOCKS_UNRELIABLE,
    LOCK_FILE_UNRELIABLE, /* of a container, which only atomic mode needs */
    CACHES_UNRELIABLE,
    BYPASSES_CACHE,
    IS_REMOTE,
    HOLDS,
    JOINING,
    REWRITES_PAGES, /* the file system does, so that all its writers must lock anyway */
    WANTS_TO_SIEVE,
    OPEN_RANK,
    LOCKS_LOCAL,
    HOST, /* a hash of its name, and the complement, which tell whether all are the same */
    NOT_HOST,
    VOTES
};

int nct_mpi_file_bind(struct nct_mpi_file *file, int fd)
{
    struct nct_store *store = nct_mpi_acquire(file);
    int err = 0;

    if (!nct_mpi_is_bound(file)) {
        err = nct_store_attach(store, fd);
        /* A rank that opens late had no vote, and must not assume that the others' held for it. */
        if (err == 0 && nct_file_sieving_obstacle(store->anchor))
            store->anchor->settings.sieve[NCT_WRITE] = false;
    }
    nct_mpi_release(file);
    if (err == 0)
        nct_mpi_list_file(file);
    return nct_mpi_error_class(err);
}

bool nct_mpi_is_sole_open(const struct nct_mpi_file *file)
{
    const struct nct_hints *hints = &file->hints.parsed;

    return (file->mode & MPI_MODE_UNIQUE_OPEN) &&
           hints->number[NCT_HINT_LOCKING] != NCT_LOCKING_ALWAYS;
}

static bool may_rewrite_holes(const struct nct_mpi_file *file, const struct nct_mpi_view *view)
{
    const struct nct_type *filetype = &view->filetype;
    const struct nct_file *anchor = file->store->anchor;

    if (nct_store_has(file->store, NCT_STORE_APPENDS))
        return false;
    /* In tiles, even a contiguous range has holes, and so have writes that are joined. */
    bool scatters =
        nct_store_has(file->store, NCT_STORE_HAS_TILES) || anchor->settings.hold_size > 0;
    if (!(view->has_holes || scatters) || !anchor->settings.sieve[NCT_WRITE])
        return false;
    /* Most of a wide hole may lie in other data files. */
    if (!nct_mpi_is_flat(file) || scatters || anchor->widest_rewritten_hole == 0)
        return anchor->widest_rewritten_hole > 0;
    /* A rank that opens late may find another file system, with other costs. */
    return nct_shape_narrowest_hole(filetype->shape, filetype->extent) <=
           (nct_mpi_is_bound(file) ? anchor->widest_rewritten_hole
                                   : anchor->settings.buffer_size[NCT_WRITE]);
}

bool nct_mpi_keeps_locks(const struct nct_mpi_file *file, const struct nct_mpi_view *view)
{
    return file->hints.profile.rule_count == 0 &&
           may_rewrite_holes(file, view) == may_rewrite_holes(file, &file->view);
}

/* Collective. Data files are opened only if the vote matters: a rank may need few of them. */
static const struct nct_file *least_safe_file(const struct nct_mpi_file *file)
{
    int matters = nct_mpi_is_flat(file) || may_rewrite_holes(file, &file->view) ||
                  file->locking.may_be_atomic || nct_store_has(file->store, NCT_STORE_HAS_TILES);

    if (!nct_mpi_is_flat(file))
        matters = nct_comm_on_any_rank(file->comm, matters);
    return matters && !(file->mode & MPI_MODE_RDONLY) ? nct_store_least_safe_file(file->store)
                                                      : NULL;
}

static int host_number(void)
{
    char host[HOST_NAME_MAX + 1] = "";

    gethostname(host, HOST_NAME_MAX);
    return (int)(XXH64(host, strlen(host), 0) & INT_MAX);
}

/* `data` is the file that this rank would write, or NULL if it has none open. */
static void cast_votes(const struct nct_mpi_file *file, const struct nct_file *data,
                       int votes[VOTES])
{
    const struct nct_file *anchor = file->store->anchor;

    votes[LOCKS_UNRELIABLE] = anchor->settings.locking == NCT_LOCKING_OFF;
    votes[WANTS_TO_SIEVE] = may_rewrite_holes(file, &file->view);
    votes[HOLDS] = anchor->settings.hold_size > 0;
    votes[JOINING] = (int)nct_mpi_own_joining(file);
    votes[OPEN_RANK] = nct_mpi_is_bound(file) ? file->group.rank : -1;
    votes[HOST] = file->group.size > 1 ? host_number() : 0;
    votes[NOT_HOST] = ~votes[HOST];
    if (nct_mpi_is_bound(file)) {
        bool writable = anchor->descriptor.writable;
        votes[LOCKS_LOCAL] =
            !nct_locks_span_nodes(&anchor->descriptor.filesystem, anchor->settings.locking);
        votes[IS_REMOTE] = anchor->descriptor.filesystem.remote;
        votes[BYPASSES_CACHE] = anchor->descriptor.filesystem.needs_direct;
        /* Readers need locks only for the shared file pointer, so one rank asks for all. */
        votes[LOCKS_ABSENT] = writable
                                  ? !anchor->locks_work
                                  : file->group.rank == 0 && !nct_locks_work(&anchor->descriptor);
        votes[LOCK_FILE_UNRELIABLE] = !nct_mpi_is_flat(file) && nct_file_locking_obstacle(anchor);
    }
    if (!data || !data->descriptor.writable)
        return;
    votes[LOCKS_UNRELIABLE] = nct_file_locking_obstacle(data) != NULL;
    votes[REWRITES_PAGES] = data->descriptor.filesystem.needs_locks;
    /* One rank that cannot read only keeps that rank from sieving. */
    votes[CACHES_UNRELIABLE] = data->descriptor.readable && nct_file_sieving_obstacle(data);
}

static const char *either(const char *own_reason, const char *otherwise)
{
    return own_reason ? own_reason : otherwise;
}

static void give_reasons(struct nct_mpi_file *file, const struct nct_file *data,
                         const int votes[VOTES])
{
    static const char others_locks[] = "another rank cannot rely on locks";
    const struct nct_file *anchor = file->store->anchor;
    struct nct_mpi_locking *locking = &file->locking;

    if (anchor->settings.locking == NCT_LOCKING_OFF)
        data = anchor;
    if (votes[LOCKS_UNRELIABLE])
        locking->unreliable = either(data ? nct_file_locking_obstacle(data) : NULL, others_locks);
    locking->exact = either(data ? nct_file_sieving_obstacle(data) : NULL, locking->unreliable);
    if (votes[CACHES_UNRELIABLE])
        locking->exact = either(locking->exact, "another rank cannot rewrite holes safely");
    if (votes[LOCK_FILE_UNRELIABLE])
        locking->unreliable =
            either(nct_mpi_is_bound(file) ? nct_file_locking_obstacle(anchor) : NULL, others_locks);
    locking->not_atomic = votes[CACHES_UNRELIABLE] ? locking->exact : locking->unreliable;
    if (!anchor->settings.sieve[NCT_WRITE])
        locking->exact = either(locking->exact, "romio_ds_write is set to disable");
    locking->lacks_grant =
        !locking->exact && !nct_settings_grant_holes(&anchor->settings) && !votes[REWRITES_PAGES];
    if (locking->lacks_grant)
        locking->exact = "another program may be writing the holes";
}

/* Whether another open with the same hints may rewrite holes, whatever its view and its node. */
static bool expects_sieving(const struct nct_mpi_file *file, const int votes[VOTES])
{
    const struct nct_settings *settings = &file->store->anchor->settings;

    if (settings->locking == NCT_LOCKING_ALWAYS || !nct_mpi_is_flat(file) || votes[REWRITES_PAGES])
        return true;
    return settings->sieve[NCT_WRITE] && file->store->anchor->widest_rewritten_hole > 0;
}

static void count_votes(struct nct_mpi_file *file, const struct nct_file *data,
                        const int votes[VOTES])
{
    struct nct_file *anchor = file->store->anchor;
    struct nct_settings *settings = &anchor->settings;
    struct nct_mpi_locking *locking = &file->locking;

    *locking = (struct nct_mpi_locking){
        .absent = votes[LOCKS_ABSENT],
        .miss_ranks = votes[LOCKS_LOCAL] && votes[HOST] != ~votes[NOT_HOST],
        .bypasses_cache = votes[BYPASSES_CACHE],
        .is_remote = votes[IS_REMOTE],
        .holds_ranges = votes[HOLDS] && nct_store_has(file->store, NCT_STORE_HOLDS_RANGES),
        .may_be_atomic = locking->may_be_atomic,
        .sizing_rank = votes[OPEN_RANK]};
    file->holder.joining = (enum nct_mpi_joining)votes[JOINING];
    if (file->mode & MPI_MODE_RDONLY)
        return;
    give_reasons(file, data, votes);

    bool anyone_sieves =
        votes[WANTS_TO_SIEVE] && !votes[LOCKS_UNRELIABLE] && !votes[CACHES_UNRELIABLE];
    /* Each data file of a container decides that for itself. */
    bool can_lock = nct_mpi_is_flat(file) &&
                    (nct_mpi_is_bound(file) ? nct_file_may_lock(anchor) : !votes[LOCKS_UNRELIABLE]);
    bool beside_sieving = !nct_mpi_is_sole_open(file) && settings->locking != NCT_LOCKING_OFF &&
                          expects_sieving(file, votes);
    settings->sieve[NCT_WRITE] = !locking->exact;
    settings->is_sole_writer = nct_mpi_is_sole_open(file) && file->group.size == 1;
    settings->lock_exact_writes =
        (anyone_sieves && !settings->is_sole_writer) || (can_lock && beside_sieving);
}

static void make_settings(const struct nct_mpi_file *file, struct nct_settings *settings)
{
    const struct nct_type *filetype = &file->view.filetype;
    struct nct_layout view;
    /* Two copies show the hole between them. A data file sees another pattern than the view. */
    bool has_pattern = file->view.has_holes && nct_mpi_is_flat(file) &&
                       nct_layout_repeat(&view, filetype->shape, 0, filetype->extent, 2) == 0;

    nct_mpi_make_settings(&file->hints, has_pattern ? &view : NULL, settings);
    settings->grants_holes |= !nct_mpi_is_flat(file) || nct_mpi_is_sole_open(file);
    settings->is_atomic = file->store->anchor->settings.is_atomic || file->atomic;
    settings->is_unchanging = nct_mpi_is_sole_open(file) && (file->mode & MPI_MODE_RDONLY);
    settings->keeps_mapping = nct_mpi_is_flat(file);
    settings->has_neighbours = file->group.size > 1;
}

void nct_mpi_agree_on_locks(struct nct_mpi_file *file)
{
    int votes[VOTES] = {0};
    struct nct_settings settings;

    nct_assert(file->served);
    make_settings(file, &settings);
    settings.hold_size = nct_mpi_allow_hold(file, settings.hold_size);
    /* What is held now was to be written under the rules that are about to change. */
    if (file->locking.holds_ranges)
        nct_mpi_publish(file);
    /* The mutex is held across the vote, so that no other thread writes under half-made rules. */
    struct nct_store *store = nct_mpi_acquire(file);
    nct_store_configure(store, &settings);
    const struct nct_file *data = least_safe_file(file);
    cast_votes(file, data, votes);
    nct_comm_reduce(file->comm, votes, VOTES, MPI_INT, MPI_MAX);
    count_votes(file, data, votes);
    store->anchor->settings.among_other_opens = !nct_mpi_is_sole_open(file);
    nct_assert(!file->locking.exact || !store->anchor->settings.sieve[NCT_WRITE]);
    nct_store_reconfigure(store);
    nct_mpi_release(file);
}

int nct_mpi_allow_atomicity(struct nct_mpi_file *file, bool atomic)
{
    bool needs_locks;

    if (file->locking.holds_ranges)
        nct_mpi_publish(file);
    nct_mpi_acquire(file)->anchor->settings.is_atomic = atomic;
    /* The data files may have had no vote so far. */
    bool votes_again = atomic && !nct_mpi_is_flat(file) && !file->locking.may_be_atomic;
    file->locking.may_be_atomic |= votes_again;
    nct_mpi_release(file);
    if (votes_again)
        nct_mpi_agree_on_locks(file);
    return atomic ? nct_mpi_check_atomic(file, &needs_locks) : MPI_SUCCESS;
}

int nct_mpi_check_atomic(const struct nct_mpi_file *file, bool *needs_locks)
{
    const struct nct_mpi_locking *locking = &file->locking;

    /* The calls of one rank take turns anyway, and readers cannot disturb each other. */
    *needs_locks = !(file->mode & MPI_MODE_RDONLY) && !locking->unreliable;
    if (locking->not_atomic && file->group.size > 1)
        return nct_fail(MPI_ERR_UNSUPPORTED_OPERATION, "atomic mode needs locks, but %s",
                        locking->not_atomic);
    return MPI_SUCCESS;
}
