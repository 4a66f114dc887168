/* From a call to a request: its checks, its two layouts, and its file pointer. */
#include "adio/file/access.h"

#include "adio/file/shared_pointer.h"

static int lay_out_memory(const struct nct_mpi_call *call, struct nct_mpi_access *access)
{
    struct nct_type *type = &access->memory_type;
    int64_t plain_size = nct_type_plain_size(call->datatype), size;

    if (plain_size > 0) {
        if (!nct_multiply(plain_size, call->count, &size))
            return nct_fail(MPI_ERR_COUNT, "the count is too large");
        return nct_layout_block(&access->in_memory, 0, size) == 0 ? MPI_SUCCESS : MPI_ERR_COUNT;
    }
    int err = nct_type_decode(call->datatype, type);
    if (err == MPI_SUCCESS &&
        nct_layout_repeat(&access->in_memory, type->shape, 0, type->extent, call->count) != 0)
        err = MPI_ERR_COUNT;
    return err;
}

__attribute__((noinline)) static int stage(const struct nct_mpi_file *file,
                                           const struct nct_mpi_call *call,
                                           struct nct_mpi_access *access)
{
    const struct nct_user_buffer user = {call->direction, (uintptr_t)call->buffer, call->datatype,
                                         call->count, access->in_memory};
    int err = nct_staging_begin(&user, file->view.is_external32, &access->staging);

    if (access->staging) {
        access->request.address = (uintptr_t)access->staging->data;
        (void)nct_layout_block(&access->in_memory, 0, access->staging->size);
    }
    return err;
}

static int lay_out_file(const struct nct_mpi_file *file, struct nct_mpi_access *access)
{
    const struct nct_request *request = &access->request;
    const struct nct_mpi_view *view = &file->view;
    int64_t copy_size = view->filetype.shape->summary.size;
    int err = nct_mpi_view_cover(view, request->position, request->length, &access->in_file);

    if (err != MPI_SUCCESS || request->direction == NCT_READ || request->length == 0 ||
        access->in_file.summary.order == NCT_ASCENDING)
        return err;
    return nct_fail(MPI_ERR_TYPE,
                    "cannot write past the first %lld bytes of the view: the filetype's extent is "
                    "less than the span of its data, so its copies overlap",
                    (long long)copy_size);
}

static int claim_pointer(struct nct_mpi_file *file, struct nct_mpi_access *access)
{
    struct nct_request *request = &access->request;

    request->position = file->position;
    do {
        int err = lay_out_file(file, access);
        if (err != MPI_SUCCESS || access->in_file.summary.size == 0)
            return err;
    } while (!atomic_compare_exchange_weak(&file->position, &request->position,
                                           request->position + request->length));
    access->moved_pointer = true;
    return MPI_SUCCESS;
}

static int check_call(int mode, const struct nct_mpi_call *call)
{
    if (call->count < 0)
        return nct_fail(MPI_ERR_COUNT, "the count is negative");
    if (call->datatype == MPI_DATATYPE_NULL)
        return nct_fail(MPI_ERR_TYPE, "the datatype is null");
    if (call->direction == NCT_WRITE && (mode & MPI_MODE_RDONLY))
        return nct_fail(MPI_ERR_READ_ONLY, "the file is open for reading only");
    if (call->direction == NCT_READ && (mode & MPI_MODE_WRONLY))
        return nct_fail(MPI_ERR_ACCESS, "the file is open for writing only");
    if ((mode & MPI_MODE_SEQUENTIAL) && call->where < NCT_AT_SHARED)
        return nct_fail(MPI_ERR_UNSUPPORTED_OPERATION, "the file is sequential");
    return MPI_SUCCESS;
}

/* Moves the shared pointer past a call, and gives where it was. `err` is the result so far. */
static int claim_shared(struct nct_mpi_file *file, const struct nct_mpi_call *call, int err,
                        int64_t length, MPI_Offset *offset)
{
    int64_t position = 0;

    if (err == MPI_SUCCESS && length > NCT_MAX_OFFSET / file->group.size)
        err = nct_fail(MPI_ERR_COUNT, "the count is too large");
    if (err == MPI_SUCCESS && length % file->view.etype_size != 0)
        err = nct_fail(MPI_ERR_IO, "the data is not a whole number of etypes");
    if (call->where == NCT_IN_ORDER)
        position = nct_shared_pointer_take_in_order(file, err ? 0 : length);
    else if (err == MPI_SUCCESS && length > 0)
        err = nct_shared_pointer_take(file, length, &position);
    *offset = position / file->view.etype_size;
    return err;
}

int nct_mpi_begin(struct nct_mpi_file *file, const struct nct_mpi_call *call,
                  struct nct_mpi_access *access)
{
    struct nct_request *request = &access->request;
    MPI_Offset offset = call->offset;

    /* Set field by field: zeroing the layouts would show in a small call. */
    *request = (struct nct_request){.direction = call->direction,
                                    .file = &access->in_file,
                                    .memory = &access->in_memory,
                                    .address = (uintptr_t)call->buffer,
                                    .is_collective = call->collective};
    access->in_file.summary = (struct nct_summary){0};
    access->memory_type = (struct nct_type){0};
    access->staging = NULL;
    access->moved_pointer = false;

    int err = check_call(file->mode, call);
    if (err == MPI_SUCCESS && file->atomic)
        err = nct_mpi_check_atomic(file, &request->atomic);
    if (err == MPI_SUCCESS)
        err = lay_out_memory(call, access);
    if (err == MPI_SUCCESS && (file->view.is_external32 || nct_gpu_is_possible))
        err = stage(file, call, access);
    if (err == MPI_SUCCESS)
        request->length = access->in_memory.summary.size;
    if (call->where >= NCT_AT_SHARED)
        err = claim_shared(file, call, err, request->length, &offset);
    if (err != MPI_SUCCESS)
        return err;
    if (call->where == NCT_AT_POINTER)
        return claim_pointer(file, access);
    err = nct_mpi_view_position(&file->view, offset, &request->position);
    return err == MPI_SUCCESS ? lay_out_file(file, access) : err;
}

void nct_mpi_copy_access(struct nct_mpi_access *copy, const struct nct_mpi_access *access)
{
    *copy = *access;
    copy->request.file = &copy->in_file;
    copy->request.memory = &copy->in_memory;
    if (copy->memory_type.shape)
        nct_shape_retain(copy->memory_type.shape);
    if (copy->staging)
        copy->staging->references++;
}

void nct_mpi_end(struct nct_mpi_file *file, struct nct_mpi_access *access, bool failed)
{
    const struct nct_request *request = &access->request;

    if (access->memory_type.shape)
        nct_shape_release(access->memory_type.shape);
    if (access->staging)
        nct_staging_release(access->staging);
    if (!failed || !access->moved_pointer)
        return;
    int64_t end = request->position + request->length;
    atomic_compare_exchange_strong(&file->position, &end, request->position);
}
