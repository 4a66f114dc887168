/*
 * Methods that users register.
 *
 * A process can hold two copies of the engine: libnct, and the one inside a patched MPI. Both
 * export the two public functions here, and look names up only through them, so the dynamic linker
 * gives the whole process one registry.
 *
 * Entries are added under the mutex, and are never changed or freed, so one that has been found may
 * be read without it. Each name is in lower case, is there once, and is not that of a built-in
 * method.
 */
#include "base/text.h"
#include "nct/plan/method.h"

struct entry {
    char name[NCT_NAME_SIZE];
    nct_aggregate_fn aggregate;
    void *arg;
    struct entry *next;
};

static pthread_mutex_t registry_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct entry *registry;

static const struct nct_method *find_builtin(const char *name)
{
    const struct nct_method *const *method = nct_builtin_methods;

    while (*method && strcmp((*method)->name, name) != 0)
        method++;
    return *method;
}

static const struct entry *find_entry(const char *name)
{
    const struct entry *entry = registry;

    nct_assert(nct_is_locked(&registry_mutex));
    while (entry && strcmp(entry->name, name) != 0)
        entry = entry->next;
    return entry;
}

static int add_entry(const struct entry *wanted)
{
    if (find_builtin(wanted->name) || strcmp(wanted->name, "off") == 0 || find_entry(wanted->name))
        return -EEXIST;

    struct entry *entry = nct_os.realloc(NULL, sizeof *entry);
    if (!entry)
        return -ENOMEM;
    *entry = *wanted;
    entry->next = registry;
    registry = entry;
    return 0;
}

int nct_register_method(const char *name, nct_aggregate_fn aggregate, void *arg)
{
    struct entry wanted = {.aggregate = aggregate, .arg = arg};

    if (!aggregate || !nct_fold_name(wanted.name, name))
        return -EINVAL;
    pthread_mutex_lock(&registry_mutex);
    int err = add_entry(&wanted);
    pthread_mutex_unlock(&registry_mutex);
    return err;
}

int nct_find_registered_method(const char *name, nct_aggregate_fn *aggregate, void **arg)
{
    char key[NCT_NAME_SIZE];

    if (!aggregate || !arg || !nct_fold_name(key, name))
        return -EINVAL;
    pthread_mutex_lock(&registry_mutex);
    const struct entry *entry = find_entry(key);
    pthread_mutex_unlock(&registry_mutex);
    if (!entry)
        return -ENOENT;
    *aggregate = entry->aggregate;
    *arg = entry->arg;
    return 0;
}

static int64_t ask_user(const struct nct_plan *plan, const struct nct_window *window,
                        const struct nct_gap *gap)
{
    const struct nct_machine *machine = &plan->model->machine;
    const nct_info info = {
        .latencyFS = machine->latency_fs,
        .bandwidth = machine->bandwidth,
        .numNodes = (uint64_t)machine->io_nodes,
        .latencyNetwork = machine->latency_network,
        .stripeSize = (uint64_t)machine->stripe_size,
        .blocksize = (uint64_t)machine->block_size,
        .dsMethod = plan->method->name,
        .nodeBandwidth = machine->node_bandwidth,
        .misalignmentPenalty = machine->misalignment_penalty,
        .maxHole = machine->max_hole > 0 ? (uint64_t)machine->max_hole : 0,
    };
    const nct_hole hole = {
        .direction = plan->request->direction,
        .offset = (uint64_t)window->end,
        .size = (uint64_t)gap->hole,
        .nextSize = (uint64_t)gap->block,
        .repeats = (uint64_t)gap->repeats,
        .windowOffset = (uint64_t)window->offset,
        .windowData = (uint64_t)window->data,
        .info = &info,
    };
    uint64_t answer = plan->method->aggregate(&hole, plan->method->arg);

    return answer < hole.repeats ? (int64_t)answer : gap->repeats;
}

bool nct_method_find(const char *name, struct nct_method *method)
{
    /* The call goes through a pointer, so that no compiler binds it to this copy of the engine. */
    int (*volatile find)(const char *, nct_aggregate_fn *, void **) = nct_find_registered_method;
    struct nct_method registered = {.joins = ask_user};

    if (!nct_fold_name(registered.name, name))
        return false;
    const struct nct_method *builtin = find_builtin(registered.name);
    if (!builtin && find(registered.name, &registered.aggregate, &registered.arg) != 0)
        return false;
    *method = builtin ? *builtin : registered;
    return true;
}
