/* Direct and vectored windows: the kernel moves data straight to or from the user's memory. */
#include "nct/move/transfer.h"

enum { MOST_SEGMENTS = 512 }; /* within IOV_MAX, and small enough for any thread's stack */

/* The segments of one system call, which cover the range [offset, end) of the file. */
struct vector {
    int64_t offset, end;
    int64_t data;
    int count;
    struct iovec segments[MOST_SEGMENTS];
    int64_t data_before[MOST_SEGMENTS], starts[MOST_SEGMENTS];
};

static void add_segment(struct vector *vector, void *memory, int64_t size, bool is_data)
{
    vector->starts[vector->count] = vector->end;
    vector->data_before[vector->count] = vector->data;
    vector->segments[vector->count++] = (struct iovec){memory, (size_t)size};
    vector->end += size;
    vector->data += is_data ? size : 0;
}

/* How much of the vector's data lies before the end of the file. */
static int64_t data_before(const struct vector *vector, int64_t end_of_file)
{
    int64_t data_after = vector->data;

    for (int i = vector->count - 1; i >= 0; i--) {
        if (vector->starts[i] <= end_of_file)
            return nct_min(data_after, vector->data_before[i] + end_of_file - vector->starts[i]);
        data_after = vector->data_before[i];
    }
    return 0;
}

static int submit(struct nct_transfer *t, struct vector *vector)
{
    int64_t moved = nct_descriptor_move(&t->file->descriptor, t->request->direction,
                                        vector->segments, vector->count, vector->offset, t->stats);

    if (moved < 0)
        return (int)moved;
    t->at_end_of_file = vector->offset + moved < vector->end;
    t->moved += t->at_end_of_file ? data_before(vector, vector->offset + moved) : vector->data;
    return 0;
}

/* Fills a vector from the next `wanted` bytes, up to the first hole that is not to be read. */
static void collect(struct nct_transfer *t, struct vector *vector, int64_t wanted, bool reads_holes)
{
    const struct nct_run *piece = &t->in_file.run;

    vector->offset = vector->end = piece->offset;
    vector->data = 0;
    vector->count = 0;
    while (vector->data < wanted && vector->count + 2 <= MOST_SEGMENTS) {
        if (piece->offset != vector->end) {
            if (!reads_holes)
                break;
            add_segment(vector, t->file->buffer + t->share, piece->offset - vector->end, false);
        }
        int64_t size = nct_min(nct_min(piece->size, t->in_memory.run.size), wanted - vector->data);
        add_segment(vector, nct_transfer_memory(t), size, true);
        nct_cursor_skip_bytes(&t->in_file, size);
        nct_cursor_skip_bytes(&t->in_memory, size);
    }
}

int nct_move_in_place(struct nct_transfer *t, const struct nct_window *window)
{
    const bool reads_holes = window->kind == NCT_VECTORED;
    const int64_t goal = t->moved + window->data;
    struct vector vector;

    /* All holes land on the same bytes, which so stay in the cache. */
    int err =
        reads_holes ? nct_file_reserve(t->file, window->end - window->offset - window->data) : 0;
    while (err == 0 && t->moved < goal && !t->at_end_of_file) {
        collect(t, &vector, goal - t->moved, reads_holes);
        err = submit(t, &vector);
    }
    return err;
}
