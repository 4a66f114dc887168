/* Registers a method through libnct, and selects it by a hint inside the patched MPI. */
#include <mpi.h>
#include <nct.h>
#include <stdio.h>

static uint64_t count_holes(const nct_hole *hole, void *holes)
{
    *(int *)holes += hole->direction == NCT_WRITE;
    return 1;
}

int main(int argc, char **argv)
{
    MPI_Datatype every_other;
    MPI_Info info;
    MPI_File file;
    int holes = 0;

    MPI_Init(&argc, &argv);
    if (nct_register_method("mine", count_holes, &holes) != 0)
        return 1;
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_Info_create(&info);
    MPI_Info_set(info, "nct_ds_method", "mine");
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, info, &file);
    MPI_Type_vector(4, 1, 2, MPI_CHAR, &every_other);
    MPI_Type_commit(&every_other);
    MPI_File_set_view(file, 0, MPI_CHAR, every_other, "native", MPI_INFO_NULL);
    MPI_File_write(file, "abcd", 4, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    printf("asked about %d holes\n", holes);
    return MPI_Finalize();
}
