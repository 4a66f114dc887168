/* One setting's file: filling it, timing passes over it, and checking its bytes. */
#include <inttypes.h>
#include <limits.h>
#include <linux/limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "benchmarks/common/content.h"
#include "benchmarks/layout/contender.h"

static unsigned char *buffer;

static int64_t range_start(const struct options *options)
{
    return job.rank * options->size;
}

static int64_t period(const struct options *options)
{
    return options->data + options->hole;
}

/* Collective. */
static bool goes_on(struct contender *contender)
{
    problem_agree(&contender->outcome.problem);
    return contender->outcome.problem.verdict == VERDICT_OK;
}

/* Collective. */
static void set_view(struct contender *contender, const struct options *options, bool strided)
{
    MPI_Datatype block, filetype = MPI_BYTE;

    if (strided && options->hole > 0) {
        MPI_Type_contiguous((int)options->data, MPI_BYTE, &block);
        MPI_Type_create_resized(block, 0, period(options), &filetype);
        MPI_Type_commit(&filetype);
        MPI_Type_free(&block);
    }
    problem_note_mpi(&contender->outcome.problem, "MPI_File_set_view",
                     MPI_File_set_view(contender->file, range_start(options), MPI_BYTE, filetype,
                                       "native", MPI_INFO_NULL));
    if (filetype != MPI_BYTE)
        MPI_Type_free(&filetype);
}

static void move(struct contender *contender, enum direction direction, int64_t total, int64_t call)
{
    for (int64_t at = 0; at < total; at += call) {
        int count = (int)min64(call, total - at);
        MPI_Status status;
        int code =
            direction == DIRECTION_READ
                ? MPI_File_read_at(contender->file, at, buffer + at, count, MPI_BYTE, &status)
                : MPI_File_write_at(contender->file, at, buffer + at, count, MPI_BYTE, &status);
        problem_note_transfer(&contender->outcome.problem, code, &status, count);
    }
}

static void sync_file(struct contender *contender)
{
    problem_note_mpi(&contender->outcome.problem, "MPI_File_sync", MPI_File_sync(contender->file));
}

static void expect(struct contender *contender, int64_t at, int64_t offset, int64_t length,
                   int salt)
{
    int64_t right = content_match(buffer + at, offset, length, salt);

    if (right < length)
        problem_note(&contender->outcome.problem, VERDICT_WRONG, "byte %" PRId64 " is wrong",
                     offset + right);
}

static void check_buffer(struct contender *contender, const struct options *options)
{
    for (int64_t i = 0; i < options->size / period(options); i++)
        expect(contender, i * options->data, range_start(options) + i * period(options),
               options->data, contender->salt);
}

/* Collective. */
static void check_range(struct contender *contender, const struct options *options)
{
    int64_t start = range_start(options);

    set_view(contender, options, false);
    memset(buffer, 0, (size_t)options->size);
    move(contender, DIRECTION_READ, options->size, options->size);
    for (int64_t at = 0; at + period(options) <= options->size; at += period(options)) {
        expect(contender, at, start + at, options->data, contender->salt);
        expect(contender, at + options->data, start + at + options->data, options->hole,
               SALT_PREFILL);
    }
}

/* Collective. */
static void delete_file(const struct contender *contender)
{
    if (job.rank == 0)
        MPI_File_delete(contender->path, MPI_INFO_NULL);
    MPI_Barrier(MPI_COMM_WORLD);
}

/* Collective. Returns the seconds from the open to the close. */
static double time_whole_life(struct contender *contender, const struct options *options,
                              enum direction direction)
{
    const size_t size = (size_t)useful_bytes(options);
    const bool writes = direction == DIRECTION_WRITE;

