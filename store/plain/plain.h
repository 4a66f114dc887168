/* The plain store: an ordinary file, which is its own anchor and goes straight to the engine. */
#ifndef NCT_STORE_PLAIN_PLAIN_H
#define NCT_STORE_PLAIN_PLAIN_H

#include "store/store.h"

struct nct_plain {
    struct nct_store store;
    struct nct_file engine;
    bool owns_descriptor;
    struct nct_distribution_choice created_as; /* on a parallel file system; else of no kind */
};

/* It has no descriptor until nct_store_attach. Returns 0 or -ENOMEM. */
int nct_plain_open(struct nct_store **store);

#endif
