/*
 * A request from start to end. It is checked, and then moves in one system call if it is plain.
 * Otherwise each thread plans a batch, moves it, and gives its time to the estimator, until none is
 * left.
 *
 * Invariants:
 * - Batches are handed out in order. The bytes before `planned` are each in one batch, and the plan
 *   stands at that byte.
 * - `reached` starts at the request's length and only falls, at an error or at the end of the file.
 *   No batch is handed out from there on. Once all threads are done, every byte before it has
 *   moved.
 * - Only the first error is kept, with its message, since a helper's own is thread-local.
 * - No batch rewrites holes unless the plan allows some.
 * - The mutex exists only once there are helpers. No data moves under it.
 */
#include "nct/move/call.h"

#include "nct/plan/method.h"

static void lock_call(struct nct_call *call)
{
    if (call->helper_count > 0)
        pthread_mutex_lock(&call->mutex);
}

static void unlock_call(struct nct_call *call)
{
    if (call->helper_count > 0)
        pthread_mutex_unlock(&call->mutex);
}

static bool is_remote(const struct nct_call *call)
{
    return call->file->descriptor.filesystem.remote;
}

static void plan_batch(struct nct_call *call, struct nct_batch *batch)
{
    struct nct_batch_limits limits = nct_no_batch_limits;

    batch->start = call->planned;
    batch->uncached = call->estimator && call->estimator->is_uncached;
    if (call->estimator)
        limits = nct_estimator_pace(call->estimator, &call->plan, call->depth,
                                    nct_file_buffer_size(call->file, call->request->direction));
    if (call->request->direction == NCT_WRITE && !call->file->descriptor.stores)
        call->plan.maps = false;
    if (call->helper_count > 0 && call->plan.capacity > call->share)
        nct_plan_use(&call->plan, call->plan.model, call->share);
    nct_batch_plan(batch, &call->plan, &limits);
    nct_assert(batch->start + batch->data <= call->request->length);
    nct_assert(!batch->rewrites_holes || call->plan.widest_hole > 0);
}

static bool take_batch(struct nct_call *call, const struct nct_transfer *t, struct nct_batch *batch)
{
    lock_call(call);
    bool found = call->planned < call->reached;
    if (found) {
        plan_batch(call, batch);
        /* Past the file's old end nothing is on the disk, and asking would start read-ahead. */
        bool is_new = t->file_size >= 0 && nct_batch_offset(batch) >= t->file_size;
        if (call->estimator && !is_new &&
            !nct_estimator_confirms(call->estimator, call->file->descriptor.fd, batch)) {
            nct_plan_seek(&call->plan, call->planned);
            plan_batch(call, batch);
        }
        batch->uses_ring = call->estimator && nct_estimator_wants_ring(call->estimator, batch);
        call->planned += batch->data;
    }
    unlock_call(call);
    return found;
}

static bool has_several_requests(const struct nct_call *call, const struct nct_batch *batch)
{
    int64_t largest = call->file->descriptor.filesystem.largest_request;

    if (batch->count > 1 || batch->windows[0].kind != NCT_DIRECT)
        return batch->count > 1;
    return batch->work.requests > 1 || (largest > 0 && batch->data > largest);
}

static struct nct_batch_options options_for(const struct nct_call *call,
                                            const struct nct_batch *batch)
{
    struct nct_batch_options options = {
        .reserves_space = batch->fills_range && call->file->descriptor.filesystem.reserves_quickly,
        .depth = batch->uses_ring ? call->depth : 1};

    if (batch->uncached && is_remote(call)) {
        options.locks_once = true;
        options.depth = has_several_requests(call, batch) ? call->depth : 1;
    } else if (batch->uncached) {
        options.prefetches = !batch->streams && call->depth > 1;
        options.streams = batch->streams && batch->bridges;
    }
    return options;
}

static void report_batch(struct nct_call *call, const struct nct_transfer *t,
                         const struct nct_batch *batch, int err, int64_t nanoseconds)
{
    lock_call(call);
    if (err != 0 && call->err == 0) {
        call->err = err;
        snprintf(call->message, sizeof call->message, "%s", nct_error_message());
    }
    if (err != 0 || t->at_end_of_file)
        call->reached = nct_min(call->reached, batch->start + t->moved);
    else if (call->estimator)
        nct_estimator_learn(call->estimator, batch,
                            &(struct nct_sample){(double)nanoseconds * 1e-9,
                                                 (double)t->mapping.nanoseconds * 1e-9,
                                                 t->mapping.outcome});
    unlock_call(call);
}

void nct_call_work(struct nct_call *call, struct nct_transfer *t, bool is_caller)
{
    bool may_start_helpers = is_caller && call->estimator && !is_remote(call);
    struct nct_batch batch;

    while (take_batch(call, t, &batch)) {
        if (may_start_helpers && call->helper_count == 0 && call->planned < call->reached)
            nct_helpers_start(call, &batch);

        const struct nct_batch_options options = options_for(call, &batch);
        int64_t started = nct_nanoseconds(), locked;
        int err = nct_move_batch(t, &batch, &options, &locked);
        report_batch(call, t, &batch, err, nct_nanoseconds() - started - locked);
        t->stats->count[NCT_UNCACHED_BYTES] += batch.uncached ? t->moved : 0;
        t->stats->count[NCT_HELPED_BYTES] += is_caller ? 0 : t->moved;
        if (!is_caller && !nct_helpers_can_share(call, &batch))
            break;
    }
    nct_unmap(t);
}

