/*
 * The part of the device that needs Open MPI's internal headers. ROMIO is compiled without them, so
 * the patch includes this file in the component's io_romio*_file_open.c.
 */
#include <stdio.h>
#include <string.h>

#include "ompi/errhandler/errcode.h"

#include "component.h"

#if OMPI_MAJOR_VERSION < 5
#define GLUE(name) mca_io_romio321_##name
#else
#define GLUE(name) mca_io_romio341_##name
#endif

/*
 * Programs compare Open MPI's codes with classes, so a code of our own would break them. The text
 * of the class changes instead, and keeps its name. Its last byte stays 0, whatever threads do.
 */
void nct_ompi_explain(int error_class, const char *cause)
{
    if (ompi_mpi_errcode_is_invalid(error_class))
        return;

    char *text = ompi_mpi_errnum_get_string(error_class);
    size_t name_length = strcspn(text, ":");
    snprintf(text + name_length, MPI_MAX_ERROR_STRING - name_length, ": latest in NCT: %s", cause);
}

/* In every version, the component's data for a file starts with ROMIO's handle. */
void nct_ompi_raise(const void *romio_file, int error_code)
{
    for (int i = 0; i < opal_pointer_array_get_size(&ompi_file_f_to_c_table); i++) {
        ompi_file_t *file = opal_pointer_array_get_item(&ompi_file_f_to_c_table, i);
        void *const *data = file ? file->f_io_selected_data : NULL;

        if (data && *data == romio_file) {
            OMPI_ERRHANDLER_INVOKE(file, error_code, "a nonblocking read or write");
            return;
        }
    }
}

static bool is_ours(const ompi_file_t *file)
{
    return file && file->f_io_selected_module.v2_0_0.io_module_file_open == GLUE(file_open);
}

static MPI_File *romio_file_of(ompi_file_t *file)
{
    return &((GLUE(data_t) *)file->f_io_selected_data)->romio_fh;
}

/* Open MPI's own close then meets a null handle, which ROMIO refuses with no harm done. */
int nct_ompi_close(ompi_file_t *file)
{
    if (!is_ours(file) || !*romio_file_of(file))
        return MPI_SUCCESS;

    OPAL_THREAD_LOCK(&GLUE(mutex));
    int err = ROMIO_PREFIX(MPI_File_close)(romio_file_of(file));
    *romio_file_of(file) = NULL;
    OPAL_THREAD_UNLOCK(&GLUE(mutex));
    return err;
}

/*
 * Without the library from calls.c, the close comes here, and Open MPI drops its code. That may be
 * the only news of lost data, so it goes to the file's error handler, or else to the user.
 */
static int close_glue(ompi_file_t *file);

int GLUE(file_close)(ompi_file_t *file)
{
    int finalized, err = MPI_SUCCESS;

    PMPI_Finalized(&finalized);
    if (!finalized)
        err = nct_ompi_close(file);
    if (err != MPI_SUCCESS && file->error_handler == &ompi_mpi_errors_return.eh)
        fprintf(stderr, "nct: MPI_File_close has failed: %s\n", ompi_mpi_errnum_get_string(err));
    else if (err != MPI_SUCCESS)
        OMPI_ERRHANDLER_INVOKE(file, err, "MPI_File_close");
    return close_glue(file);
}
#define mca_io_romio321_file_close close_glue
#define mca_io_romio341_file_close close_glue

#if OMPI_MAJOR_VERSION < 5
/* MPI_File_get_info never asks ROMIO, so the hints in force go where it looks. */
static void nct_ompi_publish_info(ompi_file_t *file)
{
    MPI_File romio_file = *romio_file_of(file);
    MPI_Info in_force;

    if (!romio_file || ROMIO_PREFIX(MPI_File_get_info)(romio_file, &in_force) != MPI_SUCCESS)
        return;
    OBJ_RELEASE(file->super.s_info);
    file->super.s_info = OBJ_NEW(opal_info_t);
    opal_info_dup(&in_force->super, &file->super.s_info);
    ompi_info_free(&in_force);
}

int nct_ompi_set_info(ompi_file_t *file, ompi_info_t *info)
{
    if (!is_ours(file))
        return MPI_SUCCESS;

    OPAL_THREAD_LOCK(&GLUE(mutex));
    int err = ROMIO_PREFIX(MPI_File_set_info)(*romio_file_of(file), info);
    nct_ompi_publish_info(file);
    OPAL_THREAD_UNLOCK(&GLUE(mutex));
    return err;
}
#endif
