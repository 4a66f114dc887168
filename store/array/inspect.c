/* What nct-file info tells of a chunked array: its geometry, and what an access would touch. */
#include "store/array/array.h"

struct footprint {
    const struct nct_output *output;
    int64_t total, bytes[NCT_MOST_DATA_FILES];
};

int nct_array_show(struct nct_store *store, enum nct_topic topic, const struct nct_output *output)
{
    const struct nct_array *array = &((struct nct_array_store *)store)->array;
    const struct nct_array_spec *spec = &array->spec;
    char text[NCT_EXTENTS_TEXT_SIZE];

    if (topic != NCT_TOPIC_LAYOUT)
        return 0;
    if (!nct_array_is_known(array)) {
        nct_print(output, "array: not known yet, so the bytes lie flat in data file 0");
        return 0;
    }
    nct_print(output, "array: %s", nct_extents_format(&spec->sizes, text));
    nct_print(output, "item: %" PRId64, spec->item);
    nct_print(output, "array offset: %" PRId64, spec->offset);
    nct_print(output, "chunk shape: %s", nct_extents_format(&spec->shape, text));
    nct_print(output, "chunk steps: %" PRId64 "%s", spec->steps,
              spec->by_point ? ", by point" : "");
    nct_print(output, "chunk size: %" PRId64, array->chunk_size);
    nct_print(output, "chunk order: %s", nct_chunk_order_names[spec->order]);
    return 0;
}

static int count_piece(void *context, const struct nct_piece *piece)
{
    struct footprint *footprint = context;

    footprint->total += nct_piece_bytes(piece);
    footprint->bytes[piece->data_file] += nct_piece_bytes(piece);
    return footprint->output->progress(footprint->total, -1);
}

static void print_data_files(const struct footprint *footprint, int count)
{
    int touched = 0;

    for (int i = 0; i < count; i++)
        touched += footprint->bytes[i] > 0;
    nct_print(footprint->output, "bytes: %" PRId64, footprint->total);
    nct_print(footprint->output, "data files: %d of %d", touched, count);
    for (int i = 0; i < count; i++) {
        if (footprint->bytes[i] > 0)
            nct_print(footprint->output, "data file %d: %" PRId64 " bytes", i, footprint->bytes[i]);
    }
}

int nct_array_locate(struct nct_store *store, int64_t offset, int64_t end,
                     const struct nct_output *output)
{
    const struct nct_array *array = &((struct nct_array_store *)store)->array;
    struct footprint footprint = {.output = output};

    /* The array's places say nothing of where a log has put them. */
    if (nct_store_has(store, NCT_STORE_APPENDS))
        return nct_store_locate(store->lower, offset, end, output);
    int err = nct_array_cut_range(array, offset, end, (struct nct_sink){count_piece, &footprint});
    if (err == 0)
        print_data_files(&footprint, array->data_files);
    return err;
}

/* As in Python: an index, or FROM:TO with either left out. */
static bool parse_span(char *text, int64_t size, struct nct_span *span)
{
    const char *from = strsep(&text, ":");
    bool has_from = from[strspn(from, NCT_SPACES)], has_to = text && text[strspn(text, NCT_SPACES)];
    int64_t end = size;

    span->start = 0;
    if (((has_from || !text) && !nct_parse_count(from, &span->start)) ||
        (has_to && !nct_parse_count(text, &end)))
        return false;
    span->block = text ? end - span->start : 1;
    return span->block > 0 && span->start < size && span->block <= size - span->start;
}

static int parse_slice(const struct nct_array *array, const char *text, int64_t steps,
                       struct nct_box *box)
{
    int count = 1, dimensions = array->spec.sizes.count;
    char copy[NCT_PARAMETER_SIZE], *rest = copy;

    if (nct_has_digit_groups(text))
        return nct_fail(-EINVAL, "\"%.64s\": " NCT_NO_DIGIT_GROUPS, text);
    for (const char *comma = text; (comma = strchr(comma, ',')); comma++)
        count++;
    if (!nct_trim(copy, sizeof copy, text) || count < dimensions || count > dimensions + 1)
        return nct_fail(-EINVAL, "the slice needs %d parts, or one more in front for the steps",
                        dimensions);
    for (int axis = 0; axis < array->axes; axis++) {
        struct nct_span *span = &box->spans[axis];
        int64_t size = axis == 0 ? steps : array->size[axis];
        *span = (struct nct_span){0, axis == 0 ? 1 : size, 1, 0, array->pitch[axis], 0};
        if (rest && (axis > 0 || count > dimensions) && !parse_span(strsep(&rest, ","), size, span))
            return nct_fail(-EINVAL,
                            "part %d of the slice is not INDEX, FROM:TO or : within 0:%" PRId64,
                            axis + (count > dimensions), size);
    }
    return 0;
}

static int64_t count_chunks(const struct nct_array *array, const struct nct_box *box)
{
    int64_t chunks = 1;

    for (int axis = 0; axis < array->axes; axis++) {
        const struct nct_span *span = &box->spans[axis];
        int64_t extent = array->extent[axis];
        chunks *= (span->start + span->block - 1) / extent - span->start / extent + 1;
    }
    return chunks;
}

int nct_array_locate_slice(struct nct_store *store, const char *slice,
                           const struct nct_output *output)
{
    const struct nct_array *array = &((struct nct_array_store *)store)->array;
    struct footprint footprint = {.output = output};
    struct nct_box box = {0};

    nct_assert(nct_array_is_known(array) && output->size >= 0);
    int64_t steps = nct_divide_up(nct_max(output->size - array->spec.offset, 1), array->pitch[0]);
    int err = parse_slice(array, slice, steps, &box);
    if (err == 0)
        err = nct_array_cut_box(array, &box, (struct nct_sink){count_piece, &footprint});
    if (err != 0)
        return err;
    int64_t chunks = count_chunks(array, &box);
    nct_print(output, "chunks: %" PRId64 ", of up to %" PRId64 " bytes together", chunks,
              chunks * array->chunk_size);
    print_data_files(&footprint, array->data_files);
    return 0;
}
