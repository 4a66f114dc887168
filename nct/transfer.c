/* The executor: takes windows from the planner, locks them, and has them moved. */
#include "nct/transfer.h"

#include <errno.h>
#include <inttypes.h>

#include "nct/arith.h"
#include "nct/error.h"
#include "nct/method.h"

/* Exact writes lock this far ahead, so that scattered pieces share the cost of a lock. */
#define LOCK_AHEAD ((int64_t)16 << 20)

static int lock_range(struct nct_transfer *t, int64_t start, int64_t end, bool exclusive)
{
    int err = nct_lock_release(&t->lock, t->stats);

    return err ? err
               : nct_lock_acquire(&t->lock, &t->file->descriptor, start, end, exclusive, t->stats);
}

static bool cache_needs_locks(const struct nct_file *file)
{
    return file->descriptor.filesystem.needs_locks && nct_file_may_lock(file);
}

static int lock_whole_request(struct nct_transfer *t)
{
    const struct nct_request *request = t->request;
    int64_t start, end;

    nct_layout_span(request->file, request->position, request->length, &start, &end);
    return lock_range(t, start, end, request->direction == NCT_WRITE);
}

/* Keeps sieving writers, who would put back the old bytes, off the window. */
static int lock_exact_write(struct nct_transfer *t, const struct nct_window *window)
{
    const struct nct_request *request = t->request;
    int64_t end = window->end;

    if (!t->file->settings.lock_exact_writes && !cache_needs_locks(t->file))
        return 0;
    if (t->lock.descriptor && t->lock.start <= window->offset && end <= t->lock.end)
        return 0;
    if (t->plan.ahead.run.count > 0) {
        int64_t last = nct_layout_locate(request->file, request->position + request->length - 1);
        end = nct_max(end, nct_min(last + 1, window->offset + LOCK_AHEAD));
    }
    return lock_range(t, window->offset, end, false);
}

static int move(struct nct_transfer *t, struct nct_window *window)
{
    if (t->plan.method->maps && window->pieces > 1) {
        nct_move_mapped(t, window);
        if (window->data == 0)
            return 0;
    }
    t->stats->count[NCT_DIRECT_WINDOWS + window->kind]++;
    return window->kind == NCT_SIEVED ? nct_move_sieved(t, window) : nct_move_in_place(t, window);
}

static int write_under_lock(struct nct_transfer *t, struct nct_window *window)
{
    bool rewrites_holes = window->kind == NCT_SIEVED && !nct_window_is_dense(window);
    int err = rewrites_holes ? lock_range(t, window->offset, window->end, true)
                             : lock_exact_write(t, window);

    if (err == 0)
        err = move(t, window);
    if (err == 0 && rewrites_holes)
        err = nct_lock_release(&t->lock, t->stats);
    return err;
}

static int run(struct nct_transfer *t)
{
    bool reads = t->request->direction == NCT_READ;
    bool locks_request = t->request->atomic || (reads && cache_needs_locks(t->file));
    bool locks_windows = !reads && !locks_request;
    int err = locks_request ? lock_whole_request(t) : 0;
    struct nct_window window;

    while (err == 0 && !t->at_end_of_file && nct_plan_next(&t->plan, &window))
        err = locks_windows ? write_under_lock(t, &window) : move(t, &window);

    nct_unmap(t);
    int unlock_err = nct_lock_release(&t->lock, t->stats);
    return err ? err : unlock_err;
}

static int check(const struct nct_file *file, const struct nct_request *request)
{
    const struct nct_descriptor *descriptor = &file->descriptor;
    bool writes = request->direction == NCT_WRITE;

    if (!(writes ? descriptor->writable : descriptor->readable))
        return nct_fail(-EBADF, "the file is not open for %s", writes ? "writing" : "reading");
    if (writes && descriptor->appends)
        return nct_fail(-EINVAL, "the file is open with O_APPEND, which ignores offsets");
    if (request->file->summary.low < 0)
        return nct_fail(-EINVAL, "the view reaches offset %" PRId64 ", before the file",
                        request->file->summary.low);
    if (writes && request->file->summary.order != NCT_ASCENDING)
        return nct_fail(-EINVAL, "the blocks to write overlap or go backwards");
    return 0;
}

static bool is_one_block(const struct nct_layout *layout)
{
    return !layout->root.item && layout->root.count == 1;
}

/* A contiguous call that takes no lock needs no plan, and must cost no more than the MPI's own. */
static bool is_plain(const struct nct_file *file, const struct nct_request *request)
{
    return is_one_block(request->file) && is_one_block(request->memory) && !request->atomic &&
           !cache_needs_locks(file) &&
           (request->direction == NCT_READ || !file->settings.lock_exact_writes);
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
    const struct nct_settings *settings = &file->settings;
    nct_direction direction = request->direction;
    struct nct_transfer t; /* set field by field: zeroing the cursors would show in a small call */

    int err = check(file, request);
    if (err != 0)
        return err;
    t.file = file;
    t.request = request;
    t.stats = &file->stats[direction];
    t.stats->count[NCT_CALLS]++;
    t.stats->count[NCT_BYTES_ASKED] += request->length;
    if (request->length == 0 || request->file->summary.size == 0)
        return 0;
    if (is_plain(file, request))
        return move_plain(file, request);

    t.moved = 0;
    t.at_end_of_file = false;
    t.lock.descriptor = NULL;
    t.mapping = (struct nct_mapping){.file_size = -1};
    nct_plan_start(&t.plan, request,
                   settings->sieve[direction] ? &settings->method : &nct_naive_method, &file->model,
                   settings->buffer_size[direction]);
    nct_cursor_copy(&t.in_file, &t.plan.ahead);
    nct_cursor_start(&t.in_memory, request->memory, 0, request->length);

    err = run(&t);
    t.stats->count[NCT_BYTES_MOVED] += t.moved;
    return err ? err : t.moved;
}
