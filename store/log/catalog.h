/*
 * The records that a process sees: those of all indexes and journals in the container, and its own
 * that are in no index yet. Functions return 0 or -errno.
 */
#ifndef NCT_STORE_LOG_CATALOG_H
#define NCT_STORE_LOG_CATALOG_H

#include "store/log/clock.h"
#include "store/log/listing.h"
#include "store/log/tombstones.h"

struct nct_catalog {
    int directory;
    struct nct_stats *stats; /* by direction */
    struct nct_index **indexes;
    int count;
    struct nct_journal *journals; /* of other writers, by name */
    int journal_count;
    struct nct_journal own;
    struct nct_tombstones tombstones; /* of the indexes */
    struct nct_clock merges;          /* moves on in each merge that may hide others' records */
    bool has_tombstones_in_hand, is_current;
    bool speaks_for_others; /* its own indexes may name subfiles that others will clean */
    int64_t versions;       /* counts the changes to what others have published */
    uint64_t newest;        /* of all stamps that it has met */
    uint64_t found;         /* the newest when this open joined */
    int64_t commits;        /* that it has tried */
    int64_t size;           /* or -1 until it is needed */
};

void nct_catalog_free(struct nct_catalog *catalog);

/* Brings `newest` up to date, and opens no index for that. */
int nct_catalog_find_newest(struct nct_catalog *catalog);

/* Reads what has changed, unless it is current. */
int nct_catalog_refresh(struct nct_catalog *catalog);

/* For a cleaner: reads what has changed, and makes sure that no merge has hidden an index. */
int nct_catalog_refresh_surely(struct nct_catalog *catalog);

/* These need a current catalog, or give -ESTALE. A search leaves out the void records. */
int64_t nct_catalog_size(struct nct_catalog *catalog);
int nct_catalog_search(struct nct_catalog *catalog, const struct nct_search *search);
int nct_catalog_collect_tombstones(struct nct_catalog *catalog);

/* Counts the records in indexes. */
int64_t nct_catalog_indexed(const struct nct_catalog *catalog);

/* Adds records of its own, or none. */
int nct_catalog_add(struct nct_catalog *catalog, const struct nct_record *records, int64_t count);

/* Moves those from their journal to an index. Their chunks must be durable. */
int nct_catalog_commit(struct nct_catalog *catalog);

/* Makes one index of all, but for old ones that are far larger than the rest, unless `all` is set.
 */
int nct_catalog_merge(struct nct_catalog *catalog, bool all);

/* Replaces the only index by one without its tombstones. */
int nct_catalog_drop_tombstones(struct nct_catalog *catalog);

#endif
