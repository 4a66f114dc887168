/*
 * Uncached local data: the kernel is told all that a batch will read, and fetches it at once. That
 * is as quick as a queue of requests, needs no thread or ring, and serves writes too. Reads then
 * find their pages, so read-ahead never starts, and skipped holes stay on the disk. A batch that
 * reads most of its range is left to read-ahead instead.
 */
#include "nct/move/transfer.h"

/* The kernel cuts advice short at a device's largest request, which is at least this long. */
enum { LONGEST_ADVICE = 128 << 10, LONGEST_GAP = 2 << 20 };

/* Ranges that touch or share a page are joined. */
struct advice {
    int fd;
    nct_direction direction;
    struct nct_stats *stats;
    int64_t offset, end;
};

static void give(struct advice *advice)
{
    for (; advice->offset < advice->end; advice->offset += LONGEST_ADVICE) {
        int64_t length = nct_min(advice->end - advice->offset, LONGEST_ADVICE);
        nct_os.advise(advice->fd, advice->offset, length, POSIX_FADV_WILLNEED);
        advice->stats->count[NCT_PREFETCHES]++;
    }
}

static void want(struct advice *advice, int64_t offset, int64_t end)
{
    if (offset / NCT_PAGE > advice->end / NCT_PAGE || advice->offset >= advice->end) {
        give(advice);
        advice->offset = offset;
    }
    advice->end = end;
}

/* A write reads only the blocks that it covers in part. */
static void want_piece(struct advice *advice, int64_t offset, int64_t end)
{
    if (advice->direction == NCT_READ) {
        want(advice, offset, end);
        return;
    }
    if (offset % NCT_PAGE != 0)
        want(advice, offset, offset + 1);
    if (end % NCT_PAGE != 0)
        want(advice, end - 1, end);
}

static void want_pieces(struct advice *advice, const struct nct_request *request, int64_t position,
                        int64_t data)
{
    struct nct_cursor cursor;

    nct_cursor_start(&cursor, request->file, request->position + position, data);
    for (; cursor.run.count > 0; nct_cursor_skip_blocks(&cursor, 1))
        want_piece(advice, cursor.run.offset, cursor.run.offset + cursor.run.size);
}

void nct_prefetch(struct nct_transfer *t, const struct nct_batch *batch)
{
    struct advice advice = {
        .fd = t->file->descriptor.fd, .direction = t->request->direction, .stats = t->stats};
    int64_t position = batch->start;

    for (const struct nct_window *w = batch->windows; w < batch->windows + batch->count; w++) {
        if (nct_window_is_dense(w))
            want_piece(&advice, w->offset, w->end);
        else if (w->kind == NCT_DIRECT)
            want_pieces(&advice, t->request, position, w->data);
        else
            want(&advice, w->offset, w->end);
        position += w->data;
    }
    give(&advice);
}

/*
 * The kernel reads ahead of a sequential series itself, but waits for the disk at each step of a
 * strided one. While no disk is seen to work, the data is cached, and needs no advice.
 */
void nct_prefetch_series(struct nct_file *file, int64_t size)
{
    enum {
        FEWEST_REPEATS = 4,
        SHORTEST_LOT = 16,
        MOST_BYTES = 8 << 20,
        WIDEST_READ_HOLE = 16 << 10
    };
    struct nct_series *series = &file->series[NCT_READ];
    const int64_t stride = series->stride, hole = llabs(stride) - size;
    /* Ranks that take turns with large blocks read the whole file, which read-ahead does best. */
    const bool strides = hole >= NCT_PAGE && !(file->settings.has_neighbours &&
                                               size > WIDEST_READ_HOLE && hole % size == 0);

    if (series->repeats < FEWEST_REPEATS || !strides) {
        if (series->repeats == FEWEST_REPEATS / 2 && strides)
            series->disk_reads = nct_os.disk_reads();
        series->advised = 0;
        return;
    }
    /* The longer a series has gone on, the longer it is likely to. */
    int64_t lot = nct_min(nct_min(nct_max(series->repeats, SHORTEST_LOT), MOST_BYTES / size),
                          nct_file_depth(file));
    if (--series->advised > lot / 2 || lot < 2 || !file->settings.method.paced ||
        file->descriptor.direct)
        return;
    const int64_t first = nct_max(series->advised, 0) + 1, before = series->disk_reads;
    series->advised = first + lot - 1;
    series->disk_reads = nct_os.disk_reads();
    if (series->disk_reads == before)
        return;

    struct advice advice = {
        .fd = file->descriptor.fd, .direction = NCT_READ, .stats = &file->stats[NCT_READ]};
    int64_t offset;
    /* One request for a few pages more is quicker than two. */
    size += hole <= WIDEST_READ_HOLE ? hole : 0;
    for (int64_t i = 0; i < lot; i++) {
        int64_t step = stride > 0 ? first + i : series->advised - i;

        if (nct_multiply(step, stride, &offset) && nct_add(offset, series->offset, &offset) &&
            offset >= 0 && offset <= NCT_MAX_OFFSET)
            want(&advice, offset, offset + size);
    }
    give(&advice);
}

/* A read that starts past the page where the last one ended looks random, and stops read-ahead. */
void nct_keep_streaming(struct nct_transfer *t, const struct nct_window *window)
{
    int64_t gap = window->offset - t->stream_end;
    int64_t step = nct_min(LONGEST_ADVICE, nct_file_buffer_size(t->file, t->request->direction));

    if (gap >= NCT_PAGE && gap <= LONGEST_GAP && nct_file_reserve(t->file, step) == 0) {
        for (int64_t at = t->stream_end; at < window->offset; at += step) {
            char *scratch = t->file->buffer + t->share;
            int64_t size = nct_min(step, window->offset - at);
            if (nct_descriptor_read(&t->file->descriptor, scratch, size, at, t->stats) <= 0)
                break;
        }
    }
    t->stream_end = window->end;
}
