/*
 * The functions through which an MPI enters its ROMIO; include adio.h first.
 *
 * NCT_ROMIO_CALLS has NCT_ROMIO_CALL(name, id) for each: NCT_ROMIO_NAME(name) is its symbol, and it
 * has the parameters of the front's call `id`.
 */
#ifndef NCT_AD_NCT_NAMES_H
#define NCT_AD_NCT_NAMES_H

#include "front/calls.h"

#define NCT_AS_IT_IS(name, ...) NCT_ROMIO_CALL(name, name)

#if defined(OPEN_MPI)
/* Its headers put a prefix before these, and its own bindings call the error handler. */
#define NCT_ROMIO_HAS_BINDINGS 0
#define NCT_ROMIO_NAME(name) MPI_##name
#define NCT_WITH_COUNTS NCT_AS_IT_IS

#elif MPICH_NUMVERSION >= 50000000
/* MPICH's bindings call the error handler, and one function for both sizes of count. */
#define NCT_ROMIO_HAS_BINDINGS 0
#define NCT_ROMIO_NAME(name) MPIR_##name##_impl
#define NCT_WITH_COUNTS(name, ...) NCT_ROMIO_CALL(name, name##_c)

#elif defined(HAVE_WEAK_SYMBOLS)
#define NCT_ROMIO_HAS_BINDINGS 1
#define NCT_ROMIO_NAME(name) PMPI_##name
#define NCT_WITH_COUNTS(name, ...) NCT_ROMIO_CALL(name, name) NCT_ROMIO_CALL(name##_c, name##_c)

#else
#error "NCT needs an MPICH with weak symbols"
#endif

#define NCT_ROMIO_CALLS \
    NCT_CONTROL_CALLS(NCT_AS_IT_IS) NCT_END_CALLS(NCT_AS_IT_IS) NCT_COUNTED_CALLS(NCT_WITH_COUNTS)

#endif
