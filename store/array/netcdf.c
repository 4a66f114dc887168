/* Parses a netCDF header. Its bytes are the program's, and may be anything. */
#include "store/array/netcdf.h"

enum { WORD = 4 }; /* the size of a tag or a type, and the unit of padding */

struct parser {
    const unsigned char *at, *end;
    int count_size, offset_size;
    bool has_failed;
    int64_t *lengths, dimensions;
};

static const struct {
    enum nct_number_kind kind;
    int size;
} types[] = {[1] = {NCT_SIGNED, 1}, {NCT_UNSIGNED, 1}, {NCT_SIGNED, 2},   {NCT_SIGNED, 4},
             {NCT_FLOATING, 4},     {NCT_FLOATING, 8}, {NCT_UNSIGNED, 1}, {NCT_UNSIGNED, 2},
             {NCT_UNSIGNED, 4},     {NCT_SIGNED, 8},   {NCT_UNSIGNED, 8}};

enum { TEXT = 2, TYPES = sizeof types / sizeof *types };

static int64_t padded(int64_t size)
{
    return nct_divide_up(size, WORD) * WORD;
}

/* After a failure, it takes nothing more. */
static const unsigned char *take_bytes(struct parser *parser, int64_t size)
{
    parser->has_failed |= size > parser->end - parser->at;
    if (parser->has_failed)
        return NULL;
    parser->at += size;
    return parser->at - size;
}

/* Gives 0 after a failure. */
static int64_t take_number(struct parser *parser, int size, int64_t most)
{
    const unsigned char *bytes = take_bytes(parser, size);
    uint64_t number = 0;

    for (int i = 0; bytes && i < size; i++)
        number = number << 8 | bytes[i];
    parser->has_failed |= most < 0 || number > (uint64_t)most;
    return parser->has_failed ? 0 : (int64_t)number;
}

/* Of things that follow in the header, and so are no more than its bytes. */
static int64_t take_count(struct parser *parser)
{
    return take_number(parser, parser->count_size, parser->end - parser->at);
}

static int64_t take_list(struct parser *parser)
{
    take_bytes(parser, WORD);
    return take_count(parser);
}

static int take_type(struct parser *parser)
{
    int type = (int)take_number(parser, WORD, TYPES - 1);

    parser->has_failed |= type == 0;
    return type;
}

static void take_name(struct parser *parser, char name[NCT_ARRAY_NAME_SIZE])
{
    int64_t size = take_count(parser);
    const unsigned char *bytes = take_bytes(parser, padded(size));

    if (bytes && name)
        memcpy(name, bytes, (size_t)nct_min(size, NCT_ARRAY_NAME_SIZE - 1));
}

static void skip_attributes(struct parser *parser)
{
    for (int64_t left = take_list(parser); left > 0 && !parser->has_failed; left--) {
        take_name(parser, NULL);
        int type = take_type(parser);
        take_bytes(parser, padded(take_count(parser) * types[type].size));
    }
}

static void take_dimensions(struct parser *parser)
{
    int64_t count = take_list(parser);

    parser->has_failed |= count > (parser->end - parser->at) / (2 * WORD);
    if (!parser->has_failed)
        parser->lengths = nct_os.realloc(NULL, (size_t)(count + 1) * sizeof *parser->lengths);
    parser->has_failed |= !parser->lengths;
    while (parser->dimensions < count && !parser->has_failed) {
        take_name(parser, NULL);
        parser->lengths[parser->dimensions++] =
            take_number(parser, parser->count_size, NCT_MAX_OFFSET);
    }
}

