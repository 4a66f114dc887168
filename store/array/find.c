/* nct-file find: the items that meet a condition, from only those chunks that can have any. */
#include "store/array/array.h"
#include "store/array/netcdf.h"

enum { LONGEST_CONDITION = 512, LARGEST_HEADER = 64 << 20 };

/* Chunks that are read one by one would each wait for the disk, and start its read-ahead. */
enum { LOT_CHUNKS = 512, LOT_BYTES = 8 << 20 };

#define FORM "a condition is [ARRAY] OPERATOR NUMBER, such as 'T > 300' or '>= 0 and < 1e-3'"

struct limit {
    long double number;
    bool is_strict;
};

/* Numbers are rounded as an array's own would be, so that 0.1 equals a float's 0.1. */
enum precision { AS_FLOAT, AS_DOUBLE, AS_INTEGER, PRECISIONS };

struct condition {
    char name[LONGEST_CONDITION];
    struct limit low[PRECISIONS], high[PRECISIONS];
};

struct search {
    struct limit low, high;
    const char *label;
    const struct nct_output *output;
    struct nct_search_cost *cost;
    struct nct_array_chunk *lot; /* those that can match, and are still to be read */
    int count;
    int64_t bytes;
    struct nct_buffer items;
};

static void tighten(struct limit *limit, struct limit other, int sign)
{
    if (sign * other.number > sign * limit->number ||
        (other.number == limit->number && other.is_strict))
        *limit = other;
}

/* Takes [NAME] OPERATOR NUMBER, and returns what follows it, or NULL. */
static char *parse_clause(char *text, struct condition *condition)
{
    char *sign = strpbrk(text, "<>="), name[LONGEST_CONDITION], *end;

    if (!sign)
        return NULL;
    char relation = *sign, *number = sign + 1 + (sign[1] == '=');
    bool is_strict = relation != '=' && sign[1] != '=';
    *sign = '\0';
    nct_trim(name, sizeof name, text);
    if (name[0] && ((condition->name[0] && strcmp(name, condition->name) != 0) ||
                    name[strlen(name) - 1] == '!'))
        return NULL;
    if (name[0])
        memcpy(condition->name, name, sizeof name);

    const long double numbers[PRECISIONS] = {strtof(number, NULL), strtod(number, NULL),
                                             strtold(number, &end)};
    for (int i = 0; i < PRECISIONS; i++) {
        /* One that overflows must still lie below infinity. */
        const struct limit limit = {isinf(numbers[i]) ? numbers[AS_INTEGER] : numbers[i],
                                    is_strict};

        if (relation != '<')
            tighten(&condition->low[i], limit, 1);
        if (relation != '>')
            tighten(&condition->high[i], limit, -1);
    }
    return end == number || isnan(numbers[AS_INTEGER]) ? NULL : end + strspn(end, NCT_SPACES);
}

static int parse_condition(const char *text, struct condition *condition)
{
    char copy[LONGEST_CONDITION];
    char *rest = nct_trim(copy, sizeof copy, text) ? copy : NULL;

    condition->name[0] = '\0';
    for (int i = 0; i < PRECISIONS; i++) {
        condition->low[i] = (struct limit){-INFINITY, false};
        condition->high[i] = (struct limit){INFINITY, false};
    }
    while (rest && (rest = parse_clause(rest, condition)) && *rest) {
        bool goes_on =
            strncasecmp(rest, "and", 3) == 0 && rest[3] && strchr(NCT_SPACES "<>=", rest[3]);
        rest = goes_on ? rest + 3 : strncmp(rest, "&&", 2) == 0 ? rest + 2 : NULL;
    }
    return rest ? 0 : nct_fail(-EINVAL, "cannot read \"%.64s\": " FORM, text);
}

/* Whether some number from `least` to `most` meets it. */
static bool can_match(const struct search *search, long double least, long double most)
{
    const struct limit *low = &search->low, *high = &search->high;

    return least <= most && (low->is_strict ? most > low->number : most >= low->number) &&
           (high->is_strict ? least < high->number : least <= high->number);
}

/* With the fewest digits that give the same number back. */
static void format_value(char *text, size_t capacity, enum nct_item_type type, long double value)
{
    snprintf(text, capacity, "%.0Lf", value);
    for (int digits = type < NCT_ITEM_FLOAT64 ? 6 : 15; type >= NCT_ITEM_FLOAT32 && digits <= 17;
         digits++) {
        snprintf(text, capacity, "%.*g", digits, (double)value);
        if ((type < NCT_ITEM_FLOAT64 ? strtof(text, NULL) : strtod(text, NULL)) == value)
            break;
    }
}

static void report(const struct search *search, const struct nct_array_chunk *chunk, int64_t index,
                   long double value)
{
    const struct nct_array *array = chunk->array;
    int64_t at[NCT_MOST_AXES], end = array->spec.offset + array->spec.item;
    char place[NCT_MOST_AXES * 21], number[64];
    int used = 0;

    for (int axis = array->axes - 2; axis >= 0; index /= chunk->box.spans[axis--].block) {
        at[axis] = chunk->box.spans[axis].start + index % chunk->box.spans[axis].block;
        end += at[axis] * array->pitch[axis];
    }
    if (end > search->output->size)
        return;
    bool has_steps = array->spec.record || nct_array_steps_below(array, search->output->size) > 1;
    for (int axis = !has_steps; axis < array->axes - 1; axis++)
        used += snprintf(place + used, sizeof place - (size_t)used, "%s%" PRId64, used ? "," : "",
                         at[axis]);
    format_value(number, sizeof number, array->spec.type, value);
    nct_print(search->output, "%s[%s] %s", search->label, place, number);
    search->cost->matches++;
}

