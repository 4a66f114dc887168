/* The command line: the options that both programs have, and a parser driven by tables. */
#ifndef BENCH_OPTIONS_H
#define BENCH_OPTIONS_H

#include "benchmarks/common/argument.h"
#include "benchmarks/common/setting.h"

struct common_options {
    char *path;
    bool directions[DIRECTIONS];
    struct setting *settings; /* the first is the baseline */
    int setting_count;
    MPI_Info hints;
    int repeats;
    double min_time;
    bool json;
    bool overwrite;
    bool keep;
};

/* Each program defines this for itself. */
struct options;

struct option_row {
    const char *name;
    const char *placeholder; /* NULL if the option takes no value */
    const char *help;
    void (*apply)(struct options *options, struct argument argument);
};

struct command {
    const char *introduction;
    const struct option_row *rows;
    int row_count;
    /* Takes a run of arguments that are not options. NULL if there may be none. */
    void (*apply_positionals)(struct options *options, const char *const *words, int count);
};

/* Applies the arguments in the order given. Ends the job on bad input, --help and --version. */
void options_parse(const struct command *command, struct options *options,
                   struct common_options *common, int argc, char **argv);
void options_free(struct common_options *common);

void options_add_setting(struct common_options *common, struct setting setting);
void options_set_path(struct common_options *common, const char *path);

#endif
