/* Which arrays a file gets, from its hints, its views and its header. */
#include "store/array/draft.h"
#include "store/array/netcdf.h"

/* Each change costs two syncs. An open makes only so many for arrays that are not large. */
enum { CHEAP_CHANGES = 32, FEWEST_CHUNKS = 4, CHUNKS_OF_LARGE = 256, ALWAYS_LARGE = 16 << 20 };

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

static struct nct_array_setting setting_for(struct nct_array_store *self,
                                            const struct nct_array_choice *choice, int data_files)
{
    return (struct nct_array_setting){data_files, best_chunk_size(self, &choice->settings->machine),
                                      (double)choice->settings->hold_size * choice->ranks};
}

static bool is_worth(struct nct_array_store *self, const struct nct_array_choice *choice,
                     double size, int changes)
{
    double chunk =
        (double)(choice->params->chunk_size ? choice->params->chunk_size
                                            : best_chunk_size(self, &choice->settings->machine));

    if (size >= nct_smaller(CHUNKS_OF_LARGE * chunk, ALWAYS_LARGE))
        return true;
    return size >= FEWEST_CHUNKS * chunk &&
           self->map.serial - self->sharing.first_serial + changes <= CHEAP_CHANGES;
}

/* HDF5 shows an array of several dimensions as one of fewer. */
static bool shows(const struct nct_array_params *seen, const struct nct_array *array)
{
    if (!array || seen->item != array->spec.item)
        return false;
    if (seen->is_single && seen->offset == array->spec.offset)
        return nct_params_step_size(seen) == (double)array->step_size;
    return nct_extents_equal(&seen->sizes, &array->spec.sizes) &&
           (seen->offset - array->spec.offset) % array->pitch[0] == 0;
}

static const struct nct_array *last_guess(const struct nct_map *map)
{
    return map->count > 0 && map->arrays[map->count - 1].spec.is_guess
               ? &map->arrays[map->count - 1]
               : NULL;
}

/* If it is ended, there must be a change to spare for it to go on. */
static bool should_end(struct nct_array_store *self, const struct nct_array_choice *choice)
{
    const struct nct_array *last = last_guess(&self->map);

    return last && last->end == NCT_ENDLESS && self->written_end > last->start &&
           !last->spec.by_point && !nct_array_lies_flat(last) &&
           is_worth(self, choice, (double)last->step_size, 2);
}

static bool continues_last(const struct nct_map *map, const struct nct_array_params *seen)
{
    const struct nct_array *last = last_guess(map);

    return shows(seen, last) && !seen->is_single && seen->offset >= last->start &&
           seen->offset <= last->end && !nct_array_lies_flat(last);
}

enum nct_array_wish nct_array_wish(struct nct_store *store, const struct nct_array_choice *choice)
{
    struct nct_array_store *self = (struct nct_array_store *)store;
    const struct nct_array_params *seen = choice->seen;
    const struct nct_map *map = &self->map;

    if (!nct_map_may_change(self, choice))
        return NCT_WISH_NOTHING;
    if (choice->params->sizes.count > 0)
        return map->count == 0 ? NCT_WISH_TO_ADD : NCT_WISH_NOTHING;
    if (!seen || map->is_described)
        return NCT_WISH_NOTHING;
    if (seen->sizes.count > 0) {
        double size = nct_params_step_size(seen);

        if (continues_last(map, seen) && last_guess(map)->end == NCT_ENDLESS)
            return NCT_WISH_TO_KEEP;
        bool is_new =
            continues_last(map, seen) || !shows(seen, nct_map_find(map, seen->offset).array);
        if ((map->count == 0 && !seen->is_single) || (is_new && is_worth(self, choice, size, 1)))
            return NCT_WISH_TO_ADD;
    }
    return should_end(self, choice) ? NCT_WISH_TO_END : NCT_WISH_NOTHING;
}

