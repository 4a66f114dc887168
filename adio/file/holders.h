/*
 * When held writes must become visible though the program has not synced.
 *
 * HDF5 orders the writes of its ranks with MPI_Barrier and MPI_Bcast alone: one rank writes fill
 * values or metadata, and after a barrier another overwrites or reads them. PnetCDF opens a file a
 * second time for its independent mode. So a rank publishes what it holds before those two calls,
 * and before any use of another open of the same file.
 */
#ifndef NCT_ADIO_FILE_HOLDERS_H
#define NCT_ADIO_FILE_HOLDERS_H

#include "base/base.h"

struct nct_mpi_file;

/* A file's place in the process's list, which the list's lock guards. */
struct nct_mpi_holder {
    struct nct_mpi_file *next;
    bool is_listed;
    dev_t device;
    ino_t inode;
    atomic_bool has_twin;  /* now or earlier */
    atomic_bool publishes; /* it follows the rule above */
    int err;               /* of a publication, until it is reported; under the file's mutex */
    char cause[NCT_MESSAGE_SIZE];
};

/* For a front that will call nct_mpi_publish_all before each of those two calls. */
void nct_mpi_expect_barriers(void);
void nct_mpi_publish_all(void);

/* Under the file's mutex. Flushes its store; an error waits for the next sync or the close. */
void nct_mpi_publish_acquired(struct nct_mpi_file *file);

/* None of the rest may be called under a file's mutex. The first is for a file that is bound. */
void nct_mpi_list_file(struct nct_mpi_file *file);
void nct_mpi_unlist_file(struct nct_mpi_file *file);

/* Takes the hint, and returns it; or 0 if the file would have to follow the rule, and cannot. */
int64_t nct_mpi_allow_hold(struct nct_mpi_file *file, int64_t size);

/* As above, for the file, or for its twins. */
void nct_mpi_publish(struct nct_mpi_file *file);
void nct_mpi_publish_twins(const struct nct_mpi_file *file);

/* Returns an MPI error class, once. */
int nct_mpi_take_publishing_failure(struct nct_mpi_file *file);

#endif
