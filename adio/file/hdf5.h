/*
 * Asks HDF5 about the dataset that it is moving. Its views join each dimension that a rank has
 * whole to the one before, and tell no type. NCT links no HDF5: it calls the one that has called.
 */
#ifndef NCT_ADIO_FILE_HDF5_H
#define NCT_ADIO_FILE_HDF5_H

#include "store/placement/array_params.h"

/*
 * For a view of HDF5's form, which only a read or a write of a dataset sets. If an open dataset of
 * the file has the same bytes, it gives that one's dimensions and type, and returns true.
 */
bool nct_hdf5_describe(const void *caller, const char *path, struct nct_array_params *seen);

#endif
