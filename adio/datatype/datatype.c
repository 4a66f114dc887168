/*
 * Decodes a datatype from its contents, and caches the shape in an attribute of the type.
 *
 * A cached shape is finished, never changes, and has as many bytes as its type.
 */
#include "adio/datatype/datatype.h"

#include "adio/datatype/cache.h"

static void retain(void *shape)
{
    nct_shape_retain(shape);
}

static void release(void *shape)
{
    nct_shape_release(shape);
}

static struct nct_type_cache cache = {.retain = retain, .release = release};

/* The predefined types with padding, such as MPI_DOUBLE_INT, take no attribute of ours. Their
 * shapes stay for the life of the process. */
enum { MAX_PADDED = 8 };
static pthread_mutex_t padded_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct {
    MPI_Datatype datatype;
    struct nct_shape *shape;
} padded[MAX_PADDED];
static atomic_int padded_count;

static struct nct_shape *find_padded(MPI_Datatype datatype)
{
    for (int i = 0; i < padded_count; i++) {
        if (padded[i].datatype == datatype)
            return padded[i].shape;
    }
    return NULL;
}

static void add_padded(MPI_Datatype datatype, struct nct_shape *shape)
{
    pthread_mutex_lock(&padded_mutex);
    if (padded_count < MAX_PADDED && !find_padded(datatype)) {
        padded[padded_count].datatype = datatype;
        padded[padded_count].shape = nct_shape_retain(shape);
        padded_count++;
    }
    pthread_mutex_unlock(&padded_mutex);
}

static struct nct_shape *find_cached(MPI_Datatype datatype, bool predefined)
{
    if (!predefined)
        return nct_type_cache_find(&cache, datatype);
    struct nct_shape *shape = find_padded(datatype);
    return shape ? nct_shape_retain(shape) : NULL;
}

static int64_t size_of(MPI_Datatype datatype)
{
    MPI_Count size = 0;

    PMPI_Type_size_x(datatype, &size);
    return size;
}

static int64_t extent_of(MPI_Datatype datatype)
{
    MPI_Count lower_bound, extent = 0;

    PMPI_Type_get_extent_x(datatype, &lower_bound, &extent);
    return extent;
}

int64_t nct_type_plain_size(MPI_Datatype datatype)
{
    /* Asking takes three calls, and a predefined handle never changes its meaning. */
    static _Thread_local struct {
        MPI_Datatype datatype;
        int64_t size;
    } last;

    if (last.size > 0 && last.datatype == datatype)
        return last.size;
    if (!nct_type_is_predefined(datatype))
        return 0;
    last.datatype = datatype;
    last.size = size_of(datatype);
    if (last.size != extent_of(datatype))
        last.size = 0;
    return last.size;
}

static int append_predefined(struct nct_shape *shape, MPI_Datatype datatype)
{
    struct short_int {
        short value;
        int index;
    };

    /* The other pair types, such as MPI_DOUBLE_INT, have their padding at the end. */
    if (datatype != MPI_SHORT_INT)
        return nct_shape_append_blocks(shape, 0, 1, 0, size_of(datatype));
    int err = nct_shape_append_blocks(shape, 0, 1, 0, sizeof(short));
    if (err != 0)
        return err;
    return nct_shape_append_blocks(shape, offsetof(struct short_int, index), 1, 0, sizeof(int));
}

static int decode(MPI_Datatype datatype, struct nct_type *type, int nesting);

static int append_struct(struct nct_shape *shape, struct nct_contents *c, int nesting)
{
    int64_t count = nct_number(nct_take_counts(c, 1), 0);
    struct nct_numbers lengths = nct_take_counts(c, count), places = nct_take_addresses(c, count);
    struct nct_type member = {0};
    int err = 0;

    for (int64_t i = 0; err == 0 && i < count; i++) {
        if (i == 0 || c->types[i] != c->types[i - 1]) {
            nct_shape_release(member.shape);
            err = decode(c->types[i], &member, nesting);
        }
        if (err == 0)
            err = nct_shape_append(shape, nct_number(places, i), nct_number(lengths, i),
                                   member.extent, member.shape);
    }
    nct_shape_release(member.shape);
    return err;
}

static int append_derived(struct nct_shape *shape, MPI_Datatype datatype, int nesting)
{
    struct nct_contents contents;
    struct nct_type element = {0};

    if (nesting > NCT_MAX_TYPE_NESTING)
        return nct_fail(-E2BIG, "the datatype is nested more than %d deep", NCT_MAX_TYPE_NESTING);
    int err = nct_contents_get(&contents, datatype);
    if (err != 0)
        return err;

    if (contents.combiner == MPI_COMBINER_STRUCT) {
        err = append_struct(shape, &contents, nesting);
    } else if (contents.type_count != 1) {
        err = nct_fail(-EINVAL, "datatype combiner %d is unknown", contents.combiner);
    } else {
        err = decode(contents.types[0], &element, nesting);
        if (err == 0)
            err = nct_combine(shape, &contents, &element);
    }
    nct_shape_release(element.shape);
    nct_contents_free(&contents);
    return err;
}

static int decode(MPI_Datatype datatype, struct nct_type *type, int nesting)
{
    bool predefined = nct_type_is_predefined(datatype);

    type->extent = extent_of(datatype);
    type->shape = find_cached(datatype, predefined);
    if (type->shape)
        return 0;

    int err = nct_shape_create(&type->shape);
    int64_t size = size_of(datatype);
    if (err == 0 && size != 0) /* MPIs differ on what an empty type is made of */
        err = predefined ? append_predefined(type->shape, datatype)
                         : append_derived(type->shape, datatype, nesting + 1);
    if (err == 0 && type->shape->summary.size != size)
        err = nct_fail(-EINVAL, "the datatype's contents do not add up to its size");
    if (err != 0) {
        nct_shape_release(type->shape);
        type->shape = NULL;
        return err;
    }
    nct_shape_finish(type->shape);
    if (!predefined)
        nct_type_cache_add(&cache, datatype, type->shape);
    else if (size != type->extent)
        add_padded(datatype, type->shape);
    return 0;
}

int nct_type_error_class(int err)
{
    if (err == 0)
        return MPI_SUCCESS;
    return err == -ENOMEM ? MPI_ERR_NO_MEM : MPI_ERR_TYPE;
}

int nct_type_decode(MPI_Datatype datatype, struct nct_type *type)
{
    return nct_type_error_class(decode(datatype, type, 0));
}
