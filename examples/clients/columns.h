/*
 * The job that the clients share. A file holds a 2-D array of doubles, and each rank has a band of
 * its rows. A rank fills its band in one piece, then rewrites every STEP-th column, and reads those
 * columns back. Cell number n holds -n after the fill, and n after the rewrite.
 */
#ifndef NCT_EXAMPLES_COLUMNS_H
#define NCT_EXAMPLES_COLUMNS_H

#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

struct job {
    const char *path;
    long rows, columns, step;
    long first_row, own_rows, picked_columns;
    double *band, *picked, *read_back;
};

static inline void require(bool condition, const char *complaint)
{
    if (!condition) {
        fprintf(stderr, "%s\n", complaint);
        MPI_Abort(MPI_COMM_WORLD, 1);
        exit(1);
    }
}

static inline long parse_size(const char *text)
{
    char *end;
    long size = strtol(text, &end, 10);

    require(!*end && size > 0 && size <= 1L << 28, "a size must be from 1 to 2^28");
    return size;
}

/* The numbers of the band's cells in every step-th column, times a factor. */
static inline double *number_cells(const struct job *job, long step, double factor)
{
    double *cells = calloc(job->own_rows * ((job->columns - 1) / step + 1), sizeof *cells);
    double *next = cells;

    require(cells != NULL, "out of memory");
    for (long row = job->first_row; row < job->first_row + job->own_rows; row++) {
        for (long column = 0; column < job->columns; column += step)
            *next++ = factor * (double)(row * job->columns + column + 1);
    }
    return cells;
}

static inline struct job start_job(int argc, char **argv)
{
    int rank, ranks;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    require(argc == 5, "arguments: FILE ROWS COLUMNS STEP");

    struct job job = {.path = argv[1],
                      .rows = parse_size(argv[2]),
                      .columns = parse_size(argv[3]),
                      .step = parse_size(argv[4])};
    require(job.rows >= ranks, "each rank needs a row");
    job.first_row = job.rows * rank / ranks;
    job.own_rows = job.rows * (rank + 1) / ranks - job.first_row;
    job.picked_columns = (job.columns - 1) / job.step + 1;
    job.band = number_cells(&job, 1, -1);
    job.picked = number_cells(&job, job.step, 1);
    job.read_back = number_cells(&job, job.step, 0);
    return job;
}

/* Collective, so that a difference of two is the time of the slowest rank. */
static inline double now(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime();
}

static inline void finish_job(struct job *job, double write_seconds, double read_seconds)
{
    for (long i = 0; i < job->own_rows * job->picked_columns; i++)
        require(job->read_back[i] == job->picked[i], "the data read is not the data written");
    if (job->first_row == 0)
        printf("write %.6f s\nread %.6f s\n", write_seconds, read_seconds);
    free(job->band);
    free(job->picked);
    free(job->read_back);
    MPI_Finalize();
}

#endif
