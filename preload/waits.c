/*
 * MPI_Wait and its kin, for requests.c. They load no module: until a file is opened, each goes
 * straight on. The PMPI names are for Fortran's bindings, and for tools.
 */
#include "preload/loader.h"

#define PARAMETERS uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e

static inline int pass(enum nct_wait_id id, void *_Atomic *next, const char *name, PARAMETERS)
{
    nct_wait_fn *wait = (nct_wait_fn *)nct_find_once(next, name);
    int (*around)(enum nct_wait_id, nct_wait_fn *, const uintptr_t *) = nct_watch.around_wait;

    if (!wait)
        return NCT_ERR_OTHER_OR_WORSE;
    return around ? around(id, wait, (const uintptr_t[]){a, b, c, d, e}) : wait(a, b, c, d, e);
}

#define DEFINE_WAIT(name, id)                         \
    NCT_API int name(PARAMETERS)                      \
    {                                                 \
        static void *_Atomic next;                    \
        return pass(id, &next, #name, a, b, c, d, e); \
    }
#define DEFINE_BOTH(name) \
    DEFINE_WAIT(MPI_##name, NCT_WAIT_##name) DEFINE_WAIT(PMPI_##name, NCT_WAIT_##name)
NCT_WAIT_CALLS(DEFINE_BOTH)
