/* Aggregation in time: writes wait in memory, until they fill chunks or something needs them. */
#include "store/container/container.h"

static int64_t used(const struct nct_hold *hold)
{
    return hold->data + hold->count * (int64_t)sizeof *hold->pieces;
}

/* With an allowance for its pieces. */
static int64_t room_for(const struct nct_request *request)
{
    return request->length + request->length / 8;
}

bool nct_hold_takes(const struct nct_container *container, const struct nct_request *request)
{
    int64_t capacity = container->settings.hold_size;

    return request->direction == NCT_WRITE && !request->atomic && capacity > 0 &&
           room_for(request) <= capacity && nct_array_is_known(&container->chunked->array);
}

bool nct_hold_must_go_first(const struct nct_container *container,
                            const struct nct_request *request)
{
    const struct nct_hold *hold = &container->chunked->hold;
    int64_t start, end;

    if (hold->count == 0 || request->length == 0)
        return false;
    nct_layout_span(request->file, request->position, request->length, &start, &end);
    if (request->direction == NCT_READ)
        return start < hold->end && end > hold->start;
    /* Between slabs its chunks are whole, and the next slab may need as much room again. */
    bool leaves_slab = nct_array_slab(&container->chunked->array, start) != hold->slab;
    return !nct_hold_takes(container, request) || hold->capacity != container->settings.hold_size ||
           used(hold) + room_for(request) > hold->capacity ||
           (leaves_slab && used(hold) > hold->capacity / 2);
}

void nct_hold_clear(struct nct_hold *hold)
{
    hold->count = 0;
    hold->data = 0;
}

int nct_hold_flush(struct nct_container *container)
{
    struct nct_hold *hold = container->chunked ? &container->chunked->hold : NULL;

    if (!hold || hold->count == 0)
        return 0;
    int err = nct_pieces_move(container, NCT_WRITE, hold->pieces, hold->count);
    if (err == 0)
        err = nct_length_extend(container, hold->end);
    if (err != 0)
        return nct_fail(err, "cannot store the writes that are held: %s", nct_error_message());
    nct_hold_clear(hold);
    return 0;
}

struct put {
    struct nct_container *container;
    int64_t start, end;
};

static int put_piece(void *context, const struct nct_piece *piece)
{
    const struct put *put = context;
    struct nct_hold *hold = &put->container->chunked->hold;
    int64_t bytes = nct_piece_bytes(piece), room = bytes + (int64_t)sizeof *piece;
    struct nct_piece kept = *piece;
    int err = 0;

    if (used(hold) + room > hold->capacity || hold->count == INT_MAX)
        err = nct_hold_flush(put->container);
    if (err != 0)
        return err;
    if (room > hold->capacity)
        return nct_pieces_move(put->container, NCT_WRITE, &kept, 1);

    hold->start = hold->count ? nct_min(hold->start, put->start) : put->start;
    hold->end = hold->count ? nct_max(hold->end, put->end) : put->end;
    hold->data += bytes;
    char *packed = (char *)hold->pieces + (hold->capacity - hold->data);
    nct_piece_copy_packed(piece, NCT_WRITE, packed);
    nct_piece_move_to(&kept, packed);
    hold->pieces[hold->count++] = kept;
    return 0;
}

int nct_hold_put(struct nct_container *container, const struct nct_request *request)
{
    const struct nct_array *array = &container->chunked->array;
    struct nct_hold *hold = &container->chunked->hold;
    struct put put = {.container = container};

    if (hold->capacity != container->settings.hold_size) {
        free(hold->pieces);
        hold->pieces = nct_os.realloc(NULL, (size_t)container->settings.hold_size);
        hold->capacity = hold->pieces ? container->settings.hold_size : 0;
    }
    if (!hold->pieces)
        return nct_fail(-ENOMEM, "no memory for nct_hold_size");
    nct_layout_span(request->file, request->position, request->length, &put.start, &put.end);
    hold->slab = nct_array_slab(array, put.end - 1);

    int64_t taken = nct_array_cut(array, request, INT64_MAX, (struct nct_sink){put_piece, &put});
    if (taken < 0)
        return (int)taken;
    return hold->count == 0 ? nct_length_extend(container, put.end) : 0;
}
