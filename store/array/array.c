/* The operations of the array store: moving requests, and resizing. */
#include "store/array/array.h"

#include "store/array/netcdf.h"

int nct_array_store_create(int directory)
{
    int err = nct_small_file_create_empty(directory, NCT_LENGTH_NAME);

    if (err == 0)
        err = nct_small_file_create_empty(directory, NCT_TABLE_NAME);
    return err ? err : nct_map_create(directory);
}

/* The hints speak of one array that fills the file. */
static int check(struct nct_store *store, const struct nct_array_choice *choice)
{
    struct nct_array_store *self = (struct nct_array_store *)store;
    const struct nct_map *map = &self->map;
    int err = nct_error_of(nct_map_look(self));

    if (err == 0 && map->count == 1 && map->arrays->end == NCT_ENDLESS && !map->is_described)
        err = nct_array_check(map->arrays, choice->params);
    if (err != 0)
        return err;
    self->hints = *choice->params;
    self->ranks = choice->ranks;
    self->alone = choice->alone;
    return 0;
}

static int64_t tile_size(const struct nct_store *store)
{
    return ((const struct nct_array_store *)store)->map.largest_chunk;
}

static int64_t largest_piece(const struct nct_store *store)
{
    return nct_max(tile_size(store), NCT_FLAT_CHUNK);
}

static int64_t slab(const struct nct_store *store, int64_t offset)
{
    struct nct_stretch place = nct_map_find(&((const struct nct_array_store *)store)->map, offset);

    return place.array ? nct_array_slab_start(place.array, offset) : -1;
}

/* Looks at the first block of a write. */
static int learn_header(struct nct_array_store *self, const struct nct_request *request)
{
    struct nct_cursor file, memory;

    nct_cursor_start(&file, request->file, request->position, request->length);
    nct_cursor_start(&memory, request->memory, 0, request->length);
    const struct nct_run in_file = nct_cursor_take(&file, INT64_MAX, INT64_MAX);
    const struct nct_run in_memory = nct_cursor_take(&memory, INT64_MAX, INT64_MAX);
    const char *bytes = (const char *)(request->address + (uintptr_t)in_memory.offset);
    int64_t size = nct_min(in_file.size, in_memory.size);

    return nct_starts_as_netcdf(bytes, size) ? nct_array_learn_header(self, bytes, size) : 0;
}

static int64_t cut_write(struct nct_array_store *self, const struct nct_request *request,
                         struct nct_sink sink)
{
    /* Pieces that are held would not follow a new map. */
    bool may_hold = self->sharing.is_writing && self->store.anchor->settings.hold_size > 0;
    int64_t start, end;
    int err = nct_writing_begin(self);

    nct_layout_span(request->file, request->position, request->length, &start, &end);
    if (err == 0 && start == 0 && !self->map.is_final && !may_hold)
        err = learn_header(self, request);
    if (err != 0)
        return err;
    self->written_end = nct_max(self->written_end, end);
    int64_t done = nct_map_cut(&self->map, request, INT64_MAX,
                               &(struct nct_chunk_sink){sink, nct_tally_number, &self->tally});
    self->tally.bytes_cut += nct_max(done, 0);
    self->tally.has_failed |= done < 0;
    return done;
}

static int64_t cut(struct nct_store *store, const struct nct_request *request, int64_t limit,
                   struct nct_sink sink)
{
    struct nct_array_store *self = (struct nct_array_store *)store;

    if (request->direction == NCT_WRITE)
        return cut_write(self, request, sink);
    int err = nct_error_of(nct_map_look(self));
    return err ? err
               : nct_map_cut(&self->map, request, limit, &(struct nct_chunk_sink){.pieces = sink});
}

static int move(void *store, nct_direction direction, struct nct_piece *pieces, int count)
{
    struct nct_array_store *self = store;

    if (direction == NCT_READ)
        return nct_pieces_move(store, direction, pieces, count);
    int err = nct_table_admit(&self->table);
    if (err == 0)
        err = nct_pieces_move(store, direction, pieces, count);
    self->tally.has_failed |= err != 0;
    for (int i = 0; i < count; i++)
        self->tally.bytes_moved += nct_piece_bytes(&pieces[i]);
    return err;
}

static void give_away(struct nct_store *store, const struct nct_piece *pieces, int count)
{
    struct nct_array_store *self = (struct nct_array_store *)store;

    for (int i = 0; i < count; i++)
        nct_tally_add(&self->tally, &self->map, &pieces[i]);
}

