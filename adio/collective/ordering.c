/*
 * Each rank moves its own data. But programs take a collective call to come after all earlier calls
 * of all ranks, with no sync between, so the ranks first compare what they hold.
 */
#include "adio/collective/ordering.h"

#include "adio/nonblocking/nonblocking.h"

enum vote { STAMP, HOLDS_WRITES, VOTES };

static int sync_open_files(MPI_Comm comm, int key, void *value, void *unused)
{
    (void)comm, (void)value, (void)unused;
    nct_log_sync_all();
    return PMPI_Comm_free_keyval(&key);
}

/* A program that forgets to close a plain file loses nothing, and must not with this one. */
static void watch_finalize(void)
{
    int key;

    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, sync_open_files, &key, NULL);
    PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

int nct_mpi_join_writers(const struct nct_mpi_file *file)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct nct_log *log = file->container->log;
    struct nct_settings settings;

    pthread_once(&once, watch_finalize);
    nct_hints_to_settings(&file->hints.parsed, &settings);
    nct_log_seat(log, file->rank, file->ranks);
    return file->rank == 0 ? nct_log_claim(log, settings.locking != NCT_LOCKING_OFF) : 0;
}

/* Collective. */
static int share_writes(struct nct_mpi_file *file)
{
    pthread_mutex_lock(&file->engine.mutex);
    int err = nct_hold_flush(file->container);
    if (err == 0)
        err = nct_log_share(file->container->log);
    pthread_mutex_unlock(&file->engine.mutex);
    return nct_mpi_share_error(file->comm, nct_mpi_error_class(err));
}

int nct_mpi_run_in_step(struct nct_mpi_file *file, nct_direction direction,
                        const struct nct_mpi_access *access, int64_t *moved)
{
    struct nct_container *container = file->container;
    int64_t votes[VOTES] = {0};
    int err = MPI_SUCCESS;

    if (container->writable) {
        pthread_mutex_lock(&file->engine.mutex);
        const struct nct_log_news news = nct_log_news(container->log);
        votes[STAMP] = (int64_t)news.stamp;
        votes[HOLDS_WRITES] =
            news.holds_writes || (container->chunked && container->chunked->hold.count > 0);
        pthread_mutex_unlock(&file->engine.mutex);
        PMPI_Allreduce(MPI_IN_PLACE, votes, VOTES, MPI_INT64_T, MPI_MAX, file->comm);
    }
    if (direction == NCT_READ && votes[HOLDS_WRITES])
        err = share_writes(file);
    nct_log_agree(container->log, (uint64_t)votes[STAMP]);
    if (err == MPI_SUCCESS && access)
        err = nct_mpi_run(file, access, moved);
    if (votes[STAMP] > 0)
        nct_log_agree(container->log, (uint64_t)votes[STAMP] + 1);
    return err;
}
