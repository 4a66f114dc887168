/* Copies between segments and a tile, and from the marks of a tile to requests. */
#include "adio/collective/tile.h"

enum { MOST_RUNS = 1 << 14 }; /* in one request */

int nct_tile_init(struct nct_tile *tile, const struct nct_tiling *tiling)
{
    /* Pages that no call touches cost nothing. */
    *tile = (struct nct_tile){.bytes = nct_os.realloc(NULL, (size_t)tiling->tile_size),
                              .marks = calloc(1, (size_t)tiling->tile_size),
                              .low = INT64_MAX};
    return tile->bytes && tile->marks ? 0 : nct_fail(-ENOMEM, "no memory for cb_buffer_size");
}

void nct_tile_free(struct nct_tile *tile)
{
    free(tile->bytes);
    free(tile->marks);
}

void nct_tile_clear(struct nct_tile *tile)
{
    if (tile->low < tile->high)
        memset(tile->marks + tile->low, 0, (size_t)(tile->high - tile->low));
    tile->low = INT64_MAX;
    tile->high = 0;
}

/* An irregular view has an entry for each block, and a piece would cost several times the copy. */
static inline void apply_block(char *bytes, char *marks, enum nct_tile_step step, int64_t size,
                               char *data)
{
    if (step == NCT_TILE_GIVE) {
        nct_copy_block(data, bytes, size);
        return;
    }
    nct_mark_block(marks, size);
    if (step == NCT_TILE_TAKE)
        nct_copy_block(bytes, data, size);
}

/* Returns the bytes of the piece. */
static int64_t apply_piece(struct nct_tile *tile, enum nct_tile_step step, struct nct_piece piece,
                           char *data)
{
    nct_piece_move_to(&piece, data);
    if (step != NCT_TILE_GIVE)
        nct_pieces_mark(&piece, &piece + 1, tile->marks, 0);
    if (step != NCT_TILE_MARK)
        nct_piece_copy_spread(&piece, step == NCT_TILE_TAKE ? NCT_WRITE : NCT_READ,
                              tile->bytes + piece.offset);
    return nct_piece_bytes(&piece);
}

void nct_tile_apply(struct nct_tile *tile, enum nct_tile_step step, const char *bytes, char *data)
{
    const struct nct_segment segment = nct_segment_at(bytes);
    const char *at = bytes + sizeof segment, *last = at + segment.description_size;
    int64_t end = segment.place, low = tile->low, high = tile->high, done = 0;
    char *image = tile->bytes, *marks = tile->marks;
    struct nct_piece piece = {0};

    while (at < last) {
        at = nct_entry_decode(at, &end, &piece);
        low = nct_min(low, piece.offset);
        high = nct_max(high, end);
        if (piece.depth == 0) {
            apply_block(image + piece.offset, marks + piece.offset, step, piece.size, data + done);
            done += piece.size;
        } else {
            done += apply_piece(tile, step, piece, data + done);
        }
    }
    nct_assert(done == segment.data_size && low >= 0);
    if (step != NCT_TILE_GIVE) {
        tile->low = low;
        tile->high = high;
    }
}

/* The marked runs of a tile, as they gather: in two shapes, or as pieces for a store with tiles. */
struct gathering {
    const struct nct_tile *tile;
    const struct nct_tile_move *move;
    struct nct_shape *in_file, *in_tile;
    struct nct_piece_queue pieces;
};

static int transfer(const struct gathering *gathering)
{
    const struct nct_tile_move *move = gathering->move;
    struct nct_layout in_file, in_tile;
    const struct nct_request request = {.direction = move->direction,
                                        .file = &in_file,
                                        .length = gathering->in_file->summary.size,
                                        .memory = &in_tile,
                                        .address = (uintptr_t)gathering->tile->bytes,
                                        .is_collective = true};

    nct_shape_finish(gathering->in_file);
    nct_shape_finish(gathering->in_tile);
    int err = nct_layout_repeat(&in_file, gathering->in_file, 0, 0, 1);
    if (err == 0)
        err = nct_layout_repeat(&in_tile, gathering->in_tile, 0, 0, 1);
    if (err != 0)
        return err;

    int64_t moved = nct_store_transfer(move->store, &request);
    move->corrections->count[NCT_CALLS]--;
    move->corrections->count[NCT_BYTES_ASKED] -= request.length;
    move->corrections->count[NCT_BYTES_MOVED] -= nct_max(moved, 0);
    if (moved >= 0 && moved < request.length)
        *move->limit = nct_min(*move->limit, nct_layout_locate(&in_file, moved));
    return nct_error_of(moved);
}

