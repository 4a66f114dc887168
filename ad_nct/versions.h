/* All that differs between the versions of ROMIO, as far as the device can tell. */
#ifndef NCT_AD_NCT_VERSIONS_H
#define NCT_AD_NCT_VERSIONS_H

#include "adio.h"
#include "adio_extern.h"

#include "adio/front.h"

#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION < 5
#define NCT_ROMIO_321 1
#endif

#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION >= 40100000
typedef MPI_Aint nct_romio_count;
#else
typedef int nct_romio_count;
#endif

/* An MPI error code that leads to `cause`. */
int nct_romio_error(int error_class, const char *cause);

/* Calls the file's error handler from outside any call on the file, and returns the code. */
int nct_romio_raise(ADIO_File fd, int error_code);

/* Gives up the file's reference to its error handler. */
void nct_romio_release_handler(ADIO_File fd);

/* Makes all keys of an info object from the MPI survive MPI_Info_dup. */
void nct_romio_keep_keys(MPI_Info info);

/* Makes MPI_File_sync reach the disk. */
void nct_romio_note_write(ADIO_File fd);

/* A filetype for ROMIO to keep, as nct_type_wrap makes. */
MPI_Datatype nct_romio_wrap_filetype(MPI_Datatype filetype);

/* A list of one empty block, with room for `capacity`, or NULL. */
ADIOI_Flatlist_node *nct_romio_new_list(size_t capacity);

/* Makes ROMIO find `list` for a type of the device's own, until nct_romio_free_type frees both. */
void nct_romio_keep_list(MPI_Datatype datatype, ADIOI_Flatlist_node *list);
void nct_romio_free_type(MPI_Datatype *datatype);

/* Lets ROMIO make the list for a filetype, where it would not do so at the first use. */
void nct_romio_make_list(MPI_Datatype filetype);

#endif
