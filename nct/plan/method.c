/* The methods that follow a fixed rule, and the list of all that are built in. */
#include "nct/plan/method.h"

static int64_t never(const struct nct_plan *plan, const struct nct_window *window,
                     const struct nct_gap *gap)
{
    (void)plan, (void)window, (void)gap;
    return 0;
}

static int64_t always(const struct nct_plan *plan, const struct nct_window *window,
                      const struct nct_gap *gap)
{
    (void)plan, (void)window;
    return gap->repeats;
}

static int64_t if_quicker_than_a_request(const struct nct_plan *plan,
                                         const struct nct_window *window, const struct nct_gap *gap)
{
    const struct nct_machine *machine = &plan->model->machine;
    double latency = machine->latency_network + machine->latency_fs;

    (void)window;
    if (machine->max_hole >= 0)
        return gap->hole <= machine->max_hole ? gap->repeats : 0;
    return (double)gap->hole < latency * machine->bandwidth ? gap->repeats : 0;
}

/* Reads on to the limit, or to the end of the request. A write always stops at its last piece. */
static void fill_buffer(const struct nct_plan *plan, struct nct_window *window)
{
    const struct nct_request *request = plan->request;
    int64_t start, end = window->end;

    if (request->direction == NCT_READ && plan->ahead.run.count > 0)
        nct_layout_span(request->file, request->position, request->length, &start, &end);
    end = nct_min(end, window->limit);
    if (end > window->end || window->kind == NCT_VECTORED) {
        window->end = nct_max(end, window->end);
        window->kind = NCT_SIEVED;
    }
}

static void fill_buffer_if_sieving(const struct nct_plan *plan, struct nct_window *window)
{
    if (!nct_window_is_dense(window))
        fill_buffer(plan, window);
}

static void continue_scan(const struct nct_plan *plan, struct nct_window *window)
{
    const struct nct_machine *machine = &plan->model->machine;
    int64_t unit = machine->stripe_size > 0 ? machine->stripe_size : machine->block_size;

    if (unit > plan->capacity)
        unit = 1;
    if (plan->request->direction == NCT_READ) {
        if (plan->previous_end >= 0 && plan->previous_end <= window->offset)
            window->offset = plan->previous_end;
        else
            window->offset -= window->offset % unit;
    }
    window->limit = (window->offset + plan->capacity) / unit * unit;
}

const struct nct_method nct_naive_method = {
    .name = "naive",
    .joins = never,
    .steady = true,
    .paced = true,
};

static const struct nct_method romio = {.name = "romio", .joins = always, .close = fill_buffer};

static const struct nct_method simple = {
    .name = "simple",
    .joins = if_quicker_than_a_request,
    .close = fill_buffer_if_sieving,
    .steady = true,
};

static const struct nct_method extent = {
    .name = "extent",
    .joins = if_quicker_than_a_request,
    .steady = true,
};

static const struct nct_method scanfile = {
    .name = "scanfile",
    .open = continue_scan,
    .joins = always,
    .close = fill_buffer,
};

const struct nct_method *const nct_builtin_methods[] = {
    &nct_adaptive_method, &nct_naive_method, &romio, &simple, &extent, &scanfile, NULL,
};

const struct nct_method *nct_exact_method(const struct nct_method *method, nct_direction direction)
{
    /* Only adaptive knows how to write exactly through a mapping. */
    return direction == NCT_WRITE && method->joins != never ? &nct_adaptive_method
                                                            : &nct_naive_method;
}
