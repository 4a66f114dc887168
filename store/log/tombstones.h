/*
 * The tombstones among some records. Each says that a subfile has been cleaned: the older records
 * that name it are void, wherever they lie, since newer ones or copies have all their bytes.
 */
#ifndef NCT_STORE_LOG_TOMBSTONES_H
#define NCT_STORE_LOG_TOMBSTONES_H

#include "base/buffer.h"
#include "store/log/index.h"

struct nct_tombstones {
    struct nct_buffer list;
    int64_t count;
};

/* Makes the set hold those of these indexes and records. Returns 0 or -errno. */
int nct_tombstones_collect(struct nct_tombstones *set, struct nct_index *const *indexes,
                           int index_count, const struct nct_record *records, int64_t record_count);

bool nct_record_is_void(const struct nct_record *record, const struct nct_tombstones *set);

/* The highest writer in this span that has a tombstone, or 0. */
uint64_t nct_tombstones_last_writer(const struct nct_tombstones *set, uint64_t first,
                                    uint64_t last);

#endif
