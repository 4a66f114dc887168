/* What other libraries try on a file outside MPI-IO, done for a container. */
#include "adio/open.h"
#include "preload/handle.h"

/* The name may start with a prefix for the MPI, such as "ufs:". Returns NULL for no container. */
static const char *container_path(const char *name)
{
    const char *colon = strchr(name, ':');

    if (nct_is_container(name))
        return name;
    return colon && nct_is_container(colon + 1) ? colon + 1 : NULL;
}

static int peek(const char *name, char *bytes, int size)
{
    const char *path = container_path(name);
    struct nct_container *container = NULL;
    int64_t got = path ? nct_container_open(path, false, &container) : -1;

    if (got == 0)
        got = nct_container_move_range(container, NCT_READ, 0, bytes, size);
    (void)nct_container_close(container);
    return got < 0 ? -1 : (int)got;
}

/* If this fails, so does what the library tries next. */
static void clobber(uintptr_t comm, const char *name)
{
    const char *path = container_path(name);
    int rank = -1, ignored;

    if (path && PMPI_Comm_rank((MPI_Comm)comm, &rank) == MPI_SUCCESS && rank == 0)
        (void)nct_mpi_delete(path, &ignored);
}

const struct nct_container_calls nct_container_calls = {peek, clobber};
