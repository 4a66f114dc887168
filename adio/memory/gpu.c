/*
 * Finds the runtimes that the program has loaded, and copies through them.
 *
 * A program may load one after it has opened a file. So on a machine with a GPU, each call asks
 * whether any library has been loaded since the last. On other machines no call asks anything.
 */
#include "adio/memory/gpu.h"

#include "base/io/path.h"
#include "nct/shape/cursor.h"

#include <dlfcn.h>
#include <link.h>

static const struct nct_gpu_runtime *const runtimes[] = {&nct_cuda, &nct_hip, &nct_level_zero};
enum { RUNTIMES = sizeof runtimes / sizeof(void *) };

atomic_bool nct_gpu_is_possible;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_bound[RUNTIMES];
static _Atomic uint64_t loads_seen;

bool nct_gpu_bind(void *library, const char *const *names, void *functions)
{
    for (char *slot = functions; *names; names++, slot += sizeof(void *)) {
        void *function = dlsym(library, *names);

        if (!function)
            return false;
        memcpy(slot, (const void *)&function, sizeof function);
    }
    return true;
}

static int count_loads(struct dl_phdr_info *object, size_t size, void *count)
{
    (void)size;
    *(uint64_t *)count = object->dlpi_adds;
    return true;
}

static int find_path(struct dl_phdr_info *object, size_t size, void *name_then_path)
{
    (void)size;
    if (strncmp(nct_path_name(object->dlpi_name), name_then_path, strlen(name_then_path)) != 0)
        return false;
    snprintf(name_then_path, PATH_MAX, "%s", object->dlpi_name);
    return true;
}

/* The reference to the library stays, and so do its functions. */
static bool try_to_bind(const struct nct_gpu_runtime *runtime)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s", runtime->library);
    void *library = dl_iterate_phdr(find_path, path) ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    return library && runtime->bind(library);
}

static void follow_loads(void)
{
    uint64_t loads = 0;

    dl_iterate_phdr(count_loads, &loads);
    if (loads == loads_seen)
        return;
    pthread_mutex_lock(&mutex);
    for (int i = 0; i < RUNTIMES; i++) {
        if (!is_bound[i] && try_to_bind(runtimes[i]))
            is_bound[i] = nct_gpu_is_possible = true;
    }
    loads_seen = loads;
    pthread_mutex_unlock(&mutex);
}

/* NVIDIA's, AMD's, Intel's, and any under Windows. */
static void look_for_devices(void)
{
    static const char *const paths[] = {"/proc/driver/nvidia", "/dev/nvidiactl", "/dev/kfd",
                                        "/dev/dri/renderD128", "/dev/dxg",       NULL};

    for (const char *const *path = paths; *path && !nct_gpu_is_possible; path++)
        nct_gpu_is_possible = access(*path, F_OK) == 0;
}

void nct_gpu_survey(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, look_for_devices);
    follow_loads();
}

bool nct_gpu_find(const void *address, struct nct_gpu *gpu)
{
    follow_loads();
    for (int i = 0; i < RUNTIMES; i++) {
        *gpu = (struct nct_gpu){.runtime = runtimes[i]};
        if (is_bound[i] && runtimes[i]->find(address, gpu))
            return true;
    }
    *gpu = (struct nct_gpu){0};
    return false;
}

/* Each copy takes microseconds to start, so equal blocks go as the rows of one. */
static int copy_runs(const struct nct_gpu *gpu, void *queue, struct nct_cursor *cursor,
                     uintptr_t address, nct_direction direction, char *packed)
{
    int code = 0;

    while (code == 0 && cursor->run.count > 0) {
        const struct nct_run run = nct_cursor_take(cursor, NCT_MAX_OFFSET, NCT_MAX_OFFSET);
        char *user = (char *)(address + (uintptr_t)run.offset);
        const size_t width = (size_t)run.size, pitch = (size_t)run.stride, rows = (size_t)run.count;
        const struct nct_gpu_copy out = {packed, user, width, pitch, width, rows};
        const struct nct_gpu_copy in = {user, packed, pitch, width, width, rows};

        code = gpu->runtime->copy(queue, direction == NCT_WRITE ? &out : &in);
        packed += width * rows;
    }
    return code;
}

int nct_gpu_copy_packed(const struct nct_gpu *gpu, const struct nct_layout *layout,
                        uintptr_t address, nct_direction direction, char *packed, int64_t size)
{
    struct nct_cursor cursor;
    void *queue = NULL;
    int code = gpu->runtime->enter(gpu, &queue);

    if (code == 0) {
        nct_cursor_start(&cursor, layout, 0, size);
        code = copy_runs(gpu, queue, &cursor, address, direction, packed);
        code = nct_first_error(code, gpu->runtime->leave(gpu, queue));
    }
    if (code == 0)
        return 0;
    return nct_fail(-EFAULT, "cannot copy %s the GPU: error %d in %s",
                    direction == NCT_WRITE ? "from" : "to", code, gpu->runtime->library);
}
