/*
 * The filter: the error handler that stands in for the program's on both predefined communicators.
 *
 * Invariants:
 *  - While `installed`, the keepers hold the program's handlers. That changes under the mutex, or
 *    in MPI_Finalize.
 *  - `expecting_threads` counts the threads that expect an error, for which the stand-in stays.
 *  - The filter passes every error that its thread does not expect on to the program's handler.
 */
#include "ad_nct/errhandler.h"

#include "adio/front.h"

enum { WORLD, SELF, COMMUNICATORS };

static MPI_Comm communicators[COMMUNICATORS] = {MPI_COMM_WORLD, MPI_COMM_SELF};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static bool prepared;
static bool handlers_may_call_mpi = true;
static MPI_Errhandler filter, stand_in; /* the latter is the filter, or MPI_ERRORS_RETURN */
static MPI_Comm keepers[COMMUNICATORS]; /* they hold the program's handlers meanwhile */
static atomic_bool installed;
static atomic_int expecting_threads;

static _Thread_local bool probing;
static _Thread_local struct {
    int code;
    uint64_t classes; /* those that the MPI may make of it, or 0 if no error is expected */
} expected;

static uint64_t class_bit(int code)
{
    int error_class = code;

    PMPI_Error_class(code, &error_class);
    return (uint64_t)1 << ((unsigned)error_class % 64);
}

static void stop_expecting(void)
{
    if (expected.classes)
        expecting_threads--;
    nct_assert(expecting_threads >= 0);
    expected.classes = 0;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the MPI fixes the signature */
static void filter_error(MPI_Comm *comm, int *code, ...)
{
    uint64_t bit = class_bit(*code);

    if (probing)
        return;
    if (!(expected.classes & bit))
        PMPI_Comm_call_errhandler(keepers[*comm == MPI_COMM_SELF ? SELF : WORLD], *code);
    else if (bit == class_bit(MPI_ERR_OTHER))
        *code = expected.code;
    stop_expecting();
    if (handlers_may_call_mpi)
        nct_errhandler_withdraw();
}

static bool has_stand_in(MPI_Comm comm)
{
    MPI_Errhandler handler;

    PMPI_Comm_get_errhandler(comm, &handler);
    bool has = handler == stand_in;
    PMPI_Errhandler_free(&handler);
    return has;
}

static void copy_handler(MPI_Comm from, MPI_Comm to)
{
    MPI_Errhandler handler;

    PMPI_Comm_get_errhandler(from, &handler);
    PMPI_Comm_set_errhandler(to, handler);
    PMPI_Errhandler_free(&handler);
}

static void install(void)
{
    nct_assert(prepared && nct_is_locked(&mutex));
    for (int i = 0; i < COMMUNICATORS; i++) {
        if (installed && has_stand_in(communicators[i]))
            continue;
        copy_handler(communicators[i], keepers[i]);
        PMPI_Comm_set_errhandler(communicators[i], stand_in);
    }
    installed = true;
}

/* A handler that the program has set since then stays. */
static void uninstall(void)
{
    for (int i = 0; installed && i < COMMUNICATORS; i++) {
        if (has_stand_in(communicators[i]))
            copy_handler(keepers[i], communicators[i]);
    }
    installed = false;
}

static int query_probe(void *state, MPI_Status *status)
{
    (void)state, (void)status;
    return MPI_ERR_IO;
}

/* MPICH 5 returns MPI_SUCCESS once a handler function has run, which would hide the failure. */
static bool errors_survive_the_filter(void)
{
    MPI_Request request;
    int code = MPI_SUCCESS;

    stand_in = filter;
    install();
    probing = true;
    if (nct_completion_finished(query_probe, NULL, &request) == MPI_SUCCESS)
        code = PMPI_Wait(&request, MPI_STATUS_IGNORE);
    probing = false;
    uninstall();
    return code != MPI_SUCCESS;
}

static void tear_down(void)
{
    if (!prepared)
        return;
    uninstall();
    for (int i = 0; i < COMMUNICATORS; i++)
        PMPI_Comm_free(&keepers[i]);
    PMPI_Errhandler_free(&filter);
    prepared = false;
}

static bool prepare(void)
{
    if (prepared || !nct_mpi_has_world() || !nct_mpi_at_finalize(tear_down))
        return prepared;
#ifndef OPEN_MPI
    /* With threads, MPICH calls handlers under a lock that most of its calls would take again. */
    handlers_may_call_mpi = nct_mpi_thread_level() != MPI_THREAD_MULTIPLE;
#endif
    prepared = PMPI_Comm_create_errhandler(filter_error, &filter) == MPI_SUCCESS;
    for (int i = 0; prepared && i < COMMUNICATORS; i++) /* a duplicate would copy attributes */
        prepared = PMPI_Comm_split(MPI_COMM_SELF, 0, 0, &keepers[i]) == MPI_SUCCESS;
    if (prepared)
        stand_in = errors_survive_the_filter() ? filter : MPI_ERRORS_RETURN;
    return prepared;
}

int nct_errhandler_expect(int code, MPI_Status *status)
{
    (void)status;
    if (!expected.classes)
        expecting_threads++;
    expected.code = code;
    expected.classes |= class_bit(code) | class_bit(MPI_ERR_OTHER) | class_bit(MPI_ERR_IN_STATUS);

    pthread_mutex_lock(&mutex);
    if (prepare())
        install();
    pthread_mutex_unlock(&mutex);
    return code;
}

void nct_errhandler_withdraw(void)
{
    if (!installed)
        return;
    stop_expecting(); /* Open MPI's MPI_Request_get_status asks, and then raises nothing */
    pthread_mutex_lock(&mutex);
    if (expecting_threads == 0)
        uninstall();
    pthread_mutex_unlock(&mutex);
}
