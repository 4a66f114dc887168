/*
 * The front: MPI's file calls, served by NCT or passed on to the MPI's own. Its host puts it in
 * their place: preload/ from outside the MPI, and ad_nct/ from inside ROMIO.
 *
 * The MPI opens every file as usual. While NCT serves a file, the MPI knows neither its view nor
 * its file pointers, until the file goes back to it.
 */
#ifndef NCT_FRONT_HANDLE_H
#define NCT_FRONT_HANDLE_H

#include "adio/front.h"
#include "front/calls.h"

struct nct_handle {
    MPI_File mpi; /* nct_host_no_file before the MPI's open, and after its close */
    struct nct_comm comm;
    struct nct_mpi_file *file;
    int fd;               /* the host's, or -1 */
    int directory;        /* through which the MPI knows the file, or -1 */
    const char *obstacle; /* why the file can never be served, or NULL */
    bool hides_sequential_mode;

    /* The user's view, served or not. The types are the handle's own. */
    struct nct_mpi_view_types view;
    char representation[MPI_MAX_DATAREP_STRING];
    bool mpi_has_view; /* the MPI sees the file as more than plain bytes */

    atomic_bool mpi_shared_pointer_moved;
};

/* The MPI's own functions. */
extern nct_function nct_real[NCT_CALL_COUNT];
#define REAL(name) ((__typeof__(&PMPI_##name))nct_real[NCT_CALL_##name])

#define NCT_CALL(name) __typeof__(PMPI_##name) nct_##name;
NCT_CONTROL_CALLS(NCT_CALL)
#undef NCT_CALL

int nct_File_get_type_extent_c(MPI_File mpi, MPI_Datatype datatype, MPI_Count *extent);
void nct_connect_data_calls(nct_function served[NCT_CALL_COUNT]);

/* The open files. A lookup starts a new call, so it also forgets this thread's last error. */
bool nct_handle_add(struct nct_handle *handle);
void nct_handle_remove(struct nct_handle *handle);
struct nct_handle *nct_handle_find(MPI_File mpi);
struct nct_handle *nct_handle_if_served(MPI_File mpi);

/* The same for a call that may move a file pointer. It notes if that is the MPI's shared one. */
static inline struct nct_handle *nct_handle_if_served_at(MPI_File mpi, enum nct_where where)
{
    struct nct_handle *handle = nct_handle_find(mpi);

    if (!handle || handle->file->served)
        return handle;
    if (where == NCT_AT_SHARED || where == NCT_IN_ORDER)
        handle->mpi_shared_pointer_moved = true;
    return NULL;
}

/* Collective. Starts to serve the file, or follows a change of its hints or view. */
void nct_handle_update(struct nct_handle *handle);

/* Both are for the host's struct nct_front. */
int nct_handle_report(struct nct_mpi_file *file, int error_class);
int nct_handle_resize(struct nct_mpi_file *file, MPI_Offset size);

/* The path in a name that may start with ROMIO's prefix, such as "ufs:". */
const char *nct_path_in_name(const char *name);

/* ---- What a host defines ---- */

extern const struct nct_front nct_host_front;
extern const MPI_File nct_host_no_file; /* NOLINT(misc-misplaced-const): the handle is constant */

/*
 * Returns a code for a class and nct_error_message(), after the error handler of the file, or else
 * that of MPI_FILE_NULL. The handle may be NULL.
 */
int nct_host_raise(const struct nct_handle *handle, const char *path, int error_class);

/* At the start of each call on a file. */
void nct_host_forget_error(void);

/* Collective. The MPI's open, into `handle->mpi`. Returns the MPI's code. */
int nct_host_open(struct nct_handle *handle, MPI_Comm comm, const char *name, int mode,
                  MPI_Info info);

/* After that open. Sets `handle->fd`, now or in `prepare`. Returns false if there can be none. */
bool nct_host_open_descriptor(struct nct_handle *handle, const char *name);

/* Before the MPI's close. Returns 0 or errno: a network file system may report a failed write now.
 */
int nct_host_close_descriptor(struct nct_handle *handle);

#endif
