/* Counts the allocations of each thread, whichever library makes them, and fails some reallocs. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "driver.h"

#include <dlfcn.h>

/* NCT allocates with realloc from NULL, which the MPIs' own code, that may not cope, does not. */
#define IS_REFUSED(memory) \
    (!(memory) && !is_starting_collective && syscalls_refuse_memory(__builtin_return_address(0)))

static _Thread_local int64_t allocations;
_Thread_local bool is_starting_collective;

#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
int __sanitizer_install_malloc_and_free_hooks(void (*allocated)(const volatile void *, size_t),
                                              void (*freed)(const volatile void *));

void *__interceptor_realloc(void *memory, size_t size);
void *realloc(void *memory, size_t size);

EARLY void *realloc(void *memory, size_t size)
{
    return IS_REFUSED(memory) ? NULL : __interceptor_realloc(memory, size);
}

EARLY static void on_allocation(const volatile void *memory, size_t size)
{
    (void)memory, (void)size;
    allocations++;
}

EARLY static void on_free(const volatile void *memory)
{
    (void)memory;
}

__attribute__((constructor)) static void install_hooks(void)
{
    __sanitizer_install_malloc_and_free_hooks(on_allocation, on_free);
}
#else
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);

void *malloc(size_t size);
void *calloc(size_t count, size_t size);
void *realloc(void *memory, size_t size);

void *malloc(size_t size)
{
    allocations++;
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    allocations++;
    return __libc_calloc(count, size);
}

void *realloc(void *memory, size_t size)
{
    allocations++;
    return IS_REFUSED(memory) ? NULL : __libc_realloc(memory, size);
}
#endif

int64_t allocations_so_far(void)
{
    return allocations;
}
