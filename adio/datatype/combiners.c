/* One function for each family of MPI's datatype constructors: vectors, lists and arrays. */
#include "adio/datatype/combiners.h"

static int scale(int64_t count, int64_t extent, int64_t *bytes)
{
    if (!nct_multiply(count, extent, bytes))
        return nct_fail(-EOVERFLOW, "a displacement does not fit in 64 bits");
    return 0;
}

/* Appends `count` rows of `length` elements, from byte `offset` on and `stride` bytes apart. */
static int append_rows(struct nct_shape *shape, int64_t offset, int64_t count, int64_t stride,
                       int64_t length, const struct nct_type *element)
{
    struct nct_shape *row;

    if (count <= 0)
        return 0;
    int err = nct_shape_create(&row);
    if (err != 0)
        return err;
    err = nct_shape_append(row, 0, length, element->extent, element->shape);
    if (err == 0) {
        nct_shape_finish(row);
        err = nct_shape_append(shape, offset, count, stride, row);
    }
    nct_shape_release(row);
    return err;
}

static int vector(struct nct_shape *shape, struct nct_contents *c, const struct nct_type *element)
{
    bool in_bytes = c->combiner == MPI_COMBINER_HVECTOR;
    int64_t count = nct_number(nct_take_counts(c, 1), 0);
    int64_t length = nct_number(nct_take_counts(c, 1), 0);
    int64_t stride = nct_number(in_bytes ? nct_take_addresses(c, 1) : nct_take_counts(c, 1), 0);
    int err = in_bytes || count < 2 ? 0 : scale(stride, element->extent, &stride);

    return err ? err : append_rows(shape, 0, count, stride, length, element);
}

static int indexed(struct nct_shape *shape, struct nct_contents *c, const struct nct_type *element)
{
    bool in_bytes =
        c->combiner == MPI_COMBINER_HINDEXED || c->combiner == MPI_COMBINER_HINDEXED_BLOCK;
    bool one_length =
        c->combiner == MPI_COMBINER_INDEXED_BLOCK || c->combiner == MPI_COMBINER_HINDEXED_BLOCK;
    int64_t count = nct_number(nct_take_counts(c, 1), 0);
    struct nct_numbers lengths = nct_take_counts(c, one_length ? 1 : count);
    struct nct_numbers places = in_bytes ? nct_take_addresses(c, count) : nct_take_counts(c, count);
    int err = 0;

    for (int64_t i = 0; err == 0 && i < count; i++) {
        int64_t offset;
        err = scale(nct_number(places, i), in_bytes ? 1 : element->extent, &offset);
        if (err == 0)
            err = nct_shape_append(shape, offset, nct_number(lengths, one_length ? 0 : i),
                                   element->extent, element->shape);
    }
    return err;
}

/* One dimension of an array: of `size` elements, `length` are taken from `start` on, and again
 * every `period`. A period of 0 takes them once. */
struct dimension {
    int64_t size, start, length, period;
};

/* Replaces a type by one dimension of an array of it. */
static int add_dimension(struct nct_type *type, struct dimension d)
{
    struct nct_type outer;
    int64_t whole_rows = 0, tail_start = d.start;

    if (d.period > 0 && d.size - d.start >= d.length) {
        whole_rows = (d.size - d.start - d.length) / d.period + 1;
        tail_start += (whole_rows - 1) * d.period;
        tail_start += nct_min(d.period, d.size - tail_start);
    }
    int err = scale(d.size, type->extent, &outer.extent);
    if (err == 0)
        err = nct_shape_create(&outer.shape);
    if (err != 0)
        return err;

    /* No product below overflows: none passes the extent. */
    if (whole_rows > 0)
        err = append_rows(outer.shape, d.start * type->extent, whole_rows,
                          nct_min(d.period, d.size) * type->extent, d.length, type);
    if (err == 0 && tail_start < d.size)
        err = nct_shape_append(outer.shape, tail_start * type->extent,
                               nct_min(d.length, d.size - tail_start), type->extent, type->shape);
    nct_shape_finish(outer.shape);
    nct_shape_release(type->shape);
    *type = outer;
    return err;
}

/* The arguments of a subarray or a darray. */
struct array {
    bool distributed;
    int64_t dimensions, order;
    struct nct_numbers sizes, subsizes, starts;
    int64_t rank;
    struct nct_numbers distributions, arguments, grid;
};

static struct dimension distributed_dimension(const struct array *array, int64_t i)
{
    int64_t size = nct_number(array->sizes, i), processes = nct_number(array->grid, i);
    int64_t distribution = nct_number(array->distributions, i);
    int64_t length = nct_number(array->arguments, i), coordinate = array->rank;
    struct dimension d = {.size = size};

