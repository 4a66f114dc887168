/* Sieved windows: read a range and gather from it, or read, scatter into it and write it back. */
#include "nct/move/transfer.h"

enum {
    LARGEST_LONE = 2048,       /* past this, the copy kernel beats memcpy */
    LEAST_STREAMED = 16 << 10, /* bytes in one copy, which ends with a fence */
};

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

static void copy_blocks(struct nct_transfer *t, char *buffered, int64_t size, int64_t count,
                        bool owns_holes)
{
    char *memory = nct_transfer_memory(t);
    int64_t file_stride = stride_for(&t->in_file.run, size);
    int64_t memory_stride = stride_for(&t->in_memory.run, size);

    if (t->request->direction == NCT_READ)
        (count * size >= LEAST_STREAMED && nct_request_streams(t->request, size)
             ? nct_copy_streaming
             : t->file->kernel->copy)(&(struct nct_copy){
            memory, buffered, memory_stride, file_stride, size, count, .own_from = true});
    else
        t->file->kernel->copy(&(struct nct_copy){buffered, memory, file_stride, memory_stride, size,
                                                 count, .own_to = owns_holes});
}

/* Copies the short parts that come next, while they are whole before `end`. Returns the bytes. */
static int64_t copy_short_parts(struct nct_transfer *t, const struct nct_window *window,
                                char *buffer, int64_t end, int64_t wanted)
{
    const struct nct_short_parts parts = nct_cursor_short_parts(&t->in_file);
    const struct nct_part *part = parts.first;
    const bool reads = t->request->direction == NCT_READ;
    const int64_t origin = window->offset;
    char *memory = nct_transfer_memory(t);
    int64_t copied = 0;

    wanted = nct_min(wanted, t->in_memory.run.size);
    for (; part < parts.end && nct_is_short_part(part); part++) {
        const int64_t offset = parts.base + part->offset, size = part->size;

        if (copied + size * part->count > wanted || offset + nct_short_part_span(part) > end ||
            size > LARGEST_LONE)
            break;
        for (int64_t i = 0, count = part->count; i < count; i++, copied += size) {
            char *buffered = buffer + (offset - origin + i * part->stride);

            nct_copy_block(reads ? memory + copied : buffered, reads ? buffered : memory + copied,
                           size);
        }
    }
    nct_cursor_skip_parts(&t->in_file, part, copied);
    if (copied > 0)
        nct_cursor_skip_bytes(&t->in_memory, copied);
    return copied;
}

int64_t nct_copy_window(struct nct_transfer *t, const struct nct_window *window, char *buffer,
                        int64_t end)
{
    const struct nct_run *piece = &t->in_file.run;
    int64_t started = nct_stats_start(t->stats), wanted = window->data;

    while (wanted > 0 && piece->offset < end) {
        int64_t copied = copy_short_parts(t, window, buffer, end, wanted);
        wanted -= copied;
        if (copied > 0)
            continue;

        int64_t room = end - piece->offset;
        int64_t size = nct_min(nct_min(piece->size, t->in_memory.run.size), nct_min(wanted, room));
        int64_t count = count_blocks(t, size, wanted, room);

        copy_blocks(t, buffer + (piece->offset - window->offset), size, count,
                    window->kind == NCT_SIEVED);
        skip(&t->in_file, size, count);
        skip(&t->in_memory, size, count);
        wanted -= size * count;
    }
    nct_stats_stop(t->stats, NCT_COPY_NANOSECONDS, started);
    return window->data - wanted;
}

int64_t nct_gather(struct nct_transfer *t, const struct nct_window *window, char *buffer,
                   int64_t got)
{
    return nct_copy_window(t, window, buffer, window->offset + got);
}

void nct_scatter(struct nct_transfer *t, const struct nct_window *window, char *buffer, int64_t got)
{
    nct_assert(
        nct_window_is_dense(window) || !t->locks ||
        (t->lock.descriptor && t->lock.start <= window->offset && window->end <= t->lock.end));
    if (!nct_window_is_dense(window))
        memset(buffer + got, 0, (size_t)(window->end - window->offset - got));
    nct_copy_window(t, window, buffer, window->end);
}

bool nct_needs_reading(const struct nct_transfer *t, const struct nct_window *window)
{
    return t->request->direction == NCT_READ ||
           (!nct_window_is_dense(window) && window->offset < t->file_end);
}

/* A write holds a lock on its window, so a short read proves that the file ends there. */
void nct_note_read(struct nct_transfer *t, const struct nct_window *window, int64_t got)
{
    if (window->offset + got < window->end)
        t->file_end = nct_min(t->file_end, window->offset + got);
}

int nct_move_sieved(struct nct_transfer *t, const struct nct_window *window)
{
    const struct nct_descriptor *descriptor = &t->file->descriptor;
    int64_t size = window->end - window->offset, got = 0;
    int err = nct_file_reserve(t->file, window->skew + size);

    if (err != 0)
        return err;
    nct_assert(t->share + window->skew + size <= t->file->buffer_size);
    char *buffer = t->file->buffer + t->share + window->skew;
    if (nct_needs_reading(t, window)) {
        got = nct_descriptor_read(descriptor, buffer, size, window->offset, t->stats);
        if (got < 0)
            return (int)got;
        nct_note_read(t, window, got);
    }
    if (t->request->direction == NCT_READ) {
        int64_t copied = nct_gather(t, window, buffer, got);
        t->moved += copied;
        /* A scan through a hole must also stop, however far off its next block is. */
        t->at_end_of_file = copied < window->data || got == 0;
        return 0;
    }
    nct_scatter(t, window, buffer, got);
    err = nct_descriptor_write(descriptor, buffer, size, window->offset, t->stats);
    if (err == 0)
        t->moved += window->data;
    return err;
}
