/* The module, which is compiled once for each ABI: the front, and its host outside the MPI. */
#ifndef NCT_PRELOAD_HOST_H
#define NCT_PRELOAD_HOST_H

#include "front/handle.h"
#include "preload/module.h"

/* errors.c */
int nct_Error_string(int code, char *string, int *length);

/* requests.c */
int nct_fail_request(int code, MPI_Status *status);
int nct_around_wait(enum nct_wait_id id, nct_wait_fn *wait, const uintptr_t *arguments);

#endif
