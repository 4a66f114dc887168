/* Minimums, maximums, and arithmetic on offsets that reports overflow. */
#ifndef NCT_BASE_ARITH_H
#define NCT_BASE_ARITH_H

#include <stdbool.h>
#include <stdint.h>

static inline int64_t nct_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t nct_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* Orders two numbers for qsort. */
#define NCT_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline double nct_smaller(double a, double b)
{
    return a < b ? a : b;
}

static inline double nct_larger(double a, double b)
{
    return a > b ? a : b;
}

/* These return false on overflow. */
static inline bool nct_add(int64_t a, int64_t b, int64_t *sum)
{
    return !__builtin_add_overflow(a, b, sum);
}

static inline bool nct_multiply(int64_t a, int64_t b, int64_t *product)
{
    return !__builtin_mul_overflow(a, b, product);
}

/* The quotient is rounded up. It needs a >= 0 and b > 0. */
static inline int64_t nct_divide_up(int64_t a, int64_t b)
{
    return a / b + (a % b != 0);
}

#endif
