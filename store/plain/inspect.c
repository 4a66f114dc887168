/* What nct-file info tells of a plain file: its striping, where the file system gives that away. */
#include "store/placement/lustre_api.h"
#include "store/plain/plain.h"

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

int nct_plain_show(struct nct_store *store, enum nct_topic topic, const struct nct_output *output)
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

int nct_plain_locate(struct nct_store *store, int64_t offset, int64_t end,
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
