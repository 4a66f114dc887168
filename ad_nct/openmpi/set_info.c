/*
 * Open MPI 4 keeps MPI_File_set_info from its components. Its callbacks for single keys are no way
 * round that: they are not collective, and cannot fail. So the launcher preloads this library.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stddef.h>

typedef int set_info_function(MPI_File file, MPI_Info info);

static set_info_function *find(void *where, const char *name)
{
    union {
        void *object;
        set_info_function *function;
    } symbol = {dlsym(where, name)};

    return symbol.function;
}

/* The next library goes first: it may be a profiler, and Open MPI checks the arguments. */
static int set_info(const char *name, MPI_File file, MPI_Info info)
{
    set_info_function *component = find(RTLD_DEFAULT, "nct_ompi_set_info");
    int err = find(RTLD_NEXT, name)(file, info);

    if (err != MPI_SUCCESS || !component)
        return err;
    err = component(file, info);
    if (err != MPI_SUCCESS)
        PMPI_File_call_errhandler(file, err);
    return err;
}

int MPI_File_set_info(MPI_File fh, MPI_Info info)
{
    /* With no profiler below, act as one: a library above may wait for the call at its PMPI name.
     */
    if (find(RTLD_NEXT, "MPI_File_set_info") == find(RTLD_NEXT, "PMPI_File_set_info"))
        return find(RTLD_DEFAULT, "PMPI_File_set_info")(fh, info);
    return set_info("MPI_File_set_info", fh, info);
}

/* Fortran's bindings call this name. */
int PMPI_File_set_info(MPI_File fh, MPI_Info info)
{
    return set_info("PMPI_File_set_info", fh, info);
}
