/* Intel's GPUs, through Level Zero. The constants and the structs are its ABI. */
#include "adio/memory/gpu.h"

enum { IS_CONTEXT = 0xd, IS_QUEUE = 0xe, IS_ALLOCATION = 0x17 };
enum { MEMORY_DEVICE = 2, SYNCHRONOUS = 1, MOST_DRIVERS = 8 };

struct context_description {
    int tag;
    const void *next;
    uint32_t flags;
};

struct queue_description {
    int tag;
    const void *next;
    uint32_t ordinal, index, flags;
    int mode, priority;
};

struct allocation {
    int tag;
    void *next;
    int memory_type;
    uint64_t id, page_size;
};

static struct {
    int (*get_drivers)(uint32_t *count, void **drivers);
    int (*create_context)(void *driver, const struct context_description *, void **context);
    int (*get_allocation)(void *context, const void *address, struct allocation *, void **device);
    int (*create_list)(void *context, void *device, const struct queue_description *, void **list);
    int (*copy)(void *list, void *to, const void *from, size_t size, void *signal, uint32_t waits,
                void **events);
    int (*destroy_list)(void *list);
} ze;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void *contexts[MOST_DRIVERS]; /* one for each driver, for the life of the process */
static atomic_int context_count;

static bool bind_level_zero(void *library)
{
    static const char *const names[] = {"zeDriverGet",
                                        "zeContextCreate",
                                        "zeMemGetAllocProperties",
                                        "zeCommandListCreateImmediate",
                                        "zeCommandListAppendMemoryCopy",
                                        "zeCommandListDestroy",
                                        NULL};

    return nct_gpu_bind(library, names, &ze);
}

/* There are no drivers until the program has started Level Zero. */
static void create_contexts(void)
{
    const struct context_description description = {.tag = IS_CONTEXT};
    void *drivers[MOST_DRIVERS];
    uint32_t driver_count = MOST_DRIVERS;
    int count = 0;

    pthread_mutex_lock(&mutex);
    if (context_count == 0 && ze.get_drivers(&driver_count, drivers) == 0) {
        for (uint32_t i = 0; i < driver_count; i++)
            count += ze.create_context(drivers[i], &description, &contexts[count]) == 0;
        context_count = count;
    }
    pthread_mutex_unlock(&mutex);
}

static bool find(const void *address, struct nct_gpu *gpu)
{
    if (context_count == 0)
        create_contexts();
    for (int i = 0; i < context_count; i++) {
        struct allocation allocation = {.tag = IS_ALLOCATION};

        gpu->context = contexts[i];
        if (ze.get_allocation(contexts[i], address, &allocation, &gpu->device) == 0 &&
            allocation.memory_type == MEMORY_DEVICE)
            return true;
    }
    return false;
}

static int enter(const struct nct_gpu *gpu, void **list)
{
    const struct queue_description description = {.tag = IS_QUEUE, .mode = SYNCHRONOUS};

    return ze.create_list(gpu->context, gpu->device, &description, list);
}

static int copy_rows(void *list, const struct nct_gpu_copy *copy)
{
    int code = 0;

    for (size_t row = 0; code == 0 && row < copy->rows; row++)
        code =
            ze.copy(list, (char *)copy->to + row * copy->to_pitch,
                    (const char *)copy->from + row * copy->from_pitch, copy->width, NULL, 0, NULL);
    return code;
}

static int leave(const struct nct_gpu *gpu, void *list)
{
    (void)gpu;
    return ze.destroy_list(list);
}

const struct nct_gpu_runtime nct_level_zero = {
    "libze_loader.so", bind_level_zero, find, enter, copy_rows, leave};
