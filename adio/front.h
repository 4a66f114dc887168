/*
 * All that a front may use. A front turns its host's arguments into these calls, and their results
 * back; struct nct_front is what it does in return.
 *
 * Functions return an MPI error class, with the cause in nct_error_message(). Those that "return a
 * code" have passed it through the front's `report` already.
 */
#ifndef NCT_ADIO_FRONT_H
#define NCT_ADIO_FRONT_H

#include "adio/comm/warning.h"
#include "adio/file/shared_pointer.h"
#include "adio/nonblocking/completion.h"
#include "adio/report/report.h"

/* ---- dispatch.c ---- */

/* Serves any read or write of a served file, and fills its status or request. Returns a code. */
int nct_mpi_dispatch(struct nct_mpi_file *file, const struct nct_mpi_call *call);

/* The second half of a split call. Returns a code. */
int nct_mpi_end_split(struct nct_mpi_file *file, MPI_Status *status);

static inline int nct_mpi_report(struct nct_mpi_file *file, int error_class)
{
    return error_class == MPI_SUCCESS ? MPI_SUCCESS : file->front->report(file, error_class);
}

/* ---- open.c, in the order of a file's life. All but the first and the last two are collective. */

/* Moves past a leading "nct:", and tells whether there was one. */
bool nct_mpi_strip_prefix(const char **name);

/* `opted_in` is for a file whose name asks for NCT. Under nct-run, all files opt in. */
int nct_mpi_file_create(const struct nct_front *front, const struct nct_comm *comm,
                        const char *path, int mode, bool opted_in, struct nct_mpi_file **file);

/* What the MPI is to open: the anchor of the store. */
struct nct_mpi_target {
    const char *name;
    int mode;
    char storage[PATH_MAX];
};

/*
 * In place of the first nct_mpi_file_update. It also creates the file if the hints place it, and
 * opens a store that is not flat. `name` is the path as the MPI takes it.
 */
int nct_mpi_file_open(struct nct_mpi_file *file, const char *name, MPI_Info info,
                      const struct nct_mpi_view_types *view, MPI_Info *native,
                      struct nct_mpi_target *target);

/* After the MPI's open and nct_mpi_agree_on_locks. Follows MPI_MODE_APPEND. */
void nct_mpi_place_pointers(struct nct_mpi_file *file);

/*
 * The first comes before the MPI's close, and returns any failure that nobody has heard of. The
 * second comes after it, since on NFS a directory with an open file cannot go.
 */
int nct_mpi_file_close(struct nct_mpi_file *file);
int nct_mpi_delete_on_close(struct nct_mpi_file *file);

/* Takes NULL too. */
void nct_mpi_file_destroy(struct nct_mpi_file *file);

/* Returns false if the path is the MPI's to delete. */
bool nct_mpi_delete(const char *path, int *error_class);

/* ---- control.c ---- */

int nct_mpi_size(struct nct_mpi_file *file, MPI_Offset *size);

/* Publishes held writes for a rank that enters MPI_Barrier from that address; see holders.h. */
void nct_mpi_before_barrier(MPI_Comm comm, const void *caller);

/* All three are collective. The second returns a code. */
int nct_mpi_sync(struct nct_mpi_file *file);
int nct_mpi_resize(struct nct_mpi_file *file, MPI_Offset size);
int nct_mpi_preallocate(struct nct_mpi_file *file, MPI_Offset size);

/* ---- pointers.c: offsets are in etypes ---- */

MPI_Offset nct_mpi_tell(struct nct_mpi_file *file);
int nct_mpi_set_position(struct nct_mpi_file *file, MPI_Offset offset);
int nct_mpi_check_seekable(const struct nct_mpi_file *file);

/* As MPI's calls of these names. */
int nct_mpi_seek(struct nct_mpi_file *file, MPI_Offset offset, int whence);
int nct_mpi_seek_shared(struct nct_mpi_file *file, MPI_Offset offset, int whence);

#endif
