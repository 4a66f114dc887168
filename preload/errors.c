/*
 * Errors from outside the MPI.
 *
 * A code from MPI_Add_error_code would carry a message, but such codes run out, and programs
 * compare Open MPI's codes with classes. So the code is the plain class, and MPI_Error_string adds
 * the cause. Each thread keeps the cause of its last error, until its next call on a file.
 */
#include "preload/host.h"

static _Thread_local struct {
    int error_class;
    char cause[NCT_MESSAGE_SIZE];
} last;

void nct_host_forget_error(void)
{
    last.error_class = MPI_SUCCESS;
}

int nct_Error_string(int code, char *string, int *length)
{
    int err = REAL(Error_string)(code, string, length);

    if (err == MPI_SUCCESS && code != MPI_SUCCESS && code == last.error_class) {
        size_t used = strlen(string);
        snprintf(string + used, MPI_MAX_ERROR_STRING - used, "; NCT: %.*s",
                 (int)(MPI_MAX_ERROR_STRING - used), last.cause);
        *length = (int)strlen(string);
    }
    return err;
}

#if defined(OPEN_MPI) || defined(MPI_ABI_VERSION)
/* A program of sessions has no MPI_COMM_SELF, and the other ranks may have no handler. */
static MPI_Comm comm_of_own(const struct nct_comm *comm)
{
    MPI_Comm own = MPI_COMM_NULL;
    MPI_Group all, one;

    if (!comm && nct_mpi_has_world())
        PMPI_Comm_split(MPI_COMM_SELF, 0, 0, &own);
    if (!comm)
        return own;
    PMPI_Comm_group(comm->mpi, &all);
    PMPI_Group_incl(all, 1, &comm->rank, &one);
    PMPI_Comm_create_group(comm->mpi, one, comm->first_tag, &own);
    PMPI_Group_free(&one);
    PMPI_Group_free(&all);
    return own;
}

/* Open MPI cannot call the handler of MPI_FILE_NULL, but a new file inherits it. */
static void call_default_handler(const struct nct_handle *handle, int error_class)
{
    MPI_Comm comm = comm_of_own(handle ? &handle->comm : NULL);
    MPI_File stand_in;

    if (comm == MPI_COMM_NULL)
        return;
    if (REAL(File_open)(comm, "/dev/null", MPI_MODE_RDONLY, MPI_INFO_NULL, &stand_in) ==
        MPI_SUCCESS) {
        PMPI_File_call_errhandler(stand_in, error_class);
        REAL(File_close)(&stand_in);
    }
    PMPI_Comm_free(&comm);
}

static bool is_called(MPI_Errhandler handler)
{
    return handler != MPI_ERRORS_RETURN;
}
#else
static void call_default_handler(const struct nct_handle *handle, int error_class)
{
    (void)handle;
    PMPI_File_call_errhandler(MPI_FILE_NULL, error_class);
}

/* MPICH's C++ binding throws when it gets the code back. */
static bool is_called(MPI_Errhandler handler)
{
    return handler != MPI_ERRORS_RETURN && handler != MPIR_ERRORS_THROW_EXCEPTIONS;
}
#endif

int nct_host_raise(const struct nct_handle *handle, const char *path, int error_class)
{
    MPI_File mpi = handle ? handle->mpi : MPI_FILE_NULL;
    MPI_Errhandler handler;

    nct_mpi_name_file(path);
    last.error_class = error_class;
    snprintf(last.cause, sizeof last.cause, "%s", nct_error_message());
    if (PMPI_File_get_errhandler(mpi, &handler) != MPI_SUCCESS)
        return error_class;

    if (handler == MPI_ERRORS_ARE_FATAL) /* the MPI's last words will not give the cause */
        fprintf(stderr, "nct: %s\n", last.cause);
    if (is_called(handler) && mpi != MPI_FILE_NULL)
        PMPI_File_call_errhandler(mpi, error_class);
    else if (is_called(handler))
        call_default_handler(handle, error_class);
    PMPI_Errhandler_free(&handler);
    return error_class;
}
