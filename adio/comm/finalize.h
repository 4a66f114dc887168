/*
 * The end of the MPI: MPI_Finalize, or the end of the last session, whichever is later. A program
 * of sessions has neither MPI_COMM_WORLD nor MPI_COMM_SELF, and may start the MPI again.
 */
#ifndef NCT_ADIO_COMM_FINALIZE_H
#define NCT_ADIO_COMM_FINALIZE_H

#include "base/base.h"

#include <mpi.h>

/*
 * Has a function called once at the next end, while the MPI still works; the latest first. Returns
 * false if NCT will not learn of that end, or it has begun.
 */
bool nct_mpi_at_finalize(void (*function)(void));

/* For a front that sees sessions: after one has started, and before one ends. */
void nct_mpi_begin_session(void);
void nct_mpi_end_session(void);

/* Whether the program is between MPI_Init and MPI_Finalize. */
bool nct_mpi_has_world(void);

/* The world counts as one. */
bool nct_mpi_has_several_sessions(void);

/* One of MPI_THREAD_*, or -1 if only a session knows. */
int nct_mpi_thread_level(void);

#endif
