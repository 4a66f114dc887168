/* Checks a view against the standard's rules, and maps its offsets to bytes of the file. */
#include "adio/datatype/view.h"

#include "nct/shape/cursor.h"

static const char *find_fault(const struct nct_summary *type, bool writable)
{
    if (type->low < 0)
        return "has a negative displacement";
    if (type->order == NCT_UNORDERED)
        return "has displacements that decrease";
    if (type->order == NCT_OVERLAPPING && writable)
        return "has blocks that overlap, in a file that is open for writing";
    return NULL;
}

int nct_mpi_decode_in_file(MPI_Datatype datatype, bool is_external32, struct nct_type *type)
{
    struct nct_external_type *external;

    if (!is_external32)
        return nct_type_decode(datatype, type);
    int err = nct_external_decode(datatype, &external);
    *type = (struct nct_type){0};
    if (err != MPI_SUCCESS)
        return err;
    *type = external->in_file;
    nct_shape_retain(type->shape);
    nct_external_release(external);
    return MPI_SUCCESS;
}

static int decode_legal(const struct nct_mpi_view *view, MPI_Datatype datatype, const char *role,
                        bool writable, struct nct_type *type)
{
    int err = nct_mpi_decode_in_file(datatype, view->is_external32, type);

    if (err != MPI_SUCCESS)
        return nct_fail(err, "cannot use the %s: %s", role, nct_error_message());
    const char *fault = find_fault(&type->shape->summary, writable);
    /* The class is ROMIO's, which programs and MPICH's tests expect. */
    return fault ? nct_fail(MPI_ERR_IO, "the %s %s", role, fault) : MPI_SUCCESS;
}

int nct_mpi_view_make(struct nct_mpi_view *view, const struct nct_mpi_view_types *types,
                      bool writable)
{
    struct nct_type etype;
    struct nct_layout first;

    *view = (struct nct_mpi_view){.displacement = types->displacement,
                                  .is_external32 = types->is_external32};
    int err = decode_legal(view, types->etype, "etype", writable, &etype);
    int64_t etype_size = etype.shape ? etype.shape->summary.size : 0;
    nct_shape_release(etype.shape);
    if (err == MPI_SUCCESS)
        err = decode_legal(view, types->filetype, "filetype", writable, &view->filetype);
    if (err != MPI_SUCCESS)
        return err;

    const struct nct_summary *filetype = &view->filetype.shape->summary;
    view->etype_size = nct_max(etype_size, 1);
    if (filetype->size == 0)
        return MPI_SUCCESS;
    if (etype_size == 0 || filetype->size % etype_size != 0)
        return nct_fail(MPI_ERR_TYPE, "the filetype is not a whole number of etypes");
    if (view->filetype.extent <= 0)
        return nct_fail(MPI_ERR_TYPE, "the filetype has an extent of %" PRId64,
                        view->filetype.extent);
    view->has_holes =
        filetype->size != view->filetype.extent || filetype->size != filetype->high - filetype->low;
    return nct_mpi_view_cover(view, 0, 1, &first);
}

void nct_mpi_view_free(struct nct_mpi_view *view)
{
    nct_shape_release(view->filetype.shape);
    view->filetype.shape = NULL;
}

int nct_mpi_view_position(const struct nct_mpi_view *view, MPI_Offset offset, int64_t *position)
{
    if (offset < 0 || !nct_multiply(offset, view->etype_size, position))
        return nct_fail(MPI_ERR_ARG, "offset %lld is out of range", (long long)offset);
    return MPI_SUCCESS;
}

int nct_mpi_view_cover(const struct nct_mpi_view *view, int64_t position, int64_t length,
                       struct nct_layout *layout)
{
    int err = nct_layout_cover(layout, view->filetype.shape, view->displacement,
                               view->filetype.extent, position, length);

    return err ? MPI_ERR_ARG : MPI_SUCCESS;
}

int nct_mpi_view_byte_offset(const struct nct_mpi_view *view, MPI_Offset offset, MPI_Offset *byte)
{
    struct nct_layout layout;
    int64_t position;
    int err = nct_mpi_view_position(view, offset, &position);

    if (err == MPI_SUCCESS)
        err = nct_mpi_view_cover(view, position, 1, &layout);
    if (err != MPI_SUCCESS)
        return err;
    *byte = layout.summary.size > 0 ? nct_layout_locate(&layout, position) : view->displacement;
    return MPI_SUCCESS;
}

MPI_Offset nct_mpi_view_end(const struct nct_mpi_view *view, int64_t file_size)
{
    MPI_Offset low = 0, high = NCT_MAX_OFFSET / view->etype_size, byte;

    if (view->filetype.shape->summary.size == 0)
        return 0;
    while (low < high) {
        MPI_Offset middle = low + (high - low) / 2;
        if (nct_mpi_view_byte_offset(view, middle, &byte) == MPI_SUCCESS && byte < file_size)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
