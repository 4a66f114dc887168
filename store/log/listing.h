/* The indexes and the journals that a container has, by their names. */
#ifndef NCT_STORE_LOG_LISTING_H
#define NCT_STORE_LOG_LISTING_H

#include "store/log/index.h"

/* In order, and each once. That of a journal has only an id. */
struct nct_names {
    struct nct_index_name *at;
    size_t count, capacity;
};

struct nct_listing {
    struct nct_names indexes, journals;
};

/* Returns 0 if there is an index, or -errno. Free it even after an error. */
int nct_listing_make(struct nct_listing *listing, int directory);
void nct_listing_free(struct nct_listing *listing);

/* For qsort: the oldest first. */
int nct_index_name_order(const void *first, const void *second);

#endif