    if (writes && contender->owns_file)
        delete_file(contender);
    for (size_t i = 0; i < size; i++)
        buffer[i] = writes ? options->content[i] : (unsigned char)~options->content[i];
    double started = job_start_clock();
    contender->file = setting_open_path(contender->setting, contender->path,
                                        writes ? MPI_MODE_WRONLY | MPI_MODE_CREATE | MPI_MODE_EXCL
                                               : MPI_MODE_RDONLY,
                                        &contender->outcome);
    if (contender->file == MPI_FILE_NULL)
        return 0;
    contender->owns_file = true;
    set_view(contender, options, true);
    move(contender, direction, (int64_t)size, options->call);
    if (writes && options->sync)
        sync_file(contender);
    setting_close(&contender->file, &contender->outcome);
    double seconds = job_stop_clock(started);

    if (writes)
        time_whole_life(contender, options, DIRECTION_READ);
    else if (memcmp(buffer, options->content, size) != 0)
        problem_note(&contender->outcome.problem, VERDICT_WRONG, "the input has not come back");
    return seconds;
}

void contender_start(struct contender *contender, const struct options *options, int index)
{
    const struct common_options *common = &options->common;
    int mode = MPI_MODE_RDWR | MPI_MODE_CREATE | (common->overwrite ? 0 : MPI_MODE_EXCL) |
               (common->keep ? 0 : MPI_MODE_DELETE_ON_CLOSE);
    char *path = job_alloc(PATH_MAX, 1);

    buffer = buffer ? buffer : job_buffer(options->size);
    *contender =
        (struct contender){.setting = &common->settings[index], .path = path, .salt = SALT_PREFILL};
    for (enum direction direction = 0; direction < DIRECTIONS; direction++)
        contender->speeds[direction] = job_alloc(common->repeats, sizeof(double));
    if (snprintf(path, PATH_MAX, "%s.%d", common->path, index) >= PATH_MAX)
        job_fail("--file: the path is too long");
    if (common->overwrite)
        delete_file(contender); /* an old file would keep its layout */
    if (options->input) {
        time_whole_life(contender, options, DIRECTION_WRITE);
        return;
    }
    contender->file = setting_open_path(contender->setting, path, mode, &contender->outcome);
    if (!goes_on(contender))
        return;
    set_view(contender, options, false);
    content_fill(buffer, range_start(options), options->size, SALT_PREFILL);
    move(contender, DIRECTION_WRITE, options->size, options->size);
    sync_file(contender);
}

void contender_finish(struct contender *contender, const struct options *options)
{
    if (contender->file != MPI_FILE_NULL)
        setting_close(&contender->file, &contender->outcome);
    if (contender->owns_file && !options->common.keep)
        delete_file(contender);
    free(contender->path);
}

/* Collective. Returns the seconds until the last rank has finished. */
static double time_pass(struct contender *contender, const struct options *options,
                        enum direction direction)
{
    if (direction == DIRECTION_READ) {
        memset(buffer, 0, (size_t)useful_bytes(options));
    } else {
        contender->salt = content_next_salt(contender->salt);
        for (int64_t i = 0; i < options->size / period(options); i++)
            content_fill(buffer + i * options->data, range_start(options) + i * period(options),
                         options->data, contender->salt);
    }
    set_view(contender, options, true);
    double started = job_start_clock();
    move(contender, direction, useful_bytes(options), options->call);
    if (direction == DIRECTION_WRITE && options->sync)
        sync_file(contender);
    double seconds = job_stop_clock(started);
    (direction == DIRECTION_READ ? check_buffer : check_range)(contender, options);
    return seconds;
}

void contender_measure(struct contender *contender, const struct options *options,
                       enum direction direction, int repeat)
{
    double seconds = 0, bytes = 0;

    while (goes_on(contender) && (bytes == 0 || seconds < options->common.min_time)) {
        seconds += (options->input ? time_whole_life : time_pass)(contender, options, direction);
        bytes += (double)useful_bytes(options) * job.ranks;
    }
    contender->speeds[direction][repeat] = goes_on(contender) ? bytes / seconds : NAN;
}
