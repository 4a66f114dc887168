/* The life of a file: open, sync, close and delete. */
#include "preload/handle.h"

static int report(struct nct_mpi_file *file, int error_class)
{
    return nct_raise(((struct nct_handle *)file->handle)->mpi, file->path, error_class);
}

static int resize(struct nct_mpi_file *file, MPI_Offset size)
{
    return REAL(File_set_size)(((struct nct_handle *)file->handle)->mpi, size);
}

static const struct nct_front front = {
    .name = "preload",
    .report = report,
    .report_late = report,
    .set_status = nct_mpi_set_status,
    .resize = resize,
};

/* ROMIO's prefix, with its colon, or 0. */
static size_t prefix_length(const char *name)
{
    size_t length = strcspn(name, ":/");

    return length > 1 && name[length] == ':' ? length + 1 : 0;
}

static bool is_posix_prefix(const char *name)
{
    static const char *const prefixes[] = {"ufs:", "nfs:", "xfs:", "lustre:", "gpfs:", "panfs:"};

    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
        if (strncasecmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    }
    return false;
}

/* Collective. Rank 0 may have a variable that the others lack. */
static const char *find_obstacle(const char *name, MPI_Comm comm)
{
    const char *driver = prefix_length(name) ? name : getenv("ROMIO_FSTYPE_FORCE");

    if (nct_mpi_on_any_rank(comm, driver && driver[0] && !is_posix_prefix(driver)))
        return "its prefix names a driver that has no POSIX path";
    return NULL;
}

static int open_regular_file(const char *name, int mode)
{
    const char *path = name + prefix_length(name);
    struct stat status;

    /* An MPI that knows no prefixes has opened the whole name. Opening a FIFO could block. */
    if ((path != name && stat(name, &status) == 0) || stat(path, &status) != 0 ||
        !S_ISREG(status.st_mode))
        return -1;
    if (mode & MPI_MODE_RDONLY)
        return open(path, O_RDONLY | O_CLOEXEC);
    int fd = open(path, O_RDWR | O_CLOEXEC);
    return fd < 0 && (mode & MPI_MODE_WRONLY) ? open(path, O_WRONLY | O_CLOEXEC) : fd;
}

/* Collective. Opens the file now even if it is not served yet: later, its name may mean another. */
static void open_descriptor(struct nct_handle *handle, const char *name)
{
    struct nct_mpi_file *file = handle->file;

    if (handle->obstacle)
        return;
    handle->fd = open_regular_file(name, file->mode);
    if (nct_mpi_on_any_rank(file->comm, handle->fd < 0) && nct_mpi_is_flat(file)) {
        file->unservable = handle->obstacle = "a rank cannot open it as a regular file";
        file->served = false;
    }
}

void nct_handle_update(struct nct_handle *handle)
{
    if (!handle->file->served)
        return;
    /* If this fails, so does every read and write. */
    (void)nct_mpi_file_bind(handle->file, handle->fd);
    nct_mpi_agree_on_locks(handle->file);
    nct_shared_pointer_prepare(handle->file);
}

static void destroy(struct nct_handle *handle)
{
    MPI_Comm comm = handle->file->comm;

    nct_type_free_wrapped(&handle->view.etype);
    nct_type_free_wrapped(&handle->view.filetype);
    nct_mpi_file_destroy(handle->file);
    PMPI_Comm_free(&comm);
    free(handle);
}

/* Collective. Returns an error class. */
static int create(MPI_Comm user_comm, const char *name, int mode, bool prefixed,
                  struct nct_handle **created)
{
    struct nct_mpi_file *file = NULL;
    MPI_Comm comm;

    *created = NULL;
    if (PMPI_Comm_dup(user_comm, &comm) != MPI_SUCCESS)
        return nct_fail(MPI_ERR_COMM, "cannot duplicate the communicator");

    struct nct_handle *handle = nct_os.realloc(NULL, sizeof *handle);
    const char *obstacle = find_obstacle(name, comm);
    int err =
        nct_mpi_share_error(comm, handle ? MPI_SUCCESS : nct_fail(MPI_ERR_NO_MEM, "no memory"));
    if (err == MPI_SUCCESS)
        err = nct_mpi_file_create(&front, comm, name + (obstacle ? 0 : prefix_length(name)), mode,
                                  prefixed, &file);
    if (err != MPI_SUCCESS || !handle) {
        PMPI_Comm_free(&comm);
        free(handle);
        return err;
    }
    *handle = (struct nct_handle){.file = file,
                                  .fd = -1,
                                  .obstacle = obstacle,
                                  .view = {0, MPI_BYTE, MPI_BYTE},
                                  .representation = "native",
                                  .mpi_shared_pointer_moved = (mode & MPI_MODE_APPEND) != 0};
    file->handle = handle;
    file->unservable = obstacle;
    *created = handle;
    return MPI_SUCCESS;
}

/* Collective. Returns the MPI's code. `*own` is NCT's copy of `info`, or becomes one. */
static int open_in_mpi(struct nct_handle *handle, MPI_Comm comm, const char *name, int mode,
                       MPI_Info info, MPI_Info *own)
{
    struct nct_mpi_file *file = handle->file;

    /* A sequential file takes no displacement, so its view could not be passed on later. */
    handle->hides_sequential_mode = file->served && (mode & MPI_MODE_SEQUENTIAL);
    if (handle->hides_sequential_mode)
        mode &= ~MPI_MODE_SEQUENTIAL;
    else if ((mode & MPI_MODE_SEQUENTIAL) && !handle->obstacle)
        file->unservable = handle->obstacle = "it is sequential, and was not served from the start";

    /* Open MPI 5.0 drops the keys from a copy of a copy. */
    if (*own == MPI_INFO_NULL && info != MPI_INFO_NULL)
        PMPI_Info_dup(info, own);
    else if (*own == MPI_INFO_NULL)
        PMPI_Info_create(own);
    PMPI_Info_set(*own, NCT_FRONT_KEY, front.name);
    return REAL(File_open)(comm, name, mode, *own, &handle->mpi);
}

