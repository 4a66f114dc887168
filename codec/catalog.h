/*
 * The records that a process sees: those of all indexes in the container, and its own that it has
 * yet to publish. Functions return 0 or -errno.
 */
#ifndef NCT_CATALOG_H
#define NCT_CATALOG_H

#include "codec/index.h"

struct nct_catalog {
    int directory;
    struct nct_stats *stats; /* by direction */
    struct nct_index **indexes;
    int count;
    bool is_current;  /* since the latest sync */
    int64_t versions; /* counts the changes to the set of indexes */
    int64_t size;     /* as published, or -1 until it is needed */
    struct nct_record *pending;
    int64_t pending_count, pending_capacity;
};

/* Writes a new container's first index. */
int nct_catalog_create(int directory);
void nct_catalog_free(struct nct_catalog *catalog);

/* The newest stamp that anybody has published. It opens no index. */
int nct_catalog_epoch(const struct nct_catalog *catalog, uint64_t *stamp);

/* Unless it is current. The next two need that, and fail with -ESTALE if it no longer holds. */
int nct_catalog_refresh(struct nct_catalog *catalog);
int64_t nct_catalog_size(struct nct_catalog *catalog);
int nct_catalog_search(struct nct_catalog *catalog, const struct nct_search *search);

/* Adds pending records, or none. */
int nct_catalog_add(struct nct_catalog *catalog, const struct nct_record *records, int64_t count);

/* Their chunks must be durable. */
int nct_catalog_publish(struct nct_catalog *catalog);

/* Makes one index of all, but for those that are far larger than the rest, unless `all` is set. */
int nct_catalog_merge(struct nct_catalog *catalog, bool all);

#endif
