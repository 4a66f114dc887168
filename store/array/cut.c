/* Cuts a box of the array at the edges of its chunks. */
#include "store/array/geometry.h"

struct cutter {
    const struct nct_array *array;
    const struct nct_box *box;
    const struct nct_chunk_sink *sink;
    int64_t chunk[NCT_MOST_AXES];
    struct nct_span spans[NCT_MOST_AXES]; /* within that chunk */
};

/* A piece has room for the inner levels. Any outer ones are counted out. */
static int emit(const struct cutter *cutter, struct nct_piece piece, const struct nct_level *levels,
                int depth)
{
    const struct nct_chunk_sink *sink = cutter->sink;
    int err = 0;

    if (depth <= NCT_PIECE_LEVELS) {
        for (piece.depth = 0; piece.depth < depth; piece.depth++)
            piece.levels[piece.depth] = levels[piece.depth];
        if (sink->note)
            sink->note(sink->context, cutter->array, cutter->chunk, &piece);
        return sink->pieces.take(sink->pieces.context, &piece);
    }
    for (int64_t i = 0; err == 0 && i < levels[depth - 1].count; i++) {
        err = emit(cutter, piece, levels, depth - 1);
        piece.offset += levels[depth - 1].in_file;
        piece.address += (uintptr_t)levels[depth - 1].in_memory;
    }
    return err;
}

/* The axis that is the `place`th fastest within a chunk. */
static int axis_at(const struct nct_array *array, int place)
{
    int last = array->axes - 1;

    if (!array->spec.by_point || place == 0)
        return last - place;
    return place == 1 ? 0 : last + 1 - place;
}

static int make_piece(const struct cutter *cutter, uintptr_t address)
{
    const struct nct_array *array = cutter->array;
    struct nct_piece piece = {.size = 1, .address = address};
    struct nct_level levels[2 * NCT_MOST_AXES];
    int depth = 0, err = nct_array_place(array, cutter->chunk, &piece.data_file, &piece.chunk);
    int64_t stride = 1;

    piece.offset = piece.chunk;
    for (int place = 0; place < array->axes; place++) {
        int axis = axis_at(array, place);
        const struct nct_span *span = &cutter->spans[axis];
        int64_t extent = array->extent[axis];

        piece.offset += span->start * stride;
        nct_levels_add(levels, &depth, &piece.size,
                       (struct nct_level){span->block, stride, span->pitch});
        if (span->count > 1)
            nct_levels_add(levels, &depth, &piece.size,
                           (struct nct_level){span->count, span->step * stride, span->run_pitch});
        /* A chunk at the array's edge is stored as the smaller box that it is. */
        stride *= axis ? nct_min(extent, array->size[axis] - cutter->chunk[axis] * extent) : extent;
    }
    return err ? err : emit(cutter, piece, levels, depth);
}

static int cut_axis(struct cutter *cutter, int axis, uintptr_t address)
{
    if (axis == cutter->array->axes)
        return make_piece(cutter, address);

    const struct nct_span *whole = &cutter->box->spans[axis];
    struct nct_span *part = &cutter->spans[axis];
    int64_t extent = cutter->array->extent[axis];
    int err = 0;

    *part = *whole;
    for (int64_t run = 0, done = 0; err == 0 && run < whole->count;) {
        int64_t index = whole->start + run * whole->step + done;

        cutter->chunk[axis] = index / extent;
        part->start = index % extent;
        part->block = nct_min(whole->block - done, extent - part->start);
        part->count = 1;
        if (part->block == whole->block && whole->count > 1)
            part->count =
                nct_min(whole->count - run, (extent - part->start - part->block) / whole->step + 1);
        err = cut_axis(cutter, axis + 1,
                       address + (uintptr_t)(run * whole->run_pitch + done * whole->pitch));
        done = (done + part->block) % whole->block;
        run += done == 0 ? part->count : 0;
    }
    return err;
}

int nct_array_cut_box(const struct nct_array *array, const struct nct_box *box,
                      const struct nct_chunk_sink *sink)
{
    struct cutter cutter; /* not zeroed: that would show in an irregular view */

    cutter.array = array;
    cutter.box = box;
    cutter.sink = sink;
    return cut_axis(&cutter, 0, box->address);
}

int64_t nct_array_chunk_box(const struct nct_array *array, const int64_t chunk[NCT_MOST_AXES],
                            int64_t steps, struct nct_box *box)
{
    int64_t bytes = 1;

    for (int axis = array->axes - 1; axis >= 0; axis--) {
        int64_t start = chunk[axis] * array->extent[axis];
        int64_t block = nct_min(array->extent[axis], (axis ? array->size[axis] : steps) - start);

        box->spans[axis] = (struct nct_span){start, block, 1, 0, bytes, 0};
        bytes *= nct_max(block, 0);
    }
    return bytes / array->spec.item;
}

void nct_array_chunk_at(const struct nct_array *array, int64_t rank, int64_t chunk[NCT_MOST_AXES])
{
    for (int axis = array->axes - 1; axis > 0; rank /= array->grid[axis--])
        chunk[axis] = rank % array->grid[axis];
    chunk[0] = rank;
}

int64_t nct_array_chunk_rank(const struct nct_array *array, const int64_t chunk[NCT_MOST_AXES])
{
    int64_t rank = chunk[0];

    for (int axis = 1; axis < array->axes - 1; axis++)
        rank = rank * array->grid[axis] + chunk[axis];
    return rank;
}
