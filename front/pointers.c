/* The file pointers of a served file, and offsets in its view. */
#include "front/handle.h"

int nct_File_seek(MPI_File mpi, MPI_Offset offset, int whence)
{
    struct nct_handle *handle = nct_handle_if_served(mpi);

    if (!handle)
        return REAL(File_seek)(mpi, offset, whence);
    return nct_mpi_report(handle->file, nct_mpi_seek(handle->file, offset, whence));
}

int nct_File_seek_shared(MPI_File mpi, MPI_Offset offset, int whence)
{
    struct nct_handle *handle = nct_handle_if_served_at(mpi, NCT_AT_SHARED);

    if (!handle)
        return REAL(File_seek_shared)(mpi, offset, whence);
    return nct_mpi_report(handle->file, nct_mpi_seek_shared(handle->file, offset, whence));
}

int nct_File_get_position(MPI_File mpi, MPI_Offset *offset)
{
    struct nct_handle *handle = nct_handle_if_served(mpi);

    if (!handle || !offset)
        return REAL(File_get_position)(mpi, offset);
    *offset = nct_mpi_tell(handle->file);
    return nct_mpi_report(handle->file, nct_mpi_check_seekable(handle->file));
}

int nct_File_get_position_shared(MPI_File mpi, MPI_Offset *offset)
{
    struct nct_handle *handle = nct_handle_if_served(mpi);
    int64_t position = 0;

    if (!handle || !offset)
        return REAL(File_get_position_shared)(mpi, offset);
    int err = nct_shared_pointer_take(handle->file, 0, &position);
    *offset = position / handle->file->view.etype_size;
    return nct_mpi_report(handle->file, err);
}

int nct_File_get_byte_offset(MPI_File mpi, MPI_Offset offset, MPI_Offset *byte)
{
    struct nct_handle *handle = nct_handle_if_served(mpi);

    if (!handle || !byte)
        return REAL(File_get_byte_offset)(mpi, offset, byte);
    return nct_mpi_report(handle->file,
                          nct_mpi_view_byte_offset(&handle->file->view, offset, byte));
}
