/*
 * Mapped windows: where a local file is cached in huge pages, mapping one takes a single fault, and
 * then holes cost nothing. With small pages the faults cost more than reading through the holes.
 *
 * This process never touches the mapping. The kernel does the copy, so a truncated file, a full
 * disk or an I/O error ends it with a short count, not SIGBUS. Whatever goes wrong, the window then
 * takes its planned way, which repeats the step and finds the real error if there is one.
 */
#include <sys/mman.h>

#include "nct/arith.h"
#include "nct/os.h"
#include "nct/transfer.h"

enum {
    MOST_PIECES = 1024, /* IOV_MAX */
    CALLS_TO_MAP = 7,   /* with the check and the unmapping */
};

static bool is_mapped(const struct nct_mapping *mapping, int64_t offset)
{
    return mapping->bytes && offset >= mapping->offset && offset < mapping->offset + NCT_HUGE_PAGE;
}

void nct_unmap(struct nct_transfer *t)
{
    if (t->mapping.bytes)
        nct_os.munmap(t->mapping.bytes, NCT_HUGE_PAGE);
    t->mapping.bytes = NULL;
}

static bool map(struct nct_transfer *t, int64_t offset)
{
    struct nct_mapping *mapping = &t->mapping;
    int protection = t->request->direction == NCT_READ ? PROT_READ : PROT_READ | PROT_WRITE;

    nct_unmap(t);
    mapping->offset = offset - offset % NCT_HUGE_PAGE;
    if (mapping->file_size < 0)
        mapping->file_size = nct_descriptor_size(&t->file->descriptor);
    if (mapping->offset + NCT_HUGE_PAGE > mapping->file_size)
        return false;

    t->stats->count[NCT_SYSTEM_CALLS] += CALLS_TO_MAP;
    char *bytes = nct_os.mmap(NULL, NCT_HUGE_PAGE, protection, MAP_SHARED, t->file->descriptor.fd,
                              mapping->offset);
    if (bytes == MAP_FAILED)
        return false;
    mapping->bytes = bytes;
    return nct_os.is_one_cached_page(bytes, NCT_HUGE_PAGE);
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

/* Moves some of the window, or returns false and leaves the cursors as they were. */
static bool move_some(struct nct_transfer *t, struct nct_window *window)
{
    const bool reads = t->request->direction == NCT_READ;
    struct iovec pieces[MOST_PIECES];
    struct nct_cursor after;
    int count;

    if (!is_mapped(&t->mapping, window->offset) && !map(t, window->offset))
        return false;
    nct_cursor_copy(&after, &t->in_file);
    int64_t size =
        collect(&t->mapping, &after, nct_min(window->data, t->in_memory.run.size), pieces, &count);
    const struct iovec memory = {nct_transfer_memory(t), (size_t)size};
    t->stats->count[NCT_SYSTEM_CALLS]++;
    if (nct_os.copy_pieces(reads, pieces, count, &memory) != size)
        return false;

    nct_cursor_copy(&t->in_file, &after);
    nct_cursor_skip_bytes(&t->in_memory, size);
    t->stats->count[reads ? NCT_FILE_BYTES_READ : NCT_FILE_BYTES_WRITTEN] += size;
    t->moved += size;
    window->data -= size;
    window->offset = t->in_file.run.offset;
    return true;
}

void nct_move_mapped(struct nct_transfer *t, struct nct_window *window)
{
    int64_t started = nct_stats_start(t->stats);
    while (window->data > 0 && move_some(t, window))
        continue;
    if (window->data == 0) {
        t->stats->count[NCT_MAPPED_WINDOWS]++;
        t->mapping.outcome = NCT_MAPPED;
    } else {
        nct_unmap(t);
        t->mapping.outcome = NCT_MAPPING_FAILED;
    }
    nct_stats_stop(t->stats, NCT_IO_NANOSECONDS, started);
}
