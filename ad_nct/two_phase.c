/*
 * Handing a collective call to ROMIO's two-phase code.
 *
 * ROMIO's own flattening misplaces some nested and resized types, and aborts on large counts. It
 * keeps its result for each type, so the device puts the right list there first.
 */
#include "ad_nct/device.h"

static MPI_Count list_blocks(struct nct_shape *shape, ADIO_Offset *offsets, ADIO_Offset *lengths)
{
    struct nct_layout layout;
    struct nct_cursor cursor;
    MPI_Count count = 0;

    if (nct_layout_repeat(&layout, shape, 0, 0, 1) != 0)
        return 0;
    nct_cursor_start(&cursor, &layout, 0, layout.summary.size);
    for (; cursor.run.count > 0; nct_cursor_skip_blocks(&cursor, 1)) {
        if (count == 0 || offsets[count - 1] + lengths[count - 1] != cursor.run.offset)
            offsets[count++] = cursor.run.offset;
        lengths[count - 1] += cursor.run.size;
    }
    return count;
}

bool nct_device_flatten(MPI_Datatype datatype, struct nct_shape *shape)
{
    ADIOI_Flatlist_node *list = nct_romio_new_list((size_t)shape->summary.blocks + 1);

    if (!list)
        return false;
    MPI_Count count = list_blocks(shape, list->indices, list->blocklens);
    if (count > 0)
        list->count = count;
    nct_romio_keep_list(datatype, list);
    return true;
}

bool nct_device_flatten_filetype(struct nct_device *device)
{
    if (!device->flattened)
        device->flattened = nct_type_is_named(device->filetype) ||
                            nct_device_flatten(device->filetype, device->file->view.filetype.shape);
    return device->flattened;
}

static bool romio_sees_no_holes(MPI_Datatype datatype)
{
    int contiguous;

    ADIOI_Datatype_iscontig(datatype, &contiguous);
    return contiguous;
}

/* ROMIO counts blocks in an int, and takes a type without holes to start at 0. */
static bool romio_can_walk(MPI_Datatype datatype, const struct nct_type *type)
{
    if (!type->shape)
        return true;

    const struct nct_summary *summary = &type->shape->summary;
    if (summary->size == 0 || !romio_sees_no_holes(datatype))
        return summary->blocks < INT_MAX;
    return summary->order == NCT_ASCENDING && summary->low == 0 && summary->high == summary->size &&
           type->extent == summary->size;
}

bool nct_device_can_hand_over(struct nct_mpi_file *file, const struct nct_mpi_call *call,
                              const struct nct_mpi_access *access)
{
    const struct nct_device *device = nct_device_of(file->handle);

    return romio_can_walk(device->filetype, &device->file->view.filetype) &&
           romio_can_walk(call->datatype, &access->memory_type);
}

/* Collective. */
static int call_native(ADIO_File fd, const struct nct_mpi_call *call, MPI_Datatype filetype)
{
    const ADIOI_Fns *native = nct_device_of(fd)->native;
    MPI_Datatype stand_in = fd->filetype;
    int error_code = MPI_SUCCESS;
    ADIO_Status status;

    fd->filetype = filetype;
    if (call->direction == NCT_READ)
        native->ADIOI_xxx_ReadStridedColl(fd, (void *)call->buffer, (nct_romio_count)call->count,
                                          call->datatype, ADIO_EXPLICIT_OFFSET, call->offset,
                                          &status, &error_code);
    else
        native->ADIOI_xxx_WriteStridedColl(fd, call->buffer, (nct_romio_count)call->count,
                                           call->datatype, ADIO_EXPLICIT_OFFSET, call->offset,
                                           &status, &error_code);
    fd->filetype = stand_in;
    return error_code;
}

/* Collective. `err` is the class of this rank's preparations. */
static int run(ADIO_File fd, const struct nct_mpi_call *call, MPI_Datatype filetype, int err)
{
    struct nct_device *device = nct_device_of(fd);
    const struct nct_mpi_file *file = device->file;

    err = nct_mpi_share_error(file->comm, err);
    if (err != MPI_SUCCESS)
        return nct_device_error(file->path, err);
    device->in_two_phase = true;
    device->held_error = MPI_SUCCESS;
    int error_code = call_native(fd, call, filetype);
    device->in_two_phase = false;
    err = nct_mpi_share_error(file->comm, nct_fail(device->held_error, "%s", device->held_cause));
    return err != MPI_SUCCESS ? nct_device_error(file->path, err) : error_code;
}

int nct_device_hand_over(struct nct_mpi_file *file, const struct nct_mpi_call *call,
                         const struct nct_mpi_access *access)
{
    const struct nct_mpi_call nothing = {.direction = call->direction, .datatype = MPI_BYTE};
    ADIO_File fd = file->handle;
    struct nct_device *device = nct_device_of(fd);
    struct nct_mpi_call native_call = *call;

    if (access->request.length == 0 || access->in_file.summary.size == 0)
        return run(fd, &nothing, MPI_BYTE, MPI_SUCCESS);

    native_call.offset = access->request.position / device->file->view.etype_size;
    if (access->memory_type.shape) { /* the user's own type must not get the list */
        MPI_Type_contiguous(1, call->datatype, &native_call.datatype);
        MPI_Type_commit(&native_call.datatype);
    }
    bool ready = nct_device_flatten_filetype(device) &&
                 (!access->memory_type.shape ||
                  nct_device_flatten(native_call.datatype, access->memory_type.shape));
    int error_code =
        run(fd, &native_call, device->filetype,
            ready ? MPI_SUCCESS : nct_fail(MPI_ERR_NO_MEM, "no memory for two-phase I/O"));
    if (access->memory_type.shape)
        nct_romio_free_type(&native_call.datatype);
    return error_code;
}
