/* AVX2: 32-byte moves, and byte shuffles for tiny blocks that lie close together. */
#include "nct/copy/blocks.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))

enum { LANE = 16, UNUSED = -128 };

/*
 * Each step loads and stores a whole lane, so each side must be dense or our own. Lanes that
 * would reach past the last block are left to the caller. Returns the blocks copied.
 */
AVX2 static int64_t shuffle_blocks(const struct nct_copy *copy)
{
    const struct nct_copy c = *copy;
    const int64_t per_lane = LANE / (c.to_stride > c.from_stride ? c.to_stride : c.from_stride);
    const int64_t steps = (c.count - LANE) / per_lane;
    const int64_t to_step = per_lane * c.to_stride, from_step = per_lane * c.from_stride;
    signed char sources[LANE];

    memset(sources, UNUSED, sizeof sources);
    for (int64_t block = 0; block < per_lane; block++) {
        for (int64_t byte = 0; byte < c.size; byte++)
            sources[block * c.to_stride + byte] = (signed char)(block * c.from_stride + byte);
    }
    const __m128i shuffle = _mm_loadu_si128((const __m128i *)sources);

    /* The next lane is loaded before this one is stored: they can overlap, and a load that
     * overlaps a pending store stalls. The bytes that it keeps are holes, which never change. */
    __m128i old = _mm_loadu_si128((const __m128i *)c.to);
    for (int64_t i = 0; i < steps; i++) {
        __m128i *to = (__m128i *)(c.to + i * to_step);
        __m128i data = _mm_loadu_si128((const __m128i *)(c.from + i * from_step));
        data = _mm_shuffle_epi8(data, shuffle);
        if (c.to_stride > c.size) {
            data = _mm_blendv_epi8(data, old, shuffle);
            old = _mm_loadu_si128((const __m128i *)((char *)to + to_step));
        }
        _mm_storeu_si128(to, data);
    }
    return steps * per_lane;
}

AVX2 static void copy_avx2(const struct nct_copy *copy)
{
    bool shuffles = packs_into(copy, LANE, 2) && (copy->own_to || copy->to_stride == copy->size) &&
                    (copy->own_from || copy->from_stride == copy->size);

    copy_blocks(copy, shuffles ? shuffle_blocks(copy) : 0);
}

static bool has_avx2(void)
{
    return __builtin_cpu_supports("avx2");
}

const struct nct_copy_kernel nct_avx2_kernel = {"avx2", has_avx2, copy_avx2};
#endif
