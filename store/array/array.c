/* The operations of the array store: choosing its array, moving requests, and resizing. */
#include "store/array/array.h"

static int store_array(int directory, const struct nct_array_spec *spec)
{
    char bytes[NCT_LARGEST_ARRAY_RECORD];

    return nct_small_file_replace(directory, NCT_ARRAY_NAME, bytes, nct_array_encode(spec, bytes));
}

int nct_array_store_create(int directory)
{
    int err = nct_small_file_create_empty(directory, NCT_LENGTH_NAME);

    return err ? err : store_array(directory, &(struct nct_array_spec){0});
}

/* Learns the array, if it is not known and another process has chosen it. */
static int look(struct nct_array_store *self)
{
    struct nct_container *container = self->container;
    struct nct_array found = {0};
    struct nct_array_spec spec;
    char *bytes;

    if (nct_array_is_known(&self->array))
        return 0;
    int64_t size = nct_small_file_read(container->directory, NCT_ARRAY_NAME, &bytes);
    int err = size < 0 ? (int)size : nct_array_decode(&spec, bytes, (size_t)size);
    free(bytes);
    if (err == 0)
        err = nct_array_init(&found, &spec, nct_container_width(container));
    if (err != 0)
        nct_array_free(&found);
    if (err == -NCT_EPLACEMENT || err == -ENOENT)
        return nct_fail(-EIO, "cannot use the container's array: %s", nct_error_message());
    if (err != 0)
        return err;

    self->array = found;
    container->first_slot = nct_array_first_slot(&found);
    container->slot_size = found.chunk_size;
    return 0;
}

/* While the array is open to choice, writers share this lock and whoever chooses has it alone. */
static int lock_choice(struct nct_array_store *self, nct_locking locking, struct nct_lock *lock,
                       bool exclusive)
{
    if (locking == NCT_LOCKING_OFF || !nct_locks_work(&self->length.descriptor))
        return 0;
    return nct_lock_acquire(lock, &self->length.descriptor, 0, 1, exclusive, NCT_UNCOUNTED);
}

/* For data that no cache has. Below the floor, reads gain nothing more, and writes slow down. */
static int64_t best_chunk_size(struct nct_array_store *self, const struct nct_machine *machine)
{
    const double floor = nct_store_has(&self->store, NCT_STORE_APPENDS) ? 64 << 10 : 16 << 10;
    const struct nct_descriptor *near = &self->length.descriptor;
    struct nct_model model;

    if (nct_container_reach(self->container, 0) == 0)
        near = &self->container->data_files[0]->engine.descriptor;
    nct_model_init(&model, machine, near->filesystem.remote ? NCT_NETWORK : NCT_DISK);
    return (int64_t)nct_smaller(nct_larger(nct_model_break_even(&model), floor), NCT_LARGEST_CHUNK);
}

static int design_and_store(struct nct_array_store *self, const struct nct_array_choice *choice)
{
    const struct nct_array_setting setting = {nct_container_width(self->container),
                                              best_chunk_size(self, &choice->settings->machine),
                                              (double)choice->settings->hold_size * choice->ranks};
    int64_t size = nct_length_get(&self->store, INT64_MAX), step_size = choice->params->item;
    struct nct_array_spec spec;
    int err = size < 0 ? (int)size : nct_array_design(&spec, choice->params, &setting);

    if (err != 0)
        return err;
    for (int i = 0; i < spec.sizes.count; i++)
        step_size *= spec.sizes.at[i];
    spec.offset += nct_divide_up(nct_max(size - spec.offset, 0), step_size) * step_size;
    if (spec.offset > NCT_MAX_OFFSET)
        return 0;
    err = store_array(self->container->directory, &spec);
    if (err != 0)
        return err;
    nct_sync_directory(self->container->path);
    return look(self);
}

/* Where there are no locks, it does nothing unless no other process can have the store open. */
static int choose(struct nct_store *store, const struct nct_array_choice *choice)
{
    struct nct_array_store *self = (struct nct_array_store *)store;
    struct nct_lock lock = {0};
    int err = lock_choice(self, choice->settings->locking, &lock, true);

    if (err == 0)
        err = look(self);
    bool alone = choice->alone || (lock.descriptor && !lock.descriptor->filesystem.local_locks);
    if (err == 0 && alone && !nct_array_is_known(&self->array))
        err = design_and_store(self, choice);
    return nct_first_error(err, nct_lock_release(&lock, NCT_UNCOUNTED));
}

static int check(struct nct_store *store, const struct nct_array_params *params)
{
    struct nct_array_store *self = (struct nct_array_store *)store;
    int err = look(self);

    return err ? err : nct_array_check(&self->array, params);
}

static int64_t tile_size(const struct nct_store *store)
{
    return ((const struct nct_array_store *)store)->array.chunk_size;
}

static int64_t largest_piece(const struct nct_store *store)
{
    return nct_max(tile_size(store), NCT_PREFIX_CHUNK);
}

static int64_t slab(const struct nct_store *store, int64_t offset)
{
    return nct_array_slab(&((const struct nct_array_store *)store)->array, offset);
}

/* A reader has taken `limit` before this look, so an array that comes later starts past it. */
static int64_t cut(struct nct_store *store, const struct nct_request *request, int64_t limit,
                   struct nct_sink sink)
{
    struct nct_array_store *self = (struct nct_array_store *)store;
    int err = look(self);

