/* The command line of mpi-app-bench. */
#ifndef BENCH_APP_OPTIONS_H
#define BENCH_APP_OPTIONS_H

#include "benchmarks/common/options.h"

struct options {
    struct common_options common;
    bool *chosen; /* for each row of app_patterns */
    int64_t size, most_calls, most_pieces;
    bool cold;
};

/* Ends the job on bad input, --list, --help and --version. */
void app_options_parse(struct options *options, int argc, char **argv);
void app_options_free(struct options *options);

#endif
