#define _GNU_SOURCE
#include "benchmarks/common/options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_REPEATS = 100000,
    POSITIONAL = 1, /* getopt's code for an argument that is no option */
};

void options_add_setting(struct common_options *common, struct setting setting)
{
    for (int i = 0; i < common->setting_count; i++) {
        if (strcmp(common->settings[i].name, setting.name) == 0)
            job_fail("two settings are named '%s'", setting.name);
    }
    common->settings = job_grow(common->settings, common->setting_count + 1, sizeof setting);
    common->settings[common->setting_count++] = setting;
}

void options_set_path(struct common_options *common, const char *path)
{
    free(common->path);
    common->path = job_copy(path);
}

enum common_row {
    ROW_READ,
    ROW_WRITE,
    ROW_SETTING,
    ROW_HINT,
    ROW_REPEATS,
    ROW_MIN_TIME,
    ROW_FILE,
    ROW_OVERWRITE,
    ROW_KEEP,
    ROW_JSON,
    ROW_HELP,
    ROW_VERSION,
    COMMON_ROWS
};

static const struct option_row common_rows[COMMON_ROWS] = {
    [ROW_READ] = {"read", NULL, "measure reads (the default)", NULL},
    [ROW_WRITE] = {"write", NULL, "measure writes; may be given with --read", NULL},
    [ROW_SETTING] = {"setting", "NAME:KEY=VALUE,...",
                     "a contender and its hints; repeatable, the first is the baseline", NULL},
    [ROW_HINT] = {"hint", "KEY=VALUE", "a hint for every setting; repeatable", NULL},
    [ROW_REPEATS] = {"repeats", "N", "timed samples of each setting (5)", NULL},
    [ROW_MIN_TIME] = {"min-time", "TIME", "the least I/O time of a warm sample (50ms)", NULL},
    [ROW_FILE] = {"file", "PATH", "the data file (a new one in the current directory)", NULL},
    [ROW_OVERWRITE] = {"overwrite", NULL, "destroy the file even if it holds other data", NULL},
    [ROW_KEEP] = {"keep", NULL, "leave the file in place at the end", NULL},
    [ROW_JSON] = {"json", NULL, "print JSON with all samples, instead of tables", NULL},
    [ROW_HELP] = {"help", NULL, "print this help", NULL},
    [ROW_VERSION] = {"version", NULL, "print the version", NULL},
};

/* Rows are numbered with the command's own first. */
static const struct option_row *row_at(const struct command *command, int index)
{
    return index < command->row_count ? &command->rows[index]
                                      : &common_rows[index - command->row_count];
}

static void print_help(const struct command *command)
{
    printf("%s\nOptions, with their defaults:\n", command->introduction);
    for (int i = 0; i < command->row_count + COMMON_ROWS; i++) {
        const struct option_row *row = row_at(command, i);
        char usage[64];

        snprintf(usage, sizeof usage, "--%s %s", row->name,
                 row->placeholder ? row->placeholder : "");
        printf("  %-29s %s\n", usage, row->help);
    }
    puts("\nK, M, G and KiB, MiB, GiB are powers of 1024; kB, MB, GB are powers of 1000.\n"
         "Exit status: 0 all verified; 1 a setting failed or gave wrong bytes; 2 could not run.");
}

static void apply_common(const struct command *command, struct common_options *common,
                         enum common_row row, struct argument argument)
{
    switch (row) {
    case ROW_READ:
        common->directions[DIRECTION_READ] = true;
        break;
    case ROW_WRITE:
        common->directions[DIRECTION_WRITE] = true;
        break;
    case ROW_SETTING:
        options_add_setting(common, setting_parse(argument.text));
        break;
    case ROW_HINT:
        hints_parse(common->hints, argument.text);
        break;
    case ROW_REPEATS:
        common->repeats = (int)argument_count(argument, 1, MOST_REPEATS);
        break;
    case ROW_MIN_TIME:
        common->min_time = argument_time(argument);
        break;
    case ROW_FILE:
        options_set_path(common, argument.text);
        break;
    case ROW_OVERWRITE:
        common->overwrite = true;
        break;
    case ROW_KEEP:
        common->keep = true;
        break;
    case ROW_JSON:
        common->json = true;
        break;
    case ROW_VERSION:
        if (job.rank == 0)
            printf("%s %s\n", job.program, PACKAGE_VERSION);
        job_exit(EXIT_SUCCESS);
    default:
        if (job.rank == 0)
            print_help(command);
        job_exit(EXIT_SUCCESS);
    }
}

