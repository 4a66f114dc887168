/*
 * The locking policy of an open file.
 *
 * A sieved write rewrites its holes, so it must exclude every other writer to them. So while any
 * rank may sieve, all writes lock; and unless locks can be relied on by all, nobody sieves.
 */
#include "adio/error.h"
#include "adio/file.h"
#include "nct/lock.h"

enum vote {
    LOCKS_ABSENT,
    LOCKS_UNRELIABLE,
    CACHES_UNRELIABLE,
    INCOHERENT,
    BYPASSES_CACHE,
    WANTS_TO_SIEVE,
    OPEN_RANK,
    VOTES
};

static bool is_bound(const struct nct_mpi_file *file)
{
    return file->engine.descriptor.fd >= 0;
}

int nct_mpi_file_bind(struct nct_mpi_file *file, int fd)
{
    struct nct_file *engine = &file->engine;
    int err = 0;

    pthread_mutex_lock(&engine->mutex);
    if (!is_bound(file)) {
        err = nct_file_attach(engine, fd);
        /* A rank that opens late had no vote, and must not assume that the others' held for it. */
        if (err == 0 && nct_file_sieving_obstacle(engine))
            engine->settings.sieve[NCT_WRITE] = false;
    }
    pthread_mutex_unlock(&engine->mutex);
    return nct_mpi_error_class(err);
}

static bool other_opens_may_write(const struct nct_mpi_file *file, nct_locking locking)
{
    int world;

    PMPI_Comm_size(MPI_COMM_WORLD, &world);
    return locking == NCT_LOCKING_ALWAYS ||
           (file->ranks < world && !(file->mode & MPI_MODE_UNIQUE_OPEN));
}

static bool may_rewrite_holes(const struct nct_mpi_file *file)
{
    const struct nct_type *filetype = &file->view.filetype;
    const struct nct_file *engine = &file->engine;

    /* A rank that opens late may find another file system, with other costs. */
    return file->view.has_holes && engine->settings.sieve[NCT_WRITE] &&
           nct_shape_narrowest_hole(filetype->shape, filetype->extent) <=
               (is_bound(file) ? engine->widest_rewritten_hole
                               : engine->settings.buffer_size[NCT_WRITE]);
}

static void cast_votes(const struct nct_mpi_file *file, int votes[VOTES])
{
    const struct nct_file *engine = &file->engine;
    const struct nct_settings *settings = &engine->settings;

    votes[LOCKS_UNRELIABLE] = settings->locking == NCT_LOCKING_OFF;
    votes[WANTS_TO_SIEVE] = may_rewrite_holes(file);
    votes[OPEN_RANK] = is_bound(file) ? file->rank : -1;
    if (!is_bound(file))
        return;
    votes[BYPASSES_CACHE] = engine->descriptor.filesystem.needs_direct;
    if (!engine->descriptor.writable) {
        /* Readers need locks only for the shared file pointer, so one rank asks for all. */
        votes[LOCKS_ABSENT] = file->rank == 0 && !nct_locks_work(&engine->descriptor);
        return;
    }
    votes[LOCKS_ABSENT] = !engine->locks_work;
    votes[LOCKS_UNRELIABLE] = nct_file_locking_obstacle(engine) != NULL;
    votes[INCOHERENT] = !nct_file_is_coherent(engine);
    /* One rank that cannot read only keeps that rank from sieving. */
    votes[CACHES_UNRELIABLE] = engine->descriptor.readable && nct_file_sieving_obstacle(engine);
}

static const char *either(const char *own_reason, const char *otherwise)
{
    return own_reason ? own_reason : otherwise;
}

static void count_votes(struct nct_mpi_file *file, const int votes[VOTES])
{
    struct nct_file *engine = &file->engine;
    struct nct_settings *settings = &engine->settings;
    struct nct_mpi_locking *locking = &file->locking;
    bool knows = is_bound(file) || settings->locking == NCT_LOCKING_OFF;

    *locking = (struct nct_mpi_locking){.absent = votes[LOCKS_ABSENT],
                                        .incoherent = votes[INCOHERENT],
                                        .bypasses_cache = votes[BYPASSES_CACHE],
                                        .sizing_rank = votes[OPEN_RANK]};
    if (file->mode & MPI_MODE_RDONLY)
        return;
    if (votes[LOCKS_UNRELIABLE])
        locking->unreliable = either(knows ? nct_file_locking_obstacle(engine) : NULL,
                                     "another rank cannot rely on locks");
    locking->exact = either(knows ? nct_file_sieving_obstacle(engine) : NULL, locking->unreliable);
    if (votes[CACHES_UNRELIABLE])
        locking->exact = either(locking->exact, "another rank cannot rewrite holes safely");
    locking->not_atomic = votes[CACHES_UNRELIABLE] ? locking->exact : locking->unreliable;
    if (!settings->sieve[NCT_WRITE])
        locking->exact = either(locking->exact, "romio_ds_write is set to disable");

    bool anyone_sieves =
        votes[WANTS_TO_SIEVE] && !votes[LOCKS_UNRELIABLE] && !votes[CACHES_UNRELIABLE];
    bool can_lock = is_bound(file) ? nct_file_may_lock(engine) : !votes[LOCKS_UNRELIABLE];
    settings->sieve[NCT_WRITE] = !locking->exact;
    locking->among_other_opens =
        settings->locking != NCT_LOCKING_OFF && other_opens_may_write(file, settings->locking);
    settings->lock_exact_writes = anyone_sieves || (can_lock && locking->among_other_opens);
}

void nct_mpi_file_settle(struct nct_mpi_file *file)
{
    int mine[VOTES] = {0}, votes[VOTES];
    struct nct_settings settings;

    nct_hints_to_settings(&file->hints.parsed, &settings);
    /* Held across the vote, so that no other thread writes under half-made rules. */
    pthread_mutex_lock(&file->engine.mutex);
    nct_file_configure(&file->engine, &settings);
    cast_votes(file, mine);
    PMPI_Allreduce(mine, votes, VOTES, MPI_INT, MPI_MAX, file->comm);
    count_votes(file, votes);
    pthread_mutex_unlock(&file->engine.mutex);
}

int nct_mpi_file_check_atomic(const struct nct_mpi_file *file, bool *needs_locks)
{
    const struct nct_mpi_locking *locking = &file->locking;

    /* The calls of one rank take turns anyway, and readers cannot disturb each other. */
    *needs_locks = !(file->mode & MPI_MODE_RDONLY) && !locking->unreliable;
    if (locking->not_atomic && file->ranks > 1)
        return nct_fail(MPI_ERR_UNSUPPORTED_OPERATION, "atomic mode needs locks, but %s",
                        locking->not_atomic);
    return MPI_SUCCESS;
}
