/* What other libraries try on a file outside MPI-IO, done for a store that only NCT reads. */
#include "adio/front.h"
#include "store/stack/stack.h"

/* The name may start with a prefix for the MPI, such as "ufs:". Returns NULL for another entry. */
static const char *own_path(const char *name)
{
    const char *colon = strchr(name, ':');

    if (nct_store_look_up(name) == NCT_ENTRY_OWN)
        return name;
    return colon && nct_store_look_up(colon + 1) == NCT_ENTRY_OWN ? colon + 1 : NULL;
}

int nct_mpi_peek(const char *name, char *bytes, int size)
{
    const char *path = own_path(name);
    struct nct_store *store = NULL;
    int64_t got = path ? nct_store_open(path, false, &store) : -1;

    if (got == 0)
        got = nct_store_move_range(store, NCT_READ, 0, bytes, size);
    nct_store_discard(store);
    return got < 0 ? -1 : (int)got;
}

/* If this fails, so does what the library tries next. */
void nct_mpi_clobber(uintptr_t comm, const char *name)
{
    const char *path = own_path(name);
    int rank = -1, ignored;

    if (path && PMPI_Comm_rank((MPI_Comm)comm, &rank) == MPI_SUCCESS && rank == 0)
        (void)nct_mpi_delete(path, &ignored);
}
