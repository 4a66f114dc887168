/* Opens a file of examples/clients again, and prints the sum of its field. */
#include <pnetcdf.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    MPI_Offset rows = 0, columns = 0;
    double sum = 0;
    int rank, file;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int failed = ncmpi_open(MPI_COMM_WORLD, argv[1], NC_WRITE, MPI_INFO_NULL, &file) ||
                 ncmpi_inq_dimlen(file, 0, &rows) || ncmpi_inq_dimlen(file, 1, &columns);
    double *values = calloc((size_t)(rows * columns + 1), sizeof *values);

    failed = failed || !values || ncmpi_get_var_double_all(file, 0, values) || ncmpi_close(file);
    for (MPI_Offset i = 0; !failed && i < rows * columns; i++)
        sum += values[i];
    if (rank == 0)
        printf("%.0f\n", sum);
    free(values);
    MPI_Finalize();
    return failed;
}
