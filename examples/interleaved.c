/*
 * Ranks write their numbers to one file in turns, and read them back. Only the hints are NCT's.
 *
 *     mpicc interleaved.c && mpiexec -n 2 ./a.out
 */
#include <mpi.h>
#include <stdio.h>

enum { COUNT = 100000 };

int main(int argc, char **argv)
{
    static int written[COUNT], read_back[COUNT];
    int rank, ranks;
    MPI_Datatype my_turn;
    MPI_Info info;
    MPI_File file;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);

    MPI_Info_create(&info);
    MPI_Info_set(info, "nct_ds_method", "adaptive");
    MPI_Info_set(info, "nct_stats", "stderr");
    MPI_File_open(MPI_COMM_WORLD, "interleaved.dat",
                  MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, info,
                  &file);
    MPI_Info_free(&info);

    MPI_Type_create_resized(MPI_INT, 0, ranks * (MPI_Aint)sizeof(int), &my_turn);
    MPI_Type_commit(&my_turn);
    MPI_File_set_view(file, rank * (MPI_Offset)sizeof(int), MPI_INT, my_turn, "native",
                      MPI_INFO_NULL);
    MPI_Type_free(&my_turn);

    for (int i = 0; i < COUNT; i++)
        written[i] = i * ranks + rank;
    MPI_File_write_at(file, 0, written, COUNT, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_read_at(file, 0, read_back, COUNT, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);

    printf("rank %d read %d last\n", rank, read_back[COUNT - 1]);
    MPI_Finalize();
    return 0;
}
