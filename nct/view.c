/*
 * The public calls of libnct. A view turns its tuples into a shape, and owns an engine that is
 * attached to the caller's descriptor at each call. The engine's mutex orders the threads that
 * share a view.
 */
#include "base/io/queue.h"
#include "nct/move/file.h"
#include "nct/plan/method.h"

struct nct_view_t {
    struct nct_shape *shape;
    int64_t origin, extent;
    struct nct_file file;
};

static int too_large(const char *what)
{
    return nct_fail(-EOVERFLOW, "%s reaches past 2^62 bytes", what);
}

static int add_tuples(nct_view view, size_t count, const nct_tuple *list)
{
    if (count > NCT_MAX_TUPLES)
        return nct_fail(-E2BIG, "a view can have at most %zu tuples", NCT_MAX_TUPLES);
    if (count == 0 || !list)
        return nct_fail(-EINVAL, "a view needs at least one tuple");

    int err = nct_shape_create(&view->shape);
    if (err != 0)
        return err;
    for (const nct_tuple *tuple = list; tuple < list + count; tuple++) {
        uint64_t room = (uint64_t)(NCT_MAX_OFFSET - view->extent);
        if (tuple->size > room || tuple->deltaOffset > room - tuple->size)
            return too_large("the list of tuples");
        err = nct_shape_append_blocks(view->shape, view->extent, 1, 0, (int64_t)tuple->size);
        if (err != 0)
            return err;
        view->extent += (int64_t)(tuple->size + tuple->deltaOffset);
    }
    nct_shape_finish(view->shape);
    return 0;
}

static bool read_real(double given, double least, double most, double *figure)
{
    *figure = given > 0 ? given : -1;
    return given == 0 || (given >= least && given <= most);
}

static bool read_time(double given, double *figure)
{
    return read_real(given, 0, NCT_LONGEST_TIME, figure);
}

static bool read_rate(double given, double *figure)
{
    return read_real(given, 1, NCT_HIGHEST_RATE, figure);
}

static bool read_size(uint64_t given, int64_t *figure)
{
    *figure = given > 0 ? (int64_t)given : -1;
    return given <= NCT_MAX_OFFSET;
}

static const char *find_bad_field(const nct_info *info, struct nct_machine *machine)
{
    const struct {
        const char *name;
        bool good;
    } fields[] = {
        {"latencyFS", read_time(info->latencyFS, &machine->latency_fs)},
        {"bandwidth", read_rate(info->bandwidth, &machine->bandwidth)},
        {"numNodes", read_size(info->numNodes, &machine->io_nodes)},
        {"latencyNetwork", read_time(info->latencyNetwork, &machine->latency_network)},
        {"stripeSize", read_size(info->stripeSize, &machine->stripe_size)},
        {"blocksize", read_size(info->blocksize, &machine->block_size)},
        {"nodeBandwidth", read_rate(info->nodeBandwidth, &machine->node_bandwidth)},
        {"misalignmentPenalty",
         read_time(info->misalignmentPenalty, &machine->misalignment_penalty)},
        {"maxHole", read_size(info->maxHole, &machine->max_hole)},
        {"locking", (unsigned)info->locking <= NCT_LOCKING_OFF},
        {"queueDepth", info->queueDepth <= NCT_MOST_IN_FLIGHT},
    };

    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        if (!fields[i].good)
            return fields[i].name;
    }
    for (size_t i = 0; i < sizeof info->reserved / sizeof *info->reserved; i++) {
        if (info->reserved[i] != 0)
            return "reserved";
    }
    return NULL;
}

