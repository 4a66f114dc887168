/*
 * The shared file pointer of a served file. Positions are in visible bytes.
 *
 * Collective calls move it with messages alone. Independent calls count the bytes that they take in
 * a small hidden file, which is made at the first of them and removed at the close.
 */
#ifndef NCT_ADIO_FILE_SHARED_POINTER_H
#define NCT_ADIO_FILE_SHARED_POINTER_H

#include "adio/file/file.h"

/* Moves the pointer on by `length`, and gives where it was. Returns an MPI error class. */
int nct_shared_pointer_take(struct nct_mpi_file *file, int64_t length, int64_t *position);

/* All that follow are collective. */

/* Agrees on the counter's name, once. */
void nct_shared_pointer_prepare(struct nct_mpi_file *file);
void nct_shared_pointer_close(struct nct_mpi_file *file);

/* The position after every rank's earlier calls. */
int64_t nct_shared_pointer_agree(struct nct_mpi_file *file);

/* To rank 0's `position`. */
void nct_shared_pointer_set(struct nct_mpi_file *file, int64_t position);

/* Takes for each rank in turn, and returns where this rank's part starts. */
int64_t nct_shared_pointer_take_in_order(struct nct_mpi_file *file, int64_t length);

#endif