static void start_call(struct nct_call *call, struct nct_file *file,
                       const struct nct_request *request)
{
    const struct nct_settings *settings = &file->settings;
    nct_direction direction = request->direction;
    int64_t widest_hole = direction == NCT_WRITE ? file->widest_rewritten_hole : INT64_MAX;

    if (!settings->sieve[direction])
        widest_hole = 0;
    const struct nct_method *method =
        widest_hole > 0 ? &settings->method : nct_exact_method(&settings->method, direction);

    nct_file_tune(file, request);
    /* The fields are set one by one, since zeroing them all would show in a small call. */
    call->file = file;
    call->request = request;
    call->estimator = method->paced ? &file->estimator[direction] : NULL;
    /* Requests overlap only if they ascend: else data may follow a byte past the file's end. */
    call->depth =
        request->file->summary.order == NCT_ASCENDING ? nct_file_tuned_depth(file, direction) : 1;
    call->planned = 0;
    call->reached = request->length;
    call->err = 0;
    call->helper_count = 0;
    call->helper_backoff = (struct nct_backoff){0};
    if (file->striping.count > 1)
        nct_file_focus(file,
                       nct_layout_locate(request->file, request->position + request->length / 2));
    nct_plan_start(&call->plan, request, method, &file->model,
                   nct_file_buffer_size(file, direction));
    if (file->striping.count > 0)
        call->plan.striping = &file->striping;
    call->plan.widest_hole = widest_hole;
    call->plan.has_neighbours = settings->has_neighbours;
}

static int64_t move_planned(struct nct_file *file, const struct nct_request *request)
{
    struct nct_stats *stats = &file->stats[request->direction];
    bool writes = request->direction == NCT_WRITE;
    bool locks_request = request->atomic || (!writes && nct_file_cache_needs_locks(file));
    struct nct_lock whole = {0};
    struct nct_transfer transfer;
    struct nct_call call;

    if (locks_request) {
        int64_t start, end;
        nct_layout_span(request->file, request->position, request->length, &start, &end);
        int err = nct_lock_acquire(&whole, &file->descriptor, start, end, writes, stats);
        if (err != 0)
            return err;
    }
    start_call(&call, file, request);
    call.locks_batches = writes && !locks_request &&
                         (!file->settings.is_sole_writer || nct_file_cache_needs_locks(file));
    nct_transfer_init(&transfer, file, request, stats, call.locks_batches);
    nct_call_work(&call, &transfer, true);
    nct_helpers_join(&call);
    stats->count[NCT_BYTES_MOVED] += call.reached;

    int unlock_err = nct_lock_release(&whole, stats);
    if (call.err != 0)
        return nct_fail(call.err, "%s", call.message);
    return unlock_err ? unlock_err : call.reached;
}

static int check(const struct nct_file *file, const struct nct_request *request)
{
    const struct nct_descriptor *descriptor = &file->descriptor;
    bool writes = request->direction == NCT_WRITE;

    if (!(writes ? descriptor->writable : descriptor->readable))
        return nct_fail(-EBADF, "the file is not open for %s", writes ? "writing" : "reading");
    if (writes && descriptor->appends)
        return nct_fail(-EINVAL, "the file is open with O_APPEND, which ignores offsets");
    return nct_request_check(request);
}

/* Whether one system call for a contiguous range is as quick as its parts would be together. */
static bool is_best_whole(const struct nct_file *file, const struct nct_request *request)
{
    const struct nct_filesystem *filesystem = &file->descriptor.filesystem;

    if (filesystem->remote)
        return filesystem->largest_request == 0 || request->length <= filesystem->largest_request;
    return request->length <= NCT_HUGE_PAGE;
}

static bool takes_no_lock(const struct nct_file *file, const struct nct_request *request)
{
    return !request->atomic && !nct_file_cache_needs_locks(file) &&
           (request->direction == NCT_READ || !file->settings.lock_exact_writes);
}

/* A contiguous call that takes no lock needs no plan, and must cost no more than the MPI's own. */
static bool is_plain(const struct nct_file *file, const struct nct_request *request)
{
    return nct_request_is_contiguous(request) && takes_no_lock(file, request) &&
           is_best_whole(file, request);
}

/* Returns whether it has moved the request. */
static bool follow_series(struct nct_file *file, const struct nct_request *request)
{
    int64_t start, end;

    if (request->length > NCT_LARGEST_IN_SERIES || file->descriptor.filesystem.remote ||
        request->file->summary.order != NCT_ASCENDING)
        return false;
    nct_layout_span(request->file, request->position, request->length, &start, &end);
    nct_series_note(&file->series[request->direction], start);
    if (file->settings.keeps_mapping && takes_no_lock(file, request) &&
        nct_move_kept(file, request, start, end))
        return true;
    if (request->direction == NCT_READ && end - start == request->length)
        nct_prefetch_series(file, request->length);
    return false;
}

static int64_t move_plain(struct nct_file *file, const struct nct_request *request)
{
    struct nct_stats *stats = &file->stats[request->direction];
    struct iovec memory = {nct_request_bytes(request), (size_t)request->length};
    int64_t moved = nct_descriptor_move(&file->descriptor, request->direction, &memory, 1,
                                        request->file->root.offset + request->position, stats);

    stats->count[NCT_DIRECT_WINDOWS]++;
    stats->count[NCT_BYTES_MOVED] += nct_max(moved, 0);
    return moved;
}

int64_t nct_file_transfer(struct nct_file *file, const struct nct_request *request)
{
    struct nct_stats *stats = &file->stats[request->direction];
    int err = check(file, request);

    if (err != 0)
        return err;
    file->written |= request->direction == NCT_WRITE;
    stats->count[NCT_CALLS]++;
    stats->count[NCT_BYTES_ASKED] += request->length;
    if (request->length == 0 || request->file->summary.size == 0)
        return 0;
    if (follow_series(file, request))
        return request->length;
    return is_plain(file, request) ? move_plain(file, request) : move_planned(file, request);
}
