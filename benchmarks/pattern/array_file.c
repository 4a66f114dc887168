/* One setting's array: writing it, reading slices, and dropping it from the page cache. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "benchmarks/pattern/array.h"

/* An open file with a view of one rank's slice. */
struct access {
    struct array_file *file;
    MPI_File handle;
    MPI_Datatype item, filetype;
    unsigned char *bytes;
};

static bool goes_on(struct array_file *file)
{
    problem_agree(&file->outcome.problem);
    return file->outcome.problem.verdict == VERDICT_OK;
}

static void check(struct array_file *file, const char *call, int code)
{
    problem_note_mpi(&file->outcome.problem, call, code);
}

static bool begin(struct access *access, struct array_file *file, const struct slice *slice,
                  int mode)
{
    const struct array *array = &file->options->array;
    int64_t items = slice_items(array, slice);

    if (items > INT_MAX / array->item)
        problem_note(&file->outcome.problem, VERDICT_FAILED, "a call has 2 GiB; use more ranks");
    if (!goes_on(file))
        return false;
    access->file = file;
    access->handle = setting_open_path(file->setting, file->path, mode, &file->outcome);
    if (access->handle == MPI_FILE_NULL)
        return false;
    MPI_Type_contiguous((int)array->item, MPI_BYTE, &access->item);
    MPI_Type_commit(&access->item);
    access->filetype = slice_type(array, slice, access->item);
    access->bytes = job_buffer(items * array->item + 1);
    return true;
}

static void set_view(const struct access *access)
{
    check(access->file, "MPI_File_set_view",
          MPI_File_set_view(access->handle, 0, access->item, access->filetype, "native",
                            MPI_INFO_NULL));
}

static void end(struct access *access)
{
    MPI_Type_free(&access->filetype);
    MPI_Type_free(&access->item);
    free(access->bytes);
}

static double move(const struct access *access, const struct slice *slice, enum direction direction)
{
    const struct options *options = access->file->options;
    int count = (int)slice_items(&options->array, slice);
    MPI_Offset at = count ? (MPI_Offset)slice->starts[0] * (count / slice->lengths[0]) : 0;
    MPI_Status status;
    double start = job_start_clock();
    int code =
        direction == DIRECTION_WRITE
            ? MPI_File_write_at_all(access->handle, at, access->bytes, count, access->item, &status)
            : (options->collective ? MPI_File_read_at_all : MPI_File_read_at)(
                  access->handle, at, access->bytes, count, access->item, &status);
    double seconds = job_stop_clock(start);

    problem_note_transfer(&access->file->outcome.problem, code, &status,
                          count * options->array.item);
    return seconds;
}

static double read_and_check(const struct access *access, const struct slice *slice)
{
    const struct array *array = &access->file->options->array;

    memset(access->bytes, 0, (size_t)(slice_items(array, slice) * array->item));
    double seconds = move(access, slice, DIRECTION_READ);
    int64_t fault = slice_find_fault(array, slice, access->bytes);
    if (fault >= 0)
        problem_note(&access->file->outcome.problem, VERDICT_WRONG, "byte %" PRId64 " is wrong",
                     fault);
    return seconds;
}

static void remove_file(struct array_file *file)
{
    if (file->exists && job.rank == 0)
        MPI_File_delete(file->path, MPI_INFO_NULL); /* if it fails, so does the next create */
    file->exists = false;
    MPI_Barrier(MPI_COMM_WORLD);
}

static void evict_path(const char *path, struct problem *problem)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return; /* another node's disk */
    if (fsync(fd) != 0 || posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) != 0)
        problem_note(problem, VERDICT_FAILED, "cannot evict %s", path);
    close(fd);
}

static void evict_data_files(const char *directory, struct problem *problem)
{
    char pattern[PATH_MAX];
    glob_t found;

    snprintf(pattern, sizeof pattern, "%s/{,nct-*/*/}nct-*.[0-9]*", directory);
    if (glob(pattern, GLOB_BRACE, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++)
        evict_path(found.gl_pathv[i], problem);
    globfree(&found);
}

/* Twice, since pages that read-ahead is still fetching survive it. */
static void evict(struct array_file *file)
{
    struct problem *problem = &file->outcome.problem;

    for (int pass = 0; job.leads_node && pass < 2; pass++) {
        char list[MPI_MAX_INFO_VAL + 1];
        usleep(20000);
        evict_path(file->path, problem);
        evict_data_files(file->path, problem);
        for (char *rest = hints_find(file->setting->hints, "nct_datafile_dirs", list) ? list : NULL;
             rest;)
            evict_data_files(strsep(&rest, ":"), problem);
    }
}

void array_file_start(struct array_file *file, const struct options *options, int index)
{
    const struct common_options *common = &options->common;
    size_t size = strlen(common->path) + 16;

    *file = (struct array_file){.options = options,
                                .setting = &common->settings[index],
                                .path = job_alloc((int64_t)size, 1),
                                .exists = common->overwrite};
    snprintf(file->path, size, "%s.%d", common->path, index);
}

void array_file_finish(struct array_file *file)
{
    if (!file->options->common.keep)
        remove_file(file);
    free(file->path);
}

double array_file_write(struct array_file *file)
{
    const struct array *array = &file->options->array;
    struct slice block = slice_of_step(array, 0);
    struct access access;

    remove_file(file);
    if (!begin(&access, file, &block, MPI_MODE_WRONLY | MPI_MODE_CREATE | MPI_MODE_EXCL))
        return NAN;
    file->exists = true;
    double start = job_start_clock();
    set_view(&access);
    double seconds = job_stop_clock(start);
    for (; block.starts[0] < array->sizes[0] && goes_on(file); block.starts[0]++) {
        slice_fill(array, &block, access.bytes);
        seconds += move(&access, &block, DIRECTION_WRITE);
    }
    start = job_start_clock();
    if (file->options->sync)
        check(file, "MPI_File_sync", MPI_File_sync(access.handle));
    setting_close(&access.handle, &file->outcome);
    seconds += job_stop_clock(start);
    end(&access);
    return seconds;
}

void array_file_verify(struct array_file *file)
{
    enum { CALL_SIZE = 128 << 20 };
    const struct array *array = &file->options->array;
    struct slice block = slice_of_step(array, 0);
    int64_t step_size = slice_items(array, &block) * array->item;
    struct access access;

    MPI_Allreduce(MPI_IN_PLACE, &step_size, 1, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
    block.lengths[0] = (int)min64(max64(CALL_SIZE / step_size, 1), array->sizes[0]);
    if (!begin(&access, file, &block, MPI_MODE_RDONLY))
        return;
    set_view(&access);
    while (block.lengths[0] > 0 && goes_on(file)) {
        read_and_check(&access, &block);
        block.starts[0] += block.lengths[0];
        block.lengths[0] = (int)min64(block.lengths[0], array->sizes[0] - block.starts[0]);
    }
    setting_close(&access.handle, &file->outcome);
    end(&access);
}

double array_file_read(struct array_file *file, const struct slice *slice)
{
    const struct slice share = slice_share(&file->options->array, slice);
    struct access access;

    if (file->options->cold && file->exists)
        evict(file);
    if (!begin(&access, file, &share, MPI_MODE_RDONLY))
        return NAN;
    set_view(&access);
    double seconds = goes_on(file) ? read_and_check(&access, &share) : NAN;
    setting_close(&access.handle, &file->outcome);
    end(&access);
    return seconds;
}
