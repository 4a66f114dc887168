/* The AVX-512 kernel over instructions written in C, so that any processor can test its logic. */
#ifdef __x86_64__
#include <stdint.h>
#include <string.h>

typedef struct {
    char bytes[64];
} __m512i;

static __m512i _mm512_loadu_si512(const void *from)
{
    __m512i vector;

    memcpy(vector.bytes, from, sizeof vector.bytes);
    return vector;
}

static void move_masked(char *to, const char *from, uint64_t mask)
{
    for (int i = 0; i < 64; i++) {
        if (mask >> i & 1)
            to[i] = from[i];
    }
}

static __m512i _mm512_maskz_loadu_epi8(uint64_t mask, const void *from)
{
    __m512i vector = {{0}};

    move_masked(vector.bytes, from, mask);
    return vector;
}

static void _mm512_mask_storeu_epi8(void *to, uint64_t mask, __m512i vector)
{
    move_masked(to, vector.bytes, mask);
}

static __m512i _mm512_permutexvar_epi8(__m512i indexes, __m512i vector)
{
    for (int i = 0; i < 64; i++)
        indexes.bytes[i] = vector.bytes[indexes.bytes[i] & 63];
    return indexes;
}

#define AVX512
#define nct_avx512_kernel avx512_double
#include "nct/copy/avx512.c" /* NOLINT(bugprone-suspicious-include) */
#endif
