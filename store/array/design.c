/* The shape of a new array's chunks, by the rule of Tian's dissertation. */
#include "store/array/geometry.h"

/* With more, a chunk is only a few items wide, and one step costs as much as all of them. */
enum { MOST_HELD_STEPS = 64 };

/* With less of one step in a chunk, describing it takes a good part of the hold. */
enum { SMALLEST_STEP = 4096 };

static double power(double base, int exponent)
{
    return exponent == 0 ? 1 : base * power(base, exponent - 1);
}

/* By bisection, since a patched MPI is not linked with libm. */
static double root(double value, int degree)
{
    double low = 1, high = nct_larger(value, 1);

    for (int i = 0; i < 64; i++)
        *(power((low + high) / 2, degree) > value ? &high : &low) = (low + high) / 2;
    return low;
}

static double distance(double a, double b)
{
    return nct_larger(a / b, b / a);
}

/* An edge near `wanted` that is several blocks long, or a part of one: if it can, an equal part. */
static int64_t fit_edge(double wanted, int64_t block)
{
    const double tolerance = 1.42;
    int64_t best = 0;

    if (wanted >= (double)block)
        return (int64_t)(wanted / (double)block + 0.5) * block;
    for (int64_t edge = (int64_t)(wanted / tolerance) + 1; (double)edge <= wanted * tolerance;
         edge++) {
        if (block % edge == 0 &&
            (!best || distance((double)edge, wanted) < distance((double)best, wanted)))
            best = edge;
    }
    return best ? best : nct_divide_up(block, (int64_t)((double)block / wanted + 0.5));
}

/* Splits or merges blocks into near cubes. Short dimensions go first, and pass on the rest. */
static void reshape(struct nct_extents *shape, const struct nct_extents *sizes, double items)
{
    bool done[NCT_MOST_DIMENSIONS] = {0};

    for (int left = sizes->count; left > 0; left--) {
        int next = -1;
        for (int i = 0; i < sizes->count; i++)
            next = !done[i] && (next < 0 || sizes->at[i] < sizes->at[next]) ? i : next;
        done[next] = true;
        shape->at[next] = nct_min(fit_edge(root(items, left), shape->at[next]), sizes->at[next]);
        items /= (double)shape->at[next];
    }
}

/* Edges that were rounded down leave a chunk too small, if the last ones end at the array's. */
static void widen(struct nct_extents *shape, const struct nct_extents *sizes, double fewest_items)
{
    for (int i = sizes->count - 1; i >= 0; i--) {
        while (nct_extents_volume(shape) < fewest_items && shape->at[i] < sizes->at[i])
            shape->at[i] = nct_min(2 * shape->at[i], sizes->at[i]);
    }
}

static int take_extents(struct nct_extents *shape, const struct nct_extents *sizes,
                        const struct nct_extents *wanted, const char *key)
{
    if (wanted->count != sizes->count)
        return nct_fail(-NCT_EPLACEMENT, "%s has %d dimensions, and the array %d", key,
                        wanted->count, sizes->count);
    *shape = *wanted;
    for (int i = 0; i < sizes->count; i++)
        shape->at[i] = nct_min(shape->at[i], sizes->at[i]);
    return 0;
}

/* A block stays whole from half of the best size to 2^(n-1) times it. */
static int choose_shape(struct nct_array_spec *spec, const struct nct_array_params *params,
                        double best)
{
    if (params->shape.count)
        return take_extents(&spec->shape, &spec->sizes, &params->shape, "nct_chunk_shape");

    int err = take_extents(&spec->shape, &spec->sizes,
                           params->block.count ? &params->block : &params->sizes, "chunked_size");
    double point = (double)spec->item * (double)spec->steps,
           size = nct_extents_volume(&spec->shape) * point;
    double most = nct_smaller(best * power(2, spec->sizes.count - 1), NCT_LARGEST_CHUNK);
    if (err == 0 && (size < best / 2 || size > most)) {
        reshape(&spec->shape, &spec->sizes, best / point);
        widen(&spec->shape, &spec->sizes, best / point / 2);
    }
    return err;
}

/* Some of the hold goes to describing what it holds. */
static int64_t steps_to_hold(double step_size, int64_t item, double hold_size, double best)
{
    int64_t steps = MOST_HELD_STEPS;

    while (steps > 1 &&
           ((double)steps * step_size > 0.8 * hold_size || (double)steps * (double)item > best))
        steps /= 2;
    return steps;
}

