/* One independent and one collective call each way, on the file that interleaved.py describes. */
#include <string.h>

#include "support.h"

enum { COUNT = 1000 };

int main(int argc, char **argv)
{
    static int written[2 * COUNT], read_back[2 * COUNT];
    int rank;

    OK(MPI_Init(&argc, &argv));
    OK(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
    for (int i = 0; i < 2 * COUNT; i++)
        written[i] = 3 * i + rank + 1;

    MPI_File file = create_file(MPI_COMM_WORLD, argv[1]);
    view_ints(file, rank, 3);
    OK(MPI_File_write_at(file, COUNT, written + COUNT, COUNT, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_write_all(file, written, COUNT, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_sync(file));
    OK(MPI_File_read(file, read_back + COUNT, COUNT, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_read_at_all(file, 0, read_back, COUNT, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_close(&file));

    EXPECT(memcmp(written, read_back, sizeof written) == 0);
    return MPI_Finalize();
}
