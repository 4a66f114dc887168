/* The entries of ROMIO's function table that the device serves. */
#include "ad_nct/device.h"
#include "adio/comm/error.h"
#include "adio/file/array.h"
#include "adio/nonblocking/completion.h"

static int error_code_for(ADIO_File fd, int error_class)
{
    return error_class ? nct_device_error(nct_device_of(fd)->file->path, error_class) : MPI_SUCCESS;
}

/* Returns an MPI error code. A rank whose open is deferred may have to do I/O after all. */
static int get_ready(ADIO_File fd, nct_direction direction)
{
    int error_code = MPI_SUCCESS;

    if (!fd->is_open) {
        ADIO_ImmediateOpen(fd, &error_code);
        fd->is_open = error_code == MPI_SUCCESS;
    }
    if (direction == NCT_WRITE)
        nct_romio_note_write(fd);
    return error_code != MPI_SUCCESS ? error_code : error_code_for(fd, nct_device_bind(fd));
}

static int run_alone(ADIO_File fd, const struct nct_mpi_access *access, int64_t *moved)
{
    if (access->request.length == 0 && !fd->is_open)
        return MPI_SUCCESS;

    int error_code = get_ready(fd, access->request.direction);
    if (error_code != MPI_SUCCESS)
        return error_code;
    return error_code_for(fd, nct_mpi_run(nct_device_of(fd)->file, access, moved));
}

/* Collective. `error_code` is this rank's result so far. */
static int run_together(ADIO_File fd, const struct nct_mpi_access *access, int error_code,
                        int64_t *moved)
{
    nct_direction direction = access->request.direction;

    if (error_code == MPI_SUCCESS)
        error_code = get_ready(fd, direction);
    int err =
        nct_mpi_run_together(nct_device_of(fd)->file, direction, error_code ? NULL : access, moved);
    return error_code ? error_code : error_code_for(fd, err);
}

/* Returns an MPI error code. */
static int serve(ADIO_File fd, const struct nct_mpi_call *call, enum nct_two_phase policy,
                 int64_t *moved)
{
    struct nct_mpi_file *file = nct_device_of(fd)->file;
    struct nct_mpi_access access;
    int error_code = error_code_for(fd, nct_mpi_begin(file, call, &access));
    bool able = policy != NCT_TWO_PHASE_NEVER && error_code == MPI_SUCCESS &&
                nct_device_two_phase_is_able(fd, call, &access);

    *moved = 0;
    if (policy != NCT_TWO_PHASE_NEVER && nct_mpi_aggregates(file, policy)) {
        error_code = run_together(fd, &access, error_code, moved);
    } else if (policy != NCT_TWO_PHASE_NEVER &&
               nct_mpi_choose_two_phase(file, &access, policy, able)) {
        error_code = nct_device_two_phase(fd, call, &access);
        if (error_code == MPI_SUCCESS && access.in_file.summary.size > 0)
            *moved = access.request.length;
    } else if (error_code == MPI_SUCCESS) {
        error_code = run_alone(fd, &access, moved);
    }
    nct_mpi_end(file, &access, error_code != MPI_SUCCESS);
    return error_code;
}

static void set_status(ADIO_Status *status, MPI_Datatype datatype, int64_t moved)
{
    if (status && status != MPI_STATUS_IGNORE)
        MPIR_Status_set_bytes(status, datatype, moved);
}

static void serve_blocking(ADIO_File fd, const struct nct_mpi_call *call, enum nct_two_phase policy,
                           ADIO_Status *status, int *error_code)
{
    int64_t moved;

    *error_code = serve(fd, call, policy, &moved);
    set_status(status, call->datatype, moved);
}

static int raise_later(void *fd, int error_class)
{
    return nct_romio_raise(fd, error_code_for(fd, error_class));
}

/* Returns an MPI error code. */
static int start(ADIO_File fd, const struct nct_mpi_access *access, ADIO_Request *request)
{
    int error_code = access->request.length > 0 ? get_ready(fd, access->request.direction) : 0;
    int64_t moved = 0;

    if (error_code != MPI_SUCCESS)
        return error_code;
    /* For external32, ROMIO passes a buffer of its own, and frees it when this returns. */
    if (!fd->is_external32 &&
        nct_mpi_start(nct_device_of(fd)->file, access, raise_later, fd, request))
        return MPI_SUCCESS;
    error_code = run_alone(fd, access, &moved);
    return error_code != MPI_SUCCESS ? error_code : nct_mpi_finished_request(moved, request);
}