static double best_size(const struct nct_array_params *params,
                        const struct nct_array_setting *setting)
{
    return (double)nct_min(params->chunk_size ? params->chunk_size : setting->best_chunk_size,
                           NCT_LARGEST_CHUNK / 2);
}

void nct_array_spread(struct nct_array_spec *spec, int data_files)
{
    struct nct_extents grid = spec->sizes;

    for (int i = 0; i < grid.count; i++)
        grid.at[i] = nct_divide_up(grid.at[i], spec->shape.at[i]);
    nct_lattice_search(&grid, data_files, spec->coefficients);
}

int nct_array_design(struct nct_array_spec *spec, const struct nct_array_params *params,
                     const struct nct_array_setting *setting)
{
    double best = best_size(params, setting), step_size = nct_params_step_size(params);
    struct nct_array array;

    if (params->item == 0)
        return nct_fail(-NCT_EPLACEMENT, "chunked needs chunked_item, the bytes of one element");
    if (params->type != NCT_UNTYPED && nct_item_type_size(params->type) != params->item)
        return nct_fail(-NCT_EPLACEMENT,
                        "nct_item_type is %s, but an element has %" PRId64 " bytes",
                        nct_item_type_names[params->type], params->item);
    *spec = (struct nct_array_spec){.sizes = params->sizes,
                                    .item = params->item,
                                    .offset = params->offset,
                                    .order = params->order,
                                    .type = params->type};
    memcpy(spec->name, params->name, sizeof spec->name);
    spec->steps = params->steps ? params->steps
                                : steps_to_hold(step_size, params->item, setting->hold_size, best);
    spec->by_point = spec->steps > 1;
    if (!params->chunk_size)
        best = nct_larger(best, (double)nct_min(spec->steps, MOST_HELD_STEPS) * SMALLEST_STEP);
    int err = choose_shape(spec, params, best);
    if (err != 0)
        return err;
    /* Arrays that are smaller than any chunk should be are merged too. */
    if (!params->steps && !spec->by_point && !params->shape.count && step_size < best / 2)
        spec->steps = (int64_t)(best / step_size);

    err = nct_array_init(&array, spec, 1);
    nct_array_free(&array);
    if (err == 0 && spec->order == NCT_LATTICE)
        nct_array_spread(spec, setting->data_files);
    return err;
}

/* How many steps make a chunk of a small field. A power of two divides any larger one. */
static int64_t steps_to_gather(double step_size, double best, int64_t most)
{
    int64_t steps = 1;

    while (steps < most && 2 * (double)steps * step_size <= best)
        steps *= 2;
    return steps;
}

/*
 * As in Tian's STAR, each small field's steps are gathered, so that its history is read at once.
 * The hold has no say, since PnetCDF's writes do not stay in it from step to step.
 */
int nct_record_design(struct nct_array_spec *specs, const struct nct_array_params *fields,
                      int count, const struct nct_array_setting *setting)
{
    const double largest_slab = 64 << 20; /* the data files grow by whole slabs */
    double best = best_size(fields, setting), record = 0;
    int64_t strip = 1 << 20, depth = 1;

    for (int i = 0; i < count; i++)
        record += nct_params_step_size(&fields[i]);
    int64_t most = steps_to_gather(record, largest_slab, MOST_HELD_STEPS);
    for (int i = 0; i < count; i++) {
        struct nct_array_params field = fields[i];

        field.steps = nct_max(field.steps, 1);
        int err = nct_array_design(&specs[i], &field,
                                   &(struct nct_array_setting){1, setting->best_chunk_size, 0});
        if (err != 0)
            return err;
        if (!fields->steps)
            specs[i].steps = steps_to_gather(nct_params_step_size(&field), best, most);
        depth = nct_max(depth, specs[i].steps);
        strip = nct_max(strip,
                        (int64_t)nct_extents_volume(&specs[i].shape) * field.item * specs[i].steps);
    }
    for (int i = 0; i < count; i++) {
        specs[i].is_packed = true;
        specs[i].strip = setting->data_files > 1 ? strip : 0;
        specs[i].record = (int64_t)record;
        specs[i].lead = fields[i].offset - fields->offset;
        specs[i].depth = depth;
    }
    return 0;
}
