/*
 * Writes "data" with the example's distribution, chosen in an info object, and reads it back with
 * no hints. With -DREGISTERS it registers that itself, and otherwise it needs the plugin.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef REGISTERS
#include "examples/distribution.c" /* NOLINT(bugprone-suspicious-include) */
#endif

enum { INTS = 5000 };

static void check(int err)
{
    char cause[MPI_MAX_ERROR_STRING];
    int length;

    if (err == MPI_SUCCESS)
        return;
    MPI_Error_string(err, cause, &length);
    puts(cause);
    MPI_Finalize();
    exit(1);
}

static MPI_File open_interleaved(int mode, MPI_Info info, int rank)
{
    MPI_Datatype every_other;
    MPI_File file;

    check(MPI_File_open(MPI_COMM_WORLD, "data", mode, info, &file));
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &every_other);
    MPI_Type_commit(&every_other);
    check(MPI_File_set_view(file, rank * (MPI_Offset)sizeof(int), MPI_INT, every_other, "native",
                            MPI_INFO_NULL));
    MPI_Type_free(&every_other);
    return file;
}

int main(int argc, char **argv)
{
    static int values[INTS], found[INTS];
    char head[32] = "";
    MPI_Info info;
    int rank, is_set;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#ifdef REGISTERS
    if (nct_register_distribution(&rotated) != 0)
        return 1;
#endif
    for (int i = 0; i < INTS; i++)
        values[i] = 2 * i + rank;
    MPI_Info_create(&info);
    MPI_Info_set(info, "distribution_name", "Rotated");
    MPI_Info_set(info, "striping_factor", "4");
    MPI_Info_set(info, "rotated:int:head", rank == 0 ? "1K" : "1024");
    MPI_Info_set(info, "rotated:unsigned int64:strip_size", "333");
    MPI_File file = open_interleaved(MPI_MODE_CREATE | MPI_MODE_WRONLY, info, rank);
    check(MPI_File_write_all(file, values, INTS, MPI_INT, MPI_STATUS_IGNORE));
    check(MPI_File_close(&file));
    MPI_Info_free(&info);

    file = open_interleaved(MPI_MODE_RDONLY, MPI_INFO_NULL, rank);
    check(MPI_File_read(file, found, INTS, MPI_INT, MPI_STATUS_IGNORE));
    check(MPI_File_get_info(file, &info));
    MPI_Info_get(info, "rotated:int64:head", sizeof head - 1, head, &is_set);
    MPI_Info_free(&info);
    check(MPI_File_close(&file));
    printf("%s, head %s\n", memcmp(values, found, sizeof found) == 0 ? "same" : "other", head);
    return MPI_Finalize();
}
