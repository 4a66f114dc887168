/*
 * What the reads, or the writes, of one file have taught: whether its data is in the page cache,
 * and what a request costs when it is not. A figure that the user stated is never corrected.
 */
#ifndef NCT_EXPERIENCE_H
#define NCT_EXPERIENCE_H

#include "nct/backoff.h"
#include "nct/filesystem.h"
#include "nct/leg.h"

enum nct_mapping_outcome { NCT_NOT_MAPPED, NCT_MAPPED, NCT_MAPPING_FAILED };

/* How a leg has gone. */
struct nct_lesson {
    double seconds, mapped_seconds; /* the second is part of the first */
    enum nct_mapping_outcome mapping;
};

/* What one way of writing has taken, as a multiple of the model's figure. */
struct nct_way {
    double ratio;
    bool is_recent;
};

struct nct_experience {
    struct nct_machine stated;
    nct_direction direction;
    bool remote;
    int64_t largest_request;
    struct nct_model cached, uncached;
    struct nct_model page_cache; /* whatever was stated: the yardstick for a slow leg */
    struct nct_correction correction;
    double leg_seconds; /* for uncached data */
    int lessons;
    bool is_uncached;
    bool was_slow; /* the latest leg, for cached data */
    bool can_probe;
    bool has_learned;
    struct nct_backoff mapping;      /* in legs */
    struct nct_way stores, calls;    /* into a mapping, and to the kernel */
    int64_t disk_reads;              /* of the process, when last looked at; or -1 */
    int64_t small_reads;             /* of cached data, one by one */
    double unprobed, probe_interval; /* predicted seconds of legs */
};

/* Starts afresh, for another file system. */
void nct_experience_init(struct nct_experience *experience, nct_direction direction,
                         const struct nct_filesystem *filesystem, const struct nct_machine *stated,
                         bool overlaps);

/* Takes new hints, and keeps what has been learned. */
void nct_experience_restate(struct nct_experience *experience, const struct nct_machine *stated,
                            bool overlaps);

static inline const struct nct_model *nct_experience_model(const struct nct_experience *experience)
{
    return experience->is_uncached ? &experience->uncached : &experience->cached;
}

/* Sets a plan up for its next leg, and returns how long that leg should be. */
struct nct_leg_limits nct_experience_pace(const struct nct_experience *experience,
                                          struct nct_plan *plan, int depth, int64_t buffer_size);

/* Whether a call that ends at this offset of the file is likely to find its data uncached. */
bool nct_experience_expects_uncached(const struct nct_experience *experience, int fd, int64_t end);

/* Now and then asks the kernel about a planned leg. Returns false if it was planned wrongly. */
bool nct_experience_confirms(struct nct_experience *experience, int fd, const struct nct_leg *leg);

/* Whether the leg is of small reads from the page cache, which io_uring makes in one call. */
bool nct_experience_batches(const struct nct_experience *experience, const struct nct_leg *leg);

void nct_experience_learn(struct nct_experience *experience, const struct nct_leg *leg,
                          const struct nct_lesson *lesson);

#endif
