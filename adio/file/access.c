#include "adio/file/access.h"

#include "adio/comm/error.h"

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

int nct_mpi_begin(struct nct_mpi_file *file, const struct nct_mpi_call *call,
                  struct nct_mpi_access *access)
{
    struct nct_request *request = &access->request;

    /* Set field by field: zeroing the layouts would show in a small call. */
    *request = (struct nct_request){.direction = call->direction,
                                    .file = &access->in_file,
                                    .memory = &access->in_memory,
                                    .address = (uintptr_t)call->buffer};
    access->in_file.summary = (struct nct_summary){0};
    access->memory_type = (struct nct_type){0};
    access->moved_pointer = access->extends_file = false;

    int err = call->atomic ? nct_mpi_file_check_atomic(file, &request->atomic) : MPI_SUCCESS;
    if (err == MPI_SUCCESS)
        err = lay_out_memory(call, access);
    if (err != MPI_SUCCESS)
        return err;

    request->length = access->in_memory.summary.size;
    if (call->at_pointer)
        return claim_pointer(file, access);
    err = nct_mpi_view_position(&file->view, call->offset, &request->position);
    return err == MPI_SUCCESS ? lay_out_file(file, access) : err;
}

void nct_mpi_copy_access(struct nct_mpi_access *copy, const struct nct_mpi_access *access)
{
    *copy = *access;
    copy->request.file = &copy->in_file;
    copy->request.memory = &copy->in_memory;
    if (copy->memory_type.shape)
        nct_shape_retain(copy->memory_type.shape);
}

int nct_mpi_extend_file(struct nct_mpi_file *file, const struct nct_mpi_access *access)
{
    struct nct_request last = access->request;
    struct nct_layout in_memory;
    int64_t moved;

    if (!access->extends_file)
        return MPI_SUCCESS;
    (void)nct_layout_block(&in_memory, nct_layout_locate(last.memory, last.length - 1), 1);
    last.position += last.length - 1;
    last.length = 1;
    last.memory = &in_memory;
    return nct_mpi_transfer(file, &last, &moved);
}

void nct_mpi_end(struct nct_mpi_file *file, struct nct_mpi_access *access, bool failed)
{
    const struct nct_request *request = &access->request;

    if (access->memory_type.shape)
        nct_shape_release(access->memory_type.shape);
    if (!failed || !access->moved_pointer)
        return;
    int64_t end = request->position + request->length;
    atomic_compare_exchange_strong(&file->position, &end, request->position);
}

int nct_mpi_move_bytes(struct nct_mpi_file *file, nct_direction direction, int64_t offset,
                       void *buffer, int64_t length, int64_t *moved)
{
    struct nct_layout in_file, in_memory;
    const struct nct_request request = {.direction = direction,
                                        .file = &in_file,
                                        .length = length,
                                        .memory = &in_memory,
                                        .address = (uintptr_t)buffer};

    *moved = 0;
    if (nct_layout_block(&in_file, offset, length) != 0 ||
        nct_layout_block(&in_memory, 0, length) != 0)
        return MPI_ERR_ARG;
    int err = nct_mpi_transfer(file, &request, moved);
    /* Two-phase writes put back what they read, and would fill new holes with stale memory. */
    if (err == MPI_SUCCESS && *moved < length)
        memset((char *)buffer + *moved, 0, (size_t)(length - *moved));
    return err;
}

MPI_Offset nct_mpi_tell(struct nct_mpi_file *file)
{
    return file->position / file->view.etype_size;
}

int nct_mpi_seek(struct nct_mpi_file *file, MPI_Offset offset)
{
    MPI_Offset byte;
    int err = nct_mpi_view_byte_offset(&file->view, offset, &byte);

    if (err == MPI_SUCCESS)
        file->position = offset * file->view.etype_size;
    return err;
}
