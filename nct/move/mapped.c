/*
 * Mapped windows of a local file, in which holes cost no system call and are never written.
 *
 * A read is mapped only where the file is cached in huge pages. NCT copies the pieces itself, under
 * a guard; a write that gets no guard leaves them to the kernel. So a file that is cut, a full disk
 * or an I/O error only ends the copy. The rest of the window then moves as its kind says, which
 * repeats the step and finds the real error if there is one.
 *
 * A transfer has one huge page in use at a time, and a guard only while it has a mapping. A read
 * maps several pages at once, and takes them all to be cached as the first is.
 * No store counts as done until nct_finish_stores has seen that the file still reaches it.
 */
#include "nct/move/transfer.h"

#include <sys/mman.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23 /* of Linux 5.14; the kernel may be newer than the headers */
#endif

enum {
    MOST_PIECES = 1024, /* IOV_MAX */
    CALLS_TO_MAP = 7,   /* with the checks and the unmapping */
};

static bool is_mapped(const struct nct_mapping *mapping, int64_t offset)
{
    return mapping->bytes && offset >= mapping->offset && offset < mapping->offset + NCT_HUGE_PAGE;
}

void nct_unmap(struct nct_transfer *t)
{
    struct nct_mapping *mapping = &t->mapping;

    if (mapping->bytes)
        nct_os.munmap(mapping->base, (size_t)mapping->size);
    nct_guard_disarm(mapping->guard);
    mapping->bytes = NULL;
    mapping->guard = NULL;
}

/* A cut inside a page raises no signal: the stores past it just vanish. */
int nct_finish_stores(struct nct_transfer *t)
{
    int64_t end = t->mapping.stored_end;

    if (end == 0)
        return 0;
    int64_t started = nct_nanoseconds();
    nct_unmap(t);
    int64_t size = nct_descriptor_size(&t->file->descriptor);
    t->mapping.stored_end = 0;
    t->mapping.nanoseconds += nct_nanoseconds() - started;
    if (size >= 0 && size < end)
        return nct_fail(-EIO, "the file was cut to %" PRId64 " bytes while it was being written",
                        size);
    return nct_error_of(size);
}

/* A store cannot extend the file, and ftruncate could cut off what a neighbour has appended. */
static int extend_to(struct nct_transfer *t, int64_t end)
{
    struct nct_mapping *mapping = &t->mapping;
    int64_t size = nct_transfer_file_size(t);

    if (size < 0)
        return (int)size;
    if (size >= end || mapping->has_extended || t->request->direction == NCT_READ)
        return 0;
    mapping->has_extended = true;
    return nct_write_ahead(t, t->request->length - 1);
}

/* Moves on to a later page of the mapping, if it has the offset. */
static bool advance(struct nct_transfer *t, int64_t offset)
{
    struct nct_mapping *mapping = &t->mapping;
    int64_t step = offset - offset % NCT_HUGE_PAGE - mapping->offset;

    if (!mapping->bytes || step < 0 || step >= mapping->size - (mapping->bytes - mapping->base))
        return false;
    /* Or the pages behind would count as the process's memory. */
    nct_os.madvise(mapping->bytes, NCT_HUGE_PAGE, MADV_DONTNEED);
    t->stats->count[NCT_SYSTEM_CALLS]++;
    mapping->bytes += step;
    mapping->offset += step;
    return true;
}

static bool map(struct nct_transfer *t, int64_t offset)
{
    struct nct_mapping *mapping = &t->mapping;
    bool reads = t->request->direction == NCT_READ;

    nct_unmap(t);
    mapping->offset = offset - offset % NCT_HUGE_PAGE;
    int64_t pages = reads ? (t->file_size - mapping->offset) / NCT_HUGE_PAGE : 1;
    if (pages < 1)
        return false;

    t->stats->count[NCT_SYSTEM_CALLS] += CALLS_TO_MAP;
    mapping->size = nct_min(pages, NCT_PAGES_PER_READ_MAPPING) * NCT_HUGE_PAGE;
    char *bytes =
        nct_os.mmap(NULL, (size_t)mapping->size, reads ? PROT_READ : PROT_READ | PROT_WRITE,
                    MAP_SHARED, t->file->descriptor.fd, mapping->offset);
    if (bytes == MAP_FAILED)
        return false;
    mapping->bytes = mapping->base = bytes;
    if (reads && !nct_os.is_one_cached_page(bytes, NCT_HUGE_PAGE))
        return false;
    /* A fault then reads or zeroes a whole huge page if the batch fills it, and else one page. */
    if (!reads)
        nct_os.madvise(bytes, NCT_HUGE_PAGE, mapping->streams ? MADV_HUGEPAGE : MADV_RANDOM);
    mapping->guard = nct_guard_arm();
    return mapping->guard || !reads;
}

/* Lists the next pieces that lie in the mapping, up to `wanted` bytes. Returns their size. */
static int64_t collect(const struct nct_mapping *mapping, struct nct_cursor *cursor, int64_t wanted,
                       struct iovec *pieces, int *count)
{
    const struct nct_run *run = &cursor->run;
    int64_t total = 0;