static void search_items(const struct search *search, const struct nct_array_chunk *chunk)
{
    const struct nct_array_spec *spec = &chunk->array->spec;

    for (int64_t i = 0; i < chunk->items; i++) {
        long double value = nct_item_value(spec->type, (char *)chunk->box.address + i * spec->item);

        if (can_match(search, value, value))
            report(search, chunk, i, value);
    }
}

static int search_lot(struct nct_array_store *self, struct search *search)
{
    int count = search->count;
    int err = count ? nct_chunks_read(self, search->lot, count, &search->items) : 0;

    for (int i = 0; err == 0 && i < count; i++)
        search_items(search, &search->lot[i]);
    search->cost->tiles_read += count;
    search->bytes = search->count = 0;
    return err;
}

static int search_chunk(struct nct_array_store *self, struct nct_array_chunk *chunk, void *context)
{
    struct search *search = context;

    search->cost->tiles++;
    if (chunk->is_known && !can_match(search, chunk->values.least, chunk->values.most))
        return 0;
    search->lot[search->count++] = *chunk;
    search->bytes += nct_chunk_bytes(chunk);
    return search->count == LOT_CHUNKS || search->bytes >= LOT_BYTES ? search_lot(self, search) : 0;
}

/* A program that adds variables may have moved the others, whose chunks then lie askew. */
static int check_header(struct nct_array_store *self, int wanted)
{
    const struct nct_map *map = &self->map;
    int64_t size = nct_min(map->arrays->start, LARGEST_HEADER), found = 0;
    char *bytes = nct_os.realloc(NULL, (size_t)size + 1);
    struct nct_variables variables = {0};

    size = bytes ? nct_store_move_range(&self->store, NCT_READ, 0, bytes, nct_max(size, 1))
                 : nct_fail(-ENOMEM, "no memory for a header");
    bool is_sound = size >= 0 && nct_netcdf_parse(bytes, size, &variables);
    for (int i = 0; is_sound && i < variables.count; i++) {
        const struct nct_array *array = nct_array_of_variable(map, &variables, &variables.all[i]);

        found += array && (wanted < 0 || array - map->arrays == wanted) &&
                 strcmp(array->spec.name, variables.all[i].name) == 0;
    }
    free(variables.all);
    free(bytes);
    if (size < 0 || (wanted >= 0 ? found == 1 : found == map->count && found == variables.count))
        return nct_error_of(size);
    return nct_fail(-ESTALE, "its netCDF header has changed since it was chunked; export it, and "
                             "import it again");
}

static int search_array(struct nct_array_store *self, const struct nct_array *array,
                        const struct condition *condition, struct search *search)
{
    enum nct_item_type type = array->spec.type;
    enum precision precision = type >= NCT_ITEM_FLOAT64 ? AS_DOUBLE : AS_FLOAT;
    char label[NCT_ARRAY_NAME_SIZE];

    precision = type < NCT_ITEM_FLOAT32 ? AS_INTEGER : precision;
    search->low = condition->low[precision];
    search->high = condition->high[precision];
    search->label = nct_array_label(&self->map, array, label);
    int err = nct_chunks_visit(self, array, search->output->size, search_chunk, search);
    if (err == 0)
        err = search_lot(self, search);
    search->label = NULL;
    return err;
}

int nct_array_find(struct nct_store *store, const char *text, const struct nct_output *output,
                   struct nct_search_cost *cost)
{
    struct nct_array_store *self = (struct nct_array_store *)store;
    const struct nct_map *map = &self->map;
    const struct nct_array *wanted = NULL;
    struct search search = {.output = output, .cost = cost};
    struct condition condition;
    int err = parse_condition(text, &condition), searched = 0;

    *cost = (struct nct_search_cost){0};
    if (err == 0)
        err = nct_error_of(nct_map_look(self));
    int64_t serial = map->serial;
    if (err == 0 && condition.name[0] && !(wanted = nct_array_by_label(map, condition.name)))
        return -EINVAL;
    int index = wanted ? (int)(wanted - map->arrays) : -1;
    if (err == 0 && !(search.lot = nct_os.realloc(NULL, LOT_CHUNKS * sizeof *search.lot)))
        return nct_fail(-ENOMEM, "no memory for a search");
    if (err == 0 && map->is_described && map->count > 0)
        err = check_header(self, index);
    for (int i = 0; err == 0 && map->serial == serial && i < map->count; i++) {
        if ((index < 0 || i == index) && map->arrays[i].spec.type != NCT_UNTYPED) {
            err = search_array(self, &map->arrays[i], &condition, &search);
            searched++;
        }
    }
    free(search.lot);
    nct_buffer_free(&search.items);
    if (err == 0 && (err = nct_error_of(nct_map_look(self))) == 0 && map->serial != serial)
        return nct_fail(-EBUSY, "a job has changed its arrays meanwhile");
    return err || searched > 0 ? err : nct_fail(-EINVAL, NCT_NO_TYPED_ARRAY);
}
