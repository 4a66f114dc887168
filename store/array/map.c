/* Checks a map, and looks up bytes and chunks in it. */
#include "store/array/map.h"

int nct_map_reserve(struct nct_map *map, int capacity)
{
    size_t size = (size_t)nct_max(capacity, 1) * sizeof *map->arrays;

    map->count = 0;
    map->arrays = nct_os.realloc(NULL, size);
    if (!map->arrays)
        return nct_fail(-ENOMEM, "no memory for the arrays of a file");
    memset(map->arrays, 0, size);
    return 0;
}

void nct_map_free(struct nct_map *map)
{
    for (int i = 0; i < map->count; i++)
        nct_array_free(&map->arrays[i]);
    free(map->arrays);
    *map = (struct nct_map){0};
}

static bool is_next_field(const struct nct_array *field, const struct nct_array *next)
{
    const struct nct_array_spec *a = &field->spec, *b = &next->spec;

    return next->start == field->start && b->lead == a->lead + field->step_size &&
           b->record == a->record && b->depth == a->depth && b->repeats == a->repeats &&
           b->strip == a->strip && b->away == a->away;
}

static int64_t chunks_of_slab(const struct nct_array *array)
{
    return array->depth / array->spec.steps * array->chunks_per_slab;
}

static int64_t numbers_of(const struct nct_array *array)
{
    return array->spec.type == NCT_UNTYPED ? 0 : chunks_of_slab(array);
}

static void number_chunks(struct nct_array *first, struct nct_array *end)
{
    int64_t base = nct_divide_up(first->start, NCT_BYTES_PER_NUMBER), count = 0;

    for (struct nct_array *array = first; array < end; count += numbers_of(array++))
        array->first_number = base + count;
    if (count > nct_array_slab_size(first) / NCT_BYTES_PER_NUMBER)
        count = 0;
    for (struct nct_array *array = first; array < end; array++) {
        array->first_number = count ? array->first_number : base;
        array->numbers_per_slab = numbers_of(array) ? count : 0;
    }
}

static bool is_sound(const struct nct_map *map, const struct nct_array *first,
                     const struct nct_array *last)
{
    if (first->spec.lead != 0 || last->spec.lead + last->step_size != last->pitch[0])
        return false;
    if (map->is_final)
        return map->count == 1 && first->end == NCT_ENDLESS;
    return (first == map->arrays || first[-1].end <= first->start) &&
           first->spec.away == nct_away_from(first->start, first->data_files) &&
           (first->end == NCT_ENDLESS || nct_array_fits(first, first->end));
}

int nct_map_finish(struct nct_map *map, int data_files)
{
    struct nct_array *end = map->arrays + map->count;

    for (struct nct_array *array = map->arrays; array < end; array++) {
        const struct nct_array_spec spec = array->spec;
        int err = nct_array_init(array, &spec, data_files);

        if (err != 0)
            return err;
        map->largest_chunk = nct_max(map->largest_chunk, array->chunk_size);
    }
    for (struct nct_array *first = map->arrays, *last; first < end; first = last + 1) {
        for (last = first; last + 1 < end && is_next_field(last, last + 1);)
            last++;
        if (!is_sound(map, first, last))
            return nct_fail(-NCT_EPLACEMENT, "its arrays do not fit together");
        number_chunks(first, last + 1);
    }
    return 0;
}

/* The count of arrays in which a member that ascends is at most `limit`. */
static int count_up_to(const struct nct_map *map, size_t member, int64_t limit)
{
    int low = 0, high = map->count;

    while (low < high) {
        int middle = low + (high - low) / 2;

        if (*(const int64_t *)((const char *)&map->arrays[middle] + member) <= limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

#define COUNT_UP_TO(map, member, limit) count_up_to(map, offsetof(struct nct_array, member), limit)

int nct_map_first_after(const struct nct_map *map, int64_t offset)
{
    return COUNT_UP_TO(map, end, offset);
}

struct nct_stretch nct_map_find(const struct nct_map *map, int64_t offset)
{
    int next = nct_map_first_after(map, offset);
    int64_t flat_start = next > 0 ? map->arrays[next - 1].end : 0;

    if (next == map->count)
        return (struct nct_stretch){NULL, flat_start, NCT_ENDLESS};
    const struct nct_array *array = &map->arrays[next];
    if (offset < array->start)
        return (struct nct_stretch){NULL, flat_start, array->start};
    if (!array->spec.record)
        return (struct nct_stretch){array, array->start, array->end};

    int64_t earlier = (offset - array->start) / array->pitch[0] * array->pitch[0];
    array = &map->arrays[COUNT_UP_TO(map, spec.offset, offset - earlier) - 1];
    int64_t start = array->spec.offset + earlier;
    return (struct nct_stretch){array, start, start + array->step_size};
}

int64_t nct_map_room(const struct nct_map *map, int data_file, int64_t size)
{
    int begun = COUNT_UP_TO(map, start, size - 1);
    const struct nct_array *last = begun > 0 ? &map->arrays[begun - 1] : NULL;

    if (data_file == 0 && (!last || last->end < size))
        return size;
    return last ? nct_array_room(last, data_file, size) : 0;
}

int64_t nct_chunk_number(const struct nct_array *array, const int64_t chunk[NCT_MOST_AXES])
{
    int64_t rank = nct_array_chunk_rank(array, chunk), own = chunks_of_slab(array);

    nct_assert(array->numbers_per_slab > 0);
    return array->first_number + rank / own * array->numbers_per_slab + rank % own;
}

const struct nct_array *nct_map_find_chunk(const struct nct_map *map, int64_t number,
                                           int64_t chunk[NCT_MOST_AXES])
{
    int after = COUNT_UP_TO(map, start, number * NCT_BYTES_PER_NUMBER);

    while (after > 0 && map->arrays[after - 1].numbers_per_slab == 0)
        after--;
    if (after == 0)
        return NULL;
    const struct nct_array *array = &map->arrays[after - 1];
    int64_t base = nct_divide_up(array->start, NCT_BYTES_PER_NUMBER);
    int64_t slab = (number - base) / array->numbers_per_slab;

    number -= slab * array->numbers_per_slab;
    array = &map->arrays[COUNT_UP_TO(map, first_number, number) - 1];
    if (array->numbers_per_slab == 0 || slab > (array->size[0] - 1) / array->depth)
        return NULL;
    nct_array_chunk_at(array, slab * numbers_of(array) + number - array->first_number, chunk);
    return array;
}

int64_t nct_map_number_from(const struct nct_map *map, int64_t offset)
{
    int next = nct_map_first_after(map, offset);
    int64_t per_slab = 0;

    if (next == map->count || offset <= map->arrays[next].start)
        return nct_divide_up(offset, NCT_BYTES_PER_NUMBER);
    const struct nct_array *first = &map->arrays[next];
    for (; next < map->count && map->arrays[next].start == first->start; next++)
        per_slab = nct_max(per_slab, map->arrays[next].numbers_per_slab);
    return first->first_number + (offset - first->start) / nct_array_slab_size(first) * per_slab;
}
