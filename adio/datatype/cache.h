/*
 * What NCT has made of a derived datatype, kept in an attribute of that type. The cache holds one
 * reference to each value, which goes with the type.
 */
#ifndef NCT_ADIO_DATATYPE_CACHE_H
#define NCT_ADIO_DATATYPE_CACHE_H

#include "base/base.h"

#include <mpi.h>

struct nct_type_cache {
    void (*retain)(void *value);
    void (*release)(void *value);
    bool has_key;
    int key;
    struct nct_type_cache *next; /* among those that have a key */
};

/* Returns a value that the caller releases, or NULL. */
void *nct_type_cache_find(struct nct_type_cache *cache, MPI_Datatype datatype);

void nct_type_cache_add(struct nct_type_cache *cache, MPI_Datatype datatype, void *value);

#endif
