/*
 * The estimator times the batches of one file in one direction. From those samples it estimates
 * whether the data is in the page cache, and what a request costs when it is not.
 */
#ifndef NCT_PLAN_ESTIMATOR_H
#define NCT_PLAN_ESTIMATOR_H

#include "base/backoff.h"
#include "base/io/filesystem.h"
#include "nct/plan/batch.h"

enum nct_mapping_outcome { NCT_NOT_MAPPED, NCT_MAPPED, NCT_MAPPING_FAILED };

/* What was measured while one batch moved. */
struct nct_sample {
    double seconds, mapped_seconds; /* the second is part of the first */
    enum nct_mapping_outcome mapping;
};

/* How long one write path has taken, as a multiple of the model's figure. */
struct nct_write_path {
    double ratio;
    bool is_recent;
};

struct nct_estimator {
    struct nct_machine stated;
    nct_direction direction;
    bool remote;
    int64_t largest_request;
    struct nct_model cached, uncached;
    struct nct_model page_cache; /* whatever was stated: the yardstick for a slow batch */
    struct nct_correction correction;
    double batch_seconds; /* for uncached data */
    int samples;
    bool is_uncached;
    bool was_slow; /* the latest batch, for cached data */
    bool can_probe;
    bool has_learned;
    struct nct_backoff mapping;          /* in batches */
    struct nct_write_path stores, calls; /* into a mapping, and to the kernel */
    int64_t disk_reads;                  /* of the process, when last looked at; or -1 */
    int64_t small_reads;                 /* of cached data, one by one */
    double unprobed, probe_interval;     /* predicted seconds of batches */
};

/* Starts afresh, for another file system. */
void nct_estimator_init(struct nct_estimator *estimator, nct_direction direction,
                        const struct nct_filesystem *filesystem, const struct nct_machine *stated,
                        bool overlaps);

/* Takes new hints, and keeps the estimates. */
void nct_estimator_configure(struct nct_estimator *estimator, const struct nct_machine *stated,
                             bool overlaps);

/* Sets a plan up for its next batch, and returns how long that batch should be. */
struct nct_batch_limits nct_estimator_pace(const struct nct_estimator *estimator,
                                           struct nct_plan *plan, int depth, int64_t buffer_size);

/* Whether a call that ends at this offset of the file is likely to find its data uncached. */
bool nct_estimator_expects_uncached(const struct nct_estimator *estimator, int fd, int64_t end);

/* Now and then asks the kernel about a planned batch. Returns false if it was planned wrongly. */
bool nct_estimator_confirms(struct nct_estimator *estimator, int fd, const struct nct_batch *batch);

/* Whether the batch is of small reads from the page cache, which io_uring makes in one call. */
bool nct_estimator_wants_ring(const struct nct_estimator *estimator, const struct nct_batch *batch);

/* Updates the estimates from a batch that has moved all of its data. */
void nct_estimator_learn(struct nct_estimator *estimator, const struct nct_batch *batch,
                         const struct nct_sample *sample);

#endif
