/* What the device needs from the Open MPI component around ROMIO. */
#ifndef AD_NCT_OPENMPI_COMPONENT_H
#define AD_NCT_OPENMPI_COMPONENT_H

/* Makes MPI_Error_string give `cause` for a class, until the next error of that class. */
void nct_ompi_explain(int error_class, const char *cause);

/* Calls the error handler of the file that wraps ROMIO's, which ROMIO itself cannot. */
void nct_ompi_raise(const void *romio_file, int error_code);

struct ompi_file_t;
struct ompi_info_t;

/*
 * The library made from calls.c finds these two by name. They are collective, return an MPI error
 * code, and leave other components' files alone.
 */

/* Closes ROMIO's file ahead of Open MPI's handle. */
__attribute__((visibility("default"))) int nct_ompi_close(struct ompi_file_t *file);

/* Open MPI 4 only. */
__attribute__((visibility("default"))) int nct_ompi_set_info(struct ompi_file_t *file,
                                                             struct ompi_info_t *info);

#endif
