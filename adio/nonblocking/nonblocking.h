/* Nonblocking calls: each file that needs one has a worker thread, which runs them in order. */
#ifndef NCT_ADIO_NONBLOCKING_NONBLOCKING_H
#define NCT_ADIO_NONBLOCKING_NONBLOCKING_H

#include "adio/file/access.h"

/*
 * Hands a call that has begun to the file's worker, or returns false if the caller should run it at
 * once. In both cases the caller still ends the access.
 */
bool nct_mpi_start(struct nct_mpi_file *file, const struct nct_mpi_access *access,
                   MPI_Request *request);

/* Returns the class of a call that has ended and failed, and whose request was freed; only once. */
int nct_mpi_take_failure(struct nct_mpi_file *file);

/* Ends the worker, after its calls. The file's requests stay valid. */
void nct_mpi_stop(struct nct_mpi_file *file);

#endif
