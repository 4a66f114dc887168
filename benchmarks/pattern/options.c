#define _GNU_SOURCE
#include "benchmarks/pattern/options.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define POSITIONAL_USAGE "COUNT MIB TUPLES PATH METHOD read|write BUFFER"

static const char introduction[] =
    "Usage: mpi-pattern-bench --cell DATA/HOLE [OPTION]...\n"
    "       mpi-pattern-bench --array N,N,... [OPTION]...\n"
    "       mpi-pattern-bench " POSITIONAL_USAGE " [OPTION]...\n"
    "\n"
    "Measures and verifies MPI-IO through strided file views, for several settings side by side.\n"
    "\n"
    "The third form moves COUNT repetitions of the pattern per call, in a file of MIB MiB.\n"
    "METHOD is a value of romio_ds_read and romio_ds_write (enable, disable, automatic), or else\n"
    "of nct_ds_method. BUFFER is the value of ind_rd_buffer_size and ind_wr_buffer_size.\n";

static void add_pattern(struct options *options, struct pattern pattern)
{
    options->patterns = job_grow(options->patterns, options->pattern_count + 1, sizeof pattern);
    options->patterns[options->pattern_count++] = pattern;
}

static void apply_pattern(struct options *options, struct argument argument)
{
    add_pattern(options, pattern_from_tuples(argument.text));
}

static void apply_cell(struct options *options, struct argument argument)
{
    char *copy = job_copy(argument.text);

    for (char *rest = copy; rest;) {
        char *hole = strsep(&rest, ",");
        char *data = strsep(&hole, "/");

        if (!hole)
            job_fail("--cell: '%s' is not of the form DATA/HOLE", data);
        int64_t data_size = argument_size((struct argument){argument.option, data}, 1);
        int64_t hole_size = argument_size((struct argument){argument.option, hole}, 0);
        add_pattern(options, pattern_from_cell(data_size, hole_size));
    }
    free(copy);
}

static _Noreturn void reject_unpaired(void)
{
    job_fail("each --data needs one --hole, and each --hole one --data");
}

static void set_half_of_cell(struct options *options, int64_t *half, int64_t size)
{
    if (*half >= 0)
        reject_unpaired();
    *half = size;
    if (options->data >= 0 && options->hole >= 0) {
        add_pattern(options, pattern_from_cell(options->data, options->hole));
        options->data = options->hole = -1;
    }
}

static void apply_data(struct options *options, struct argument argument)
{
    set_half_of_cell(options, &options->data, argument_size(argument, 1));
}

static void apply_hole(struct options *options, struct argument argument)
{
    set_half_of_cell(options, &options->hole, argument_size(argument, 0));
}

static void apply_offset(struct options *options, struct argument argument)
{
    options->offset_is_hole = strcasecmp(argument.text, "hole") == 0;
    options->offset = options->offset_is_hole ? 0 : argument_size(argument, 0);
}

static void apply_size(struct options *options, struct argument argument)
{
    options->size = argument_size(argument, 1);
}

static void apply_call_size(struct options *options, struct argument argument)
{
    options->call_size = argument_size(argument, 1);
    options->tiles_per_call = 0;
}

static void apply_ranks(struct options *options, struct argument argument)
{
    options->partitioned = argument_choice(argument, "interleaved", "partitioned");
}

static void apply_collective(struct options *options, struct argument argument)
{
    (void)argument;
    options->collective = true;
}

static void apply_cache(struct options *options, struct argument argument)
{
    options->cold = argument_choice(argument, "warm", "cold");
}

static void apply_small_pages(struct options *options, struct argument argument)
{
    (void)argument;
    options->small_pages = true;
}

static void apply_open_to_close(struct options *options, struct argument argument)
{
    (void)argument;
    options->open_to_close = true;
}

static void apply_target(struct options *options, struct argument argument)
{
    options->new_file = argument_choice(argument, "prefilled", "new");
}

static void apply_sync(struct options *options, struct argument argument)
{
    (void)argument;
    options->sync = true;
}

static void apply_deadline(struct options *options, struct argument argument)
{
    options->deadline = argument_time(argument);
}

static void apply_fit_calls(struct options *options, struct argument argument)
{
    (void)argument;
    options->fit_calls = true;
}

static void apply_lean(struct options *options, struct argument argument)
{
    (void)argument;
    options->lean = true;
}

static void apply_array(struct options *options, struct argument argument)
{
    array_parse_sizes(&options->array, argument);
}

static void apply_item(struct options *options, struct argument argument)
{
    options->array.item = argument_count(argument, 1, 1 << 20);
}

static void apply_steps(struct options *options, struct argument argument)
{
    options->array.sizes[0] = (int)argument_count(argument, 1, INT_MAX);
}

static void apply_slice(struct options *options, struct argument argument)
{
    options->slices = job_grow(options->slices, options->slice_count + 1, sizeof *options->slices);
    options->slices[options->slice_count++] = argument.text;
}

