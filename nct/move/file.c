/*
 * The state that outlasts a call: the buffer, the models, and what the file system allows.
 *
 * Invariants:
 * - `model`, the estimators and `widest_rewritten_hole` follow from the settings, the striping and
 *   the file system, and are set up again when one of those changes. Only another file system or
 *   access mode discards the estimates.
 * - `focus` points into `striping`, and `tuning` into `settings`, or they are NULL.
 * - The buffer holds nothing between calls. It grows only while no helper or queued request uses
 *   it, and one that is borrowed never has to.
 */
#include "nct/move/file.h"

#include "base/io/lock.h"
#include "base/io/ring.h"
#include "nct/plan/method.h"

enum { BUFFER_ALIGNMENT = 4096, SMALLEST_ALLOCATION = 16384 };

static atomic_size_t files;

void nct_file_init(struct nct_file *file)
{
    files++;
    *file = (struct nct_file){
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .descriptor = {.fd = -1, .filesystem = nct_unknown_filesystem},
        .settings.machine = nct_unknown_machine,
        .kernel = nct_copy_kernel(),
    };
}

void nct_file_drop_buffer(struct nct_file *file)
{
    if (!file->allocation)
        return;
    free(file->allocation);
    file->allocation = file->buffer = NULL;
    file->buffer_size = 0;
}

void nct_file_destroy(struct nct_file *file)
{
    nct_kept_release(file);
    nct_file_drop_buffer(file);
    nct_striping_free(&file->striping);
    pthread_mutex_destroy(&file->mutex);
    if (--files == 0)
        nct_ring_close_spares();
}

void nct_file_borrow_buffer(struct nct_file *file, void *buffer, int64_t size)
{
    nct_file_drop_buffer(file);
    file->buffer = buffer;
    file->buffer_size = size;
}

static int64_t largest_buffer(const struct nct_settings *settings)
{
    int64_t largest = 0;

    for (nct_direction direction = NCT_READ; direction <= NCT_WRITE; direction++) {
        const struct nct_tuning *ruled = settings->ruled[direction];
        largest = nct_max(nct_max(largest, settings->buffer_size[direction]),
                          nct_max(ruled[0].buffer_size, ruled[1].buffer_size));
    }
    return largest;
}

int nct_file_reserve(struct nct_file *file, int64_t size)
{
    if (size <= file->buffer_size)
        return 0;

    nct_assert(file->allocation || !file->buffer);
    /* It takes room for several windows, so that growing leaves no freed buffers behind in the
     * heap. Only the pages that are used cost memory. */
    int64_t ample = size <= SMALLEST_ALLOCATION ? SMALLEST_ALLOCATION
                                                : nct_max(2 * size, NCT_DEFAULT_BUFFER_SIZE);
    size = nct_max(size, nct_min(ample, largest_buffer(&file->settings)));

    nct_file_drop_buffer(file);
    char *allocation = nct_os.realloc(NULL, (size_t)size + BUFFER_ALIGNMENT);
    if (!allocation)
        return nct_fail(-ENOMEM, "no memory for a sieve buffer of %" PRId64 " bytes", size);
    file->allocation = allocation;
    file->buffer = allocation + BUFFER_ALIGNMENT - (uintptr_t)allocation % BUFFER_ALIGNMENT;
    file->buffer_size = size;
    return 0;
}

/* Far past the model's break-even, no later estimate can make a hole worth rewriting. */
static int64_t widest_rewritten_hole(const struct nct_file *file)
{
    enum { MARGIN = 16, SEEK_OF_A_DISK = 512 << 10 };
    const struct nct_settings *settings = &file->settings;
    const struct nct_model *model = &file->model;
    double break_even =
        model->request[NCT_WRITE] / (model->byte[NCT_READ] + model->byte[NCT_WRITE]);

    if (settings->method.joins == nct_naive_method.joins)
        return 0;
    /* Such a client writes whole pages back, so it rewrites these holes anyway. */
    if (!nct_settings_grant_holes(settings))
        return file->descriptor.filesystem.needs_locks ? NCT_PAGE - 1 : 0;
    if (!settings->method.paced || settings->machine.max_hole >= 0)
        return settings->buffer_size[NCT_WRITE];
    return (int64_t)nct_smaller(nct_larger(MARGIN * break_even, SEEK_OF_A_DISK),
                                (double)settings->buffer_size[NCT_WRITE]);
}

static struct nct_machine stated_machine(const struct nct_file *file)
{
    struct nct_machine machine = file->settings.machine;

    if (file->focus)
        machine.stripe_size = file->focus->stripe_size;
    if (file->focus && !file->settings.states_io_nodes)
        machine.io_nodes = nct_component_distinct_targets(file->focus);
    return machine;
}

static void configure_estimator(struct nct_file *file, nct_direction direction)
{
    struct nct_machine stated = stated_machine(file);

    if (file->tuning[direction])
        stated.max_hole = file->tuning[direction]->max_hole;
    nct_estimator_configure(&file->estimator[direction], &stated,
                            nct_file_tuned_depth(file, direction) > 1);
}

