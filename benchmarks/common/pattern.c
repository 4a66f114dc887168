#define _GNU_SOURCE
#include "benchmarks/common/pattern.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "benchmarks/common/job.h"

struct pattern pattern_create(const char *name, int capacity)
{
    return (struct pattern){
        .name = job_copy(name),
        .offsets = job_alloc(capacity, sizeof(MPI_Aint)),
        .lengths = job_alloc(capacity, sizeof(int)),
    };
}

void pattern_free(struct pattern *pattern)
{
    free(pattern->name);
    free(pattern->offsets);
    free(pattern->lengths);
}

static void extend(struct pattern *pattern, int64_t length)
{
    if (length > INT64_MAX - pattern->extent)
        job_fail("pattern '%s' is longer than any file", pattern->name);
    pattern->extent += length;
}

void pattern_add_hole(struct pattern *pattern, int64_t length)
{
    extend(pattern, length);
}

void pattern_add_block(struct pattern *pattern, int64_t length)
{
    if (length < 1 || length > INT_MAX)
        job_fail("pattern '%s': a block must hold at least 1 byte and less than 2 GiB",
                 pattern->name);
    pattern->offsets[pattern->count] = pattern->extent;
    pattern->lengths[pattern->count++] = (int)length;
    pattern->data += length;
    extend(pattern, length);
}

struct pattern pattern_from_cell(int64_t data, int64_t hole)
{
    char name[48];

    snprintf(name, sizeof name, "%" PRId64 "/%" PRId64, data, hole);
    struct pattern pattern = pattern_create(name, 1);
    pattern_add_block(&pattern, data);
    pattern_add_hole(&pattern, hole);
    return pattern;
}

static int64_t parse_length(const struct pattern *pattern, const char *text)
{
    int64_t length;

    if (!nct_parse_size(text, &length))
        job_fail("pattern '%s': '%s' is not a size; expected GAP-SIZE,GAP-SIZE,...[,HOLE]",
                 pattern->name, text);
    return length;
}

struct pattern pattern_from_tuples(const char *text)
{
    /* A tuple takes at least three characters. */
    struct pattern pattern = pattern_create(text, (int)(strlen(text) / 3));
    char *copy = job_copy(text);

    if (nct_has_digit_groups(text))
        job_fail("pattern '%s': " NCT_NO_DIGIT_GROUPS, text);
    for (char *rest = copy; rest;) {
        char *size = strsep(&rest, ",");
        char *gap = strsep(&size, "-");

        pattern_add_hole(&pattern, parse_length(&pattern, gap));
        if (size)
            pattern_add_block(&pattern, parse_length(&pattern, size));
        else if (rest)
            job_fail("pattern '%s': only the last item may be a lone hole", text);
    }
    free(copy);
    if (pattern.count == 0)
        job_fail("pattern '%s' has no data; expected GAP-SIZE,GAP-SIZE,...[,HOLE]", text);
    return pattern;
}

double pattern_fill_level(const struct pattern *pattern)
{
    return (double)pattern->data / (double)pattern->extent;
}

MPI_Datatype pattern_filetype(const struct pattern *pattern, int64_t stride)
{
    MPI_Datatype blocks, filetype;

    MPI_Type_create_hindexed(pattern->count, pattern->lengths, pattern->offsets, MPI_BYTE, &blocks);
    MPI_Type_create_resized(blocks, 0, stride, &filetype);
    MPI_Type_free(&blocks);
    MPI_Type_commit(&filetype);
    return filetype;
}
