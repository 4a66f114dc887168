/* Opens a file of examples/clients again, and prints the sum of its field. */
#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    double sum = 0;
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    hid_t file = H5Fopen(argv[1], H5F_ACC_RDWR, access),
          field = H5Dopen(file, "field", H5P_DEFAULT);
    hssize_t count = H5Sget_simple_extent_npoints(H5Dget_space(field));
    double *values = count > 0 ? calloc((size_t)count, sizeof *values) : NULL;
    int failed = !values ||
                 H5Dread(field, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) < 0 ||
                 H5Dclose(field) < 0 || H5Fclose(file) < 0;

    for (hssize_t i = 0; !failed && i < count; i++)
        sum += values[i];
    if (rank == 0)
        printf("%.0f\n", sum);
    free(values);
    MPI_Finalize();
    return failed;
}