static bool is_legal_mode(int mode)
{
    int access = mode & (MPI_MODE_RDONLY | MPI_MODE_WRONLY | MPI_MODE_RDWR);

    if (access == MPI_MODE_RDONLY)
        return !(mode & (MPI_MODE_CREATE | MPI_MODE_EXCL));
    return access == MPI_MODE_WRONLY || (access == MPI_MODE_RDWR && !(mode & MPI_MODE_SEQUENTIAL));
}

static bool is_legal(MPI_Comm comm, const char *name, int mode, const MPI_File *mpi)
{
    int inter = 1;

    return name && mpi && comm != MPI_COMM_NULL && is_legal_mode(mode) &&
           PMPI_Comm_test_inter(comm, &inter) == MPI_SUCCESS && !inter;
}

/* Collective. Returns a code that has been raised already. */
static int open_and_record(struct nct_handle *handle, MPI_Comm comm, const char *name,
                           MPI_Info info)
{
    struct nct_mpi_file *file = handle->file;
    struct nct_mpi_target target;
    MPI_Info native;

    int err = nct_mpi_file_open(file, name, info, &handle->view, &native, &target);
    if (err != MPI_SUCCESS)
        return nct_raise(MPI_FILE_NULL, name, err);
    int code = open_in_mpi(handle, comm, target.name, target.mode, info, &native);
    nct_mpi_info_free(&native);

    bool added = code == MPI_SUCCESS && nct_handle_add(handle);
    int own_class = added ? MPI_SUCCESS : MPI_ERR_NO_MEM;
    if (code != MPI_SUCCESS)
        PMPI_Error_class(code, &own_class);
    err = nct_mpi_share_error(file->comm, nct_fail(own_class, "cannot open"));
    if (err == MPI_SUCCESS)
        open_descriptor(handle, target.name);
    /* MPICH 5 knows the cause only on the rank that tried to create the file. */
    if (err == MPI_SUCCESS || code != MPI_SUCCESS)
        return own_class == MPI_ERR_OTHER ? err : code;
    /* Closing is collective, and a rank that failed would not come. */
    if (added)
        nct_handle_remove(handle);
    return nct_raise(MPI_FILE_NULL, name, err);
}

int nct_File_open(MPI_Comm comm, const char *name, int mode, MPI_Info info, MPI_File *mpi)
{
    struct nct_handle *handle;

    nct_forget_error();
    if (!is_legal(comm, name, mode, mpi)) /* the MPI knows best how to refuse it */
        return REAL(File_open)(comm, name, mode, info, mpi);

    bool prefixed = nct_mpi_strip_prefix(&name);
    *mpi = MPI_FILE_NULL;
    int code = create(comm, name, mode, prefixed, &handle);
    if (!handle)
        return nct_raise(MPI_FILE_NULL, name, code);
    code = open_and_record(handle, comm, name, info);
    if (code != MPI_SUCCESS) {
        destroy(handle);
        return code;
    }
    nct_handle_update(handle);
    nct_mpi_place_pointers(handle->file);
    *mpi = handle->mpi;
    return MPI_SUCCESS;
}

int nct_File_close(MPI_File *mpi)
{
    struct nct_handle *handle = mpi ? nct_handle_find(*mpi) : NULL;

    if (!handle)
        return REAL(File_close)(mpi);
    int err = nct_mpi_file_close(handle->file);
    /* A network file system may report a failed write only now. */
    if (handle->fd >= 0 && close(handle->fd) != 0 && errno != EINTR && err == MPI_SUCCESS)
        err = nct_mpi_error_class(nct_fail_errno("cannot close", errno));
    err = nct_mpi_report(handle->file, err);

    /* The MPI may give the handle to another thread's file as soon as it is closed. */
    nct_handle_remove(handle);
    int code = REAL(File_close)(mpi);
    int delete_err = nct_mpi_delete_on_close(handle->file);
    if (code == MPI_SUCCESS && delete_err != MPI_SUCCESS)
        code = nct_raise(MPI_FILE_NULL, handle->file->path, delete_err);
    destroy(handle);
    return code != MPI_SUCCESS ? code : err;
}

int nct_File_sync(MPI_File mpi)
{
    struct nct_handle *handle = nct_handle_find(mpi);
    int err = handle ? nct_mpi_sync(handle->file) : MPI_SUCCESS;
    int code = REAL(File_sync)(mpi);

    if (err == MPI_SUCCESS)
        return code;
    return code != MPI_SUCCESS ? err : nct_mpi_report(handle->file, err); /* raise only one */
}

int nct_File_delete(const char *name, MPI_Info info)
{
    int err;

    nct_forget_error();
    if (!name)
        return REAL(File_delete)(name, info);
    nct_mpi_strip_prefix(&name);
    if (nct_mpi_delete(name + (is_posix_prefix(name) ? prefix_length(name) : 0), &err))
        return err ? nct_raise(MPI_FILE_NULL, name, err) : MPI_SUCCESS;
    return REAL(File_delete)(name, info);
}
