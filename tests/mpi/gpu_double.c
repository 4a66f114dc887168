/*
 * A test double of CUDA's driver, HIP and Level Zero, whichever name it is built under. Its device
 * memory is a range that faults on any touch, and stands for a buffer of the driver's.
 */
#define _GNU_SOURCE
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

enum { MOST_BUFFERS = 16, INVALID_VALUE = 1, NO_CONTEXT = 201, BROKEN = 700 };

static struct buffer {
    char *device, *real;
    size_t size;
} buffers[MOST_BUFFERS];
static int next_buffer, failure;
static _Atomic int copies;
static _Thread_local int pushed_contexts, last_error;
static char context, list;

/* For the driver. */
void *gpu_double_place(void *real, size_t size, bool breaks)
{
    struct buffer *buffer = &buffers[next_buffer++ % MOST_BUFFERS];

    *buffer = (struct buffer){mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), real,
                              size};
    failure = breaks ? BROKEN : 0;
    copies = 0;
    return buffer->device;
}

int gpu_double_copies(void)
{
    return pushed_contexts || last_error ? -1 : copies;
}

static char *behind(const void *address)
{
    for (const struct buffer *b = buffers; b < buffers + MOST_BUFFERS; b++) {
        if ((uintptr_t)address - (uintptr_t)b->device < b->size)
            return b->real + ((const char *)address - b->device);
    }
    return NULL;
}

static int copy(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                size_t rows)
{
    char *real_to = behind(to) ? behind(to) : to;
    const char *real_from = behind(from) ? behind(from) : from;

    if (!real_to || !real_from || to_pitch < width || from_pitch < width ||
        !behind(to) == !behind(from))
        return INVALID_VALUE;
    for (size_t row = 0; row < rows && !failure; row++)
        memcpy(real_to + row * to_pitch, real_from + row * from_pitch, width);
    copies++;
    return failure;
}

/* ---- CUDA. Every other buffer has no context, as those from a pool. ---- */

struct cuda_copy {
    size_t from_x, from_y;
    int from_type;
    const void *from_host, *from, *from_array;
    size_t from_pitch, to_x, to_y;
    int to_type;
    void *to_host, *to, *to_array;
    size_t to_pitch, width, rows;
};

int cuPointerGetAttributes(unsigned count, const int *attributes, void **values, void *address)
{
    for (unsigned i = 0; i < count; i++) {
        if (attributes[i] == 1)
            *(void **)values[i] = next_buffer % 2 ? &context : NULL;
        else
            *(int *)values[i] = attributes[i] == 2 && behind(address) ? 2 : 0;
    }
    return 0;
}

int cuDevicePrimaryCtxRetain(void **primary, int device)
{
    *primary = &context;
    return device;
}

int cuDevicePrimaryCtxRelease_v2(int device)
{
    return device;
}

int cuCtxPushCurrent_v2(const void *pushed)
{
    pushed_contexts++;
    return pushed == &context ? 0 : NO_CONTEXT;
}

int cuCtxPopCurrent_v2(void **popped)
{
    *popped = &context;
    return pushed_contexts-- > 0 ? 0 : NO_CONTEXT;
}

int cuMemcpy(void *to, const void *from, size_t size)
{
    return pushed_contexts ? copy(to, size, from, size, size, 1) : NO_CONTEXT;
}

int cuMemcpy2DUnaligned_v2(const struct cuda_copy *c)
{
    if (c->from_type != 4 || c->to_type != 4 || !pushed_contexts)
        return INVALID_VALUE;
    return copy(c->to, c->to_pitch, c->from, c->from_pitch, c->width, c->rows);
}

int cuStreamSynchronize(const void *stream)
{
    return pushed_contexts && !stream ? 0 : NO_CONTEXT;
}

/* ---- HIP, as in ROCm 5 ---- */

struct hip_attributes {
    int type, device;
    const void *on_device, *on_host;
};

int hipPointerGetAttributes(struct hip_attributes *attributes, const void *address)
{
    *attributes = (struct hip_attributes){1, 0, address, NULL};
    return behind(address) ? 0 : (last_error = INVALID_VALUE);
}

int hipPeekAtLastError(void)
{
    return last_error;
}

int hipGetLastError(void)
{
    int error = last_error;

    last_error = 0;
    return error;
}

int hipMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                size_t rows, int kind)
{
    return kind == 4 ? copy(to, to_pitch, from, from_pitch, width, rows) : INVALID_VALUE;
}

int hipMemcpy(void *to, const void *from, size_t size, int kind)
{
    return hipMemcpy2D(to, size, from, size, size, 1, kind);
}

int hipStreamSynchronize(const void *stream)
{
    return stream ? INVALID_VALUE : 0;
}

/* ---- Level Zero. Each struct starts with a number that says which it is. ---- */

struct ze_allocation {
    int tag;
    void *next;
    int type;
};

int zeDriverGet(uint32_t *count, void **drivers)
{
    *count = 1;
    drivers[0] = NULL;
    return 0;
}

int zeContextCreate(const void *driver, const int *tag, void **created)
{
    *created = &context;
    return !driver && *tag == 0xd ? 0 : INVALID_VALUE;
}

int zeMemGetAllocProperties(const void *own, const void *address, struct ze_allocation *allocation,
                            void **device)
{
    allocation->type = behind(address) ? 2 : 0;
    *device = buffers;
    return own == &context && allocation->tag == 0x17 ? 0 : INVALID_VALUE;
}

int zeCommandListCreateImmediate(const void *own, const void *device, const int *tag,
                                 void **created)
{
    *created = &list;
    pushed_contexts++;
    return own == &context && device == buffers && *tag == 0xe ? 0 : INVALID_VALUE;
}

int zeCommandListAppendMemoryCopy(const void *own, void *to, const void *from, size_t size)
{
    return own == &list ? copy(to, size, from, size, size, 1) : INVALID_VALUE;
}

int zeCommandListDestroy(const void *own)
{
    pushed_contexts--;
    return own == &list ? 0 : INVALID_VALUE;
}
