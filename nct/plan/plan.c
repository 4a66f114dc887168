/*
 * A window opens at the cursor, grows for as long as the method joins the next hole, and then gets
 * the kind that suits it.
 *
 * Invariants:
 * - Windows take the request's data bytes in order, each byte once. `ahead` stands at the first
 *   byte that no window has taken.
 * - A window that is not direct fits in `capacity` bytes of buffer, together with its skew.
 * - A hole wider than `widest_hole`, or one that the method refused, is never rewritten. A window
 *   takes it in only to be mapped, and is then direct.
 */
#include "nct/plan/plan.h"

#include <float.h>

enum {
    CACHE_LINE = 64,
    /* Bounds how long one direct window holds its lock. */
    MOST_DIRECT_PIECES = 1024,
    /* Smaller blocks in memory are cheaper to copy than to hand to the kernel one by one. */
    SMALL_MEMORY_BLOCK = 512,
    /* A store dirties all of a large folio, so wider holes would multiply what goes to the disk. */
    WIDEST_STORED_HOLE = 4 * NCT_PAGE,
    /* A system call costs little beside the copy of a larger block. */
    LARGEST_STORED_BLOCK = 64 << 10,
};

void nct_plan_use(struct nct_plan *plan, const struct nct_model *model, int64_t capacity)
{
    int64_t best_size = nct_min(capacity, model->window);

    plan->model = model;
    plan->capacity = capacity;
    plan->sieved_byte =
        nct_sieve_cost(model, plan->request->direction, 0, best_size) / (double)best_size;
}

void nct_plan_seek(struct nct_plan *plan, int64_t position)
{
    const struct nct_request *request = plan->request;

    plan->previous_end = plan->mapped_page = -1;
    nct_cursor_start(&plan->ahead, request->file, request->position + position,
                     request->length - position);
}

void nct_plan_start(struct nct_plan *plan, const struct nct_request *request,
                    const struct nct_method *method, const struct nct_model *model,
                    int64_t capacity)
{
    const struct nct_summary *memory = &request->memory->summary;

    plan->request = request;
    plan->method = method;
    plan->striping = NULL;
    plan->memory_block = memory->blocks > 1 ? memory->size / memory->blocks : NCT_MAX_OFFSET;
    plan->boundary = NCT_MAX_OFFSET + 1;
    plan->widest_hole = INT64_MAX;
    plan->most_pieces = MOST_DIRECT_PIECES;
    plan->scatters = true;
    plan->maps = plan->has_neighbours = false;
    plan->store_price = 1;
    nct_plan_use(plan, model, capacity);
    nct_plan_seek(plan, 0);
}

/* Whether a piece of this size, with no holes, should still pass through the buffer. */
static bool needs_staging(const struct nct_plan *plan, int64_t size)
{
    return plan->memory_block < (plan->scatters ? SMALL_MEMORY_BLOCK : plan->capacity) &&
           nct_min(size, plan->capacity) > 4 * plan->memory_block;
}

/* A boundary is a power of two. */
static int64_t to_boundary(const struct nct_plan *plan, int64_t offset)
{
    return plan->boundary - (offset & (plan->boundary - 1));
}

/* Adds the first `size` bytes of each of the next `count` blocks. */
static void add(struct nct_plan *plan, struct nct_window *window, int64_t count, int64_t size)
{
    const struct nct_run *run = &plan->ahead.run;

    window->overlaps |= run->offset < window->end || (count > 1 && run->stride < size);
    window->pieces += count - (window->pieces > 0 && run->offset == window->end);
    window->data += count * size;
    window->end = nct_max(window->end, run->offset + (count - 1) * run->stride + size);
    if (size < run->size)
        nct_cursor_skip_bytes(&plan->ahead, size);
    else
        nct_cursor_skip_blocks(&plan->ahead, count);
}

