/*
 * many_files WHO FILES CALLS SIZE HOLE: writes each file in so many calls of 10 blocks with holes,
 * or of one block if HOLE is 0. WHO opens them: world, self, last (that rank alone), halves (the
 * odd and the even ranks), mixed (world and self in turn), or killed (as self, and then dies).
 */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int calls, size, hole;

static void write_file(MPI_Comm comm, int number)
{
    static char data[1 << 20];
    int rank, leader, bytes = hole ? 10 * size : size;
    char name[32];
    MPI_Datatype block, spaced;
    MPI_File file;

    MPI_Comm_rank(comm, &rank);
    MPI_Comm_rank(MPI_COMM_WORLD, &leader);
    MPI_Bcast(&leader, 1, MPI_INT, 0, comm);
    snprintf(name, sizeof name, "data.%d.%d", leader, number);
    MPI_Type_contiguous(size, MPI_BYTE, &block);
    MPI_Type_create_resized(block, 0, size + hole, &spaced);
    MPI_Type_commit(&spaced);
    MPI_File_open(comm, name, MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_set_view(file, 0, MPI_BYTE, spaced, "native", MPI_INFO_NULL);
    for (int call = 0; call < calls; call++)
        MPI_File_write_at(file, ((MPI_Offset)rank * calls + call) * bytes, data, bytes, MPI_BYTE,
                          MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_Type_free(&spaced);
    MPI_Type_free(&block);
}

static int number(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Comm half;

    if (argc != 6)
        return 2;
    const char *who = argv[1];
    calls = number(argv[3]);
    size = number(argv[4]);
    hole = number(argv[5]);
    MPI_Init(&argc, &argv);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
    for (int i = 0; i < number(argv[2]); i++) {
        if (strcmp(who, "world") == 0 || (strcmp(who, "mixed") == 0 && i % 2))
            write_file(MPI_COMM_WORLD, i);
        else if (strcmp(who, "halves") == 0)
            write_file(half, i);
        else if (strcmp(who, "last") != 0 || rank == ranks - 1)
            write_file(MPI_COMM_SELF, i);
    }
    if (strcmp(who, "killed") == 0)
        raise(SIGKILL);
    MPI_Comm_free(&half);
    MPI_Finalize();
    return 0;
}
