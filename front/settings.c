/* Views, hints and modes, and a file's passing between NCT and the MPI. */
#include "front/handle.h"

static const char *find_obstacle(const struct nct_handle *handle, bool converts)
{
    return converts && !handle->obstacle ? "its data representation is the program's own"
                                         : handle->obstacle;
}

static bool is_external32(const char *representation)
{
    return representation && strcasecmp(representation, "external32") == 0;
}

static bool is_standard(const char *representation)
{
    return strcasecmp(representation, "native") == 0 ||
           strcasecmp(representation, "internal") == 0 || is_external32(representation);
}

/* Collective. Makes sure that the MPI sees the file as plain bytes. Returns the MPI's code. */
static int clear_mpi_view(struct nct_handle *handle)
{
    if (!handle->mpi_has_view)
        return MPI_SUCCESS;
    handle->mpi_has_view = false;
    return REAL(File_set_view)(handle->mpi, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
}

static const struct nct_mpi_view_types *committed_view(struct nct_handle *handle)
{
    PMPI_Type_commit(&handle->view.etype);
    PMPI_Type_commit(&handle->view.filetype);
    return &handle->view;
}

/* Collective. Gives the MPI the view and the file pointers that NCT has kept. */
static int hand_back(struct nct_handle *handle)
{
    struct nct_mpi_file *file = handle->file;
    const struct nct_mpi_view_types *view = committed_view(handle);
    MPI_Offset shared = nct_shared_pointer_agree(file) / file->view.etype_size;
    int code = REAL(File_set_view)(handle->mpi, view->displacement, view->etype, view->filetype,
                                   handle->representation, MPI_INFO_NULL);

    handle->mpi_has_view = true;
    handle->mpi_shared_pointer_moved = shared > 0;
    if (code == MPI_SUCCESS && shared > 0)
        code = REAL(File_seek_shared)(handle->mpi, shared, MPI_SEEK_SET);
    if (code == MPI_SUCCESS && nct_mpi_tell(file) > 0)
        code = REAL(File_seek)(handle->mpi, nct_mpi_tell(file), MPI_SEEK_SET);
    return code;
}

/* Collective. Takes the file pointers that the MPI has kept. */
static void take_over(struct nct_handle *handle)
{
    struct nct_mpi_file *file = handle->file;
    MPI_Offset individual = 0, shared = 0;

    if (file->view.filetype.shape->summary.size > 0)
        REAL(File_get_position)(handle->mpi, &individual);
    (void)nct_mpi_set_position(file, individual); /* the MPI has reached it, so it is in range */
    /* Asking makes ROMIO create a file, so only ask if there is something to learn. */
    if (nct_comm_on_any_rank(file->comm, handle->mpi_shared_pointer_moved))
        REAL(File_get_position_shared)(handle->mpi, &shared);
    nct_shared_pointer_set(file, shared * file->view.etype_size);
}

int nct_File_set_info(MPI_File mpi, MPI_Info info)
{
    struct nct_handle *handle = nct_handle_find(mpi);
    MPI_Info native;

    if (!handle)
        return REAL(File_set_info)(mpi, info);
    struct nct_mpi_file *file = handle->file;
    if (nct_mpi_try_update(file, info, NULL, false))
        return MPI_SUCCESS;
    bool was_served = file->served;
    int err = nct_mpi_file_update(file, info, was_served ? NULL : committed_view(handle), &native);
    if (err != MPI_SUCCESS)
        return nct_mpi_report(file, err);

    int code = REAL(File_set_info)(mpi, native != MPI_INFO_NULL ? native : info);
    nct_mpi_info_free(&native);
    nct_handle_update(handle);
    if (file->served && !was_served)
        take_over(handle);
    int handed = was_served && !file->served ? hand_back(handle) : MPI_SUCCESS;
    return code != MPI_SUCCESS ? code : handed;
}

static int check_view(const struct nct_handle *handle, const struct nct_mpi_view_types *view,
                      const char *representation)
{
    bool current = view->displacement == MPI_DISPLACEMENT_CURRENT;

    if (view->etype == MPI_DATATYPE_NULL || view->filetype == MPI_DATATYPE_NULL)
        return nct_fail(MPI_ERR_TYPE, "a datatype of the view is null");
    if (!representation)
        return nct_fail(MPI_ERR_ARG, "the data representation is null");
    if (current && !(handle->file->mode & MPI_MODE_SEQUENTIAL))
        return nct_fail(MPI_ERR_ARG, "MPI_DISPLACEMENT_CURRENT needs MPI_MODE_SEQUENTIAL");
    if (!current && view->displacement < 0)
        return nct_fail(MPI_ERR_ARG, "the displacement is negative");
    return MPI_SUCCESS;
}

/* Collective. Where in the file the shared pointer is. */
static MPI_Offset current_displacement(struct nct_handle *handle)
{
    struct nct_mpi_file *file = handle->file;
    MPI_Offset offset = 0, byte = -1;

    if (file->served) {
        offset = nct_shared_pointer_agree(file) / file->view.etype_size;
        (void)nct_mpi_view_byte_offset(&file->view, offset, &byte); /* -1 is refused later */
    } else {
        REAL(File_get_position_shared)(handle->mpi, &offset);
        REAL(File_get_byte_offset)(handle->mpi, offset, &byte);
    }
    return byte;
}

static void remember_view(struct nct_handle *handle, const struct nct_mpi_view_types *view,
                          const char *representation)
{
    nct_type_free_wrapped(&handle->view.etype);
    nct_type_free_wrapped(&handle->view.filetype);
    handle->view =
        (struct nct_mpi_view_types){view->displacement, nct_type_wrap_uncommitted(view->etype),
                                    nct_type_wrap_uncommitted(view->filetype), view->is_external32};
    snprintf(handle->representation, sizeof handle->representation, "%s", representation);
}

/* Collective. The MPI learns the hints, but not the view. */
static int serve_view(struct nct_handle *handle, bool was_served, MPI_Info info, bool has_hints)
{
    MPI_Info none = MPI_INFO_NULL;
    int code = MPI_SUCCESS;

    nct_handle_update(handle);
    nct_shared_pointer_set(handle->file, 0);
    if (!was_served) /* or its representation would decide MPI_File_get_type_extent */
        code = clear_mpi_view(handle);
    if (code == MPI_SUCCESS && has_hints) {
        if (info == MPI_INFO_NULL)
            PMPI_Info_create(&none);
        code = REAL(File_set_info)(handle->mpi, info == MPI_INFO_NULL ? none : info);
        nct_mpi_info_free(&none);
    }
    return code;
}

/* Collective. If the MPI refuses the view, the file goes on with the old one. */
static int pass_view(struct nct_handle *handle, bool was_served,
                     const struct nct_mpi_view_types *view, const char *representation,
                     MPI_Info info)
{
    struct nct_mpi_file *file = handle->file;
    int code = REAL(File_set_view)(handle->mpi, view->displacement, view->etype, view->filetype,
                                   representation, info);

    handle->mpi_has_view = true;
    if (code == MPI_SUCCESS) {
        handle->mpi_shared_pointer_moved = false;
        remember_view(handle, view, representation);
        return MPI_SUCCESS;
    }
    file->unservable = find_obstacle(handle, !is_standard(handle->representation));
    file->served = was_served && !file->hints.parsed.off;
    nct_handle_update(handle);
    if (was_served && !file->served)
        (void)hand_back(handle);
    return code;
}

int nct_File_set_view(MPI_File mpi, MPI_Offset displacement, MPI_Datatype etype,
                      MPI_Datatype filetype, const char *representation, MPI_Info info)
{
    enum { ILLEGAL = 1, CONVERTS = 2, HAS_HINTS = 4 };
    struct nct_mpi_view_types view = {displacement, etype, filetype, is_external32(representation)};
    struct nct_handle *handle = nct_handle_find(mpi);
    MPI_Info native;

    if (!handle)
        return REAL(File_set_view)(mpi, displacement, etype, filetype, representation, info);
    struct nct_mpi_file *file = handle->file;
    const char *old_obstacle = file->unservable;
    const bool was_served = file->served;

    int err = check_view(handle, &view, representation);
    if (nct_mpi_try_update(file, info, &view,
                           err || !is_standard(representation) || handle->hides_sequential_mode)) {
        remember_view(handle, &view, representation);
        return MPI_SUCCESS;
    }
    int flags = info != MPI_INFO_NULL ? HAS_HINTS : 0;
    if (err != MPI_SUCCESS)
        flags |= ILLEGAL;
    else if (!is_standard(representation))
        flags |= CONVERTS;
    flags = nct_comm_on_any_rank(file->comm, flags);
    if (flags & ILLEGAL)
        return nct_mpi_report(file, nct_mpi_share_error(file->comm, err));
    if ((flags & CONVERTS) && !nct_mpi_is_flat(file))
        return nct_mpi_report(file, nct_fail(MPI_ERR_UNSUPPORTED_DATAREP,
                                             "a container takes only native and external32 data"));
    if (handle->hides_sequential_mode) {
        MPI_Offset current = current_displacement(handle);
        view.displacement = displacement == MPI_DISPLACEMENT_CURRENT ? current : displacement;
    }

    file->unservable = find_obstacle(handle, flags & CONVERTS);
    err = nct_mpi_file_update(file, info, &view, &native);
    if (err != MPI_SUCCESS) {
        file->unservable = old_obstacle;
        return nct_mpi_report(file, err);
    }
    if (native != MPI_INFO_NULL)
        info = native;
    if (file->served)
        remember_view(handle, &view, representation);
    int code = file->served ? serve_view(handle, was_served, info,
                                         native != MPI_INFO_NULL || (flags & HAS_HINTS))
                            : pass_view(handle, was_served, &view, representation, info);
    nct_mpi_info_free(&native);
    return code;
}

int nct_File_get_view(MPI_File mpi, MPI_Offset *displacement, MPI_Datatype *etype,
                      MPI_Datatype *filetype, char *representation)
{
    struct nct_handle *handle = nct_handle_if_served(mpi);

    if (!handle || !displacement || !etype || !filetype || !representation)
        return REAL(File_get_view)(mpi, displacement, etype, filetype, representation);
    *displacement = handle->view.displacement;
    *etype = nct_type_wrap(handle->view.etype);
    *filetype = nct_type_wrap(handle->view.filetype);
    sprintf(representation, "%s", handle->representation);
    return MPI_SUCCESS;
}

int nct_File_get_type_extent_c(MPI_File mpi, MPI_Datatype datatype, MPI_Count *extent)
{
    struct nct_handle *handle = nct_handle_if_served(mpi);
    struct nct_type type;

    if (!handle || !handle->view.is_external32 || !extent || datatype == MPI_DATATYPE_NULL) {
        /* An MPI may have either call alone, and both counts have 64 bits. */
        nct_function real = nct_real[NCT_CALL_File_get_type_extent];

        return ((
            __typeof__(&nct_File_get_type_extent_c))(real ? real
                                                          : nct_real
                                                                [NCT_CALL_File_get_type_extent_c]))(
            mpi, datatype, extent);
    }
    int err = nct_mpi_decode_in_file(datatype, true, &type);
    *extent = type.extent;
    nct_shape_release(type.shape);
    return nct_mpi_report(handle->file, err);
}

int nct_File_get_info(MPI_File mpi, MPI_Info *info)
{
    struct nct_handle *handle = nct_handle_find(mpi);
    int code = REAL(File_get_info)(mpi, info);

    if (code == MPI_SUCCESS && handle)
        nct_mpi_file_describe(handle->file, *info);
    return code;
}

int nct_File_get_amode(MPI_File mpi, int *mode)
{
    struct nct_handle *handle = nct_handle_find(mpi);
    int code = REAL(File_get_amode)(mpi, mode);

    if (code == MPI_SUCCESS && handle)
        *mode = handle->file->mode; /* the MPI may have been given less */
    return code;
}

int nct_File_set_atomicity(MPI_File mpi, int flag)
{
    struct nct_handle *handle = nct_handle_find(mpi);
    int64_t on_any = flag != 0;

    if (handle && handle->file->served) {
        nct_mpi_vote(handle->file, &on_any, 1);
        int err = nct_mpi_allow_atomicity(handle->file, on_any);
        if (err != MPI_SUCCESS)
            return nct_mpi_report(handle->file, err);
    }
    int code = REAL(File_set_atomicity)(mpi, flag);
    if (code == MPI_SUCCESS && handle)
        handle->file->atomic = flag != 0;
    return code;
}

int nct_File_get_size(MPI_File mpi, MPI_Offset *size)
{
    struct nct_handle *handle = nct_handle_if_served(mpi);

    if (!handle || !size)
        return REAL(File_get_size)(mpi, size);
    return nct_mpi_report(handle->file, nct_mpi_size(handle->file, size));
}

int nct_File_set_size(MPI_File mpi, MPI_Offset size)
{
    struct nct_handle *handle = nct_handle_if_served(mpi);

    return handle ? nct_mpi_resize(handle->file, size) : REAL(File_set_size)(mpi, size);
}

int nct_File_preallocate(MPI_File mpi, MPI_Offset size)
{
    struct nct_handle *handle = nct_handle_if_served(mpi);

    return handle ? nct_mpi_report(handle->file, nct_mpi_preallocate(handle->file, size))
                  : REAL(File_preallocate)(mpi, size);
}
