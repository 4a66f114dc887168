/*
 * The patch includes this in ROMIO's mpi-io/ files. It gives their functions other symbols, so that
 * entries.c can take the real ones.
 */
#ifndef NCT_AD_NCT_RENAME_H
#define NCT_AD_NCT_RENAME_H

#include "ad_nct/names.h"

#define NCT_PRAGMA(text) _Pragma(#text)
#define NCT_RENAME(from, to) NCT_PRAGMA(redefine_extname from to)
#define NCT_ROMIO_CALL(name, id) NCT_RENAME(NCT_ROMIO_NAME(name), nct_romio_##id)
NCT_ROMIO_CALLS
#undef NCT_ROMIO_CALL

/* ROMIO's aliases from the MPI names would lead past NCT, so entries.c makes those too. */
#if NCT_ROMIO_HAS_BINDINGS
#undef HAVE_PRAGMA_WEAK
#undef HAVE_WEAK_ATTRIBUTE
#endif

#endif
