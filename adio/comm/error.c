/* From errno values to MPI's error classes, and from one rank's error to that of all. */
#include "adio/comm/error.h"

#include "base/text.h"
#include "store/placement/placement.h"

int nct_mpi_error_class(int err)
{
    switch (-err) {
    case 0:
        return MPI_SUCCESS;
    case ENOSPC:
        return MPI_ERR_NO_SPACE;
    case EDQUOT:
        return MPI_ERR_QUOTA;
    case ENOMEM:
        return MPI_ERR_NO_MEM;
    case EACCES:
    case EPERM:
    case EBADF:
        return MPI_ERR_ACCESS;
    case EROFS:
        return MPI_ERR_READ_ONLY;
    case EFAULT:
        return MPI_ERR_BUFFER;
    case EOVERFLOW:
        return MPI_ERR_ARG;
    default:
        return MPI_ERR_IO;
    }
}

int nct_mpi_class_by_name(int err)
{
    switch (-err) {
    case ENOENT:
        return MPI_ERR_NO_SUCH_FILE;
    case EEXIST:
        return MPI_ERR_FILE_EXISTS;
    case ENAMETOOLONG:
    case ENOTDIR:
        return MPI_ERR_BAD_FILE;
    case NCT_EPLACEMENT:
        return MPI_ERR_INFO_VALUE;
    default:
        return nct_mpi_error_class(err);
    }
}

void nct_mpi_name_file(const char *path)
{
    const char *tail = nct_path_tail(path);

    nct_explain("%s%s: %s", tail != path ? "..." : "", tail, nct_error_message());
}

int nct_mpi_share_error(const struct nct_comm *comm, int error_class)
{
    char cause[NCT_MESSAGE_SIZE] = "";
    int lowest = error_class == MPI_SUCCESS ? INT_MAX : comm->rank;

    nct_comm_reduce(comm, &lowest, 1, MPI_INT, MPI_MIN);
    if (lowest == INT_MAX)
        return MPI_SUCCESS;

    snprintf(cause, sizeof cause, "%s", nct_error_message());
    nct_comm_broadcast(comm, lowest, &error_class, sizeof error_class);
    nct_comm_broadcast(comm, lowest, cause, sizeof cause);
    if (comm->rank != lowest)
        nct_explain("%s (found by rank %d)", cause, lowest);
    return error_class;
}
