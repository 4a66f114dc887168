/* Copies with non-temporal stores, for a destination that would not stay in the cache anyway. */
#include "nct/copy/copy.h"

#ifdef __x86_64__
#include <emmintrin.h>

enum {
    LINE = 64,
    /* Bytes of data. The processor's own prefetching loses track at each hole, and each page. */
    AHEAD = 2048,
};

static void stream_block(char *to, const char *from, const struct nct_copy *copy, int64_t blocks,
                         int64_t bytes)
{
    const int64_t size = copy->size, hole = copy->from_stride - size;
    const uintptr_t ahead = (uintptr_t)from + (uintptr_t)(blocks * copy->from_stride + bytes);
    int64_t done = nct_min((int64_t)(-(uintptr_t)to % LINE), size);

    memcpy(to, from, (size_t)done);
    for (; done + LINE <= size; done += LINE) {
        __builtin_prefetch((char *)(ahead + (uintptr_t)(done + (done + bytes < size ? 0 : hole))));
        for (int i = 0; i < LINE / (int)sizeof(__m128i); i++)
            _mm_stream_si128((__m128i *)(to + done) + i,
                             _mm_loadu_si128((const __m128i *)(from + done) + i));
    }
    memcpy(to + done, from + done, (size_t)(size - done));
}

void nct_copy_streaming(const struct nct_copy *copy)
{
    const int64_t blocks = AHEAD / copy->size, bytes = AHEAD % copy->size;

    for (int64_t i = 0; i < copy->count; i++)
        stream_block(copy->to + i * copy->to_stride, copy->from + i * copy->from_stride, copy,
                     blocks, bytes);
    _mm_sfence();
}
#else
void nct_copy_streaming(const struct nct_copy *copy)
{
    nct_copy_kernel()->copy(copy);
}
#endif
