/*
 * The shared file pointer, for a front that cannot use the MPI's. Positions are in visible bytes.
 *
 * Collective calls move it with messages alone. Independent calls count the bytes that they take in
 * a small hidden file, which is made at the first of them and removed at the close.
 */
#ifndef NCT_ADIO_FILE_SHARED_POINTER_H
#define NCT_ADIO_FILE_SHARED_POINTER_H

#include "adio/file/file.h"

struct nct_shared_pointer {
    pthread_mutex_t mutex;
    int64_t origin;     /* the position, less the bytes that all ranks have ever taken */
    int64_t taken;      /* by this rank, ever */
    bool on_first_node; /* rank 0's, where even local locks keep the count right */
    bool prepared;
    char *path; /* of the counter; NULL on one rank, which needs none */
    struct nct_descriptor counter;
};

void nct_shared_pointer_init(struct nct_shared_pointer *pointer);
void nct_shared_pointer_destroy(struct nct_shared_pointer *pointer);

/* Moves the pointer on by `length`, and gives where it was. Returns an MPI error class. */
int nct_shared_pointer_take(struct nct_shared_pointer *pointer, const struct nct_mpi_file *file,
                            int64_t length, int64_t *position);

/* All that follow are collective. */

/* Agrees on the counter's name, once. */
void nct_shared_pointer_prepare(struct nct_shared_pointer *pointer,
                                const struct nct_mpi_file *file);
void nct_shared_pointer_close(struct nct_shared_pointer *pointer, const struct nct_mpi_file *file);

/* The position after every rank's earlier calls. */
int64_t nct_shared_pointer_agree(struct nct_shared_pointer *pointer,
                                 const struct nct_mpi_file *file);

/* To rank 0's `position`. */
void nct_shared_pointer_set(struct nct_shared_pointer *pointer, const struct nct_mpi_file *file,
                            int64_t position);

/* Takes for each rank in turn, and returns where this rank's part starts. */
int64_t nct_shared_pointer_take_in_order(struct nct_shared_pointer *pointer,
                                         const struct nct_mpi_file *file, int64_t length);

#endif
