/*
 * The copy loops for each class of block size, shared by all kernels. A call to memcpy costs more
 * than a small block, so each class uses moves of a fixed width. The compiler picks the widest
 * registers that the including kernel may use.
 */
#ifndef NCT_COPY_BLOCKS_H
#define NCT_COPY_BLOCKS_H

#include "nct/copy/copy.h"

#define NCT_INLINE static inline __attribute__((always_inline))

typedef char nct_bytes32 __attribute__((vector_size(32), aligned(1), may_alias));

NCT_INLINE void move_fixed(char *to, const char *from, int64_t width)
{
    if (width < 32) {
        memcpy(to, from, (size_t)width);
        return;
    }
    for (int64_t at = 0; at < width; at += 32)
        *(nct_bytes32 *)(to + at) = *(const nct_bytes32 *)(from + at);
}

/* A block of `width` to twice that takes one move at its start, and if need be one at its end. */
NCT_INLINE void copy_class(const struct nct_copy *copy, int64_t first, int64_t width)
{
    const struct nct_copy c = *copy; /* a local, which the stores cannot alias */
    const int64_t tail = c.size - width;

    if (tail == 0) {
#pragma GCC unroll 4
        for (int64_t i = first; i < c.count; i++)
            move_fixed(c.to + i * c.to_stride, c.from + i * c.from_stride, width);
        return;
    }
    for (int64_t i = first; i < c.count; i++) {
        move_fixed(c.to + i * c.to_stride, c.from + i * c.from_stride, width);
        move_fixed(c.to + i * c.to_stride + tail, c.from + i * c.from_stride + tail, width);
    }
}

/*
 * This avoids memcpy, whose `rep movsb` is four times slower on some processors when source and
 * target are nearly page-aligned, as a file's blocks and a large malloc are.
 */
NCT_INLINE void copy_large(const struct nct_copy *copy, int64_t first)
{
    enum { STEP = 64 };
    const struct nct_copy c = *copy;

    for (int64_t i = first; i < c.count; i++) {
        char *to = c.to + i * c.to_stride;
        const char *from = c.from + i * c.from_stride;
        move_fixed(to, from, STEP);
        for (int64_t at = STEP - (int64_t)((uintptr_t)to % STEP); at < c.size - STEP; at += STEP)
            move_fixed(to + at, from + at, STEP);
        move_fixed(to + c.size - STEP, from + c.size - STEP, STEP);
    }
}

/* Copies the blocks from number `first` on. */
NCT_INLINE void copy_blocks(const struct nct_copy *copy, int64_t first)
{
    if (copy->size < 2)
        copy_class(copy, first, 1);
    else if (copy->size < 4)
        copy_class(copy, first, 2);
    else if (copy->size < 8)
        copy_class(copy, first, 4);
    else if (copy->size < 16)
        copy_class(copy, first, 8);
    else if (copy->size < 32)
        copy_class(copy, first, 16);
    else if (copy->size < 64)
        copy_class(copy, first, 32);
    else if (copy->size <= 128)
        copy_class(copy, first, 64);
    else
        copy_large(copy, first);
}

/* Whether blocks are so close, on both sides, that a vector of `width` bytes holds `least`. */
NCT_INLINE bool packs_into(const struct nct_copy *copy, int64_t width, int64_t least)
{
    enum { WORTH_THE_SETUP = 64 };

    return copy->count >= WORTH_THE_SETUP && copy->to_stride >= copy->size &&
           copy->from_stride >= copy->size && copy->to_stride <= width / least &&
           copy->from_stride <= width / least;
}

#endif
