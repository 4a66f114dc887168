/*
 * The one way of every read and write: decode the call, choose who moves its bytes and when, and
 * tell the program the result.
 *
 * A rank whose call is bad still takes part in a collective one, and reports its error afterwards.
 */
#include "adio/collective/collective.h"
#include "adio/front.h"
#include "adio/nonblocking/nonblocking.h"

/* An empty call is no reason to open the file on a rank where the MPI has put that off. */
static int run_alone(struct nct_mpi_file *file, const struct nct_mpi_access *access, int64_t *moved)
{
    const struct nct_request *request = &access->request;

    if (request->length == 0 && !nct_mpi_is_bound(file))
        return MPI_SUCCESS;
    int err = nct_mpi_prepare(file, request->direction);
    return err ? err : nct_mpi_deliver(access, nct_mpi_run(file, request, moved), moved);
}

/* Collective. `err` is this rank's result so far, and has precedence. */
__attribute__((noinline)) static int run_collective(struct nct_mpi_file *file,
                                                    const struct nct_mpi_call *call,
                                                    const struct nct_mpi_access *access, int err,
                                                    int64_t *moved)
{
    const struct nct_request nothing = {.direction = call->direction};
    char cause[NCT_MESSAGE_SIZE];

    /* Even a rank with no data may become an owner. */
    if (err == MPI_SUCCESS)
        err = nct_mpi_prepare(file, call->direction);
    if (err == MPI_SUCCESS) {
        bool has_data = access->in_file.summary.size > 0;

        err = nct_collective_run(file, has_data ? &access->request : &nothing, moved);
        return nct_mpi_deliver(access, err, moved);
    }
    snprintf(cause, sizeof cause, "%s", nct_error_message());
    (void)nct_collective_run(file, &nothing, moved);
    return nct_fail(err, "%s", cause);
}

/* Nonblocking calls, the collective ones too, run alone. So none waits for another rank, and
 * neither does an independent call that comes after it. Returns a code. */
__attribute__((noinline)) static int start(struct nct_mpi_file *file,
                                           const struct nct_mpi_call *call,
                                           const struct nct_mpi_access *access)
{
    int err = access->request.length > 0 ? nct_mpi_prepare(file, call->direction) : MPI_SUCCESS;
    int64_t moved = 0;

    if (err != MPI_SUCCESS)
        return nct_mpi_report(file, err);
    if (nct_mpi_start(file, access, call->request))
        return MPI_SUCCESS;
    err = run_alone(file, access, &moved);
    return err ? nct_mpi_report(file, err) : nct_mpi_finished_request(moved, call->request);
}

/* A blocking independent call stays in this frame: each that is left after a system call costs a
 * mispredicted return. */
__attribute__((flatten)) int nct_mpi_dispatch(struct nct_mpi_file *file,
                                              const struct nct_mpi_call *call)
{
    struct nct_mpi_access access;
    int64_t moved = 0;
    int code;

    nct_assert(file->served);
    if (call->timing == NCT_SPLIT && file->in_split_call)
        return nct_mpi_report(file, nct_fail(MPI_ERR_IO, "a split collective call is active"));
    if (call->timing == NCT_NONBLOCKING && !call->request)
        return nct_mpi_report(file, nct_fail(MPI_ERR_ARG, "the request is null"));
    if (call->timing == NCT_NONBLOCKING)
        *call->request = MPI_REQUEST_NULL;

    int err = nct_mpi_begin(file, call, &access);
    if (call->collective)
        code = nct_mpi_report(file, run_collective(file, call, &access, err, &moved));
    else if (err != MPI_SUCCESS)
        code = nct_mpi_report(file, err);
    else if (call->timing == NCT_NONBLOCKING)
        code = start(file, call, &access);
    else
        code = nct_mpi_report(file, run_alone(file, &access, &moved));
    nct_mpi_end(file, &access, code != MPI_SUCCESS);

    /* The standard lets the first half of a split call do all the work. */
    if (call->timing == NCT_SPLIT) {
        file->in_split_call = true;
        file->split_bytes = moved;
    } else if (call->timing == NCT_BLOCKING) {
        nct_mpi_set_status(call->status, moved);
    }
    return code;
}

int nct_mpi_end_split(struct nct_mpi_file *file, MPI_Status *status)
{
    if (!file->in_split_call)
        return nct_mpi_report(file, nct_fail(MPI_ERR_IO, "no split collective call is active"));
    file->in_split_call = false;
    nct_mpi_set_status(status, file->split_bytes);
    return MPI_SUCCESS;
}
