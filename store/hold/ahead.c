/* When to read ahead and how far, and the copy from the buffer. */
#include "store/hold/ahead.h"

#include "nct/move/pack.h"

enum {
    FEWEST_CALLS = 2,
    LEAST = 32 << 10,
    /* To fetch as much as this takes a network about as long as a request. */
    LONGEST_STEP = 128 << 10,
};

bool nct_ahead_serve(struct nct_ahead *ahead, const struct nct_request *request, int64_t start,
                     int64_t end)
{
    const struct nct_run *run = &ahead->run;
    struct nct_cursor in_file, in_memory;

    if (ahead->size == 0 || start < nct_max(run->offset, ahead->valid_from))
        return false;
    int64_t block = (start - run->offset) / run->stride, skip = (start - run->offset) % run->stride;
    if (block >= run->count || skip + (end - start) > run->size ||
        block * run->size + skip + (end - start) > ahead->size)
        return false;

    char *bytes = ahead->bytes + block * run->size + skip;
    nct_cursor_start(&in_file, request->file, request->position, request->length);
    nct_cursor_start(&in_memory, request->memory, 0, request->length);
    for (; in_file.run.count > 0; nct_cursor_skip_blocks(&in_file, 1))
        nct_copy_packed(&in_memory, request->address, NCT_READ,
                        bytes + (in_file.run.offset - start), in_file.run.size);
    ahead->hits++;
    return true;
}

/* A filling that has served only the call that it was made for was in vain. */
static void learn(struct nct_ahead *ahead, int64_t start)
{
    if (ahead->run.count == 0)
        return;
    bool is_used_up = ahead->size > 0 && start + LONGEST_STEP >= nct_run_end(&ahead->run) &&
                      start >= ahead->valid_from;
    ahead->wanted = is_used_up && ahead->hits > 1 ? 4 * ahead->wanted : 0;
    if (ahead->hits > 1)
        ahead->backoff.length = 0;
    else
        nct_backoff_fail(&ahead->backoff);
    ahead->run.count = ahead->size = ahead->hits = ahead->valid_from = 0;
}

static bool reserve(struct nct_ahead *ahead, int64_t size)
{
    if (size <= ahead->capacity)
        return true;
    free(ahead->bytes);
    ahead->bytes = nct_os.realloc(NULL, (size_t)size);
    ahead->capacity = ahead->bytes ? size : 0;
    return ahead->bytes != NULL;
}

bool nct_ahead_plan(struct nct_ahead *ahead, int64_t start, int64_t end, int64_t most)
{
    const struct nct_series *series = &ahead->series;
    const int64_t size = end - start, stride = series->stride;
    bool strides = series->repeats >= FEWEST_CALLS && stride > size;
    bool is_close = series->calls >= FEWEST_CALLS && stride >= 0 &&
                    llabs(start - series->first) <= series->calls * LONGEST_STEP;

    /* A read that is no part of the series leaves the buffer to those that are. */
    if (!strides && !is_close)
        return false;
    learn(ahead, start);
    ahead->wanted = nct_min(nct_max(nct_max(ahead->wanted, LEAST), 8 * size), most);
    int64_t room = NCT_MAX_OFFSET - start;
    int64_t count = strides ? nct_min(ahead->wanted / size, room / stride) : 1;
    int64_t bytes = strides ? count * size : nct_min(ahead->wanted, room);

    /* Each block far from the next is a request, so few are risked at first. */
    if (strides && stride - size > LONGEST_STEP)
        count = nct_min(count, 4 * series->repeats);
    if (bytes < 2 * size || nct_backoff_skips(&ahead->backoff) || !reserve(ahead, bytes))
        return false;
    ahead->run = strides ? (struct nct_run){start, size, stride, count}
                         : (struct nct_run){start, bytes, bytes, 1};
    return true;
}

/* A program that updates each record as it goes keeps what lies ahead of it. */
void nct_ahead_note_write(struct nct_ahead *ahead, int64_t start, int64_t end)
{
    if (ahead->size > 0 && start < nct_run_end(&ahead->run))
        ahead->valid_from = nct_max(ahead->valid_from, end);
}
