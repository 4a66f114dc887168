/* A chunked container: choosing its array, and the way of a request through it. */
#include "store/container/container.h"
#include "store/container/small_file.h"

static int store_array(int directory, const struct nct_array_spec *spec)
{
    char bytes[NCT_LARGEST_ARRAY_RECORD];

    return nct_small_file_replace(directory, NCT_ARRAY_NAME, bytes, nct_array_encode(spec, bytes));
}

int nct_chunked_create(int directory)
{
    int err = nct_small_file_create_empty(directory, NCT_LENGTH_NAME);

    return err ? err : store_array(directory, &(struct nct_array_spec){0});
}

int nct_chunked_look(struct nct_container *container)
{
    struct nct_array *array = &container->chunked->array, found = {0};
    struct nct_array_spec spec;
    char *bytes;

    if (nct_array_is_known(array))
        return 0;
    int64_t size = nct_small_file_read(container->directory, NCT_ARRAY_NAME, &bytes);
    int err = size < 0 ? (int)size : nct_array_decode(&spec, bytes, (size_t)size);
    free(bytes);
    if (err == 0 && (err = nct_array_init(&found, &spec, nct_container_width(container))) == 0)
        *array = found;
    else
        nct_array_free(&found);
    if (err == -NCT_EPLACEMENT || err == -ENOENT)
        return nct_fail(-EIO, "cannot use the container's array: %s", nct_error_message());
    return err;
}

int nct_chunked_open(struct nct_container *container)
{
    struct nct_chunked *chunked = nct_os.realloc(NULL, sizeof *chunked);

    if (!chunked)
        return nct_fail(-ENOMEM, "no memory for a container");
    *chunked = (struct nct_chunked){.length.known = -1};
    container->chunked = chunked;
    int err = nct_descriptor_open(&chunked->length.descriptor, container->directory,
                                  NCT_LENGTH_NAME, container->writable ? O_RDWR : O_RDONLY);
    return err == -ENOENT ? -EIO : err ? err : nct_chunked_look(container);
}

int nct_chunked_close(struct nct_container *container)
{
    struct nct_chunked *chunked = container->chunked;

    if (!chunked)
        return 0;
    int err = nct_length_close(&chunked->length);
    nct_array_free(&chunked->array);
    free(chunked->hold.pieces);
    free(chunked);
    return err;
}

/* While the array is open to choice, writers share this lock and whoever chooses has it alone. */
static int lock_choice(struct nct_container *container, nct_locking locking, struct nct_lock *lock,
                       bool exclusive)
{
    const struct nct_descriptor *descriptor = &container->chunked->length.descriptor;

    if (locking == NCT_LOCKING_OFF || !nct_locks_work(descriptor))
        return 0;
    return nct_lock_acquire(lock, descriptor, 0, 1, exclusive, NCT_UNCOUNTED);
}

static int64_t unlock_choice(struct nct_lock *lock, int64_t result)
{
    int err = nct_lock_release(lock, NCT_UNCOUNTED);

    return result < 0 || err == 0 ? result : err;
}

/* For data that no cache has. Below the floor, reads gain nothing more, and writes slow down. */
static int64_t best_chunk_size(struct nct_container *container, const struct nct_machine *machine)
{
    const double floor = container->log ? 64 << 10 : 16 << 10;
    const struct nct_descriptor *near = nct_container_reach(container, 0) == 0
                                            ? &container->data_files[0]->engine.descriptor
                                            : &container->chunked->length.descriptor;
    struct nct_model model;

    nct_model_init(&model, machine, near->filesystem.remote ? NCT_NETWORK : NCT_DISK);
    return (int64_t)nct_smaller(nct_larger(nct_model_break_even(&model), floor), NCT_LARGEST_CHUNK);
}

static int choose(struct nct_container *container, const struct nct_array_choice *choice)
{
    const struct nct_array_params *params = choice->params;
    const struct nct_array_setting setting = {
        nct_container_width(container), best_chunk_size(container, &choice->settings->machine),
        (double)choice->settings->hold_size * choice->ranks};
    int64_t size = nct_length_get(container, INT64_MAX), step_size = params->item;
    struct nct_array_spec spec;

    int err = size < 0 ? (int)size : nct_array_design(&spec, params, &setting);
    if (err != 0)
        return err;
    for (int i = 0; i < spec.sizes.count; i++)
        step_size *= spec.sizes.at[i];
    spec.offset += nct_divide_up(nct_max(size - spec.offset, 0), step_size) * step_size;
    if (spec.offset > NCT_MAX_OFFSET)
        return 0;
    if ((err = store_array(container->directory, &spec)) != 0)
        return err;
    nct_sync_directory(container->path);
    return nct_chunked_look(container);
}

