/*
 * Cuts a request into shares, round by round, so that a request of any size takes bounded memory.
 *
 * Invariants:
 *  - A round has at most one share for each data file, and the blocks of a share ascend. A block
 *    that would go backwards starts the next round.
 *  - Between rounds, both cursors have passed exactly `done` bytes.
 */
#include "store/container/split.h"

enum { MOST_RUNS = 16384 }; /* in the shares of one round; they take under 2 MiB */

void nct_split_start(struct nct_split *split, const struct nct_distribution *distribution,
                     const struct nct_request *request, int64_t limit, struct nct_share *shares)
{
    /* Field by field: zeroing the cursors would show in a small call. */
    split->distribution = distribution;
    split->request = request;
    split->limit = limit;
    split->done = split->count = 0;
    split->shares = shares;
}

void nct_split_release(struct nct_split *split)
{
    for (struct nct_share *share = split->shares; share < split->shares + split->count; share++) {
        nct_shape_release(share->file_shape);
        nct_shape_release(share->memory_shape);
    }
    split->count = 0;
}

/* A request that lies within one strip only has to be shifted. */
static bool take_whole(struct nct_split *split)
{
    const struct nct_request *request = split->request;
    struct nct_share *share = split->shares;
    int64_t start, end;

    if (request->file->summary.order != NCT_ASCENDING)
        return false;
    nct_layout_span(request->file, request->position, request->length, &start, &end);
    const struct nct_place place = nct_distribution_locate(split->distribution, start);
    if (end - start > place.length || end > split->limit)
        return false;

    share->data_file = place.data_file;
    share->file_shape = share->memory_shape = NULL;
    share->end = place.offset + (end - start);
    share->in_file = *request->file;
    share->in_file.root.offset += place.offset - start;
    share->in_file.summary.low = place.offset;
    share->in_file.summary.high = share->end;
    share->request = *request;
    share->request.file = &share->in_file;
    share->request.atomic = false;
    split->done = request->length;
    split->count = 1;
    return true;
}

int nct_split_add_share(struct nct_split *split, int data_file)
{
    struct nct_share *share = &split->shares[split->count++];

    *share = (struct nct_share){.data_file = data_file};
    int err = nct_shape_create(&share->file_shape);
    return err ? err : nct_shape_create(&share->memory_shape);
}

/* Adds `count` blocks of `size` bytes: whole blocks of the cursor's run, or a part of its first. */
static int take_blocks(struct nct_shape *shape, struct nct_cursor *cursor, int64_t offset,
                       int64_t count, int64_t size)
{
    int err = nct_shape_append_blocks(shape, offset, count, cursor->run.stride, size);

    if (size == cursor->run.size)
        nct_cursor_skip_blocks(cursor, count);
    else
        nct_cursor_skip_bytes(cursor, size);
    return err;
}

/* Adds the memory of up to `wanted` bytes. Returns how many it has added, or -errno. */
static int64_t take_memory(struct nct_split *split, struct nct_share *share, int64_t wanted,
                           int *runs)
{
    const struct nct_run *run = &split->in_memory.run;
    int64_t taken = 0;

    do {
        int64_t size = nct_min(run->size, wanted - taken);
        int64_t count = size < run->size ? 1 : nct_min(run->count, (wanted - taken) / size);
        int err = take_blocks(share->memory_shape, &split->in_memory, run->offset, count, size);
        if (err != 0)
            return err;
        taken += count * size;
    } while (++*runs < MOST_RUNS && taken < wanted);
    return taken;
}

/* Adds all of the next run that lies within the strip. */
static int take_run(struct nct_split *split, struct nct_share *share, struct nct_place place,
                    int *runs)
{
    const struct nct_run run = split->in_file.run;
    int64_t room = nct_min(place.length, split->limit - run.offset);
    int64_t size = nct_min(run.size, room), count = 1;

    if (size == run.size && run.count > 1 && run.stride >= size)
        count = nct_min(run.count, (room - size) / run.stride + 1);
    int64_t taken = take_memory(split, share, count * size, runs);
    if (taken < 0)
        return (int)taken;
    split->done += taken;

    int err = 0;
    count = taken / size;
    if (count > 0)
        err = take_blocks(share->file_shape, &split->in_file, place.offset, count, size);
    if (err == 0 && taken % size > 0)
        err = take_blocks(share->file_shape, &split->in_file, place.offset + count * run.stride, 1,
                          taken % size);
    share->end = share->file_shape->summary.high;
    return err;
}

int nct_share_finish(struct nct_share *share, const struct nct_request *whole)
{
    nct_shape_finish(share->file_shape);
    nct_shape_finish(share->memory_shape);
    share->end = share->file_shape->summary.high;
    share->request = (struct nct_request){.direction = whole->direction,
                                          .file = &share->in_file,
                                          .length = share->file_shape->summary.size,
                                          .memory = &share->in_memory,
                                          .address = whole->address};
    int err = nct_layout_repeat(&share->in_file, share->file_shape, 0, 0, 1);
    return err ? err : nct_layout_repeat(&share->in_memory, share->memory_shape, 0, 0, 1);
}

int nct_split_next(struct nct_split *split)
{
    const struct nct_request *request = split->request;
    const struct nct_run *run = &split->in_file.run;
    struct nct_share *shares[NCT_MOST_DATA_FILES];
    int err = 0;

    if (split->done == request->length || (split->done == 0 && take_whole(split)))
        return split->count;
    nct_assert(split->count == 0 && split->done < request->length);
    if (split->done == 0) {
        nct_cursor_start(&split->in_file, request->file, request->position, request->length);
        nct_cursor_start(&split->in_memory, request->memory, 0, request->length);
    }
    for (int i = 0; i < split->distribution->data_files; i++)
        shares[i] = NULL;
    for (int runs = 0;
         err == 0 && runs < MOST_RUNS && run->count > 0 && run->offset < split->limit;) {
        const struct nct_place place = nct_distribution_locate(split->distribution, run->offset);
        struct nct_share **share = &shares[place.data_file];
        if (!*share) {
            *share = &split->shares[split->count];
            err = nct_split_add_share(split, place.data_file);
        } else if (place.offset < (*share)->end) {
            break;
        }
        if (err == 0)
            err = take_run(split, *share, place, &runs);
    }
    for (int i = 0; err == 0 && i < split->count; i++)
        err = nct_share_finish(&split->shares[i], request);
    return err ? err : split->count;
}

void nct_share_fill_zeros(const struct nct_share *share, int64_t to)
{
    const struct nct_request *request = &share->request;
    struct nct_cursor cursor;

    nct_cursor_start(&cursor, request->memory, share->moved, nct_max(to - share->moved, 0));
    for (; cursor.run.count > 0; nct_cursor_skip_blocks(&cursor, 1))
        memset((char *)(request->address + (uintptr_t)cursor.run.offset), 0,
               (size_t)cursor.run.size);
}