    return err ? err : nct_array_cut(&self->array, request, limit, sink);
}

static int64_t transfer(struct nct_store *store, const struct nct_request *request)
{
    struct nct_array_store *self = (struct nct_array_store *)store;
    bool writes = request->direction == NCT_WRITE;
    struct nct_lock lock = {0};
    int err = 0;

    if (writes && !nct_array_is_known(&self->array))
        err = lock_choice(self, store->anchor->settings.locking, &lock, false);
    if (err != 0)
        return err;
    int64_t moved =
        nct_store_move_tiles(store, request, (struct nct_mover){nct_pieces_move, store});
    err = nct_error_of(moved);
    if (err == 0 && writes)
        err = nct_length_extend(store, nct_request_end(request));
    err = nct_first_error(err, nct_lock_release(&lock, NCT_UNCOUNTED));
    return err ? err : moved;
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
    const struct nct_array *array = &((struct nct_array_store *)resize->tiles)->array;
    struct clearing clearing = {
        {{nct_pieces_move, resize->tiles}, NCT_WRITE, NULL, 0, 0}, data_file, stored_size, NULL};
    int64_t end = stored_size < 0 ? stored_size : nct_length_get(resize->tiles, INT64_MAX);

    if (end <= resize->size || resize->size <= array->spec.offset)
        return nct_error_of(end);
    end = nct_min(end, nct_array_slab_end(array, resize->size - 1));
    if (end == resize->size)
        return 0;
    clearing.zeros = calloc(1, (size_t)array->chunk_size);
    if (!clearing.zeros)
        return nct_fail(-ENOMEM, "no memory to shrink the file");
    int err =
        nct_array_cut_range(array, resize->size, end, (struct nct_sink){clear_piece, &clearing});
    err = (int)nct_piece_queue_end(&clearing.queue, err);
    free(clearing.zeros);
    return err;
}

static int64_t room(const struct nct_resize *resize, int data_file)
{
    const struct nct_array *array = &((struct nct_array_store *)resize->tiles)->array;
    int64_t size = nct_array_room(array, data_file, resize->size);

    return size < 0 ? NCT_MAX_OFFSET : size;
}

static int resize(struct nct_store *store, const struct nct_resize *resize)
{
    struct nct_array_store *self = (struct nct_array_store *)store;
    const struct nct_resize of_chunks = {resize->group, resize->size, resize->may_shrink,
                                         store,         room,         clear_tail};
    int err = nct_group_agree(resize->group, look(self));

    if (err == 0)
        err = nct_store_resize(store->lower, &of_chunks);
    if (err != 0)
        return err;
    if (resize->group->rank == 0 && resize->may_shrink) {
        self->length.unsynced = true;
        err = nct_descriptor_resize(&self->length.descriptor, resize->size);
    } else if (resize->group->rank == 0) {
        err = nct_length_extend(store, resize->size);
    }
    self->length.known = -1;
    return nct_group_agree(resize->group, err);
}

static int close_array(struct nct_store *store, int err)
{
    struct nct_array_store *self = (struct nct_array_store *)store;

    err = store->lower->ops->close(store->lower, err);
    err = nct_first_error(err, nct_length_close(&self->length));
    nct_array_free(&self->array);
    free(self);
    return err;
}

static void describe(struct nct_store *store, struct nct_description *description)
{
    const struct nct_array_spec *spec = &((struct nct_array_store *)store)->array.spec;

    description->placement.compression.chunk_size = 0; /* a log below follows the array's */
    description->placement.array = (struct nct_array_params){
        .sizes = spec->sizes,
        .shape = spec->shape,
        .item = spec->item,
        .steps = spec->by_point ? spec->steps : 0,
        .offset = spec->offset,
        .order = spec->order,
    };
}

static const struct nct_tile_ops tile_ops = {
    .choose = choose,
    .check = check,
    .tile_size = tile_size,
    .largest_piece = largest_piece,
    .slab = slab,
    .cut = cut,
    .move = nct_pieces_move,
    .extend = nct_length_extend,
    .locate_slice = nct_array_locate_slice,
};

static const struct nct_store_ops ops = {
    .transfer = transfer,
    .size = nct_length_get,
    .resize = resize,
    .close = close_array,
    .traits = NCT_STORE_HAS_TILES,
    .sync = nct_length_sync,
    .locate = nct_array_locate,
    .tiles = &tile_ops,
    .describe = describe,
    .show = nct_array_show,
};

int nct_array_store_open(struct nct_store **top)
{
    struct nct_container *container = nct_container_of(*top);
    struct nct_array_store *self = nct_os.realloc(NULL, sizeof *self);

    if (!self)
        return nct_fail(-ENOMEM, "no memory for a container");
    *self = (struct nct_array_store){
        .store = nct_store_over(*top, &ops), .container = container, .length.known = -1};
    *top = &self->store;
    int err = nct_descriptor_open(&self->length.descriptor, container->directory, NCT_LENGTH_NAME,
                                  container->writable ? O_RDWR : O_RDONLY);
    if (err != 0)
        return err == -ENOENT ? -EIO : err;
    return look(self);
}
