/*
 * The hooks that the patch adds to ROMIO.
 *
 * ad_nct is not a file system of its own. It lies over the native driver, which still opens,
 * stripes, resizes and syncs. A hook that returns an int returns true if it did the
 * caller's work, and false if ROMIO should go on as usual.
 */
#ifndef AD_NCT_H_INCLUDED
#define AD_NCT_H_INCLUDED

/* Moves past a leading "nct:", and tells whether there was one. */
int ADIOI_NCT_Strip_prefix(const char **filename);

/* ADIO_Open, for a file that the user opens. */
MPI_File ADIOI_NCT_Open(int prefixed, MPI_Comm orig_comm, MPI_Comm comm, const char *filename,
                        int file_system, ADIOI_Fns *ops, int access_mode, ADIO_Offset disp,
                        MPI_Datatype etype, MPI_Datatype filetype, MPI_Info info, int perm,
                        int *error_code);

/* The driver under the device, for the hidden file that holds the shared file pointer. */
ADIOI_Fns *ADIOI_NCT_Native(ADIOI_Fns *ops);

/* Before and after the driver's close. The second leaves an earlier error as it is. */
void ADIOI_NCT_Before_close(ADIO_File fd);
void ADIOI_NCT_Close(ADIO_File fd, int *error_code);

/*
 * The end of MPICH's MPI_File_close, which would drop the file's error handler first. With buffered
 * writes, the close may bring the only news of lost data.
 */
int ADIOI_NCT_Close_file(MPI_File *handle, int *error_code);

/* Does not call the error handler. */
int ADIOI_NCT_Delete(const char *filename, int *error_code);

/* Collective. Calls the error handler. */
int ADIOI_NCT_Preallocate(ADIO_File fd, ADIO_Offset size, int *error_code);

/* In place of ADIO_SetInfo and ADIO_Set_view. */
void ADIOI_NCT_Set_info(ADIO_File fd, MPI_Info info, int *error_code);
void ADIOI_NCT_Set_view(ADIO_File fd, ADIO_Offset disp, MPI_Datatype etype, MPI_Datatype filetype,
                        MPI_Info info, int *error_code);

/* Adds the hints in force to what MPI_File_get_info is about to return. */
void ADIOI_NCT_Get_info(ADIO_File fd, MPI_Info info);

/* Corrects the filetype that MPI_File_get_view is about to return. */
void ADIOI_NCT_Get_view(ADIO_File fd, MPI_Datatype *filetype);

/* For MPI_File_get_byte_offset: calls the error handler, and returns its code, if out of range. */
int ADIOI_NCT_Check_byte_offset(ADIO_File fd, ADIO_Offset byte_offset);

int ADIOI_NCT_Get_position(ADIO_File fd, ADIO_Offset *offset);
int ADIOI_NCT_Get_byte_offset(ADIO_File fd, ADIO_Offset offset, ADIO_Offset *byte_offset);
int ADIOI_NCT_Get_eof_offset(ADIO_File fd, ADIO_Offset *eof_offset);

#endif