/* Moves what the shapes have, unless `err` is set, and lets them go. */
static int end_request(struct gathering *gathering, int err)
{
    if (err == 0 && gathering->in_file)
        err = transfer(gathering);
    nct_shape_release(gathering->in_file);
    nct_shape_release(gathering->in_tile);
    gathering->in_file = gathering->in_tile = NULL;
    return err;
}

static int add_to_shapes(struct gathering *gathering, struct nct_run run, int64_t offset)
{
    int err = gathering->in_file ? 0 : nct_shape_create(&gathering->in_file);

    if (err == 0 && !gathering->in_tile)
        err = nct_shape_create(&gathering->in_tile);
    if (err == 0)
        err = nct_shape_append_blocks(gathering->in_file, offset, run.count, run.stride, run.size);
    if (err == 0)
        err = nct_shape_append_blocks(gathering->in_tile, run.offset, run.count, run.stride,
                                      run.size);
    if (err != 0 || gathering->in_file->count < MOST_RUNS)
        return err;
    return end_request(gathering, 0);
}

/* `run` lies in the tile, within one strip. */
static int add_run(struct gathering *gathering, int64_t strip, struct nct_run run)
{
    const struct nct_tiling *tiling = gathering->move->tiling;
    int64_t offset = nct_strip_offset(tiling, strip) + run.offset - nct_strip_place(tiling, strip);

    if (run.count == 0)
        return 0;
    if (!gathering->pieces.mover.move)
        return add_to_shapes(gathering, run, offset);
    return nct_piece_queue_add(
        &gathering->pieces,
        &(struct nct_piece){.chunk = offset,
                            .offset = offset,
                            .size = run.size,
                            .address = (uintptr_t)gathering->tile->bytes + (uintptr_t)run.offset,
                            .data_file = (int)(strip % tiling->width),
                            .depth = run.count > 1,
                            .levels = {{run.count, run.stride, run.stride}}});
}

/* Finds the marked blocks in [from, to), and joins those that repeat. */
static int add_strip(struct gathering *gathering, int64_t strip, int64_t from, int64_t to)
{
    const char *marks = gathering->tile->marks, *start;
    struct nct_run run = {0};
    int err = 0;

    while (err == 0 && from < to && (start = memchr(marks + from, 1, (size_t)(to - from)))) {
        int64_t offset = start - marks, size = (int64_t)strnlen(start, (size_t)(to - offset));

        if (run.count == 1 && size == run.size)
            run.stride = offset - run.offset;
        if (size == run.size && offset == run.offset + run.count * run.stride) {
            run.count++;
        } else {
            err = add_run(gathering, strip, run);
            run = (struct nct_run){offset, size, size, 1};
        }
        from = offset + size;
    }
    return err ? err : add_run(gathering, strip, run);
}

int nct_tile_move(struct nct_tile *tile, const struct nct_tile_move *move)
{
    const struct nct_tiling *tiling = move->tiling;
    struct nct_store *tiles = nct_store_tiles(move->store);
    struct gathering gathering = {.tile = tile, .move = move, .pieces.direction = move->direction};
    int err = 0;

    nct_assert(tile->high <= tiling->tile_size);
    if (tiles)
        gathering.pieces.mover = (struct nct_mover){tiles->ops->tiles->move, tiles};
    for (int i = 0; err == 0 && i < tiling->strips; i++) {
        int64_t strip = (move->window * tiling->strips + i) * tiling->owners + move->owner;
        int64_t end = i + 1 < tiling->strips ? (i + 1) * tiling->strip_size : tiling->tile_size;

        err = add_strip(&gathering, strip, nct_max(tile->low, i * tiling->strip_size),
                        nct_min(tile->high, end));
    }
    nct_tile_clear(tile);
    return (int)nct_piece_queue_end(&gathering.pieces, end_request(&gathering, err));
}
