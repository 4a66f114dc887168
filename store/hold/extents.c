/* Adding writes to the arena, and the sweep that makes one ascending request of them. */
#include "store/hold/extents.h"

#include "nct/move/pack.h"

#include <sys/mman.h>

/* The latest extent comes first. */
static struct nct_extent *extents_of(const struct nct_extent_list *extents)
{
    return (struct nct_extent *)(extents->arena + extents->capacity) - extents->count;
}

int nct_extents_resize(struct nct_extent_list *extents, int64_t capacity)
{
    nct_assert(extents->count == 0 && capacity % (int64_t) _Alignof(struct nct_extent) == 0);
    free(extents->arena);
    *extents = (struct nct_extent_list){0};
    if (capacity == 0)
        return 0;
    extents->arena = nct_os.realloc(NULL, (size_t)capacity);
    if (!extents->arena)
        return nct_fail(-ENOMEM, "no memory for nct_hold_size");
    extents->capacity = capacity;

    /* To fault small pages in takes longer than to fill them. A few writes still take only those.
     */
    int64_t skipped = NCT_HUGE_PAGE / 8;
    skipped += (int64_t)(-(uintptr_t)(extents->arena + skipped) % NCT_HUGE_PAGE);
    if (capacity - skipped >= 2 * NCT_HUGE_PAGE)
        (void)madvise(extents->arena + skipped,
                      (size_t)((capacity - skipped) / NCT_HUGE_PAGE - 1) * NCT_HUGE_PAGE,
                      MADV_HUGEPAGE);
    return 0;
}

int64_t nct_extents_room_for(const struct nct_request *request)
{
    struct nct_cursor cursor;
    int64_t blocks = 0;

    if (nct_is_lone_block(&request->file->root))
        return request->length + NCT_EXTENT_COST;
    nct_cursor_start(&cursor, request->file, request->position, request->length);
    for (; cursor.run.count > 0; nct_cursor_next_run(&cursor))
        blocks += cursor.run.count;
    return request->length + blocks * NCT_EXTENT_COST;
}

static void add_block(struct nct_extent_list *extents, int64_t offset, int64_t size)
{
    struct nct_extent *latest = extents_of(extents);

    if (extents->count == 0)
        extents->start = extents->end = offset;
    extents->is_unordered |= offset < extents->end;
    extents->start = nct_min(extents->start, offset);
    extents->end = nct_max(extents->end, offset + size);
    if (extents->count > 0 && latest->offset + latest->size == offset &&
        latest->at + latest->size == extents->data_size) {
        latest->size += size;
    } else {
        latest[-1] = (struct nct_extent){offset, size, extents->data_size};
        extents->count++;
    }
    extents->data_size += size;
    nct_assert(nct_extents_used(extents) <= extents->capacity);
}

void nct_extents_add(struct nct_extent_list *extents, const struct nct_request *request)
{
    char *data = extents->arena + extents->data_size;
    struct nct_cursor cursor;

    if (nct_request_is_contiguous(request)) {
        memcpy(data, nct_request_bytes(request), (size_t)request->length);
        add_block(extents, request->file->root.offset + request->position, request->length);
        return;
    }
    nct_cursor_start(&cursor, request->memory, 0, request->length);
    nct_copy_packed(&cursor, request->address, NCT_WRITE, data, request->length);
    nct_cursor_start(&cursor, request->file, request->position, request->length);
    for (; cursor.run.count > 0; nct_cursor_skip_blocks(&cursor, 1))
        add_block(extents, cursor.run.offset, cursor.run.size);
}

void nct_extents_clear(struct nct_extent_list *extents)
{
    *extents = (struct nct_extent_list){.arena = extents->arena, .capacity = extents->capacity};
}

static int by_falling_offset(const void *first, const void *second)
{
    const struct nct_extent *a = first, *b = second;

    return (a->offset < b->offset) - (a->offset > b->offset);
}

/* The extents that have started, with the latest write on top. */
struct heap {
    const struct nct_extent **items;
    int64_t count;
};

static void push(struct heap *heap, const struct nct_extent *extent)
{
    int64_t i = heap->count++;

    for (; i > 0 && heap->items[(i - 1) / 2]->at < extent->at; i = (i - 1) / 2)
        heap->items[i] = heap->items[(i - 1) / 2];
    heap->items[i] = extent;
}

static void pop(struct heap *heap)
{
    const struct nct_extent *last = heap->items[--heap->count];
    int64_t i = 0;

    for (int64_t child; (child = 2 * i + 1) < heap->count; i = child) {
        child += child + 1 < heap->count && heap->items[child + 1]->at > heap->items[child]->at;
        if (heap->items[child]->at < last->at)
            break;
        heap->items[i] = heap->items[child];
    }
    heap->items[i] = last;
}

static int append(struct nct_held_request *held, const struct nct_extent *extent, int64_t offset,
                  int64_t end)
{
    int err = nct_shape_append_blocks(held->file_shape, offset, 1, 0, end - offset);

    return err ? err
               : nct_shape_append_blocks(held->memory_shape, extent->at + (offset - extent->offset),
                                         1, 0, end - offset);
}

/* The heap borrows the room that each extent has paid for, after the data. */
static int sweep(const struct nct_extent_list *extents, struct nct_held_request *held)
{
    const struct nct_extent *sorted = extents_of(extents);
    const int64_t word = sizeof(void *);
    struct heap heap = {(void *)(extents->arena + nct_divide_up(extents->data_size, word) * word),
                        0};
    int64_t offset = 0, left = extents->count;
    int err = 0;

    while (err == 0 && (left > 0 || heap.count > 0)) {
        if (heap.count == 0)
            offset = sorted[left - 1].offset;
        while (left > 0 && sorted[left - 1].offset <= offset)
            push(&heap, &sorted[--left]);
        const struct nct_extent *top = heap.items[0];
        int64_t end = nct_min(top->offset + top->size, left ? sorted[left - 1].offset : INT64_MAX);

        if (end > offset)
            err = append(held, top, offset, end);
        offset = nct_max(offset, end);
        if (offset >= top->offset + top->size)
            pop(&heap);
    }
    return err;
}

int nct_extents_request(struct nct_extent_list *extents, struct nct_held_request *held)
{
    *held = (struct nct_held_request){.request = {.direction = NCT_WRITE, .is_collective = true}};
    if (extents->count == 0)
        return 0;
    if (extents->is_unordered)
        qsort(extents_of(extents), (size_t)extents->count, sizeof(struct nct_extent),
              by_falling_offset);

    int err = nct_shape_create(&held->file_shape);
    if (err == 0)
        err = nct_shape_create(&held->memory_shape);
    if (err == 0)
        err = sweep(extents, held);
    if (err != 0)
        return err;
    nct_shape_finish(held->file_shape);
    nct_shape_finish(held->memory_shape);
    err = nct_first_error(nct_layout_repeat(&held->in_file, held->file_shape, 0, 0, 1),
                          nct_layout_repeat(&held->in_memory, held->memory_shape, 0, 0, 1));
    held->request.file = &held->in_file;
    held->request.memory = &held->in_memory;
    held->request.address = (uintptr_t)extents->arena;
    held->request.length = err ? 0 : held->in_file.summary.size;
    return err;
}

void nct_held_request_free(struct nct_held_request *held)
{
    nct_shape_release(held->file_shape);
    nct_shape_release(held->memory_shape);
    held->file_shape = held->memory_shape = NULL;
}
