/* How far one large call raises the peak of resident memory. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "benchmarks/common/content.h"
#include "benchmarks/common/datafile.h"
#include "benchmarks/common/layout.h"
#include "benchmarks/view/peak.h"
#include "benchmarks/view/view.h"

/* Also the size of every hole, and of the blocks and holes of a strided buffer. */
enum { TINY_BLOCK = 8 };

struct scenario {
    const char *name;
    bool huge_blocks;
    bool strided_buffer;
    bool collective;
};

static const struct scenario scenarios[] = {
    {.name = "tiny-blocks"},
    {.name = "huge-blocks", .huge_blocks = true},
    {.name = "strided-buffer", .strided_buffer = true},
    {.name = "collective", .collective = true},
};

/* The one call of a scenario, which every setting makes in turn. */
struct call {
    const struct scenario *scenario;
    enum direction direction;
    struct layout layout;
    int bytes;
    unsigned char *buffer;
    MPI_Datatype filetype;
    MPI_Datatype buffer_type;
    int count;
};

struct result {
    struct outcome outcome;
    double growth; /* in bytes */
};

int64_t memory_file_size(const struct options *options)
{
    return 2 * max64(options->call_size, options->huge_block + TINY_BLOCK);
}

/* Moves packed data to every other block of the buffer, and clears the blocks between. */
static void spread(const struct call *call)
{
    for (int64_t at = call->bytes - TINY_BLOCK; at >= 0; at -= TINY_BLOCK) {
        memmove(call->buffer + 2 * at, call->buffer + at, TINY_BLOCK);
        memset(call->buffer + 2 * at + TINY_BLOCK, 0, TINY_BLOCK);
    }
}

static void pack(const struct call *call)
{
    for (int64_t at = 0; at < call->bytes; at += TINY_BLOCK)
        memmove(call->buffer + at, call->buffer + 2 * at, TINY_BLOCK);
}

static int issue(const struct call *call, MPI_File file, MPI_Status *status)
{
    bool collective = call->scenario->collective;

    if (call->direction == DIRECTION_WRITE)
        return (collective ? MPI_File_write_at_all : MPI_File_write_at)(
            file, 0, call->buffer, call->count, call->buffer_type, status);
    return (collective ? MPI_File_read_at_all : MPI_File_read_at)(
        file, 0, call->buffer, call->count, call->buffer_type, status);
}

static int64_t file_size(const struct call *call)
{
    return call->layout.tiles * call->layout.pattern->extent;
}

static void prepare(const struct call *call)
{
    int salt = call->direction == DIRECTION_WRITE ? SALT_LAST : SALT_ZEROS;

    datafile_prefill(file_size(call));
    layout_fill(&call->layout, call->buffer, 0, call->layout.tiles, salt);
    if (call->scenario->strided_buffer)
        spread(call);
}

static void check(const struct call *call, struct problem *problem)
{
    if (call->direction == DIRECTION_WRITE) {
        unsigned char salt = SALT_LAST;
        struct expectation expectation = {file_size(call),
                                          &(struct stretch){call->layout.tiles, salt}, 1};

        layout_check_file(&call->layout, &expectation, problem);
        return;
    }
    if (call->scenario->strided_buffer)
        pack(call);
    layout_check_buffer(&call->layout, call->buffer, 0, call->layout.tiles, problem);
}

/* The call is the first on its file handle, so buffers that the handle keeps count too. */
static struct result measure(const struct call *call, const struct setting *setting)
{
    struct result result = {.growth = NAN};
    MPI_Status status;

    prepare(call);
    MPI_File file = setting_open(setting, call->direction, 0, call->filetype, &result.outcome);
    if (file == MPI_FILE_NULL)
        return result;
    int64_t before = peak_reset();
    int code = issue(call, file, &status);
    if (code == MPI_SUCCESS)
        result.growth = (double)max64(peak_bytes() - before, 0);
    problem_note_transfer(&result.outcome.problem, code, &status, call->bytes);
    setting_close(&file, &result.outcome);
    check(call, &result.outcome.problem);
    return result;
}

