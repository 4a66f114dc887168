/*
 * A batch with many requests in flight. Each sieved window has a part of the file's buffer to
 * itself, so that its copy, and the write that follows its read, overlap with the other windows'
 * requests.
 *
 * Invariants:
 * - The `count` slots from `oldest` on, in a circle of `depth`, are in flight, and retire in that
 *   order.
 * - Until an error, each buffer is either free or held by the one request of a sieved window.
 * - Nothing new starts after an error, or for bytes past the end of the file. What has started is
 *   always awaited, since the kernel may still use its memory.
 */
#include "base/io/queue.h"
#include "nct/move/transfer.h"
#include "nct/plan/spread.h"

enum { FEWEST_TO_EXTEND = 4 }; /* requests, to make up for asking the size */

struct slot {
    struct nct_io io;
    int64_t position;                /* of its first data byte, in the request */
    const struct nct_window *sieved; /* NULL for a piece that moves in place */
    bool is_queued;                  /* else it moves when it retires */
};

struct flight {
    struct nct_transfer *transfer;
    struct nct_io_queue queue;
    int64_t reached; /* the first data byte that lies past the end of the file */
    int64_t readable_end;
    int err;
    int depth, oldest, count;
    int free_buffers;
    char *buffers[NCT_MOST_IN_FLIGHT];
    struct slot slots[NCT_MOST_IN_FLIGHT];
};

static bool is_wanted(const struct flight *f, int64_t position)
{
    return f->err == 0 && position < f->reached;
}

static void start(struct flight *f, nct_direction direction, int64_t offset, int64_t size,
                  char *memory, int64_t position, const struct nct_window *sieved)
{
    struct slot *slot = &f->slots[(f->oldest + f->count++) % f->depth];

    nct_assert(f->count <= f->depth && f->depth <= NCT_MOST_IN_FLIGHT);
    slot->io.fd = f->transfer->file->descriptor.fd;
    slot->io.direction = direction;
    slot->io.offset = offset;
    slot->io.size = size;
    slot->io.memory = memory;
    slot->position = position;
    slot->sieved = sieved;
    slot->io.moved = 0;
    slot->is_queued = direction == NCT_WRITE || offset + size <= f->readable_end;
    if (slot->is_queued)
        nct_io_queue_add(&f->queue, &slot->io);
}

/* Returns the bytes moved, or -errno. */
static int64_t complete(struct flight *f, struct slot *slot)
{
    struct nct_io *io = &slot->io;
    struct nct_stats *stats = f->transfer->stats;
    int64_t started = nct_stats_start(stats);

    if (slot->is_queued)
        nct_io_queue_await(&f->queue, io);
    nct_stats_stop(stats, NCT_IO_NANOSECONDS, started);
    stats->count[io->direction == NCT_READ ? NCT_FILE_BYTES_READ : NCT_FILE_BYTES_WRITTEN] +=
        io->moved;
    stats->count[NCT_SYSTEM_CALLS] += io->moved > 0;
    stats->count[NCT_QUEUED_REQUESTS] += io->moved > 0;
    if (io->moved == io->size || f->err != 0)
        return io->moved;

    /* Only a plain read can tell the end of the file: a queued one may go by a cached size. */
    struct iovec rest = {io->memory + io->moved, (size_t)(io->size - io->moved)};
    int64_t more = nct_descriptor_move(&f->transfer->file->descriptor, io->direction, &rest, 1,
                                       io->offset + io->moved, stats);
    return more < 0 ? more : io->moved + more;
}

static void note_data_read(struct flight *f, int64_t position, int64_t got, int64_t wanted)
{
    if (got < wanted) {
        f->reached = nct_min(f->reached, position + got);
        f->transfer->at_end_of_file = true;
    }
}

/* Goes on with a window of which `got` bytes have been read into its buffer. */
static void sieve(struct flight *f, const struct nct_window *window, int64_t position, char *buffer,
                  int64_t got)
{
    struct nct_transfer *t = f->transfer;

    nct_transfer_seek(t, position);
    if (t->request->direction == NCT_READ) {
        note_data_read(f, position, nct_gather(t, window, buffer, got), window->data);
        f->buffers[f->free_buffers++] = buffer;
    } else {
        nct_scatter(t, window, buffer, got);
        start(f, NCT_WRITE, window->offset, window->end - window->offset, buffer, position, window);
    }
}

static void retire_oldest(struct flight *f)
{
    nct_assert(f->count > 0);
    struct slot *slot = &f->slots[f->oldest];
    int64_t got = complete(f, slot);

    f->oldest = (f->oldest + 1) % f->depth;
    f->count--;
    if (got < 0)
        f->err = (int)got;
    if (f->err != 0)
        return;
    if (!slot->sieved) {
        note_data_read(f, slot->position, got, slot->io.size);
    } else if (slot->io.direction == NCT_WRITE) {
        f->buffers[f->free_buffers++] = slot->io.memory;
    } else {
        nct_note_read(f->transfer, slot->sieved, got);
        sieve(f, slot->sieved, slot->position, slot->io.memory, got);
    }
}

static bool make_room(struct flight *f, int64_t position, bool needs_buffer)
{
    while (is_wanted(f, position) &&
           (f->count == f->depth || (needs_buffer && f->free_buffers == 0)))
        retire_oldest(f);
    return is_wanted(f, position);
}

