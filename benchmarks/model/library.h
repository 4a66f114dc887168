/* A model's output of three variables, through the library that the program is linked with. */
#ifndef NCT_BENCHMARKS_MODEL_LIBRARY_H
#define NCT_BENCHMARKS_MODEL_LIBRARY_H

#include <mpi.h>
#include <stdbool.h>

enum { AXES = 3, VARIABLES = 3 };

struct variable {
    const char *name;
    bool is_double; /* else float */
    MPI_Offset sizes[AXES];
};

struct block {
    MPI_Offset start[AXES], count[AXES];
};

/* All are collective, and end the job after an error. */
void library_create(const char *path, const struct variable *variables);
void library_open(const char *path);
void library_move(const struct variable *variable, struct block block, bool writes, void *items);
void library_sync(void);
void library_close(void);

void require(bool condition, const char *cause);

#endif
