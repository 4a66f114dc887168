/*
 * The manifest names the indexes that a log must have, so that the loss of one is an error.
 * docs/contributors/log.md specifies it. It may lag or lose entries, which only lets a loss pass.
 */
#ifndef NCT_STORE_LOG_MANIFEST_H
#define NCT_STORE_LOG_MANIFEST_H

#include "store/container/container.h"
#include "store/log/catalog.h"

struct nct_manifest {
    struct nct_descriptor descriptor; /* opened at its first use */
    int64_t slot;                     /* of this writer; negative until it is chosen */
};

/* The members of a group call this before any of them writes, and so get a slot each. */
void nct_manifest_choose_slot(struct nct_manifest *manifest, int directory, int rank);

/* Names the indexes that this writer has published. */
void nct_manifest_note(struct nct_manifest *manifest, const struct nct_catalog *catalog);

/* Names all indexes anew, unless another job writes. No open of this job may write any more. */
void nct_manifest_renew(const struct nct_container *container, bool excludes_writers);

/* Returns 0, or -errno if an index is lost. */
int nct_manifest_check(const struct nct_container *container);

#endif
