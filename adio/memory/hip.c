/* AMD's GPUs, through HIP's runtime. The constant and the struct are its ABI. */
#include "adio/memory/gpu.h"

enum { COPY_BY_ADDRESS = 4 };

struct attributes {
    int memory_type, device;
    void *on_device, *on_host;
    int is_managed;
    unsigned flags;
};

static struct {
    int (*get_attributes)(struct attributes *attributes, const void *address);
    int (*peek_at_error)(void);
    int (*take_error)(void);
    int (*copy)(void *to, const void *from, size_t size, int kind);
    int (*copy_2d)(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                   size_t rows, int kind);
    int (*wait)(void *stream);
} hip;

static bool bind_hip(void *library)
{
    static const char *const names[] = {"hipPointerGetAttributes",
                                        "hipPeekAtLastError",
                                        "hipGetLastError",
                                        "hipMemcpy",
                                        "hipMemcpy2D",
                                        "hipStreamSynchronize",
                                        NULL};

    return nct_gpu_bind(library, names, &hip);
}

/*
 * ROCm 6 renumbered the types of memory, so the two addresses tell. ROCm 5 fails on host memory,
 * and would keep that error for the program to find.
 */
static bool find(const void *address, struct nct_gpu *gpu)
{
    struct attributes attributes = {0};
    const int earlier_error = hip.peek_at_error();

    (void)gpu;
    if (hip.get_attributes(&attributes, address) == 0)
        return attributes.on_device && !attributes.on_host;
    if (earlier_error == 0)
        hip.take_error();
    return false;
}

static int enter(const struct nct_gpu *gpu, void **queue)
{
    (void)gpu, (void)queue;
    return 0;
}

static int copy_rows(void *queue, const struct nct_gpu_copy *copy)
{
    (void)queue;
    if (copy->rows == 1)
        return hip.copy(copy->to, copy->from, copy->width, COPY_BY_ADDRESS);
    return hip.copy_2d(copy->to, copy->to_pitch, copy->from, copy->from_pitch, copy->width,
                       copy->rows, COPY_BY_ADDRESS);
}

static int leave(const struct nct_gpu *gpu, void *queue)
{
    (void)gpu;
    return hip.wait(queue);
}

const struct nct_gpu_runtime nct_hip = {"libamdhip64.so", bind_hip, find, enter, copy_rows, leave};
