/*
 * The executor: it locks the windows of a batch, and has each moved according to its kind.
 *
 * Invariants:
 * - A transfer holds at most one lock, and none between batches.
 * - If it `locks`, it rewrites holes only under an exclusive lock that covers the window from
 *   before the read until after the write.
 * - `file_end` is known only under a lock, so it is forgotten whenever one is released.
 * - Between batches both cursors stand at `position`, unless that is -1.
 * - A batch moves all of its data, unless it fails or a read meets the end of the file.
 */
#include "nct/move/transfer.h"

void nct_transfer_init(struct nct_transfer *t, struct nct_file *file,
                       const struct nct_request *request, struct nct_stats *stats, bool locks)
{
    /* The fields are set one by one, since zeroing the cursors would show in a small call. */
    t->file = file;
    t->request = request;
    t->stats = stats;
    t->share = 0;
    t->locks = locks;
    t->position = t->stream_end = t->file_size = -1;
    t->file_end = INT64_MAX;
    t->at_end_of_file = false;
    t->lock.descriptor = NULL;
    t->mapping = (struct nct_mapping){0};
}

void nct_transfer_seek(struct nct_transfer *t, int64_t position)
{
    const struct nct_request *request = t->request;
    int64_t left = request->length - position;

    nct_cursor_start(&t->in_file, request->file, request->position + position, left);
    nct_cursor_start(&t->in_memory, request->memory, position, left);
    t->position = -1;
}

static int unlock(struct nct_transfer *t)
{
    t->file_end = INT64_MAX;
    return nct_lock_release(&t->lock, t->stats);
}

static int lock_range(struct nct_transfer *t, int64_t start, int64_t end, bool exclusive)
{
    int err = unlock(t);

    if (err != 0)
        return err;
    return nct_lock_acquire(&t->lock, &t->file->descriptor, start, end, exclusive, t->stats);
}

/* Keeps sieving writers, who would put back the old bytes, off the range. */
static int lock_exact_write(struct nct_transfer *t, int64_t start, int64_t end)
{
    if (!nct_file_locks_exact_writes(t->file))
        return 0;
    if (t->lock.descriptor && t->lock.start <= start && end <= t->lock.end)
        return 0;
    return lock_range(t, start, end, false);
}

static int move(struct nct_transfer *t, struct nct_window *window)
{
    if (t->stream_end >= 0)
        nct_keep_streaming(t, window);
    if (window->mapped && t->mapping.outcome != NCT_MAPPING_FAILED) {
        int err = nct_move_mapped(t, window);
        if (err != 0 || window->data == 0)
            return err;
    }
    t->stats->count[NCT_DIRECT_WINDOWS + window->kind]++;
    return window->kind == NCT_SIEVED ? nct_move_sieved(t, window) : nct_move_in_place(t, window);
}

static int write_under_lock(struct nct_transfer *t, struct nct_window *window, int64_t batch_end)
{
    bool rewrites_holes = nct_window_rewrites_holes(window);
    int err = rewrites_holes ? lock_range(t, window->offset, window->end, true)
                             : lock_exact_write(t, window->offset, batch_end);

    if (err != 0)
        return err;
    err = move(t, window);
    if (err != 0)
        return err;
    return rewrites_holes ? unlock(t) : 0;
}

static int move_in_turn(struct nct_transfer *t, struct nct_batch *batch, bool locks_windows)
{
    int err = 0;

    if (t->position != batch->start)
        nct_transfer_seek(t, batch->start);
    for (int i = 0; i < batch->count && err == 0 && !t->at_end_of_file; i++)
        err = locks_windows ? write_under_lock(t, &batch->windows[i], nct_batch_end(batch))
                            : move(t, &batch->windows[i]);
    t->position = batch->start + t->moved;
    if (err != 0)
        return err;
    return nct_finish_stores(t);
}

static int lock_batch(struct nct_transfer *t, const struct nct_batch *batch)
{
    int64_t start = nct_batch_offset(batch), end = nct_batch_end(batch);

    return batch->rewrites_holes ? lock_range(t, start, end, true)
                                 : lock_exact_write(t, start, end);
}

int nct_write_ahead(struct nct_transfer *t, int64_t position)
{
    const struct nct_request *request = t->request;
    uintptr_t address = request->address + (uintptr_t)nct_layout_locate(request->memory, position);
    int64_t offset = nct_layout_locate(request->file, request->position + position);

    return nct_descriptor_write(&t->file->descriptor, (char *)address, 1, offset, t->stats);
}

static void reserve_space(struct nct_transfer *t, const struct nct_batch *batch)
{
    int64_t size = nct_transfer_file_size(t);

    if (size >= 0)
        nct_file_expect_writes(t->file, nct_max(size, nct_batch_offset(batch)),
                               nct_batch_end(batch));
}

static int move_windows(struct nct_transfer *t, struct nct_batch *batch,
                        const struct nct_batch_options *options)
{
    /* Even a direct read ends at the size that the client has cached, and the holes past it would
     * be zeroed. */
    if (batch->rewrites_holes && t->file->descriptor.filesystem.needs_direct) {
        int err = nct_write_ahead(t, batch->start + batch->data - 1);
        if (err != 0)
            return err;
    }
    if (options->reserves_space)
        reserve_space(t, batch);
    if (options->prefetches)
        nct_prefetch(t, batch);
    if (options->depth > 1)
        return nct_move_queued(t, batch, options->depth);
    return move_in_turn(t, batch, t->locks && !options->locks_once);
}

int nct_move_batch(struct nct_transfer *t, struct nct_batch *batch,
                   const struct nct_batch_options *options, int64_t *locked)
{
    bool locks_once = t->locks && options->locks_once;
    int64_t started = locks_once ? nct_nanoseconds() : 0;
    int err = locks_once ? lock_batch(t, batch) : 0;

    *locked = locks_once ? nct_nanoseconds() - started : 0;
    t->moved = 0;
    if (!options->streams || t->stream_end < 0)
        t->stream_end = options->streams ? nct_batch_offset(batch) : -1;
    t->mapping.outcome = NCT_NOT_MAPPED;
    t->mapping.nanoseconds = 0;
    t->mapping.streams = batch->fills_range;
    if (err == 0)
        err = move_windows(t, batch, options);
    nct_assert(err != 0 || t->at_end_of_file || t->moved == batch->data);

    int unlock_err = unlock(t);
    *locked *= 2; /* the release takes as long */
    return nct_first_error(err, unlock_err);
}