/* Returns the bytes of one step. Dimensions past those that NCT takes join the last. */
static int64_t take_variable(struct parser *parser, struct nct_array_params *variable)
{
    struct nct_extents *sizes = &variable->sizes;
    int64_t items = 1;

    *variable = (struct nct_array_params){0};
    take_name(parser, variable->name);
    for (int64_t i = 0, count = take_count(parser); i < count; i++) {
        int64_t id = take_number(parser, parser->count_size, parser->dimensions - 1);
        if (parser->has_failed)
            return 0;
        int64_t length = parser->lengths[id];
        if (length == 0 && i == 0)
            variable->is_field = true;
        else if (length == 0 || !nct_multiply(items, length, &items) || items > NCT_MAX_OFFSET / 16)
            parser->has_failed = true;
        else if (sizes->count < NCT_MOST_DIMENSIONS)
            sizes->at[sizes->count++] = length;
        else
            sizes->at[sizes->count - 1] *= length;
    }
    if (sizes->count == 0)
        sizes->at[sizes->count++] = 1;
    skip_attributes(parser);
    int type = take_type(parser);
    take_bytes(parser, parser->count_size); /* its size, which may have overflowed */
    variable->offset = take_number(parser, parser->offset_size, NCT_MAX_OFFSET / 2);
    variable->item = types[type].size;
    variable->is_single = !variable->is_field;
    if (type != TEXT)
        variable->type = nct_item_type_of(types[type].kind, variable->item, true);
    return parser->has_failed ? 0 : items * variable->item;
}

static int compare_offsets(const void *first, const void *second)
{
    const struct nct_array_params *a = first, *b = second;

    return NCT_COMPARE(a->offset, b->offset);
}

static int64_t size_of(const struct nct_array_params *variable)
{
    int64_t size = variable->item;

    for (int i = 0; i < variable->sizes.count; i++)
        size *= variable->sizes.at[i];
    return size;
}

/* No variable may overlap the header or another, and the fields come last, with no gaps. */
static bool are_in_order(struct nct_variables *variables, int64_t header_size)
{
    int64_t end = header_size;
    bool is_in_record = false;

    for (int i = 0; i < variables->count; i++) {
        const struct nct_array_params *variable = &variables->all[i];

        if (variable->offset < end ||
            (is_in_record && (!variable->is_field || variable->offset > end)))
            return false;
        is_in_record = variable->is_field;
        end = variable->offset + size_of(variable);
        variables->record_size += is_in_record ? size_of(variable) : 0;
    }
    return true;
}

bool nct_netcdf_parse(const char *bytes, int64_t size, struct nct_variables *variables)
{
    int version = nct_starts_as_netcdf(bytes, size) ? bytes[3] : 0, fields = 0;
    struct parser parser = {.at = (const unsigned char *)bytes,
                            .end = (const unsigned char *)bytes + size,
                            .count_size = version == 5 ? 8 : 4,
                            .offset_size = version == 1 ? 4 : 8,
                            .has_failed = version != 1 && version != 2 && version != 5};

    *variables = (struct nct_variables){0};
    take_bytes(&parser, WORD + parser.count_size); /* the magic, and the count of records */
    take_dimensions(&parser);
    skip_attributes(&parser);
    int64_t count = take_list(&parser);
    if (!parser.has_failed && count <= NCT_MOST_ARRAYS / 2)
        variables->all = nct_os.realloc(NULL, (size_t)(2 * count + 1) * sizeof *variables->all);
    for (int64_t i = 0; variables->all && i < count && !parser.has_failed; i++) {
        struct nct_array_params *variable = &variables->all[variables->count++];
        int64_t step = take_variable(&parser, variable);

        fields += variable->is_field;
        if (variable->is_field && step % WORD != 0)
            variables->all[variables->count++] =
                (struct nct_array_params){.sizes = {1, {padded(step) - step}},
                                          .item = 1,
                                          .offset = variable->offset + step,
                                          .is_field = true};
    }
    free(parser.lengths);
    if (parser.has_failed || !variables->all)
        return false;
    qsort(variables->all, (size_t)variables->count, sizeof *variables->all, compare_offsets);
    /* A record of a single field has no padding. */
    if (fields == 1 && variables->count > count)
        variables->count--;
    return are_in_order(variables, (const char *)parser.at - bytes);
}

const struct nct_array *nct_array_of_variable(const struct nct_map *map,
                                              const struct nct_variables *variables,
                                              const struct nct_array_params *variable)
{
    const struct nct_array *array = nct_map_find(map, variable->offset).array;
    const struct nct_array_spec *spec = array ? &array->spec : NULL;

    return spec && spec->offset == variable->offset && spec->item == variable->item &&
                   nct_extents_equal(&spec->sizes, &variable->sizes) &&
                   spec->type == variable->type &&
                   spec->record == (variable->is_field ? variables->record_size : 0)
               ? array
               : NULL;
}