/* One of several arrays takes only the hints that suit it. */
static struct nct_array_params with_hints(const struct nct_array_params *seen,
                                          const struct nct_array_params *hints)
{
    struct nct_array_params params = *seen;
    bool takes_all = !seen->is_single && !seen->is_field;

    if (hints->block.count == seen->sizes.count || (takes_all && hints->block.count))
        params.block = hints->block;
    if (hints->shape.count == seen->sizes.count || takes_all)
        params.shape = hints->shape;
    if (nct_item_type_size(hints->type) == seen->item && seen->type == NCT_UNTYPED)
        params.type = hints->type;
    params.steps = seen->is_single ? 1 : hints->steps;
    params.chunk_size = hints->chunk_size;
    params.order = hints->order;
    return params;
}

/* Steps that have been begun stay flat. */
static int skip_written_steps(struct nct_array_store *self, struct nct_array_params *params)
{
    int64_t size = nct_length_get(&self->store, INT64_MAX);
    int64_t step = (int64_t)nct_smaller(nct_params_step_size(params), 0x1p62);

    params->offset += nct_divide_up(nct_max(size - params->offset, 0), nct_max(step, 1)) * step;
    return nct_error_of(size);
}

/* The hints tell of the one array that the file has. */
static int add_final(struct nct_draft *draft, const struct nct_array_choice *choice)
{
    struct nct_array_store *self = draft->self;
    const struct nct_array_params *hints = choice->params;
    const struct nct_array_setting setting =
        setting_for(self, choice, nct_container_width(self->container));
    struct nct_array_params params = hints->sizes.count ? *hints : with_hints(choice->seen, hints);
    struct nct_array *array = draft->map.arrays;

    params.offset = hints->has_offset || !choice->seen ? hints->offset : choice->seen->offset;
    int err = skip_written_steps(self, &params);
    if (err == 0)
        err = nct_array_design(&array->spec, &params, &setting);
    if (err != 0 || params.offset > NCT_MAX_OFFSET)
        return err;
    array->end = NCT_ENDLESS;
    draft->map.count = 1;
    draft->map.is_final = draft->has_changed = true;
    return 1;
}

static int add_array(struct nct_draft *draft, const struct nct_array_params *params,
                     const struct nct_array_setting *setting)
{
    struct nct_array_spec spec;
    int err = nct_array_design(&spec, params, setting);

    spec.is_guess = !params->is_single;
    spec.repeats = params->is_single;
    return err || params->offset > NCT_MAX_OFFSET ? err : nct_draft_add(draft, &spec, 1);
}

static int add_seen(struct nct_draft *draft, const struct nct_array_choice *choice)
{
    struct nct_array_store *self = draft->self;
    const struct nct_array_setting setting = setting_for(self, choice, 1);
    struct nct_array_params params = with_hints(choice->seen, choice->params), once = params;
    bool is_first = self->map.count == 0 && !params.is_single;
    int result = continues_last(&self->map, &params) ? nct_draft_move_end(draft, NCT_ENDLESS) : 0;

    if (result != 0 || shows(&params, nct_map_find(&self->map, params.offset).array))
        return result;
    result = add_array(draft, &params, &setting);
    once.is_single = true;
    once.steps = 1;
    if (result == 0 && !params.is_single)
        result = add_array(draft, &once, &setting);
    if (result == 0 && is_first && (result = skip_written_steps(self, &params)) == 0)
        result = add_array(draft, &params, &setting);
    return result == -NCT_EPLACEMENT && !is_first ? 0 : result;
}

static int follow_wish(struct nct_draft *draft, const struct nct_array_choice *choice)
{
    struct nct_array_store *self = draft->self;
    enum nct_array_wish wish = nct_array_wish(&self->store, choice);
    int result = 0;

    if (wish == NCT_WISH_TO_ADD && self->map.count == 0 &&
        (choice->params->sizes.count || choice->params->has_offset))
        return add_final(draft, choice);
    if (wish == NCT_WISH_TO_ADD)
        result = add_seen(draft, choice);
    if (result != 0 || wish < NCT_WISH_TO_END || !should_end(self, choice))
        return result;
    const struct nct_array *last = last_guess(&self->map);
    int64_t end = nct_array_slab_start(last, self->written_end - 1) + nct_array_slab_size(last);
    return end > NCT_MAX_OFFSET ? 0 : nct_draft_move_end(draft, end);
}

