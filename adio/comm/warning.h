/* What NCT tells a user who has given it hints. A process says each thing once. */
#ifndef NCT_ADIO_COMM_WARNING_H
#define NCT_ADIO_COMM_WARNING_H

#include "adio/comm/comm.h"
#include "hints/list.h"

/* Whether this process has yet to give this warning. From then on, it has. */
bool nct_is_first_warning(const char *text);

void nct_warn_of_misspelt_keys(const struct nct_hint_list *list);

/* Collective. The same with the keys of `info` too. Only the lowest rank with such a key speaks. */
void nct_mpi_warn_of_misspelt_keys(const struct nct_comm *comm, const struct nct_hint_list *list,
                                   MPI_Info info);

#endif
