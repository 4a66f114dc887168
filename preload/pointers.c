/* The file pointers of a served file, and offsets in its view. */
#include "preload/handle.h"

static int check_seekable(const struct nct_handle *handle)
{
    if (handle->file->mode & MPI_MODE_SEQUENTIAL)
        return nct_fail(MPI_ERR_UNSUPPORTED_OPERATION, "the file is sequential");
    return MPI_SUCCESS;
}

/* Makes `*offset` count from the start of the view, and checks that it is in range. */
static int resolve(const struct nct_handle *handle, MPI_Offset *offset, int whence,
                   MPI_Offset current)
{
    struct nct_mpi_file *file = handle->file;
    int64_t origin = 0, sum;
    MPI_Offset byte;

    if (whence == MPI_SEEK_CUR) {
        origin = current;
    } else if (whence == MPI_SEEK_END) {
        MPI_Offset size;
        int err = nct_mpi_size(file, &size);
        if (err != MPI_SUCCESS)
            return err;
        origin = nct_mpi_view_end(&file->view, size);
    } else if (whence != MPI_SEEK_SET) {
        return nct_fail(MPI_ERR_ARG, "%d is none of MPI_SEEK_SET, _CUR and _END", whence);
    }
    if (!nct_add(origin, *offset, &sum))
        return nct_fail(MPI_ERR_ARG, "the offset is out of range");
    *offset = sum;
    int err = check_seekable(handle);
    return err ? err : nct_mpi_view_byte_offset(&file->view, sum, &byte);
}

int nct_File_seek(MPI_File mpi, MPI_Offset offset, int whence)
{
    struct nct_handle *handle = nct_handle_if_served(mpi);

    if (!handle)
        return REAL(File_seek)(mpi, offset, whence);
    int err = resolve(handle, &offset, whence, nct_mpi_tell(handle->file));
    return nct_handle_raise(handle, err ? err : nct_mpi_seek(handle->file, offset));
}

int nct_File_seek_shared(MPI_File mpi, MPI_Offset offset, int whence)
{
    struct nct_handle *handle = nct_handle_find(mpi);

    if (handle && !handle->file->served)
        handle->mpi_shared_pointer_moved = true;
    if (!handle || !handle->file->served)
        return REAL(File_seek_shared)(mpi, offset, whence);

    /* Rank 0 decides, once all ranks' earlier writes have ended. */
    struct nct_mpi_file *file = handle->file;
    int64_t etype_size = file->view.etype_size;
    if (whence == MPI_SEEK_END)
        nct_mpi_drain(file);
    MPI_Offset current = nct_shared_pointer_agree(&handle->shared, file) / etype_size;
    int err = file->rank == 0 ? resolve(handle, &offset, whence, current) : MPI_SUCCESS;
    err = nct_mpi_share_error(file->comm, err);
    if (err == MPI_SUCCESS)
        nct_shared_pointer_set(&handle->shared, file, file->rank == 0 ? offset * etype_size : 0);
    return nct_handle_raise(handle, err);
}

int nct_File_get_position(MPI_File mpi, MPI_Offset *offset)
{
    struct nct_handle *handle = nct_handle_if_served(mpi);

    if (!handle || !offset)
        return REAL(File_get_position)(mpi, offset);
    *offset = nct_mpi_tell(handle->file);
    return nct_handle_raise(handle, check_seekable(handle));
}

int nct_File_get_position_shared(MPI_File mpi, MPI_Offset *offset)
{
    struct nct_handle *handle = nct_handle_if_served(mpi);
    int64_t position = 0;

    if (!handle || !offset)
        return REAL(File_get_position_shared)(mpi, offset);
    int err = nct_shared_pointer_take(&handle->shared, handle->file, 0, &position);
    *offset = position / handle->file->view.etype_size;
    return nct_handle_raise(handle, err);
}

int nct_File_get_byte_offset(MPI_File mpi, MPI_Offset offset, MPI_Offset *byte)
{
    struct nct_handle *handle = nct_handle_if_served(mpi);

    if (!handle || !byte)
        return REAL(File_get_byte_offset)(mpi, offset, byte);
    return nct_handle_raise(handle, nct_mpi_view_byte_offset(&handle->file->view, offset, byte));
}
