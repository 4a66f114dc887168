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

#endif