static void set_up_models(struct nct_file *file, bool afresh)
{
    const struct nct_striping *striping = &file->striping;

    file->focus = striping->count > 0 ? &striping->components[striping->count - 1] : NULL;
    const struct nct_machine machine = stated_machine(file), *stated = &machine;
    bool remote = file->descriptor.filesystem.remote, overlaps = nct_file_depth(file) > 1;

    nct_model_init(&file->model, stated, remote ? NCT_NETWORK : NCT_CACHE);
    file->widest_rewritten_hole = widest_rewritten_hole(file);
    for (nct_direction direction = NCT_READ; direction <= NCT_WRITE; direction++) {
        file->tuning[direction] = NULL;
        if (afresh)
            nct_estimator_init(&file->estimator[direction], direction, &file->descriptor.filesystem,
                               stated, overlaps);
        else
            configure_estimator(file, direction);
    }
}

int nct_file_attach(struct nct_file *file, int fd)
{
    const struct nct_descriptor before = file->descriptor;
    const struct nct_descriptor *now = &file->descriptor;
    int err = nct_descriptor_attach(&file->descriptor, fd);

    if (err != 0)
        return err;
    if (before.fd < 0 || before.device != now->device || before.writable != now->writable) {
        file->locks_work = (now->writable || now->filesystem.needs_locks) && nct_locks_work(now);
        set_up_models(file, true);
    }
    return 0;
}

void nct_file_configure(struct nct_file *file, const struct nct_settings *settings)
{
    nct_kept_release(file);
    file->series[NCT_READ].judged_page = file->series[NCT_WRITE].judged_page = 0;
    file->settings = *settings;
    file->stats[NCT_READ].timed = file->stats[NCT_WRITE].timed = settings->timed;
    set_up_models(file, file->descriptor.fd < 0);
    if (file->buffer_size > largest_buffer(settings))
        nct_file_drop_buffer(file);
}

void nct_file_set_striping(struct nct_file *file, struct nct_striping striping)
{
    nct_striping_free(&file->striping);
    file->striping = striping;
    set_up_models(file, false);
}

void nct_file_focus(struct nct_file *file, int64_t offset)
{
    const struct nct_component *component = nct_striping_at(&file->striping, offset);

    if (component == file->focus)
        return;
    file->focus = component;
    configure_estimator(file, NCT_READ);
    configure_estimator(file, NCT_WRITE);
}

/* This leaves the widest rewritten hole alone, since the ranks have agreed on their locks by it. */
void nct_file_tune(struct nct_file *file, const struct nct_request *request)
{
    nct_direction direction = request->direction;
    const struct nct_tuning *ruled = file->settings.ruled[direction];
    int64_t start, end;

    if (ruled[0].buffer_size == 0 && ruled[1].buffer_size == 0)
        return;
    nct_layout_span(request->file, request->position, request->length, &start, &end);
    ruled += nct_estimator_expects_uncached(&file->estimator[direction], file->descriptor.fd, end);
    const struct nct_tuning *wanted = ruled->buffer_size > 0 ? ruled : NULL;
    if (wanted != file->tuning[direction]) {
        file->tuning[direction] = wanted;
        configure_estimator(file, direction);
    }
}

const char *nct_file_locking_obstacle(const struct nct_file *file)
{
    if (file->settings.locking == NCT_LOCKING_OFF)
        return "locking is turned off";
    if (!file->locks_work)
        return "the file system grants no locks";
    if (file->descriptor.filesystem.local_locks && file->settings.locking != NCT_LOCKING_TRUSTED)
        return "the file system's locks may be local to one node";
    return NULL;
}

const char *nct_file_sieving_obstacle(const struct nct_file *file)
{
    const char *obstacle = nct_file_locking_obstacle(file);

    if (obstacle)
        return obstacle;
    if (!file->descriptor.filesystem.known_safe && file->settings.locking != NCT_LOCKING_TRUSTED)
        return "the file system's locks are not known to refresh client caches";
    if (!file->descriptor.readable)
        return "the file cannot be read";
    return NULL;
}

bool nct_file_is_coherent(const struct nct_file *file)
{
    const struct nct_filesystem *filesystem = &file->descriptor.filesystem;

    if (file->settings.locking == NCT_LOCKING_TRUSTED && !filesystem->needs_direct)
        return true;
    if (!filesystem->known_safe || filesystem->needs_direct)
        return false;
    return !filesystem->needs_locks || !nct_file_locking_obstacle(file);
}

void nct_file_expect_writes(struct nct_file *file, int64_t start, int64_t end)
{
    if (file->descriptor.filesystem.reserves_quickly && end - start >= NCT_LONG_RANGE)
        nct_os.allocate(file->descriptor.fd, FALLOC_FL_KEEP_SIZE, start, end - start);
}

/* Where the file system cannot allocate, this is a write like any other. */
int nct_file_preallocate(struct nct_file *file, int64_t size)
{
    struct nct_lock lock = {0};

    if (size == 0)
        return 0;
    file->written |= file->descriptor.writable;
    if (file->descriptor.writable && nct_file_locks_exact_writes(file)) {
        int err = nct_lock_acquire(&lock, &file->descriptor, 0, size, true, NCT_UNCOUNTED);
        if (err != 0)
            return err;
    }
    int err = nct_descriptor_allocate(&file->descriptor, size);
    return nct_first_error(err, nct_lock_release(&lock, NCT_UNCOUNTED));
}
