/* What nct-file info tells of a chunked array. */
#include "base/text.h"
#include "base/units.h"
#include "tools/file/file.h"

struct footprint {
    const struct nct_array *array;
    int64_t total, bytes[NCT_MOST_DATA_FILES];
};

void describe_array(const struct nct_array *array)
{
    const struct nct_array_spec *spec = &array->spec;
    char text[NCT_EXTENTS_TEXT_SIZE];

    if (!nct_array_is_known(array)) {
        puts("array: not known yet, so the bytes lie flat in data file 0");
        return;
    }
    printf("array: %s\n", nct_extents_format(&spec->sizes, text));
    printf("item: %" PRId64 "\narray offset: %" PRId64 "\n", spec->item, spec->offset);
    printf("chunk shape: %s\n", nct_extents_format(&spec->shape, text));
    printf("chunk steps: %" PRId64 "%s\n", spec->steps, spec->by_point ? ", by point" : "");
    printf("chunk size: %" PRId64 "\n", array->chunk_size);
    printf("chunk order: %s\n", nct_chunk_order_names[spec->order]);
}

static int count_piece(void *context, const struct nct_piece *piece)
{
    struct footprint *footprint = context;

    footprint->total += nct_piece_bytes(piece);
    footprint->bytes[piece->data_file] += nct_piece_bytes(piece);
    return progress_note(footprint->total, -1);
}

static void print_data_files(const struct footprint *footprint)
{
    int count = footprint->array->data_files, touched = 0;

    progress_end();
    for (int i = 0; i < count; i++)
        touched += footprint->bytes[i] > 0;
    printf("bytes: %" PRId64 "\ndata files: %d of %d\n", footprint->total, touched, count);
    for (int i = 0; i < count; i++) {
        if (footprint->bytes[i] > 0)
            printf("data file %d: %" PRId64 " bytes\n", i, footprint->bytes[i]);
    }
}

int locate_range_in_array(const struct nct_array *array, int64_t offset, int64_t end)
{
    struct footprint footprint = {.array = array};
    int err = nct_array_cut_range(array, offset, end, (struct nct_sink){count_piece, &footprint});

    if (err == 0)
        print_data_files(&footprint);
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

int locate_slice(const struct nct_container *container, const char *text, int64_t size)
{
    const struct nct_array *array = container->chunked ? &container->chunked->array : NULL;
    struct footprint footprint = {.array = array};
    struct nct_box box = {0};

    if (size < 0 || !array || !nct_array_is_known(array))
        return size < 0 ? (int)size : nct_fail(-EINVAL, "it holds no chunked array");
    int64_t steps = nct_divide_up(nct_max(size - array->spec.offset, 1), array->pitch[0]);
    int err = parse_slice(array, text, steps, &box);
    if (err == 0)
        err = nct_array_cut_box(array, &box, (struct nct_sink){count_piece, &footprint});
    if (err != 0)
        return err;
    progress_end();
    printf("chunks: %" PRId64 ", of up to %" PRId64 " bytes together\n", count_chunks(array, &box),
           count_chunks(array, &box) * array->chunk_size);
    print_data_files(&footprint);
    return 0;
}
