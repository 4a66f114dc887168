/* The life of a file: open, sync, close and delete. */
#include "front/handle.h"

/* Libraries such as netCDF hide the message, and whoever has typed nct-run needs it. */
static int raise_error(const struct nct_handle *handle, const char *path, int error_class)
{
    if ((error_class == MPI_ERR_INFO_VALUE || error_class == MPI_ERR_NOT_SAME) && handle &&
        handle->comm.rank == 0 && getenv("NCT_RUN") && nct_is_first_warning(nct_error_message()))
        fprintf(stderr, "nct: %s: %s\n", path, nct_error_message());
    return nct_host_raise(handle, path, error_class);
}

int nct_handle_report(struct nct_mpi_file *file, int error_class)
{
    return raise_error(file->handle, file->path, error_class);
}

int nct_handle_resize(struct nct_mpi_file *file, MPI_Offset size)
{
    return REAL(File_set_size)(((struct nct_handle *)file->handle)->mpi, size);
}

/* ROMIO's prefix, with its colon, or 0. */
static size_t prefix_length(const char *name)
{
    size_t length = strcspn(name, ":/");

    return length > 1 && name[length] == ':' ? length + 1 : 0;
}

const char *nct_path_in_name(const char *name)
{
    return name + prefix_length(name);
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
static const char *find_obstacle(const char *name, const struct nct_comm *comm)
{
    const char *driver = prefix_length(name) ? name : getenv("ROMIO_FSTYPE_FORCE");

    if (nct_comm_on_any_rank(comm, driver && driver[0] && !is_posix_prefix(driver)))
        return "its prefix names a driver that has no POSIX path";
    return NULL;
}

/* Cray's variable of hints overrules the info object, so the MPI is asked what it has taken. */
static bool has_group_lock(const struct nct_handle *handle)
{
    MPI_Info info = MPI_INFO_NULL;
    bool has_lock =
        REAL(File_get_info)(handle->mpi, &info) == MPI_SUCCESS && nct_mpi_asks_for_group_lock(info);

    nct_mpi_info_free(&info);
    return has_lock;
}

/* Collective. Opens the file now even if it is not served yet: later, its name may mean another. */
static void open_descriptor(struct nct_handle *handle, const char *name)
{
    enum { HAS_NONE = 1, HAS_GROUP_LOCK = 2 };
    struct nct_mpi_file *file = handle->file;

    if (handle->obstacle)
        return;
    int flags = nct_mpi_is_flat(file) && has_group_lock(handle) ? HAS_GROUP_LOCK : 0;
    if (!flags && !nct_host_open_descriptor(handle, name))
        flags = HAS_NONE;
    flags = nct_comm_on_any_rank(file->comm, flags);
    if (flags && nct_mpi_is_flat(file)) {
        file->unservable = handle->obstacle =
            flags & HAS_GROUP_LOCK ? "the MPI takes a group lock, by " NCT_CRAY_LOCK_KEY "=1"
                                   : "a rank cannot open it as a regular file";
        file->served = false;
    }
}

void nct_handle_update(struct nct_handle *handle)
{
    if (!handle->file->served)
        return;
    /* If this fails, so does every read and write. */
    if (handle->fd >= 0)
        (void)nct_mpi_file_bind(handle->file, handle->fd);
    nct_mpi_agree_on_locks(handle->file);
    nct_shared_pointer_prepare(handle->file);
}

static void destroy(struct nct_handle *handle)
{
    nct_type_free_wrapped(&handle->view.etype);
    nct_type_free_wrapped(&handle->view.filetype);
    nct_mpi_file_destroy(handle->file);
    nct_comm_close(&handle->comm);
    if (handle->directory >= 0)
        close(handle->directory);
    free(handle);
}

/* Collective. Returns an error class. */
static int create(MPI_Comm user_comm, const char *name, int mode, bool prefixed,
                  struct nct_handle **created)
{
    struct nct_handle *handle = nct_os.realloc(NULL, sizeof *handle);
    struct nct_comm comm;

    *created = NULL;
    int err = nct_comm_open(&comm, user_comm);
    if (err != MPI_SUCCESS) {
        free(handle);
        return err;
    }
    const char *obstacle = find_obstacle(name, &comm);
    err = nct_mpi_share_error(&comm, handle ? MPI_SUCCESS : nct_fail(MPI_ERR_NO_MEM, "no memory"));
    if (err == MPI_SUCCESS && handle) {
        *handle = (struct nct_handle){.mpi = nct_host_no_file,
                                      .comm = comm,
                                      .fd = -1,
                                      .directory = -1,
                                      .obstacle = obstacle,
                                      .view = {.etype = MPI_BYTE, .filetype = MPI_BYTE},
                                      .representation = "native",
                                      .mpi_shared_pointer_moved = (mode & MPI_MODE_APPEND) != 0};
        err = nct_mpi_file_create(&nct_host_front, &handle->comm,
                                  obstacle ? name : nct_path_in_name(name), mode, prefixed,
                                  &handle->file);
    }
    if (err != MPI_SUCCESS || !handle) {
        nct_comm_close(&comm);
        free(handle);
        return err;
    }
    handle->file->handle = handle;
    handle->file->unservable = obstacle;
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
    PMPI_Info_set(*own, NCT_FRONT_KEY, nct_host_front.name);
    return nct_host_open(handle, comm, name, mode, *own);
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

static bool has_front_above(MPI_Info info)
{
    int length, found = false;

    if (info != MPI_INFO_NULL)
        PMPI_Info_get_valuelen(info, NCT_FRONT_KEY, &length, &found);
    return found;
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
        return raise_error(handle, name, err);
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
    handle->mpi = nct_host_no_file;
    return raise_error(handle, name, err);
}

int nct_File_open(MPI_Comm comm, const char *name, int mode, MPI_Info info, MPI_File *mpi)
{
    struct nct_handle *handle;

    nct_host_forget_error();
    /* The MPI knows best how to refuse an open. */
    if (!is_legal(comm, name, mode, mpi) || has_front_above(info))
        return REAL(File_open)(comm, name, mode, info, mpi);

    bool prefixed = nct_mpi_strip_prefix(&name);
    *mpi = nct_host_no_file;
    int code = create(comm, name, mode, prefixed, &handle);
    if (!handle)
        return raise_error(NULL, name, code);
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
    int errnum = handle->fd >= 0 ? nct_host_close_descriptor(handle) : 0;
    if (errnum != 0 && errnum != EINTR && err == MPI_SUCCESS)
        err = nct_mpi_error_class(nct_fail_errno("cannot close", errnum));
    err = nct_mpi_report(handle->file, err);

    /* The MPI may give the handle to another thread's file as soon as it is closed. */
    nct_handle_remove(handle);
    int code = REAL(File_close)(mpi);
    handle->mpi = nct_host_no_file;
    int delete_err = nct_mpi_delete_on_close(handle->file);
    if (code == MPI_SUCCESS && delete_err != MPI_SUCCESS)
        code = nct_handle_report(handle->file, delete_err);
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

    nct_host_forget_error();
    if (!name)
        return REAL(File_delete)(name, info);
    nct_mpi_strip_prefix(&name);
    if (nct_mpi_delete(is_posix_prefix(name) ? nct_path_in_name(name) : name, &err))
        return err ? raise_error(NULL, name, err) : MPI_SUCCESS;
    return REAL(File_delete)(name, info);
}
