/* The differences between MPICH and Open MPI, and then those between ROMIO 3.2.1 and later ones. */
#include "ad_nct/versions.h"

#ifdef OPEN_MPI
#include "ad_nct/openmpi/component.h"

int nct_romio_error(int error_class, const char *cause)
{
    nct_ompi_explain(error_class, cause);
    return error_class;
}

int nct_romio_raise(ADIO_File fd, int error_code)
{
    nct_ompi_raise(fd, error_code);
    return error_code;
}

void nct_romio_release_handler(ADIO_File fd)
{
    (void)fd; /* the reference is Open MPI's */
}

/* Open MPI 5.0 hands over a copy in which no key has been read, and duplicates only those that
 * have. */
void nct_romio_keep_keys(MPI_Info info)
{
    char key[MPI_MAX_INFO_KEY + 1], value[MPI_MAX_INFO_VAL + 1];
    int count = 0, found;

    if (info != MPI_INFO_NULL)
        MPI_Info_get_nkeys(info, &count);
    for (int i = 0; i < count; i++) {
        MPI_Info_get_nthkey(info, i, key);
        MPI_Info_get(info, key, MPI_MAX_INFO_VAL, value, &found);
    }
}

void nct_romio_note_write(ADIO_File fd)
{
    (void)fd; /* it always syncs */
}
#else
int nct_romio_error(int error_class, const char *cause)
{
    return MPIO_Err_create_code(MPI_SUCCESS, MPIR_ERR_RECOVERABLE, "NCT", __LINE__, error_class,
                                "**io", "**io %s", cause);
}

int nct_romio_raise(ADIO_File fd, int error_code)
{
    return MPIO_Err_return_file(fd, error_code);
}

void nct_romio_release_handler(ADIO_File fd)
{
    PMPI_File_set_errhandler(fd, MPI_ERRORS_RETURN);
}

void nct_romio_keep_keys(MPI_Info info)
{
    (void)info;
}

void nct_romio_note_write(ADIO_File fd)
{
    fd->dirty_write = 1;
}
#endif

#ifdef NCT_ROMIO_321
/* This version keeps the lists of blocks in one chain for the whole process. */

MPI_Datatype nct_romio_wrap_filetype(MPI_Datatype filetype)
{
    MPI_Datatype wrapped;
    int contiguous;

    ADIOI_Datatype_iscontig(filetype, &contiguous);
    if (contiguous)
        return nct_type_wrap(filetype);

    /* The list of a named type, such as MPI_SHORT_INT, would go with any other use of that type. */
    MPI_Type_contiguous(1, filetype, &wrapped);
    MPI_Type_commit(&wrapped);
    return wrapped;
}

ADIOI_Flatlist_node *nct_romio_new_list(size_t capacity)
{
    ADIO_Offset *lengths = calloc(capacity, sizeof *lengths);
    ADIO_Offset *offsets = calloc(capacity, sizeof *offsets);

    if (!lengths || !offsets) {
        free(lengths);
        free(offsets);
        return NULL;
    }
    ADIOI_Flatlist_node *list = ADIOI_Malloc(sizeof *list);
    *list = (ADIOI_Flatlist_node){
        .count = 1, .blocklens = lengths, .indices = offsets, .lb_idx = -1, .ub_idx = -1};
    return list;
}

void nct_romio_keep_list(MPI_Datatype datatype, ADIOI_Flatlist_node *list)
{
    int contiguous;

    ADIOI_Delete_flattened(datatype); /* ROMIO's own, from before the device took the file over */
    list->type = datatype;
    list->next = ADIOI_Flatlist->next; /* the head is a dummy */
    ADIOI_Flatlist->next = list;

    /* ROMIO would never remove this one, and take it for the next type at that address. */
    ADIOI_Datatype_iscontig(datatype, &contiguous);
    if (contiguous)
        ADIOI_Delete_flattened(datatype);
}

void nct_romio_free_type(MPI_Datatype *datatype)
{
    if (!nct_type_is_named(*datatype))
        ADIOI_Delete_flattened(*datatype);
    nct_type_free_wrapped(datatype);
}

void nct_romio_make_list(MPI_Datatype filetype)
{
    ADIOI_Flatten_datatype(filetype);
}

#else
/* Later versions keep a list of blocks in an attribute of its type. */

MPI_Datatype nct_romio_wrap_filetype(MPI_Datatype filetype)
{
    return nct_type_wrap(filetype);
}

ADIOI_Flatlist_node *nct_romio_new_list(size_t capacity)
{
    ADIO_Offset *numbers = MPL_calloc(2 * capacity, sizeof *numbers, MPL_MEM_IO);

    if (!numbers)
        return NULL;
    ADIOI_Flatlist_node *list = ADIOI_Malloc(sizeof *list);
    *list = (ADIOI_Flatlist_node){.count = 1,
                                  .blocklens = numbers,
                                  .indices = numbers + capacity,
                                  .lb_idx = -1,
                                  .ub_idx = -1,
                                  .refct = 1};
    return list;
}

void nct_romio_keep_list(MPI_Datatype datatype, ADIOI_Flatlist_node *list)
{
    list->type = datatype;
    if (ADIOI_Flattened_type_keyval == MPI_KEYVAL_INVALID)
        ADIOI_Flatten_and_find(MPI_BYTE); /* creates the key */
    MPI_Type_set_attr(datatype, ADIOI_Flattened_type_keyval, list);
}

void nct_romio_free_type(MPI_Datatype *datatype)
{
    nct_type_free_wrapped(datatype);
}

void nct_romio_make_list(MPI_Datatype filetype)
{
    (void)filetype;
}
#endif
