/*
 * Writes a netCDF-4 file in which the ranks take turns at the ints of a variable, and reads it
 * back. It reports an error as netCDF programs do.
 *
 *     netcdf4 FILE
 */
#include "support.h"

#include <netcdf.h>
#include <netcdf_par.h>

enum { INTS = 1000 };

static void check(int status)
{
    if (status == NC_NOERR)
        return;
    fprintf(stderr, "netcdf4: %s\n", nc_strerror(status));
    MPI_Finalize();
    exit(1);
}

int main(int argc, char **argv)
{
    int rank, ranks, file, variable, dimensions[2], values[INTS];

    OK(MPI_Init(&argc, &argv));
    EXPECT(argc == 2);
    OK(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
    OK(MPI_Comm_size(MPI_COMM_WORLD, &ranks));
    const size_t start[] = {0, (size_t)rank}, count[] = {INTS, 1};
    for (int i = 0; i < INTS; i++)
        values[i] = i * ranks + rank;

    check(nc_create_par(argv[1], NC_NETCDF4, MPI_COMM_WORLD, MPI_INFO_NULL, &file));
    check(nc_def_dim(file, "row", INTS, &dimensions[0]));
    check(nc_def_dim(file, "rank", (size_t)ranks, &dimensions[1]));
    check(nc_def_var(file, "field", NC_INT, 2, dimensions, &variable));
    check(nc_enddef(file));
    check(nc_var_par_access(file, variable, NC_COLLECTIVE));
    check(nc_put_vara_int(file, variable, start, count, values));
    check(nc_close(file));

    check(nc_open_par(argv[1], NC_NOWRITE, MPI_COMM_WORLD, MPI_INFO_NULL, &file));
    values[0] = values[INTS - 1] = -1;
    check(nc_get_vara_int(file, variable, start, count, values));
    for (int i = 0; i < INTS; i++)
        EXPECT(values[i] == i * ranks + rank);
    check(nc_close(file));
    return MPI_Finalize();
}