/* It reads again if the map has changed meanwhile. */
static int64_t read_request(struct nct_array_store *self, const struct nct_request *request)
{
    for (;;) {
        struct nct_piece_queue queue = {.mover = {nct_pieces_move, self}, .direction = NCT_READ};
        const struct nct_chunk_sink sink = {.pieces = {nct_piece_queue_add, &queue}};
        int64_t moved = nct_length_get(&self->store, nct_request_end(request));

        if (moved > 0)
            moved = nct_piece_queue_end(&queue, nct_map_cut(&self->map, request, moved, &sink));
        int has_changed = moved > 0 ? nct_map_look(self) : 0;
        if (has_changed <= 0)
            return has_changed < 0 ? has_changed : moved;
    }
}

static int64_t transfer(struct nct_store *store, const struct nct_request *request)
{
    struct nct_array_store *self = (struct nct_array_store *)store;

    if (request->direction == NCT_READ)
        return read_request(self, request);
    int64_t moved = nct_store_move_tiles(store, request, (struct nct_mover){move, store});
    int err = moved < 0 ? (int)moved : nct_length_extend(store, nct_request_end(request));
    /* A header must not keep another open from choosing the first array. */
    if (self->map.count == 0 && !nct_store_has(store, NCT_STORE_APPENDS))
        err = nct_first_error(err, nct_writing_end(self));
    return err ? err : moved;
}

static int flush(struct nct_store *store)
{
    int err = nct_store_flush(store->lower);

    return err ? err : nct_writing_end((struct nct_array_store *)store);
}

static int sync_array(struct nct_store *store)
{
    int err = nct_length_sync(store);

    return err ? err : nct_writing_end((struct nct_array_store *)store);
}

struct clearing {
    struct nct_piece_queue queue;
    int data_file;
    int64_t stored_size; /* of that data file */
    char *zeros;
};

static int clear_piece(void *context, const struct nct_piece *piece)
{
    struct clearing *clearing = context;
    struct nct_piece zeros = *piece;

    if (piece->data_file != clearing->data_file || piece->offset >= clearing->stored_size)
        return 0;
    nct_piece_move_to(&zeros, clearing->zeros);
    return nct_piece_queue_add(&clearing->queue, &zeros);
}

/* Zeroes what a data file has of the slab in which a smaller size ends, past that size. */
static int clear_tail(const struct nct_resize *resize, int data_file, int64_t stored_size)
{
    const struct nct_map *map = &((struct nct_array_store *)resize->tiles)->map;
    const struct nct_array *array = nct_map_find(map, resize->size - 1).array;
    struct clearing clearing = {
        {{nct_pieces_move, resize->tiles}, NCT_WRITE, NULL, 0, 0}, data_file, stored_size, NULL};
    int64_t end = stored_size < 0 ? stored_size : nct_length_get(resize->tiles, INT64_MAX);

    if (end <= resize->size || !array)
        return nct_error_of(end);
    end = nct_min(end, nct_array_slab_start(array, resize->size - 1) + nct_array_slab_size(array));
    if (end == resize->size)
        return 0;
    clearing.zeros = calloc(1, (size_t)map->largest_chunk);
    if (!clearing.zeros)
        return nct_fail(-ENOMEM, "no memory to shrink the file");
    int err = nct_map_cut_range(map, resize->size, end, (struct nct_sink){clear_piece, &clearing});
    err = (int)nct_piece_queue_end(&clearing.queue, err);
    free(clearing.zeros);
    return err;
}

static int64_t room(const struct nct_resize *resize, int data_file)
{
    const struct nct_map *map = &((struct nct_array_store *)resize->tiles)->map;
    int64_t size = nct_map_room(map, data_file, resize->size);

    return size < 0 ? NCT_MAX_OFFSET : size;
}

/* Collective. What is known of the chunks that a smaller size reaches holds no more. */
static int prepare_resize(struct nct_array_store *self, const struct nct_resize *resize)
{
    const struct nct_group *group = resize->group;
    int err = nct_writing_begin(self);
    int64_t size = group->rank == 0 ? nct_length_get(&self->store, INT64_MAX) : 0;
    int keeps_all = !resize->may_shrink || size <= resize->size;

    err = nct_first_error(err, nct_error_of(size));
    group->least(group, &keeps_all, 1);
    if (!keeps_all) {
        int64_t number = nct_map_number_from(&self->map, resize->size);

        self->written_end = nct_min(self->written_end, resize->size);
        nct_tally_forget_from(&self->tally, number);
        if (err == 0 && group->rank == 0)
            err = nct_table_forget_from(&self->table, number);
    }
    return nct_group_agree(group, err);
}

