/* A request from start to end: its checks, its legs, and what they teach. */
#include "nct/call.h"

#include <errno.h>
#include <stdio.h>

#include "nct/arith.h"
#include "nct/method.h"

static void enter(struct nct_call *call)
{
    if (call->helper_count > 0)
        pthread_mutex_lock(&call->mutex);
}

static void leave(struct nct_call *call)
{
    if (call->helper_count > 0)
        pthread_mutex_unlock(&call->mutex);
}

static bool is_remote(const struct nct_call *call)
{
    return call->file->descriptor.filesystem.remote;
}

static void plan_leg(struct nct_call *call, struct nct_leg *leg)
{
    struct nct_leg_limits limits = nct_no_leg_limits;

    leg->start = call->planned;
    leg->uncached = call->experience && call->experience->is_uncached;
    if (call->experience)
        limits = nct_experience_pace(call->experience, &call->plan, call->depth,
                                     nct_file_buffer_size(call->file, call->request->direction));
    if (call->request->direction == NCT_WRITE && !call->file->descriptor.stores)
        call->plan.maps = false;
    if (call->helper_count > 0 && call->plan.capacity > call->share)
        nct_plan_use(&call->plan, call->plan.model, call->share);
    nct_leg_plan(leg, &call->plan, &limits);
}

static bool take_leg(struct nct_call *call, const struct nct_transfer *t, struct nct_leg *leg)
{
    enter(call);
    bool found = call->planned < call->reached;
    if (found) {
        plan_leg(call, leg);
        /* Past the file's old end nothing is on the disk, and asking would start read-ahead. */
        bool is_new = t->file_size >= 0 && nct_leg_offset(leg) >= t->file_size;
        if (call->experience && !is_new &&
            !nct_experience_confirms(call->experience, call->file->descriptor.fd, leg)) {
            nct_plan_seek(&call->plan, call->planned);
            plan_leg(call, leg);
        }
        leg->batched = call->experience && nct_experience_batches(call->experience, leg);
        call->planned += leg->data;
    }
    leave(call);
    return found;
}

static bool has_several_requests(const struct nct_call *call, const struct nct_leg *leg)
{
    int64_t largest = call->file->descriptor.filesystem.largest_request;

    if (leg->count > 1 || leg->windows[0].kind != NCT_DIRECT)
        return leg->count > 1;
    return leg->work.requests > 1 || (largest > 0 && leg->data > largest);
}

static struct nct_manner manner_of(const struct nct_call *call, const struct nct_leg *leg)
{
    struct nct_manner manner = {
        .reserves_space = leg->fills_range && call->file->descriptor.filesystem.reserves_quickly,
        .depth = leg->batched ? call->depth : 1};

    if (leg->uncached && is_remote(call)) {
        manner.locks_once = true;
        manner.depth = has_several_requests(call, leg) ? call->depth : 1;
    } else if (leg->uncached) {
        manner.prefetches = !leg->streams && call->depth > 1;
        manner.streams = leg->streams && leg->bridges;
    }
    return manner;
}

static void report_leg(struct nct_call *call, const struct nct_transfer *t,
                       const struct nct_leg *leg, int err, int64_t nanoseconds)
{
    enter(call);
    if (err != 0 && call->err == 0) {
        call->err = err;
        snprintf(call->message, sizeof call->message, "%s", nct_error_message());
    }
    if (err != 0 || t->at_end_of_file)
        call->reached = nct_min(call->reached, leg->start + t->moved);
    else if (call->experience)
        nct_experience_learn(call->experience, leg,
                             &(struct nct_lesson){(double)nanoseconds * 1e-9,
                                                  (double)t->mapping.nanoseconds * 1e-9,
                                                  t->mapping.outcome});
    leave(call);
}

void nct_call_work(struct nct_call *call, struct nct_transfer *t, bool is_caller)
{
    bool recruits = is_caller && call->experience && !is_remote(call);
    struct nct_leg leg;

    while (take_leg(call, t, &leg)) {
        if (recruits && call->helper_count == 0 && call->planned < call->reached)
            nct_crew_recruit(call, &leg);

        const struct nct_manner manner = manner_of(call, &leg);
        int64_t started = nct_nanoseconds(), locked;
        int err = nct_move_leg(t, &leg, &manner, &locked);
        report_leg(call, t, &leg, err, nct_nanoseconds() - started - locked);
        t->stats->count[NCT_UNCACHED_BYTES] += leg.uncached ? t->moved : 0;
        t->stats->count[NCT_HELPED_BYTES] += is_caller ? 0 : t->moved;
        if (!is_caller && !nct_crew_can_share(call, &leg))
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
    /* Field by field: zeroing it all would show in a small call. */
    call->file = file;
    call->request = request;
    call->experience = method->paced ? &file->experience[direction] : NULL;
    /* Only then does nothing follow the first byte past the end of the file. */
    call->depth =
        request->file->summary.order == NCT_ASCENDING ? nct_file_tuned_depth(file, direction) : 1;
    call->planned = 0;
    call->reached = request->length;
    call->err = 0;
    call->helper_count = 0;
    call->recruiting = (struct nct_backoff){0};
    if (file->striping.count > 1)
        nct_file_focus(file,
                       nct_layout_locate(request->file, request->position + request->length / 2));
    nct_plan_start(&call->plan, request, method, &file->model,
                   nct_file_buffer_size(file, direction));
    if (file->striping.count > 0)
        call->plan.striping = &file->striping;
    call->plan.widest_hole = widest_hole;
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
    call.locks_legs = writes && !locks_request &&
                      (!file->settings.is_sole_writer || nct_file_cache_needs_locks(file));
    nct_transfer_init(&transfer, file, request, stats, call.locks_legs);
    nct_call_work(&call, &transfer, true);
    nct_crew_dismiss(&call);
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

static bool is_one_block(const struct nct_layout *layout)
{
    return !layout->root.item && layout->root.count == 1;
}

/* Whether one system call for a contiguous range is as quick as its parts would be together. */
static bool is_best_whole(const struct nct_file *file, const struct nct_request *request)
{
    const struct nct_filesystem *filesystem = &file->descriptor.filesystem;

    if (filesystem->remote)
        return filesystem->largest_request == 0 || request->length <= filesystem->largest_request;
    return request->length <= NCT_HUGE_PAGE;
}

/* A contiguous call that takes no lock needs no plan, and must cost no more than the MPI's own. */
static bool is_plain(const struct nct_file *file, const struct nct_request *request)
{
    return is_one_block(request->file) && is_one_block(request->memory) && !request->atomic &&
           !nct_file_cache_needs_locks(file) &&
           (request->direction == NCT_READ || !file->settings.lock_exact_writes) &&
           is_best_whole(file, request);
}

static int64_t move_plain(struct nct_file *file, const struct nct_request *request)
{
    struct nct_stats *stats = &file->stats[request->direction];
    struct iovec memory = {(void *)(request->address + (uintptr_t)request->memory->root.offset),
                           (size_t)request->length};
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
    return is_plain(file, request) ? move_plain(file, request) : move_planned(file, request);
}
