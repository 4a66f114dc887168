/*
 * Hands pieces to the engines of the data files, which take only blocks that ascend. Where the
 * pieces of a chunk interleave or overlap, they meet in an image of it, which then moves once.
 * A write's short rows are packed there too, so that the tally and the engine share one gathering.
 *
 * Invariants:
 *  - A round has at most one share for each data file, and takes each chunk whole or not at all.
 *  - The images of a round lie in a row, in the order of their chunks, within `capacity`. That has
 *    room for any one chunk, so each round makes progress.
 *  - Only bytes that some piece has are moved: the gaps of an image never reach the file.
 */
#include "store/array/array.h"

enum {
    MOST_RUNS = 4096,  /* in the shares of one round */
    SHORT_ROW = 512,   /* longer ones stream from memory in any order */
    LEAST_PACKED = 16, /* fewer pieces are still in the cache when they are gathered again */
};

/* The pieces of one chunk. */
struct group {
    const struct nct_piece *first, *end;
    int64_t offset, size; /* of the range that holds them */
    bool ascends;
    bool is_packed; /* only if it ascends */
};

struct assembly {
    struct nct_array_store *store;
    nct_direction direction;
    bool may_pack;
    struct nct_split split;
    int64_t runs;
    char *images; /* and after them the marks of one image; NULL until they are needed */
    int64_t capacity, used;
};

static bool has_short_rows(const struct nct_piece *piece)
{
    return piece->size < SHORT_ROW && piece->depth > 0 && piece->levels[0].in_file == piece->size;
}

static struct group group_at(const struct assembly *assembly, const struct nct_piece *pieces,
                             int count, int first)
{
    struct group group = {.first = pieces + first,
                          .end = pieces + nct_pieces_next_chunk(pieces, count, first),
                          .offset = pieces[first].offset,
                          .ascends = true};
    int64_t end = 0;

    for (const struct nct_piece *piece = group.first; piece < group.end; piece++) {
        group.ascends &= piece->offset >= end;
        group.offset = nct_min(group.offset, piece->offset);
        end = nct_max(end, nct_piece_end(piece));
    }
    group.size = end - group.offset;
    group.is_packed = group.ascends && assembly->may_pack && has_short_rows(group.first);
    return group;
}

/* Appends one side of a piece, up to a level. */
static int append_levels(struct nct_shape *shape, const struct nct_piece *piece, int depth,
                         bool in_file, int64_t offset)
{
    if (depth == 0)
        return nct_shape_append_blocks(shape, offset, 1, 0, piece->size);

    const struct nct_level *level = &piece->levels[depth - 1];
    int64_t stride = in_file ? level->in_file : level->in_memory;
    struct nct_shape *item;
    if (depth == 1)
        return nct_shape_append_blocks(shape, offset, level->count, stride, piece->size);
    int err = nct_shape_create(&item);
    if (err == 0)
        err = append_levels(item, piece, depth - 1, in_file, 0);
    if (err == 0) {
        nct_shape_finish(item);
        err = nct_shape_append(shape, offset, level->count, stride, item);
    }
    nct_shape_release(item);
    return err;
}

static int append_piece(struct nct_share *share, const struct nct_piece *piece)
{
    int err = append_levels(share->file_shape, piece, piece->depth, true, piece->offset);

    return err ? err
               : append_levels(share->memory_shape, piece, piece->depth, false,
                               (int64_t)piece->address);
}

static void copy_group(const struct group *group, nct_direction direction, char *image)
{
    for (const struct nct_piece *piece = group->first; piece < group->end; piece++)
        nct_piece_copy_spread(piece, direction, image + (piece->offset - group->offset));
}

static bool takes_room(const struct group *group)
{
    return !group->ascends || group->is_packed;
}