/* Adds up to `wanted` blocks of the next run. Returns false if the window is full. */
static bool take(struct nct_plan *plan, struct nct_window *window, int64_t wanted)
{
    const struct nct_run *run = &plan->ahead.run;
    int64_t room = window->limit - run->offset;

    if (room <= 0)
        return false;
    if (run->size > room) {
        bool alone = nct_window_is_dense(window) && run->offset == window->end;
        if (alone && !needs_staging(plan, window->data + room))
            /* It needs no buffer, so the limit does not hold. */
            add(plan, window, 1, nct_min(run->size, to_boundary(plan, run->offset)));
        else
            add(plan, window, 1, room);
        return false;
    }
    if (wanted > 1 && (wanted - 1) * run->stride > room - run->size)
        wanted = (room - run->size) / run->stride + 1;
    add(plan, window, wanted, run->size);
    return true;
}

static struct nct_gap next_gap(const struct nct_run *run, const struct nct_window *window)
{
    int64_t hole = run->offset - window->end;
    bool regular = run->stride >= 0 && hole == run->stride - run->size;

    return (struct nct_gap){nct_max(hole, 0), run->size, regular ? run->count : 1};
}

/* Adds the short parts that come next, while their blocks and holes are no larger than `largest`.
 */
static void add_smaller_blocks(struct nct_plan *plan, struct nct_window *window,
                               const struct nct_gap *largest)
{
    const struct nct_short_parts parts = nct_cursor_short_parts(&plan->ahead);
    const struct nct_part *part = parts.first;
    int64_t end = window->end, data = 0, pieces = 0;

    for (; part < parts.end && nct_is_short_part(part); part++) {
        int64_t offset = parts.base + part->offset, span = nct_short_part_span(part);
        int64_t bytes = part->size * part->count;

        if (offset < end || offset - end > largest->hole || part->size > largest->block ||
            span - bytes > (part->count - 1) * largest->hole || offset + span > window->limit ||
            data + bytes > parts.left)
            break;
        pieces += part->count - (offset == end);
        data += bytes;
        end = offset + span;
    }
    window->pieces += pieces;
    window->data += data;
    window->end = end;
    nct_cursor_skip_parts(&plan->ahead, part, data);
}

/* Whether a mapping suits a write of `data` bytes in `pieces` blocks that skips `holes` holes. */
static bool may_store(const struct nct_plan *plan, int64_t data, int64_t pieces, int64_t skipped,
                      int64_t holes)
{
    /* A fault would read from the disk the very pages that a write replaces. */
    if (plan->model->medium == NCT_DISK && (data | skipped) % NCT_PAGE == 0)
        return false;
    return plan->maps && plan->request->direction == NCT_WRITE &&
           data / pieces <= LARGEST_STORED_BLOCK && skipped / holes <= WIDEST_STORED_HOLE;
}

/* Whether the next block is cheaper to store into a mapping than as a request of its own. */
static bool is_cheaper_stored(const struct nct_plan *plan, int64_t offset,
                              const struct nct_gap *gap)
{
    return may_store(plan, gap->block, 1, gap->hole, 1) &&
           plan->store_price * nct_store_cost(plan->model, gap->hole + gap->block, gap->block, 1) <
               nct_piece_cost(plan->model, NCT_WRITE, offset, gap->block);
}

/* Returns false if the method refused a hole, and true if the window ended for another reason. */
static bool grow(struct nct_plan *plan, struct nct_window *window)
{
    const struct nct_run *run = &plan->ahead.run;
    struct nct_gap largest = {0}; /* that were joined; a built-in method would join less, too */

    for (int64_t wanted = 1; take(plan, window, wanted);) {
        if (largest.block > 0)
            add_smaller_blocks(plan, window, &largest);
        if (run->count == 0 || run->offset < window->offset)
            break;
        wanted = 1;
        if (run->offset == window->end)
            continue;
        const struct nct_gap gap = next_gap(run, window);
        wanted = 0;
        if (gap.hole <= plan->widest_hole)
            wanted = nct_min(plan->method->joins(plan, window, &gap), gap.repeats);
        if (wanted <= 0) {
            if (!is_cheaper_stored(plan, run->offset, &gap))
                return false;
            wanted = gap.repeats;
            window->keeps_holes = true;
        }
        if (!plan->method->aggregate)
            largest = (struct nct_gap){.hole = nct_max(largest.hole, gap.hole),
                                       .block = nct_max(largest.block, gap.block)};
    }
    return true;
}

