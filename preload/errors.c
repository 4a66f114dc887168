/*
 * Errors from outside the MPI.
 *
 * A code from MPI_Add_error_code would carry a message, but such codes run out, and programs
 * compare Open MPI's codes with classes. So the code is the plain class, and MPI_Error_string adds
 * the cause. Each thread keeps the cause of its last error, until its next call on a file.
 */
#include "preload/handle.h"

static _Thread_local struct {
    int error_class;
    char cause[NCT_MESSAGE_SIZE];
} last;

void nct_forget_error(void)
{
    last.error_class = MPI_SUCCESS;
    nct_errhandler_withdraw();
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

static void call_handler(MPI_File mpi, MPI_Errhandler handler, int error_class)
{
    if (handler == MPI_ERRORS_RETURN)
        return;
#ifdef OPEN_MPI
    /* Open MPI cannot call the handler of MPI_FILE_NULL, but a new file inherits it. */
    if (mpi != MPI_FILE_NULL) {
        PMPI_File_call_errhandler(mpi, error_class);
    } else if (REAL(File_open)(MPI_COMM_SELF, "/dev/null", MPI_MODE_RDONLY, MPI_INFO_NULL, &mpi) ==
               MPI_SUCCESS) {
        PMPI_File_call_errhandler(mpi, error_class);
        REAL(File_close)(&mpi);
    }
#else
    /* MPICH's C++ binding throws when it gets the code back. */
    if (handler != MPIR_ERRORS_THROW_EXCEPTIONS)
        PMPI_File_call_errhandler(mpi, error_class);
#endif
}

int nct_raise(MPI_File mpi, const char *path, int error_class)
{
    MPI_Errhandler handler;

    nct_mpi_name_file(path);
    last.error_class = error_class;
    snprintf(last.cause, sizeof last.cause, "%s", nct_error_message());
    if (PMPI_File_get_errhandler(mpi, &handler) != MPI_SUCCESS)
        return error_class;

    if (handler == MPI_ERRORS_ARE_FATAL) /* the MPI's last words will not give the cause */
        fprintf(stderr, "nct: %s\n", last.cause);
    call_handler(mpi, handler, error_class);
    PMPI_Errhandler_free(&handler);
    return error_class;
}
