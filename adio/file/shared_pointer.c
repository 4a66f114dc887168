/*
 * The counter file, and the sums with which collective calls do without it.
 *
 * Invariants:
 *  - The pointer is `origin` plus the sum of all ranks' `taken`, and the counter holds that sum.
 *  - `origin` is the same on all ranks, and changes only in collective calls.
 *  - `taken` only grows, under the pointer's own mutex, and never so far that the sum overflows.
 */
#include "adio/file/shared_pointer.h"

#include "base/io/lock.h"
#include "base/text.h"

#include <sys/random.h>

/* Beside the file, where all ranks see it; else in the working directory, which a job shares. */
static void name_counter(const char *data_path, char path[PATH_MAX])
{
    char directory[PATH_MAX] = "";
    uint64_t unique[2] = {(uint64_t)getpid(), (uintptr_t)path};
    char *slash = realpath(data_path, directory) ? strrchr(directory, '/') : NULL;

    if (slash)
        slash[slash == directory] = '\0';
    if ((!slash || access(directory, W_OK) != 0) && !getcwd(directory, sizeof directory))
        directory[0] = '\0';
    if (getentropy(unique, sizeof unique) != 0)
        unique[1] ^= (uint64_t)(PMPI_Wtime() * 1e9);
    snprintf(path, PATH_MAX, "%.*s/.nct-pointer-%016" PRIx64 "%016" PRIx64, PATH_MAX - 64,
             directory, unique[0], unique[1]);
}

void nct_shared_pointer_prepare(struct nct_mpi_file *file)
{
    struct nct_shared_pointer *pointer = &file->shared;
    struct {
        char path[PATH_MAX], host[HOST_NAME_MAX + 1];
    } mine = {"", ""}, first;

    if (pointer->prepared || file->group.size == 1)
        return;
    if (file->group.rank == 0)
        name_counter(file->path, mine.path);
    gethostname(mine.host, HOST_NAME_MAX);
    first = mine;
    nct_group_broadcast(&file->group, 0, &first, sizeof first);
    pointer->on_first_node = strcmp(mine.host, first.host) == 0;
    pointer->path = nct_os.realloc(NULL, strlen(first.path) + 1);
    if (pointer->path)
        memcpy(pointer->path, first.path, strlen(first.path) + 1);
    pointer->prepared = true;
}

void nct_shared_pointer_close(struct nct_mpi_file *file)
{
    struct nct_shared_pointer *pointer = &file->shared;
    int last = pointer->counter.fd >= 0 ? file->group.rank : -1;

    if (!pointer->prepared)
        return;
    if (last >= 0)
        close(pointer->counter.fd);
    nct_mpi_meet(file, &last, 1, MPI_INT, MPI_MAX);
    if (file->group.rank == last)
        unlink(pointer->path);
}

/* Returns 0 or -errno. */
static int open_counter(struct nct_shared_pointer *pointer, bool create)
{
    if (pointer->counter.fd >= 0)
        return 0;
    if (!pointer->path)
        return nct_fail_errno("cannot name its counter", ENOMEM);

    int fd = open(pointer->path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | (create ? O_CREAT : 0), 0600);
    if (fd < 0)
        return nct_fail_errno(nct_path_tail(pointer->path), errno);
    int err = nct_descriptor_attach(&pointer->counter, fd);
    if (err != 0)
        close(fd);
    return err;
}

/* Adds to the counter, and gives its old value. An empty file counts as 0. */
static int count(const struct nct_descriptor *counter, int64_t length, int64_t *before)
{
    struct nct_lock lock;
    int err = nct_lock_acquire(&lock, counter, 0, sizeof *before, true, NCT_UNCOUNTED);

    if (err != 0)
        return err;
    err = nct_error_of(nct_descriptor_read(counter, before, sizeof *before, 0, NCT_UNCOUNTED));
    int64_t after = *before + length;
    if (err == 0 && length > 0)
        err = nct_descriptor_write(counter, &after, sizeof after, 0, NCT_UNCOUNTED);
    return nct_first_error(err, nct_lock_release(&lock, NCT_UNCOUNTED));
}

static int take_from_counter(struct nct_shared_pointer *pointer, const struct nct_mpi_file *file,
                             int64_t length, int64_t *before)
{
    if (file->locking.absent)
        return nct_fail(MPI_ERR_UNSUPPORTED_OPERATION,
                        "the shared file pointer needs locks, and the file system grants none");

    int err = open_counter(pointer, length > 0);
    if (err == -ENOENT && length == 0)
        return MPI_SUCCESS; /* nobody has taken any */
    if (err == 0 && !pointer->on_first_node &&
        !nct_locks_span_nodes(&pointer->counter.filesystem, file->store->anchor->settings.locking))
        return nct_fail(MPI_ERR_UNSUPPORTED_OPERATION,
                        "the shared file pointer needs locks that are known to work across nodes");
    if (err == 0)
        err = count(&pointer->counter, length, before);
    if (err != 0)
        nct_explain("cannot use the shared file pointer: %s", nct_error_message());
    return nct_mpi_error_class(err);
}

int nct_shared_pointer_take(struct nct_mpi_file *file, int64_t length, int64_t *position)
{
    struct nct_shared_pointer *pointer = &file->shared;

    pthread_mutex_lock(&pointer->mutex);
    int64_t before = file->group.size == 1 ? pointer->taken : 0;
    int err = length > NCT_MAX_OFFSET / file->group.size - pointer->taken
                  ? nct_fail(MPI_ERR_ARG, "the shared file pointer is out of range")
                  : MPI_SUCCESS;
    if (err == MPI_SUCCESS && file->group.size > 1)
        err = take_from_counter(pointer, file, length, &before);
    if (err == MPI_SUCCESS)
        pointer->taken += length;
    nct_assert(pointer->taken >= 0 && pointer->taken <= NCT_MAX_OFFSET / file->group.size);
    *position = pointer->origin + before;
    pthread_mutex_unlock(&pointer->mutex);
    return err;
}

/* Sums `value` over the ranks, and returns the bytes that all have taken. */
static int64_t sum(const struct nct_mpi_file *file, int64_t *value)
{
    int64_t all[] = {file->shared.taken, *value};

    nct_comm_reduce_spinning(file->comm, all, 2, MPI_INT64_T, MPI_SUM);
    *value = all[1];
    return all[0];
}

int64_t nct_shared_pointer_agree(struct nct_mpi_file *file)
{
    return file->shared.origin + sum(file, &(int64_t){0});
}

void nct_shared_pointer_set(struct nct_mpi_file *file, int64_t position)
{
    if (file->group.rank != 0)
        position = 0;
    int64_t taken = sum(file, &position);
    file->shared.origin = position - taken;
    file->shared.taken_then = file->shared.taken;
    file->shared.all_taken_then = taken;
}

int64_t nct_shared_pointer_take_in_order(struct nct_mpi_file *file, int64_t length)
{
    struct nct_shared_pointer *pointer = &file->shared;
    int64_t through_this_rank = nct_comm_scan(file->comm, length), total = length;
    int64_t start = pointer->origin + sum(file, &total);

    if (total <= NCT_MAX_OFFSET - start) /* else the last rank's call fails, out of range */
        pointer->origin += total;
    return start + through_this_rank - length;
}