static void start_sieved(struct flight *f, const struct nct_window *window, int64_t position)
{
    if (!make_room(f, position, true))
        return;

    char *buffer = f->buffers[--f->free_buffers];
    if (nct_needs_reading(f->transfer, window))
        start(f, NCT_READ, window->offset, window->end - window->offset, buffer, position, window);
    else
        sieve(f, window, position, buffer, 0);
}

/* Starts up to `most` requests for these data bytes, and returns how many bytes are left. */
static int64_t start_direct(struct flight *f, int64_t position, int64_t data, int64_t most)
{
    const struct nct_request *request = f->transfer->request;
    /* FUSE sends the parts of one queued write together, but writes that extend a file in turn. */
    int64_t largest = request->direction == NCT_READ
                          ? f->transfer->file->descriptor.filesystem.largest_request
                          : 0;
    struct nct_cursor in_file, in_memory;

    nct_cursor_start(&in_file, request->file, request->position + position, data);
    nct_cursor_start(&in_memory, request->memory, position, data);
    for (; data > 0 && most > 0; most--) {
        if (!make_room(f, position, false))
            return 0;
        int64_t size = nct_min(in_file.run.size, in_memory.run.size);
        size = nct_min(size, largest > 0 ? largest : INT32_MAX / 2);
        start(f, request->direction, in_file.run.offset, size,
              (char *)(request->address + (uintptr_t)in_memory.run.offset), position, NULL);
        nct_cursor_skip_bytes(&in_file, size);
        nct_cursor_skip_bytes(&in_memory, size);
        position += size;
        data -= size;
    }
    return data;
}

static void start_in_order(struct flight *f, const struct nct_batch *batch)
{
    int64_t position = batch->start;

    for (const struct nct_window *w = batch->windows; w < batch->windows + batch->count;
         position += w++->data) {
        if (w->kind == NCT_DIRECT)
            start_direct(f, position, w->data, INT64_MAX);
        else
            start_sieved(f, w, position);
    }
}

/* In order, a queue of small requests would wait on one target while the others idle. */
__attribute__((noinline)) static void start_spread(struct flight *f, const struct nct_batch *batch)
{
    struct nct_spread spread; /* too large for every caller's stack */

    nct_spread_start(&spread, batch, f->transfer->request, &f->transfer->file->striping);
    for (struct nct_fragment *fragment; (fragment = nct_spread_next(&spread));) {
        int64_t left = 0;
        if (fragment->window->kind == NCT_DIRECT)
            left = start_direct(f, fragment->position, fragment->data, 1);
        else
            start_sieved(f, fragment->window, fragment->position);
        fragment->position += fragment->data - left;
        fragment->data = left;
    }
}

static int split_buffer(struct flight *f, const struct nct_batch *batch)
{
    struct nct_file *file = f->transfer->file;
    int64_t size = 1, wanted = 0;

    for (const struct nct_window *w = batch->windows; w < batch->windows + batch->count; w++) {
        if (w->kind != NCT_DIRECT) {
            size = nct_max(size, w->end - w->offset);
            wanted++;
        }
    }
    f->free_buffers = 0;
    if (wanted == 0)
        return 0;
    wanted = nct_min(nct_min(wanted, f->depth),
                     nct_file_buffer_size(file, f->transfer->request->direction) / size);
    int err = nct_file_reserve(file, wanted * size);
    if (err != 0)
        return err;
    for (; f->free_buffers < wanted; f->free_buffers++)
        f->buffers[f->free_buffers] = file->buffer + f->free_buffers * size;
    return 0;
}

/*
 * Where writes that extend a file run one at a time, the last byte goes first. The size only tells
 * where to look: a read under the batch's lock must prove the end, before windows may skip theirs.
 */
static int extend_file(struct nct_transfer *t, const struct nct_batch *batch)
{
    const struct nct_descriptor *descriptor = &t->file->descriptor;
    int64_t size = nct_descriptor_size(descriptor), end = nct_batch_end(batch);
    char byte;

    if (size < 0 || size >= end)
        return 0;
    size = nct_max(size, nct_batch_offset(batch));
    if (batch->rewrites_holes && nct_descriptor_read(descriptor, &byte, 1, size, t->stats) == 0)
        t->file_end = nct_min(t->file_end, size);
    return nct_write_ahead(t, batch->start + batch->data - 1);
}

int nct_move_queued(struct nct_transfer *t, const struct nct_batch *batch, int depth)
{
    struct flight f; /* too large to zero */

    f.transfer = t;
    f.reached = batch->start + batch->data;
    f.readable_end = nct_descriptor_readable_end(&t->file->descriptor);
    f.depth = depth;
    f.oldest = f.count = 0;
    f.err = split_buffer(&f, batch);
    if (f.err == 0 && t->request->direction == NCT_WRITE &&
        t->file->descriptor.filesystem.largest_request > 0 &&
        batch->work.requests > FEWEST_TO_EXTEND)
        f.err = extend_file(t, batch);
    if (f.err != 0)
        return f.err;

    nct_io_queue_open(&f.queue, batch->uncached);
    for (const struct nct_window *w = batch->windows; w < batch->windows + batch->count; w++)
        t->stats->count[w->kind == NCT_DIRECT ? NCT_DIRECT_WINDOWS : NCT_SIEVED_WINDOWS]++;
    if (t->file->striping.count > 0)
        start_spread(&f, batch);
    else
        start_in_order(&f, batch);
    while (f.count > 0)
        retire_oldest(&f);
    nct_io_queue_close(&f.queue);
    t->moved = f.err == 0 ? f.reached - batch->start : 0;
    return f.err;
}
