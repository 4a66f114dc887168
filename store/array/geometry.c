/* Derives an array's pitches and its grid of chunks, and checks hints against a stored array. */
#include "store/array/geometry.h"

static bool grow(int64_t *product, int64_t factor, int64_t most)
{
    return factor > 0 && nct_multiply(*product, factor, product) && *product <= most;
}

static int measure(struct nct_array *array)
{
    const struct nct_array_spec *spec = &array->spec;
    int last = array->axes - 1;
    int64_t bytes = 1;

    array->chunk_size = array->chunks_per_slab = 1;
    for (int axis = last; axis > 0; axis--) {
        int64_t size = axis == last ? spec->item : spec->sizes.at[axis - 1];
        int64_t extent = axis == last ? spec->item : spec->shape.at[axis - 1];
        array->pitch[axis] = bytes;
        if (!grow(&bytes, size, NCT_MAX_OFFSET))
            return nct_fail(-NCT_EPLACEMENT, "the array is empty, or has 2^62 bytes or more");
        if (extent > size || !grow(&array->chunk_size, extent, NCT_LARGEST_CHUNK))
            return nct_fail(-NCT_EPLACEMENT,
                            "a chunk must fit the array, and have at most 256 MiB");
        array->size[axis] = size;
        array->extent[axis] = extent;
        array->grid[axis] = nct_divide_up(size, extent);
        array->chunks_per_slab *= array->grid[axis];
    }
    array->step_size = bytes;
    array->extent[0] = spec->steps;
    if (!grow(&array->chunk_size, spec->steps, NCT_LARGEST_CHUNK))
        return nct_fail(-NCT_EPLACEMENT, "a chunk of %" PRId64 " steps is too large", spec->steps);
    return 0;
}

static int measure_region(struct nct_array *array)
{
    const struct nct_array_spec *spec = &array->spec;
    int64_t period = spec->record ? spec->record : array->step_size, slab = period, size = period;

    array->pitch[0] = period;
    array->depth = spec->record ? spec->depth : spec->steps;
    array->start = spec->offset - spec->lead;
    if (!grow(&slab, array->depth, NCT_MAX_OFFSET))
        return nct_fail(-NCT_EPLACEMENT, "a chunk of %" PRId64 " steps is too large", spec->steps);
    if (array->start < 0 || spec->lead > period - array->step_size ||
        array->depth % spec->steps != 0 || spec->repeats % array->depth != 0 ||
        (spec->repeats && !grow(&size, spec->repeats, NCT_MAX_OFFSET - array->start)) ||
        (spec->record && !spec->is_packed) || (spec->strip && spec->strip < array->chunk_size) ||
        spec->strip > NCT_LARGEST_CHUNK ||
        (spec->type != NCT_UNTYPED && nct_item_type_size(spec->type) != spec->item))
        return nct_fail(-NCT_EPLACEMENT, "the parts of an array do not fit together");
    array->size[0] = spec->repeats ? spec->repeats : NCT_MAX_OFFSET / period + 1;
    array->end = spec->repeats ? array->start + size : NCT_ENDLESS;
    return 0;
}

int nct_array_init(struct nct_array *array, const struct nct_array_spec *spec, int data_files)
{
    *array =
        (struct nct_array){.spec = *spec, .data_files = data_files, .axes = spec->sizes.count + 2};
    int err = measure(array);

    if (err == 0)
        err = measure_region(array);
    return err == 0 && spec->order == NCT_LATTICE && !spec->is_packed ? nct_lattice_init(array)
                                                                      : err;
}

void nct_array_free(struct nct_array *array)
{
    free(array->tallies);
    array->tallies = NULL;
}

int64_t nct_array_steps_below(const struct nct_array *array, int64_t size)
{
    return nct_min(nct_divide_up(nct_max(size - array->spec.offset, 0), array->pitch[0]),
                   array->size[0]);
}

bool nct_array_lies_flat(const struct nct_array *array)
{
    const struct nct_array_spec *spec = &array->spec;

    return spec->is_packed && !spec->strip && !spec->record && !spec->by_point &&
           array->chunks_per_slab == 1;
}

/* An array that has grown, or one of several steps, has the same bytes in the same places. */
static bool sizes_agree(const struct nct_extents *stored, const struct nct_extents *hinted)
{
    int extra = hinted->count - stored->count;
    bool agree = extra == 0 || extra == 1;

    for (int i = 0; agree && i < stored->count; i++)
        agree = i + extra == 0 ? hinted->at[0] >= stored->at[0]
                               : hinted->at[i + extra] == stored->at[i];
    return agree;
}

static bool shapes_agree(const struct nct_array_spec *spec, const struct nct_extents *hinted)
{
    bool agree = hinted->count == spec->shape.count;

    for (int i = 0; agree && i < hinted->count; i++)
        agree = nct_min(hinted->at[i], spec->sizes.at[i]) == spec->shape.at[i];
    return agree;
}

#define CONTRADICTION "%s is %.80s, but the stored array has %.80s"

static int contradict_number(const char *key, int64_t hinted, int64_t stored)
{
    return nct_fail(-NCT_EPLACEMENT, "%s is %" PRId64 ", but the stored array has %" PRId64, key,
                    hinted, stored);
}

static int contradict_extents(const char *key, const struct nct_extents *hinted,
                              const struct nct_extents *stored)
{
    char texts[2][NCT_EXTENTS_TEXT_SIZE];

    return nct_fail(-NCT_EPLACEMENT, CONTRADICTION, key, nct_extents_format(hinted, texts[0]),
                    nct_extents_format(stored, texts[1]));
}

int nct_array_check(const struct nct_array *array, const struct nct_array_params *params)
{
    const struct nct_array_spec *spec = &array->spec;

    if (params->sizes.count && !sizes_agree(&spec->sizes, &params->sizes))
        return contradict_extents("chunked", &params->sizes, &spec->sizes);
    if (params->item && params->item != spec->item)
        return contradict_number("chunked_item", params->item, spec->item);
    if (params->shape.count && !shapes_agree(spec, &params->shape))
        return contradict_extents("nct_chunk_shape", &params->shape, &spec->shape);
    if (params->steps && params->steps != spec->steps)
        return contradict_number("nct_chunk_steps", params->steps, spec->steps);
    /* Steps that were written before the array was known have stayed in the prefix. */
    if (params->has_offset &&
        (params->offset > spec->offset || (spec->offset - params->offset) % array->pitch[0] != 0))
        return contradict_number("nct_array_offset", params->offset, spec->offset);
    if (params->has_order && params->order != spec->order)
        return nct_fail(-NCT_EPLACEMENT, CONTRADICTION, "nct_chunk_order",
                        nct_chunk_order_names[params->order], nct_chunk_order_names[spec->order]);
    return 0;
}