static int configure(nct_view view, size_t buffer_size, void *buffer, const nct_info *info)
{
    struct nct_settings settings = {.method = nct_adaptive_method, .sieve[NCT_READ] = true};
    const char *bad_field = find_bad_field(info, &settings.machine);

    if (bad_field)
        return nct_fail(-EINVAL, "nct_info.%s is out of range; zero the struct before filling it",
                        bad_field);
    if (info->dsMethod && !nct_method_find(info->dsMethod, &settings.method))
        return nct_fail(-EINVAL, "there is no method \"%.64s\"", info->dsMethod);
    if (buffer && buffer_size == 0)
        return nct_fail(-EINVAL, "the sieve buffer has a size of 0");

    int64_t size = buffer_size < NCT_MAX_BUFFER_SIZE ? (int64_t)buffer_size : NCT_MAX_BUFFER_SIZE;
    settings.buffer_size[NCT_READ] = size > 0 ? size : NCT_DEFAULT_BUFFER_SIZE;
    settings.buffer_size[NCT_WRITE] = settings.buffer_size[NCT_READ];
    settings.locking = info->locking;
    settings.queue_depth = (int)info->queueDepth;
    nct_file_configure(&view->file, &settings);
    if (buffer)
        nct_file_borrow_buffer(&view->file, buffer, size);
    return 0;
}

nct_view nct_create_view(uint64_t initialOffset, size_t ds_bufsize, void *ds_buf, size_t tupleCount,
                         const nct_tuple *list, const nct_info *info)
{
    static const nct_info defaults;
    nct_view view = nct_os.realloc(NULL, sizeof *view);

    if (!view) {
        errno = nct_fail(ENOMEM, "no memory for a view");
        return NULL;
    }
    *view = (struct nct_view_t){.origin = (int64_t)initialOffset};
    nct_file_init(&view->file);

    int err = initialOffset > NCT_MAX_OFFSET ? too_large("the initial offset") : 0;
    if (err == 0)
        err = configure(view, ds_bufsize, ds_buf, info ? info : &defaults);
    if (err == 0)
        err = add_tuples(view, tupleCount, list);
    if (err == 0)
        return view;
    nct_destroy_view(view);
    errno = -err;
    return NULL;
}

void nct_destroy_view(nct_view view)
{
    if (!view)
        return;
    nct_shape_release(view->shape);
    nct_file_destroy(&view->file);
    free(view);
}

static int64_t transfer_on(int fd, nct_view view, const struct nct_request *request)
{
    struct nct_file *file = &view->file;
    int err = nct_file_attach(file, fd);

    if (err != 0)
        return err;
    /* Others may be rewriting holes under locks, and there is no open at which to rule that out. */
    file->settings.lock_exact_writes = nct_file_may_lock(file);
    file->settings.sieve[NCT_WRITE] = !nct_file_sieving_obstacle(file);
    return nct_file_transfer(file, request);
}

static int64_t transfer(int fd, nct_direction direction, const void *buf, uint64_t offset,
                        size_t byte_count, nct_view view)
{
    struct nct_layout in_file, in_memory;

    if (!view || (!buf && byte_count > 0))
        return nct_fail(-EINVAL, "the %s is NULL", view ? "buffer" : "view");
    if (offset > NCT_MAX_OFFSET || byte_count > NCT_MAX_OFFSET)
        return too_large("the request");
    if (direction == NCT_WRITE && byte_count > 0 && view->shape->summary.size == 0)
        return nct_fail(-EINVAL, "the view is all holes, so nothing can be written to it");

    const struct nct_request request = {
        .direction = direction,
        .file = &in_file,
        .position = (int64_t)offset,
        .length = (int64_t)byte_count,
        .memory = &in_memory,
        .address = (uintptr_t)buf,
    };
    int err = nct_layout_cover(&in_file, view->shape, view->origin, view->extent, request.position,
                               request.length);
    if (err != 0)
        return err;
    err = nct_layout_block(&in_memory, 0, request.length);
    if (err != 0)
        return err;

    /* A thread that was cancelled in a system call would leave its locks behind. */
    int cancellation;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    pthread_mutex_lock(&view->file.mutex);
    int64_t result = transfer_on(fd, view, &request);
    pthread_mutex_unlock(&view->file.mutex);
    pthread_setcancelstate(cancellation, &cancellation);
    return result;
}

int64_t nct_read(int fd, void *buf, uint64_t offset, size_t byte_count, nct_view view)
{
    return transfer(fd, NCT_READ, buf, offset, byte_count, view);
}

int64_t nct_write(int fd, const void *buf, uint64_t offset, size_t byte_count, nct_view view)
{
    return transfer(fd, NCT_WRITE, buf, offset, byte_count, view);
}

const char *nct_last_error(void)
{
    return nct_error_message();
}