static int resize(struct nct_store *store, const struct nct_resize *resize)
{
    struct nct_array_store *self = (struct nct_array_store *)store;
    const struct nct_group *group = resize->group;
    const struct nct_resize of_chunks = {group, resize->size, resize->may_shrink,
                                         store, room,         clear_tail};
    int err = prepare_resize(self, resize);

    if (err == 0)
        err = nct_store_resize(store->lower, &of_chunks);
    if (err != 0)
        return err;
    if (group->rank == 0 && resize->may_shrink) {
        self->length.unsynced = true;
        err = nct_descriptor_resize(&self->length.descriptor, resize->size);
    } else if (group->rank == 0) {
        err = nct_length_extend(store, resize->size);
    }
    self->length.known = -1;
    err = nct_group_agree(group, err ? err : flush(store));
    if (err != 0 || resize->size > 0 || !resize->may_shrink)
        return err;
    /* The file is about to be written anew, perhaps with other arrays. */
    err = nct_group_agree(group, group->rank == 0 ? nct_array_forget_all(self) : 0);
    return err ? err : nct_group_agree(group, nct_error_of(nct_map_look(self)));
}

static void leave(struct nct_store *store, const struct nct_group *group)
{
    nct_summaries_publish((struct nct_array_store *)store, group);
    nct_store_leave(store->lower, group);
}

static int close_array(struct nct_store *store, int err)
{
    struct nct_array_store *self = (struct nct_array_store *)store;

    if (err == 0 && self->table.group_size == 1)
        nct_summaries_publish(self, &nct_alone);
    err = store->lower->ops->close(store->lower, err);
    (void)nct_writing_end(self);
    err = nct_first_error(err, nct_length_close(&self->length));
    (void)nct_descriptor_close(&self->sharing.serial);
    nct_table_close(&self->table);
    nct_tally_free(&self->tally);
    nct_map_free(&self->map);
    free(self);
    return err;
}

static void describe(struct nct_store *store, struct nct_description *description)
{
    const struct nct_map *map = &((struct nct_array_store *)store)->map;

    description->placement.compression.chunk_size = 0; /* a log below follows the array's */
    description->arrays = map->count;
    if (map->count != 1)
        return;
    const struct nct_array_spec *spec = &map->arrays->spec;
    description->placement.array = (struct nct_array_params){
        .sizes = spec->sizes,
        .shape = spec->shape,
        .item = spec->item,
        .steps = spec->by_point ? spec->steps : 0,
        .offset = spec->offset,
        .order = spec->order,
        .type = spec->type,
    };
}

static const struct nct_tile_ops tile_ops = {
    .wish = nct_array_wish,
    .choose = nct_array_choose,
    .check = check,
    .tile_size = tile_size,
    .largest_piece = largest_piece,
    .slab = slab,
    .cut = cut,
    .move = move,
    .give_away = give_away,
    .extend = nct_length_extend,
    .locate_slice = nct_array_locate_slice,
    .find = nct_array_find,
    .summarize = nct_summaries_complete,
};

static const struct nct_store_ops ops = {
    .transfer = transfer,
    .size = nct_length_get,
    .resize = resize,
    .close = close_array,
    .traits = NCT_STORE_HAS_TILES,
    .flush = flush,
    .sync = sync_array,
    .leave = leave,
    .locate = nct_array_locate,
    .tiles = &tile_ops,
    .join = nct_summaries_join,
    .describe = describe,
    .show = nct_array_show,
    .verify = nct_summaries_verify,
};

int nct_array_store_open(struct nct_store **top)
{
    struct nct_container *container = nct_container_of(*top);
    struct nct_array_store *self = nct_os.realloc(NULL, sizeof *self);

    if (!self)
        return nct_fail(-ENOMEM, "no memory for a container");
    *self = (struct nct_array_store){.store = nct_store_over(*top, &ops),
                                     .container = container,
                                     .length.known = -1,
                                     .sharing.serial.fd = -1,
                                     .table = {.container = container, .descriptor.fd = -1},
                                     .ranks = 1};
    *top = &self->store;
    int err = nct_descriptor_open(&self->length.descriptor, container->directory, NCT_LENGTH_NAME,
                                  container->writable ? O_RDWR : O_RDONLY);
    if (err != 0)
        return err == -ENOENT ? -EIO : err;
    return nct_map_open(self);
}
