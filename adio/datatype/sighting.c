/* Looks through the constructors of a filetype for an array. */
#include "adio/datatype/sighting.h"

#include "adio/datatype/datatype.h"
#include "adio/datatype/scalar.h"

static int64_t extent_of(MPI_Datatype type)
{
    MPI_Count lower_bound, extent = 0;

    PMPI_Type_get_extent_x(type, &lower_bound, &extent);
    return extent;
}

/* Where a type puts its one copy of another, or -1 if it does something else. */
static int64_t place_of_only_block(struct nct_contents *contents)
{
    int combiner = contents->combiner;

    if ((combiner != MPI_COMBINER_HINDEXED && combiner != MPI_COMBINER_STRUCT) ||
        nct_number(nct_take_counts(contents, 1), 0) != 1 ||
        nct_number(nct_take_counts(contents, 1), 0) != 1)
        return -1;
    return nct_number(nct_take_addresses(contents, 1), 0);
}

/* Adds the dimension of a vector whose array has this extent. */
static bool add_dimension(struct nct_contents *vector, int64_t extent,
                          struct nct_array_params *seen)
{
    const struct nct_numbers numbers = nct_take_counts(vector, 3);
    int64_t count = nct_number(numbers, 0), block = nct_number(numbers, 1);
    int64_t inner = extent_of(vector->types[0]);

    if (seen->sizes.count == NCT_MOST_DIMENSIONS || count < 1 || block < 1 || inner < 1 ||
        extent < inner || extent % inner != 0)
        return false;
    seen->sizes.at[seen->sizes.count++] = extent / inner;
    seen->block.at[seen->block.count++] = nct_number(numbers, 2) == block ? count * block : block;
    return true;
}

/*
 * Each dimension is a vector of the next, perhaps moved, and then resized to the array's extent.
 * `extent` is that size, or 0 at the start of a dimension. It sets the item only if it finds one.
 */
static int walk_vectors(MPI_Datatype type, int64_t extent, bool is_external32,
                        struct nct_array_params *seen)
{
    struct nct_contents contents;

    if (nct_type_is_predefined(type)) {
        seen->item = extent == 0 ? nct_type_plain_size(type) : 0;
        seen->type = nct_item_type_of_datatype(type, is_external32);
        return 0;
    }
    int err = nct_contents_get(&contents, type), combiner = contents.combiner;
    if (err != 0)
        return err;
    if (combiner == MPI_COMBINER_CONTIGUOUS && extent == 0 && contents.types[0] == MPI_BYTE) {
        seen->item = extent_of(type);
        seen->is_single = true;
    } else if (combiner == MPI_COMBINER_VECTOR) {
        if (add_dimension(&contents, extent ? extent : extent_of(type), seen))
            err = walk_vectors(contents.types[0], 0, is_external32, seen);
    } else if (extent == 0 ? combiner == MPI_COMBINER_RESIZED
                           : place_of_only_block(&contents) >= 0) {
        err =
            walk_vectors(contents.types[0], extent ? extent : extent_of(type), is_external32, seen);
    }
    nct_contents_free(&contents);
    return err;
}

/* A lone vector of numbers is a stride like any other. */
static int find_vectors(MPI_Datatype type, bool is_external32, struct nct_array_params *seen)
{
    struct nct_array_params found = {.offset = seen->offset};
    int err = walk_vectors(type, 0, is_external32, &found);

    if (found.item > 0 && found.item <= NCT_LARGEST_CHUNK && found.sizes.count > !found.is_single)
        *seen = found;
    return err;
}

/* It passes through the constructors that keep, move or repeat a type. */
static int find_array(MPI_Datatype type, bool is_external32, struct nct_array_params *seen)
{
    struct nct_contents contents;
    int err = nct_type_is_predefined(type) ? 0 : find_vectors(type, is_external32, seen);

    if (err != 0 || seen->sizes.count > 0 || nct_type_is_predefined(type))
        return err;
    if ((err = nct_contents_get(&contents, type)) != 0)
        return err;
    int combiner = contents.combiner;
    int64_t place = combiner == MPI_COMBINER_DUP || combiner == MPI_COMBINER_RESIZED ||
                            combiner == MPI_COMBINER_CONTIGUOUS
                        ? 0
                        : place_of_only_block(&contents);
    if (combiner == MPI_COMBINER_SUBARRAY || combiner == MPI_COMBINER_DARRAY) {
        nct_describe_array(&contents, seen);
        seen->type = nct_item_type_of_datatype(contents.types[0], is_external32);
    } else if (place >= 0 && place <= NCT_MAX_OFFSET - seen->offset) {
        seen->offset += place;
        err = find_array(contents.types[0], is_external32, seen);
    }
    nct_contents_free(&contents);
    return err;
}

int nct_view_show_array(const struct nct_mpi_view_types *view, struct nct_array_params *seen)
{
    *seen = (struct nct_array_params){.offset = view->displacement};
    int err = find_array(view->filetype, view->is_external32, seen);

    if (seen->sizes.count == 0)
        *seen = (struct nct_array_params){.offset = view->displacement};
    return err;
}
