/*
 * The front's table of calls, and that of its open files.
 *
 * Invariants:
 *  - `nct_real` is set before the first call, and never changes.
 *  - A handle is in the table only while the MPI has its file open, so no MPI_File is there twice.
 *  - The lock guards the table alone. A handle stays valid without it, since no call on a file may
 *    overlap its close.
 */
#include "front/handle.h"

#include <search.h>

nct_function nct_real[NCT_CALL_COUNT];

static pthread_rwlock_t handles_lock = PTHREAD_RWLOCK_INITIALIZER;
static _Atomic uint64_t removals;
static void *handles;

void nct_front_connect(const nct_function real[NCT_CALL_COUNT], nct_function served[NCT_CALL_COUNT])
{
    memcpy(nct_real, real, sizeof nct_real);
#define NCT_CALL(name) served[NCT_CALL_##name] = (nct_function)nct_##name;
    NCT_CONTROL_CALLS(NCT_CALL)
    NCT_CALL(File_get_type_extent_c)
    served[NCT_CALL_File_get_type_extent] = served[NCT_CALL_File_get_type_extent_c];
    nct_connect_data_calls(served);
}

/* A handle starts with its MPI_File, so a pointer to either is a key. */
static int compare(const void *a, const void *b)
{
    uintptr_t first = (uintptr_t) * (const MPI_File *)a, second = (uintptr_t) * (const MPI_File *)b;

    return (first > second) - (first < second);
}

bool nct_handle_add(struct nct_handle *handle)
{
    pthread_rwlock_wrlock(&handles_lock);
    nct_assert(!tfind(handle, &handles, compare));
    bool added = tsearch(handle, &handles, compare) != NULL;
    pthread_rwlock_unlock(&handles_lock);
    return added;
}

void nct_handle_remove(struct nct_handle *handle)
{
    pthread_rwlock_wrlock(&handles_lock);
    tdelete(handle, &handles, compare);
    removals++;
    pthread_rwlock_unlock(&handles_lock);
}

struct nct_handle *nct_handle_find(MPI_File mpi)
{
    /* The lock would show in a series of small calls. */
    static _Thread_local struct lookup {
        MPI_File mpi;
        struct nct_handle *handle;
        uint64_t removals;
    } latest;

    nct_host_forget_error();
    if (latest.handle && latest.mpi == mpi && latest.removals == removals)
        return latest.handle;
    pthread_rwlock_rdlock(&handles_lock);
    struct nct_handle **node = tfind(&mpi, &handles, compare);
    latest = (struct lookup){mpi, node ? *node : NULL, removals};
    pthread_rwlock_unlock(&handles_lock);
    return latest.handle;
}

struct nct_handle *nct_handle_if_served(MPI_File mpi)
{
    struct nct_handle *handle = nct_handle_find(mpi);

    return handle && handle->file->served ? handle : NULL;
}
