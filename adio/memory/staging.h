/*
 * A copy of a call's data in host memory, with no gaps and in the file's representation, for a
 * buffer that the engine cannot use as it is: one in a GPU, or one for a view in external32.
 */
#ifndef NCT_ADIO_MEMORY_STAGING_H
#define NCT_ADIO_MEMORY_STAGING_H

#include "adio/datatype/external.h"
#include "adio/memory/gpu.h"

/* The program's buffer. */
struct nct_user_buffer {
    nct_direction direction;
    uintptr_t address;
    MPI_Datatype datatype;
    int64_t count;
    struct nct_layout layout; /* whose shape must outlive the staging */
};

struct nct_staging {
    atomic_int references;
    struct nct_user_buffer user;
    struct nct_gpu gpu;                 /* has no runtime for host memory */
    struct nct_external_type *external; /* or NULL */
    char *data;                         /* the file's bytes, within `bytes` */
    int64_t size;
    char bytes[];
};

/*
 * Gives NULL if the buffer will do as it is, and for a write, fills the copy. Both return an MPI
 * error class.
 */
int nct_staging_begin(const struct nct_user_buffer *user, bool is_external32,
                      struct nct_staging **staging);

/*
 * After `*moved` bytes of the file have moved. It gives those of a read to the program, and makes
 * `*moved` a count of the program's bytes. It makes no MPI call.
 */
int nct_staging_end(struct nct_staging *staging, int64_t *moved);

/* Takes NULL too. */
void nct_staging_release(struct nct_staging *staging);

#endif
