/*
 * Handing a collective call to the MPI's two-phase code.
 *
 * MPIs misplace or abort on some nested, resized and large-count types. So they get the same blocks
 * in the plainest types there are: vectors and lists of bytes, which start at 0.
 */
#include "preload/handle.h"

/* Counts are ints. In a list, a block of more than INT_MAX bytes becomes several. */
static int64_t list_length(const struct nct_summary *summary)
{
    return summary->blocks + summary->size / INT_MAX;
}

bool nct_handle_can_hand_over(struct nct_mpi_file *file, const struct nct_mpi_call *call,
                              const struct nct_mpi_access *access)
{
    (void)call;
    return access->request.length <= INT_MAX &&
           list_length(&file->view.filetype.shape->summary) <= INT_MAX;
}

static int list_of_blocks(const struct nct_layout *layout, MPI_Datatype *type)
{
    const struct nct_summary *summary = &layout->summary;
    size_t capacity = (size_t)list_length(summary);
    MPI_Aint *offsets = nct_os.realloc(NULL, capacity * sizeof *offsets);
    int *lengths = nct_os.realloc(NULL, capacity * sizeof *lengths);
    struct nct_cursor cursor;
    int count = 0, err = MPI_ERR_NO_MEM;

    if (offsets && lengths) {
        nct_cursor_start(&cursor, layout, 0, summary->size);
        while (cursor.run.count > 0) {
            int length = (int)nct_min(cursor.run.size, INT_MAX);
            offsets[count] = cursor.run.offset - summary->low;
            lengths[count++] = length;
            nct_cursor_skip_bytes(&cursor, length);
        }
        err = PMPI_Type_create_hindexed(count, lengths, offsets, MPI_BYTE, type);
    }
    free(offsets);
    free(lengths);
    return err;
}

/* A type with the layout's blocks, moved so that the lowest starts at 0, in at least `extent`. */
static int plain_type(const struct nct_layout *layout, int64_t extent, MPI_Datatype *type)
{
    const struct nct_part *root = &layout->root;
    const struct nct_summary *summary = &layout->summary;
    MPI_Datatype blocks;

    int err = !root->item && root->stride >= 0 && root->size <= INT_MAX
                  ? PMPI_Type_create_hvector((int)root->count, (int)root->size, root->stride,
                                             MPI_BYTE, &blocks)
                  : list_of_blocks(layout, &blocks);
    if (err != MPI_SUCCESS)
        return nct_fail(MPI_ERR_NO_MEM, "no memory for the datatypes of two-phase I/O");
    PMPI_Type_create_resized(blocks, 0, nct_max(extent, summary->high - summary->low), type);
    PMPI_Type_free(&blocks);
    return PMPI_Type_commit(type);
}

/* Collective. */
static int pass_view_on(struct nct_handle *handle)
{
    const struct nct_mpi_view *view = &handle->file->view;
    MPI_Datatype filetype = MPI_BYTE;
    struct nct_layout first;

    int err = nct_mpi_view_cover(view, 0, 1, &first);
    if (err == MPI_SUCCESS && view->has_holes)
        err = plain_type(&first, view->filetype.extent, &filetype);
    err = nct_mpi_report(handle->file, nct_mpi_share_error(handle->file->comm, err));
    if (err == MPI_SUCCESS) {
        err = REAL(File_set_view)(handle->mpi, first.summary.low, MPI_BYTE, filetype, "native",
                                  MPI_INFO_NULL);
        handle->mpi_side = err == MPI_SUCCESS ? NCT_MPI_HAS_THIS_VIEW : NCT_MPI_HAS_OLD_VIEW;
    }
    nct_type_free_wrapped(&filetype);
    return err;
}

/* Collective. Returns the MPI's code. */
static int call_mpi(struct nct_handle *handle, const struct nct_request *request, int count,
                    MPI_Datatype type)
{
    void *buffer = (void *)(request->address + (uintptr_t)request->memory->summary.low);
    MPI_Offset offset = count > 0 ? request->position : 0;
    MPI_Status status;

    return request->direction == NCT_READ
               ? REAL(File_read_at_all)(handle->mpi, offset, buffer, count, type, &status)
               : REAL(File_write_at_all)(handle->mpi, offset, buffer, count, type, &status);
}

/*
 * Collective. The MPI takes no locks, so no thread of any rank may write from the first agreement
 * to the second. OMPIO would let a rank go on before its data is written, and tell it of no error.
 * `err` is the class of this rank's preparations: without its part, the call would have new holes.
 */
static int call_mpi_alone(struct nct_handle *handle, const struct nct_request *request, int count,
                          MPI_Datatype type, int err)
{
    struct nct_mpi_file *file = handle->file;
    int code = MPI_SUCCESS;

    nct_mpi_acquire(file);
    err = nct_mpi_share_error(file->comm, err);
    if (err == MPI_SUCCESS) {
        code = call_mpi(handle, request, count, type);
        if (code != MPI_SUCCESS)
            PMPI_Error_class(code, &err);
        err = nct_mpi_share_error(file->comm, nct_fail(err, "the MPI's two-phase I/O has failed"));
    }
    nct_mpi_release(file);
    return code != MPI_SUCCESS ? code : nct_mpi_report(handle->file, err);
}

int nct_handle_hand_over(struct nct_mpi_file *file, const struct nct_mpi_call *call,
                         const struct nct_mpi_access *access)
{
    struct nct_handle *handle = file->handle;
    const struct nct_request *request = &access->request;
    int count = access->in_file.summary.size > 0 ? (int)request->length : 0;
    int code = handle->mpi_side == NCT_MPI_HAS_THIS_VIEW ? MPI_SUCCESS : pass_view_on(handle);
    MPI_Datatype type = MPI_BYTE;

    (void)call;
    if (code != MPI_SUCCESS)
        return code;
    int err = nct_mpi_extend_file(handle->file, access);
    if (err == MPI_SUCCESS && count > 0 && access->in_memory.summary.blocks > 1) {
        err = plain_type(&access->in_memory, 0, &type);
        count = 1;
    }
    code = call_mpi_alone(handle, request, count, type, err);
    nct_type_free_wrapped(&type);
    return code;
}
