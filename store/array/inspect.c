/* What nct-file info tells of chunked arrays: their geometry, and what an access would touch. */
#include "store/array/array.h"

struct footprint {
    const struct nct_output *output;
    int64_t total, bytes[NCT_MOST_DATA_FILES];
};

const char *nct_array_label(const struct nct_map *map, const struct nct_array *array,
                            char label[NCT_ARRAY_NAME_SIZE])
{
    if (array->spec.name[0] || array->spec.record)
        return array->spec.name;
    snprintf(label, NCT_ARRAY_NAME_SIZE, "array%d", (int)(array - map->arrays));
    return label;
}

const struct nct_array *nct_array_by_label(const struct nct_map *map, const char *wanted)
{
    char label[NCT_ARRAY_NAME_SIZE];

    for (const struct nct_array *array = map->arrays; array < map->arrays + map->count; array++) {
        if (strncmp(nct_array_label(map, array, label), wanted, sizeof label - 1) == 0)
            return array;
    }
    nct_explain("it has no array \"%.64s\"; nct-file info lists them", wanted);
    return NULL;
}

struct total {
    struct nct_values values;
    int64_t chunks, known, items;
};

static int add_chunk(struct nct_array_store *self, struct nct_array_chunk *chunk, void *context)
{
    struct total *total = context;

    (void)self;
    total->chunks++;
    if (!chunk->is_known)
        return 0;
    nct_values_merge(&total->values, chunk->values);
    total->known++;
    total->items += chunk->items;
    return 0;
}

static int show_values(struct nct_array_store *self, const struct nct_array *array,
                       const struct nct_output *output)
{
    enum { MOST_CHUNKS = 1 << 26 }; /* a sparse file may have any number */
    struct total total = {NCT_NO_VALUES, 0, 0, 0};

    nct_print(output, "item type: %s", nct_item_type_names[array->spec.type]);
    if (nct_array_steps_below(array, output->size) / array->spec.steps >
        MOST_CHUNKS / array->chunks_per_slab - 1)
        return 0;
    int err = nct_chunks_visit(self, array, output->size, add_chunk, &total);
    if (err == 0)
        nct_print(output, "summaries: %" PRId64 " of %" PRId64 " chunks", total.known,
                  total.chunks);
    if (err == 0 && total.known > 0)
        nct_print(output, "values: minimum %.15g, maximum %.15g, mean %.15g", total.values.least,
                  total.values.most, total.values.sum / (double)total.items);
    return err;
}

static int show_array(struct nct_array_store *self, const struct nct_array *array,
                      const struct nct_output *output)
{
    const struct nct_array_spec *spec = &array->spec;
    char text[NCT_EXTENTS_TEXT_SIZE];

    if (self->map.count > 1 || spec->name[0])
        nct_print(output, "name: %s", nct_array_label(&self->map, array, text));
    nct_print(output, "array: %s", nct_extents_format(&spec->sizes, text));
    nct_print(output, "item: %" PRId64, spec->item);
    nct_print(output, "array offset: %" PRId64, spec->offset);
    if (spec->repeats)
        nct_print(output, "array steps: %" PRId64, spec->repeats);
    if (spec->record)
        nct_print(output, "record size: %" PRId64, spec->record);
    nct_print(output, "chunk shape: %s", nct_extents_format(&spec->shape, text));
    nct_print(output, "chunk steps: %" PRId64 "%s", spec->steps,
              spec->by_point ? ", by point" : "");
    nct_print(output, "chunk size: %" PRId64, array->chunk_size);
    nct_print(output, "chunk order: %s", nct_chunk_order_names[spec->order]);
    return spec->type == NCT_UNTYPED ? 0 : show_values(self, array, output);
}

int nct_array_show(struct nct_store *store, enum nct_topic topic, const struct nct_output *output)
{
    struct nct_array_store *self = (struct nct_array_store *)store;
    int err = 0;

    if (topic != NCT_TOPIC_LAYOUT)
        return 0;
    if (self->map.count == 0)
        nct_print(output, "array: not known yet, so the bytes lie flat in data file 0");
    for (int i = 0; err == 0 && i < self->map.count; i++) {
        const struct nct_array *array = &self->map.arrays[i];

        if (array->spec.name[0] || !array->spec.record)
            err = show_array(self, array, output);
    }
    return err;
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
    const struct nct_array_store *self = (struct nct_array_store *)store;
    struct footprint footprint = {.output = output};

    /* The array's places say nothing of where a log has put them. */
    if (nct_store_has(store, NCT_STORE_APPENDS))
        return nct_store_locate(store->lower, offset, end, output);
    int err =
        nct_map_cut_range(&self->map, offset, end, (struct nct_sink){count_piece, &footprint});
    if (err == 0)
        print_data_files(&footprint, nct_container_width(self->container));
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

/* Takes NAME[SLICE], or SLICE alone for a file with one array. Leaves the slice in `text`. */
static const struct nct_array *take_name(const struct nct_map *map, const char *slice,
                                         char text[NCT_PARAMETER_SIZE])
{
    char name[NCT_PARAMETER_SIZE];

    nct_trim(text, NCT_PARAMETER_SIZE, slice);
    char *open = strrchr(text, '['), *close = strrchr(text, ']');
    if (open && close > open && !close[1]) {
        *open = *close = '\0';
        nct_trim(name, sizeof name, text);
        memmove(text, open + 1, (size_t)(close - open));
        if (name[0])
            return nct_array_by_label(map, name);
    }
    if (map->count == 1)
        return map->arrays;
    nct_explain("it has several arrays, so name one, as in NAME[:,:,7]; nct-file info lists them");
    return NULL;
}

int nct_array_locate_slice(struct nct_store *store, const char *slice,
                           const struct nct_output *output)
{
    char text[NCT_PARAMETER_SIZE];
    struct footprint footprint = {.output = output};
    struct nct_box box = {0};

    if (strlen(slice) >= sizeof text)
        return nct_fail(-EINVAL, "the slice is too long");
    const struct nct_array *array = take_name(&((struct nct_array_store *)store)->map, slice, text);
    if (!array)
        return -EINVAL;
    int err =
        parse_slice(array, text, nct_max(nct_array_steps_below(array, output->size), 1), &box);
    if (err == 0)
        err = nct_array_cut_box(array, &box,
                                &(struct nct_chunk_sink){.pieces = {count_piece, &footprint}});
    if (err != 0)
        return err;
    int64_t chunks = count_chunks(array, &box);
    nct_print(output, "chunks: %" PRId64 ", of up to %" PRId64 " bytes together", chunks,
              chunks * array->chunk_size);
    print_data_files(&footprint, array->data_files);
    return 0;
}
