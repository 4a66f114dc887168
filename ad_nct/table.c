/* The entries of ROMIO's function table that the device serves. */
#include "ad_nct/device.h"

static int error_code_for(ADIO_File fd, int error_class)
{
    return nct_mpi_report(nct_device_of(fd)->file, error_class);
}

static int report(struct nct_mpi_file *file, int error_class)
{
    return nct_device_error(file->path, error_class);
}

static int report_late(struct nct_mpi_file *file, int error_class)
{
    return nct_romio_raise(file->handle, report(file, error_class));
}

static void set_status(MPI_Status *status, MPI_Count bytes)
{
    if (status && status != MPI_STATUS_IGNORE)
        MPIR_Status_set_bytes(status, MPI_BYTE, bytes);
}

/* A rank whose open is deferred may have to do I/O after all. */
static int prepare(struct nct_mpi_file *file, nct_direction direction)
{
    ADIO_File fd = file->handle;
    int error_code = MPI_SUCCESS, error_class, length;

    if (!fd->is_open) {
        ADIO_ImmediateOpen(fd, &error_code);
        fd->is_open = error_code == MPI_SUCCESS;
    }
    if (direction == NCT_WRITE)
        nct_romio_note_write(fd);
    if (error_code == MPI_SUCCESS)
        return nct_device_bind(fd);

    char cause[MPI_MAX_ERROR_STRING];
    MPI_Error_string(error_code, cause, &length);
    MPI_Error_class(error_code, &error_class);
    return nct_fail(error_class, "%s", cause);
}

static int resize_natively(struct nct_mpi_file *file, MPI_Offset size)
{
    int error_code;

    nct_device_of(file->handle)->native->ADIOI_xxx_Resize(file->handle, size, &error_code);
    return error_code;
}

const struct nct_front nct_device_front = {
    .name = "device",
    .has_checked_calls = true,
    .report = report,
    .report_late = report_late,
    .set_status = set_status,
    .prepare = prepare,
    .resize = resize_natively,
};

/* ROMIO leaves the error handler to the driver in independent nonblocking calls. */
static void call_error_handler(ADIO_File fd, int *error_code)
{
    if (*error_code != MPI_SUCCESS)
        *error_code = MPIO_Err_return_file(fd, *error_code);
}

/* The parameters that all of ROMIO's data entries have after the buffer, and the call they make. */
#define ACCESS nct_romio_count count, MPI_Datatype datatype, int pointer_type, ADIO_Offset offset
#define WHERE (pointer_type == ADIO_INDIVIDUAL ? NCT_AT_POINTER : NCT_AT_OFFSET)
#define CALL(way, ...)                            \
    (&(struct nct_mpi_call){.direction = (way),   \
                            .where = WHERE,       \
                            .offset = offset,     \
                            .buffer = buffer,     \
                            .count = count,       \
                            .datatype = datatype, \
                            __VA_ARGS__})
#define BLOCKING(way) CALL(way, .status = status)
/* ROMIO's ordered calls come here too. Unless the ranks meet, the first may take its place in the
 * next such call before the last has taken its place in this one. */
#define COLLECTIVE(way) CALL(way, .status = status, .collective = true, .must_meet = true)
/* For external32, ROMIO passes a buffer of its own, and frees it when the entry returns. */
#define NONBLOCKING(way) \
    CALL(way, .timing = NCT_NONBLOCKING, .request = request, .borrows_buffer = fd->is_external32)

static void read_strided(ADIO_File fd, void *buffer, ACCESS, ADIO_Status *status, int *error_code)
{
    *error_code = nct_mpi_dispatch(nct_device_of(fd)->file, BLOCKING(NCT_READ));
}

static void write_strided(ADIO_File fd, const void *buffer, ACCESS, ADIO_Status *status,
                          int *error_code)
{
    *error_code = nct_mpi_dispatch(nct_device_of(fd)->file, BLOCKING(NCT_WRITE));
}

static void read_all(ADIO_File fd, void *buffer, ACCESS, ADIO_Status *status, int *error_code)
{
    *error_code = nct_mpi_dispatch(nct_device_of(fd)->file, COLLECTIVE(NCT_READ));
}

static void write_all(ADIO_File fd, const void *buffer, ACCESS, ADIO_Status *status,
                      int *error_code)
{
    *error_code = nct_mpi_dispatch(nct_device_of(fd)->file, COLLECTIVE(NCT_WRITE));
}

static void start_read_all(ADIO_File fd, void *buffer, ACCESS, ADIO_Request *request,
                           int *error_code)
{
    *error_code = nct_mpi_dispatch(nct_device_of(fd)->file, NONBLOCKING(NCT_READ));
}

