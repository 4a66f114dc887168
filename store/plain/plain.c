/* The operations of a plain file. The engine checks, counts and locks its requests itself. */
#include "store/plain/plain.h"

static int64_t transfer(struct nct_store *store, const struct nct_request *request)
{
    return nct_file_transfer(store->anchor, request);
}

static int64_t size(struct nct_store *store, int64_t wanted)
{
    (void)wanted;
    return nct_descriptor_fresh_size(&store->anchor->descriptor);
}

static int resize(struct nct_store *store, const struct nct_resize *resize)
{
    struct nct_file *engine = store->anchor;

    if (resize->group->rank != 0)
        return nct_group_agree(resize->group, 0);
    if (!resize->may_shrink)
        return nct_group_agree(resize->group, nct_file_preallocate(engine, resize->size));
    engine->written |= engine->descriptor.writable;
    return nct_group_agree(resize->group, nct_descriptor_resize(&engine->descriptor, resize->size));
}

static int sync_plain(struct nct_store *store)
{
    return store->anchor->written ? nct_descriptor_sync(&store->anchor->descriptor) : 0;
}

static int close_plain(struct nct_store *store, int err)
{
    if (((struct nct_plain *)store)->owns_descriptor)
        err = nct_first_error(err, nct_descriptor_close(&store->anchor->descriptor));
    nct_file_destroy(store->anchor);
    free(store);
    return err;
}

static const struct nct_file *least_safe_file(struct nct_store *store)
{
    return store->anchor->descriptor.fd >= 0 ? store->anchor : NULL;
}

static void describe(struct nct_store *store, struct nct_description *description)
{
    const struct nct_striping *striping = &store->anchor->striping;
    struct nct_placement *placement = &description->placement;

    placement->choice = ((struct nct_plain *)store)->created_as;
    if (striping->count == 0)
        return;

    /* Of a progressive layout, the last component holds most of a large file. */
    const struct nct_component *last = &striping->components[striping->count - 1];
    description->stripe_size = last->stripe_size;
    placement->servers = nct_component_distinct_targets(last);
    if (last->targets && placement->choice.kind != &nct_varstrip_dist)
        placement->first_server = last->targets[0];
}

static void count(struct nct_store *store, nct_direction direction, struct nct_stats *sum)
{
    nct_stats_add(sum, &store->anchor->stats[direction]);
}

static const struct nct_store_ops ops = {
    .transfer = transfer,
    .size = size,
    .resize = resize,
    .close = close_plain,
    .traits = NCT_STORE_IS_FLAT,
    .sync = sync_plain,
    .least_safe_file = least_safe_file,
    .locate = nct_plain_locate,
    .describe = describe,
    .count = count,
    .show = nct_plain_show,
};

int nct_plain_open(struct nct_store **store)
{
    struct nct_plain *plain = nct_os.realloc(NULL, sizeof *plain);

    *store = (struct nct_store *)plain;
    if (!plain)
        return nct_fail(-ENOMEM, "no memory to open the file");
    *plain = (struct nct_plain){.store = {&ops, NULL, ops.traits, &plain->engine}};
    nct_file_init(&plain->engine);
    return 0;
}
