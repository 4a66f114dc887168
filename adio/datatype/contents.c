/* Asks the MPI what a datatype is made of, with the large-count calls where it has them. */
#include "adio/datatype/contents.h"

/* An ABI outlasts MPI's versions, so the library may have these where the header has not, or not.
 */
#if MPI_VERSION < 4
int PMPI_Type_get_envelope_c(MPI_Datatype type, MPI_Count *integers, MPI_Count *addresses,
                             MPI_Count *large, MPI_Count *types, int *combiner);
int PMPI_Type_get_contents_c(MPI_Datatype type, MPI_Count most_integers, MPI_Count most_addresses,
                             MPI_Count most_large, MPI_Count most_types, int *integers,
                             MPI_Aint *addresses, MPI_Count *large, MPI_Datatype *types);
#endif
#pragma weak PMPI_Type_get_envelope_c
#pragma weak PMPI_Type_get_contents_c

struct envelope {
    MPI_Count integers, addresses, large, types;
    int combiner;
};

static int get_envelope(MPI_Datatype type, struct envelope *e)
{
    int integers = 0, addresses = 0, types = 0, combiner = MPI_COMBINER_NAMED;

    if (PMPI_Type_get_envelope_c)
        return PMPI_Type_get_envelope_c(type, &e->integers, &e->addresses, &e->large, &e->types,
                                        &e->combiner);
    int err = PMPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner);
    *e = (struct envelope){integers, addresses, 0, types, combiner};
    return err;
}

bool nct_type_is_named(MPI_Datatype type)
{
    struct envelope e;

    return get_envelope(type, &e) == MPI_SUCCESS && e.combiner == MPI_COMBINER_NAMED;
}

bool nct_type_is_predefined(MPI_Datatype type)
{
    struct envelope e;

    return get_envelope(type, &e) == MPI_SUCCESS &&
           (e.combiner == MPI_COMBINER_NAMED || e.combiner == MPI_COMBINER_F90_REAL ||
            e.combiner == MPI_COMBINER_F90_COMPLEX || e.combiner == MPI_COMBINER_F90_INTEGER);
}

MPI_Datatype nct_type_wrap_uncommitted(MPI_Datatype datatype)
{
    MPI_Datatype wrapper = datatype;

    if (!nct_type_is_named(datatype))
        PMPI_Type_contiguous(1, datatype, &wrapper);
    return wrapper;
}

MPI_Datatype nct_type_wrap(MPI_Datatype datatype)
{
    MPI_Datatype wrapper = nct_type_wrap_uncommitted(datatype);

    PMPI_Type_commit(&wrapper);
    return wrapper;
}

void nct_type_free_wrapped(MPI_Datatype *datatype)
{
    if (!nct_type_is_named(*datatype))
        PMPI_Type_free(datatype);
}

int nct_contents_get(struct nct_contents *contents, MPI_Datatype type)
{
    struct envelope e;

    *contents = (struct nct_contents){0};
    if (get_envelope(type, &e) != MPI_SUCCESS)
        return nct_fail(-EINVAL, "the datatype is not valid");

    /* One allocation, with the most strictly aligned array first. */
    MPI_Count *large =
        nct_os.realloc(NULL, (e.large + 1) * sizeof(MPI_Count) + e.addresses * sizeof(MPI_Aint) +
                                 e.types * sizeof(MPI_Datatype) + e.integers * sizeof(int));
    if (!large)
        return nct_fail(-ENOMEM, "no memory to decode the datatype");
    MPI_Aint *addresses = (MPI_Aint *)(large + e.large);
    MPI_Datatype *types = (MPI_Datatype *)(addresses + e.addresses);
    int *integers = (int *)(types + e.types);

    int code = PMPI_Type_get_contents_c
                   ? PMPI_Type_get_contents_c(type, e.integers, e.addresses, e.large, e.types,
                                              integers, addresses, large, types)
                   : PMPI_Type_get_contents(type, (int)e.integers, (int)e.addresses, (int)e.types,
                                            integers, addresses, types);
    if (code != MPI_SUCCESS) {
        free(large);
        return nct_fail(-EINVAL, "the MPI cannot decode the datatype");
    }
    *contents = (struct nct_contents){
        e.combiner, types, e.types, {integers, addresses, e.large > 0 ? large : NULL}, large};
    return 0;
}

void nct_contents_free(struct nct_contents *contents)
{
    for (int64_t i = 0; i < contents->type_count; i++) {
        if (!nct_type_is_predefined(contents->types[i]))
            PMPI_Type_free(&contents->types[i]);
    }
    free(contents->memory);
}

struct nct_numbers nct_take_integers(struct nct_contents *contents, int64_t count)
{
    contents->unread.integers += count;
    return (struct nct_numbers){.integers = contents->unread.integers - count};
}

struct nct_numbers nct_take_counts(struct nct_contents *contents, int64_t count)
{
    if (!contents->unread.large)
        return nct_take_integers(contents, count);
    contents->unread.large += count;
    return (struct nct_numbers){.large = contents->unread.large - count};
}

struct nct_numbers nct_take_addresses(struct nct_contents *contents, int64_t count)
{
    if (contents->unread.large)
        return nct_take_counts(contents, count);
    contents->unread.addresses += count;
    return (struct nct_numbers){.addresses = contents->unread.addresses - count};
}
