/*
 * Decodes a datatype with external32's sizes. As the standard has it, a displacement that was given
 * in elements scales with them, one that was given in bytes stays, and nothing is padded. The MPIs
 * do not tell those extents, so they are worked out here.
 */
#include "adio/datatype/external.h"

#include "adio/datatype/cache.h"

static void retain(void *type)
{
    ((struct nct_external_type *)type)->references++;
}

static void release(void *type)
{
    nct_external_release(type);
}

static struct nct_type_cache cache = {.retain = retain, .release = release};

void nct_external_release(struct nct_external_type *type)
{
    if (!type || --type->references > 0)
        return;
    for (int64_t i = 0; i < type->member_count; i++)
        nct_external_release(type->members[i].type);
    nct_shape_release(type->in_file.shape);
    free(type);
}

static int create(MPI_Datatype datatype, int64_t most_members, struct nct_external_type **created)
{
    struct nct_external_type *type =
        nct_os.realloc(NULL, sizeof *type + (size_t)most_members * sizeof *type->members);
    MPI_Count size = 0;

    *created = type;
    if (!type)
        return nct_fail(-ENOMEM, "no memory to decode the datatype");
    PMPI_Type_size_x(datatype, &size);
    *type = (struct nct_external_type){.native_size = size, .references = 1};
    return nct_shape_create(&type->in_file.shape);
}

static int fill_predefined(struct nct_external_type *type, MPI_Datatype datatype)
{
    int count = type->native_size > 0 ? nct_scalars_of(datatype, type->scalars) : 0;

    if (count < 0)
        return count;
    for (; type->scalar_count < count; type->scalar_count++)
        type->in_file.extent += type->scalars[type->scalar_count].external_size;
    return nct_shape_append_blocks(type->in_file.shape, 0, 1, 0, type->in_file.extent);
}

static void add_member(struct nct_external_type *type, struct nct_external_type *member,
                       int64_t count)
{
    struct nct_external_member *next = type->members + type->member_count;

    if (count == 0 || member->native_size == 0)
        return;
    if (next != type->members && next[-1].type == member) {
        next[-1].count += count;
        return;
    }
    retain(member);
    *next = (struct nct_external_member){member, count};
    type->member_count++;
}

struct bounds {
    bool is_set, is_resized;
    int64_t lower, upper;
};

/* For copies of a type, of which the lowest is at `first` and the highest at `last`. */
static int widen(struct bounds *bounds, const struct nct_external_type *member, int64_t first,
                 int64_t last)
{
    int64_t lower, upper;

    if (!member->is_resized && (bounds->is_resized || member->native_size == 0))
        return 0;
    if (!nct_add(first, member->lower_bound, &lower) ||
        !nct_add(last, member->lower_bound, &upper) ||
        !nct_add(upper, member->in_file.extent, &upper))
        return nct_fail(-EOVERFLOW, "a displacement does not fit in 64 bits");
    if (bounds->is_set && bounds->is_resized == member->is_resized) {
        lower = nct_min(lower, bounds->lower);
        upper = nct_max(upper, bounds->upper);
    }
    *bounds = (struct bounds){true, member->is_resized, lower, upper};
    return 0;
}

/* The same, for copies at each byte of a shape. */
static int widen_by_places(struct bounds *bounds, const struct nct_external_type *member,
                           const struct nct_summary *places)
{
    return places->size > 0 ? widen(bounds, member, places->low, places->high - 1) : 0;
}

static int decode(MPI_Datatype datatype, struct nct_external_type **type, int nesting);

static int fill_struct(struct nct_external_type *type, struct nct_contents *c,
                       struct bounds *bounds, int nesting)
{
    int64_t count = nct_number(nct_take_counts(c, 1), 0);
    struct nct_numbers lengths = nct_take_counts(c, count), places = nct_take_addresses(c, count);
    struct nct_external_type *member = NULL;
    int err = 0;

    for (int64_t i = 0; err == 0 && i < count; i++) {
        const int64_t length = nct_number(lengths, i), place = nct_number(places, i);
        int64_t last;

        if (i == 0 || c->types[i] != c->types[i - 1]) {
            nct_external_release(member);
            err = decode(c->types[i], &member, nesting);
        }
        if (err != 0 || length == 0)
            continue;
        add_member(type, member, length);
        err = nct_shape_append(type->in_file.shape, place, length, member->in_file.extent,
                               member->in_file.shape);
        if (err == 0 && !(nct_multiply(length - 1, member->in_file.extent, &last) &&
                          nct_add(place, last, &last)))
            err = nct_fail(-EOVERFLOW, "a displacement does not fit in 64 bits");
        if (err == 0)
            err = widen(bounds, member, nct_min(place, last), nct_max(place, last));
    }
    nct_external_release(member);
    return err;
}

/* The same constructor, given an element of one byte, shows where it puts its elements. */
static int find_bounds(struct nct_contents contents, const struct nct_external_type *element,
                       struct bounds *bounds)
{
    struct nct_type marker = {NULL, element->in_file.extent};
    struct nct_shape *places = NULL;
    int err = nct_shape_create(&marker.shape);

    if (err == 0)
        err = nct_shape_append_blocks(marker.shape, 0, 1, 0, 1);
    if (err == 0) {
        nct_shape_finish(marker.shape);
        err = nct_shape_create(&places);
    }
    if (err == 0)
        err = nct_combine(places, &contents, &marker);
    if (err == 0)
        err = widen_by_places(bounds, element, &places->summary);
    nct_shape_release(places);
    nct_shape_release(marker.shape);
    return err;
}

