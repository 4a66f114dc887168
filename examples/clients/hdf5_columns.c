/*
 * Writes and reads every STEP-th column of an HDF5 dataset as a hyperslab.
 *
 *     mpicc hdf5_columns.c $(pkg-config --cflags --libs hdf5-mpi)
 *     mpiexec -n 2 nct-run --stats ./a.out field.h5 1024 2048 4
 */
#include <hdf5.h>

#include "columns.h"

static hid_t checked(hid_t result)
{
    require(result >= 0, "an HDF5 call failed");
    return result;
}

static hid_t create_file(const char *path)
{
    hid_t access = checked(H5Pcreate(H5P_FILE_ACCESS));

    checked(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL));
    hid_t file = checked(H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access));
    checked(H5Pclose(access));
    return file;
}

/* Only a collective transfer gives MPI-IO the whole hyperslab. The I/O itself can be independent.
 */
static hid_t strided_transfer(void)
{
    hid_t transfer = checked(H5Pcreate(H5P_DATASET_XFER));

    checked(H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE));
    checked(H5Pset_dxpl_mpio_collective_opt(transfer, H5FD_MPIO_INDIVIDUAL_IO));
    return transfer;
}

/* Selects columns of the band in the file's space, and returns the space of their buffer. */
static hid_t select_columns(hid_t space, const struct job *job, long columns, long step)
{
    const hsize_t start[] = {job->first_row, 0}, stride[] = {1, step};
    const hsize_t count[] = {job->own_rows, columns};

    checked(H5Sselect_hyperslab(space, H5S_SELECT_SET, start, stride, count, NULL));
    return checked(H5Screate_simple(2, count, NULL));
}

int main(int argc, char **argv)
{
    struct job job = start_job(argc, argv);
    hid_t file = create_file(job.path), transfer = strided_transfer();
    hid_t space = checked(H5Screate_simple(2, (hsize_t[]){job.rows, job.columns}, NULL));
    hid_t field = checked(
        H5Dcreate2(file, "field", H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));

    hid_t band = select_columns(space, &job, job.columns, 1);
    checked(H5Dwrite(field, H5T_NATIVE_DOUBLE, band, space, transfer, job.band));

    hid_t picked = select_columns(space, &job, job.picked_columns, job.step);
    double start = now();
    checked(H5Dwrite(field, H5T_NATIVE_DOUBLE, picked, space, transfer, job.picked));
    double written = now();
    checked(H5Dread(field, H5T_NATIVE_DOUBLE, picked, space, transfer, job.read_back));
    double end = now();

    checked(H5Sclose(picked));
    checked(H5Sclose(band));
    checked(H5Dclose(field));
    checked(H5Sclose(space));
    checked(H5Pclose(transfer));
    checked(H5Fclose(file));
    finish_job(&job, written - start, end - written);
    return 0;
}
