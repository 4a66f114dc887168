/* What an open file tells of itself: its hints in force, and its statistics. */
#ifndef NCT_ADIO_REPORT_REPORT_H
#define NCT_ADIO_REPORT_REPORT_H

#include "adio/file/access.h"

/* Writes the hints in force into `info`, if the file has opted in. */
void nct_mpi_file_describe(struct nct_mpi_file *file, MPI_Info info);

/* Collective, once no call is under way. Reports as nct_stats asks. */
void nct_mpi_file_report(const struct nct_mpi_file *file);

#endif
