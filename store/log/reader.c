/*
 * Reads the log window by window. Each window takes its bytes from the records that have any, the
 * newest first, and a bit for each byte tells what it has got. So a superseded chunk is not even
 * loaded.
 *
 * Invariants:
 *  - The blocks of a window ascend, and each of its bytes is filled exactly once: by the newest
 *    record that has it, or else with zero. `missing` counts the bits that are still clear.
 *  - No prefetch outlasts the pass that has started it.
 */
#include "nct/move/pack.h"
#include "store/log/state.h"

enum { MOST_TUPLES = 1 << 15, MOST_CANDIDATES = 1 << 13, MOST_AHEAD = 512, WORD = 64 };

/* A small range may have been rewritten very often, so its first pass takes only a few records. */
enum { SMALL_WINDOW = 256 << 10, FEW_CANDIDATES = 4 };

struct window {
    struct nct_log *log;
    struct nct_block_list wanted;
    int64_t size, missing;
    char *packed; /* NULL if it only counts the live bytes */
    struct nct_usage *usage;
    const struct nct_record
        *subject; /* if set, only newer records count, and none that may be torn */
    uint64_t *filled;
    const char *source; /* NULL for zeros */

    /* Of too many records, a pass takes the newest, and leaves the rest to the next. */
    struct nct_record *candidates;
    int64_t count, most;
    uint64_t oldest; /* stamp that this pass can use */
    bool has_ceiling, has_floor;
    struct nct_record ceiling, floor;
};

static uint64_t mask_of(int64_t position, int64_t size)
{
    return (size == WORD ? UINT64_MAX : ((uint64_t)1 << size) - 1) << position % WORD;
}

static bool is_missing(void *context, int64_t position, int64_t unused, int64_t size)
{
    const struct window *window = context;

    (void)unused;
    for (int64_t end = position + size, step; position < end; position += step) {
        step = nct_min(WORD - position % WORD, end - position);
        if (mask_of(position, step) & ~window->filled[position / WORD])
            return true;
    }
    return false;
}

static void put(struct window *window, int64_t position, int64_t from, int64_t size)
{
    window->missing -= size;
    nct_assert(window->missing >= 0);
    if (window->packed && window->source)
        memcpy(window->packed + position, window->source + from, (size_t)size);
    else if (window->packed)
        memset(window->packed + position, 0, (size_t)size);
}

static bool fill(void *context, int64_t position, int64_t from, int64_t size)
{
    struct window *window = context;
    int64_t run = position, end = position + size, shift = from - position;

    for (int64_t step; position < end; position += step) {
        step = nct_min(WORD - position % WORD, end - position);
        uint64_t *word = &window->filled[position / WORD], mask = mask_of(position, step);
        uint64_t fresh = mask & ~*word;

        *word |= mask;
        if (fresh == mask)
            continue;
        if (run < position)
            put(window, run, run + shift, position - run);
        run = position + step;
        while (fresh) {
            int first = __builtin_ctzll(fresh), length = __builtin_ctzll(~(fresh >> first));
            int64_t at = position / WORD * WORD + first;
            put(window, at, at + shift, length);
            fresh &= ~mask_of(first, length);
        }
    }
    if (run < end)
        put(window, run, run + shift, end - run);
    return false;
}

static bool meet_envelope(struct window *window, const struct nct_record *record, int filter,
                          nct_common_fn *visit)
{
    const struct nct_blocks envelope = nct_record_envelope(record, filter);

    return nct_blocks_intersect(window->wanted, (struct nct_block_list){&envelope, 1},
                                record->range, visit, window);
}

static bool is_needed(struct window *window, const struct nct_record *record)
{
    return meet_envelope(window, record, 0, is_missing) &&
           (record->filters[1].period == 0 || meet_envelope(window, record, 1, is_missing));
}

static bool wants(void *context, struct nct_range range)
{
    struct window *window = context;
    const int64_t size = range.end - range.start;
    const struct nct_blocks all = {range.start, size, size, 1, 0};

    if (size <= 0 || nct_blocks_next_byte(window->wanted, range.start) >= range.end)
        return false;
    return !window->has_ceiling || window->size > SMALL_WINDOW ||
           nct_blocks_intersect(window->wanted, (struct nct_block_list){&all, 1}, range, is_missing,
                                window);
}

