/*
 * The recorded size of each data file. A rank that cannot reach a data file learns the container's
 * size from it, and it shows that a data file has lost its end.
 */
#ifndef NCT_STORE_CONTAINER_SIZES_H
#define NCT_STORE_CONTAINER_SIZES_H

#include "base/io/lock.h"
#include "store/placement/placement.h"

struct nct_sizes {
    struct nct_descriptor descriptor; /* not open until it is needed */
    bool locks_work;
    bool unsynced;
    struct nct_lock lock;
    int64_t recorded[NCT_MOST_DATA_FILES]; /* between begin and end */
};

/* All return 0 or -errno. */
int nct_sizes_open(struct nct_sizes *sizes, int directory, bool writable);

/* Locks and reads the record. Always follow it with nct_sizes_end, which passes `err` on. */
int nct_sizes_begin(struct nct_sizes *sizes, int count, bool may_lock, bool changes);
int nct_sizes_set(struct nct_sizes *sizes, int data_file, int64_t size);
int nct_sizes_end(struct nct_sizes *sizes, int err);

#endif
