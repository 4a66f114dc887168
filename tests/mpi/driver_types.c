/* Builds MPI datatypes from the descriptions that typemap.py makes. */
#include "driver.h"

#include <stdlib.h>
#include <string.h>

/* A list of integers, in each width that a constructor may want. */
struct list {
    int length;
    int *ints;
    MPI_Aint *aints;
    MPI_Count *counts;
};

/* The arguments of all constructors; each takes the few that it knows. */
struct arguments {
    bool large;
    MPI_Count count, length, stride, lb, extent;
    int ranks, rank, order;
    struct list lengths, displacements, sizes, subsizes, starts, grid;
    int *distributions, *block_sizes;
    MPI_Datatype *children;
    int child_count;
};

static struct list get_list(const cJSON *description, const char *key)
{
    const cJSON *array = member(description, key), *item;
    size_t length = (size_t)cJSON_GetArraySize(array);
    struct list list = {0, allocate(length, sizeof(int)), allocate(length, sizeof(MPI_Aint)),
                        allocate(length, sizeof(MPI_Count))};

    cJSON_ArrayForEach(item, array)
    {
        list.ints[list.length] = (int)as_integer(item);
        list.aints[list.length] = as_integer(item);
        list.counts[list.length++] = as_integer(item);
    }
    return list;
}

static void get_distributions(const cJSON *description, struct arguments *a)
{
    static const struct constant kinds[] = {CONSTANT(MPI_DISTRIBUTE_, BLOCK),
                                            CONSTANT(MPI_DISTRIBUTE_, CYCLIC),
                                            CONSTANT(MPI_DISTRIBUTE_, NONE),
                                            {0}};

    a->distributions = allocate((size_t)a->grid.length, sizeof(int));
    a->block_sizes = allocate((size_t)a->grid.length, sizeof(int));
    for (int i = 0; i < a->grid.length; i++) {
        const cJSON *kind = cJSON_GetArrayItem(member(description, "distributions"), i);
        const cJSON *block = cJSON_GetArrayItem(member(description, "block_sizes"), i);

        a->distributions[i] = constant_named(kinds, cJSON_GetStringValue(kind));
        a->block_sizes[i] = cJSON_IsNull(block) ? MPI_DISTRIBUTE_DFLT_DARG : (int)as_integer(block);
    }
}

static struct arguments get_arguments(const cJSON *description)
{
    const cJSON *children = member(description, "children"), *child;
    struct arguments a = {
        .large = get_flag(description, "large"),
        .count = get_integer(description, "count"),
        .length = get_integer(description, "length"),
        .stride = get_integer(description, "stride"),
        .lb = get_integer(description, "lb"),
        .extent = get_integer(description, "extent"),
        .ranks = (int)get_integer(description, "ranks"),
        .rank = (int)get_integer(description, "rank"),
        .order = text_is(description, "order", "F") ? MPI_ORDER_FORTRAN : MPI_ORDER_C,
        .lengths = get_list(description, "lengths"),
        .displacements = get_list(description, "displacements"),
        .sizes = get_list(description, "sizes"),
        .subsizes = get_list(description, "subsizes"),
        .starts = get_list(description, "starts"),
        .grid = get_list(description, "grid"),
        .children = allocate((size_t)cJSON_GetArraySize(children), sizeof(MPI_Datatype)),
    };

    get_distributions(description, &a);
    cJSON_ArrayForEach(child, children)
    {
        a.children[a.child_count++] = type_build(child);
    }
    return a;
}

static void free_arguments(struct arguments *a)
{
    struct list lists[] = {a->lengths, a->displacements, a->sizes, a->subsizes, a->starts, a->grid};

    for (size_t i = 0; i < sizeof lists / sizeof lists[0]; i++) {
        free(lists[i].ints);
        free(lists[i].aints);
        free(lists[i].counts);
    }
    for (int i = 0; i < a->child_count; i++)
        type_release(&a->children[i]);
    free(a->children);
    free(a->distributions);
    free(a->block_sizes);
}

#define CONSTRUCTOR(name, function, ...) \
    if (strcmp(combiner, name) == 0)     \
    return function(__VA_ARGS__, type)

/* One list serves the classic constructors and their large-count twins, which differ only in a
 * suffix and in the width of integers: Count for scalars, `counts` and `bytes` for lists. */
