/* Puts buffers into the memory of gpu_double.c. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "driver.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *library;
static bool breaks, is_used;

/* A machine with a GPU has a device file for it. */
int access(const char *name, int type)
{
    if (getenv("NCT_TEST_GPU_DEVICE") && strcmp(name, "/dev/kfd") == 0)
        return 0;
    return REAL(access)(name, type);
}

void *gpu_place(void *memory, size_t size)
{
    if (!is_used)
        return memory;
    return ((void *(*)(void *, size_t, bool))dlsym(library, "gpu_double_place"))(memory, size,
                                                                                 breaks);
}

static int use_gpu(const cJSON *args, cJSON *reply)
{
    (void)reply;
    if (member(args, "library") && !(library = dlopen(get_text(args, "library"), RTLD_NOW)))
        die("cannot load", get_text(args, "library"));
    is_used = !get_flag(args, "idle");
    breaks = get_flag(args, "breaks");
    return MPI_SUCCESS;
}

/* Those for the latest buffer, or -1 if this thread is left with a context or an error. */
static int count_copies(const cJSON *args, cJSON *reply)
{
    (void)args;
    put_integer(reply, "value", ((int (*)(void))dlsym(library, "gpu_double_copies"))());
    return MPI_SUCCESS;
}

const struct command gpu_commands[] = {{"use_gpu", use_gpu}, {"gpu_copies", count_copies}, {0}};
