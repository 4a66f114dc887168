/* The portable kernel, and the choice among the kernels, which is made at run time. */
#include "nct/copy/copy.h"

#include "nct/copy/blocks.h"

static bool always(void)
{
    return true;
}

static void copy_portable(const struct nct_copy *copy)
{
    copy_blocks(copy, 0);
}

const struct nct_copy_kernel nct_portable_kernel = {"portable", always, copy_portable};

const struct nct_copy_kernel *const nct_copy_kernels[] = {
#ifdef __x86_64__
    &nct_avx512_kernel,
    &nct_avx2_kernel,
#endif
    &nct_portable_kernel,
    NULL,
};

const struct nct_copy_kernel *nct_copy_kernel(void)
{
    for (const struct nct_copy_kernel *const *kernel = nct_copy_kernels; *kernel; kernel++) {
        if ((*kernel)->usable())
            return *kernel;
    }
    return &nct_portable_kernel;
}
