/* The ranks of a file, as the group that layout/ works with. */
#ifndef NCT_ADIO_COMM_GROUP_H
#define NCT_ADIO_COMM_GROUP_H

#include "adio/file/file.h"
#include "store/group.h"

struct nct_group nct_mpi_group(const struct nct_mpi_file *file);

#endif
