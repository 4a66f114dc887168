/*
 * From a request to boxes of its arrays. A run of blocks is mostly one box, and boxes that repeat
 * are joined, so a subarray comes out whole, however its datatype was built.
 */
#include "store/array/map.h"

enum { STAGES = 4 }; /* each joins along one more axis */

struct joiner {
    const struct nct_array *array; /* of the boxes that wait */
    const struct nct_chunk_sink *sink;
    bool is_waiting[STAGES];
    struct nct_box waiting[STAGES];
};

/* The same blocks in the file and in memory. */
struct blocks {
    int64_t offset, size;
    uintptr_t address;
    struct nct_level level;
};

static size_t size_of_box(const struct nct_array *array)
{
    return offsetof(struct nct_box, spans) + (size_t)array->axes * sizeof(struct nct_span);
}

/* Runs that touch are one run. */
static void simplify(struct nct_span *span)
{
    if (span->count == 1 || span->step != span->block ||
        (span->block > 1 && span->run_pitch != span->block * span->pitch))
        return;
    *span = (struct nct_span){.start = span->start,
                              .block = span->block * span->count,
                              .count = 1,
                              .pitch = span->block > 1 ? span->pitch : span->run_pitch};
}

/* The one axis on which the boxes differ, or -1. */
static int find_difference(const struct nct_array *array, const struct nct_box *a,
                           const struct nct_box *b)
{
    int found = -1;

    for (int axis = 0; axis < array->axes; axis++) {
        if (memcmp(&a->spans[axis], &b->spans[axis], sizeof *a->spans) == 0)
            continue;
        if (found >= 0)
            return -1;
        found = axis;
    }
    return found;
}

static bool join(const struct nct_array *array, struct nct_box *box, const struct nct_box *next)
{
    int axis = find_difference(array, box, next);

    if (axis < 0)
        return false;
    struct nct_span *span = &box->spans[axis];
    const struct nct_span *more = &next->spans[axis];
    int64_t step = more->start - (span->start + (span->count - 1) * span->step);
    int64_t pitch = (int64_t)(next->address - box->address) - (span->count - 1) * span->run_pitch;

    if (more->count > 1 || more->block != span->block || more->pitch != span->pitch ||
        step < span->block || (span->count > 1 && (step != span->step || pitch != span->run_pitch)))
        return false;
    span->count++;
    span->step = step;
    span->run_pitch = pitch;
    return true;
}

static int push(struct joiner *joiner, int stage, const struct nct_box *box);

static int release(struct joiner *joiner, int stage)
{
    struct nct_box *box = &joiner->waiting[stage];

    if (!joiner->is_waiting[stage])
        return 0;
    joiner->is_waiting[stage] = false;
    for (int axis = 0; axis < joiner->array->axes; axis++)
        simplify(&box->spans[axis]);
    return stage + 1 < STAGES ? push(joiner, stage + 1, box)
                              : nct_array_cut_box(joiner->array, box, joiner->sink);
}

static int push(struct joiner *joiner, int stage, const struct nct_box *box)
{
    if (joiner->is_waiting[stage] && join(joiner->array, &joiner->waiting[stage], box))
        return 0;
    int err = release(joiner, stage);
    memcpy(&joiner->waiting[stage], box, size_of_box(joiner->array));
    joiner->is_waiting[stage] = true;
    return err;
}

/* The largest box with which a range starts. Returns the slowest axis along which it reaches. */
static int start_box(const struct nct_array *array, struct nct_box *box, int64_t offset,
                     int64_t size)
{
    int64_t rest = offset - array->spec.offset;
    int slowest = array->axes - 1; /* the bytes of an item, where any range can start */

    for (int axis = 0; axis < array->axes; axis++) {
        int64_t pitch = array->pitch[axis], start = rest / pitch, block = 1;

        rest %= pitch;
        if (axis > slowest) {
            block = array->size[axis];
        } else if (rest == 0 && size >= pitch) {
            block = nct_min(size / pitch, array->size[axis] - start);
            slowest = axis;
        }
        box->spans[axis] = (struct nct_span){start, block, 1, 0, pitch, 0};
    }
    return slowest;
}

/* Repeats the box along the axis that the stride follows, up to its end. Returns the count. */
static int64_t repeat_box(const struct nct_array *array, struct nct_box *box, int slowest,
                          struct nct_level level)
{
    int axis = 0;

    while (level.in_file % array->pitch[axis] != 0)
        axis++;
    struct nct_span *span = &box->spans[axis];
    int64_t step = level.in_file / array->pitch[axis];
    int64_t count =
        nct_min(level.count, (array->size[axis] - span->start - span->block) / step + 1);

