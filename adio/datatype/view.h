/* An MPI file view. A position is a count of its visible bytes. */
#ifndef NCT_ADIO_DATATYPE_VIEW_H
#define NCT_ADIO_DATATYPE_VIEW_H

#include "adio/datatype/external.h"

struct nct_mpi_view_types {
    MPI_Offset displacement;
    MPI_Datatype etype, filetype;
    bool is_external32;
};

struct nct_mpi_view {
    int64_t displacement;
    int64_t etype_size; /* at least 1 */
    struct nct_type filetype;
    bool has_holes, is_external32;
};

/* A type as it lies in a file. The caller releases the shape, which is NULL after an error. */
int nct_mpi_decode_in_file(MPI_Datatype datatype, bool is_external32, struct nct_type *type);

/* Decodes a view, and checks that it is legal. Free it even after an error. */
int nct_mpi_view_make(struct nct_mpi_view *view, const struct nct_mpi_view_types *types,
                      bool writable);
void nct_mpi_view_free(struct nct_mpi_view *view);

/* From an offset in etypes. */
int nct_mpi_view_position(const struct nct_mpi_view *view, MPI_Offset offset, int64_t *position);

/* Lays out as much of the view as holds `length` bytes from `position` on. */
int nct_mpi_view_cover(const struct nct_mpi_view *view, int64_t position, int64_t length,
                       struct nct_layout *layout);

/* Where in the file the etype at `offset` starts. */
int nct_mpi_view_byte_offset(const struct nct_mpi_view *view, MPI_Offset offset, MPI_Offset *byte);

/* The offset of the first etype that starts at or after byte `file_size`. */
MPI_Offset nct_mpi_view_end(const struct nct_mpi_view *view, int64_t file_size);

#endif
