/* The order in which a batch's requests go out, so that those in flight reach many targets. */
#ifndef NCT_PLAN_SPREAD_H
#define NCT_PLAN_SPREAD_H

#include "nct/plan/batch.h"

enum { NCT_MOST_FRAGMENTS = 4 * NCT_BATCH_WINDOWS };

/* A window, or that part of a direct one which starts in one stripe. */
struct nct_fragment {
    const struct nct_window *window;
    int64_t position, data; /* of the request's data bytes that are still to go */
    int next;               /* for the same target, or -1 */
};

struct nct_spread {
    int target_count, turn;
    struct {
        int id, first, last; /* the ends of its list of fragments; `first` is -1 once it is empty */
    } targets[NCT_MOST_FRAGMENTS];
    struct nct_fragment fragments[NCT_MOST_FRAGMENTS];
};

/* The request must ascend. */
void nct_spread_start(struct nct_spread *spread, const struct nct_batch *batch,
                      const struct nct_request *request, const struct nct_striping *striping);

/* The next target's first fragment with data left, or NULL. The caller takes data off its front. */
struct nct_fragment *nct_spread_next(struct nct_spread *spread);

#endif
