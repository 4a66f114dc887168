/* The array that a view shows: as a subarray or darray, or as the nested vectors of HDF5. */
#ifndef NCT_ADIO_DATATYPE_SIGHTING_H
#define NCT_ADIO_DATATYPE_SIGHTING_H

#include "adio/datatype/view.h"
#include "store/placement/array_params.h"

/*
 * Gives no sizes if it shows none, and then the displacement as the offset. Only HDF5's form, whose
 * items are bytes, is single. Returns 0 or -errno.
 */
int nct_view_show_array(const struct nct_mpi_view_types *view, struct nct_array_params *seen);

#endif
