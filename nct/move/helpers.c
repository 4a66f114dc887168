/*
 * Helpers for a large call on a local file, where the processor is the bottleneck. They use only
 * cores that are idle and that the process may run on, so a rank bound to one core has none.
 *
 * Helpers start at most once in a call, and are joined before it returns. Each has its own part of
 * the buffer and its own statistics, so only the plan and the estimator are shared.
 */
#include "nct/move/call.h"

/* To wake a thread and wait for it takes about half of this, in seconds. */
#define LEAST_WORK 120e-6
/* A helper's last batch is nearly done, and to sleep would take longer; in nanoseconds. */
#define LONGEST_WATCH 500000

static void help(struct nct_task *task)
{
    struct nct_helper *helper = nct_owner_of(task, struct nct_helper, task);
    struct nct_call *call = helper->call;
    struct nct_transfer transfer;

    nct_transfer_init(&transfer, call->file, call->request, &helper->stats, call->locks_batches);
    transfer.share = helper->share;
    nct_call_work(call, &transfer, false);
}

bool nct_helpers_can_share(const struct nct_call *call, const struct nct_batch *batch)
{
    /* Two threads upset read-ahead. */
    if (batch->uncached && batch->streams)
        return false;
    /* Two that do little but map wait for each other's page tables. */
    if (call->request->direction == NCT_READ)
        return !batch->windows[0].mapped || batch->data >= batch->work.bytes / 8;
    /* The kernel lets one pwrite into a file at a time. */
    return batch->rewrites_holes || batch->mapped_seconds > 0;
}

static int helpers_wanted(const struct nct_call *call, const struct nct_batch *batch)
{
    const struct nct_request *request = call->request;

    if (!nct_helpers_can_share(call, batch))
        return 0;
    double left = batch->seconds * (double)(request->length - call->planned) / (double)batch->data;
    int64_t shares = nct_file_buffer_size(call->file, request->direction) / call->plan.capacity;
    return (int)nct_min((int64_t)nct_smaller(left / LEAST_WORK, NCT_MOST_HELPERS),
                        nct_min(call->depth, shares) - 1);
}

void nct_helpers_start(struct nct_call *call, const struct nct_batch *batch)
{
    int count = helpers_wanted(call, batch);

    nct_assert(call->helper_count == 0);
    if (count == 0 || nct_backoff_skips(&call->helper_backoff))
        return;
    count = (int)nct_min(count, nct_os.idle_cores());
    /* The buffer must not move while helpers use it. */
    if (count <= 0 || nct_file_reserve(call->file, (count + 1) * call->plan.capacity) != 0) {
        nct_backoff_fail(&call->helper_backoff);
        return;
    }
    call->mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    call->helper_count = count;
    call->share = call->plan.capacity;
    for (int i = 0; i < count; i++) {
        call->helpers[i] = (struct nct_helper){
            .task.run = help,
            .call = call,
            .share = (i + 1) * call->share,
            .stats.timed = call->file->settings.timed,
        };
        nct_pool_offer(&call->helpers[i].task);
    }
}

void nct_helpers_join(struct nct_call *call)
{
    for (int i = 0; i < call->helper_count; i++) {
        nct_pool_watch(&call->helpers[i].task, LONGEST_WATCH);
        nct_pool_finish(&call->helpers[i].task);
        nct_stats_add(&call->file->stats[call->request->direction], &call->helpers[i].stats);
    }
    if (call->helper_count > 0)
        pthread_mutex_destroy(&call->mutex);
}
