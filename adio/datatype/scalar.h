/* The numbers that a predefined datatype is made of, and their form in external32. */
#ifndef NCT_ADIO_DATATYPE_SCALAR_H
#define NCT_ADIO_DATATYPE_SCALAR_H

#include "store/placement/array_params.h"

#include <mpi.h>

enum nct_scalar_kind {
    NCT_SCALAR_UNSIGNED, /* or any other whose bytes only change their order */
    NCT_SCALAR_SIGNED,
    NCT_SCALAR_LONG_DOUBLE,
};

/* No scalar is longer in the file than in memory. */
struct nct_scalar {
    enum nct_scalar_kind kind;
    int native_size, external_size;
};

/* Gives the one or two scalars of a predefined type, and returns their count, or -errno. */
int nct_scalars_of(MPI_Datatype datatype, struct nct_scalar scalars[2]);

/* How a datatype lies in a file, if it is one real number that does so in the same size. */
enum nct_item_type nct_item_type_of_datatype(MPI_Datatype datatype, bool is_external32);

/*
 * Converts scalars that have no gaps: to external32 for a write, and from it for a read. Each may
 * overwrite its source and those before it. Returns 0, or -ERANGE if a number does not fit.
 */
int nct_scalars_convert(struct nct_scalar scalar, int64_t count, nct_direction direction,
                        unsigned char *to, const unsigned char *from);

#endif
