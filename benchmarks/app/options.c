/* Reads the options that mpi-app-bench has beyond the common ones. */
#define _GNU_SOURCE
#include "benchmarks/app/options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "benchmarks/app/patterns.h"

enum { LARGEST_SIZE = 2000 << 20 }; /* a call must fit an int count */

static const char introduction[] =
    "Usage: mpiexec -n N mpi-app-bench [OPTION]...\n"
    "\n"
    "Times the I/O patterns of real programs from the open to the close, and checks every byte.\n"
    "A sample is one pass, whatever --min-time says. Each rank may have its own --file, if all\n"
    "are paths of one file.\n";

static const char *group_of(const struct app_pattern *pattern)
{
    return pattern->collective ? "collective" : "independent";
}

static void choose(struct options *options, const char *name)
{
    bool found = false;

    if (!options->chosen)
        options->chosen = job_alloc(app_pattern_count, sizeof *options->chosen);
    for (int i = 0; i < app_pattern_count; i++) {
        if (strcmp(name, app_patterns[i].name) == 0 ||
            strcmp(name, group_of(&app_patterns[i])) == 0)
            found = options->chosen[i] = true;
    }
    if (!found)
        job_fail("--pattern: there is no pattern '%s'; see --list", name);
}

static void apply_pattern(struct options *options, struct argument argument)
{
    char *copy = job_copy(argument.text);

    for (char *rest = copy; rest;)
        choose(options, trim(strsep(&rest, ",")));
    free(copy);
}

static void apply_list(struct options *options, struct argument argument)
{
    (void)options;
    (void)argument;
    for (int i = 0; job.rank == 0 && i < app_pattern_count; i++)
        printf("%-13s %-12s %s\n", app_patterns[i].name, group_of(&app_patterns[i]),
               app_patterns[i].summary);
    job_exit(EXIT_SUCCESS);
}

static void apply_size(struct options *options, struct argument argument)
{
    options->size = argument_size(argument, 1);
    if (options->size > LARGEST_SIZE)
        job_fail("%s: '%s' is more than %dM", argument.option, argument.text, LARGEST_SIZE >> 20);
}

static void apply_most_calls(struct options *options, struct argument argument)
{
    options->most_calls = argument_count(argument, 1, INT32_MAX);
}

static void apply_most_pieces(struct options *options, struct argument argument)
{
    options->most_pieces = argument_count(argument, 1, INT32_MAX);
}

static void apply_cache(struct options *options, struct argument argument)
{
    options->cold = argument_choice(argument, "warm", "cold");
}

static const struct option_row rows[] = {
    {"pattern", "NAME,...", "patterns, 'collective' or 'independent'; repeatable (all)",
     apply_pattern},
    {"list", NULL, "print the patterns", apply_list},
    {"size", "SIZE", "of the file, for all ranks together (64M)", apply_size},
    {"most-calls", "N", "of a rank in a pass; small calls stop short of the size (32768)",
     apply_most_calls},
    {"most-pieces", "N", "of a rank in the file; a pattern with more shrinks (no limit)",
     apply_most_pieces},
    {"cache", "warm|cold", "the page cache before a pass of reads (warm)", apply_cache},
};

void app_options_parse(struct options *options, int argc, char **argv)
{
    static const struct command command = {introduction, rows, LENGTH(rows), NULL};

    *options = (struct options){.size = 64 << 20, .most_calls = 32768, .most_pieces = INT32_MAX};
    options_parse(&command, options, &options->common, argc, argv);
    for (int i = 0; i < options->common.setting_count; i++) {
        if (setting_asks_for_container(&options->common.settings[i]))
            job_fail("only a plain file can be checked; for containers, use mpi-layout-bench");
    }
    if (options->chosen)
        return;
    choose(options, "collective");
    choose(options, "independent");
}

void app_options_free(struct options *options)
{
    free(options->chosen);
    options_free(&options->common);
}
