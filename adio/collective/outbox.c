/* Packing a request or pieces into an outbox, and the bytes of a description. */
#include "adio/collective/outbox.h"

#include "nct/move/pack.h"

enum {
    LONGEST_ENTRY = 10 * (2 + 2 * NCT_PIECE_LEVELS) + 1, /* which also holds a short part */
    SMALLEST_AREA = 4096,
    ALIGNMENT = 64,
};

static int64_t align(int64_t size)
{
    return nct_divide_up(size, ALIGNMENT) * ALIGNMENT;
}

/* A rank's share of a window is about a tile, and rarely exactly that. */
struct nct_outbox_sizes nct_outbox_sizes(const struct nct_tiling *tiling)
{
    struct nct_outbox_sizes sizes = {.descriptions = tiling->owners * (int64_t)sizeof(int32_t)};

    sizes.data = align(sizes.descriptions + nct_max(tiling->tile_size / 2, SMALLEST_AREA));
    sizes.whole = align(sizes.data + tiling->tile_size + tiling->tile_size / 8);
    return sizes;
}

static inline char *put_number(char *bytes, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *bytes++ = (char)(number | 0x80);
    *bytes++ = (char)number;
    return bytes;
}

/* An outbox that is being filled. */
struct packer {
    const struct nct_tiling *tiling;
    struct nct_outbox_sizes sizes;
    char *outbox;
    char *at;     /* the next byte of a description */
    int64_t data; /* the offset of the next byte of data */

    /* Of the open segment. */
    int64_t strip, end;
    char *header;
    int64_t first_data;
};

static bool has_room(const struct packer *packer, int64_t bytes)
{
    return packer->at + sizeof(struct nct_segment) + LONGEST_ENTRY <=
               packer->outbox + packer->sizes.data &&
           packer->data + bytes <= packer->sizes.whole;
}

static void close_segment(struct packer *packer)
{
    if (!packer->header)
        return;
    int32_t *first = (int32_t *)packer->outbox + nct_strip_owner(packer->tiling, packer->strip);
    const struct nct_segment segment = {
        .next = *first,
        .description_size = (int32_t)(packer->at - packer->header - (int64_t)sizeof segment),
        .data = (int32_t)packer->first_data,
        .data_size = (int32_t)(packer->data - packer->first_data),
        .place = (int32_t)nct_strip_place(packer->tiling, packer->strip)};

    memcpy(packer->header, &segment, sizeof segment);
    *first = (int32_t)(packer->header - packer->outbox);
}

static void open_segment(struct packer *packer, int64_t strip)
{
    close_segment(packer);
    packer->strip = strip;
    packer->end = nct_strip_offset(packer->tiling, strip);
    packer->header = packer->at;
    packer->at += sizeof(struct nct_segment);
    packer->first_data = packer->data;
}

static inline void put_entry(struct packer *packer, int64_t offset, int64_t size, int depth,
                             const struct nct_level *levels)
{
    int64_t distance = offset - packer->end, bytes = size;
    char *at =
        put_number(packer->at, distance < 0 ? ~((uint64_t)distance << 1) : (uint64_t)distance << 1);

    at = put_number(at, (uint64_t)size << 1 | (depth > 0));
    if (depth > 0)
        *at++ = (char)depth;
    packer->end = offset + size;
    for (const struct nct_level *level = levels; level < levels + depth; level++) {
        at = put_number(put_number(at, (uint64_t)level->count), (uint64_t)level->in_file);
        packer->end += (level->count - 1) * level->in_file;
        bytes *= level->count;
    }
    packer->at = at;
    packer->data += bytes;
}

void nct_source_of_request(struct nct_source *source, const struct nct_request *request)
{
    /* Field by field: zeroing the cursors would show in a small call. */
    source->direction = request->direction;
    source->request = request->length > 0 ? request : NULL;
    source->done = source->packed = source->count = source->first = source->next = 0;
    source->limit = INT64_MAX;
    if (request->length == 0)
        return;
    nct_assert(request->file->summary.order == NCT_ASCENDING);
    nct_cursor_start(&source->in_file, request->file, request->position, request->length);
    nct_cursor_start(&source->in_memory, request->memory, 0, request->length);
}

static int64_t strip_of(const struct nct_tiling *tiling, const struct nct_piece *piece)
{
    return nct_strip_at(tiling, piece->data_file, piece->chunk);
}

static int compare_strips(const void *first, const void *second, void *tiling)
{
    const struct nct_piece *a = first, *b = second;
    int64_t difference = strip_of(tiling, a) - strip_of(tiling, b);

    if (difference == 0)
        return a->order - b->order;
    return difference < 0 ? -1 : 1;
}

void nct_source_of_pieces(struct nct_source *source, const struct nct_tiling *tiling,
                          nct_direction direction, struct nct_piece *pieces, int count)
{
    nct_source_of_request(source, &(struct nct_request){.direction = direction});
    source->pieces = pieces;
    source->count = count;
    for (int i = 0; i < count; i++)
        pieces[i].order = i;
    if (count > 1)
        qsort_r(pieces, (size_t)count, sizeof *pieces, compare_strips, (void *)tiling);
}

