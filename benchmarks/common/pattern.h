/* A pattern of data blocks and holes. One repetition of it in the file is a tile. */
#ifndef BENCH_PATTERN_H
#define BENCH_PATTERN_H

#include <mpi.h>
#include <stdint.h>

struct pattern {
    char *name;
    int count;
    MPI_Aint *offsets; /* from the start of the tile, rising */
    int *lengths;
    int64_t data; /* useful bytes in a tile */
    int64_t extent;
};

/* These end the job on bad input, so every rank must call them alike. */
struct pattern pattern_from_tuples(const char *text); /* "GAP-SIZE,GAP-SIZE,HOLE" */
struct pattern pattern_from_cell(int64_t data, int64_t hole);

/* An empty pattern with room for the given number of blocks. */
struct pattern pattern_create(const char *name, int capacity);
void pattern_add_block(struct pattern *pattern, int64_t length);
void pattern_add_hole(struct pattern *pattern, int64_t length);
void pattern_free(struct pattern *pattern);

double pattern_fill_level(const struct pattern *pattern);

/* A committed type of one tile, which repeats every `stride` bytes. */
MPI_Datatype pattern_filetype(const struct pattern *pattern, int64_t stride);

#endif
