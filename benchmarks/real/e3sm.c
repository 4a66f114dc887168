/*
 * A PnetCDF program with the pattern of E3SM's atmosphere: hundreds of variables, of which each
 * rank holds irregular pieces. It posts a nonblocking varn call for each variable, and flushes all
 * in one collective call. benchmarks/programs runs it.
 *
 * `write` prints the seconds from the creation to the close. `check` reads all values back.
 */
#include <mpi.h>
#include <pnetcdf.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "benchmarks/common/content.h"

enum { VARIABLES = 400, MOST_MEBIBYTES = 4096 };

/* Floats in a piece, which make 8.6 bytes on average. */
static const int lengths[] = {1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 4, 5, 5};

/* A rank's pieces of every variable. Its starts and counts point into `numbers`. */
struct share {
    int pieces;
    MPI_Offset floats, *numbers, **starts, **counts;
};

static _Noreturn void stop(const char *message)
{
    fprintf(stderr, "e3sm: %s\n", message);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    abort();
}

static void require(int status)
{
    if (status != NC_NOERR)
        stop(ncmpi_strerror(status));
}

static void *allocate(MPI_Offset count, size_t size)
{
    void *memory = calloc((size_t)count + 1, size);

    if (!memory)
        stop("out of memory");
    return memory;
}

/* A whole number that a float holds exactly, and never zero. */
static float value_at(int variable, MPI_Offset column)
{
    return (float)((column * VARIABLES + variable) % ((1 << 24) - 1) + 1);
}

/* Each piece goes to any rank but its neighbour's. */
static struct share deal(MPI_Offset columns, int rank, int ranks)
{
    struct share share = {.numbers = allocate(2 * columns, sizeof(MPI_Offset)),
                          .starts = allocate(columns, sizeof(MPI_Offset *)),
                          .counts = allocate(columns, sizeof(MPI_Offset *))};
    uint64_t others = ranks > 1 ? (uint64_t)ranks - 1 : 1;
    int owner = 0;

    for (MPI_Offset at = 0, length; at < columns; at += length) {
        uint64_t luck = content_hash((uint64_t)at);

        length = lengths[luck % (sizeof lengths / sizeof *lengths)];
        length = length < columns - at ? length : columns - at;
        owner = (owner + 1 + (int)((luck >> 32) % others)) % ranks;
        if (owner != rank)
            continue;
        MPI_Offset *pair = share.numbers + 2 * share.pieces;
        pair[0] = at;
        pair[1] = length;
        share.starts[share.pieces] = &pair[0];
        share.counts[share.pieces++] = &pair[1];
        share.floats += length;
    }
    return share;
}

static float *values_of(const struct share *share)
{
    float *values = allocate(VARIABLES * share->floats, sizeof *values), *next = values;

    for (int variable = 0; variable < VARIABLES; variable++) {
        for (int piece = 0; piece < share->pieces; piece++) {
            for (MPI_Offset i = 0; i < *share->counts[piece]; i++)
                *next++ = value_at(variable, *share->starts[piece] + i);
        }
    }
    return values;
}

/* The variables get the ids 0, 1 and so on. */
static int create(const char *path, MPI_Offset columns)
{
    int file, dimension, id;
    char name[32];

    require(ncmpi_create(MPI_COMM_WORLD, path, NC_64BIT_DATA, MPI_INFO_NULL, &file));
    require(ncmpi_def_dim(file, "ncol", columns, &dimension));
    for (int variable = 0; variable < VARIABLES; variable++) {
        snprintf(name, sizeof name, "field%d", variable);
        require(ncmpi_def_var(file, name, NC_FLOAT, 1, &dimension, &id));
    }
    require(ncmpi_enddef(file));
    return file;
}

static void write_file(const char *path, MPI_Offset columns)
{
    int rank, ranks;

    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    struct share share = deal(columns, rank, ranks);
    float *values = values_of(&share);

    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    int file = create(path, columns);
    for (int variable = 0; variable < VARIABLES; variable++)
        require(ncmpi_iput_varn_float(file, variable, share.pieces, share.starts, share.counts,
                                      values + variable * share.floats, NULL));
    require(ncmpi_wait_all(file, NC_REQ_ALL, NULL, NULL));
    require(ncmpi_close(file));
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        printf("io %.6f\n", MPI_Wtime() - start);

    free(values);
    free(share.numbers);
    free(share.starts);
    free(share.counts);
}

static void check_file(const char *path, MPI_Offset columns)
{
    float *values = allocate(columns, sizeof *values);
    int file;

    require(ncmpi_open(MPI_COMM_WORLD, path, NC_NOWRITE, MPI_INFO_NULL, &file));
    for (int variable = 0; variable < VARIABLES; variable++) {
        require(ncmpi_get_vara_float_all(file, variable, (MPI_Offset[]){0}, &columns, values));
        for (MPI_Offset column = 0; column < columns; column++) {
            if (values[column] != value_at(variable, column))
                stop("the file holds wrong values");
        }
    }
    require(ncmpi_close(file));
    free(values);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    long mebibytes = argc == 4 ? strtol(argv[3], NULL, 10) : 0;

    if (mebibytes < 1 || mebibytes > MOST_MEBIBYTES)
        stop("usage: e3sm write|check FILE MEBIBYTES, of 1 to 4096");
    MPI_Offset columns = (mebibytes << 20) / VARIABLES / (MPI_Offset)sizeof(float);
    if (strcmp(argv[1], "write") == 0)
        write_file(argv[2], columns);
    else if (strcmp(argv[1], "check") == 0)
        check_file(argv[2], columns);
    else
        stop("the first argument is neither 'write' nor 'check'");
    MPI_Finalize();
    return EXIT_SUCCESS;
}