#define DEFINE_CONSTRUCT(name, c, Count, counts, bytes)                                            \
    static int name(const char *combiner, const struct arguments *a, MPI_Datatype *type)           \
    {                                                                                              \
        const struct list *at = &a->displacements;                                                 \
        Count count = (Count)a->count, length = (Count)a->length;                                  \
        MPI_Datatype old = a->children[0];                                                         \
                                                                                                   \
        CONSTRUCTOR("dup", MPI_Type_dup, old);                                                     \
        CONSTRUCTOR("contiguous", MPI_Type_contiguous##c, count, old);                             \
        CONSTRUCTOR("vector", MPI_Type_vector##c, count, length, (Count)a->stride, old);           \
        CONSTRUCTOR("hvector", MPI_Type_create_hvector##c, count, length, a->stride, old);         \
        CONSTRUCTOR("indexed", MPI_Type_indexed##c, at->length, a->lengths.counts, at->counts,     \
                    old);                                                                          \
        CONSTRUCTOR("hindexed", MPI_Type_create_hindexed##c, at->length, a->lengths.counts,        \
                    at->bytes, old);                                                               \
        CONSTRUCTOR("indexed_block", MPI_Type_create_indexed_block##c, at->length, length,         \
                    at->counts, old);                                                              \
        CONSTRUCTOR("hindexed_block", MPI_Type_create_hindexed_block##c, at->length, length,       \
                    at->bytes, old);                                                               \
        CONSTRUCTOR("struct", MPI_Type_create_struct##c, at->length, a->lengths.counts, at->bytes, \
                    a->children);                                                                  \
        CONSTRUCTOR("subarray", MPI_Type_create_subarray##c, a->sizes.length, a->sizes.counts,     \
                    a->subsizes.counts, a->starts.counts, a->order, old);                          \
        CONSTRUCTOR("darray", MPI_Type_create_darray##c, a->ranks, a->rank, a->sizes.length,       \
                    a->sizes.counts, a->distributions, a->block_sizes, a->grid.ints, a->order,     \
                    old);                                                                          \
        CONSTRUCTOR("resized", MPI_Type_create_resized##c, old, a->lb, a->extent);                 \
        die("unknown combiner", combiner);                                                         \
    }

DEFINE_CONSTRUCT(construct_classic, , int, ints, aints)
#if MPI_VERSION >= 4
DEFINE_CONSTRUCT(construct_large, _c, MPI_Count, counts, counts)
#endif

static int construct(const char *combiner, const struct arguments *a, MPI_Datatype *type)
{
#if MPI_VERSION >= 4
    if (a->large)
        return construct_large(combiner, a, type);
#endif
    return construct_classic(combiner, a, type);
}

static MPI_Datatype named_type(const char *name)
{
    const struct {
        const char *name;
        MPI_Datatype type;
    } types[] = {
        CONSTANT(MPI_, BYTE),
        CONSTANT(MPI_, CHAR),
        CONSTANT(MPI_, SHORT),
        CONSTANT(MPI_, INT),
        CONSTANT(MPI_, DOUBLE),
        CONSTANT(MPI_, C_DOUBLE_COMPLEX),
        CONSTANT(MPI_, 2INT),
        CONSTANT(MPI_, SHORT_INT),
        CONSTANT(MPI_, LONG_INT),
        CONSTANT(MPI_, FLOAT_INT),
        CONSTANT(MPI_, DOUBLE_INT),
        CONSTANT(MPI_, LONG_DOUBLE_INT),
        CONSTANT(MPI_, C_BOOL),
        CONSTANT(MPI_, WCHAR),
        CONSTANT(MPI_, LONG),
        CONSTANT(MPI_, UNSIGNED_LONG),
        CONSTANT(MPI_, LONG_LONG),
        CONSTANT(MPI_, AINT),
        CONSTANT(MPI_, FLOAT),
        CONSTANT(MPI_, LONG_DOUBLE),
        CONSTANT(MPI_, C_FLOAT_COMPLEX),
        CONSTANT(MPI_, C_LONG_DOUBLE_COMPLEX),
    };

    for (size_t i = 0; i < sizeof types / sizeof types[0]; i++)
        if (strcmp(types[i].name, name) == 0)
            return types[i].type;
    die("unknown type", name);
}

MPI_Datatype type_build(const cJSON *description)
{
    MPI_Datatype type;

    if (cJSON_IsString(description))
        return named_type(description->valuestring);

    struct arguments arguments = get_arguments(description);
    if (construct(get_text(description, "combiner"), &arguments, &type) != MPI_SUCCESS)
        die("cannot construct", get_text(description, "combiner"));
    free_arguments(&arguments);
    MPI_Type_commit(&type);
    return type;
}

void type_release(MPI_Datatype *type)
{
    int combiner;
#if MPI_VERSION >= 4
    MPI_Count integers, addresses, counts, types;

    MPI_Type_get_envelope_c(*type, &integers, &addresses, &counts, &types, &combiner);
#else
    int integers, addresses, types;

    MPI_Type_get_envelope(*type, &integers, &addresses, &types, &combiner);
#endif
    if (combiner != MPI_COMBINER_NAMED)
        MPI_Type_free(type);
}

void type_describe(MPI_Datatype type, cJSON *into)
{
    MPI_Count size, lb, extent;

    MPI_Type_size_x(type, &size);
    MPI_Type_get_extent_x(type, &lb, &extent);
    put_integer(into, "size", size);
    put_integer(into, "lb", lb);
    put_integer(into, "extent", extent);
}

static int measure_type(const cJSON *args, cJSON *reply)
{
    MPI_Datatype type = type_build(member(args, "type"));

    type_describe(type, reply);
    type_release(&type);
    return MPI_SUCCESS;
}

const struct command type_commands[] = {{"measure_type", measure_type}, {0}};
