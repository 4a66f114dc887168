/*
 * The operations of a plain file. The engine checks, counts and locks its requests itself. All that
 * nct-file info can tell of such a file is its striping, where the file system gives that away.
 */
#include "store/plain/plain.h"
#include "store/placement/lustre_api.h"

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
    const struct nct_descriptor *descriptor = &store->anchor->descriptor;

    /* An NFS client takes others' changes during its own writes for its own. It would show its old
     * pages to the next program that reads without a lock. */
    if (store->anchor->written && descriptor->filesystem.needs_locks)
        nct_os.advise(descriptor->fd, 0, 0, POSIX_FADV_DONTNEED);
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

static int check_striping(const struct nct_file *engine)
{
    if (engine->striping.count > 0 || strcmp(engine->descriptor.filesystem.name, "lustre") != 0)
        return 0;
    return nct_lustre_api() ? nct_fail(-EIO, "Lustre does not tell its layout") : -ENOTSUP;
}

static void show_component(const struct nct_component *component, int64_t start,
                           const struct nct_output *output)
{
    char targets[NCT_LUSTRE_MOST_STRIPES * sizeof " 65535"] = " to be chosen";

    for (int stripe = 0, used = 0; component->targets && stripe < component->stripe_count; stripe++)
        used += snprintf(targets + used, sizeof targets - (size_t)used, " %d",
                         component->targets[stripe]);
    nct_print(output, "from offset %" PRId64 ": stripes of %" PRId64 " bytes on OSTs%s", start,
              component->stripe_size, targets);
}

static int show(struct nct_store *store, enum nct_topic topic, const struct nct_output *output)
{
    const struct nct_striping *striping = &store->anchor->striping;
    int err = check_striping(store->anchor);

    if (err != 0 || topic != NCT_TOPIC_LAYOUT)
        return err;
    nct_print(output, "kind: plain file");
    nct_print(output, "file system: %s", store->anchor->descriptor.filesystem.name);
    nct_print(output, "size: %" PRId64, output->size);
    for (int i = 0; i < striping->count; i++)
        show_component(&striping->components[i], i ? striping->components[i - 1].end : 0, output);
    return 0;
}

static int64_t bytes_before(const struct nct_component *component, int stripe, int64_t offset)
{
    int64_t size = component->stripe_size, period = size * component->stripe_count;

    return offset / period * size + nct_min(nct_max(offset % period - stripe * size, 0), size);
}

static void locate_in_component(const struct nct_component *component, int number, int64_t start,
                                int64_t end, const struct nct_output *output)
{
    char target[32] = "an OST to be chosen";

    for (int stripe = 0; stripe < component->stripe_count; stripe++) {
        int64_t size =
            bytes_before(component, stripe, end) - bytes_before(component, stripe, start);

        if (component->targets)
            snprintf(target, sizeof target, "OST %d", component->targets[stripe]);
        if (size > 0)
            nct_print(output, "%s: %" PRId64 " bytes, in stripe %d of component %d", target, size,
                      stripe, number);
    }
}

static int locate(struct nct_store *store, int64_t offset, int64_t end,
                  const struct nct_output *output)
{
    const struct nct_striping *striping = &store->anchor->striping;
    const char *filesystem = store->anchor->descriptor.filesystem.name;
    int err = check_striping(store->anchor);

    if (err != 0)
        return err;
    if (striping->count == 0)
        return nct_fail(-ENOTSUP, "a plain file on %s does not tell which server holds a range%s",
                        filesystem, strcmp(filesystem, "orangefs") ? "" : "; try pvfs2-viewdist");
    while (offset < end) {
        const struct nct_component *component = nct_striping_at(striping, offset);

        locate_in_component(component, (int)(component - striping->components), offset,
                            nct_min(end, component->end), output);
        offset = component->end;
    }
    return 0;
}

static const struct nct_store_ops ops = {
    .transfer = transfer,
    .size = size,
    .resize = resize,
    .close = close_plain,
    .traits = NCT_STORE_IS_FLAT,
    .sync = sync_plain,
    .least_safe_file = least_safe_file,
    .locate = locate,
    .describe = describe,
    .count = count,
    .show = show,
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
