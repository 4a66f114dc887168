/* Reads, writes and the individual file pointer of a served file. */
#ifndef NCT_ADIO_FILE_ACCESS_H
#define NCT_ADIO_FILE_ACCESS_H

#include "adio/comm/error.h"
#include "adio/file/file.h"

struct nct_mpi_call {
    nct_direction direction;
    bool at_pointer;   /* else at `offset` */
    MPI_Offset offset; /* in etypes */
    const void *buffer;
    MPI_Count count;
    MPI_Datatype datatype;
    bool atomic;
};

/* A call, decoded. It points into itself, so only nct_mpi_copy_access may copy it. */
struct nct_mpi_access {
    struct nct_request request;
    struct nct_layout in_file, in_memory;
    struct nct_type memory_type; /* has no shape if the type is plain */
    bool moved_pointer;
    bool
        extends_file; /* its last byte is the last of a two-phase write, past the end of the file */
};

enum nct_two_phase { NCT_TWO_PHASE_NEVER, NCT_TWO_PHASE_IF_INTERLEAVED, NCT_TWO_PHASE_ALWAYS };

/* Decodes a call, and moves the file pointer past it. Always follow it with nct_mpi_end. */
int nct_mpi_begin(struct nct_mpi_file *file, const struct nct_mpi_call *call,
                  struct nct_mpi_access *access);

bool nct_mpi_may_use_two_phase(const struct nct_mpi_file *file, nct_direction direction,
                               enum nct_two_phase policy);

/*
 * Collective, if the above holds. Whether all ranks should hand this call to the MPI's
 * two-phase code, which they do only if all are `able`. If not, each runs it alone.
 */
bool nct_mpi_choose_two_phase(struct nct_mpi_file *file, struct nct_mpi_access *access,
                              enum nct_two_phase policy, bool able);

enum nct_two_phase nct_mpi_hinted_two_phase(const struct nct_mpi_file *file,
                                            nct_direction direction);

/*
 * For all ranks to call before a two-phase write. ROMIO puts back the holes that it has read, and
 * past the end of the file those would be stale memory, so the last byte is written first.
 */
int nct_mpi_extend_file(struct nct_mpi_file *file, const struct nct_mpi_access *access);

/*
 * Does not wait for nonblocking calls, as nct_mpi_run does, and makes no MPI call. It is inline
 * since processors mispredict every return after a system call, which shows in small calls.
 */
static inline int nct_mpi_transfer(struct nct_mpi_file *file, const struct nct_request *request,
                                   int64_t *moved)
{
    pthread_mutex_lock(&file->engine.mutex);
    int64_t started = nct_stats_start(file->engine.stats);
    int64_t result = file->container ? nct_container_transfer(file->container, request)
                                     : nct_file_transfer(&file->engine, request);
    if (started != 0)
        nct_mpi_file_record(file, request, result, started);
    pthread_mutex_unlock(&file->engine.mutex);

    *moved = result < 0 ? 0 : result;
    return result < 0 ? nct_mpi_error_class((int)result) : MPI_SUCCESS;
}

/* The copy holds a reference to the shape of its memory type, and lasts as long as the view. */
void nct_mpi_copy_access(struct nct_mpi_access *copy, const struct nct_mpi_access *access);

/* A call that failed gives the file pointer back. */
void nct_mpi_end(struct nct_mpi_file *file, struct nct_mpi_access *access, bool failed);

/* Moves plain bytes, whatever the view, for the MPI's own code. Past the end it reads zeros. */
int nct_mpi_move_bytes(struct nct_mpi_file *file, nct_direction direction, int64_t offset,
                       void *buffer, int64_t length, int64_t *moved);

/* The individual file pointer, in etypes. */
MPI_Offset nct_mpi_tell(struct nct_mpi_file *file);
int nct_mpi_seek(struct nct_mpi_file *file, MPI_Offset offset);

#endif