static void print_heading(const struct options *options)
{
    printf("\nGrowth of peak resident memory during one call\n");
    printf("%-5s  %-14s%10s  %-*s%12s" TABLE_OUTCOME_HEADING "\n", "op", "call", "call MiB",
           table_setting_width(&options->common), "setting", "growth MiB");
}

static void print_row(const struct options *options, const struct call *call,
                      const struct setting *setting, const struct result *result)
{
    printf("%-5s  %-14s", direction_name(call->direction), call->scenario->name);
    table_print_figure(10, 1, (double)call->bytes / (1 << 20), "");
    printf("  %-*s", table_setting_width(&options->common), setting->name);
    table_print_figure(12, 2, result->growth / (1 << 20), "");
    table_print_outcome(&result->outcome);
}

static void add_row(cJSON *object, const struct call *call, const struct setting *setting,
                    const struct result *result)
{
    cJSON_AddStringToObject(object, "call", call->scenario->name);
    cJSON_AddStringToObject(object, "direction", direction_name(call->direction));
    cJSON_AddStringToObject(object, "setting", setting->name);
    json_add_outcome(object, &result->outcome);
    json_add_integer(object, "bytes_per_call", call->bytes);
    cJSON_AddNumberToObject(object, "growth_bytes", result->growth);
}

static struct call call_create(const struct scenario *scenario, enum direction direction,
                               const struct pattern *pattern, int64_t tiles)
{
    int bytes = (int)(tiles * pattern->data);
    struct call call = {
        .scenario = scenario,
        .direction = direction,
        .layout = {.pattern = pattern, .tiles = tiles},
        .bytes = bytes,
        .buffer = job_buffer((int64_t)bytes * (scenario->strided_buffer ? 2 : 1)),
        .filetype = pattern_filetype(pattern, pattern->extent),
        .buffer_type = MPI_BYTE,
        .count = bytes,
    };

    if (scenario->strided_buffer) {
        MPI_Type_vector(bytes / TINY_BLOCK, TINY_BLOCK, 2 * TINY_BLOCK, MPI_BYTE,
                        &call.buffer_type);
        MPI_Type_commit(&call.buffer_type);
        call.count = 1;
    }
    return call;
}

static void call_free(struct call *call)
{
    if (call->scenario->strided_buffer)
        MPI_Type_free(&call->buffer_type);
    MPI_Type_free(&call->filetype);
    free(call->buffer);
}

static bool compare(const struct options *options, const struct scenario *scenario,
                    enum direction direction, cJSON *rows)
{
    const struct common_options *common = &options->common;
    bool huge = scenario->huge_blocks, verified = true;
    struct pattern pattern = pattern_from_cell(huge ? options->huge_block : TINY_BLOCK, TINY_BLOCK);
    struct call call =
        call_create(scenario, direction, &pattern, huge ? 2 : options->call_size / TINY_BLOCK);

    for (int i = 0; i < common->setting_count; i++) {
        struct result result = measure(&call, &common->settings[i]);

        if (rows)
            add_row(json_append_object(rows), &call, &common->settings[i], &result);
        else
            print_row(options, &call, &common->settings[i], &result);
        report_if_unserved(common, i, &result.outcome);
        verified = verified && result.outcome.problem.verdict == VERDICT_OK;
    }
    call_free(&call);
    pattern_free(&pattern);
    return verified;
}

bool measure_memory(const struct options *options, cJSON *document)
{
    cJSON *rows = document ? cJSON_AddArrayToObject(document, "memory") : NULL;
    bool verified = true;

    if (!rows)
        print_heading(options);
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        for (int i = 0; options->common.directions[direction] && i < LENGTH(scenarios); i++)
            verified = compare(options, &scenarios[i], direction, rows) && verified;
    }
    return verified;
}