/* Only the bytes that some piece has. */
static int append_image(struct assembly *assembly, struct nct_share *share,
                        const struct group *group)
{
    char *image = assembly->images + assembly->used, *marks = assembly->images + assembly->capacity;
    size_t parts = share->file_shape->count;
    int err = 0;

    assembly->used += group->size;
    nct_assert(assembly->used <= assembly->capacity);
    memset(marks, 0, (size_t)group->size + 1);
    nct_pieces_mark(group->first, group->end, marks, group->offset);
    for (const char *run = marks; err == 0 && run;) {
        const struct nct_piece block = {.offset = group->offset + (run - marks),
                                        .size = (int64_t)strlen(run),
                                        .address = (uintptr_t)image + (uintptr_t)(run - marks)};
        err = append_piece(share, &block);
        run += block.size;
        run = memchr(run, 1, (size_t)(marks + group->size - run));
    }
    assembly->runs += (int64_t)(share->file_shape->count - parts) + 1;
    return err;
}

static int append_group(struct assembly *assembly, const struct group *group)
{
    struct nct_split *split = &assembly->split;
    int err = 0;

    if (takes_room(group) && !assembly->images &&
        !(assembly->images = nct_os.realloc(NULL, 2 * (size_t)assembly->capacity + 1)))
        return nct_fail(-ENOMEM, "no memory to assemble a chunk");
    if (split->count == 0 || split->shares[split->count - 1].data_file != group->first->data_file)
        err = nct_split_add_share(split, group->first->data_file);
    struct nct_share *share = &split->shares[split->count - 1];
    if (err == 0 && !group->ascends)
        return append_image(assembly, share, group);
    for (const struct nct_piece *piece = group->first; err == 0 && piece < group->end; piece++) {
        struct nct_piece moved = *piece;

        if (group->is_packed) {
            nct_piece_move_to(&moved, assembly->images + assembly->used);
            assembly->used += nct_piece_bytes(piece);
            nct_assert(assembly->used <= assembly->capacity);
        }
        err = append_piece(share, &moved);
    }
    assembly->runs += group->end - group->first;
    return err;
}

/* Each data file takes its next chunks in turn, so that a round keeps many of them at work. */
struct queue {
    int next, taken, end;
};

static int fill_round(struct assembly *assembly, const struct nct_piece *pieces,
                      struct queue *queues, int queue_count)
{
    int64_t busy = 0;
    int err = 0;

    for (int i = 0; i < queue_count; i++)
        busy += queues[i].next < queues[i].end;
    for (struct queue *queue = queues; err == 0 && queue < queues + queue_count; queue++) {
        int64_t most_runs = assembly->runs + MOST_RUNS / nct_max(busy, 1);
        int64_t most_bytes = assembly->used + assembly->capacity / nct_max(busy, 1);

        for (queue->taken = queue->next; err == 0 && queue->next < queue->end &&
                                         assembly->runs <= most_runs &&
                                         assembly->used <= most_bytes;) {
            const struct group group = group_at(assembly, pieces, queue->end, queue->next);
            if (takes_room(&group) && assembly->used + group.size > assembly->capacity)
                break;
            err = append_group(assembly, &group);
            queue->next = (int)(group.end - pieces);
        }
    }
    return err;
}

/* Returns the end of their packed bytes. */
static char *pack_and_tally(struct nct_array_store *store, const struct nct_piece *first,
                            const struct nct_piece *end, char *packed)
{
    nct_pieces_pack(first, end, packed);
    for (; first < end; packed += nct_piece_bytes(first++)) {
        struct nct_piece moved = *first;

        nct_piece_move_to(&moved, packed);
        nct_tally_add(&store->tally, &store->map, &moved);
    }
    return packed;
}

