/* Direct and vectored windows: the kernel moves data straight to or from the user's memory. */
#include "nct/arith.h"
#include "nct/transfer.h"

enum { MOST_SEGMENTS = 512 }; /* within IOV_MAX, and small enough for any thread's stack */

/* The segments of one system call, which cover the range [offset, end) of the file. */
struct batch {
    int64_t offset, end;
    int64_t data;
    int count;
    struct iovec segments[MOST_SEGMENTS];
    int64_t data_before[MOST_SEGMENTS], starts[MOST_SEGMENTS];
};

static void add_segment(struct batch *batch, void *memory, int64_t size, bool is_data)
{
    batch->starts[batch->count] = batch->end;
    batch->data_before[batch->count] = batch->data;
    batch->segments[batch->count++] = (struct iovec){memory, (size_t)size};
    batch->end += size;
    batch->data += is_data ? size : 0;
}

/* How much of the batch's data lies before the end of the file. */
static int64_t data_before(const struct batch *batch, int64_t end_of_file)
{
    int64_t data_after = batch->data;

    for (int i = batch->count - 1; i >= 0; i--) {
        if (batch->starts[i] <= end_of_file)
            return nct_min(data_after, batch->data_before[i] + end_of_file - batch->starts[i]);
        data_after = batch->data_before[i];
    }
    return 0;
}

static int submit(struct nct_transfer *t, struct batch *batch)
{
    int64_t moved = nct_descriptor_move(&t->file->descriptor, t->request->direction,
                                        batch->segments, batch->count, batch->offset, t->stats);

    if (moved < 0)
        return (int)moved;
    t->at_end_of_file = batch->offset + moved < batch->end;
    t->moved += t->at_end_of_file ? data_before(batch, batch->offset + moved) : batch->data;
    return 0;
}

/* Fills a batch from the next `wanted` bytes, up to the first hole that is not to be read. */
static void collect(struct nct_transfer *t, struct batch *batch, int64_t wanted, bool reads_holes)
{
    const struct nct_run *piece = &t->in_file.run;

    batch->offset = batch->end = piece->offset;
    batch->data = 0;
    batch->count = 0;
    while (batch->data < wanted && batch->count + 2 <= MOST_SEGMENTS) {
        if (piece->offset != batch->end) {
            if (!reads_holes)
                break;
            add_segment(batch, t->file->buffer + t->share, piece->offset - batch->end, false);
        }
        int64_t size = nct_min(nct_min(piece->size, t->in_memory.run.size), wanted - batch->data);
        add_segment(batch, nct_transfer_memory(t), size, true);
        nct_cursor_skip_bytes(&t->in_file, size);
        nct_cursor_skip_bytes(&t->in_memory, size);
    }
}

int nct_move_in_place(struct nct_transfer *t, const struct nct_window *window)
{
    const bool reads_holes = window->kind == NCT_VECTORED;
    const int64_t goal = t->moved + window->data;
    struct batch batch;

    /* All holes land on the same bytes, which so stay in the cache. */
    int err =
        reads_holes ? nct_file_reserve(t->file, window->end - window->offset - window->data) : 0;
    while (err == 0 && t->moved < goal && !t->at_end_of_file) {
        collect(t, &batch, goal - t->moved, reads_holes);
        err = submit(t, &batch);
    }
    return err;
}
