/* The executor: locks the windows of a leg, and has them moved. */
#include "nct/transfer.h"

void nct_transfer_init(struct nct_transfer *t, struct nct_file *file,
                       const struct nct_request *request, struct nct_stats *stats, bool locks)
{
    /* Field by field: zeroing the cursors would show in a small call. */
    t->file = file;
    t->request = request;
    t->stats = stats;
    t->share = 0;
    t->locks = locks;
    t->position = t->stream_end = -1;
    t->file_end = INT64_MAX;
    t->at_end_of_file = false;
    t->lock.descriptor = NULL;
    t->mapping = (struct nct_mapping){.file_size = -1};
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

    return err ? err
               : nct_lock_acquire(&t->lock, &t->file->descriptor, start, end, exclusive, t->stats);
}

/* Keeps sieving writers, who would put back the old bytes, off the range. */
static int lock_exact_write(struct nct_transfer *t, int64_t start, int64_t end)
{
    if (!t->file->settings.lock_exact_writes && !nct_file_cache_needs_locks(t->file))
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
        nct_move_mapped(t, window);
        if (window->data == 0)
            return 0;
    }
    t->stats->count[NCT_DIRECT_WINDOWS + window->kind]++;
    return window->kind == NCT_SIEVED ? nct_move_sieved(t, window) : nct_move_in_place(t, window);
}

static int write_under_lock(struct nct_transfer *t, struct nct_window *window, int64_t leg_end)
{
    bool rewrites_holes = nct_window_rewrites_holes(window);
    int err = rewrites_holes ? lock_range(t, window->offset, window->end, true)
                             : lock_exact_write(t, window->offset, leg_end);

    if (err == 0)
        err = move(t, window);
    return err == 0 && rewrites_holes ? unlock(t) : err;
}

static int move_in_turn(struct nct_transfer *t, struct nct_leg *leg, bool locks_windows)
{
    int err = 0;

    if (t->position != leg->start)
        nct_transfer_seek(t, leg->start);
    for (int i = 0; i < leg->count && err == 0 && !t->at_end_of_file; i++)
        err = locks_windows ? write_under_lock(t, &leg->windows[i], nct_leg_end(leg))
                            : move(t, &leg->windows[i]);
    t->position = leg->start + t->moved;
    return err;
}

static int lock_leg(struct nct_transfer *t, const struct nct_leg *leg)
{
    int64_t start = nct_leg_offset(leg), end = nct_leg_end(leg);

    return leg->rewrites_holes ? lock_range(t, start, end, true) : lock_exact_write(t, start, end);
}

int nct_write_last_byte(struct nct_transfer *t, const struct nct_leg *leg)
{
    nct_transfer_seek(t, leg->start + leg->data - 1);
    struct iovec last = {nct_transfer_memory(t), 1};
    int64_t written = nct_descriptor_move(&t->file->descriptor, NCT_WRITE, &last, 1,
                                          nct_leg_end(leg) - 1, t->stats);
    return written < 0 ? (int)written : 0;
}

int nct_move_leg(struct nct_transfer *t, struct nct_leg *leg, const struct nct_manner *manner,
                 int64_t *locked)
{
    bool locks_once = t->locks && manner->locks_once;
    int64_t started = locks_once ? nct_nanoseconds() : 0;
    int err = locks_once ? lock_leg(t, leg) : 0;

    *locked = locks_once ? nct_nanoseconds() - started : 0;
    t->moved = 0;
    if (!manner->streams || t->stream_end < 0)
        t->stream_end = manner->streams ? nct_leg_offset(leg) : -1;
    t->mapping.outcome = NCT_NOT_MAPPED;
    /* Even a direct read ends at the size that the client has cached, and the holes past it would
     * be zeroed. The byte needs no lock, since its window writes it again. */
    if (err == 0 && leg->rewrites_holes && t->file->descriptor.filesystem.needs_direct)
        err = nct_write_last_byte(t, leg);
    if (err == 0 && manner->prefetches)
        nct_prefetch(t, leg);
    if (err == 0)
        err = manner->depth > 1 ? nct_move_queued(t, leg, manner->depth)
                                : move_in_turn(t, leg, t->locks && !locks_once);

    int unlock_err = unlock(t);
    *locked *= 2; /* the release takes as long */
    return err ? err : unlock_err;
}
