/* A setting is one contender: a name, and the hints with which it opens the file. */
#ifndef BENCH_SETTING_H
#define BENCH_SETTING_H

#include "benchmarks/common/info.h"

enum { SETTING_NAME_MAX = 24 };

enum direction { DIRECTION_READ, DIRECTION_WRITE, DIRECTIONS };

struct setting {
    char name[SETTING_NAME_MAX + 1];
    MPI_Info hints;
};

/* How a setting fared in one measurement. */
struct outcome {
    struct problem problem;
    bool opened;
    bool served_by_nct;
    double seconds; /* that this rank has spent to open, set the view and close */
};

const char *direction_name(enum direction direction);

/* These end the job on bad input, so every rank must call them alike. */
struct setting setting_create(const char *name);
struct setting setting_parse(const char *text); /* "NAME:KEY=VALUE,KEY=VALUE" */

/* Adds those of the common hints that the setting does not have itself. */
void setting_inherit(struct setting *setting, MPI_Info common);

bool setting_asks_for_nct(const struct setting *setting);
bool setting_asks_for_striping(const struct setting *setting);
bool setting_asks_for_container(const struct setting *setting);

/* Collective: opens a file with the setting's hints. Returns MPI_FILE_NULL if that fails. */
MPI_File setting_open_path(const struct setting *setting, const char *path, int mode,
                           struct outcome *outcome);

/* Collective: opens the data file and sets its view. Returns MPI_FILE_NULL if either fails. */
MPI_File setting_open(const struct setting *setting, enum direction direction, int64_t displacement,
                      MPI_Datatype filetype, struct outcome *outcome);

/* Collective: closes the file and agrees on the outcome. */
void setting_close(MPI_File *file, struct outcome *outcome);

/* Folds the outcome of one sample into that of its measurement. */
void outcome_merge(struct outcome *total, const struct outcome *sample);

#endif
