/*
 * Writes and reads every STEP-th column of a netCDF variable, in independent data mode.
 *
 *     mpicc pnetcdf_columns.c $(pkg-config --cflags --libs pnetcdf)
 *     mpiexec -n 2 nct-run --stats ./a.out field.nc 1024 2048 4
 */
#include <pnetcdf.h>

#include "columns.h"

static void check(int err)
{
    require(err == NC_NOERR, ncmpi_strerror(err));
}

static int create_file(const char *path)
{
    MPI_Info info;
    int file;

    /* PnetCDF 1.15 does its own I/O without this. Older releases ignore it. */
    MPI_Info_create(&info);
    MPI_Info_set(info, "nc_driver", "mpiio");
    check(ncmpi_create(MPI_COMM_WORLD, path, NC_CLOBBER | NC_64BIT_DATA, info, &file));
    MPI_Info_free(&info);
    return file;
}

static int define_field(int file, const struct job *job)
{
    int dimensions[2], field;

    check(ncmpi_def_dim(file, "row", job->rows, &dimensions[0]));
    check(ncmpi_def_dim(file, "column", job->columns, &dimensions[1]));
    check(ncmpi_def_var(file, "field", NC_DOUBLE, 2, dimensions, &field));
    check(ncmpi_enddef(file));
    return field;
}

int main(int argc, char **argv)
{
    struct job job = start_job(argc, argv);
    int file = create_file(job.path), field = define_field(file, &job);
    const MPI_Offset corner[] = {job.first_row, 0}, band[] = {job.own_rows, job.columns};
    const MPI_Offset count[] = {job.own_rows, job.picked_columns}, stride[] = {1, job.step};

    check(ncmpi_begin_indep_data(file));
    check(ncmpi_put_vara_double(file, field, corner, band, job.band));

    double start = now();
    check(ncmpi_put_vars_double(file, field, corner, count, stride, job.picked));
    double written = now();
    check(ncmpi_get_vars_double(file, field, corner, count, stride, job.read_back));
    double end = now();

    check(ncmpi_end_indep_data(file));
    check(ncmpi_close(file));
    finish_job(&job, written - start, end - written);
    return 0;
}