/* Returns -1 at the end. */
static int64_t next_strip(const struct nct_source *source, const struct nct_tiling *tiling)
{
    const struct nct_run *run = &source->in_file.run;

    if (!source->request)
        return source->next < source->count ? strip_of(tiling, &source->pieces[source->next]) : -1;
    return run->count > 0 && run->offset < source->limit ? nct_strip_at(tiling, 0, run->offset)
                                                         : -1;
}

int64_t nct_source_window(const struct nct_source *source, const struct nct_tiling *tiling)
{
    int64_t strip = next_strip(source, tiling);

    return strip < 0 ? NCT_NO_WINDOW : nct_strip_window(tiling, strip);
}

/* Describes the short parts that come next, while they end by `end`. Returns whether any did. */
static bool pack_short_parts(struct packer *shared, struct nct_cursor *cursor, int64_t end)
{
    const struct nct_short_parts parts = nct_cursor_short_parts(cursor);
    const struct nct_part *part = parts.first;
    struct packer packer = *shared; /* which the bytes that it writes cannot alias */

    for (; part < parts.end && nct_is_short_part(part); part++) {
        const struct nct_part blocks = *part;
        int64_t offset = parts.base + blocks.offset, bytes = blocks.size * blocks.count;

        if (offset + nct_short_part_span(&blocks) > end || !has_room(&packer, bytes) ||
            packer.data - shared->data + bytes > parts.left)
            break;
        for (int64_t i = 0; i < blocks.count; i++)
            put_entry(&packer, offset + i * blocks.stride, blocks.size, 0, NULL);
    }
    nct_cursor_skip_parts(cursor, part, packer.data - shared->data);
    *shared = packer;
    return part > parts.first;
}

/* Describes blocks until the strip ends or the outbox is full. */
static void pack_blocks(struct packer *packer, struct nct_cursor *cursor)
{
    int64_t end = nct_strip_offset(packer->tiling, packer->strip) + packer->tiling->strip_size;

    do {
        if (pack_short_parts(packer, cursor, end))
            continue;
        const struct nct_run run = nct_cursor_take(cursor, packer->sizes.whole - packer->data, end);

        put_entry(packer, run.offset, run.size, run.count > 1,
                  &(struct nct_level){.count = run.count, .in_file = run.stride});
    } while (cursor->run.count > 0 && cursor->run.offset < end && has_room(packer, 1));
}

static void pack_piece(struct packer *packer, nct_direction direction,
                       const struct nct_piece *piece)
{
    if (direction == NCT_WRITE)
        nct_piece_copy_packed(piece, NCT_WRITE, packer->outbox + packer->data);
    put_entry(packer, piece->offset, piece->size, piece->depth, piece->levels);
}

void nct_source_pack(struct nct_source *source, const struct nct_tiling *tiling, int64_t window,
                     char *outbox)
{
    const struct nct_outbox_sizes sizes = nct_outbox_sizes(tiling);
    struct packer packer = {tiling, sizes, outbox, outbox + sizes.descriptions, sizes.data, -1,
                            0,      NULL,  0};
    const struct nct_request *request = source->request;

    memset(outbox, 0, (size_t)sizes.descriptions);
    source->first = source->next;
    while (nct_source_window(source, tiling) == window &&
           has_room(&packer, request ? 1 : nct_piece_bytes(&source->pieces[source->next]))) {
        if (next_strip(source, tiling) != packer.strip)
            open_segment(&packer, next_strip(source, tiling));
        if (request)
            pack_blocks(&packer, &source->in_file);
        else
            pack_piece(&packer, source->direction, &source->pieces[source->next++]);
    }
    close_segment(&packer);
    nct_assert(packer.at <= outbox + sizes.data && packer.data <= sizes.whole);

    source->done += source->packed;
    source->packed = packer.data - sizes.data;
    nct_assert(source->packed > 0 || nct_source_window(source, tiling) > window);
    if (request && source->direction == NCT_WRITE)
        nct_copy_packed(&source->in_memory, request->address, NCT_WRITE, outbox + sizes.data,
                        source->packed);
}

void nct_source_unpack(struct nct_source *source, const struct nct_tiling *tiling, char *outbox)
{
    const struct nct_request *request = source->request;
    char *data = outbox + nct_outbox_sizes(tiling).data;
    int64_t size = source->packed;

    for (int i = source->first; i < source->next; data += nct_piece_bytes(&source->pieces[i++]))
        nct_piece_copy_packed(&source->pieces[i], NCT_READ, data);
    if (!request)
        return;
    if (source->limit < INT64_MAX)
        size = nct_min(size, nct_request_bytes_before(request, source->limit) - source->done);
    if (size > 0)
        nct_copy_packed(&source->in_memory, request->address, NCT_READ, data, size);
}
