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
 * etypes. The real filetype is put back only while two-phase I/O runs.
 */
struct nct_device {
    ADIOI_Fns fns; /* first, so that the device can be found from it */
    ADIOI_Fns *native;
    struct nct_mpi_file *file;
    bool attached;
    MPI_Datatype filetype; /* while attached */
    bool flattened;        /* the filetype has its list of blocks */
    bool no_shared_pointer;
    bool has_handler_at_close;
    int close_code; /* from before the driver's close */
    /* An aggregator that sees an error leaves the other ranks waiting, so it sees none. */
    bool in_two_phase;
    int held_error; /* a class; no more I/O is done after it */
    char held_cause[NCT_MESSAGE_SIZE];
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

/* Gives ROMIO the right list of blocks for a type of the device's own, or returns false. */
bool nct_device_flatten(MPI_Datatype datatype, struct nct_shape *shape);
bool nct_device_flatten_filetype(struct nct_device *device);

/* As struct nct_front describes them. */
bool nct_device_can_hand_over(struct nct_mpi_file *file, const struct nct_mpi_call *call,
                              const struct nct_mpi_access *access);
int nct_device_hand_over(struct nct_mpi_file *file, const struct nct_mpi_call *call,
                         const struct nct_mpi_access *access);

#endif
