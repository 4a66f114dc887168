/*
 * Two calls that Open MPI does not carry through to its components, so the launcher preloads this.
 *
 * Open MPI 4 keeps MPI_File_set_info to itself. Its callbacks for single keys are no way round
 * that: they are not collective, and cannot fail. And every version drops the error of a close,
 * which may be the only news of a write that was lost.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdbool.h>

union symbol {
    void *address;
    int (*set_info)(MPI_File file, MPI_Info info);
    int (*close)(MPI_File *file);
    int (*close_early)(MPI_File file);
};

static union symbol find(void *where, const char *name)
{
    return (union symbol){dlsym(where, name)};
}

/* With no profiler below, we act as one: a library above may wait for the call at its PMPI name. */
static bool has_profiler_below(const char *name, const char *profiling_name)
{
    return find(RTLD_NEXT, name).address != find(RTLD_NEXT, profiling_name).address;
}

static int raise_on(MPI_File file, int err)
{
    if (err != MPI_SUCCESS)
        PMPI_File_call_errhandler(file, err);
    return err;
}

/* The next library goes first: it may be a profiler, and Open MPI checks the arguments. */
static int set_info(const char *name, MPI_File file, MPI_Info info)
{
    union symbol component = find(RTLD_DEFAULT, "nct_ompi_set_info");
    int err = find(RTLD_NEXT, name).set_info(file, info);

    if (err != MPI_SUCCESS || !component.address)
        return err;
    return raise_on(file, component.set_info(file, info));
}

/* The component goes first, while the handle and its error handler are still there. */
static int close_file(const char *name, MPI_File *file)
{
    union symbol component = find(RTLD_DEFAULT, "nct_ompi_close");
    int err = MPI_SUCCESS;

    if (file && component.address)
        err = raise_on(*file, component.close_early(*file));
    int handle_err = find(RTLD_NEXT, name).close(file);
    return err != MPI_SUCCESS ? err : handle_err;
}

int MPI_File_set_info(MPI_File fh, MPI_Info info)
{
    if (has_profiler_below("MPI_File_set_info", "PMPI_File_set_info"))
        return set_info("MPI_File_set_info", fh, info);
    return find(RTLD_DEFAULT, "PMPI_File_set_info").set_info(fh, info);
}

int MPI_File_close(MPI_File *fh)
{
    if (has_profiler_below("MPI_File_close", "PMPI_File_close"))
        return close_file("MPI_File_close", fh);
    return find(RTLD_DEFAULT, "PMPI_File_close").close(fh);
}

/* Fortran's bindings call these names. */
int PMPI_File_set_info(MPI_File fh, MPI_Info info)
{
    return set_info("PMPI_File_set_info", fh, info);
}

int PMPI_File_close(MPI_File *fh)
{
    return close_file("PMPI_File_close", fh);
}