    if (axis > slowest || count == 1)
        return 1;
    *span = (struct nct_span){span->start, span->block, count, step, span->pitch, level.in_memory};
    simplify(span);
    return count;
}

/* Leaves the blocks that end within `room` bytes, or as much of the first. */
static void keep_within(struct blocks *blocks, int64_t room)
{
    struct nct_level *level = &blocks->level;

    if (blocks->size >= room || level->in_file < blocks->size)
        level->count = 1;
    else
        level->count = nct_min(level->count, (room - blocks->size) / level->in_file + 1);
    blocks->size = nct_min(blocks->size, room);
}

static int release_all(struct joiner *joiner)
{
    int err = 0;

    for (int stage = 0; err == 0 && stage < STAGES; stage++)
        err = release(joiner, stage);
    return err;
}

/* Both take some whole blocks or a part of the first, and leave in `blocks` how much that is. */
static int take_from_array(struct joiner *joiner, const struct nct_array *array,
                           struct blocks *blocks)
{
    struct nct_box box = {.address = blocks->address};
    int err = array == joiner->array ? 0 : release_all(joiner);
    int64_t most = array->step_size < array->pitch[0] ? array->step_size : INT64_MAX;
    int slowest = start_box(array, &box, blocks->offset, nct_min(blocks->size, most));
    int64_t size = box.spans[slowest].block * array->pitch[slowest];

    blocks->level.count = size == blocks->size && blocks->level.count > 1
                              ? repeat_box(array, &box, slowest, blocks->level)
                              : 1;
    blocks->size = size;
    joiner->array = array;
    return err ? err : push(joiner, 0, &box);
}

static int take_flat(const struct joiner *joiner, const struct nct_stretch *gap,
                     struct blocks *blocks)
{
    int64_t aligned = blocks->offset / NCT_FLAT_CHUNK * NCT_FLAT_CHUNK;
    struct nct_piece piece = {.chunk = nct_max(aligned, gap->start),
                              .offset = blocks->offset,
                              .address = blocks->address};

    keep_within(blocks, nct_min(aligned + NCT_FLAT_CHUNK, gap->end) - piece.offset);
    piece.size = blocks->size;
    nct_levels_add(piece.levels, &piece.depth, &piece.size, blocks->level);
    return joiner->sink->pieces.take(joiner->sink->pieces.context, &piece);
}

static struct blocks pair_up(const struct nct_run *file, const struct nct_run *memory,
                             uintptr_t address)
{
    int64_t size = nct_min(file->size, memory->size);
    bool whole_in_file = size == file->size, whole_in_memory = size == memory->size;

    return (struct blocks){file->offset,
                           size,
                           address + (uintptr_t)memory->offset,
                           {nct_min(whole_in_file ? file->count : file->size / size,
                                    whole_in_memory ? memory->count : memory->size / size),
                            whole_in_file ? file->stride : size,
                            whole_in_memory ? memory->stride : size}};
}

static void pass(struct nct_cursor *cursor, const struct blocks *blocks)
{
    if (blocks->size == cursor->run.size)
        nct_cursor_skip_blocks(cursor, blocks->level.count);
    else
        nct_cursor_skip_bytes(cursor, blocks->size * blocks->level.count);
}

int64_t nct_map_cut(const struct nct_map *map, const struct nct_request *request, int64_t limit,
                    const struct nct_chunk_sink *sink)
{
    struct nct_cursor file, memory;
    struct joiner joiner = {.sink = sink};
    struct nct_stretch place = {0};
    int64_t done = 0;
    int err = 0;

    nct_cursor_start(&file, request->file, request->position, request->length);
    nct_cursor_start(&memory, request->memory, 0, request->length);
    while (err == 0 && file.run.count > 0 && file.run.offset < limit) {
        struct blocks blocks = pair_up(&file.run, &memory.run, request->address);

        keep_within(&blocks, limit - blocks.offset);
        if (blocks.offset < place.start || blocks.offset >= place.end)
            place = nct_map_find(map, blocks.offset);
        err = place.array ? take_from_array(&joiner, place.array, &blocks)
                          : take_flat(&joiner, &place, &blocks);
        done += blocks.size * blocks.level.count;
        pass(&file, &blocks);
        pass(&memory, &blocks);
    }
    if (err == 0)
        err = release_all(&joiner);
    return err ? err : done;
}

int nct_map_cut_range(const struct nct_map *map, int64_t offset, int64_t end, struct nct_sink sink)
{
    struct nct_layout range;
    const struct nct_request request = {.file = &range, .length = end - offset, .memory = &range};
    int err = nct_layout_block(&range, offset, end - offset);

    if (err != 0)
        return err;
    return nct_error_of(
        nct_map_cut(map, &request, INT64_MAX, &(struct nct_chunk_sink){.pieces = sink}));
}
