/* One request in progress, whose batches the caller and any helpers take in turn. */
#ifndef NCT_MOVE_CALL_H
#define NCT_MOVE_CALL_H

#include "base/thread/pool.h"
#include "nct/move/transfer.h"

enum { NCT_MOST_HELPERS = 3 }; /* more would only wait for memory */

struct nct_helper {
    struct nct_task task;
    struct nct_call *call;
    int64_t share; /* where its part of the file's buffer starts */
    struct nct_stats stats;
};

struct nct_call {
    struct nct_file *file;
    const struct nct_request *request;
    struct nct_estimator *estimator; /* NULL for a method that follows a fixed rule */
    int depth;
    bool locks_batches;

    pthread_mutex_t mutex; /* for all below, once there are helpers */
    struct nct_plan plan;
    int64_t planned; /* data bytes that have been handed out */
    int64_t reached; /* the first data byte that was not moved */
    int err;
    char message[NCT_MESSAGE_SIZE];

    /* Only the caller sets these, before the helpers start. */
    int helper_count;
    int64_t share; /* of the buffer, for each thread */
    struct nct_backoff helper_backoff;
    struct nct_helper helpers[NCT_MOST_HELPERS];
};

/* Takes batches and moves them, until none is left. */
void nct_call_work(struct nct_call *call, struct nct_transfer *transfer, bool is_caller);

/* Sets idle cores to work on the call, if enough of it is left after this batch. */
void nct_helpers_start(struct nct_call *call, const struct nct_batch *batch);

/* Whether a helper is of use on batches like this one. */
bool nct_helpers_can_share(const struct nct_call *call, const struct nct_batch *batch);

/* Waits for the helpers, and adds up their statistics. */
void nct_helpers_join(struct nct_call *call);

#endif
