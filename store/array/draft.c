/* Finds room for new regions, and seats their chunks in the data files. */
#include "store/array/draft.h"

enum { BLOCK = 256 << 10 };

/* Returns the bytes read, or -errno. It moves `at` past a hole, where it can trust to learn that.
 */
static int64_t read_stored(struct nct_array_store *self, int data_file, int64_t *at, int64_t end,
                           char *bytes)
{
    if (nct_store_has(&self->store, NCT_STORE_APPENDS))
        return nct_store_move_range(self->store.lower, NCT_READ, *at, bytes,
                                    nct_min(end - *at, BLOCK));

    const struct nct_descriptor *file = &self->container->data_files[data_file]->engine.descriptor;
    if (file->filesystem.known_safe && !file->filesystem.remote) {
        off_t data = lseek(file->fd, *at, SEEK_DATA);
        if (data < 0 ? errno == ENXIO : data >= end)
            return 0;
        *at = nct_max(*at, data);
    }
    return nct_descriptor_read(file, bytes, nct_min(end - *at, BLOCK), *at, NCT_UNCOUNTED);
}

static int64_t stored_size(struct nct_array_store *self, int data_file)
{
    if (nct_store_has(&self->store, NCT_STORE_APPENDS))
        return nct_store_size(self->store.lower, INT64_MAX);
    int err = nct_container_reach(self->container, data_file);
    return err ? err : nct_container_stored_size(self->container, data_file);
}

/* Whether a range of a data file has only zeros. */
static int is_blank(struct nct_array_store *self, int data_file, int64_t at, int64_t end)
{
    int64_t size = at < end ? stored_size(self, data_file) : 0;

    if (size < 0)
        return size == -NCT_EUNREACHABLE ? 0 : (int)size;
    end = nct_min(end, size);
    if (at >= end)
        return 1;
    char *bytes = nct_os.realloc(NULL, BLOCK);
    if (!bytes)
        return nct_fail(-ENOMEM, "no memory to look for room for an array");
    do
        size = read_stored(self, data_file, &at, end, bytes);
    while (size > 0 && nct_is_zero(bytes, size) && (at += size) < end);
    free(bytes);
    return size < 0 ? (int)size : size == 0 || at >= end;
}

static int can_end(struct nct_array_store *self, const struct nct_array *array, int64_t end)
{
    int result = end == array->start || nct_array_fits(array, end);

    for (int i = 0; result > 0 && i < array->data_files && !nct_array_lies_flat(array); i++) {
        int64_t from = nct_array_room(array, i, end);
        int64_t to = array->end == NCT_ENDLESS ? INT64_MAX : nct_array_room(array, i, array->end);

        result = from >= 0 ? is_blank(self, i, from, to) : 0;
    }
    return result;
}

static void set_end(struct nct_draft *draft, struct nct_array *array, int64_t end)
{
    array->end = end;
    array->spec.repeats = end == NCT_ENDLESS ? 0 : (end - array->start) / array->pitch[0];
    draft->has_changed = true;
}

/* Where an array must end to leave a range free. */
static int64_t end_before(const struct nct_array *array, int64_t start, int64_t end)
{
    if (array->end <= start || array->start >= end)
        return array->end;
    return array->spec.is_guess && start > array->start ? nct_array_slab_start(array, start)
                                                        : array->start;
}

/* Chunks are spread over the data files if they fit so. Else they are packed. */
static int seat(const struct nct_draft *draft, struct nct_array *array)
{
    int data_files = nct_container_width(draft->self->container), err = 0;
    struct nct_array_spec spec = array->spec;
    const struct nct_array *twin =
        draft->map.count ? &draft->map.arrays[draft->map.count - 1] : NULL;

    spec.away = nct_away_from(spec.offset - spec.lead, data_files);
    if (!spec.record && (data_files > 1 || spec.order != NCT_LATTICE)) {
        if (twin && !twin->spec.is_packed && nct_extents_equal(&twin->spec.sizes, &spec.sizes) &&
            nct_extents_equal(&twin->spec.shape, &spec.shape))
            memcpy(spec.coefficients, twin->spec.coefficients, sizeof spec.coefficients);
        else if (spec.order == NCT_LATTICE)
            nct_array_spread(&spec, data_files);
        err = nct_array_init(array, &spec, data_files);
        bool fits = err == 0 && (!spec.repeats || nct_array_fits(array, array->end));
        nct_array_free(array);
        if (err != 0 || fits)
            return err;
    }
    spec.is_packed = true;
    spec.order = NCT_LATTICE;
    return nct_array_init(array, &spec, data_files);
}

