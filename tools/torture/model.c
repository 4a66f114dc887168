/* What the file must hold. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/torture/torture.h"

enum { ALIGNMENT = 65536 }; /* of direct reads, on any device */

void model_create(struct model *model, int64_t capacity)
{
    *model = (struct model){job_alloc(capacity, 1), job_alloc(capacity, 1), capacity, 0};
}

void model_free(struct model *model)
{
    free(model->bytes);
    free(model->before);
}

void model_create_file(struct model *model, const char *path, int64_t size, struct random random,
                       struct problem *problem)
{
    FILE *file = fopen(path, "wxe");

    random_fill(&random, model->bytes, size);
    model->size = size;
    bool written = file && fwrite(model->bytes, 1, (size_t)size, file) == (size_t)size;
    if ((file && fclose(file) != 0) || !written) {
        problem_note(problem, VERDICT_FAILED, "cannot create %s: %s", path, strerror(errno));
        if (file)
            unlink(path);
    }
}

void model_resize(struct model *model, int64_t size)
{
    memset(model->bytes + size, 0, (size_t)(model->capacity - size));
    memset(model->before + size, 0, (size_t)(model->capacity - size));
    model->size = size;
}

static void flip(unsigned char *restrict bytes, const unsigned char *restrict bits, int64_t size)
{
    for (int64_t i = 0; i < size; i++)
        bytes[i] ^= bits[i];
}

void model_merge(struct model *model)
{
    MPI_Allreduce(MPI_IN_PLACE, &model->size, 1, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
    flip(model->bytes, model->before, model->size);
    MPI_Allreduce(MPI_IN_PLACE, model->bytes, (int)model->size, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD);
    flip(model->bytes, model->before, model->size);
    memcpy(model->before, model->bytes, (size_t)model->size);
}

/* Returns the bytes read, or -1. A direct read may not go on from the end of the file. */
static int64_t read_all(int fd, unsigned char *bytes, int64_t room)
{
    int64_t total = 0, got;

    do {
        got = pread(fd, bytes + total, (size_t)(room - total), total);
        total += got;
    } while (got > 0 && total % ALIGNMENT == 0 && total < room);
    return got < 0 ? -1 : total;
}

void model_compare(const struct model *model, const unsigned char *found, int64_t size,
                   struct problem *problem)
{
    if (size != model->size) {
        problem_note(problem, VERDICT_WRONG, "the file has %" PRId64 " bytes instead of %" PRId64,
                     size, model->size);
    } else if (memcmp(found, model->bytes, (size_t)size) != 0) {
        int64_t at = 0;
        while (found[at] == model->bytes[at])
            at++;
        problem_note(problem, VERDICT_WRONG,
                     "byte %" PRId64 " of the file is 0x%02x instead of 0x%02x", at, found[at],
                     model->bytes[at]);
    }
}

void model_check_file(const struct model *model, const char *path, bool evicts,
                      struct problem *problem)
{
    int64_t room = (model->size / ALIGNMENT + 1) * ALIGNMENT;
    unsigned char *allocation = job_alloc(room + ALIGNMENT, 1);
    unsigned char *found = allocation + ALIGNMENT - (uintptr_t)allocation % ALIGNMENT;
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    /* A file system that refuses the flag is left to its own rules for a fresh open. */
    if (fd >= 0)
        fcntl(fd, F_SETFL, O_DIRECT);
    int64_t size = fd < 0 ? -1 : read_all(fd, found, room);
    if (size < 0)
        problem_note(problem, VERDICT_FAILED, "cannot read the file back: %s", strerror(errno));
    else
        model_compare(model, found, size, problem);
    if (evicts)
        posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    if (fd >= 0)
        close(fd);
    free(allocation);
}
