/* Reading the layout of a file on Lustre. */
#include "store/placement/lustre_api.h"
#include "store/placement/native.h"

enum { USUAL_STRIPE_SIZE = 1 << 20, MANY_TARGETS = 32, HIGHEST_TARGET = 65535 };

/* A component that nothing has been written to has no targets yet. */
static int *read_targets(const struct nct_lustre_api *api, const struct llapi_layout *layout,
                         int count)
{
    int *targets = nct_os.realloc(NULL, (size_t)count * sizeof *targets);
    uint64_t index;

    for (int i = 0; targets && i < count; i++) {
        if (api->ost_index_get(layout, (uint64_t)i, &index) != 0 || index > HIGHEST_TARGET) {
            free(targets);
            return NULL;
        }
        targets[i] = (int)index;
    }
    return targets;
}

/* A figure may be a sentinel, or missing from a component that only reserves space. */
static struct nct_component read_component(const struct nct_lustre_api *api,
                                           const struct llapi_layout *layout, uint64_t end)
{
    struct nct_component component = {end > (uint64_t)NCT_MAX_OFFSET ? INT64_MAX : (int64_t)end,
                                      USUAL_STRIPE_SIZE, 1, NULL};
    uint64_t size, count;

    if (api->stripe_size_get(layout, &size) == 0 && size > 0 &&
        size <= (uint64_t)NCT_LUSTRE_LARGEST_STRIPE)
        component.stripe_size = (int64_t)size;
    if (api->stripe_count_get(layout, &count) != 0 || count == 0 || count == NCT_LUSTRE_DEFAULT)
        return component;
    /* Any other sentinel stands for all targets, however many there are. */
    component.stripe_count = count > NCT_LUSTRE_MOST_STRIPES ? MANY_TARGETS : (int)count;
    if (count <= NCT_LUSTRE_MOST_STRIPES)
        component.targets = read_targets(api, layout, component.stripe_count);
    return component;
}

/* A mirror starts again at offset 0. The first one stands for all. */
static bool read_components(const struct nct_lustre_api *api, struct llapi_layout *layout,
                            struct nct_striping *striping)
{
    uint64_t start, end, covered = 0;

    for (int step = NCT_LUSTRE_FIRST; api->comp_use(layout, step) == 0; step = NCT_LUSTRE_NEXT) {
        if (api->comp_extent_get(layout, &start, &end) != 0 || start < covered)
            break;
        if (end <= start)
            continue;
        struct nct_component *more =
            nct_os.realloc(striping->components, (size_t)(striping->count + 1) * sizeof *more);
        if (!more)
            return false;
        striping->components = more;
        more[striping->count++] = read_component(api, layout, end);
        covered = end;
    }
    return striping->count > 0;
}

struct nct_striping nct_lustre_striping(int fd)
{
    const struct nct_lustre_api *api = nct_lustre_api();
    struct llapi_layout *layout = api ? api->get_by_fd(fd, 0) : NULL;
    struct nct_striping striping = {0};

    if (!layout)
        return striping;
    if (read_components(api, layout, &striping))
        striping.components[striping.count - 1].end = INT64_MAX;
    else
        nct_striping_free(&striping);
    api->free(layout);
    return striping;
}
