/*
 * Getting the error of a generalized request out of MPI_Wait and its kin.
 *
 * MPIs take such an error to the handler of MPI_COMM_WORLD or MPI_COMM_SELF, which is fatal in most
 * programs, and MPICH turns its class into MPI_ERR_OTHER. But an I/O error belongs to the file's
 * handler alone. So a failed request puts a handler of ours on both communicators, which lets that
 * one error return, with its own code, and then puts the program's handlers back. Where the MPI
 * allows no such handler, or no calls from it, they come back in a later file call.
 */
#ifndef NCT_ADIO_NONBLOCKING_ERRHANDLER_H
#define NCT_ADIO_NONBLOCKING_ERRHANDLER_H

#include "base/base.h"

/* For a query callback that is about to return `code`, which has been raised on the file. */
void nct_errhandler_expect(int code);

/* Puts the program's handlers back, where that could not be done at once. */
void nct_errhandler_withdraw(void);

void nct_errhandler_teardown(void);

#endif
