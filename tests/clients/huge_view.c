/* Makes small calls all over a vector of 10^8 blocks, and prints the growth of peak memory. */
#include <string.h>
#include <sys/resource.h>

#include "support.h"

enum { BLOCKS = 100000000, CALLS = 10, COUNT = 1000 };

static long peak_kib(void)
{
    struct rusage usage;

    EXPECT(getrusage(RUSAGE_SELF, &usage) == 0);
    return usage.ru_maxrss;
}

static void round_trip(MPI_File file, int offset)
{
    int written[COUNT], read_back[COUNT] = {0};

    for (int i = 0; i < COUNT; i++)
        written[i] = offset + i;
    OK(MPI_File_seek(file, offset, MPI_SEEK_SET));
    OK(MPI_File_write(file, written, COUNT, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_read_at(file, offset, read_back, COUNT, MPI_INT, MPI_STATUS_IGNORE));
    EXPECT(memcmp(read_back, written, sizeof written) == 0);
}

int main(int argc, char **argv)
{
    MPI_Datatype vector;

    OK(MPI_Init(&argc, &argv));
    long before = peak_kib();

    MPI_File file = create_file(MPI_COMM_WORLD, argv[1]);
    OK(MPI_Type_vector(BLOCKS, 1, 2, MPI_INT, &vector));
    OK(MPI_Type_commit(&vector));
    OK(MPI_File_set_view(file, 0, MPI_INT, vector, "native", MPI_INFO_NULL));
    OK(MPI_Type_free(&vector));
    for (int call = 1; call <= CALLS; call++)
        round_trip(file, BLOCKS / CALLS * call - COUNT);
    OK(MPI_File_close(&file));

    printf("%ld\n", peak_kib() - before);
    return MPI_Finalize();
}
