#include "benchmarks/common/layout.h"

#include <inttypes.h>
#include <string.h>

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

static int untouched_salt(const struct expectation *expectation)
{
    return expectation->prefilled_size > 0 ? SALT_PREFILL : SALT_ZEROS;
}

static int64_t tiles_written(const struct expectation *expectation)
{
    return expectation->count > 0 ? expectation->stretches[expectation->count - 1].end : 0;
}

struct stretch expectation_at(const struct expectation *expectation, int64_t tile)
{
    for (int i = 0; i < expectation->count; i++) {
        if (tile < expectation->stretches[i].end)
            return expectation->stretches[i];
    }
    return (struct stretch){INT64_MAX, untouched_salt(expectation)};
}

void expectation_advance(struct expectation *expectation, int64_t tiles)
{
    struct stretch cut = {tiles, expectation_at(expectation, tiles - 1).salt};
    int last = 0;

    while (last < expectation->count && expectation->stretches[last].end < tiles)
        last++;
    if (last == expectation->count || expectation->stretches[last].end > tiles) {
        expectation->stretches = job_grow(expectation->stretches, ++expectation->count, sizeof cut);
        for (int i = expectation->count - 1; i > last; i--)
            expectation->stretches[i] = expectation->stretches[i - 1];
        expectation->stretches[last] = cut;
    }
    for (int i = 0; i <= last; i++)
        expectation->stretches[i].salt = content_next_salt(expectation->stretches[i].salt);
}

/* A look at the file. A slot is the place of a tile of any rank, in the order of the file. */
struct survey {
    const struct layout *layout;
    const struct expectation *expectation;
    int64_t tiles; /* of each rank, from the first, that are of interest */
};

static int64_t slot_offset(const struct layout *layout, int64_t slot)
{
    return layout->offset + slot * layout->pattern->extent;
}

static int64_t slot_at(const struct layout *layout, int64_t offset)
{
    return max64(offset - layout->offset, 0) / layout->pattern->extent;
}

static int64_t slot_after(const struct layout *layout, int64_t end)
{
    return min64(slot_at(layout, end - 1) + 1, layout->tiles * job.ranks);
}

static int64_t tile_in(const struct layout *layout, int64_t slot)
{
    return layout->partitioned ? slot % layout->tiles : slot / job.ranks;
}

static bool slot_has_data(const struct layout *layout, int64_t slot, int64_t begin, int64_t end)
{
    const struct pattern *pattern = layout->pattern;

    for (int i = 0; i < pattern->count; i++) {
        int64_t start = slot_offset(layout, slot) + pattern->offsets[i];

        if (start + pattern->lengths[i] > begin)
            return start < end;
    }
    return false;
}

static bool has_data(const void *context, int64_t begin, int64_t end)
{
    const struct survey *survey = context;
    const struct layout *layout = survey->layout;
    int64_t slot = slot_at(layout, begin), stop = slot_after(layout, end);

    if (!layout->partitioned)
        stop = min64(stop, survey->tiles * job.ranks);
    for (; slot < stop; slot++) {
        if (tile_in(layout, slot) < survey->tiles && slot_has_data(layout, slot, begin, end))
            return true;
    }
    return false;
}

static void draw_slot(const struct layout *layout, int64_t slot, int salt,
                      const struct chunk *chunk)
{
    const struct pattern *pattern = layout->pattern;

    for (int i = 0; i < pattern->count; i++) {
        int64_t start = slot_offset(layout, slot) + pattern->offsets[i];
        int64_t begin = max64(start, chunk->offset);
        int64_t end = min64(start + pattern->lengths[i], chunk->offset + chunk->length);

        if (begin < end)
            content_fill(chunk->scratch + (begin - chunk->offset), begin, end - begin, salt);
    }
}

/* Puts what the chunk should hold into its scratch space. */
static void draw_chunk(const struct survey *survey, const struct chunk *chunk)
{
    const struct layout *layout = survey->layout;
    int64_t slot = slot_at(layout, chunk->offset);
    int64_t stop = slot_after(layout, chunk->offset + chunk->length);
    int untouched = untouched_salt(survey->expectation);

    content_fill(chunk->scratch, chunk->offset, chunk->length, untouched);
    while (slot < stop) {
        int64_t tile = tile_in(layout, slot);
        struct stretch stretch = expectation_at(survey->expectation, tile);
        int64_t end = min64(stretch.end, layout->tiles);
        int64_t next = min64(stop, layout->partitioned ? slot + end - tile : end * job.ranks);

        for (; stretch.salt != untouched && slot < next; slot++)
            draw_slot(layout, slot, stretch.salt, chunk);
        slot = next;
    }
}

static void check_chunk(const void *context, const struct chunk *chunk, struct problem *problem)
{
    struct survey survey = *(const struct survey *)context;
    int64_t right = 0;

    draw_chunk(&survey, chunk);
    if (memcmp(chunk->bytes, chunk->scratch, (size_t)chunk->length) == 0)
        return;
    while (chunk->bytes[right] == chunk->scratch[right])
        right++;
    int64_t offset = chunk->offset + right;
    survey.tiles = survey.layout->tiles;
    problem_note(problem, VERDICT_WRONG, "%s at file offset %" PRId64 " holds 0x%02x, not 0x%02x",
                 has_data(&survey, offset, offset + 1) ? "data" : "a hole", offset,
                 chunk->bytes[right], chunk->scratch[right]);
}

static int64_t expected_size(const struct layout *layout, const struct expectation *expectation)
{
    const struct pattern *pattern = layout->pattern;
    int64_t tiles = tiles_written(expectation), last = pattern->count - 1;

    if (expectation->prefilled_size > 0 || tiles == 0)
        return expectation->prefilled_size;
    int64_t slots =
        layout->partitioned ? (job.ranks - 1) * layout->tiles + tiles : job.ranks * tiles;
    return slot_offset(layout, slots - 1) + pattern->offsets[last] + pattern->lengths[last];
}

static void check(const struct survey *survey, bool whole, struct problem *problem)
{
    struct part part = {expected_size(survey->layout, survey->expectation), whole ? NULL : has_data,
                        survey};

    if (job.rank == 0)
        datafile_inspect(&part, check_chunk, problem);
    problem_agree(problem);
}

void layout_check_file(const struct layout *layout, const struct expectation *expectation,
                       struct problem *problem)
{
    check(&(struct survey){layout, expectation, layout->tiles}, true, problem);
}

void layout_check_tiles(const struct layout *layout, const struct expectation *expectation,
                        int64_t tiles, struct problem *problem)
{
    check(&(struct survey){layout, expectation, tiles}, false, problem);
}

void layout_restore(const struct layout *layout, const struct expectation *expectation)
{
    struct survey survey = {layout, expectation, tiles_written(expectation)};

    datafile_restore(&(struct part){expectation->prefilled_size, has_data, &survey});
}
