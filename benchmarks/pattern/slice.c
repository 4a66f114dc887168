#define _GNU_SOURCE
#include "benchmarks/pattern/slice.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "benchmarks/common/content.h"

void array_parse_sizes(struct array *array, struct argument argument)
{
    char *copy = job_copy(argument.text);

    argument_list(argument);
    array->dimensions = 0;
    for (char *rest = copy; rest;) {
        if (++array->dimensions == MOST_AXES)
            job_fail("--array: there are more than %d dimensions", MOST_AXES - 1);
        argument.text = strsep(&rest, ",xX");
        array->sizes[array->dimensions] = (int)argument_count(argument, 1, INT_MAX);
    }
    free(copy);
}

static void add(const struct array *array, struct slice slice, struct slice **slices, int *count)
{
    int used = 0;

    for (int axis = array->sizes[0] == 1; axis <= array->dimensions; axis++) {
        int start = slice.starts[axis], length = slice.lengths[axis];
        const char *form = length == array->sizes[axis] ? "%s:" : length == 1 ? "%s%d" : "%s%d:%d";
        used += snprintf(slice.name + used, (size_t)(SLICE_NAME_SIZE - used), form, used ? "," : "",
                         start, start + length);
    }
    *slices = job_grow(*slices, *count + 1, sizeof slice);
    (*slices)[(*count)++] = slice;
}

/* Of the middle step, and off the round numbers at which chunks tend to start. */
static struct slice inner_box(const struct array *array, int divisor)
{
    struct slice slice = {.starts = {array->sizes[0] / 2}, .lengths = {1}};

    for (int axis = 1; axis <= array->dimensions; axis++) {
        slice.lengths[axis] = (int)max64(array->sizes[axis] / divisor, 1);
        slice.starts[axis] = (int)((int64_t)(array->sizes[axis] - slice.lengths[axis]) * 3 / 7);
    }
    return slice;
}

static void parse_range(char *text, int size, int *start, int *length)
{
    const struct argument from = {"--slice", strsep(&text, ":")}, to = {"--slice", text};

    *start = text && !from.text[0] ? 0 : (int)argument_count(from, 0, size - 1);
    *length = !text ? 1 : (text[0] ? (int)argument_count(to, *start + 1, size) : size) - *start;
}

static struct slice parse_ranges(const struct array *array, const char *text)
{
    struct slice slice = {.lengths = {1}};
    char *copy = job_copy(text), *rest = copy;
    int axis = array->dimensions;

    argument_list((struct argument){"--slice", text});
    for (const char *comma = text; (comma = strchr(comma, ',')); comma++)
        axis--;
    if (axis < 0 || axis > 1)
        job_fail("--slice: '%s' is not planes, subvolume, series, or %d ranges after any step",
                 text, array->dimensions);
    for (; rest; axis++)
        parse_range(strsep(&rest, ","), array->sizes[axis], &slice.starts[axis],
                    &slice.lengths[axis]);
    free(copy);
    return slice;
}

void slices_add(const struct array *array, const char *text, struct slice **slices, int *count)
{
    struct slice point = inner_box(array, INT_MAX);

    if (strcasecmp(text, "planes") == 0) {
        for (int axis = 1; axis <= array->dimensions; axis++) {
            struct slice plane = inner_box(array, 1);
            plane.starts[axis] = point.starts[axis];
            plane.lengths[axis] = 1;
            add(array, plane, slices, count);
        }
    } else if (strcasecmp(text, "series") == 0) {
        point.starts[0] = 0;
        point.lengths[0] = array->sizes[0];
        add(array, point, slices, count);
    } else {
        bool is_box = strcasecmp(text, "subvolume") == 0;
        add(array, is_box ? inner_box(array, 4) : parse_ranges(array, text), slices, count);
    }
}

static void keep_part(struct slice *slice, int axis, int64_t part, int64_t parts)
{
    int64_t length = slice->lengths[axis];

    slice->starts[axis] += (int)(length * part / parts);
    slice->lengths[axis] = (int)(length * (part + 1) / parts - length * part / parts);
}

struct slice slice_share(const struct array *array, const struct slice *slice)
{
    struct slice share = *slice;
    int longest = 0;

    for (int axis = 1; axis <= array->dimensions; axis++)
        longest = slice->lengths[axis] > slice->lengths[longest] ? axis : longest;
    keep_part(&share, longest, job.rank, job.ranks);
    return share;
}

struct slice slice_of_step(const struct array *array, int step)
{
    struct slice block = inner_box(array, 1);
    int grid[MOST_AXES] = {0}, rank = job.rank;

    block.starts[0] = step;
    MPI_Dims_create(job.ranks, array->dimensions, grid + 1);
    for (int axis = array->dimensions; axis > 0; rank /= grid[axis--])
        keep_part(&block, axis, rank % grid[axis], grid[axis]);
    return block;
}

int64_t slice_items(const struct array *array, const struct slice *slice)
{
    int64_t items = 1;

    for (int axis = 0; axis <= array->dimensions; axis++)
        items *= slice->lengths[axis];
    return items;
}

MPI_Datatype slice_type(const struct array *array, const struct slice *slice, MPI_Datatype item)
{
    MPI_Datatype type;

    if (slice_items(array, slice) == 0)
        MPI_Type_dup(item, &type);
    else
        MPI_Type_create_subarray(array->dimensions, array->sizes + 1, slice->lengths + 1,
                                 slice->starts + 1, MPI_ORDER_C, item, &type);
    MPI_Type_commit(&type);
    return type;
}

static int64_t row_offset(const struct array *array, const struct slice *slice, int64_t row)
{
    int last = array->dimensions;
    int64_t offset = slice->starts[last], pitch = array->sizes[last];

    for (int axis = last - 1; axis >= 0; pitch *= array->sizes[axis--]) {
        offset += (slice->starts[axis] + row % slice->lengths[axis]) * pitch;
        row /= slice->lengths[axis];
    }
    return offset * array->item;
}

void slice_fill(const struct array *array, const struct slice *slice, unsigned char *bytes)
{
    int64_t size = slice->lengths[array->dimensions] * array->item;

    for (int64_t row = 0; row * size < slice_items(array, slice) * array->item; row++)
        content_fill(bytes + row * size, row_offset(array, slice, row), size, SALT_PREFILL);
}

int64_t slice_find_fault(const struct array *array, const struct slice *slice,
                         const unsigned char *bytes)
{
    int64_t size = slice->lengths[array->dimensions] * array->item;

    for (int64_t row = 0; row * size < slice_items(array, slice) * array->item; row++) {
        int64_t offset = row_offset(array, slice, row);
        int64_t right = content_match(bytes + row * size, offset, size, SALT_PREFILL);
        if (right < size)
            return offset + right;
    }
    return -1;
}
