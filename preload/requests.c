/*
 * Getting the error of a request out of MPI_Wait and its kin.
 *
 * An MPI would take it to the handler of MPI_COMM_WORLD or MPI_COMM_SELF, which is fatal in most
 * programs, though it belongs to the file's handler alone. So the MPI hears of no error. The
 * request marks its status, in fields that mean nothing for a file, and the call is corrected on
 * its return.
 */
#include "preload/host.h"

enum { MARK = -0x4e4354 };

/* The calls that this thread is in, and the code of a request that has failed in the innermost. */
static _Thread_local struct {
    int depth, code;
} waiting;

int nct_fail_request(int code, MPI_Status *status)
{
    if (waiting.depth == 0) /* the MPI's way is better than none */
        return code;
    waiting.code = code;
    status->MPI_SOURCE = MARK;
    status->MPI_TAG = code;
    status->MPI_ERROR = MPI_SUCCESS;
    return MPI_SUCCESS;
}

static int take_code(MPI_Status *status)
{
    int code = status->MPI_SOURCE == MARK ? status->MPI_TAG : MPI_SUCCESS;

    if (code != MPI_SUCCESS)
        status->MPI_SOURCE = status->MPI_TAG = MPI_UNDEFINED;
    return code;
}

static int correct_one(int result, int code, uintptr_t status)
{
    if ((MPI_Status *)status != MPI_STATUS_IGNORE)
        (void)take_code((MPI_Status *)status);
    return nct_first_error(result, code);
}

/* The MPI has set the statuses' errors only if it has one of its own. */
static int correct_many(int result, int count, uintptr_t array)
{
    MPI_Status *statuses = (MPI_Status *)array;

    for (int i = 0; statuses != MPI_STATUSES_IGNORE && i < count; i++) {
        int code = take_code(&statuses[i]);

        if (code != MPI_SUCCESS || result == MPI_SUCCESS)
            statuses[i].MPI_ERROR = code;
    }
    return count > 0 ? nct_first_error(result, MPI_ERR_IN_STATUS) : result;
}

static int correct(enum nct_wait_id id, const uintptr_t *arguments, int result, int code)
{
    const int count = (int)arguments[0], *third = (const int *)arguments[2];

    switch (id) {
    case NCT_WAIT_Wait:
        return correct_one(result, code, arguments[1]);
    case NCT_WAIT_Test:
    case NCT_WAIT_Request_get_status:
        return correct_one(result, code, arguments[2]);
    case NCT_WAIT_Waitany:
        return correct_one(result, code, arguments[3]);
    case NCT_WAIT_Testany:
        return correct_one(result, code, arguments[4]);
    case NCT_WAIT_Waitall:
        return correct_many(result, count, arguments[2]);
    case NCT_WAIT_Testall: /* which may ask a request, and then complete none */
        return correct_many(result, *third || result != MPI_SUCCESS ? count : 0, arguments[3]);
    default:
        return correct_many(result, *third, arguments[4]);
    }
}

int nct_around_wait(enum nct_wait_id id, nct_wait_fn *wait, const uintptr_t *arguments)
{
    const int outer_code = waiting.code;

    /* MPICH 4.0 does not poll here, and a program may ask until the answer is yes. */
    if (id == NCT_WAIT_Request_get_status)
        nct_completion_poll();
    waiting.code = MPI_SUCCESS;
    waiting.depth++;
    int result = wait(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4]);
    waiting.depth--;
    const int code = waiting.code;
    waiting.code = outer_code;
    return code == MPI_SUCCESS ? result : correct(id, arguments, result, code);
}