/* For a write: fills the images, and tallies all pieces of the round. */
static void take_in(const struct assembly *assembly, const struct nct_piece *pieces,
                    const struct queue *queues, int queue_count)
{
    struct nct_array_store *store = assembly->store;
    char *image = assembly->images;

    for (const struct queue *queue = queues; queue < queues + queue_count; queue++) {
        const struct nct_piece *waiting = pieces + queue->taken; /* to be packed together */

        for (int next = queue->taken; next < queue->next;) {
            const struct group group = group_at(assembly, pieces, queue->end, next);

            next = (int)(group.end - pieces);
            if (group.is_packed)
                continue;
            image = pack_and_tally(store, waiting, group.first, image);
            waiting = group.end;
            for (const struct nct_piece *piece = group.first; piece < group.end; piece++)
                nct_tally_add(&store->tally, &store->map, piece);
            if (!group.ascends) {
                copy_group(&group, NCT_WRITE, image);
                image += group.size;
            }
        }
        image = pack_and_tally(store, waiting, pieces + queue->next, image);
    }
}

static void hand_out_images(const struct assembly *assembly, const struct nct_piece *pieces,
                            const struct queue *queues, int queue_count)
{
    char *image = assembly->images;

    for (const struct queue *queue = queues; queue < queues + queue_count; queue++) {
        for (int next = queue->taken; next < queue->next;) {
            const struct group group = group_at(assembly, pieces, queue->end, next);
            if (!group.ascends) {
                copy_group(&group, NCT_READ, image);
                image += group.size;
            }
            next = (int)(group.end - pieces);
        }
    }
}

/* Returns the count of data files that it has given work, or -errno. */
static int run_round(struct assembly *assembly, const struct nct_piece *pieces,
                     struct queue *queues, int queue_count)
{
    const struct nct_request whole = {.direction = assembly->direction};
    struct nct_split *split = &assembly->split;

    assembly->runs = assembly->used = 0;
    int err = fill_round(assembly, pieces, queues, queue_count), shares = split->count;
    for (int i = 0; err == 0 && i < shares; i++)
        err = nct_share_finish(&split->shares[i], &whole);
    if (err == 0 && assembly->direction == NCT_WRITE)
        take_in(assembly, pieces, queues, queue_count);
    if (err == 0 && shares > 0)
        err = nct_store_move_shares(assembly->store->store.lower, split);
    if (err == 0 && assembly->direction == NCT_READ && assembly->used > 0)
        hand_out_images(assembly, pieces, queues, queue_count);
    nct_split_release(split);
    return err ? err : shares;
}

/* A log ends its own chunks where the array's do. */
static void tell_slots(const struct nct_array_store *self, const struct nct_piece *last)
{
    const struct nct_array *array =
        self->map.is_final ? self->map.arrays : nct_map_find(&self->map, last->chunk).array;

    self->container->first_slot = array ? nct_array_first_slot(array) : 0;
    self->container->slot_size = array && !array->spec.record ? array->chunk_size : 0;
}

int nct_pieces_move(void *store, nct_direction direction, struct nct_piece *pieces, int count)
{
    struct nct_array_store *self = store;
    struct nct_container *container = self->container;
    int64_t buffer_size = container->settings.buffer_size[direction] * container->depth;
    struct assembly assembly = {
        .store = self,
        .direction = direction,
        .may_pack = direction == NCT_WRITE && count >= LEAST_PACKED,
        .capacity = nct_max(nct_max(self->map.largest_chunk, NCT_FLAT_CHUNK),
                            nct_min(buffer_size, NCT_LARGEST_CHUNK)),
    };
    struct queue queues[NCT_MOST_DATA_FILES];
    int queue_count = 0, result = 1;

    nct_pieces_sort(pieces, count, false);
    for (int i = 0; i < count; queues[queue_count - 1].end = ++i) {
        if (i == 0 || pieces[i].data_file != pieces[i - 1].data_file)
            queues[queue_count++].next = i;
    }
    if (count > 0 && nct_store_has(&self->store, NCT_STORE_APPENDS))
        tell_slots(self, &pieces[count - 1]);
    nct_split_start(&assembly.split, NULL, NULL, INT64_MAX, container->shares);
    while (result > 0)
        result = run_round(&assembly, pieces, queues, queue_count);
    free(assembly.images);
    return result;
}
