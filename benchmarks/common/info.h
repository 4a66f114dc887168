/* Hints from the command line, in an MPI_Info. */
#ifndef BENCH_INFO_H
#define BENCH_INFO_H

#include "benchmarks/common/job.h"

/* Cuts off the spaces around a text. */
char *trim(char *text);

/* These end the job on bad input, so every rank must call them alike. */
void hints_set(MPI_Info hints, const char *key, const char *value);
void hints_parse(MPI_Info hints, const char *assignment); /* "KEY=VALUE" */

struct hint {
    char key[MPI_MAX_INFO_KEY + 1];
    char value[MPI_MAX_INFO_VAL + 1];
};

bool hints_find(MPI_Info hints, const char *key, char value[MPI_MAX_INFO_VAL + 1]);

/* Fetches the hint with this index, if there are that many. */
bool hints_get(MPI_Info hints, int index, struct hint *hint);

#endif