static int finish(struct nct_array_store *self, struct nct_draft *draft, int result)
{
    int err = result < 0 ? result : nct_draft_store(draft);

    nct_map_free(&draft->map);
    return nct_change_end(self, err);
}

int nct_array_choose(struct nct_store *store, const struct nct_array_choice *choice)
{
    struct nct_array_store *self = (struct nct_array_store *)store;
    struct nct_draft draft = {0};
    int result = nct_change_begin(self, choice);

    if (result > 0 && (result = nct_draft_start(&draft, self, 1)) == 0)
        result = follow_wish(&draft, choice);
    return finish(self, &draft, result);
}

/* ---- A netCDF header ---- */

static int add_record(struct nct_draft *draft, const struct nct_array_params *fields, int count,
                      struct nct_array_setting setting)
{
    struct nct_array_spec *specs = nct_os.realloc(NULL, (size_t)count * sizeof *specs);

    if (!specs)
        return nct_fail(-ENOMEM, "no memory for the arrays of a file");
    setting.data_files = nct_container_width(draft->self->container);
    int result = nct_record_design(specs, fields, count, &setting);
    if (result == 0)
        result = nct_draft_add(draft, specs, count);
    free(specs);
    return result;
}

static int add_variables(struct nct_draft *draft, const struct nct_array_choice *choice,
                         struct nct_variables *variables)
{
    const struct nct_array_setting setting = setting_for(draft->self, choice, 1);
    struct nct_array_params *end = variables->all + variables->count, *fields = end;
    struct nct_array_params hints = *choice->params;
    bool has_record = true;
    int result = 0;

    hints.type = NCT_UNTYPED; /* what the header gives no type is text, or padding */
    for (struct nct_array_params *variable = variables->all; variable < end; variable++) {
        bool is_new = !nct_array_of_variable(&draft->self->map, variables, variable);

        *variable = with_hints(variable, &hints);
        if (variable->is_field) {
            fields = fields < variable ? fields : variable;
            has_record &= !is_new;
        } else if (is_new) {
            result = add_array(draft, variable, &setting);
        }
        if (result < 0 && result != -NCT_EPLACEMENT)
            return result;
    }
    if (!has_record)
        result = add_record(draft, fields, (int)(end - fields), setting);
    draft->map.is_described = true;
    return result == -NCT_EPLACEMENT ? 0 : result;
}

/* For a change that is not collective: without locks, other ranks could be writing. */
static struct nct_array_choice own_choice(const struct nct_array_store *self)
{
    return (struct nct_array_choice){&self->hints, &self->store.anchor->settings, self->ranks,
                                     self->container->is_draft || (self->alone && self->ranks == 1),
                                     NULL};
}

int nct_array_learn_header(struct nct_array_store *self, const char *bytes, int64_t size)
{
    const struct nct_array_choice choice = own_choice(self);
    struct nct_variables variables;
    struct nct_draft draft = {0};
    int result = nct_netcdf_parse(bytes, size, &variables) ? nct_change_begin(self, &choice) : 0;

    if (result > 0 && (result = nct_draft_start(&draft, self, variables.count)) == 0)
        result = add_variables(&draft, &choice, &variables);
    free(variables.all);
    return finish(self, &draft, result);
}

int nct_array_forget_all(struct nct_array_store *self)
{
    struct nct_array_choice choice = own_choice(self);

    choice.alone |= self->alone;
    int result = self->map.count > 0 ? nct_change_begin(self, &choice) : 0;
    /* Another open may have written since. */
    int64_t size = result > 0 ? nct_length_get(&self->store, INT64_MAX) : 1;
    if (size == 0)
        result = nct_map_replace(self, &(struct nct_map){0});
    return nct_change_end(self, nct_error_of(nct_min(result, size)));
}
