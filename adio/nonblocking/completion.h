/*
 * How the MPI learns that a call has ended on another thread, which may not be allowed to tell it.
 *
 * MPICH polls extended generalized requests, and Open MPI calls a hook whenever it makes progress.
 * Under MPI_THREAD_MULTIPLE the thread can complete a request itself.
 */
#ifndef NCT_ADIO_NONBLOCKING_COMPLETION_H
#define NCT_ADIO_NONBLOCKING_COMPLETION_H

#include "base/base.h"

#include <mpi.h>

/* The first member of the state that a request's callbacks get. */
struct nct_completion {
    struct nct_completion *next;
    MPI_Request request;
    bool ended;
    void (*release)(struct nct_completion *completion); /* called once the MPI has been told */
};

/* Before the others, each time that the MPI has started. Returns false if this MPI has no way. */
bool nct_completion_setup(void);
void nct_completion_teardown(void);

/* Makes completion->request. Returns the MPI's code. */
int nct_completion_start(struct nct_completion *completion, MPI_Grequest_query_function *query,
                         MPI_Grequest_free_function *forget);

/* From any thread. */
void nct_completion_end(struct nct_completion *completion);

/* From a thread that may call MPI. Completes all requests that have ended, and counts them. */
int nct_completion_poll(void);

/* Makes a request that is complete at once, and never frees `state`. Returns the MPI's code. */
int nct_completion_finished(MPI_Grequest_query_function *query, void *state, MPI_Request *request);

/* Both ABIs keep a count of bytes, from which MPI_Get_count works for any datatype. */
void nct_mpi_set_status(MPI_Status *status, MPI_Count bytes);

/* A request for a call that has ended already. Returns the MPI's code. */
int nct_mpi_finished_request(MPI_Count bytes, MPI_Request *request);

#endif
