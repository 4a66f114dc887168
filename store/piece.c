/* Measures, sorts, copies and queues pieces. Nothing here does I/O. */
#include "store/piece.h"

int64_t nct_piece_bytes(const struct nct_piece *piece)
{
    int64_t bytes = piece->size;

    for (int i = 0; i < piece->depth; i++)
        bytes *= piece->levels[i].count;
    return bytes;
}

int64_t nct_piece_end(const struct nct_piece *piece)
{
    int64_t end = piece->offset + piece->size;

    for (int i = 0; i < piece->depth; i++)
        end += (piece->levels[i].count - 1) * piece->levels[i].in_file;
    return end;
}

int nct_pieces_next_chunk(const struct nct_piece *pieces, int count, int first)
{
    int next = first + 1;

    while (next < count && nct_same_chunk(&pieces[first], &pieces[next]))
        next++;
    return next;
}

static int compare_chunks(const void *first, const void *second)
{
    const struct nct_piece *a = first, *b = second;

    if (a->data_file != b->data_file)
        return a->data_file - b->data_file;
    if (a->chunk != b->chunk)
        return a->chunk < b->chunk ? -1 : 1;
    return a->order - b->order;
}

static int compare_ranks(const void *first, const void *second)
{
    const struct nct_piece *a = first, *b = second;

    return a->rank != b->rank ? a->rank - b->rank : compare_chunks(a, b);
}

void nct_pieces_sort(struct nct_piece *pieces, int count, bool by_rank)
{
    for (int i = 0; i < count; i++)
        pieces[i].order = i;
    if (count > 1)
        qsort(pieces, (size_t)count, sizeof *pieces, by_rank ? compare_ranks : compare_chunks);
}

void nct_levels_add(struct nct_level *levels, int *depth, int64_t *size, struct nct_level level)
{
    struct nct_level block = {*size, 1, 1}, *last = *depth > 0 ? &levels[*depth - 1] : &block;
    bool continues = level.in_file == last->count * last->in_file &&
                     level.in_memory % last->count == 0 &&
                     level.in_memory / last->count == last->in_memory;

    if (level.count > 1 && !continues)
        levels[(*depth)++] = level;
    else
        last->count *= level.count;
    *size = block.count;
}

void nct_piece_move_to(struct nct_piece *piece, char *packed)
{
    const struct nct_piece old = *piece;
    int64_t bytes = old.size;

    piece->address = (uintptr_t)packed;
    piece->depth = 0;
    for (const struct nct_level *l = old.levels; l < old.levels + old.depth; bytes *= l++->count)
        nct_levels_add(piece->levels, &piece->depth, &piece->size,
                       (struct nct_level){l->count, l->in_file, bytes});
}

/* Copies between a piece's memory and `other`, which has the strides that it has in the file. */
static void copy_levels(const struct nct_copy_kernel *kernel, const struct nct_piece *piece,
                        int depth, nct_direction direction, uintptr_t memory, char *other)
{
    const struct nct_level level = depth ? piece->levels[depth - 1] : (struct nct_level){1, 0, 0};
    const bool writes = direction == NCT_WRITE;

    if (depth > 1) {
        for (int64_t i = 0; i < level.count; i++)
            copy_levels(kernel, piece, depth - 1, direction,
                        memory + (uintptr_t)(i * level.in_memory), other + i * level.in_file);
        return;
    }
    kernel->copy(&(struct nct_copy){.to = writes ? other : (char *)memory,
                                    .from = writes ? (char *)memory : other,
                                    .to_stride = writes ? level.in_file : level.in_memory,
                                    .from_stride = writes ? level.in_memory : level.in_file,
                                    .size = piece->size,
                                    .count = level.count});
}

void nct_piece_copy_spread(const struct nct_piece *piece, nct_direction direction, char *as_in_file)
{
    copy_levels(nct_copy_kernel(), piece, piece->depth, direction, piece->address, as_in_file);
}

/* The same memory, with no gaps on the file's side. */
static struct nct_piece made_dense(const struct nct_piece *piece)
{
    struct nct_piece dense = *piece;
    int64_t bytes = piece->size;

    dense.depth = 0;
    for (const struct nct_level *l = piece->levels; l < piece->levels + piece->depth;
         bytes *= l++->count)
        nct_levels_add(dense.levels, &dense.depth, &dense.size,
                       (struct nct_level){l->count, bytes, l->in_memory});
    return dense;
}

