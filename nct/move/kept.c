/*
 * A mapping that lasts from call to call, so that a small call costs a copy and no system call.
 *
 * The file may be cut at any time. A copy past the cut's page raises SIGBUS, which the guard turns
 * into a refusal. One inside that page does not, so the page after a copy is touched: before it,
 * to leave the caller's memory past the end of the file alone, and after it, for a cut meanwhile.
 * A call that is refused goes through system calls, which meet the end of the file or the error.
 *
 * Invariants:
 * - When the mapping was made, the file had a page after each that may be used.
 * - There is a guard whenever there is a mapping.
 */
#include "nct/move/transfer.h"

#include <sys/mman.h>
#include <sys/resource.h>

enum {
    FEWEST_READS = 8,
    /* A store dirties all of a large folio, which only a series that moves on makes good use of. */
    FEWEST_WRITES = 64,
    SHORTEST_WRITTEN_RANGE = 256 << 10,
    LARGEST_BLOCK = 16 << 10, /* past this, a system call costs little beside the copy */
};

/* The longest mean step at which a mapping pays: by direction, and in small or in huge pages. */
static const int64_t longest_step[2][2] = {
    [NCT_READ] = {2 << 10, 128 << 10}, [NCT_WRITE] = {1 << 10, 16 << 10}};

static int64_t mapped_size(void)
{
    return NCT_HUGE_PAGE + getpagesize();
}

static void unmap(struct nct_kept_mapping *kept)
{
    if (kept->bytes)
        nct_os.munmap(kept->bytes, (size_t)mapped_size());
    kept->bytes = NULL;
    kept->end[NCT_READ] = kept->end[NCT_WRITE] = 0;
}

void nct_kept_release(struct nct_file *file)
{
    struct nct_kept_mapping *kept = &file->kept;

    /* Only the first store into a page has set the file's time. */
    if (kept->has_stores)
        (void)futimens(file->descriptor.fd, NULL);
    unmap(kept);
    nct_guard_dismiss(kept->guard);
    *kept = (struct nct_kept_mapping){0};
}

static bool is_long_enough(const struct nct_series *series, nct_direction direction)
{
    if (direction == NCT_READ)
        return series->calls >= FEWEST_READS;
    return series->calls >= FEWEST_WRITES &&
           llabs(series->offset - series->first) >= SHORTEST_WRITTEN_RANGE;
}

static bool is_close_enough(const struct nct_series *series, nct_direction direction, bool is_huge)
{
    return llabs(series->offset - series->first) <=
           series->calls * longest_step[direction][is_huge];
}

static bool map(struct nct_file *file, int64_t offset)
{
    struct nct_kept_mapping *kept = &file->kept;
    const struct nct_descriptor *descriptor = &file->descriptor;

    if (kept->bytes && kept->offset == offset)
        return true;
    unmap(kept);
    if (!kept->guard)
        kept->guard = nct_guard_post();
    if (!kept->guard)
        return false;
    char *bytes = nct_os.mmap(NULL, (size_t)mapped_size(),
                              descriptor->stores ? PROT_READ | PROT_WRITE : PROT_READ, MAP_SHARED,
                              descriptor->fd, offset);
    if (bytes == MAP_FAILED)
        return false;
    kept->bytes = bytes;
    kept->offset = offset;
    kept->is_huge = nct_os.is_one_cached_page(bytes, NCT_HUGE_PAGE);
    return true;
}

/* A write past it fails even inside the file, and a store would not. */
static int64_t size_limit(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur > INT64_MAX)
        return INT64_MAX;
    return (int64_t)limit.rlim_cur;
}

/* Maps the huge page of the series' latest call, and returns whether the series may use it. */
static bool follow(struct nct_file *file, nct_direction direction)
{
    const struct nct_series *series = &file->series[direction];
    struct nct_kept_mapping *kept = &file->kept;
    int64_t offset = series->offset - series->offset % NCT_HUGE_PAGE, page = getpagesize();
    int64_t size = nct_descriptor_size(&file->descriptor);
    int64_t end = nct_min(offset + NCT_HUGE_PAGE, (size - 1) / page * page);

    /* A series of writes near the end of the file is about to extend it. */
    if (end <= series->offset + (direction == NCT_WRITE ? SHORTEST_WRITTEN_RANGE : 0) ||
        !map(file, offset) || !is_close_enough(series, direction, kept->is_huge))
        return false;
    /* A system call reads ahead best, and allocates nothing for a hole of a file in memory. */
    if (direction == NCT_READ && !nct_os.is_cached(kept->bytes + (series->offset - offset)))
        return false;
    if (direction == NCT_WRITE)
        nct_os.madvise(kept->bytes, NCT_HUGE_PAGE, MADV_HUGEPAGE);
    kept->end[direction] = direction == NCT_WRITE ? nct_min(end, size_limit()) : end;
    return true;
}

