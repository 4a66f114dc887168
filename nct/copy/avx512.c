/* AVX-512: one masked load, byte permutation and masked store for each 64 bytes of small blocks. */
#include "nct/copy/blocks.h"

#ifdef __x86_64__
#ifndef AVX512 /* the tests bring their own instructions, for processors that lack these */
#include <immintrin.h>
#define AVX512 __attribute__((target("avx512f,avx512bw,avx512vbmi")))
#endif

enum { VECTOR = 64 };

/* The masks cover the blocks alone, so no other byte is touched. Returns the blocks copied. */
AVX512 static int64_t permute_blocks(const struct nct_copy *copy)
{
    const struct nct_copy c = *copy;
    const int64_t per_vector = VECTOR / (c.to_stride > c.from_stride ? c.to_stride : c.from_stride);
    unsigned char sources[VECTOR] = {0};
    uint64_t load_mask = 0, store_mask = 0;

    for (int64_t block = 0; block < per_vector; block++) {
        for (int64_t byte = 0; byte < c.size; byte++) {
            int64_t from = block * c.from_stride + byte, to = block * c.to_stride + byte;
            sources[to] = (unsigned char)from;
            load_mask |= UINT64_C(1) << from;
            store_mask |= UINT64_C(1) << to;
        }
    }
    const __m512i permutation = _mm512_loadu_si512(sources);

    int64_t done = 0;
    for (; done + per_vector <= c.count; done += per_vector) {
        __m512i data = _mm512_maskz_loadu_epi8(load_mask, c.from + done * c.from_stride);
        data = _mm512_permutexvar_epi8(permutation, data);
        _mm512_mask_storeu_epi8(c.to + done * c.to_stride, store_mask, data);
    }
    return done;
}

AVX512 static void copy_avx512(const struct nct_copy *copy)
{
    copy_blocks(copy, packs_into(copy, VECTOR, 4) ? permute_blocks(copy) : 0);
}

static bool has_avx512(void)
{
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vbmi");
}

const struct nct_copy_kernel nct_avx512_kernel = {"avx512", has_avx512, copy_avx512};
#endif
