/*
 * One allocation of the native size serves both steps, since external32 is never longer. A write
 * packs into it, and converts in place. A read lands at its end, and is converted towards its
 * start.
 */
#include "adio/memory/staging.h"

#include "adio/comm/error.h"
#include "nct/move/pack.h"

/* Between the program's buffer and the start of `bytes`. */
static int copy_native(struct nct_staging *staging, int64_t size)
{
    const struct nct_user_buffer *user = &staging->user;
    struct nct_cursor cursor;

    if (size == 0)
        return MPI_SUCCESS;
    if (staging->gpu.runtime)
        return nct_mpi_error_class(nct_gpu_copy_packed(&staging->gpu, &user->layout, user->address,
                                                       user->direction, staging->bytes, size));
    nct_cursor_start(&cursor, &user->layout, 0, size);
    nct_copy_packed(&cursor, user->address, user->direction, staging->bytes, size);
    return MPI_SUCCESS;
}

static int64_t convert(struct nct_staging *staging, int64_t size)
{
    return nct_external_convert(staging->external, staging->user.count, staging->user.direction,
                                staging->bytes, staging->data, size);
}

static int fill(struct nct_staging *staging, bool is_external32)
{
    const struct nct_user_buffer *user = &staging->user;
    const int64_t native_size = user->layout.summary.size;
    int err = is_external32 ? nct_external_decode(user->datatype, &staging->external) : MPI_SUCCESS;

    if (err != MPI_SUCCESS)
        return err;
    staging->size =
        is_external32 ? staging->external->in_file.shape->summary.size * user->count : native_size;
    staging->data =
        staging->bytes + (user->direction == NCT_READ ? native_size - staging->size : 0);
    if (user->direction == NCT_READ)
        return MPI_SUCCESS;
    err = copy_native(staging, native_size);
    if (err == MPI_SUCCESS && is_external32 && convert(staging, staging->size) < 0)
        err = MPI_ERR_CONVERSION;
    return err;
}

int nct_staging_begin(const struct nct_user_buffer *user, bool is_external32,
                      struct nct_staging **created)
{
    const struct nct_summary *data = &user->layout.summary;
    const uintptr_t first = user->address + (uintptr_t)data->first;
    struct nct_gpu gpu = {0};

    *created = NULL;
    if (data->size == 0)
        return MPI_SUCCESS;
    const bool is_in_gpu = nct_gpu_is_possible && nct_gpu_find((const void *)first, &gpu);
    if (!is_in_gpu && !is_external32)
        return MPI_SUCCESS;
    if (first == 0)
        return nct_fail(MPI_ERR_BUFFER, "the buffer is null");

    struct nct_staging *staging = nct_os.realloc(NULL, sizeof *staging + (size_t)data->size);
    if (!staging)
        return nct_fail(MPI_ERR_NO_MEM, "no memory for a copy of %" PRId64 " bytes", data->size);
    *staging = (struct nct_staging){.references = 1, .user = *user, .gpu = gpu};
    int err = fill(staging, is_external32);
    if (err != MPI_SUCCESS)
        nct_staging_release(staging);
    else
        *created = staging;
    return err;
}

int nct_staging_end(struct nct_staging *staging, int64_t *moved)
{
    if (staging->user.direction == NCT_WRITE) {
        *moved = *moved > 0 ? staging->user.layout.summary.size : 0;
        return MPI_SUCCESS;
    }
    if (staging->external)
        *moved = convert(staging, *moved);
    return copy_native(staging, *moved);
}

void nct_staging_release(struct nct_staging *staging)
{
    if (!staging || --staging->references > 0)
        return;
    nct_external_release(staging->external);
    free(staging);
}