/* Each huge page is judged once, so a series that has no use for a mapping pays next to nothing. */
static bool may_follow(struct nct_file *file, nct_direction direction)
{
    struct nct_series *series = &file->series[direction];
    const struct nct_descriptor *descriptor = &file->descriptor;
    int64_t page = series->offset / NCT_HUGE_PAGE + 1;

    if (page == series->judged_page || !is_long_enough(series, direction) ||
        !is_close_enough(series, direction, true))
        return false;
    series->judged_page = page;
    if (!(direction == NCT_WRITE ? descriptor->stores
                                 : descriptor->filesystem.maps && !descriptor->direct) ||
        !file->settings.method.maps || file->settings.buffer_size[direction] < 2 * NCT_HUGE_PAGE ||
        nct_backoff_skips(&series->mapping))
        return false;

    /* Reads and writes in different places would take the mapping from each other. */
    bool displaces =
        file->kept.end[!direction] > 0 && file->kept.offset / NCT_HUGE_PAGE + 1 != page;
    bool follows = follow(file, direction);
    if (follows && !displaces)
        series->mapping.length = 0;
    else
        nct_backoff_fail(&series->mapping);
    return follows;
}

struct copy {
    struct nct_file *file;
    const struct nct_request *request;
    int64_t start, end;
};

__attribute__((noinline)) static void copy_pieces(const struct copy *copy, char *mapped)
{
    const struct nct_request *request = copy->request;
    const struct nct_window window = {
        .kind = NCT_DIRECT, .offset = copy->start, .end = copy->end, .data = request->length};
    struct nct_transfer transfer;

    nct_transfer_init(&transfer, copy->file, request, &copy->file->stats[request->direction],
                      false);
    nct_transfer_seek(&transfer, 0);
    nct_copy_window(&transfer, &window, mapped, copy->end);
}

static void touch_next_page(const struct copy *copy)
{
    const struct nct_kept_mapping *kept = &copy->file->kept;
    const volatile char *bytes = kept->bytes;

    atomic_thread_fence(memory_order_acquire);
    (void)bytes[((copy->end - kept->offset - 1) | (getpagesize() - 1)) + 1];
    atomic_signal_fence(memory_order_seq_cst);
}

/* The processor's own prefetching does not follow a series from call to call. */
static void fetch_later_call(const struct copy *copy, const char *mapped)
{
    enum { LINE = 64, CALLS_AHEAD = 4, MOST_BYTES = 512 };
    const struct nct_request *request = copy->request;
    const int64_t stride = copy->file->series[request->direction].stride;
    const uintptr_t later = (uintptr_t)mapped + (uintptr_t)stride * CALLS_AHEAD;

    for (int64_t at = 0; at < nct_min(copy->end - copy->start, MOST_BYTES); at += LINE)
        __builtin_prefetch((const char *)(later + (uintptr_t)at));
    __builtin_prefetch((const char *)((later | (uintptr_t)(NCT_PAGE - 1)) + 1 + NCT_PAGE));
}

static void copy_and_check(void *context)
{
    const struct copy *copy = context;
    const struct nct_request *request = copy->request;
    const struct nct_kept_mapping *kept = &copy->file->kept;
    char *mapped = kept->bytes + (copy->start - kept->offset);
    char *memory = nct_request_bytes(request);

    fetch_later_call(copy, mapped);
    touch_next_page(copy);
    if (!nct_request_is_contiguous(request))
        copy_pieces(copy, mapped);
    else if (request->direction == NCT_READ)
        memcpy(memory, mapped, (size_t)request->length);
    else
        memcpy(mapped, memory, (size_t)request->length);
    touch_next_page(copy);
}

static bool is_within(const struct nct_kept_mapping *kept, const struct copy *copy)
{
    return copy->start >= kept->offset && copy->end <= kept->end[copy->request->direction];
}

bool nct_move_kept(struct nct_file *file, const struct nct_request *request, int64_t start,
                   int64_t end)
{
    const nct_direction direction = request->direction;
    struct nct_kept_mapping *kept = &file->kept;
    struct copy copy = {file, request, start, end};

    if (end - start >
            (nct_request_is_contiguous(request) ? LARGEST_BLOCK : NCT_LARGEST_IN_SERIES) ||
        (direction == NCT_WRITE && !is_long_enough(&file->series[direction], direction)))
        return false;
    if (!is_within(kept, &copy) && !(may_follow(file, direction) && is_within(kept, &copy)))
        return false;
    kept->has_stores |= direction == NCT_WRITE;
    if (!nct_guard_run_posted(kept->guard, kept->bytes, (size_t)mapped_size(), copy_and_check,
                              &copy)) {
        unmap(kept);
        return false;
    }
    int64_t *count = file->stats[direction].count;
    count[NCT_MAPPED_WINDOWS]++;
    count[NCT_BYTES_MOVED] += request->length;
    count[direction == NCT_READ ? NCT_FILE_BYTES_READ : NCT_FILE_BYTES_WRITTEN] += request->length;
    return true;
}