static void apply_row(const struct command *command, struct options *options,
                      struct common_options *common, int index)
{
    const struct option_row *row = row_at(command, index);
    char option[32];

    snprintf(option, sizeof option, "--%s", row->name);
    struct argument argument = {option, optarg};
    if (index < command->row_count)
        row->apply(options, argument);
    else
        apply_common(command, common, index - command->row_count, argument);
}

/* Takes the arguments from `first` up to the next long option, and returns where they end. */
static int apply_positionals(const struct command *command, struct options *options, int argc,
                             char **argv, int first)
{
    int end = first + 1;

    if (!command->apply_positionals)
        job_fail("unexpected argument '%s'; see --help", argv[first]);
    while (end < argc && strncmp(argv[end], "--", 2) != 0)
        end++;
    command->apply_positionals(options, (const char *const *)argv + first, end - first);
    return end;
}

static struct option *getopt_table(const struct command *command)
{
    int count = command->row_count + COMMON_ROWS;
    struct option *table = job_alloc(count + 1, sizeof *table);

    for (int i = 0; i < count; i++) {
        const struct option_row *row = row_at(command, i);
        int value = row->placeholder ? required_argument : no_argument;

        table[i] = (struct option){row->name, value, NULL, FIRST_OPTION + i};
    }
    return table;
}

/* The process id keeps runs in one directory out of each other's file. */
static void set_default_path(struct common_options *common)
{
    char path[64];

    snprintf(path, sizeof path, "%s.%ld.dat", job.program, (long)getpid());
    MPI_Bcast(path, sizeof path, MPI_CHAR, 0, MPI_COMM_WORLD);
    options_set_path(common, path);
}

static void complete(struct common_options *common)
{
    if (!common->path)
        set_default_path(common);
    if (!common->directions[DIRECTION_WRITE])
        common->directions[DIRECTION_READ] = true;
    if (common->setting_count == 0)
        options_add_setting(common, setting_create("default"));
    for (int i = 0; i < common->setting_count; i++)
        setting_inherit(&common->settings[i], common->hints);
}

void options_parse(const struct command *command, struct options *options,
                   struct common_options *common, int argc, char **argv)
{
    struct option *table = getopt_table(command);

    *common = (struct common_options){.repeats = 5, .min_time = 0.05};
    MPI_Info_create(&common->hints);
    /* "-" keeps the arguments in order, and ":" keeps every rank's getopt from complaining. */
    for (int at = optind, code; (code = getopt_long(argc, argv, "-:h", table, NULL)) != -1;
         at = optind) {
        if (code >= FIRST_OPTION)
            apply_row(command, options, common, code - FIRST_OPTION);
        else if (code == 'h')
            apply_row(command, options, common, command->row_count + ROW_HELP);
        else if (code == POSITIONAL)
            optind = apply_positionals(command, options, argc, argv, at);
        else
            argument_reject(code, argv[at]);
    }
    free(table);
    while (optind < argc)
        optind = apply_positionals(command, options, argc, argv, optind);
    complete(common);
}

void options_free(struct common_options *common)
{
    for (int i = 0; i < common->setting_count; i++)
        MPI_Info_free(&common->settings[i].hints);
    MPI_Info_free(&common->hints);
    free(common->settings);
    free(common->path);
}
