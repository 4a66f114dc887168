/* What libnct-mpi finds in the process. */
#ifndef NCT_PRELOAD_LOADER_H
#define NCT_PRELOAD_LOADER_H

#include "base/base.h"
#include "preload/module.h"

/* Another library's definition of a name, or NULL. */
void *nct_find_elsewhere(const char *name);

/* The same, and keeps it in `*next`. */
static inline void *nct_find_once(void *_Atomic *next, const char *name)
{
    if (!*next)
        *next = nct_find_elsewhere(name);
    return *next;
}

#define NCT_TEXT_OF(name) #name
#define NCT_TEXT(name) NCT_TEXT_OF(name)

/* Loads nct/NAME.so from beside this library. Gives its entry, or NULL with the cause in dlerror.
 */
void *nct_load_module(const char *name, const char *entry);

extern struct nct_watch nct_watch;

enum { NCT_ERR_OTHER_OR_WORSE = 16 }; /* an error class in every ABI */

#endif