/* Nonblocking calls, the collective ones too, run alone. */
static void serve_nonblocking(ADIO_File fd, const struct nct_mpi_call *call, ADIO_Request *request,
                              int *error_code)
{
    struct nct_mpi_file *file = nct_device_of(fd)->file;
    struct nct_mpi_access access;

    *request = MPI_REQUEST_NULL;
    *error_code = error_code_for(fd, nct_mpi_begin(file, call, &access));
    if (*error_code == MPI_SUCCESS)
        *error_code = start(fd, &access, request);
    nct_mpi_end(file, &access, *error_code != MPI_SUCCESS);
}

/* ROMIO leaves the error handler to the driver in independent nonblocking calls. */
static void call_error_handler(ADIO_File fd, int *error_code)
{
    if (*error_code != MPI_SUCCESS)
        *error_code = MPIO_Err_return_file(fd, *error_code);
}

/* Only ROMIO's own code gets here, with plain bytes at an absolute offset. */
static void serve_bytes(ADIO_File fd, const struct nct_mpi_call *call, ADIO_Status *status,
                        int *error_code)
{
    struct nct_device *device = nct_device_of(fd);
    MPI_Count size;
    int64_t moved = 0;

    MPI_Type_size_x(call->datatype, &size);
    *error_code = get_ready(fd, call->direction);
    if (*error_code == MPI_SUCCESS && !(device->in_two_phase && device->held_error)) {
        int err = nct_mpi_move_bytes(device->file, call->direction, call->offset,
                                     (void *)call->buffer, size * call->count, &moved);
        if (!device->in_two_phase)
            *error_code = error_code_for(fd, err);
        else if ((device->held_error = err) != MPI_SUCCESS)
            snprintf(device->held_cause, sizeof device->held_cause, "%s", nct_error_message());
    }
    set_status(status, call->datatype, moved);
}

static enum nct_two_phase policy_for(int romio_cb_hint)
{
    if (romio_cb_hint == ADIOI_HINT_DISABLE)
        return NCT_TWO_PHASE_NEVER;
    return romio_cb_hint == ADIOI_HINT_AUTO ? NCT_TWO_PHASE_IF_INTERLEAVED : NCT_TWO_PHASE_ALWAYS;
}

/* The parameters that all of ROMIO's data entries have after the buffer, and the call they make. */
#define ACCESS nct_romio_count count, MPI_Datatype datatype, int pointer_type, ADIO_Offset offset
#define CALL(direction)                                                                        \
    (&(struct nct_mpi_call){direction, pointer_type == ADIO_INDIVIDUAL, offset, buffer, count, \
                            datatype, fd->atomicity})

/* Each frame that is left after a system call costs a mispredicted return. */
#define ONE_FRAME __attribute__((flatten))

ONE_FRAME static void read_strided(ADIO_File fd, void *buffer, ACCESS, ADIO_Status *status,
                                   int *error_code)
{
    serve_blocking(fd, CALL(NCT_READ), NCT_TWO_PHASE_NEVER, status, error_code);
}

ONE_FRAME static void write_strided(ADIO_File fd, const void *buffer, ACCESS, ADIO_Status *status,
                                    int *error_code)
{
    serve_blocking(fd, CALL(NCT_WRITE), NCT_TWO_PHASE_NEVER, status, error_code);
}

static void serve_collective(ADIO_File fd, const struct nct_mpi_call *call, int romio_cb_hint,
                             ADIO_Status *status, int *error_code)
{
    enum nct_two_phase policy = policy_for(romio_cb_hint);

    /* ROMIO's ordered calls come here too. Unless the ranks meet, the first may take its place in
     * the next such call before the last has taken its place in this one. */
    if (!nct_mpi_may_use_two_phase(nct_device_of(fd)->file, call->direction, policy))
        MPI_Barrier(fd->comm);
    serve_blocking(fd, call, policy, status, error_code);
}

static void read_all(ADIO_File fd, void *buffer, ACCESS, ADIO_Status *status, int *error_code)
{
    serve_collective(fd, CALL(NCT_READ), fd->hints->cb_read, status, error_code);
}

