/* The module's entry, and the calls that it serves besides those on files. */
#include "preload/host.h"

const struct nct_front nct_host_front = {
    .name = "preload",
    .report = nct_handle_report,
    .report_late = nct_handle_report,
    .fail_request = nct_fail_request,
    .resize = nct_handle_resize,
};

const MPI_File nct_host_no_file = MPI_FILE_NULL; /* NOLINT(misc-misplaced-const) */

static void before_barrier(uintptr_t comm, const void *caller)
{
    nct_mpi_before_barrier((MPI_Comm)comm, caller);
}

/* The header may be older than sessions, and the library not. */
static int call_real(enum nct_call_id id, NCT_WORDS)
{
    return ((int (*)(NCT_WORDS))nct_real[id])(a, b, c, d, e, f);
}

static int begin_session(NCT_WORDS)
{
    int code = call_real(NCT_CALL_Session_init, a, b, c, d, e, f);

    if (code == MPI_SUCCESS)
        nct_mpi_begin_session();
    return code;
}

static int end_session(NCT_WORDS)
{
    nct_mpi_end_session();
    int code = call_real(NCT_CALL_Session_finalize, a, b, c, d, e, f);
    if (code != MPI_SUCCESS)
        nct_mpi_begin_session();
    return code;
}

NCT_API nct_connect_fn NCT_MODULE_ENTRY;

void NCT_MODULE_ENTRY(const nct_function real[NCT_CALL_COUNT], nct_function served[NCT_CALL_COUNT],
                      struct nct_watch *watch)
{
    nct_front_connect(real, served);
    served[NCT_CALL_Error_string] = (nct_function)nct_Error_string;
    if (real[NCT_CALL_Session_init] && real[NCT_CALL_Session_finalize]) {
        served[NCT_CALL_Session_init] = (nct_function)begin_session;
        served[NCT_CALL_Session_finalize] = (nct_function)end_session;
    }
    nct_guard_follow(&watch->signal_changes);
    watch->before_message = nct_mpi_before_message;
    watch->before_barrier = before_barrier;
    watch->around_wait = nct_around_wait;
    if (watch->sees_barriers)
        nct_mpi_expect_barriers(watch->caller);
}
