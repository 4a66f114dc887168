/* A program that knows nothing of NCT, and sets no hint. */
#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Datatype every_other;
    MPI_File file;

    MPI_Init(&argc, &argv);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_Type_vector(4, 1, 2, MPI_CHAR, &every_other);
    MPI_Type_commit(&every_other);
    MPI_File_set_view(file, 0, MPI_CHAR, every_other, "native", MPI_INFO_NULL);
    MPI_File_write(file, "abcd", 4, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_Type_free(&every_other);
    return MPI_Finalize();
}