static int consider(void *context, const struct nct_record *record)
{
    struct window *window = context;
    struct nct_buffer *candidates = &window->log->candidates;

    if ((window->has_ceiling && nct_record_newest_first(record, &window->ceiling) <= 0) ||
        (window->has_floor && nct_record_newest_first(record, &window->floor) > 0) ||
        (window->subject && !nct_record_may_supersede(record, window->subject)) ||
        !is_needed(window, record))
        return 0;
    int err = nct_buffer_grow(candidates, window->count + 1, sizeof *record);
    if (err != 0)
        return err;
    window->candidates = candidates->bytes;
    window->candidates[window->count++] = *record;
    if (window->count == 2 * window->most) {
        qsort(window->candidates, (size_t)window->count, sizeof *record, nct_record_newest_first);
        window->count = window->most;
        window->floor = window->candidates[window->most - 1];
        window->oldest = window->floor.stamp;
        window->has_floor = true;
    }
    return 0;
}

/* Has later chunks loaded, as far as it is sure that they will be needed. Returns how far. */
static int64_t look_ahead(struct window *window, int64_t current, int64_t next)
{
    const struct nct_record *records = window->candidates;

    for (; next < nct_min(window->count, current + MOST_AHEAD); next++) {
        const struct nct_record *record = &records[next];
        if (!nct_record_has_data(record) || record->chunk.checksum == record[-1].chunk.checksum ||
            !is_needed(window, record))
            continue;
        for (const struct nct_record *newer = &records[current]; newer < record; newer++) {
            if (nct_ranges_overlap(newer->range, record->range) &&
                nct_records_may_overlap(newer, record))
                return next;
        }
        if (!nct_cache_prefetch(window->log, &record->chunk))
            break;
    }
    return next;
}

static int apply(struct window *window, const struct nct_record *record)
{
    struct nct_record_contents contents;
    int64_t missing = window->missing;

    window->source = NULL;
    if (record->kind == NCT_CUT ||
        (!window->packed && record->kind == NCT_DENSE && !record->may_be_torn)) {
        meet_envelope(window, record, 0, fill);
    } else {
        int err = nct_cache_get(window->log, record, &contents);
        if (err != 0)
            return err == -NCT_ETORN ? 0 : err;
        window->source = contents.data;
        nct_blocks_intersect(window->wanted, contents.tuples, record->range, fill, window);
    }
    if (window->usage && record->kind != NCT_CUT) {
        window->usage->live += missing - window->missing;
        window->usage->live_stored +=
            (double)(missing - window->missing) * record->chunk.stored / record->chunk.data;
    }
    return 0;
}

static int run_pass(struct window *window)
{
    window->count = 0;
    window->has_floor = false;
    window->most =
        window->has_ceiling || window->size > SMALL_WINDOW ? MOST_CANDIDATES : FEW_CANDIDATES;
    window->oldest = window->subject ? window->subject->stamp : 0;
    int err = nct_catalog_search(&window->log->catalog,
                                 &(struct nct_search){wants, consider, window, &window->oldest});

    if (window->count > 1)
        qsort(window->candidates, (size_t)window->count, sizeof *window->candidates,
              nct_record_newest_first);
    for (int64_t i = 0, ahead = 1; err == 0 && window->missing > 0 && i < window->count; i++) {
        if (!is_needed(window, &window->candidates[i]))
            continue;
        if (window->packed)
            ahead = look_ahead(window, i, nct_max(ahead, i + 1));
        err = apply(window, &window->candidates[i]);
    }
    nct_cache_drain(window->log);
    window->has_ceiling = true;
    window->ceiling = window->floor;
    return err;
}

static int serve(struct window *window)
{
    struct nct_buffer *filled = &window->log->filled;
    int64_t bytes = nct_divide_up(window->size, WORD) * (int64_t)sizeof *window->filled;
    int err = nct_buffer_reserve(filled, bytes);

    if (err != 0)
        return err;
    window->filled = memset(filled->bytes, 0, (size_t)bytes);
    window->missing = window->size;
    do
        err = run_pass(window);
    while (err == 0 && window->has_floor && window->missing > 0);
    window->source = NULL;
    if (err == 0 && window->missing > 0 && window->packed)
        fill(window, 0, 0, window->size);
    return err;
}

