/* Seeking, with the individual and with the shared file pointer. */
#include "adio/front.h"

MPI_Offset nct_mpi_tell(struct nct_mpi_file *file)
{
    return file->position / file->view.etype_size;
}

int nct_mpi_set_position(struct nct_mpi_file *file, MPI_Offset offset)
{
    MPI_Offset byte;
    int err = nct_mpi_view_byte_offset(&file->view, offset, &byte);

    if (err == MPI_SUCCESS)
        file->position = offset * file->view.etype_size;
    return err;
}

int nct_mpi_check_seekable(const struct nct_mpi_file *file)
{
    if (file->mode & MPI_MODE_SEQUENTIAL)
        return nct_fail(MPI_ERR_UNSUPPORTED_OPERATION, "the file is sequential");
    return MPI_SUCCESS;
}

/* Makes `*offset` count from the start of the view, and checks that it is in range. */
static int resolve(struct nct_mpi_file *file, MPI_Offset *offset, int whence, MPI_Offset current)
{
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
    int err = nct_mpi_check_seekable(file);
    return err ? err : nct_mpi_view_byte_offset(&file->view, sum, &byte);
}

int nct_mpi_seek(struct nct_mpi_file *file, MPI_Offset offset, int whence)
{
    int err = resolve(file, &offset, whence, nct_mpi_tell(file));

    return err ? err : nct_mpi_set_position(file, offset);
}

/* Rank 0 decides, once all ranks' earlier writes have ended. */
int nct_mpi_seek_shared(struct nct_mpi_file *file, MPI_Offset offset, int whence)
{
    int64_t etype_size = file->view.etype_size;
    bool decides = file->group.rank == 0;

    if (whence == MPI_SEEK_END) {
        nct_mpi_acquire(file);
        nct_mpi_release(file);
    }
    MPI_Offset current = nct_shared_pointer_agree(file) / etype_size;
    int err = nct_mpi_share_error(file->comm,
                                  decides ? resolve(file, &offset, whence, current) : MPI_SUCCESS);
    if (err == MPI_SUCCESS)
        nct_shared_pointer_set(file, decides ? offset * etype_size : 0);
    return err;
}