/*
 * A lone piece takes along the rest of its run. It leaves the last block, which may be worth
 * joining to what follows.
 */
static void add_lone_pieces(struct nct_plan *plan, struct nct_window *window)
{
    const struct nct_run *run = &plan->ahead.run;
    int64_t repeats = next_gap(run, window).repeats;

    if (repeats <= 1 || run->offset <= window->end || needs_staging(plan, run->size))
        return;
    int64_t count = nct_min(repeats, nct_min(plan->most_pieces, plan->boundary / run->size)) - 1;
    /* A run that goes on is cut before the first block that passes its last boundary. */
    int64_t room = ((run->offset + count * run->stride) & -plan->boundary) - run->offset;
    if (count < repeats - 1 && room > 0)
        count = (room - run->size + run->stride) / run->stride;
    if (count > 0)
        add(plan, window, count, run->size);
}

double nct_window_cost(const struct nct_plan *plan, const struct nct_window *window,
                       enum nct_window_kind kind)
{
    nct_direction direction = plan->request->direction;
    int64_t memory_blocks = window->data / plan->memory_block;

    if (kind == NCT_DIRECT) {
        int64_t mean_piece = window->data / window->pieces;
        double each = window->pieces > 1
                          ? nct_piece_cost(plan->model, direction, window->offset, mean_piece)
                          : nct_request_cost(plan->model, direction, window->offset, mean_piece);
        return nct_segment_cost(memory_blocks) + each * (double)window->pieces;
    }
    double io =
        nct_sieve_cost(plan->model, direction, window->offset, window->end - window->offset);
    if (kind == NCT_VECTORED)
        return io + nct_segment_cost(2 * window->pieces + memory_blocks);
    return io + nct_copy_cost(window->data, window->pieces + memory_blocks);
}

static enum nct_window_kind natural_kind(const struct nct_plan *plan,
                                         const struct nct_window *window)
{
    if (window->keeps_holes && !nct_window_is_dense(window))
        return NCT_DIRECT;
    if (window->data > 0 && nct_window_is_dense(window))
        return window->end <= window->limit && needs_staging(plan, window->data) ? NCT_SIEVED
                                                                                 : NCT_DIRECT;
    if (plan->request->direction == NCT_READ && plan->scatters && window->pieces > 1 &&
        !window->overlaps &&
        nct_window_cost(plan, window, NCT_VECTORED) < nct_window_cost(plan, window, NCT_SIEVED))
        return NCT_VECTORED;
    return NCT_SIEVED;
}

static double mapped_read_cost(const struct nct_plan *plan, const struct nct_window *window)
{
    double pages = (double)(window->end - window->offset) / NCT_HUGE_PAGE;
    bool fills_window = window->limit - window->end < (window->end - window->offset) / 8;

    if (plan->model->machine.max_hole >= 0)
        return DBL_MAX;
    double windows_left = 1 + (double)plan->ahead.left / (double)window->data;
    double shared = nct_smaller(nct_larger(pages * windows_left, 1), NCT_PAGES_PER_READ_MAPPING);
    /* A full window will share its page with the next. */
    if (pages < 1 && !fills_window && plan->mapped_page != window->offset / NCT_HUGE_PAGE)
        pages = 1;
    int64_t blocks = window->pieces + window->data / plan->memory_block;
    /* To bypass the cache gains only where a read is dense enough to be limited by the memory. */
    bool gains = nct_request_streams(plan->request, window->data / blocks) &&
                 (double)window->data >= (window->pieces > 1 ? pages / 2 : 1) * NCT_HUGE_PAGE;
    return nct_mapped_read_cost(plan->model, pages, shared, window->end - window->offset,
                                window->data, blocks, gains);
}

/* The kernel lets one pwrite into a file at a time, but processes fill mappings side by side. */
static bool stores_whole_page(const struct nct_plan *plan, const struct nct_window *window)
{
    return plan->has_neighbours && plan->model->medium != NCT_DISK && window->data == NCT_HUGE_PAGE;
}

