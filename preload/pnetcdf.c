/*
 * PnetCDF reads a file's first bytes, and truncates it, outside MPI-IO. Neither works on a
 * container, which is a directory, so libnct-mpi steps in front of the two functions that do it.
 */
#include "preload/loader.h"

#include <sys/mman.h>

/* From pnetcdf.h, which need not be installed. */
enum { NC_NOCLOBBER = 4, NC_EFILE = -204 };

typedef int inquire_fn(const char *path, int *format);
typedef int create_fn(uintptr_t comm, const char *path, int mode, uintptr_t info, int *id);

NCT_API inquire_fn ncmpi_inq_file_format;
NCT_API create_fn ncmpi_create;

/* PnetCDF itself judges a copy of those bytes. */
int ncmpi_inq_file_format(const char *path, int *format)
{
    inquire_fn *inquire = (inquire_fn *)nct_find_elsewhere("ncmpi_inq_file_format");
    const struct nct_container_calls *calls = nct_find_container_calls();
    char start[4096], copy_path[32];
    int size = calls && path ? calls->peek(path, start, sizeof start) : -1, result = NC_EFILE;

    if (!inquire || size < 0)
        return inquire ? inquire(path, format) : NC_EFILE;
    int copy = memfd_create("nct", MFD_CLOEXEC);
    if (copy < 0)
        return NC_EFILE;
    snprintf(copy_path, sizeof copy_path, "/proc/self/fd/%d", copy);
    if (write(copy, start, (size_t)size) == size)
        result = inquire(copy_path, format);
    close(copy);
    return result;
}

int ncmpi_create(uintptr_t comm, const char *path, int mode, uintptr_t info, int *id)
{
    create_fn *create = (create_fn *)nct_find_elsewhere("ncmpi_create");
    const struct nct_container_calls *calls = nct_find_container_calls();

    if (create && calls && path && !(mode & NC_NOCLOBBER))
        calls->clobber(comm, path);
    return create ? create(comm, path, mode, info, id) : NC_EFILE;
}
