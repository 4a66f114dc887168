/* Where a served file's bytes live, and the calls that differ for a container. */
#ifndef NCT_ADIO_OPEN_H
#define NCT_ADIO_OPEN_H

#include "adio/file/file.h"

/* What the MPI is to open: for a container, an empty file in it. */
struct nct_mpi_target {
    const char *name;
    int mode;
    char storage[PATH_MAX];
};

/*
 * Collective. In place of the first nct_mpi_file_update: also creates the file if the hints place
 * it, and opens it if it is a container. A container is always served, and under
 * MPI_MODE_APPEND its file pointer is set. `name` is the path as the MPI takes it.
 */
int nct_mpi_file_open(struct nct_mpi_file *file, const char *name, MPI_Info info,
                      const struct nct_mpi_view_types *view, MPI_Info *native,
                      struct nct_mpi_target *target);

/*
 * Collective. The first reports as nct_stats asks, and closes a container. The second comes after
 * the MPI's close, since on NFS a directory with an open file cannot go.
 */
int nct_mpi_file_close(struct nct_mpi_file *file);
int nct_mpi_delete_on_close(struct nct_mpi_file *file);

/* The class for -errno from a step that involves the file's name or its layout. */
int nct_mpi_class_by_name(int err);

/* Returns false if the path is no container, and so is the MPI's to delete. */
bool nct_mpi_delete(const char *path, int *error_class);

/* Both wait for this rank's calls. The second puts its writes on the disk. */
int nct_mpi_size(struct nct_mpi_file *file, MPI_Offset *size);
int nct_mpi_sync(struct nct_mpi_file *file);

/* For a change that the MPI makes. Some of its drivers would never sync it. */
void nct_mpi_note_write(struct nct_mpi_file *file);

/* Collective. The first is for containers only. For the second, rank 0 must be bound. */
int nct_mpi_resize(struct nct_mpi_file *file, MPI_Offset size);
int nct_mpi_preallocate(struct nct_mpi_file *file, MPI_Offset size);

#endif