    for (*count = 0; *count < MOST_PIECES && total < wanted && is_mapped(mapping, run->offset);) {
        int64_t at = run->offset - mapping->offset;
        int64_t size = nct_min(run->size, nct_min(wanted - total, NCT_HUGE_PAGE - at));
        pieces[(*count)++] = (struct iovec){mapping->bytes + at, (size_t)size};
        __builtin_prefetch(mapping->bytes + at); /* which cannot fault */
        total += size;
        nct_cursor_skip_bytes(cursor, size);
    }
    return total;
}

/* Both move some of the window, and return the bytes; or 0, and leave the cursors as they were. */
static int64_t copy_by_kernel(struct nct_transfer *t, const struct nct_window *window)
{
    struct iovec pieces[MOST_PIECES];
    struct nct_cursor after;
    int count;

    nct_cursor_copy(&after, &t->in_file);
    int64_t size =
        collect(&t->mapping, &after, nct_min(window->data, t->in_memory.run.size), pieces, &count);
    const struct iovec memory = {nct_transfer_memory(t), (size_t)size};
    t->stats->count[NCT_SYSTEM_CALLS]++;
    if (nct_os.copy_pieces(pieces, count, &memory) != size)
        return 0;
    nct_cursor_copy(&t->in_file, &after);
    nct_cursor_skip_bytes(&t->in_memory, size);
    return size;
}

struct guarded_copy {
    struct nct_transfer *transfer;
    const struct nct_window *window;
    int64_t size;
};

static void copy_pieces(void *context)
{
    struct guarded_copy *copy = context;
    const struct nct_mapping *mapping = &copy->transfer->mapping;

    copy->size = nct_copy_window(copy->transfer, copy->window,
                                 mapping->bytes + (copy->window->offset - mapping->offset),
                                 mapping->offset + NCT_HUGE_PAGE);
}

static int64_t copy_under_guard(struct nct_transfer *t, const struct nct_window *window)
{
    struct guarded_copy copy = {t, window, 0};
    struct nct_cursor in_file, in_memory;

    nct_assert(is_mapped(&t->mapping, window->offset));
    nct_cursor_copy(&in_file, &t->in_file);
    nct_cursor_copy(&in_memory, &t->in_memory);
    /* Past a cut inside a page, a read finds zeros. */
    if (nct_guard_run(t->mapping.guard, t->mapping.bytes, NCT_HUGE_PAGE, copy_pieces, &copy) &&
        (t->request->direction == NCT_WRITE ||
         nct_descriptor_size(&t->file->descriptor) >= window->end))
        return copy.size;
    nct_cursor_copy(&t->in_file, &in_file);
    nct_cursor_copy(&t->in_memory, &in_memory);
    return 0;
}

/* One call is quicker than a fault for each page. If it fails or is unknown, the stores fault. */
static void prefault(struct nct_transfer *t, const struct nct_window *window)
{
    const struct nct_mapping *mapping = &t->mapping;
    int64_t start = window->offset - mapping->offset;
    int64_t end = nct_min(window->end - mapping->offset, NCT_HUGE_PAGE);

    if (window->end - window->offset - window->data > window->pieces * NCT_PAGE)
        return;
    start -= start % getpagesize();
    t->stats->count[NCT_SYSTEM_CALLS]++;
    nct_os.madvise(mapping->bytes + start, (size_t)(end - start), MADV_POPULATE_WRITE);
}

static bool move_some(struct nct_transfer *t, struct nct_window *window)
{
    const bool reads = t->request->direction == NCT_READ;

    if (!is_mapped(&t->mapping, window->offset) && !advance(t, window->offset) &&
        !map(t, window->offset))
        return false;
    if (!reads)
        t->mapping.stored_end = window->end;
    if (!reads && t->mapping.guard)
        prefault(t, window);
    int64_t size = t->mapping.guard ? copy_under_guard(t, window) : copy_by_kernel(t, window);
    t->stats->count[reads ? NCT_FILE_BYTES_READ : NCT_FILE_BYTES_WRITTEN] += size;
    t->moved += size;
    window->data -= size;
    window->offset = t->in_file.run.offset;
    return size > 0;
}

int nct_move_mapped(struct nct_transfer *t, struct nct_window *window)
{
    int64_t *count = t->stats->count;
    int err = extend_to(t, window->end);

    if (err != 0)
        return err;
    int64_t started = nct_nanoseconds(), copied = count[NCT_COPY_NANOSECONDS];
    while (window->data > 0 && move_some(t, window))
        continue;
    t->mapping.nanoseconds += nct_nanoseconds() - started;
    if (t->stats->timed)
        nct_stats_stop(t->stats, NCT_IO_NANOSECONDS,
                       started + count[NCT_COPY_NANOSECONDS] - copied);
    if (window->data == 0) {
        count[NCT_MAPPED_WINDOWS]++;
        t->mapping.outcome = NCT_MAPPED;
        return 0;
    }
    nct_unmap(t);
    t->mapping.outcome = NCT_MAPPING_FAILED;
    return nct_finish_stores(t);
}
