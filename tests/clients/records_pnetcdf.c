/*
 * A history file as a climate model writes it: many small variables and a large one for each step.
 * With "grow", it then adds a variable, which makes PnetCDF move the others. With "history", it
 * reads the steps of one small variable.
 */
#include "support.h"

#include <pnetcdf.h>
#include <string.h>

#define NC(call) EXPECT((call) == NC_NOERR)

enum { STEPS = 70, SMALL = 12, ROWS = 60, COLUMNS = 75, LEVELS = 9 };

static int file, rank;

static void define(void)
{
    int time, row, column, level, id;
    char name[16];

    NC(ncmpi_def_dim(file, "time", NC_UNLIMITED, &time));
    NC(ncmpi_def_dim(file, "row", ROWS, &row));
    NC(ncmpi_def_dim(file, "column", COLUMNS, &column));
    NC(ncmpi_def_dim(file, "level", LEVELS, &level));
    NC(ncmpi_put_att_text(file, NC_GLOBAL, "title", 7, "history"));
    for (int i = 0; i < SMALL; i++) {
        snprintf(name, sizeof name, "v%d", i);
        NC(ncmpi_def_var(file, name, i % 2 ? NC_SHORT : NC_FLOAT, 2, (int[]){time, level}, &id));
        NC(ncmpi_put_att_int(file, id, "number", NC_INT, 1, &i));
    }
    NC(ncmpi_def_var(file, "surface", NC_DOUBLE, 3, (int[]){time, row, column}, &id));
    NC(ncmpi_def_var(file, "height", NC_INT, 2, (int[]){row, column}, &id));
    NC(ncmpi_enddef(file));
}

static void write_steps(void)
{
    static int values[ROWS / 2 * COLUMNS];
    const MPI_Offset row = rank * ROWS / 2;

    for (int step = 0; step < STEPS; step++) {
        for (int id = 0; id <= SMALL; id++) {
            for (int i = 0; i < ROWS / 2 * COLUMNS; i++)
                values[i] =
                    id < SMALL ? 100 * step + 10 * id + i : step * 10000 + (int)row * COLUMNS + i;
            NC(ncmpi_put_vara_int_all(
                file, id, (MPI_Offset[]){step, id < SMALL ? 0 : row, 0},
                (MPI_Offset[]){1, id < SMALL ? LEVELS * (rank == id % 2) : ROWS / 2, COLUMNS},
                values));
        }
    }
    NC(ncmpi_put_vara_int_all(file, SMALL + 1, (MPI_Offset[]){row, 0},
                              (MPI_Offset[]){ROWS / 2, COLUMNS}, values));
}

int main(int argc, char **argv)
{
    int values[STEPS][LEVELS], id;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const char *mode = argc > 2 ? argv[2] : "";
    if (strcmp(mode, "history") == 0) {
        NC(ncmpi_open(MPI_COMM_WORLD, argv[1], NC_NOWRITE, MPI_INFO_NULL, &file));
        NC(ncmpi_get_var_int_all(file, 4, values[0]));
        for (int i = 0; i < STEPS * LEVELS; i++)
            EXPECT(values[i / LEVELS][i % LEVELS] == i / LEVELS * 100 + 40 + i % LEVELS);
    } else {
        NC(ncmpi_create(MPI_COMM_WORLD, argv[1], NC_64BIT_OFFSET, MPI_INFO_NULL, &file));
        define();
        write_steps();
    }
    if (strcmp(mode, "grow") == 0) {
        NC(ncmpi_redef(file));
        NC(ncmpi_def_var(file, "late", NC_INT, 2, (int[]){1, 2}, &id));
        NC(ncmpi_def_var_fill(file, id, 0, NULL));
        NC(ncmpi_enddef(file));
    }
    NC(ncmpi_close(file));
    MPI_Finalize();
    return 0;
}
