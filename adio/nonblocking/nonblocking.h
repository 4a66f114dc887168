/* Nonblocking calls: each file that needs one has a thread, which runs them in order. */
#ifndef NCT_ADIO_NONBLOCKING_NONBLOCKING_H
#define NCT_ADIO_NONBLOCKING_NONBLOCKING_H

#include "adio/file/access.h"

/* Calls the error handler of the front's file with nct_error_message(), and returns the code. */
typedef int nct_raise_fn(void *front_file, int error_class);

/*
 * Hands a call that has begun to the file's thread, or returns false if the caller should run it at
 * once. In both cases the caller still ends the access.
 */
bool nct_mpi_start(struct nct_mpi_file *file, const struct nct_mpi_access *access,
                   nct_raise_fn *raise, void *front_file, MPI_Request *request);

/* Waits for the calls that this rank has started. */
void nct_mpi_drain(const struct nct_mpi_file *file);

/* Runs a call at once, after those. */
static inline int nct_mpi_run(struct nct_mpi_file *file, const struct nct_mpi_access *access,
                              int64_t *moved)
{
    if (file->worker)
        nct_mpi_drain(file);
    return nct_mpi_transfer(file, &access->request, moved);
}

/* Collective. Waits for those of all ranks. */
void nct_mpi_drain_all(const struct nct_mpi_file *file);

/* Drains, and returns the class of a failed call whose request the program has freed, once. */
int nct_mpi_flush(struct nct_mpi_file *file);

/* Drains, and ends the thread. The file's requests stay valid. */
void nct_mpi_stop(struct nct_mpi_file *file);

#endif
