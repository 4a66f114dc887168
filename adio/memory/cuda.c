/* NVIDIA's GPUs, through CUDA's driver API. The constants and the struct are its ABI. */
#include "adio/memory/gpu.h"

enum { ATTRIBUTE_CONTEXT = 1, ATTRIBUTE_MEMORY_TYPE = 2, ATTRIBUTE_ORDINAL = 9 };
enum { MEMORY_DEVICE = 2, MEMORY_UNIFIED = 4 };

struct copy_2d {
    struct {
        size_t x, y;
        int memory_type;
        const void *host, *address, *array;
        size_t pitch;
    } from, to;
    size_t width, rows;
};

static struct {
    int (*get_attributes)(unsigned count, const int *attributes, void **values,
                          const void *address);
    int (*retain_primary_context)(void **context, int ordinal);
    int (*release_primary_context)(int ordinal);
    int (*push_context)(void *context);
    int (*pop_context)(void **context);
    int (*copy)(void *to, const void *from, size_t size);
    int (*copy_2d)(const struct copy_2d *copy);
    int (*wait)(void *stream);
} cuda;

static bool bind_cuda(void *library)
{
    static const char *const names[] = {
        "cuPointerGetAttributes", "cuDevicePrimaryCtxRetain", "cuDevicePrimaryCtxRelease_v2",
        "cuCtxPushCurrent_v2",    "cuCtxPopCurrent_v2",       "cuMemcpy",
        "cuMemcpy2DUnaligned_v2", "cuStreamSynchronize",      NULL};

    return nct_gpu_bind(library, names, &cuda);
}

/* Managed memory counts as the device's, so that its pages stay there. */
static bool find(const void *address, struct nct_gpu *gpu)
{
    static const int attributes[] = {ATTRIBUTE_MEMORY_TYPE, ATTRIBUTE_CONTEXT, ATTRIBUTE_ORDINAL};
    unsigned type = 0;
    void *values[] = {&type, (void *)&gpu->context, &gpu->ordinal};

    return cuda.get_attributes(3, attributes, values, address) == 0 && type == MEMORY_DEVICE;
}

/* Memory from a pool, or mapped by hand, belongs to no context. */
static int enter(const struct nct_gpu *gpu, void **context)
{
    if (gpu->context)
        return cuda.push_context(gpu->context);
    int code = cuda.retain_primary_context(context, gpu->ordinal);
    if (code == 0 && (code = cuda.push_context(*context)) != 0)
        cuda.release_primary_context(gpu->ordinal);
    return code;
}

static int copy_rows(void *context, const struct nct_gpu_copy *copy)
{
    const bool is_upload = copy->to_pitch > copy->from_pitch;
    struct copy_2d rows = {
        {.memory_type = MEMORY_UNIFIED, .address = copy->from, .pitch = copy->from_pitch},
        {.memory_type = MEMORY_UNIFIED, .address = copy->to, .pitch = copy->to_pitch},
        copy->width,
        copy->rows};
    int code = 0;

    (void)context;
    /* Pitches end at 2 GiB. */
    if (copy->rows > 1 && (is_upload ? copy->to_pitch : copy->from_pitch) <= INT_MAX)
        return cuda.copy_2d(&rows);
    for (size_t row = 0; code == 0 && row < copy->rows; row++)
        code = cuda.copy((char *)copy->to + row * copy->to_pitch,
                         (const char *)copy->from + row * copy->from_pitch, copy->width);
    return code;
}

/* A copy from pageable memory may return before the device has the bytes. */
static int leave(const struct nct_gpu *gpu, void *context)
{
    int code = cuda.wait(NULL);

    code = nct_first_error(code, cuda.pop_context(&context));
    if (!gpu->context)
        cuda.release_primary_context(gpu->ordinal);
    return code;
}

const struct nct_gpu_runtime nct_cuda = {"libcuda.so", bind_cuda, find, enter, copy_rows, leave};