/* Takes blocks as long as they ascend, and lie before the end of the file. */
static int gather_tuples(struct window *window, struct nct_cursor *in_file, int64_t most,
                         int64_t file_size)
{
    struct nct_buffer *buffer = &window->log->tuples;
    int64_t count = 0, end = 0;

    while (in_file->run.count > 0 && in_file->run.offset >= end &&
           in_file->run.offset < file_size && window->size < most && count < MOST_TUPLES) {
        int err = nct_buffer_grow(buffer, count + 1, sizeof(struct nct_blocks));
        if (err != 0)
            return err;
        struct nct_blocks *tuples = buffer->bytes;
        struct nct_blocks taken = nct_blocks_take(in_file, most - window->size, file_size);
        taken.position = window->size;
        window->size += taken.size * taken.count;
        end = nct_blocks_end(&taken);
        if (count == 0 || !nct_blocks_absorb(&tuples[count - 1], &taken))
            tuples[count++] = taken;
    }
    window->wanted = (struct nct_block_list){buffer->bytes, count};
    return 0;
}

/* Large windows keep a chunk whose blocks lie far apart from being loaded for each. */
int64_t nct_reader_read(struct nct_log *log, const struct nct_request *request, int64_t size)
{
    struct nct_buffer *staging = &log->staging;
    struct nct_cursor in_file, in_memory;
    int64_t done = 0;

    nct_cursor_start(&in_file, request->file, request->position, request->length);
    nct_cursor_start(&in_memory, request->memory, 0, request->length);
    const struct nct_run first = in_memory.run;
    bool is_direct = first.size == request->length ||
                     (first.stride == first.size && first.size * first.count == request->length);
    int64_t most = is_direct ? 2 * log->budget.memory : log->budget.memory / 4;

    for (;;) {
        struct window window = {.log = log};
        int err = gather_tuples(&window, &in_file, most, size);
        if (err == 0 && !is_direct)
            err = nct_buffer_reserve(staging, window.size);
        if (err != 0 || window.size == 0)
            return err ? err : done;
        window.packed = is_direct ? (char *)(request->address + (uintptr_t)(first.offset + done))
                                  : staging->bytes;
        err = serve(&window);
        if (err != 0)
            return err;
        if (!is_direct)
            nct_copy_packed(&in_memory, request->address, NCT_READ, window.packed, window.size);
        done += window.size;
    }
}

int nct_reader_count_live(struct nct_log *log, struct nct_range range, void *usage)
{
    int64_t size = range.end - range.start;
    const struct nct_blocks whole = {range.start, size, size, 1, 0};

    return serve(&(struct window){.log = log, .wanted = {&whole, 1}, .size = size, .usage = usage});
}

/* Gives a record's blocks, which last while other chunks are loaded. */
static int copy_tuples(struct window *window, const struct nct_record *record)
{
    const int64_t size = record->range.end - record->range.start;
    const struct nct_blocks whole = {record->range.start, size, size, 1, 0};
    struct nct_record_contents contents = {NULL, {&whole, 1}};
    struct nct_buffer *buffer = &window->log->tuples;
    int err = record->kind == NCT_DENSE ? 0 : nct_cache_get(window->log, record, &contents);

    if (err == 0)
        err = nct_buffer_grow(buffer, contents.tuples.count, sizeof whole);
    if (err != 0)
        return err;
    struct nct_blocks *tuples = buffer->bytes;
    for (int64_t i = 0; i < contents.tuples.count; i++) {
        tuples[i] = contents.tuples.at[i];
        tuples[i].position = window->size;
        window->size += tuples[i].size * tuples[i].count;
    }
    window->wanted = (struct nct_block_list){tuples, contents.tuples.count};
    return 0;
}

int64_t nct_reader_mark_dead(struct nct_log *log, const struct nct_record *record)
{
    struct window window = {.log = log, .subject = record};
    int err = copy_tuples(&window, record);

    if (err == 0)
        err = serve(&window);
    return err ? err : window.missing;
}

int64_t nct_reader_find_mark(const struct nct_log *log, bool is_dead, int64_t from, int64_t end)
{
    const uint64_t *words = log->filled.bytes;

    for (; from < end; from += WORD - from % WORD) {
        uint64_t word = (is_dead ? words[from / WORD] : ~words[from / WORD]) >> from % WORD;
        if (word)
            return nct_min(from + __builtin_ctzll(word), end);
    }
    return end;
}
