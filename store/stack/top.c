/*
 * The top layer of every container. It does for the whole stack what the engine does for a plain
 * file: it checks a request, counts it, and locks its range in atomic mode. So the layers below get
 * only requests that are sound and not empty.
 */
#include "store/stack/layers.h"

struct top {
    struct nct_store store;
    const struct nct_container *container;
    struct nct_descriptor lock_file; /* not open until a call is atomic */
    struct nct_stats stats[2];
};

/* One lock on the logical range covers all data files, even those that others cannot reach. */
static int64_t move_atomically(struct top *top, const struct nct_request *request)
{
    struct nct_stats *stats = &top->stats[request->direction];
    struct nct_lock lock;
    int64_t start, end;
    int err = 0;

    stats->timed = top->store.anchor->settings.timed;
    nct_layout_span(request->file, request->position, request->length, &start, &end);
    if (top->lock_file.fd < 0)
        err =
            nct_descriptor_open(&top->lock_file, top->container->directory, NCT_LOCK_NAME, O_RDWR);
    if (err == 0)
        err = nct_lock_acquire(&lock, &top->lock_file, start, end, request->direction == NCT_WRITE,
                               stats);
    if (err != 0)
        return err;
    /* The flushes put this open's earlier writes before the request, and the request before the
     * next holder of the lock. */
    err = nct_store_flush(top->store.lower);
    int64_t moved = err ? err : nct_store_transfer(top->store.lower, request);
    err = moved < 0 ? (int)moved : nct_store_flush(top->store.lower);
    err = nct_first_error(err, nct_lock_release(&lock, stats));
    return err ? err : moved;
}

static int64_t transfer(struct nct_store *store, const struct nct_request *request)
{
    struct top *top = (struct top *)store;
    int64_t *count = top->stats[request->direction].count;
    int err = nct_request_check(request);

    if (err != 0)
        return err;
    if (request->direction == NCT_WRITE && !top->container->writable)
        return nct_fail(-EBADF, "the file is not open for writing");
    count[NCT_CALLS]++;
    count[NCT_BYTES_ASKED] += request->length;
    if (request->length == 0 || request->file->summary.size == 0)
        return 0;
    int64_t moved =
        request->atomic ? move_atomically(top, request) : nct_store_transfer(store->lower, request);
    nct_assert(moved <= request->length);
    count[NCT_BYTES_MOVED] += nct_max(moved, 0);
    return moved;
}

static int resize(struct nct_store *store, const struct nct_resize *resize)
{
    if (!((struct top *)store)->container->writable)
        return nct_fail(-EROFS, "the file is open for reading only");
    if (resize->size > NCT_MAX_OFFSET)
        return nct_fail(-EOVERFLOW, "the size is past 2^62 bytes");
    return nct_store_resize(store->lower, resize);
}

static int join(struct nct_store *store, const struct nct_group *group, bool may_lock)
{
    (void)may_lock;
    return group->rank == 0 ? nct_check_entries(((struct top *)store)->container) : 0;
}

static int close_top(struct nct_store *store, int err)
{
    err = store->lower->ops->close(store->lower, err);
    (void)nct_descriptor_close(&((struct top *)store)->lock_file);
    free(store);
    return err;
}

static void count(struct nct_store *store, nct_direction direction, struct nct_stats *sum)
{
    nct_stats_add(sum, &((struct top *)store)->stats[direction]);
}

static const struct nct_store_ops ops = {
    .transfer = transfer, .resize = resize, .close = close_top, .join = join, .count = count};

int nct_top_open(struct nct_store **stack)
{
    struct top *top = nct_os.realloc(NULL, sizeof *top);

    if (!top)
        return nct_fail(-ENOMEM, "no memory for a container");
    *top = (struct top){.store = nct_store_over(*stack, &ops),
                        .container = nct_container_of(*stack),
                        .lock_file.fd = -1};
    *stack = &top->store;
    return 0;
}
