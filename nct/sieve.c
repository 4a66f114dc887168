/* Sieved windows: read a range and gather from it, or read, scatter into it and write it back. */
#include <string.h>

#include "nct/arith.h"
#include "nct/transfer.h"

/* Treats the next `count` times `size` bytes as blocks; they lie in one run, or in one block. */
static int64_t stride_for(const struct nct_run *run, int64_t size)
{
    return run->size == size ? run->stride : size;
}

static int64_t most_blocks(const struct nct_run *run, int64_t size)
{
    return run->size == size ? run->count : run->size / size;
}

static void skip(struct nct_cursor *cursor, int64_t size, int64_t count)
{
    if (cursor->run.size == size)
        nct_cursor_skip_blocks(cursor, count);
    else
        nct_cursor_skip_bytes(cursor, size * count);
}

/* How many blocks of the next copy are wanted, and lie within the `room` bytes that the buffer
 * has from the first of them on. */
static int64_t count_blocks(const struct nct_transfer *t, int64_t size, int64_t wanted,
                            int64_t room)
{
    const struct nct_run *piece = &t->in_file.run;
    int64_t stride = stride_for(piece, size);

    if ((piece->count == 1 && piece->size == size) || stride < 0)
        return 1;
    int64_t count = nct_min(most_blocks(piece, size), most_blocks(&t->in_memory.run, size));
    if (count * size > wanted)
        count = wanted / size;
    if ((count - 1) * stride > room - size)
        count = (room - size) / stride + 1;
    return count;
}

static void copy_blocks(struct nct_transfer *t, char *buffered, int64_t size, int64_t count)
{
    char *memory = nct_transfer_memory(t);
    int64_t file_stride = stride_for(&t->in_file.run, size);
    int64_t memory_stride = stride_for(&t->in_memory.run, size);

    if (t->request->direction == NCT_READ)
        t->file->kernel->copy(&(struct nct_copy){memory, buffered, memory_stride, file_stride, size,
                                                 count, .own_from = true});
    else
        t->file->kernel->copy(&(struct nct_copy){buffered, memory, file_stride, memory_stride, size,
                                                 count, .own_to = true});
}

/* Copies the window's data, up to its first byte at or past `end`. Returns the bytes copied. */
static int64_t copy_data(struct nct_transfer *t, const struct nct_window *window, int64_t end)
{
    const struct nct_run *piece = &t->in_file.run;
    int64_t started = nct_stats_start(t->stats), wanted = window->data;

    while (wanted > 0 && piece->offset < end) {
        int64_t room = end - piece->offset;
        int64_t size = nct_min(nct_min(piece->size, t->in_memory.run.size), nct_min(wanted, room));
        int64_t count = count_blocks(t, size, wanted, room);

        copy_blocks(t, t->file->buffer + (piece->offset - window->offset), size, count);
        skip(&t->in_file, size, count);
        skip(&t->in_memory, size, count);
        wanted -= size * count;
    }
    nct_stats_stop(t->stats, NCT_COPY_NANOSECONDS, started);
    return window->data - wanted;
}

static int64_t move_buffer(struct nct_transfer *t, const struct nct_window *window,
                           nct_direction direction)
{
    struct iovec buffer = {t->file->buffer, (size_t)(window->end - window->offset)};

    return nct_descriptor_move(&t->file->descriptor, direction, &buffer, 1, window->offset,
                               t->stats);
}

static int read_window(struct nct_transfer *t, const struct nct_window *window)
{
    int64_t got = move_buffer(t, window, NCT_READ);

    if (got < 0)
        return (int)got;
    int64_t copied = copy_data(t, window, window->offset + got);
    t->moved += copied;
    /* A scan through a hole must also stop, however far off its next block is. */
    t->at_end_of_file = copied < window->data || got == 0;
    return 0;
}

/* The caller holds the window's lock, so a short read proves that the file ends there. */
static int write_window(struct nct_transfer *t, const struct nct_window *window)
{
    if (!nct_window_is_dense(window)) {
        int64_t got = move_buffer(t, window, NCT_READ);
        if (got < 0)
            return (int)got;
        memset(t->file->buffer + got, 0, (size_t)(window->end - window->offset - got));
    }
    copy_data(t, window, window->end);

    int64_t written = move_buffer(t, window, NCT_WRITE);
    if (written < 0)
        return (int)written;
    t->moved += window->data;
    return 0;
}

int nct_move_sieved(struct nct_transfer *t, const struct nct_window *window)
{
    int err = nct_file_reserve(t->file, window->end - window->offset);

    if (err != 0)
        return err;
    return t->request->direction == NCT_READ ? read_window(t, window) : write_window(t, window);
}
