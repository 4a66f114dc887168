/*
 * Buffers in a GPU's memory. NCT links no vendor's library, and loads none: it uses the one that
 * the program has loaded, since without one the program can have no such buffer.
 */
#ifndef NCT_ADIO_MEMORY_GPU_H
#define NCT_ADIO_MEMORY_GPU_H

#include "nct/shape/shape.h"

/* Where a buffer lies. All but the runtime are the runtime's own. */
struct nct_gpu {
    const struct nct_gpu_runtime *runtime;
    void *context, *device;
    int ordinal;
};

/* Rows of `width` bytes. Neither pitch is less than that. */
struct nct_gpu_copy {
    void *to;
    const void *from;
    size_t to_pitch, from_pitch, width, rows;
};

/* A vendor's library. Those of its functions that return an int give the library's code, or 0. */
struct nct_gpu_runtime {
    const char *library; /* the start of its file's name */
    bool (*bind)(void *library);
    bool (*find)(const void *address, struct nct_gpu *gpu);

    /* Copies lie between the first and the last of these, on any thread. The last waits for them.
     */
    int (*enter)(const struct nct_gpu *gpu, void **queue);
    int (*copy)(void *queue, const struct nct_gpu_copy *copy);
    int (*leave)(const struct nct_gpu *gpu, void *queue);
};

extern const struct nct_gpu_runtime nct_cuda, nct_hip, nct_level_zero;

/* For a runtime's `bind`. `functions` is a struct with a pointer for each name. */
bool nct_gpu_bind(void *library, const char *const *names, void *functions);

/* False until the survey at an open has seen a GPU in the machine, or a runtime in the process. */
extern atomic_bool nct_gpu_is_possible;
void nct_gpu_survey(void);

/* Whether the address is in a GPU's memory. */
bool nct_gpu_find(const void *address, struct nct_gpu *gpu);

/* As nct_copy_packed, for the first `size` bytes of a layout. Returns 0 or -errno. */
int nct_gpu_copy_packed(const struct nct_gpu *gpu, const struct nct_layout *layout,
                        uintptr_t address, nct_direction direction, char *packed, int64_t size);

#endif
