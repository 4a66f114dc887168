/*
 * Usage: taking_turns FILE HEADER BLOCK BLOCKS CALLS
 *
 * After a header, the ranks' blocks take turns. Each collective call moves BLOCKS blocks a rank,
 * through a vector. Byte i of the file is i % 251. Prints the largest growth of peak memory in KiB.
 */
#include <sys/resource.h>

#include "support.h"

enum { PERIOD = 251 };

static int rank, ranks, header, block, blocks;

static long peak_kib(void)
{
    struct rusage usage;

    EXPECT(getrusage(RUSAGE_SELF, &usage) == 0);
    return usage.ru_maxrss;
}

static int number(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

static void fill(unsigned char *bytes, long call)
{
    for (long turn = call * blocks; turn < (call + 1) * blocks; turn++) {
        for (int i = 0; i < block; i++)
            *bytes++ = (unsigned char)((header + (turn * ranks + rank) * block + i) % PERIOD);
    }
}

static void set_view(MPI_File file)
{
    MPI_Datatype vector, tile;

    OK(MPI_Type_vector(blocks, block, ranks * block, MPI_BYTE, &vector));
    OK(MPI_Type_create_resized(vector, 0, (MPI_Aint)blocks * ranks * block, &tile));
    OK(MPI_Type_commit(&tile));
    OK(MPI_File_set_view(file, header + rank * block, MPI_BYTE, tile, "native", MPI_INFO_NULL));
    OK(MPI_Type_free(&tile));
    OK(MPI_Type_free(&vector));
}

int main(int argc, char **argv)
{
    OK(MPI_Init(&argc, &argv));
    EXPECT(argc == 6);
    OK(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
    OK(MPI_Comm_size(MPI_COMM_WORLD, &ranks));
    header = number(argv[2]), block = number(argv[3]), blocks = number(argv[4]);
    int size = block * blocks;
    unsigned char *bytes = malloc((size_t)size);
    EXPECT(bytes);
    fill(bytes, 0);
    long before = peak_kib();

    MPI_File file = create_file(MPI_COMM_WORLD, argv[1]);
    for (int i = 0; rank == 0 && i < header; i++)
        OK(MPI_File_write(file, &(unsigned char){i % PERIOD}, 1, MPI_BYTE, MPI_STATUS_IGNORE));
    set_view(file);
    for (int call = 0; call < number(argv[5]); call++) {
        fill(bytes, call);
        OK(MPI_File_write_all(file, bytes, size, MPI_BYTE, MPI_STATUS_IGNORE));
    }
    OK(MPI_File_read_at_all(file, 0, bytes, size, MPI_BYTE, MPI_STATUS_IGNORE));
    EXPECT(bytes[size - 1] == (header + ((blocks - 1L) * ranks + rank + 1) * block - 1) % PERIOD);
    OK(MPI_File_close(&file));

    long growth = peak_kib() - before, most;
    OK(MPI_Reduce(&growth, &most, 1, MPI_LONG, MPI_MAX, 0, MPI_COMM_WORLD));
    if (rank == 0)
        printf("%ld\n", most);
    free(bytes);
    return MPI_Finalize();
}