    if (distribution == MPI_DISTRIBUTE_NONE)
        return (struct dimension){.size = size, .length = size};
    if (length == MPI_DISTRIBUTE_DFLT_DARG)
        length = distribution == MPI_DISTRIBUTE_CYCLIC ? 1 : nct_divide_up(size, processes);

    /* The grid of processes is in row-major order, whatever the array's. */
    for (int64_t later = array->dimensions - 1; later > i; later--)
        coordinate /= nct_number(array->grid, later);
    d.length = length;
    d.start = coordinate % processes * length;
    d.period = distribution == MPI_DISTRIBUTE_CYCLIC ? processes * length : 0;
    return d;
}

static struct dimension dimension_of(const struct array *array, int64_t i)
{
    if (array->distributed)
        return distributed_dimension(array, i);
    return (struct dimension){.size = nct_number(array->sizes, i),
                              .start = nct_number(array->starts, i),
                              .length = nct_number(array->subsizes, i)};
}

static struct array take_array(struct nct_contents *c)
{
    bool distributed = c->combiner == MPI_COMBINER_DARRAY;
    struct array array = {.distributed = distributed};

    if (distributed)
        array.rank = nct_number(nct_take_integers(c, 2), 1);
    array.dimensions = nct_number(nct_take_integers(c, 1), 0);
    array.sizes = nct_take_counts(c, array.dimensions);
    if (distributed) {
        array.distributions = nct_take_integers(c, array.dimensions);
        array.arguments = nct_take_integers(c, array.dimensions);
        array.grid = nct_take_integers(c, array.dimensions);
    } else {
        array.subsizes = nct_take_counts(c, array.dimensions);
        array.starts = nct_take_counts(c, array.dimensions);
    }
    array.order = nct_number(nct_take_integers(c, 1), 0);
    return array;
}

static int array(struct nct_shape *shape, struct nct_contents *c, const struct nct_type *element)
{
    const struct array array = take_array(c);
    struct nct_type type = {nct_shape_retain(element->shape), element->extent};
    int err = 0;

    for (int64_t fastest = 0; err == 0 && fastest < array.dimensions; fastest++) {
        int64_t i = array.order == MPI_ORDER_FORTRAN ? fastest : array.dimensions - 1 - fastest;
        err = add_dimension(&type, dimension_of(&array, i));
    }
    if (err == 0)
        err = nct_shape_append(shape, 0, 1, 0, type.shape);
    nct_shape_release(type.shape);
    return err;
}

bool nct_array_extent(struct nct_contents *contents, int64_t element_extent, int64_t *extent)
{
    const struct array array = take_array(contents);
    bool fits = true;

    *extent = element_extent;
    for (int64_t i = 0; fits && i < array.dimensions; i++)
        fits = nct_multiply(*extent, nct_number(array.sizes, i), extent);
    return fits;
}

void nct_describe_array(struct nct_contents *contents, struct nct_array_params *params)
{
    const struct array array = take_array(contents);
    MPI_Count lower_bound, extent = 0;

    PMPI_Type_get_extent_x(contents->types[0], &lower_bound, &extent);
    if (array.dimensions > NCT_MOST_DIMENSIONS || extent < 1 || extent > NCT_LARGEST_CHUNK)
        return;
    for (int64_t slowest = 0; slowest < array.dimensions; slowest++) {
        int64_t i = array.order == MPI_ORDER_FORTRAN ? array.dimensions - 1 - slowest : slowest;
        const struct dimension dimension = dimension_of(&array, i);
        if (dimension.size < 1 || dimension.length < 1)
            return;
        params->sizes.at[slowest] = dimension.size;
        params->block.at[slowest] = dimension.length;
    }
    params->sizes.count = params->block.count = (int)array.dimensions;
    params->item = extent;
}

int nct_combine(struct nct_shape *shape, struct nct_contents *contents,
                const struct nct_type *element)
{
    switch (contents->combiner) {
    case MPI_COMBINER_DUP:
    case MPI_COMBINER_RESIZED: /* moves no data; the MPI tells the new extent */
        return nct_shape_append(shape, 0, 1, 0, element->shape);
    case MPI_COMBINER_CONTIGUOUS:
        return nct_shape_append(shape, 0, nct_number(nct_take_counts(contents, 1), 0),
                                element->extent, element->shape);
    case MPI_COMBINER_VECTOR:
    case MPI_COMBINER_HVECTOR:
        return vector(shape, contents, element);
    case MPI_COMBINER_INDEXED:
    case MPI_COMBINER_HINDEXED:
    case MPI_COMBINER_INDEXED_BLOCK:
    case MPI_COMBINER_HINDEXED_BLOCK:
        return indexed(shape, contents, element);
    case MPI_COMBINER_SUBARRAY:
    case MPI_COMBINER_DARRAY:
        return array(shape, contents, element);
    default:
        return nct_fail(-EINVAL, "datatype combiner %d is unknown", contents->combiner);
    }
}
