/* A round's file as a container. Its data files may lie anywhere, so all goes through MPI. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "tools/torture/torture.h"

enum { MOST_STRIPS = 8, STRIPS_PER_FILE = 4096 };

static int64_t draw_strip_size(struct random *random, int64_t capacity)
{
    return capacity / STRIPS_PER_FILE + random_size(random, capacity / 2);
}

/* An array that the file holds a few times, in up to some hundred chunks. */
static void draw_array(MPI_Info info, struct random *random, int64_t capacity)
{
    static const char *const orders[] = {"lattice", "hilbert", "row_major"};
    int64_t item = 1 + random_below(random, 8), left = 1 + capacity / item / random_size(random, 8);
    char sizes[96] = "", shape[96] = "";

    for (int64_t later = random_below(random, 4); later >= 0; later--) {
        int64_t size = later ? random_size(random, min64(left, 40)) : left;
        snprintf(sizes + strlen(sizes), 24, "%" PRId64 "%s", size, later ? "," : "");
        snprintf(shape + strlen(shape), 24, "%" PRId64 "%s", 1 + size / random_size(random, 5),
                 later ? "," : "");
        left /= size;
    }
    MPI_Info_set(info, "distribution_name", "chunked_dist");
    MPI_Info_set(info, "chunked", sizes);
    MPI_Info_set(info, "nct_chunk_shape", shape);
    MPI_Info_set(info, "nct_chunk_order", orders[random_below(random, LENGTH(orders))]);
    hints_set_number(info, "chunked_item", item);
    hints_set_number(info, "nct_chunk_steps", 1 + random_below(random, 3));
    hints_set_number(info, "nct_array_offset", random_size(random, capacity / 8 + 1) - 1);
}

static bool asks_for_chunks(const struct options *options)
{
    char name[MPI_MAX_INFO_VAL + 1];

    return hints_find(options->hints, "distribution_name", name) &&
           strcasecmp(name, "chunked_dist") == 0;
}

static MPI_Info draw_layout(const struct round *round, struct random *random)
{
    const char *directories = round->options->container;
    char codec[MPI_MAX_INFO_VAL + 1];
    bool compresses =
        hints_find(round->options->hints, "nct_codec", codec) && strcasecmp(codec, "off") != 0;
    int64_t count = 1, capacity = round->model.capacity;
    char value[MOST_STRIPS * 32] = "";
    MPI_Info info;

    for (const char *colon = directories; (colon = strchr(colon, ':')) && *++colon;)
        count++;
    MPI_Info_create(&info);
    hints_set(info, "nct_datafile_dirs", directories);
    if (compresses) {
        MPI_Info_set(info, "nct_codec", codec);
        hints_set_number(info, "nct_chunk_size", 64 + draw_strip_size(random, capacity));
    }
    if (asks_for_chunks(round->options) || random_one_in(random, 3)) {
        draw_array(info, random, capacity);
    } else if (random_one_in(random, 8)) {
        MPI_Info_set(info, "distribution_name", "basic_dist");
    } else if (compresses || random_one_in(random, 2)) {
        snprintf(value, sizeof value, "%" PRId64, draw_strip_size(random, capacity));
        MPI_Info_set(info, "striping_unit", value);
    } else {
        for (int64_t left = random_below(random, MOST_STRIPS); left >= 0; left--) {
            int64_t data_file = random_below(random, count);
            snprintf(value + strlen(value), sizeof value - strlen(value),
                     "%" PRId64 ":%" PRId64 ";", data_file, draw_strip_size(random, capacity));
        }
        MPI_Info_set(info, "distribution_name", "varstrip_dist");
        MPI_Info_set(info, "nct_strips", value);
    }
    return info;
}

void container_create(struct round *round, int64_t size, struct random random)
{
    const int mode = MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_WRONLY;
    MPI_Info info = draw_layout(round, &random);
    struct model *model = &round->model;
    MPI_Status status;
    MPI_File file = MPI_FILE_NULL;
    int code = job.rank == 0 ? MPI_File_open(MPI_COMM_SELF, round->path, mode, info, &file) : 0;

    MPI_Info_free(&info);
    round_check(round, "cannot create a container", code);
    if (job.rank != 0 || code != MPI_SUCCESS)
        return;
    random_fill(&random, model->bytes, size);
    model->size = size;
    code = MPI_File_write(file, model->bytes, (int)size, MPI_BYTE, &status);
    problem_note_transfer(&round->problem, code, &status, size);
    round_check(round, "close", MPI_File_close(&file));
}

void container_check(struct round *round)
{
    const struct model *model = &round->model;
    MPI_Status status;
    MPI_Offset size = 0;
    MPI_File file;
    int count = 0,
        code = MPI_File_open(MPI_COMM_SELF, round->path, MPI_MODE_RDONLY, MPI_INFO_NULL, &file);

    round_check(round, "cannot read the container back", code);
    if (code != MPI_SUCCESS)
        return;
    unsigned char *found = job_alloc(model->size + 1, 1);
    memset(found, 0xff, (size_t)model->size);
    code = MPI_File_read(file, found, (int)model->size + 1, MPI_BYTE, &status);
    round_check(round, "read", code);
    if (code == MPI_SUCCESS)
        MPI_Get_count(&status, MPI_BYTE, &count);
    model_compare(model, found, count, &round->problem);
    round_check(round, "get_size", MPI_File_get_size(file, &size));
    if (size != count)
        problem_note(&round->problem, VERDICT_WRONG, "a file of %d bytes has the size %lld", count,
                     (long long)size);
    round_check(round, "close", MPI_File_close(&file));
    free(found);
}