bool nct_piece_is_packed(const struct nct_piece *piece)
{
    return made_dense(piece).depth == 0;
}

void nct_piece_copy_packed(const struct nct_piece *piece, nct_direction direction, char *packed)
{
    const struct nct_piece dense = made_dense(piece);

    nct_piece_copy_spread(&dense, direction, packed);
}

/* Packs the start of a dense piece at its offset, and leaves it the rest. Returns whether any. */
static bool pack_slice(const struct nct_copy_kernel *kernel, struct nct_piece *piece, char *packed)
{
    enum { SLICE = 1024 };
    struct nct_level *outer = &piece->levels[piece->depth - 1];
    const int64_t left = outer->count;

    if (left == 0)
        return false;
    outer->count = nct_min(left, nct_divide_up(SLICE, outer->in_file));
    copy_levels(kernel, piece, piece->depth, NCT_WRITE, piece->address, packed + piece->offset);
    piece->address += (uintptr_t)(outer->count * outer->in_memory);
    piece->offset += outer->count * outer->in_file;
    outer->count = left - outer->count;
    return outer->count > 0;
}

/* Neighbouring chunks share rows of memory, so a slice of each in turn reads it almost in order. */
void nct_pieces_pack(const struct nct_piece *first, const struct nct_piece *end, char *packed)
{
    enum { TOGETHER = 64 };
    const struct nct_copy_kernel *kernel = nct_copy_kernel();
    struct nct_piece rest[TOGETHER];

    for (int64_t offset = 0; first < end;) {
        int count = 0;

        for (; count < TOGETHER && first < end; offset += nct_piece_bytes(first++)) {
            struct nct_piece *piece = &rest[count++];

            *piece = made_dense(first);
            piece->offset = offset;
            if (piece->depth == 0)
                piece->levels[piece->depth++] = (struct nct_level){1, piece->size, piece->size};
        }
        for (bool has_more = true; has_more;) {
            has_more = false;
            for (int i = 0; i < count; i++)
                has_more |= pack_slice(kernel, &rest[i], packed);
        }
    }
}

static void mark_levels(const struct nct_piece *piece, int depth, char *marks)
{
    const struct nct_level level = depth ? piece->levels[depth - 1] : (struct nct_level){1, 0, 0};
    const int64_t size = piece->size;

    for (int64_t i = 0; i < level.count; i++) {
        if (depth > 1)
            mark_levels(piece, depth - 1, marks + i * level.in_file);
        else
            nct_mark_block(marks + i * level.in_file, size);
    }
}

/* Whether each block of the second follows one of the first, as the steps of a point do. */
static bool widens(const struct nct_piece *piece, const struct nct_piece *next)
{
    bool alike = next->offset == piece->offset + piece->size && next->depth == piece->depth;

    for (int i = 0; alike && i < piece->depth; i++)
        alike = next->levels[i].count == piece->levels[i].count &&
                next->levels[i].in_file == piece->levels[i].in_file;
    return alike;
}

void nct_pieces_mark(const struct nct_piece *first, const struct nct_piece *end, char *marks,
                     int64_t origin)
{
    while (first < end) {
        struct nct_piece wide = *first++;
        while (first < end && widens(&wide, first))
            wide.size += first++->size;
        mark_levels(&wide, wide.depth, marks + (wide.offset - origin));
    }
}

static int send_queued(struct nct_piece_queue *queue)
{
    int count = queue->count;

    queue->count = 0;
    return count ? queue->mover.move(queue->mover.context, queue->direction, queue->pieces, count)
                 : 0;
}

int nct_piece_queue_add(void *context, const struct nct_piece *piece)
{
    struct nct_piece_queue *queue = context;
    int err = queue->count == NCT_MOST_PIECES ? send_queued(queue) : 0;

    if (queue->count == queue->capacity) {
        int capacity = queue->capacity ? 4 * queue->capacity : 4;
        struct nct_piece *pieces = nct_os.realloc(queue->pieces, capacity * sizeof *pieces);
        if (!pieces)
            return nct_fail(-ENOMEM, "no memory to map a request to chunks");
        queue->pieces = pieces;
        queue->capacity = capacity;
    }
    queue->pieces[queue->count++] = *piece;
    return err;
}

int64_t nct_piece_queue_end(struct nct_piece_queue *queue, int64_t result)
{
    int err = result < 0 ? 0 : send_queued(queue);

    free(queue->pieces);
    return err ? err : result;
}
