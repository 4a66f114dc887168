/* The size of a served file, and its sync. */
#include "adio/collective/collective.h"
#include "adio/front.h"
#include "adio/nonblocking/nonblocking.h"

int nct_mpi_size(struct nct_mpi_file *file, MPI_Offset *size)
{
    int err = nct_mpi_prepare(file, NCT_READ);

    *size = 0;
    if (err != MPI_SUCCESS)
        return err;
    int64_t result = nct_store_size(nct_mpi_acquire(file), INT64_MAX);
    nct_mpi_release(file);
    *size = nct_max(result, 0);
    return nct_mpi_error_class(nct_error_of(result));
}

void nct_mpi_before_barrier(MPI_Comm comm, const void *caller)
{
    struct nct_mpi_file *file;

    for (int i = 0; (file = nct_mpi_joiner_at_barrier(comm, caller, i)); i++)
        nct_collective_flush(file);
    nct_mpi_publish_all();
}

int nct_mpi_sync(struct nct_mpi_file *file)
{
    nct_collective_flush(file);
    int err = nct_store_sync(nct_mpi_acquire(file));
    nct_mpi_release(file);
    err = err ? nct_mpi_error_class(err) : nct_mpi_take_publishing_failure(file);
    return err ? err : nct_mpi_take_failure(file);
}

/* Collective. */
static int change_size(struct nct_mpi_file *file, MPI_Offset size, bool may_shrink)
{
    const struct nct_resize resize = {
        .group = &file->group, .size = size, .may_shrink = may_shrink};
    int64_t most[] = {size, ~size};

    nct_mpi_vote(file, most, 2);
    if (most[0] != ~most[1] || size < 0)
        return nct_fail(MPI_ERR_ARG, "the size is negative, or differs between ranks");
    if (size == 0 && !may_shrink)
        return MPI_SUCCESS;
    int err = nct_store_resize(nct_mpi_acquire(file), &resize);
    nct_mpi_release(file);
    return nct_mpi_error_class(err);
}

/* The MPI's drivers know what their file systems need, such as a truncation on each NFS client. */
int nct_mpi_resize(struct nct_mpi_file *file, MPI_Offset size)
{
    if (!nct_mpi_is_flat(file))
        return nct_mpi_report(file, change_size(file, size, true));
    int err = file->locking.holds_ranges ? nct_mpi_flush_together(file) : MPI_SUCCESS;
    if (err != MPI_SUCCESS)
        return nct_mpi_report(file, err);
    nct_mpi_note_write(file);
    nct_mpi_barrier(file); /* no rank has a call under way from here on */
    return file->front->resize(file, size);
}

/* The MPIs preallocate by rewriting the file, with no lock and through the client's cache. */
int nct_mpi_preallocate(struct nct_mpi_file *file, MPI_Offset size)
{
    if (file->group.rank == 0) /* if this fails, so does what follows, on all ranks */
        (void)nct_mpi_prepare(file, NCT_WRITE);
    return change_size(file, size, false);
}
