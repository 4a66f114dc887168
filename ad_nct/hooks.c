/* Opening, closing, hints and views: where the device attaches to a file, and leaves it. */
#include "ad_nct/device.h"

int ADIOI_NCT_Strip_prefix(const char **filename)
{
    return nct_mpi_strip_prefix(filename);
}

int nct_device_error(const char *path, int error_class)
{
    if (error_class == MPI_SUCCESS)
        return MPI_SUCCESS;
    nct_mpi_name_file(path);
    return nct_romio_error(error_class, nct_error_message());
}

int nct_device_bind(ADIO_File fd)
{
    struct nct_mpi_file *file = nct_device_of(fd)->file;

    if (!fd->is_open || nct_mpi_is_bound(file))
        return MPI_SUCCESS;
    return nct_mpi_file_bind(file, fd->fd_sys);
}

static void attach(ADIO_File fd)
{
    struct nct_device *device = nct_device_of(fd);

    nct_assert(device->file->served && !device->attached);
    device->attached = true;
    device->filetype = fd->filetype;
    MPI_Type_vector(2, 1, 2, MPI_BYTE, &fd->filetype);
    MPI_Type_commit(&fd->filetype);
    fd->etype_size = device->file->view.etype_size;
    device->file->atomic = fd->atomicity;
}

static void detach(ADIO_File fd)
{
    struct nct_device *device = nct_device_of(fd);

    if (!device->attached)
        return;
    device->attached = false;
    MPI_Type_free(&fd->filetype);
    fd->filetype = device->filetype;
}

/* Collective. Brings the function table and the locking in line with the hints. */
static void follow_hints(ADIO_File fd)
{
    struct nct_device *device = nct_device_of(fd);

    if (device->attached) {
        (void)nct_device_bind(fd); /* if it fails, so does the first I/O, with the cause */
        nct_mpi_agree_on_locks(device->file);
        const struct nct_mpi_locking *locking = &device->file->locking;
        /* ROMIO's shared file pointer aborts without locks, trusts any, and uses the cache. */
        if ((locking->absent || locking->miss_ranks || locking->bypasses_cache) &&
            ADIO_Feature(fd, ADIO_SHARED_FP) && !fd->shared_fp_fd) {
            device->no_shared_pointer = true;
            if (fd->shared_fp_fname)
                ADIOI_Free(fd->shared_fp_fname);
        }
    }
    if (device->attached || fd->fns == &device->fns) {
        nct_device_fill_table(device);
        fd->fns = &device->fns;
    }
}

void ADIOI_NCT_Get_info(ADIO_File fd, MPI_Info info)
{
    struct nct_device *device = nct_device_of(fd);

    if (device)
        nct_mpi_file_describe(device->file, info);
}

static bool has_descriptor(int file_system)
{
    return file_system == ADIO_UFS || file_system == ADIO_NFS || file_system == ADIO_XFS ||
           file_system == ADIO_LUSTRE || file_system == ADIO_GPFS || file_system == ADIO_PANFS;
}

/* Whether the preload front has opened this file. */
static bool has_front(MPI_Info info)
{
    int length, found = false;

    if (info != MPI_INFO_NULL)
        MPI_Info_get_valuelen(info, NCT_FRONT_KEY, &length, &found);
    return found;
}

MPI_File ADIOI_NCT_Open(int prefixed, MPI_Comm orig_comm, MPI_Comm comm, const char *filename,
                        int file_system, ADIOI_Fns *ops, int access_mode, ADIO_Offset disp,
                        MPI_Datatype etype, MPI_Datatype filetype, MPI_Info info, int perm,
                        int *error_code)
{
    const struct nct_mpi_view_types view = {disp, etype, filetype};
    MPI_Info native_info = MPI_INFO_NULL;
    MPI_File handle = MPI_FILE_NULL;
    struct nct_mpi_target target;
    struct nct_mpi_file *file;

    nct_romio_keep_keys(info);
    int err = nct_mpi_file_create(&nct_device_front, comm, filename, access_mode, prefixed, &file);
    if (err == MPI_SUCCESS) {
        file->dormant = has_front(info);
        if (!has_descriptor(file_system))
            file->unservable = "ROMIO's driver for this file system has no POSIX descriptor";
        /* The ranks agree on the hints before ROMIO looks at them, or creates the file. */
        err = nct_mpi_file_open(file, file->path, info, &view, &native_info, &target);
    }
    *error_code = nct_device_error(filename, err);
    if (err == MPI_SUCCESS)
        handle = ADIO_Open(orig_comm, comm, target.name, file_system, ops, target.mode, disp, etype,
                           filetype, native_info != MPI_INFO_NULL ? native_info : info, perm,
                           error_code);
    nct_mpi_info_free(&native_info);
    if (*error_code != MPI_SUCCESS) {
        nct_mpi_file_destroy(file);
        return handle;
    }

    ADIO_File fd = MPIO_File_resolve(handle);
    struct nct_device *device = ADIOI_Malloc(sizeof *device);
    *device = (struct nct_device){.native = fd->fns, .file = file};
    fd->nct = device;
    file->handle = fd;
    fd->shared_fp_fname = NULL;
    fd->orig_access_mode = access_mode;
    if (file->served)
        attach(fd);
    follow_hints(fd);
    nct_mpi_place_pointers(file);
    if (file->served)
        fd->fp_ind = file->position; /* from which ROMIO sets its shared file pointer */
    return handle;
}