/* For the constructors that state their bounds. Those of an array count in elements. */
static int take_bounds(MPI_Datatype datatype, struct nct_contents contents,
                       const struct nct_external_type *element, struct bounds *bounds)
{
    MPI_Count lower = 0, extent = 0;
    int64_t upper = 0;
    bool fits;

    if (contents.combiner == MPI_COMBINER_RESIZED) {
        PMPI_Type_get_extent_x(datatype, &lower, &extent);
        fits = nct_add(lower, extent, &upper);
    } else {
        fits = nct_array_extent(&contents, element->in_file.extent, &upper);
    }
    *bounds = (struct bounds){true, true, lower, upper};
    return fits ? 0 : nct_fail(-EOVERFLOW, "an extent does not fit in 64 bits");
}

static int fill_combined(struct nct_external_type *type, MPI_Datatype datatype,
                         struct nct_contents *contents, struct bounds *bounds, int nesting)
{
    const int combiner = contents->combiner;
    struct nct_external_type *element;
    int err = decode(contents->types[0], &element, nesting);

    if (err != 0)
        return err;
    if (combiner == MPI_COMBINER_RESIZED || combiner == MPI_COMBINER_SUBARRAY ||
        combiner == MPI_COMBINER_DARRAY)
        err = take_bounds(datatype, *contents, element, bounds);
    else
        err = find_bounds(*contents, element, bounds);
    if (err == 0 && type->native_size > 0)
        err = nct_combine(type->in_file.shape, contents, &element->in_file);
    add_member(type, element, type->native_size / nct_max(element->native_size, 1));
    nct_external_release(element);
    return err;
}

static int decode_derived(MPI_Datatype datatype, struct nct_external_type **type, int nesting)
{
    struct nct_contents contents;
    struct bounds bounds = {0};

    if (nesting > NCT_MAX_TYPE_NESTING)
        return nct_fail(-E2BIG, "the datatype is nested more than %d deep", NCT_MAX_TYPE_NESTING);
    int err = nct_contents_get(&contents, datatype);
    if (err != 0)
        return err;

    err = create(datatype, contents.type_count, type);
    if (err == 0 && contents.combiner == MPI_COMBINER_STRUCT)
        err = fill_struct(*type, &contents, &bounds, nesting);
    else if (err == 0 && contents.type_count == 1)
        err = fill_combined(*type, datatype, &contents, &bounds, nesting);
    else if (err == 0 && (*type)->native_size > 0)
        err = nct_fail(-EINVAL, "datatype combiner %d is unknown", contents.combiner);
    nct_contents_free(&contents);
    if (err != 0)
        return err;
    (*type)->lower_bound = bounds.lower;
    (*type)->is_resized = bounds.is_resized;
    if (__builtin_sub_overflow(bounds.upper, bounds.lower, &(*type)->in_file.extent))
        return nct_fail(-EOVERFLOW, "an extent does not fit in 64 bits");
    return 0;
}

static int decode(MPI_Datatype datatype, struct nct_external_type **type, int nesting)
{
    const bool is_predefined = nct_type_is_predefined(datatype);

    *type = is_predefined ? NULL : nct_type_cache_find(&cache, datatype);
    if (*type)
        return 0;
    int err =
        is_predefined ? create(datatype, 0, type) : decode_derived(datatype, type, nesting + 1);
    if (err == 0 && is_predefined)
        err = fill_predefined(*type, datatype);
    if (err != 0) {
        nct_external_release(*type);
        *type = NULL;
        return err;
    }
    nct_shape_finish((*type)->in_file.shape);
    if (!is_predefined)
        nct_type_cache_add(&cache, datatype, *type);
    return 0;
}

int nct_external_decode(MPI_Datatype datatype, struct nct_external_type **type)
{
    return nct_type_error_class(decode(datatype, type, 0));
}

struct conversion {
    nct_direction direction;
    unsigned char *native, *external;
    int64_t left; /* of the external bytes */
    int err;
};

/* Both return whether to go on. */
static bool convert_scalars(struct conversion *c, struct nct_scalar scalar, int64_t wanted)
{
    const int64_t count = nct_min(wanted, c->left / scalar.external_size);

    c->err = c->direction == NCT_WRITE
                 ? nct_scalars_convert(scalar, count, NCT_WRITE, c->external, c->native)
                 : nct_scalars_convert(scalar, count, NCT_READ, c->native, c->external);
    c->native += count * scalar.native_size;
    c->external += count * scalar.external_size;
    c->left -= count * scalar.external_size;
    return c->err == 0 && count == wanted;
}

static bool convert_types(struct conversion *c, const struct nct_external_type *type, int64_t count)
{
    const struct nct_scalar *scalars = type->scalars;
    bool goes_on = true;

    if (type->member_count == 1)
        return convert_types(c, type->members[0].type, count * type->members[0].count);
    if (type->scalar_count > 0 &&
        memcmp(&scalars[0], &scalars[type->scalar_count - 1], sizeof *scalars) == 0)
        return convert_scalars(c, scalars[0], count * type->scalar_count);
    for (; goes_on && count > 0 && type->native_size > 0; count--) {
        for (int64_t i = 0; goes_on && i < type->scalar_count; i++)
            goes_on = convert_scalars(c, scalars[i], 1);
        for (int64_t i = 0; goes_on && i < type->member_count; i++)
            goes_on = convert_types(c, type->members[i].type, type->members[i].count);
    }
    return goes_on;
}

int64_t nct_external_convert(const struct nct_external_type *type, int64_t count,
                             nct_direction direction, void *native, void *external,
                             int64_t external_size)
{
    struct conversion conversion = {direction, native, external, external_size, 0};

    convert_types(&conversion, type, count);
    return conversion.err ? conversion.err : conversion.native - (unsigned char *)native;
}