static double store_cost(const struct nct_plan *plan, const struct nct_window *window)
{
    int64_t span = window->end - window->offset;
    double seconds = nct_store_cost(plan->model, span, window->data,
                                    window->pieces + window->data / plan->memory_block);

    if (window->pieces == 1 ? !stores_whole_page(plan, window)
                            : !may_store(plan, window->data, window->pieces, span - window->data,
                                         window->pieces - 1))
        return DBL_MAX;
    seconds *= plan->store_price;
    if (plan->mapped_page != window->offset / NCT_HUGE_PAGE)
        seconds += nct_store_setup_cost(plan->model);
    return seconds;
}

static void consider_mapping(struct nct_plan *plan, struct nct_window *window)
{
    bool reads = plan->request->direction == NCT_READ;
    double seconds = reads ? mapped_read_cost(plan, window) : store_cost(plan, window);

    if (seconds >= window->seconds)
        return;
    window->mapped = true;
    window->seconds = seconds;
    plan->mapped_page = (window->end - 1) / NCT_HUGE_PAGE;
    if (!reads)
        window->kind = NCT_DIRECT; /* so that it needs no more of a lock than any exact write */
}

/* Memory in small blocks would pass through the buffer, which holds only part of a page. */
static bool take_whole_page(struct nct_plan *plan, struct nct_window *window)
{
    struct nct_window page = {.offset = window->offset,
                              .end = window->offset + NCT_HUGE_PAGE,
                              .limit = window->offset + NCT_HUGE_PAGE,
                              .data = NCT_HUGE_PAGE,
                              .pieces = 1};

    if (!plan->maps || plan->request->direction != NCT_WRITE || page.offset % NCT_HUGE_PAGE != 0 ||
        plan->ahead.run.size < NCT_HUGE_PAGE || !needs_staging(plan, NCT_HUGE_PAGE))
        return false;
    page.seconds = nct_window_cost(plan, &page, NCT_SIEVED);
    consider_mapping(plan, &page);
    if (!page.mapped)
        return false;
    nct_cursor_skip_bytes(&plan->ahead, NCT_HUGE_PAGE);
    plan->previous_end = page.end;
    *window = page;
    return true;
}

bool nct_plan_next(struct nct_plan *plan, struct nct_window *window)
{
    const struct nct_method *method = plan->method;
    int64_t offset = plan->ahead.run.offset;

    if (plan->ahead.run.count == 0)
        return false;
    *window = (struct nct_window){.offset = offset, .limit = offset + plan->capacity};
    if (plan->has_neighbours && take_whole_page(plan, window))
        return true;
    if (method->open)
        method->open(plan, window);
    window->limit = nct_min(window->limit, offset + to_boundary(plan, offset));
    window->end = window->offset;

    bool refused = !grow(plan, window);
    window->kind = natural_kind(plan, window);
    if (refused && method->steady && window->kind == NCT_DIRECT)
        add_lone_pieces(plan, window);
    else if (method->close)
        method->close(plan, window);
    if (window->end - window->offset <= plan->capacity - window->offset % CACHE_LINE)
        window->skew = (int)(window->offset % CACHE_LINE);
    window->seconds = nct_window_cost(plan, window, window->kind);
    if (plan->maps && !window->overlaps)
        consider_mapping(plan, window);
    nct_assert(window->kind == NCT_DIRECT ||
               window->skew + window->end - window->offset <= plan->capacity);
    plan->previous_end = window->end;
    return true;
}

int64_t nct_request_bytes_before(const struct nct_request *request, int64_t offset)
{
    int64_t low = 0, high = request->length;

    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (nct_layout_locate(request->file, request->position + middle) < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int nct_request_check(const struct nct_request *request)
{
    if (request->file->summary.low < 0)
        return nct_fail(-EINVAL, "the view reaches offset %" PRId64 ", before the file",
                        request->file->summary.low);
    if (request->direction == NCT_WRITE && request->file->summary.order != NCT_ASCENDING)
        return nct_fail(-EINVAL, "the blocks to write overlap or go backwards");
    return 0;
}