int nct_chunked_choose(struct nct_container *container, const struct nct_array_choice *choice)
{
    const struct nct_chunked *chunked = container->chunked;
    struct nct_lock lock = {0};
    int err = lock_choice(container, choice->settings->locking, &lock, true);

    if (err == 0)
        err = nct_chunked_look(container);
    bool alone = choice->alone || (lock.descriptor && !lock.descriptor->filesystem.local_locks);
    if (err == 0 && alone && !nct_array_is_known(&chunked->array))
        err = choose(container, choice);
    return (int)unlock_choice(&lock, err);
}

int64_t nct_chunked_size(struct nct_container *container, int64_t wanted)
{
    const struct nct_hold *hold = &container->chunked->hold;
    int64_t size = nct_length_get(container, wanted);

    return size < 0 || hold->count == 0 ? size : nct_max(size, hold->end);
}

/* Collects pieces, and has them moved whenever there are many. */
struct batch {
    struct nct_mover mover;
    nct_direction direction;
    struct nct_piece *pieces;
    int count, capacity;
};

static int send_batch(struct batch *batch)
{
    int count = batch->count;

    batch->count = 0;
    return count ? batch->mover.move(batch->mover.context, batch->direction, batch->pieces, count)
                 : 0;
}

static int add_to_batch(void *context, const struct nct_piece *piece)
{
    struct batch *batch = context;
    int err = batch->count == NCT_MOST_PIECES ? send_batch(batch) : 0;

    if (batch->count == batch->capacity) {
        int capacity = batch->capacity ? 4 * batch->capacity : 4;
        struct nct_piece *pieces = nct_os.realloc(batch->pieces, capacity * sizeof *pieces);
        if (!pieces)
            return nct_fail(-ENOMEM, "no memory to map a request to chunks");
        batch->pieces = pieces;
        batch->capacity = capacity;
    }
    batch->pieces[batch->count++] = *piece;
    return err;
}

static int64_t end_batch(struct batch *batch, int64_t result)
{
    int err = result < 0 ? 0 : send_batch(batch);

    free(batch->pieces);
    return err ? err : result;
}

static int64_t end_of(const struct nct_request *request)
{
    int64_t start, end;

    nct_layout_span(request->file, request->position, request->length, &start, &end);
    return end;
}

int64_t nct_chunked_move(struct nct_container *container, const struct nct_request *request,
                         struct nct_mover mover)
{
    struct batch batch = {.mover = mover, .direction = request->direction};
    bool reads = request->direction == NCT_READ;
    int64_t limit = reads ? nct_chunked_size(container, end_of(request)) : INT64_MAX;
    /* In this order: if there is no array yet, any later one starts past that size. */
    int err = limit < 0 ? (int)limit : nct_chunked_look(container);

    if (err != 0)
        return err;
    return end_batch(&batch, nct_array_cut(&container->chunked->array, request, limit,
                                           (struct nct_sink){add_to_batch, &batch}));
}

int64_t nct_chunked_transfer(struct nct_container *container, const struct nct_request *request)
{
    bool writes = request->direction == NCT_WRITE;
    struct nct_lock lock = {0};
    int64_t result = nct_hold_must_go_first(container, request) ? nct_hold_flush(container) : 0;

    if (result == 0 && nct_hold_takes(container, request))
        return (result = nct_hold_put(container, request)) ? result : request->length;
    if (result == 0 && writes && !nct_array_is_known(&container->chunked->array))
        result = lock_choice(container, container->settings.locking, &lock, false);
    if (result == 0)
        result =
            nct_chunked_move(container, request, (struct nct_mover){nct_pieces_move, container});
    int err = result >= 0 && writes ? nct_length_extend(container, end_of(request)) : 0;
    return unlock_choice(&lock, err ? err : result);
}

struct clearing {
    struct batch batch;
    int data_file;
    int64_t stored; /* the size of that data file */
    char *zeros;
};

static int clear_piece(void *context, const struct nct_piece *piece)
{
    struct clearing *clearing = context;
    struct nct_piece zeros = *piece;

    if (piece->data_file != clearing->data_file || piece->offset >= clearing->stored)
        return 0;
    nct_piece_move_to(&zeros, clearing->zeros);
    return add_to_batch(&clearing->batch, &zeros);
}

int nct_chunked_clear_tail(struct nct_container *container, int data_file, int64_t size)
{
    const struct nct_array *array = &container->chunked->array;
    struct clearing clearing = {
        .batch = {.mover = {nct_pieces_move, container}, .direction = NCT_WRITE},
        .data_file = data_file,
        .stored = nct_container_stored_size(container, data_file)};
    int64_t end = clearing.stored < 0 ? clearing.stored : nct_length_get(container, INT64_MAX);

    if (end <= size || size <= array->spec.offset)
        return nct_error_of(end);
    end = nct_min(end, nct_array_slab_end(array, size - 1));
    if (end == size)
        return 0;
    if (!(clearing.zeros = calloc(1, (size_t)array->chunk_size)))
        return nct_fail(-ENOMEM, "no memory to shrink the file");
    int err = (int)end_batch(
        &clearing.batch,
        nct_array_cut_range(array, size, end, (struct nct_sink){clear_piece, &clearing}));
    free(clearing.zeros);
    return err;
}
