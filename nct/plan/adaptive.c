/* The adaptive method: at each choice, whatever the cost model finds cheapest. */
#include "nct/plan/method.h"

/* A window has the best size, and ends on a stripe or block boundary so the next starts on one. */
static void open_aligned(const struct nct_plan *plan, struct nct_window *window)
{
    const struct nct_machine *machine = &plan->model->machine;
    int64_t limit = window->offset + nct_min(plan->capacity, plan->model->window);
    int64_t stripe_size = machine->stripe_size;

    if (plan->striping) {
        const struct nct_component *component = nct_striping_at(plan->striping, window->offset);
        stripe_size = component->stripe_size;
        limit = nct_min(limit, component->end);
    }
    int64_t stripe_edge = stripe_size > 0 ? limit - limit % stripe_size : 0;
    int64_t block_edge = limit - limit % machine->block_size;

    if (stripe_edge > window->offset)
        limit = stripe_edge;
    else if (block_edge > window->offset)
        limit = block_edge;
    window->limit = limit;
}

/* Is the next block cheaper as a part of this window than as a request of its own? */
static int64_t if_cheaper(const struct nct_plan *plan, const struct nct_window *window,
                          const struct nct_gap *gap)
{
    const struct nct_model *model = plan->model;
    nct_direction direction = plan->request->direction;

    if (model->machine.max_hole >= 0)
        return gap->hole <= model->machine.max_hole ? gap->repeats : 0;

    double delivery = nct_copy_cost(gap->block, 1);
    if (direction == NCT_READ && delivery > nct_segment_cost(2))
        delivery = nct_segment_cost(2);
    double joined = plan->sieved_byte * ((double)gap->hole + (double)gap->block) + delivery;
    double apart = nct_piece_cost(model, direction, window->end + gap->hole, gap->block);
    return joined < apart ? gap->repeats : 0;
}

/* A few pieces may not earn back the fixed costs of a sieved write: its lock and its read. */
static void reconsider(const struct nct_plan *plan, struct nct_window *window)
{
    if (window->pieces > 1 && plan->model->machine.max_hole < 0 &&
        nct_window_cost(plan, window, NCT_DIRECT) < nct_window_cost(plan, window, window->kind))
        window->kind = NCT_DIRECT;
}

const struct nct_method nct_adaptive_method = {
    .name = "adaptive",
    .open = open_aligned,
    .joins = if_cheaper,
    .close = reconsider,
    .steady = true,
    .maps = true,
    .paced = true,
};
