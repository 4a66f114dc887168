/*
 * The interface between the two halves of the preload front. libnct-mpi knows no MPI: it forwards
 * each call to the module that was built for the ABI of the program's.
 */
#ifndef NCT_PRELOAD_MODULE_H
#define NCT_PRELOAD_MODULE_H

#include "front/calls.h"

#include <stdbool.h>

/* The calls that tell the program how a request has ended. */
#define NCT_WAIT_CALLS(X) \
    X(Request_get_status) \
    X(Test) X(Testall) X(Testany) X(Testsome) X(Wait) X(Waitall) X(Waitany) X(Waitsome)

#define NCT_CALL(name) NCT_WAIT_##name,
enum nct_wait_id { NCT_WAIT_CALLS(NCT_CALL) };
#undef NCT_CALL

/* None has more than five arguments. */
typedef int nct_wait_fn(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e);

/* What the library sees of the program besides its files. */
struct nct_watch {
    _Atomic uint64_t signal_changes;
    bool sees_barriers;          /* no tool in front of it takes them straight to the MPI */
    const void *(*caller)(void); /* whither this thread's latest call on a file returns */
    void (*_Atomic before_barrier)(uintptr_t comm, const void *caller);
    void (*_Atomic before_message)(const void *caller);
    int (*_Atomic around_wait)(enum nct_wait_id id, nct_wait_fn *wait, const uintptr_t *arguments);
};

/*
 * The one function that a module exports; see nct_front_connect. The number changes with the lists
 * of calls, and with the parameters.
 */
#define NCT_MODULE_ENTRY nct_connect_module_6
typedef void nct_connect_fn(const nct_function real[NCT_CALL_COUNT],
                            nct_function served[NCT_CALL_COUNT], struct nct_watch *watch);

#endif
