/*
 * One column of a matrix in a file, with libnct alone.
 *
 *     cc column.c $(pkg-config --cflags --libs nct) && ./a.out
 */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>

#include <nct.h>

enum { ROWS = 1000, COLUMNS = 50, COLUMN = 7 };

int main(void)
{
    static double written[ROWS], read_back[ROWS];
    const nct_tuple row = {.size = sizeof(double), .deltaOffset = (COLUMNS - 1) * sizeof(double)};
    nct_view column = nct_create_view(COLUMN * sizeof(double), 0, NULL, 1, &row, NULL);
    FILE *file = tmpfile();

    if (!column || !file) {
        perror("column");
        return EXIT_FAILURE;
    }
    for (int i = 0; i < ROWS; i++)
        written[i] = i;
    if (nct_write(fileno(file), written, 0, sizeof written, column) < 0 ||
        nct_read(fileno(file), read_back, 0, sizeof read_back, column) < 0) {
        fprintf(stderr, "column: %s\n", nct_last_error());
        return EXIT_FAILURE;
    }
    printf("row %d of column %d holds %g\n", ROWS - 1, COLUMN, read_back[ROWS - 1]);
    nct_destroy_view(column);
    fclose(file);
    return EXIT_SUCCESS;
}
