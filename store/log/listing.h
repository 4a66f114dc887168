/* Which indexes and journals a container has. Functions return 0 or -errno. */
#ifndef NCT_STORE_LOG_LISTING_H
#define NCT_STORE_LOG_LISTING_H

#include "store/log/index.h"
#include "store/log/journal.h"

/* Names of indexes or journals. That of a journal has only an id. */
struct nct_names {
    struct nct_index_name *at;
    size_t count;
    struct nct_buffer memory; /* where `at` points */
};

int nct_names_add(struct nct_names *names, struct nct_index_name name);

/* For qsort. The oldest comes first. */
int nct_name_order(const void *first, const void *second);

/* The first also drops repeats. The second needs them sorted. */
void nct_names_sort(struct nct_names *names);
bool nct_names_have(const struct nct_names *names, struct nct_index_name name);

struct nct_listing {
    struct nct_names indexes, journals; /* sorted */
};

/* Start with zeros, and free it even after an error. */
int nct_listing_read(struct nct_listing *listing, int directory);
void nct_listing_free(struct nct_listing *listing);

#endif
