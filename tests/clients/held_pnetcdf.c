/*
 * PnetCDF with no sync, in the ways in which it orders one rank's write before another's read or
 * write. Each argument names a scenario, which writes the file NAME, and checks it again after the
 * close. All are right on a stock MPI and a POSIX file system.
 */
#include "support.h"

#include <pnetcdf.h>
#include <stdbool.h>
#include <string.h>

#define NC(call) EXPECT((call) == NC_NOERR)

enum { ROWS = 768, COLUMNS = 4, FIELD = 0 };

static int rank, ranks;

static int value(int row, int column)
{
    return row * COLUMNS + column + 1;
}

static void define_field(int file, MPI_Offset rows)
{
    int dimensions[2], field;

    NC(ncmpi_def_dim(file, "row", rows, &dimensions[0]));
    NC(ncmpi_def_dim(file, "column", COLUMNS, &dimensions[1]));
    NC(ncmpi_def_var(file, "field", NC_INT, 2, dimensions, &field));
    NC(ncmpi_enddef(file));
}

/* The rows go to the ranks in turn. */
static void write_independently(int file)
{
    NC(ncmpi_begin_indep_data(file));
    for (int row = rank; row < ROWS; row += ranks) {
        const MPI_Offset start[] = {row, 0}, count[] = {1, COLUMNS};
        int values[COLUMNS];

        for (int column = 0; column < COLUMNS; column++)
            values[column] = value(row, column);
        NC(ncmpi_put_vara_int(file, FIELD, start, count, values));
    }
    NC(ncmpi_end_indep_data(file));
}

static void check_field(int file, bool is_collective)
{
    static int found[ROWS][COLUMNS];
    MPI_Offset rows;

    NC(ncmpi_inq_dimlen(file, 0, &rows));
    EXPECT(rows == ROWS);
    memset(found, 0, sizeof found);
    NC((is_collective ? ncmpi_get_var_int_all : ncmpi_get_var_int)(file, FIELD, found[0]));
    for (int row = 0; row < ROWS; row++) {
        for (int column = 0; column < COLUMNS; column++)
            EXPECT(found[row][column] == value(row, column));
    }
}

/* The fill values and the reads go through one open of the file, and the rows through another. */
static void filled(int file)
{
    NC(ncmpi_set_fill(file, NC_FILL, &(int){0}));
    define_field(file, ROWS);
    write_independently(file);
    check_field(file, true);
}

/* The header outgrows its room, so each rank moves a share of what all have written. */
static void move_field(int file)
{
    static const char history[5000];
    MPI_Offset before, after;

    NC(ncmpi_inq_varoffset(file, FIELD, &before));
    NC(ncmpi_redef(file));
    NC(ncmpi_put_att_text(file, NC_GLOBAL, "history", sizeof history, history));
    NC(ncmpi__enddef(file, 1 << 16, 4, 0, 4));
    NC(ncmpi_inq_varoffset(file, FIELD, &after));
    EXPECT(after > before);
}

static void moved(int file)
{
    define_field(file, ROWS);
    write_independently(file);
    move_field(file);
}

/* Between the writes and the reads, the ranks only agree on the number of records. */
static void records(int file)
{
    define_field(file, NC_UNLIMITED);
    write_independently(file);
    NC(ncmpi_begin_indep_data(file));
    check_field(file, false);
    NC(ncmpi_end_indep_data(file));
}

/* Rank 0 writes the number of records through one open, and later through the other. */
static void counted(int file)
{
    const MPI_Offset start[] = {rank, 0}, count[] = {1, COLUMNS};

    define_field(file, NC_UNLIMITED);
    NC(ncmpi_put_vara_int_all(file, FIELD, start, count, (int[COLUMNS]){0}));
    write_independently(file);
}

static const struct scenario {
    const char *name;
    void (*write)(int file);
} scenarios[] = {
    {"filled", filled}, {"moved", moved}, {"records", records}, {"counted", counted}, {NULL, NULL},
};

static void play(const char *name)
{
    const struct scenario *scenario = scenarios;
    int file;

    while (scenario->name && strcmp(scenario->name, name) != 0)
        scenario++;
    EXPECT(scenario->name);
    NC(ncmpi_create(MPI_COMM_WORLD, name, NC_CLOBBER, MPI_INFO_NULL, &file));
    scenario->write(file);
    NC(ncmpi_close(file));
    NC(ncmpi_open(MPI_COMM_WORLD, name, NC_NOWRITE, MPI_INFO_NULL, &file));
    check_field(file, true);
    NC(ncmpi_close(file));
    if (rank == 0)
        printf("%s\n", name);
    fflush(stdout);
}

int main(int argc, char **argv)
{
    OK(MPI_Init(&argc, &argv));
    OK(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
    OK(MPI_Comm_size(MPI_COMM_WORLD, &ranks));
    for (int i = 1; i < argc; i++)
        play(argv[i]);
    return MPI_Finalize();
}