void ADIOI_NCT_Before_close(ADIO_File fd)
{
    struct nct_device *device = nct_device_of(fd);

    if (device)
        device->close_code = nct_mpi_report(device->file, nct_mpi_file_close(device->file));
}

void ADIOI_NCT_Close(ADIO_File fd, int *error_code)
{
    struct nct_device *device = nct_device_of(fd);

    if (!device)
        return;
    int err = nct_mpi_delete_on_close(device->file);
    *error_code = nct_first_error(*error_code, device->close_code);
    if (*error_code == MPI_SUCCESS)
        *error_code = nct_mpi_report(device->file, err);
    detach(fd);
    fd->fns = device->native;
    fd->nct = NULL;
    if (device->has_handler_at_close) {
        if (*error_code != MPI_SUCCESS)
            *error_code = nct_romio_raise(fd, *error_code);
        nct_romio_release_handler(fd);
    }
    nct_mpi_file_destroy(device->file);
    ADIOI_Free(device);
}

int ADIOI_NCT_Close_file(MPI_File *handle, int *error_code)
{
    ADIO_File fd = MPIO_File_resolve(*handle);
    struct nct_device *device = nct_device_of(fd);

    if (!device)
        return 0;
    device->has_handler_at_close = true;
    ADIO_Close(fd, error_code);
    MPIO_File_free(handle);
    return 1;
}

int ADIOI_NCT_Delete(const char *filename, int *error_code)
{
    int err;

    if (!nct_mpi_delete(filename, &err))
        return false;
    *error_code = nct_device_error(filename, err);
    return true;
}

/* Takes over the view that ROMIO has served so far, and its file pointer. */
static void take_over(ADIO_File fd)
{
    struct nct_mpi_file *file = nct_device_of(fd)->file;
    ADIO_Offset offset = 0;

    if (file->view.filetype.shape->summary.size > 0)
        ADIOI_Get_position(fd, &offset);
    (void)nct_mpi_set_position(file, offset); /* ROMIO has reached it, so it is in range */
    attach(fd);
}

static void hand_back(ADIO_File fd, int *error_code)
{
    struct nct_device *device = nct_device_of(fd);

    if (!nct_device_flatten_filetype(device))
        nct_romio_make_list(device->filetype);
    detach(fd);
    device->native->ADIOI_xxx_SeekIndividual(fd, nct_mpi_tell(device->file), ADIO_SEEK_SET,
                                             error_code);
}

void ADIOI_NCT_Set_info(ADIO_File fd, MPI_Info info, int *error_code)
{
    const struct nct_mpi_view_types romio_view = {fd->disp, fd->etype, fd->filetype};
    struct nct_device *device = nct_device_of(fd);
    struct nct_mpi_file *file = device->file;
    MPI_Info native_info;

    *error_code = MPI_SUCCESS;
    if (nct_mpi_try_update(file, info, NULL, false))
        return;
    int err = nct_mpi_file_update(file, info, device->attached ? NULL : &romio_view, &native_info);
    *error_code = nct_device_error(file->path, err);
    if (err != MPI_SUCCESS)
        return;

    if (file->served && !device->attached)
        take_over(fd);
    else if (!file->served && device->attached)
        hand_back(fd, error_code);
    ADIO_SetInfo(fd, native_info != MPI_INFO_NULL ? native_info : info, error_code);
    nct_mpi_info_free(&native_info);
    follow_hints(fd);
}

/* What ADIO_Set_view does, less the flattening. */
static void replace_view(ADIO_File fd, const struct nct_mpi_view_types *view, MPI_Info info)
{
    int ignored; /* as ROMIO does */

    nct_type_free_wrapped(&fd->etype);
    nct_romio_free_type(&fd->filetype);
    fd->etype = nct_type_wrap(view->etype);
    fd->filetype = nct_romio_wrap_filetype(view->filetype);
    fd->disp = view->displacement;
    ADIO_SetInfo(fd, info, &ignored);
}

void ADIOI_NCT_Set_view(ADIO_File fd, ADIO_Offset disp, MPI_Datatype etype, MPI_Datatype filetype,
                        MPI_Info info, int *error_code)
{
    const struct nct_mpi_view_types view = {disp, etype, filetype};
    struct nct_mpi_file *file = nct_device_of(fd)->file;
    MPI_Info native_info;

    nct_romio_keep_keys(info);
    *error_code = MPI_SUCCESS;
    if (nct_mpi_try_update(file, info, &view, false)) {
        detach(fd);
        replace_view(fd, &view, MPI_INFO_NULL);
        attach(fd);
        return;
    }
    int err = nct_mpi_file_update(file, info, &view, &native_info);
    *error_code = nct_device_error(file->path, err);
    if (err != MPI_SUCCESS)
        return;

    detach(fd);
    if (native_info != MPI_INFO_NULL)
        info = native_info;
    if (file->served) {
        replace_view(fd, &view, info);
        attach(fd);
    } else {
        ADIO_Set_view(fd, disp, etype, filetype, info, error_code);
    }
    nct_mpi_info_free(&native_info);
    follow_hints(fd);
}
