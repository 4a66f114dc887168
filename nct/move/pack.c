/* Packing and unpacking, run by run with the copy kernels. */
#include "nct/move/pack.h"

#include "nct/copy/copy.h"

void nct_copy_packed(struct nct_cursor *memory, uintptr_t address, nct_direction direction,
                     char *packed, int64_t size)
{
    const struct nct_copy_kernel *kernel = nct_copy_kernel();

    for (const char *end = packed + size; packed < end;) {
        const struct nct_run run = memory->run;
        int64_t block = nct_min(run.size, end - packed);
        int64_t count = nct_min(run.count, (end - packed) / block);
        char *user = (char *)(address + (uintptr_t)run.offset);

        if (count == 1)
            memcpy(direction == NCT_WRITE ? packed : user, direction == NCT_WRITE ? user : packed,
                   (size_t)block);
        else if (direction == NCT_WRITE)
            kernel->copy(
                &(struct nct_copy){packed, user, block, run.stride, block, count, .own_to = true});
        else
            kernel->copy(&(struct nct_copy){user, packed, run.stride, block, block, count,
                                            .own_from = true});
        packed += block * count;
        if (block < run.size)
            nct_cursor_skip_bytes(memory, block);
        else
            nct_cursor_skip_blocks(memory, count);
    }
}
