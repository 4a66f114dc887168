/* The arguments that a derived datatype was made with, whether by a large-count call or not. */
#ifndef NCT_ADIO_DATATYPE_CONTENTS_H
#define NCT_ADIO_DATATYPE_CONTENTS_H

#include "base/base.h"

#include <mpi.h>

/* A stretch of one of the three arrays that MPI returns numbers in. */
struct nct_numbers {
    const int *integers;
    const MPI_Aint *addresses;
    const MPI_Count *large;
};

struct nct_contents {
    int combiner;
    MPI_Datatype *types;
    int64_t type_count;
    struct nct_numbers unread; /* `large` is NULL unless a large-count call made the type */
    void *memory;
};

/* Whether a type has no contents, and must never be freed. */
bool nct_type_is_predefined(MPI_Datatype type);

/* The same, less the types that MPI_Type_create_f90_real and its kin return. */
bool nct_type_is_named(MPI_Datatype type);

/* A committed type with the same blocks, to keep. MPI_Type_dup would run the user's callbacks. */
MPI_Datatype nct_type_wrap(MPI_Datatype datatype);
/* For one that may never be used: a commit makes Open MPI walk all the blocks. */
MPI_Datatype nct_type_wrap_uncommitted(MPI_Datatype datatype);
void nct_type_free_wrapped(MPI_Datatype *datatype);

/* For a type that is not predefined. Returns 0, -ENOMEM or -EINVAL. */
int nct_contents_get(struct nct_contents *contents, MPI_Datatype type);
void nct_contents_free(struct nct_contents *contents);

/*
 * Each takes the next `count` arguments, by their type in the ordinary form of the constructor.
 * The first is for those that stay integers in its large-count form.
 */
struct nct_numbers nct_take_integers(struct nct_contents *contents, int64_t count);
struct nct_numbers nct_take_counts(struct nct_contents *contents, int64_t count);
struct nct_numbers nct_take_addresses(struct nct_contents *contents, int64_t count);

static inline int64_t nct_number(struct nct_numbers numbers, int64_t index)
{
    if (numbers.large)
        return numbers.large[index];
    return numbers.addresses ? numbers.addresses[index] : numbers.integers[index];
}

#endif
