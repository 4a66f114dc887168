/* From MPI datatypes to shapes. Each derived type is decoded once, and keeps its shape. */
#ifndef NCT_ADIO_DATATYPE_DATATYPE_H
#define NCT_ADIO_DATATYPE_DATATYPE_H

#include "adio/datatype/combiners.h"

enum { NCT_MAX_TYPE_NESTING = 128 };

/* Returns an MPI error class. The caller releases the shape, which is NULL after an error. */
int nct_type_decode(MPI_Datatype datatype, struct nct_type *type);

/* The class for the result of a decoding: 0 or -errno. */
int nct_type_error_class(int err);

/* The size of a predefined type that is all data, such as MPI_INT, or else 0. */
int64_t nct_type_plain_size(MPI_Datatype datatype);

#endif
