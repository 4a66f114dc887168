/* The benchmark's pattern parser, in a job that goes on after bad input. */
#define _GNU_SOURCE
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include "benchmarks/common/job.h"

static jmp_buf refusal;
static void *allocations[8];
static int allocation_count;

void job_fail(const char *format, ...)
{
    (void)format;
    longjmp(refusal, 1);
}

void *job_alloc(int64_t count, int64_t size)
{
    return allocations[allocation_count++] = calloc((size_t)max64(count, 1), (size_t)size);
}

char *job_copy(const char *text)
{
    return allocations[allocation_count++] = strdup(text);
}

static void free_all(void)
{
    while (allocation_count > 0)
        free(allocations[--allocation_count]);
}

#define free(memory) (void)(memory)
#include "benchmarks/common/pattern.c" /* NOLINT(bugprone-suspicious-include) */

/* Returns the pattern's extent, or -1 if it is refused. */
int64_t benchmark_pattern_extent(const char *text)
{
    volatile int64_t extent = -1;

    if (setjmp(refusal) == 0)
        extent = pattern_from_tuples(text).extent;
    free_all();
    return extent;
}
