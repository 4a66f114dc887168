/* mpi-view-bench: what a view costs in time per call and in memory. See docs/benchmark.md. */
#include <stdlib.h>

#include "benchmarks/common/datafile.h"
#include "benchmarks/view/view.h"

enum {
    MOST_BLOCKS = 100000000,
    LARGEST_SIZE = 1000 << 20, /* two huge blocks must fit an int count */
};

static const char introduction[] =
    "Usage: mpi-view-bench [OPTION]...\n"
    "\n"
    "Measures, on one rank and for several settings side by side, how the time of a small MPI-IO\n"
    "call grows with the blocks in the view, and how much memory a large call takes.\n";

static void apply_seek(struct options *options, struct argument argument)
{
    (void)argument;
    options->seek = true;
}

static void apply_memory(struct options *options, struct argument argument)
{
    (void)argument;
    options->memory = true;
}

static void apply_blocks(struct options *options, struct argument argument)
{
    options->blocks = (int)argument_count(argument, SMALL_VIEW_BLOCKS, MOST_BLOCKS);
    if (options->blocks % SMALL_VIEW_BLOCKS != 0)
        job_fail("--blocks: '%s' is not a multiple of %d", argument.text, SMALL_VIEW_BLOCKS);
}

static int64_t large_size(struct argument argument)
{
    int64_t size = argument_size(argument, SMALL_CALL_BYTES);

    if (size > LARGEST_SIZE)
        job_fail("%s: '%s' is more than %dM", argument.option, argument.text, LARGEST_SIZE >> 20);
    return size;
}

static void apply_call_size(struct options *options, struct argument argument)
{
    options->call_size = large_size(argument);
}

static void apply_huge_block(struct options *options, struct argument argument)
{
    options->huge_block = large_size(argument);
}

static const struct option_row rows[] = {
    {"seek", NULL, "measure small calls (the default is this and --memory)", apply_seek},
    {"memory", NULL, "measure the memory of large calls", apply_memory},
    {"blocks", "N", "blocks in the large view of --seek (1000000)", apply_blocks},
    {"call-size", "SIZE", "useful bytes in a call of tiny blocks (32M)", apply_call_size},
    {"huge-block", "SIZE", "the size of a huge block (256M)", apply_huge_block},
};

static void parse(struct options *options, int argc, char **argv)
{
    static const struct command command = {introduction, rows, LENGTH(rows), NULL};

    *options = (struct options){.blocks = 1000000, .call_size = 32 << 20, .huge_block = 256 << 20};
    options_parse(&command, options, &options->common, argc, argv);
    if (!options->seek && !options->memory)
        options->seek = options->memory = true;
    if (job.ranks != 1)
        job_fail("runs on 1 rank, not %d", job.ranks);
}

static cJSON *begin_document(const struct options *options)
{
    cJSON *document = json_begin(&options->common);
    cJSON *object = cJSON_GetObjectItem(document, "options");

    json_add_integer(object, "blocks", options->blocks);
    json_add_integer(object, "call_size", options->call_size);
    json_add_integer(object, "huge_block", options->huge_block);
    return document;
}

int main(int argc, char **argv)
{
    struct options options;
    bool verified = true;

    job_start("mpi-view-bench", MPI_THREAD_FUNNELED, &argc, &argv);
    parse(&options, argc, argv);
    datafile_claim(options.common.path,
                   max64(options.seek ? seek_file_size(&options) : 0,
                         options.memory ? memory_file_size(&options) : 0),
                   options.common.overwrite, options.common.keep);

    cJSON *document = options.common.json ? begin_document(&options) : NULL;
    if (!document)
        table_print_title();
    if (options.seek)
        verified = measure_seek(&options, document);
    if (options.memory)
        verified = measure_memory(&options, document) && verified;
    if (document)
        json_finish(document);

    datafile_release();
    options_free(&options.common);
    job_exit(verified ? EXIT_SUCCESS : EXIT_BAD_SETTING);
}