static const struct option_row rows[] = {
    {"cell", "DATA/HOLE,...", "patterns of one block and one hole; repeatable", apply_cell},
    {"data", "SIZE", "with --hole, the same as --cell", apply_data},
    {"hole", "SIZE", "with --data, the same as --cell", apply_hole},
    {"pattern", "TUPLES", "a pattern as GAP-SIZE,GAP-SIZE,...[,HOLE]; repeatable", apply_pattern},
    {"offset", "SIZE", "where the pattern starts, or 'hole' for its last hole's size (0)",
     apply_offset},
    {"size", "SIZE", "the span that all ranks cover together, holes included (256M)", apply_size},
    {"call-size", "SIZE", "useful bytes per call, in whole patterns (30MB)", apply_call_size},
    {"ranks", "ORDER", "interleaved or partitioned (interleaved)", apply_ranks},
    {"collective", NULL, "make collective calls", apply_collective},
    {"cache", "STATE", "warm or cold (warm)", apply_cache},
    {"small-pages", NULL, "cache the file in pages of 4 KiB, as older kernels do",
     apply_small_pages},
    {"open-to-close", NULL, "a sample is one pass, with its open, view and close",
     apply_open_to_close},
    {"target", "STATE", "writes go to a prefilled or a new file (prefilled)", apply_target},
    {"sync", NULL, "end each pass of writes with a timed MPI_File_sync", apply_sync},
    {"deadline", "TIME", "stop a sample between calls after this much I/O time", apply_deadline},
    {"fit-calls", NULL, "shrink the calls of a setting that would pass the deadline",
     apply_fit_calls},
    {"lean", NULL, "between samples of writes, skip the flush and check less", apply_lean},
    {"array", "N,N,...", "in place of patterns, an array that each setting writes itself",
     apply_array},
    {"item", "BYTES", "of one element of the array (8)", apply_item},
    {"steps", "N", "how often the array repeats; each is written in one call (1)", apply_steps},
    {"slice", "SLICE", "to read: planes, subvolume, series, or as :,7,0:64; repeatable",
     apply_slice},
};

static struct setting setting_for_method(const char *method)
{
    static const char *const romio_values[] = {"enable", "disable", "automatic"};
    struct setting setting = setting_create(method);

    for (int i = 0; i < LENGTH(romio_values); i++) {
        if (strcasecmp(method, romio_values[i]) == 0) {
            hints_set(setting.hints, "romio_ds_read", romio_values[i]);
            hints_set(setting.hints, "romio_ds_write", romio_values[i]);
            return setting;
        }
    }
    hints_set(setting.hints, "nct_ds_method", method);
    return setting;
}

/* ROMIO reads these hints as plain ints, and hangs on 0. */
static void set_buffer_size(const struct setting *setting, const char *text)
{
    int64_t size = argument_size((struct argument){"BUFFER", text}, 1);
    char digits[24];

    if (size > INT_MAX)
        job_fail("BUFFER: '%s' is not less than 2 GiB", text);
    snprintf(digits, sizeof digits, "%" PRId64, size);
    hints_set(setting->hints, "ind_rd_buffer_size", digits);
    hints_set(setting->hints, "ind_wr_buffer_size", digits);
}

static void apply_positionals(struct options *options, const char *const *words, int count)
{
    struct common_options *common = &options->common;

    if (count != 7)
        job_fail("expected the 7 arguments " POSITIONAL_USAGE ", but got %d, starting with '%s'",
                 count, words[0]);
    options->tiles_per_call = argument_count((struct argument){"COUNT", words[0]}, 1, INT_MAX);
    options->size = argument_count((struct argument){"MIB", words[1]}, 1, INT64_MAX >> 20) << 20;
    add_pattern(options, pattern_from_tuples(words[2]));
    options_set_path(common, words[3]);
    struct setting setting = setting_for_method(words[4]);
    bool writes = argument_choice((struct argument){"direction", words[5]}, "read", "write");
    common->directions[writes ? DIRECTION_WRITE : DIRECTION_READ] = true;
    set_buffer_size(&setting, words[6]);
    options_add_setting(common, setting);
}

int64_t pattern_offset(const struct options *options, const struct pattern *pattern)
{
    int last = pattern->count - 1;

    if (!options->offset_is_hole)
        return options->offset;
    return pattern->extent - pattern->offsets[last] - pattern->lengths[last];
}

static int64_t largest_offset(const struct options *options)
{
    int64_t largest = 0;

    for (int i = 0; i < options->pattern_count; i++)
        largest = max64(largest, pattern_offset(options, &options->patterns[i]));
    return largest;
}

static void check_combination(const struct options *options)
{
    if (options->data >= 0 || options->hole >= 0)
        reject_unpaired();
    if (options->array.dimensions ? options->pattern_count : options->slice_count)
        job_fail("--slice needs --array, and --array takes no other pattern");
    if (options->pattern_count == 0 && options->array.dimensions == 0)
        job_fail("no pattern given; try --cell 64/4096, or see --help");
    if (options->fit_calls && options->deadline <= 0)
        job_fail("--fit-calls needs --deadline");
    if (options->small_pages && (options->cold || options->new_file))
        job_fail("--small-pages needs a warm cache and a prefilled file");
    if (options->size > INT64_MAX - largest_offset(options))
        job_fail("--offset and --size add up to more than any file holds");
    if ((options->new_file || options->sync) && !options->common.directions[DIRECTION_WRITE])
        job_fail("%s needs --write", options->sync ? "--sync" : "--target new");
}

void pattern_options_parse(struct options *options, int argc, char **argv)
{
    static const struct command command = {introduction, rows, LENGTH(rows), apply_positionals};

    *options = (struct options){.size = 256 << 20,
                                .call_size = 30000000,
                                .data = -1,
                                .hole = -1,
                                .array = {.item = 8, .sizes = {1}}};
    options_parse(&command, options, &options->common, argc, argv);
    check_combination(options);
    options->file_size = largest_offset(options) + options->size;
}

void pattern_options_free(struct options *options)
{
    for (int i = 0; i < options->pattern_count; i++)
        pattern_free(&options->patterns[i]);
    free(options->patterns);
    free(options->slices);
    options_free(&options->common);
}