static void start_write_all(ADIO_File fd, const void *buffer, ACCESS, ADIO_Request *request,
                            int *error_code)
{
    *error_code = nct_mpi_dispatch(nct_device_of(fd)->file, NONBLOCKING(NCT_WRITE));
}

static void start_read(ADIO_File fd, void *buffer, ACCESS, ADIO_Request *request, int *error_code)
{
    *error_code = nct_mpi_dispatch(nct_device_of(fd)->file, NONBLOCKING(NCT_READ));
    call_error_handler(fd, error_code);
}

static void start_write(ADIO_File fd, const void *buffer, ACCESS, ADIO_Request *request,
                        int *error_code)
{
    *error_code = nct_mpi_dispatch(nct_device_of(fd)->file, NONBLOCKING(NCT_WRITE));
    call_error_handler(fd, error_code);
}

static ADIO_Offset seek(ADIO_File fd, ADIO_Offset offset, int whence, int *error_code)
{
    (void)whence; /* always ADIO_SEEK_SET */
    *error_code = error_code_for(fd, nct_mpi_set_position(nct_device_of(fd)->file, offset));
    return offset;
}

int ADIOI_NCT_Preallocate(ADIO_File fd, ADIO_Offset size, int *error_code)
{
    struct nct_device *device = nct_device_of(fd);

    if (!device || !device->attached)
        return false;
    /* If this fails, so does what follows, on all ranks. */
    if (device->file->group.rank == 0)
        (void)prepare(device->file, NCT_WRITE);
    *error_code = error_code_for(fd, nct_mpi_preallocate(device->file, size));
    call_error_handler(fd, error_code);
    return true;
}

/* ROMIO's only other command preallocates, and its hook comes first. */
static void control(ADIO_File fd, int command, ADIO_Fcntl_t *arguments, int *error_code)
{
    struct nct_device *device = nct_device_of(fd);
    int err = MPI_SUCCESS;

    if (command == ADIO_FCNTL_GET_FSIZE) {
        MPI_Offset size = 0;
        err = prepare(device->file, NCT_READ);
        *error_code = error_code_for(fd, err ? err : nct_mpi_size(device->file, &size));
        arguments->fsize = size;
        return;
    }
    if (command == ADIO_FCNTL_SET_ATOMICITY)
        err = nct_mpi_allow_atomicity(device->file, arguments->atomicity);
    *error_code = error_code_for(fd, err);
    if (err != MPI_SUCCESS)
        return;
    device->native->ADIOI_xxx_Fcntl(fd, command, arguments, error_code);
    device->file->atomic = fd->atomicity;
}

static void flush(ADIO_File fd, int *error_code)
{
    struct nct_device *device = nct_device_of(fd);
    int earlier = error_code_for(fd, nct_mpi_sync(device->file));

    device->native->ADIOI_xxx_Flush(fd, error_code);
    if (earlier != MPI_SUCCESS)
        *error_code = earlier;
}

static void resize(ADIO_File fd, ADIO_Offset size, int *error_code)
{
    *error_code = nct_mpi_resize(nct_device_of(fd)->file, size);
}

static int has_feature(ADIO_File fd, int feature)
{
    struct nct_device *device = nct_device_of(fd);

    if (feature == ADIO_SHARED_FP && device->no_shared_pointer)
        return false;
    return device->native->ADIOI_xxx_Feature(fd, feature);
}

void nct_device_fill_table(struct nct_device *device)
{
    ADIOI_Fns *fns = &device->fns;

    *fns = *device->native;
    fns->ADIOI_xxx_Feature = has_feature;
    if (!device->attached)
        return;
    fns->ADIOI_xxx_ReadStrided = read_strided;
    fns->ADIOI_xxx_WriteStrided = write_strided;
    fns->ADIOI_xxx_ReadStridedColl = read_all;
    fns->ADIOI_xxx_WriteStridedColl = write_all;
    fns->ADIOI_xxx_IreadStrided = start_read;
    fns->ADIOI_xxx_IwriteStrided = start_write;
    fns->ADIOI_xxx_IreadStridedColl = start_read_all;
    fns->ADIOI_xxx_IwriteStridedColl = start_write_all;
    fns->ADIOI_xxx_SeekIndividual = seek;
    fns->ADIOI_xxx_Fcntl = control;
    fns->ADIOI_xxx_Flush = flush;
    fns->ADIOI_xxx_Resize = resize;
}

ADIOI_Fns *ADIOI_NCT_Native(ADIOI_Fns *ops)
{
    return ops->ADIOI_xxx_Feature == has_feature ? ((struct nct_device *)ops)->native : ops;
}