static void write_all(ADIO_File fd, const void *buffer, ACCESS, ADIO_Status *status,
                      int *error_code)
{
    serve_collective(fd, CALL(NCT_WRITE), fd->hints->cb_write, status, error_code);
}

static void start_read_all(ADIO_File fd, void *buffer, ACCESS, ADIO_Request *request,
                           int *error_code)
{
    serve_nonblocking(fd, CALL(NCT_READ), request, error_code);
}

static void start_write_all(ADIO_File fd, const void *buffer, ACCESS, ADIO_Request *request,
                            int *error_code)
{
    serve_nonblocking(fd, CALL(NCT_WRITE), request, error_code);
}

static void start_read(ADIO_File fd, void *buffer, ACCESS, ADIO_Request *request, int *error_code)
{
    serve_nonblocking(fd, CALL(NCT_READ), request, error_code);
    call_error_handler(fd, error_code);
}

static void start_write(ADIO_File fd, const void *buffer, ACCESS, ADIO_Request *request,
                        int *error_code)
{
    serve_nonblocking(fd, CALL(NCT_WRITE), request, error_code);
    call_error_handler(fd, error_code);
}

static void read_bytes(ADIO_File fd, void *buffer, ACCESS, ADIO_Status *status, int *error_code)
{
    serve_bytes(fd, CALL(NCT_READ), status, error_code);
}

static void write_bytes(ADIO_File fd, const void *buffer, ACCESS, ADIO_Status *status,
                        int *error_code)
{
    serve_bytes(fd, CALL(NCT_WRITE), status, error_code);
}

static ADIO_Offset seek(ADIO_File fd, ADIO_Offset offset, int whence, int *error_code)
{
    (void)whence; /* always ADIO_SEEK_SET */
    *error_code = error_code_for(fd, nct_mpi_seek(nct_device_of(fd)->file, offset));
    return offset;
}

/* ROMIO would rewrite the file, with no lock between its reads and its writes. */
int ADIOI_NCT_Preallocate(ADIO_File fd, ADIO_Offset size, int *error_code)
{
    struct nct_device *device = nct_device_of(fd);

    if (!device || !device->attached)
        return false;
    if (device->file->rank == 0)
        (void)get_ready(fd, NCT_WRITE); /* if it fails, so does what follows, on all ranks */
    *error_code = error_code_for(fd, nct_mpi_preallocate(device->file, size));
    call_error_handler(fd, error_code);
    return true;
}

static void control(ADIO_File fd, int command, ADIO_Fcntl_t *arguments, int *error_code)
{
    struct nct_device *device = nct_device_of(fd);
    MPI_Offset size = 0;

    nct_mpi_drain(device->file);
    *error_code = MPI_SUCCESS;
    if (command == ADIO_FCNTL_SET_ATOMICITY && arguments->atomicity)
        *error_code = error_code_for(fd, nct_mpi_file_allow_atomic(device->file));
    if (command == ADIO_FCNTL_GET_FSIZE) {
        *error_code = get_ready(fd, NCT_READ);
        if (*error_code == MPI_SUCCESS)
            *error_code = error_code_for(fd, nct_mpi_size(device->file, &size));
        arguments->fsize = size;
    } else if (*error_code == MPI_SUCCESS) {
        device->native->ADIOI_xxx_Fcntl(fd, command, arguments, error_code);
    }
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
    struct nct_device *device = nct_device_of(fd);

    if (device->file->container) {
        *error_code = error_code_for(fd, nct_mpi_resize(device->file, size));
        return;
    }
    nct_mpi_drain_all(device->file);
    nct_mpi_note_write(device->file);
    device->native->ADIOI_xxx_Resize(fd, size, error_code);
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
    fns->ADIOI_xxx_ReadContig = read_bytes;
    fns->ADIOI_xxx_WriteContig = write_bytes;
    fns->ADIOI_xxx_SeekIndividual = seek;
    fns->ADIOI_xxx_Fcntl = control;
    fns->ADIOI_xxx_Flush = flush;
    fns->ADIOI_xxx_Resize = resize;
}

ADIOI_Fns *ADIOI_NCT_Native(ADIOI_Fns *ops)
{
    return ops->ADIOI_xxx_Feature == has_feature ? ((struct nct_device *)ops)->native : ops;
}
