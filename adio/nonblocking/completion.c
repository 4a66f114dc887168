/*
 * The generalized requests of nonblocking calls, from their start until the MPI knows of their end.
 *
 * Invariants:
 *  - `incomplete` counts the requests that have started, and whose end the MPI has not been told.
 *  - Each ends once. If the MPI polls, it then waits in `ended` for a thread that may call MPI.
 *  - No MPI call is made under the mutex, since the MPI may hold its own lock in a callback.
 */
#include "adio/nonblocking/completion.h"

#include "adio/comm/finalize.h"

#include <sched.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t one_ended = PTHREAD_COND_INITIALIZER;
static struct nct_completion *ended;
static atomic_long incomplete;
static bool is_polled;

static void complete(struct nct_completion *completion)
{
    nct_assert(incomplete > 0);
    incomplete--;
    PMPI_Grequest_complete(completion->request);
    completion->release(completion);
}

int nct_completion_poll(void)
{
    int count = 0;

    if (incomplete == 0)
        return 0;
    pthread_mutex_lock(&mutex);
    struct nct_completion *list = ended;
    ended = NULL;
    pthread_mutex_unlock(&mutex);

    for (struct nct_completion *next; list; list = next, count++) {
        next = list->next;
        complete(list);
    }
    return count;
}

/* MPIs wait by spinning, and a rank that is bound to one core shares it with its I/O. */
static int poll_or_yield(void)
{
    int count = nct_completion_poll();

    if (count == 0 && incomplete > 0)
        sched_yield();
    return count;
}

void nct_completion_end(struct nct_completion *completion)
{
    if (!is_polled) {
        complete(completion);
        return;
    }
    pthread_mutex_lock(&mutex);
    nct_assert(!completion->ended);
    completion->ended = true;
    completion->next = ended;
    ended = completion;
    pthread_cond_broadcast(&one_ended);
    pthread_mutex_unlock(&mutex);
}

/* I/O is never cancelled: the request completes as usual. */
static int cancel(void *state, int is_complete)
{
    (void)state, (void)is_complete;
    return MPI_SUCCESS;
}

static bool any_thread_may_call(void)
{
    return nct_mpi_thread_level() == MPI_THREAD_MULTIPLE;
}

#ifdef OPEN_MPI
/* Its own extended requests are made of this hook, but not every build exports them. */
__attribute__((weak, visibility("default"))) int opal_progress_register(int (*hook)(void));
__attribute__((weak, visibility("default"))) int opal_progress_unregister(int (*hook)(void));

bool nct_completion_setup(void)
{
    is_polled = false;
    if (any_thread_may_call())
        return true;
    is_polled = opal_progress_register && opal_progress_unregister &&
                opal_progress_register(poll_or_yield) == 0;
    return is_polled;
}

void nct_completion_teardown(void)
{
    if (is_polled)
        opal_progress_unregister(poll_or_yield);
}
#else
/* It is no part of any ABI, and MPICH's library for the standard one has it under this name alone.
 */
#ifdef MPI_ABI_VERSION
#define PMPIX_Grequest_start MPIX_Grequest_start
__attribute__((weak)) int MPIX_Grequest_start(MPI_Grequest_query_function *,
                                              MPI_Grequest_free_function *,
                                              MPI_Grequest_cancel_function *,
                                              int (*poll)(void *, MPI_Status *),
                                              int (*wait)(int, void **, double, MPI_Status *),
                                              void *state, MPI_Request *request);
#else
#pragma weak PMPIX_Grequest_start
#endif

bool nct_completion_setup(void)
{
    is_polled = PMPIX_Grequest_start != NULL;
    return is_polled || any_thread_may_call();
}

void nct_completion_teardown(void)
{
}

static int poll_request(void *state, MPI_Status *status)
{
    (void)state, (void)status;
    poll_or_yield();
    return MPI_SUCCESS;
}

static int wait_for_requests(int count, void **states, double timeout, MPI_Status *status)
{
    (void)timeout, (void)status;
    pthread_mutex_lock(&mutex);
    for (int i = 0; i < count; i++) {
        while (!((struct nct_completion *)states[i])->ended)
            pthread_cond_wait(&one_ended, &mutex);
    }
    pthread_mutex_unlock(&mutex);
    nct_completion_poll();
    return MPI_SUCCESS;
}
#endif

static int start(struct nct_completion *completion, MPI_Grequest_query_function *query,
                 MPI_Grequest_free_function *forget)
{
#ifndef OPEN_MPI
    if (is_polled)
        return PMPIX_Grequest_start(query, forget, cancel, poll_request, wait_for_requests,
                                    completion, &completion->request);
#endif
    return PMPI_Grequest_start(query, forget, cancel, completion, &completion->request);
}

int nct_completion_start(struct nct_completion *completion, MPI_Grequest_query_function *query,
                         MPI_Grequest_free_function *forget)
{
    nct_completion_poll(); /* nobody polls a request that the program has freed */
    int code = start(completion, query, forget);
    if (code == MPI_SUCCESS)
        incomplete++;
    return code;
}

void nct_mpi_set_status(MPI_Status *status, MPI_Count bytes)
{
    if (status && status != MPI_STATUS_IGNORE) {
        PMPI_Status_set_elements_x(status, MPI_BYTE, bytes);
        PMPI_Status_set_cancelled(status, 0);
    }
}

/* A finished request holds its count in place of a pointer, and so has nothing to free. */
static int query_finished(void *bytes, MPI_Status *status)
{
    nct_mpi_set_status(status, (intptr_t)bytes);
    status->MPI_SOURCE = status->MPI_TAG = MPI_UNDEFINED;
    status->MPI_ERROR = MPI_SUCCESS;
    return MPI_SUCCESS;
}

static int forget_finished(void *state)
{
    (void)state;
    return MPI_SUCCESS;
}

int nct_completion_finished(MPI_Grequest_query_function *query, void *state, MPI_Request *request)
{
    int code = PMPI_Grequest_start(query, forget_finished, cancel, state, request);

    return code == MPI_SUCCESS ? PMPI_Grequest_complete(*request) : code;
}

int nct_mpi_finished_request(MPI_Count bytes, MPI_Request *request)
{
    return nct_completion_finished(query_finished, (void *)(intptr_t)bytes, request);
}
