/*
 * The communicator of an open file, and the collective operations on it.
 *
 * MPICH has 2,048 communicators, and the MPI takes one for each file already. So a process that has
 * many files open lets the next ones be guests on the communicator of an earlier file with the same
 * ranks. Threads may call on several files at once, and MPI's collectives have no tags, so a guest
 * makes its own of messages.
 */
#ifndef NCT_ADIO_COMM_COMM_H
#define NCT_ADIO_COMM_COMM_H

#include "store/group.h"

#include <mpi.h>

/* Add one to a communicator's `first_tag`. */
enum {
    NCT_TAG_COLLECTIVE,
    NCT_TAG_INVITATION,
    NCT_TAG_DELIVERY,
    NCT_TAG_FETCH,
    NCT_TAG_REPLY,
    NCT_TAGS
};

struct nct_comm {
    MPI_Comm mpi;
    int rank, size;
    int first_tag; /* 0 unless it is a guest */
    struct nct_duplicate *duplicate;
};

/* All but the close and the group are collective. The first returns an MPI error class. */
int nct_comm_open(struct nct_comm *comm, MPI_Comm users);
void nct_comm_close(struct nct_comm *comm);

/* The group points to `*comm`. */
struct nct_group nct_comm_group(const struct nct_comm *comm);

/*
 * Both are MPI_Allreduce in place, with an operation that commutes. In the first, a rank that waits
 * gives its core away. The MPIs spin, and so keep a network file system's client, for which another
 * rank is waiting, off a full node's cores for whole time slices.
 */
void nct_comm_reduce(const struct nct_comm *comm, void *values, int count, MPI_Datatype type,
                     MPI_Op op);
void nct_comm_reduce_spinning(const struct nct_comm *comm, void *values, int count,
                              MPI_Datatype type, MPI_Op op);

/* Returns the flags that any rank has set. */
int nct_comm_on_any_rank(const struct nct_comm *comm, int flags);

void nct_comm_broadcast(const struct nct_comm *comm, int root, void *bytes, int size);

/* `all` gets `size` bytes from each rank. */
void nct_comm_gather(const struct nct_comm *comm, const void *mine, void *all, int size);

/* The sum of the values of this rank and of all lower ones. */
int64_t nct_comm_scan(const struct nct_comm *comm, int64_t value);

/* Calls `meanwhile` again and again, until all ranks have come. */
void nct_comm_barrier(const struct nct_comm *comm, void (*meanwhile)(void *), void *context);

#endif
