/* A datatype in external32: where it lies in a file, and the scalars that it is made of. */
#ifndef NCT_ADIO_DATATYPE_EXTERNAL_H
#define NCT_ADIO_DATATYPE_EXTERNAL_H

#include "adio/datatype/datatype.h"
#include "adio/datatype/scalar.h"

struct nct_external_type {
    struct nct_type in_file;
    int64_t lower_bound;
    bool is_resized; /* or made of such a type, whose bounds then are all that count */
    int64_t native_size;
    atomic_size_t references;
    struct nct_scalar scalars[2]; /* of a predefined type */
    int64_t scalar_count, member_count;
    struct nct_external_member {
        struct nct_external_type *type;
        int64_t count;
    } members[]; /* of a derived type, in the order of its data */
};

/* Returns an MPI error class. The caller releases the type, which is NULL after an error. */
int nct_external_decode(MPI_Datatype datatype, struct nct_external_type **type);
void nct_external_release(struct nct_external_type *type);

/*
 * Converts the data of `count` such types, which has no gaps, as nct_scalars_convert does. It stops
 * before the first scalar that would pass `external_size` bytes. Returns the native bytes that it
 * has converted, or -ERANGE.
 */
int64_t nct_external_convert(const struct nct_external_type *type, int64_t count,
                             nct_direction direction, void *native, void *external,
                             int64_t external_size);

#endif
