/*
 * Getting the error of a generalized request out of MPI_Wait and its kin.
 *
 * MPIs take such an error to the handler of MPI_COMM_WORLD or MPI_COMM_SELF, which is fatal in most
 * programs, and MPICH turns its class into MPI_ERR_OTHER. But an I/O error belongs to the file's
 * handler alone. So a failed request puts a handler of ours on both communicators, which lets that
 * one error return, with its own code, and then puts the program's handlers back. Where the MPI
 * allows no such handler, or no calls from it, they come back in a later file call.
 *
 * From inside ROMIO there is no other way: it sees nothing of MPI_Wait.
 */
#ifndef NCT_AD_NCT_ERRHANDLER_H
#define NCT_AD_NCT_ERRHANDLER_H

#include "base/base.h"

#include <mpi.h>

/* The front's `fail_request`. */
int nct_errhandler_expect(int code, MPI_Status *status);

/* Puts the program's handlers back, where that could not be done at once. */
void nct_errhandler_withdraw(void);

#endif
