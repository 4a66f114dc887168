/*
 * The state that ad_nct keeps for each file that the user opens.
 *
 * Invariants:
 *  - Between calls, the device is attached exactly while the file is served.
 *  - Only then does its table have NCT's entries. `native` is always the driver's own table.
 *  - `filetype` is the user's while attached, and fd->filetype is otherwise.
 */
#ifndef NCT_AD_NCT_DEVICE_H
#define NCT_AD_NCT_DEVICE_H

#include "ad_nct/versions.h"

/*
 * While a file is served, ROMIO's fd->filetype is a small stand-in with a hole. So ROMIO flattens
 * no view, takes no data locks, and sends every call to the strided entries with its offset in
 * etypes.  The real filetype is put back when the file goes back to ROMIO.
 */
struct nct_device {
    ADIOI_Fns fns; /* first, so that the device can be found from it */
    ADIOI_Fns *native;
    struct nct_mpi_file *file;
    bool attached;
    MPI_Datatype filetype; /* while attached */
    bool no_shared_pointer;
    bool has_handler_at_close;
    int close_code; /* from before the driver's close */
};

static inline struct nct_device *nct_device_of(ADIO_File fd)
{
    return fd->nct;
}

extern const struct nct_front nct_device_front;

/* Fills in device->fns, by whether the device is attached. */
void nct_device_fill_table(struct nct_device *device);

/* Hands the descriptor to NCT if it is open and NCT does not have it yet. */
int nct_device_bind(ADIO_File fd);

/* An MPI error code for a class, with the path and nct_error_message(). */
int nct_device_error(const char *path, int error_class);

/* Gives ROMIO the right list of blocks for the filetype, or returns false. */
bool nct_device_flatten_filetype(struct nct_device *device);

#endif
