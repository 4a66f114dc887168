/* The components ascend and the last has no end, so every offset lies in exactly one of them. */
#include "nct/plan/striping.h"

void nct_striping_free(struct nct_striping *striping)
{
    for (int i = 0; i < striping->count; i++)
        free(striping->components[i].targets);
    free(striping->components);
    *striping = (struct nct_striping){0};
}

const struct nct_component *nct_striping_at(const struct nct_striping *striping, int64_t offset)
{
    const struct nct_component *component = striping->components;

    nct_assert(striping->count > 0 && offset < component[striping->count - 1].end);
    while (component->end <= offset)
        component++;
    return component;
}

int nct_component_distinct_targets(const struct nct_component *component)
{
    int distinct = 0;

    if (!component->targets)
        return component->stripe_count;
    for (int i = 0; i < component->stripe_count; i++) {
        int first = 0;
        while (component->targets[first] != component->targets[i])
            first++;
        distinct += first == i;
    }
    return distinct;
}

int nct_striping_target(const struct nct_striping *striping, int64_t offset)
{
    const struct nct_component *component = nct_striping_at(striping, offset);
    int stripe = (int)(offset / component->stripe_size % component->stripe_count);

    return component->targets ? component->targets[stripe] : -1 - stripe;
}
