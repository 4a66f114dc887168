#include "nct/file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "nct/arith.h"
#include "nct/error.h"
#include "nct/lock.h"
#include "nct/os.h"

enum { BUFFER_ALIGNMENT = 4096, SMALLEST_ALLOCATION = 16384 };

void nct_file_init(struct nct_file *file)
{
    *file = (struct nct_file){
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .descriptor = {.fd = -1, .filesystem = nct_unknown_filesystem},
        .settings.machine = nct_unknown_machine,
        .kernel = nct_copy_kernel(),
    };
}

static void free_buffer(struct nct_file *file)
{
    if (!file->allocation)
        return;
    free(file->allocation);
    file->allocation = file->buffer = NULL;
    file->buffer_size = 0;
}

void nct_file_destroy(struct nct_file *file)
{
    free_buffer(file);
    pthread_mutex_destroy(&file->mutex);
}

void nct_file_borrow_buffer(struct nct_file *file, void *buffer, int64_t size)
{
    free_buffer(file);
    file->buffer = buffer;
    file->buffer_size = size;
}

static int64_t largest_buffer(const struct nct_settings *settings)
{
    return nct_max(settings->buffer_size[NCT_READ], settings->buffer_size[NCT_WRITE]);
}

int nct_file_reserve(struct nct_file *file, int64_t size)
{
    if (size <= file->buffer_size)
        return 0;

    /* Address space for the largest usual window, so that growing leaves no freed buffers behind
     * in the heap. Only the pages that are used cost memory. */
    int64_t largest = largest_buffer(&file->settings);
    if (size <= NCT_DEFAULT_BUFFER_SIZE)
        largest = nct_min(largest, size <= SMALLEST_ALLOCATION ? SMALLEST_ALLOCATION
                                                               : NCT_DEFAULT_BUFFER_SIZE);
    else
        largest = nct_min(largest, 2 * size);
    size = nct_max(size, largest);

    free_buffer(file);
    char *allocation = nct_os.realloc(NULL, (size_t)size + BUFFER_ALIGNMENT);
    if (!allocation)
        return nct_fail(-ENOMEM, "no memory for a sieve buffer of %" PRId64 " bytes", size);
    file->allocation = allocation;
    file->buffer = allocation + BUFFER_ALIGNMENT - (uintptr_t)allocation % BUFFER_ALIGNMENT;
    file->buffer_size = size;
    return 0;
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
        nct_model_init(&file->model, &file->settings.machine, now->filesystem.remote);
    }
    return 0;
}

void nct_file_configure(struct nct_file *file, const struct nct_settings *settings)
{
    file->settings = *settings;
    file->stats[NCT_READ].timed = file->stats[NCT_WRITE].timed = settings->timed;
    nct_model_init(&file->model, &settings->machine, file->descriptor.filesystem.remote);
    if (file->buffer_size > largest_buffer(settings))
        free_buffer(file);
}

const char *nct_file_locking_obstacle(const struct nct_file *file)
{
    if (file->settings.locking == NCT_LOCKING_OFF)
        return "locking is turned off";
    if (!file->locks_work)
        return "the file system grants no locks";
    if (file->descriptor.filesystem.local_locks && file->settings.locking != NCT_LOCKING_TRUSTED)
        return "the file system is mounted with locks that are local to one node";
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
