/*
 * Writes the ints FIRST, FIRST + 1 and so on to FILE, the ranks' blocks in turn.
 *
 *     checkpoint FILE FIRST [WORD...]
 *
 * With `truncate` it first empties the file, with `strided` it writes through a view, and with
 * `die` it syncs and ends with the file open.
 */
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "support.h"

enum { INTS = 100000 };

static bool has_word(char **words, const char *word)
{
    while (*words && strcmp(*words, word) != 0)
        words++;
    return *words;
}

int main(int argc, char **argv)
{
    static int values[INTS];
    int rank, ranks;

    OK(MPI_Init(&argc, &argv));
    EXPECT(argc >= 3);
    OK(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
    OK(MPI_Comm_size(MPI_COMM_WORLD, &ranks));
    const bool strided = has_word(argv + 3, "strided");
    const int start = strided ? rank : rank * INTS, step = strided ? ranks : 1;
    for (int i = 0; i < INTS; i++)
        values[i] = (int)strtol(argv[2], NULL, 10) + start + i * step;

    MPI_File file = create_file(MPI_COMM_WORLD, argv[1]);
    if (has_word(argv + 3, "truncate"))
        OK(MPI_File_set_size(file, 0));
    view_ints(file, start, step);
    OK(MPI_File_write(file, values, INTS, MPI_INT, MPI_STATUS_IGNORE));
    if (has_word(argv + 3, "die")) {
        OK(MPI_File_sync(file));
        OK(MPI_Barrier(MPI_COMM_WORLD));
        _exit(0);
    }
    OK(MPI_File_close(&file));
    return MPI_Finalize();
}
