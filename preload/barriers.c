/*
 * The calls with which libraries order their ranks' writes; see adio/file/holders.h. Only the MPI
 * names are defined, so NCT's own calls and the MPI's never come here.
 */
#include "preload/loader.h"

typedef int barrier_fn(uintptr_t comm);
typedef int broadcast_fn(void *buffer, int count, uintptr_t type, int root, uintptr_t comm);
typedef int reduction_fn(const void *mine, void *result, int count, uintptr_t type, uintptr_t op,
                         uintptr_t comm);

NCT_API barrier_fn MPI_Barrier;
NCT_API broadcast_fn MPI_Bcast;
NCT_API reduction_fn MPI_Allreduce;

/* The module stays unloaded in a program that opens no file. */
static void before_message(const void *caller)
{
    void (*publish)(const void *) = nct_watch.before_message;

    if (publish)
        publish(caller);
}

int MPI_Barrier(uintptr_t comm)
{
    static void *_Atomic next;
    barrier_fn *barrier = (barrier_fn *)nct_find_once(&next, "MPI_Barrier");
    void (*publish)(uintptr_t, const void *) = nct_watch.before_barrier;

    if (publish)
        publish(comm, __builtin_return_address(0));
    return barrier ? barrier(comm) : NCT_ERR_OTHER_OR_WORSE;
}

int MPI_Bcast(void *buffer, int count, uintptr_t type, int root, uintptr_t comm)
{
    static void *_Atomic next;
    broadcast_fn *broadcast = (broadcast_fn *)nct_find_once(&next, "MPI_Bcast");

    before_message(__builtin_return_address(0));
    return broadcast ? broadcast(buffer, count, type, root, comm) : NCT_ERR_OTHER_OR_WORSE;
}

int MPI_Allreduce(const void *mine, void *result, int count, uintptr_t type, uintptr_t op,
                  uintptr_t comm)
{
    static void *_Atomic next;
    reduction_fn *reduce = (reduction_fn *)nct_find_once(&next, "MPI_Allreduce");

    before_message(__builtin_return_address(0));
    return reduce ? reduce(mine, result, count, type, op, comm) : NCT_ERR_OTHER_OR_WORSE;
}
