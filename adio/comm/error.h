/*
 * Errors under MPI. Functions in this folder return an MPI error class, and leave the cause in
 * nct_error_message(). They call MPI by its PMPI names, so profilers see only the program's calls.
 */
#ifndef NCT_ADIO_COMM_ERROR_H
#define NCT_ADIO_COMM_ERROR_H

#include "adio/comm/comm.h"

/* The class for the engine's result: 0 or -errno. */
int nct_mpi_error_class(int err);

/* The same for a step that involves the file's name or its layout. */
int nct_mpi_class_by_name(int err);

/* Puts the path before the cause. */
void nct_mpi_name_file(const char *path);

/* Collective. If any rank failed, gives every rank the class and cause of the lowest such rank. */
int nct_mpi_share_error(const struct nct_comm *comm, int error_class);

#endif
