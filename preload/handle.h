/*
 * The PMPI front, compiled once for each ABI.
 *
 * The MPI opens every file as usual, and NCT opens it a second time. While NCT serves a file, the
 * MPI knows neither its view nor its file pointers, until the file goes back to it.
 */
#ifndef NCT_PRELOAD_HANDLE_H
#define NCT_PRELOAD_HANDLE_H

#include "adio/front.h"
#include "preload/calls.h"

struct nct_handle {
    MPI_File mpi;
    struct nct_mpi_file *file;
    int fd;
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

/* Calls the error handler of the file, or of MPI_FILE_NULL, unless the class is MPI_SUCCESS. */
int nct_raise(MPI_File mpi, const char *path, int error_class);
void nct_forget_error(void);

/* Collective. Starts to serve the file, or follows a change of its hints or view. */
void nct_handle_update(struct nct_handle *handle);

#endif
