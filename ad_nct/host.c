/*
 * The front's host inside ROMIO. It lies over the native driver, which still opens, stripes,
 * resizes and syncs. NCT uses that driver's descriptor, and its errors are ROMIO's kind of code.
 */
#include "adio.h"

#include "ad_nct/errhandler.h"
#include "ad_nct/names.h"
#include "front/handle.h"

const MPI_File nct_host_no_file = MPI_FILE_NULL; /* NOLINT(misc-misplaced-const) */

#ifdef OPEN_MPI
#include "ad_nct/openmpi/component.h"

static int make_code(int error_class)
{
    nct_ompi_explain(error_class, nct_error_message());
    return error_class;
}

static int call_handler(MPI_File mpi, int code)
{
    nct_ompi_raise(mpi, code);
    return code;
}

static void note_write(ADIO_File fd)
{
    (void)fd; /* this ROMIO always syncs */
}
#else
static int make_code(int error_class)
{
    return MPIO_Err_create_code(MPI_SUCCESS, MPIR_ERR_RECOVERABLE, "NCT", __LINE__, error_class,
                                "**io", "**io %s", nct_error_message());
}

static int call_handler(MPI_File mpi, int code)
{
    return MPIO_Err_return_file(mpi, code);
}

/* Or MPI_File_sync would not reach the disk. */
static void note_write(ADIO_File fd)
{
    fd->dirty_write = 1;
}
#endif

int nct_host_raise(const struct nct_handle *handle, const char *path, int error_class)
{
    nct_mpi_name_file(path);
    int code = make_code(error_class);
    return NCT_ROMIO_HAS_BINDINGS ? call_handler(handle ? handle->mpi : MPI_FILE_NULL, code) : code;
}

static int report_late(struct nct_mpi_file *file, int error_class)
{
    nct_mpi_name_file(file->path);
    return call_handler(((struct nct_handle *)file->handle)->mpi, make_code(error_class));
}

void nct_host_forget_error(void)
{
    nct_errhandler_withdraw();
}

int nct_host_open(struct nct_handle *handle, MPI_Comm comm, const char *name, int mode,
                  MPI_Info info)
{
    int (*open_file)(MPI_Comm, const char *, int, MPI_Info, MPI_File *) =
        (__typeof__(open_file))nct_real[NCT_CALL_File_open];

    return open_file(comm, name, mode, info, &handle->mpi);
}

bool nct_host_open_descriptor(struct nct_handle *handle, const char *name)
{
    ADIO_File fd = MPIO_File_resolve(handle->mpi);
    const int driver = fd->file_system;
    const bool has_descriptor = driver == ADIO_UFS || driver == ADIO_NFS || driver == ADIO_XFS ||
                                driver == ADIO_LUSTRE || driver == ADIO_GPFS ||
                                driver == ADIO_PANFS;

    (void)name;
    if (has_descriptor && fd->is_open)
        handle->fd = fd->fd_sys;
    return has_descriptor;
}

/* ROMIO's close would bring the news only after it has dropped the file's error handler. */
int nct_host_close_descriptor(struct nct_handle *handle)
{
    int copy = fcntl(handle->fd, F_DUPFD_CLOEXEC, 0);

    return copy < 0 || close(copy) == 0 ? 0 : errno;
}

/* With romio_no_indep_rw, most ranks put off their open, and one may have to do I/O after all. */
static int open_late(struct nct_handle *handle, ADIO_File fd)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    char cause[MPI_MAX_ERROR_STRING];
    int code = MPI_SUCCESS, error_class, length;

    pthread_mutex_lock(&mutex);
    if (!fd->is_open) {
        ADIO_ImmediateOpen(fd, &code);
        fd->is_open = code == MPI_SUCCESS;
    }
    if (code == MPI_SUCCESS)
        handle->fd = fd->fd_sys;
    pthread_mutex_unlock(&mutex);
    if (code == MPI_SUCCESS)
        return nct_mpi_file_bind(handle->file, fd->fd_sys);
    MPI_Error_string(code, cause, &length);
    MPI_Error_class(code, &error_class);
    return nct_fail(error_class, "%s", cause);
}

static int prepare(struct nct_mpi_file *file, nct_direction direction)
{
    struct nct_handle *handle = file->handle;

    if (handle->mpi == MPI_FILE_NULL) /* a container is asked its size before ROMIO's open */
        return MPI_SUCCESS;
    ADIO_File fd = MPIO_File_resolve(handle->mpi);
    if (direction == NCT_WRITE)
        note_write(fd);
    return nct_mpi_is_bound(file) ? MPI_SUCCESS : open_late(handle, fd);
}

const struct nct_front nct_host_front = {
    .name = "device",
    .report = nct_handle_report,
    .report_late = report_late,
    .fail_request = nct_errhandler_expect,
    .prepare = prepare,
    .resize = nct_handle_resize,
};
