/*
 * When held writes must become visible though the program has not synced.
 *
 * HDF5 and PnetCDF count on POSIX's visibility, and order their ranks' writes with messages:
 *  - MPI_Barrier follows HDF5's fill values, and surrounds its flushes of metadata.
 *  - MPI_Bcast tells the others which metadata rank 0 has written, so that they may evict it.
 *  - MPI_Allreduce starts each collective transfer of HDF5, which may then read or write with
 *    independent calls, to convert types or to update a filtered chunk. It also ends PnetCDF's
 *    independent mode, in a file with records.
 * PnetCDF opens a file a second time for that mode. So a rank publishes what it holds before those
 * three calls, and before any use of another open of the same file. It also does so at the end of a
 * collective write: PnetCDF and HDF5 2 write fill values with one, and then only set a view.
 *
 * A file that a shared HDF5 has opened needs only HDF5's own broadcasts and reductions.
 *
 * Alone, a rank would write each of its rows apart. So at a barrier of a file's own ranks they
 * store what they hold together, if all are sure to come here, and no other thread can be in a
 * collective call on the file. That holds in a program without such threads and without Fortran,
 * whose barriers may bypass NCT; or if file and barrier are both HDF5's, which lets one thread in
 * at a time.
 */
#ifndef NCT_ADIO_FILE_HOLDERS_H
#define NCT_ADIO_FILE_HOLDERS_H

#include "base/base.h"

struct nct_mpi_file;

/* At which barriers ranks may join their writes, from the most to the fewest. */
enum nct_mpi_joining { NCT_JOINS_ALWAYS, NCT_JOINS_FOR_HDF5, NCT_JOINS_NEVER };

/* A file's place in the process's list, which the list's lock guards. */
struct nct_mpi_holder {
    struct nct_mpi_file *next;
    bool is_listed;
    dev_t device;
    ino_t inode;
    atomic_bool has_twin;                   /* now or earlier */
    atomic_bool publishes;                  /* it follows the rule above */
    _Atomic enum nct_mpi_joining joining;   /* of all ranks */
    _Atomic uintptr_t hdf5_start, hdf5_end; /* of its code, if the file is a shared HDF5's */
    int err; /* of a publication, until it is reported; under the file's mutex */
    char cause[NCT_MESSAGE_SIZE];
};

/*
 * For a front that will call nct_mpi_before_barrier, and nct_mpi_before_message for the other two.
 * `caller` tells whither the thread's present call on a file returns.
 */
void nct_mpi_expect_barriers(const void *(*caller)(void));

/* That address, if the front tells it and it lies in a shared HDF5; else NULL. */
const void *nct_mpi_hdf5_caller(void);
void nct_mpi_before_message(const void *caller);
void nct_mpi_publish_all(void);

/* If so, HDF5 must not be told that writes show late: from 1.14 on it would refuse them. */
bool nct_mpi_publishes_for_hdf5(const struct nct_mpi_file *file);

/* Under the file's mutex. Flushes its store; an error waits for the next sync or the close. */
void nct_mpi_publish_acquired(struct nct_mpi_file *file);

/* None of the rest may be called under a file's mutex. The first is for a file that is bound. */
void nct_mpi_list_file(struct nct_mpi_file *file);
void nct_mpi_unlist_file(struct nct_mpi_file *file);

/* Takes the hint, and returns it; or 0 if the file would have to follow the rule, and cannot. */
int64_t nct_mpi_allow_hold(struct nct_mpi_file *file, int64_t size);

/* This rank's vote, after that. */
enum nct_mpi_joining nct_mpi_own_joining(const struct nct_mpi_file *file);

/* One of the files that join at this barrier, or NULL past the last; the same on all its ranks. */
struct nct_mpi_file *nct_mpi_joiner_at_barrier(MPI_Comm comm, const void *caller, int index);

/* As above, for the file, or for its twins. */
void nct_mpi_publish(struct nct_mpi_file *file);
void nct_mpi_publish_twins(const struct nct_mpi_file *file);

/* Returns an MPI error class, once. */
int nct_mpi_take_publishing_failure(struct nct_mpi_file *file);

#endif