int nct_draft_add(struct nct_draft *draft, const struct nct_array_spec *specs, int count)
{
    /* The store's arrays have their lattices, and keep their places in the draft. */
    const struct nct_map *stored = &draft->self->map;
    struct nct_array *old = draft->map.arrays, *added = old + draft->map.count;

    if (count > draft->capacity - draft->map.count)
        return 0;
    int err = nct_array_init(added, specs, 1), result = 1;
    nct_array_free(added);
    if (err != 0)
        return err;
    int64_t start = added->start, end = added->end, slab = nct_array_slab_size(added);
    int64_t least_end = specs->is_guess ? start + slab : end;

    for (int i = nct_map_first_after(stored, start); result > 0 && i < stored->count; i++) {
        int64_t shorter = end_before(&old[i], start, least_end);

        if (old[i].start >= least_end)
            end = nct_min(end, start + (old[i].start - start) / slab * slab);
        else if (shorter < old[i].end && old[i].spec.lead == 0)
            result = can_end(draft->self, &stored->arrays[i], shorter);
    }
    if (result > 0)
        result = is_blank(draft->self, 0, start, end);
    for (int i = 0; result > 0 && err == 0 && i < count; i++) {
        added[i].spec = specs[i];
        if (end != NCT_ENDLESS && specs->is_guess)
            added[i].spec.repeats = (end - start) / slab * specs->steps;
        err = seat(draft, &added[i]);
    }
    if (result <= 0 || err != 0)
        return err ? err : result;

    for (int i = nct_map_first_after(stored, start); i < stored->count; i++) {
        if (old[i].start < least_end)
            set_end(draft, &old[i], end_before(&old[i], start, least_end));
    }
    draft->map.count += count;
    draft->has_changed = true;
    return 1;
}

int nct_draft_move_end(struct nct_draft *draft, int64_t end)
{
    int last = draft->self->map.count - 1;
    const struct nct_array *array = &draft->self->map.arrays[last];
    int result = end < array->end ? can_end(draft->self, array, end)
                                  : is_blank(draft->self, 0, array->end, end);

    if (result > 0)
        set_end(draft, &draft->map.arrays[last], end);
    return result;
}

int nct_draft_start(struct nct_draft *draft, struct nct_array_store *self, int more_arrays)
{
    *draft = (struct nct_draft){.self = self,
                                .map.is_described = self->map.is_described,
                                .capacity =
                                    (int)nct_min(self->map.count + more_arrays, NCT_MOST_ARRAYS)};
    int err = nct_map_reserve(&draft->map, draft->capacity);

    for (int i = 0; err == 0 && i < self->map.count; i++) {
        draft->map.arrays[draft->map.count++] = self->map.arrays[i];
        draft->map.arrays[i].tallies = NULL;
    }
    return err;
}

static int compare_offsets(const void *first, const void *second)
{
    const struct nct_array *a = first, *b = second;

    return NCT_COMPARE(a->spec.offset, b->spec.offset);
}

int nct_draft_store(struct nct_draft *draft)
{
    struct nct_map *map = &draft->map;
    int count = 0;

    if (!draft->has_changed)
        return 0;
    for (int i = 0; i < map->count; i++) {
        if (map->arrays[i].end > map->arrays[i].start)
            map->arrays[count++] = map->arrays[i];
    }
    map->count = count;
    qsort(map->arrays, (size_t)count, sizeof *map->arrays, compare_offsets);
    return nct_map_replace(draft->self, map);
}
