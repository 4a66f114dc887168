#include "benchmarks/common/layout.h"

#include <inttypes.h>

#include "benchmarks/common/content.h"
#include "benchmarks/common/datafile.h"

int64_t layout_displacement(const struct layout *layout)
{
    int64_t tiles_before = layout->partitioned ? job.rank * layout->tiles : job.rank;

    return layout->offset + tiles_before * layout->pattern->extent;
}

int64_t layout_stride(const struct layout *layout)
{
    return layout->pattern->extent * (layout->partitioned ? 1 : job.ranks);
}

void layout_fill(const struct layout *layout, unsigned char *buffer, int64_t first, int64_t count,
                 int salt)
{
    const struct pattern *pattern = layout->pattern;
    int64_t displacement = layout_displacement(layout), stride = layout_stride(layout);

    for (int64_t tile = first; tile < first + count; tile++) {
        for (int i = 0; i < pattern->count; i++) {
            content_fill(buffer, displacement + tile * stride + pattern->offsets[i],
                         pattern->lengths[i], salt);
            buffer += pattern->lengths[i];
        }
    }
}

void check_block_read(const unsigned char *bytes, int64_t offset, int64_t length,
                      struct problem *problem)
{
    int64_t right = content_match(bytes, offset, length, SALT_PREFILL);

    if (right < length)
        problem_note(problem, VERDICT_WRONG,
                     "file offset %" PRId64 " was read as 0x%02x, not 0x%02x", offset + right,
                     bytes[right], content_byte(offset + right, SALT_PREFILL));
}

void layout_check_buffer(const struct layout *layout, const unsigned char *buffer, int64_t first,
                         int64_t count, struct problem *problem)
{
    const struct pattern *pattern = layout->pattern;
    int64_t displacement = layout_displacement(layout), stride = layout_stride(layout);

    for (int64_t tile = first; tile < first + count; tile++) {
        for (int i = 0; i < pattern->count; i++) {
            check_block_read(buffer, displacement + tile * stride + pattern->offsets[i],
                             pattern->lengths[i], problem);
            buffer += pattern->lengths[i];
        }
    }
}

/* A walk through the file in the order of its offsets, across the tiles of all ranks. */
struct walk {
    struct reader reader;
    const struct pattern *pattern;
    int hole_salt;
    int64_t next_tile; /* its offset */
    int64_t size;      /* that the file should have, judging by the tiles so far */
};

static void expect_hole_up_to(struct walk *walk, int64_t offset)
{
    reader_expect(&walk->reader, offset - walk->reader.position, walk->hole_salt, "a hole");
}

static void expect_tiles(struct walk *walk, int64_t count, int salt)
{
    const struct pattern *pattern = walk->pattern;

    for (; count > 0; count--, walk->next_tile += pattern->extent) {
        for (int i = 0; i < pattern->count; i++) {
            expect_hole_up_to(walk, walk->next_tile + pattern->offsets[i]);
            reader_expect(&walk->reader, pattern->lengths[i], salt, "data");
        }
    }
    if (salt != SALT_ZEROS)
        walk->size = max64(walk->size, walk->reader.position);
}

static void check_file(const struct layout *layout, const struct expectation *expectation,
                       struct problem *problem)
{
    int partitions = layout->partitioned ? job.ranks : 1;
    int ranks_per_partition = job.ranks / partitions;
    int64_t step = expectation->tiles_per_call;
    struct walk walk = {
        .reader = reader_open(problem),
        .pattern = layout->pattern,
        .hole_salt = expectation->prefilled_size > 0 ? SALT_PREFILL : SALT_ZEROS,
        .next_tile = layout->offset,
        .size = expectation->prefilled_size,
    };

    for (int partition = 0; partition < partitions; partition++) {
        for (int64_t first = 0; first < layout->tiles; first += step)
            expect_tiles(&walk, min64(step, layout->tiles - first) * ranks_per_partition,
                         expectation->salts[first / step]);
    }
    expect_hole_up_to(&walk, max64(walk.size, walk.reader.position));
    reader_close(&walk.reader, walk.size);
}

void layout_check_file(const struct layout *layout, const struct expectation *expectation,
                       struct problem *problem)
{
    if (job.rank == 0)
        check_file(layout, expectation, problem);
    problem_agree(problem);
}
