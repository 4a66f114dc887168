/*
 * A new kind of store, whole in this file: an array in memory, with only the operations that a
 * store must have and its statistics. It passes the same tests as the real ones.
 */
#include "tests/unit/conformance.h"

static struct flat_file memory;

struct toy {
    struct nct_store store;
    struct nct_file anchor;
    bool writable;
    struct nct_stats stats[2];
};

static int64_t transfer(struct nct_store *store, const struct nct_request *request)
{
    struct toy *toy = (struct toy *)store;
    bool writes = request->direction == NCT_WRITE;
    int64_t moved = 0;

    if (writes && !toy->writable)
        return -EBADF;
    for (; moved < request->length; moved++) {
        int64_t offset = nct_layout_locate(request->file, request->position + moved);
        char *byte =
            (char *)(request->address + (uintptr_t)nct_layout_locate(request->memory, moved));

        if (!writes && offset >= memory.size)
            break;
        if (writes)
            memory.bytes[offset] = *byte;
        else
            *byte = memory.bytes[offset];
        memory.size = nct_max(memory.size, offset + 1);
    }
    toy->stats[request->direction].count[NCT_CALLS]++;
    toy->stats[request->direction].count[NCT_BYTES_ASKED] += request->length;
    toy->stats[request->direction].count[NCT_BYTES_MOVED] += moved;
    return moved;
}

static int64_t size(struct nct_store *store, int64_t wanted)
{
    (void)store, (void)wanted;
    return memory.size;
}

static int resize(struct nct_store *store, const struct nct_resize *resize)
{
    if (!((struct toy *)store)->writable)
        return -EROFS;
    if (resize->size < memory.size && !resize->may_shrink)
        return 0;
    memory.size = resize->size;
    memset(memory.bytes + memory.size, 0, (size_t)(CAPACITY - memory.size));
    return 0;
}

static int close_toy(struct nct_store *store, int err)
{
    nct_file_destroy(store->anchor);
    free(store);
    return err;
}

static void count(struct nct_store *store, nct_direction direction, struct nct_stats *sum)
{
    nct_stats_add(sum, &((struct toy *)store)->stats[direction]);
}

static struct nct_store *open_toy(bool writable)
{
    static const struct nct_store_ops ops = {
        .transfer = transfer, .size = size, .resize = resize, .close = close_toy, .count = count};
    struct toy *toy = malloc(sizeof *toy);

    *toy = (struct toy){.store = {.ops = &ops, .anchor = &toy->anchor}, .writable = writable};
    nct_file_init(&toy->anchor);
    return &toy->store;
}

static void create_toy(const struct store_kind *kind)
{
    (void)kind;
    assert_int_equal(memory.size, 0);
}

static void remove_toy(void)
{
    memset(&memory, 0, sizeof memory);
}

int main(void)
{
    static const struct store_kind toy = {
        .name = "a toy", .create = create_toy, .open = open_toy, .remove = remove_toy};

    return run_conformance_tests(&toy) != 0;
}
