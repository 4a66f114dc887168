/* Strided copies: gather, scatter, or both at once. Bytes between the blocks are never written. */
#ifndef NCT_COPY_COPY_H
#define NCT_COPY_COPY_H

#include "base/base.h"

struct nct_copy {
    char *to;
    const char *from;
    int64_t to_stride, from_stride;
    int64_t size, count;
    /* Set for a side that is NCT's own buffer, where a kernel may load the bytes between blocks,
     * and store them back unchanged. In the user's memory they may belong to another thread. */
    bool own_to, own_from;
};

struct nct_copy_kernel {
    const char *name;
    bool (*usable)(void);
    void (*copy)(const struct nct_copy *copy);
};

/* The list has the best kernel first, and ends with NULL. Its last kernel is always usable. */
extern const struct nct_copy_kernel *const nct_copy_kernels[];
extern const struct nct_copy_kernel nct_avx512_kernel, nct_avx2_kernel, nct_portable_kernel;

/* The best kernel for this processor. */
const struct nct_copy_kernel *nct_copy_kernel(void);

/* For blocks of at least this size, a copy that bypasses the cache is worth its unaligned ends. */
enum { NCT_LEAST_STREAMED_BLOCK = 256 };

/* Where the processor can, it neither reads nor caches what it overwrites. */
void nct_copy_streaming(const struct nct_copy *copy);

/* Four moves of `width` bytes, which overlap as far as they must, cover up to four times that. */
static inline void nct_copy_in_four(char *to, const char *from, int64_t size, int64_t width)
{
    const int64_t last = size - width, second = nct_min(width, last);

    memcpy(to, from, (size_t)width);
    memcpy(to + second, from + second, (size_t)width);
    memcpy(to + last - second, from + last - second, (size_t)width);
    memcpy(to + last, from + last, (size_t)width);
}

/* For blocks of irregular sizes, on which memcpy spends its time in mispredicted branches. */
static inline void nct_copy_block(char *to, const char *from, int64_t size)
{
    if (size < 4 || size > 64)
        memcpy(to, from, (size_t)size);
    else if (size < 16)
        nct_copy_in_four(to, from, size, 4);
    else
        nct_copy_in_four(to, from, size, 16);
}

#endif
