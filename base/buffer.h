/* Memory that grows when more is needed, and keeps its contents. */
#ifndef NCT_BASE_BUFFER_H
#define NCT_BASE_BUFFER_H

#include "base/base.h"

struct nct_buffer {
    void *bytes;
    int64_t size;
};

/* Returns 0 or -ENOMEM. */
static inline int nct_buffer_reserve(struct nct_buffer *buffer, int64_t size)
{
    if (size <= buffer->size)
        return 0;
    void *bytes = nct_os.realloc(buffer->bytes, (size_t)size);
    if (!bytes)
        return nct_fail(-ENOMEM, "no memory for compression");
    *buffer = (struct nct_buffer){bytes, size};
    return 0;
}

/* Reserves half as much again, so that a list which grows item by item is seldom copied. */
static inline int nct_buffer_grow(struct nct_buffer *buffer, int64_t items, size_t item_size)
{
    int64_t size = items * (int64_t)item_size;

    return size <= buffer->size ? 0 : nct_buffer_reserve(buffer, size + size / 2);
}

static inline bool nct_is_zero(const char *bytes, int64_t size)
{
    return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, (size_t)size - 1) == 0);
}

static inline void nct_buffer_free(struct nct_buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct nct_buffer){0};
}

#endif
