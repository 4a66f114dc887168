/* The questions about a view that ROMIO would answer from its flattened filetype. */
#include "ad_nct/device.h"

static struct nct_mpi_file *served_file(ADIO_File fd)
{
    struct nct_device *device = nct_device_of(fd);

    return device && device->attached ? device->file : NULL;
}

void ADIOI_NCT_Get_view(ADIO_File fd, MPI_Datatype *filetype)
{
    if (!served_file(fd))
        return;
    MPI_Type_free(filetype);
    *filetype = nct_type_wrap(nct_device_of(fd)->filetype);
}

int ADIOI_NCT_Get_position(ADIO_File fd, ADIO_Offset *offset)
{
    struct nct_mpi_file *file = served_file(fd);

    if (file)
        *offset = nct_mpi_tell(file);
    return file != NULL;
}

/* ROMIO's callers of the next two take no error, so they get an offset that no I/O accepts. */

int ADIOI_NCT_Get_byte_offset(ADIO_File fd, ADIO_Offset offset, ADIO_Offset *byte_offset)
{
    struct nct_mpi_file *file = served_file(fd);
    MPI_Offset byte;

    if (file)
        *byte_offset =
            nct_mpi_view_byte_offset(&file->view, offset, &byte) == MPI_SUCCESS ? byte : -1;
    return file != NULL;
}

int ADIOI_NCT_Check_byte_offset(ADIO_File fd, ADIO_Offset byte_offset)
{
    struct nct_mpi_file *file = served_file(fd);

    if (!file || byte_offset >= 0)
        return MPI_SUCCESS;
    return MPIO_Err_return_file(fd, nct_device_error(file->path, MPI_ERR_ARG));
}

int ADIOI_NCT_Get_eof_offset(ADIO_File fd, ADIO_Offset *eof_offset)
{
    struct nct_mpi_file *file = served_file(fd);
    ADIO_Fcntl_t query = {0};
    int err;

    if (!file)
        return false;
    ADIO_Fcntl(fd, ADIO_FCNTL_GET_FSIZE, &query, &err);
    *eof_offset = err == MPI_SUCCESS ? nct_mpi_view_end(&file->view, query.fsize) : -NCT_MAX_OFFSET;
    return true;
}
