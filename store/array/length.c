/*
 * The logical size of a chunked container, as the size of a sparse file. Writing its last byte
 * raises that size in one step on any file system, where a stored number would need a lock.
 */
#include "store/container/container.h"

/* Only another open could have shrunk it unnoticed, and only over a network does asking cost. */
static bool trusts_what_it_knows(const struct nct_container *container)
{
    const struct nct_length *length = &container->chunked->length;

    return length->known >= 0 && length->descriptor.filesystem.remote &&
           !container->among_other_opens;
}

int64_t nct_length_get(struct nct_container *container, int64_t wanted)
{
    struct nct_length *length = &container->chunked->length;

    if (!trusts_what_it_knows(container) || length->known < wanted)
        length->known = nct_descriptor_fresh_size(&length->descriptor);
    return length->known;
}

int nct_length_extend(struct nct_container *container, int64_t end)
{
    struct nct_length *length = &container->chunked->length;
    int64_t result = nct_length_get(container, 0);
    char zero = 0;

    if (result < 0 || result >= end)
        return nct_error_of(result);
    length->unsynced = true;
    length->extensions++;
    result = nct_descriptor_move(&length->descriptor, NCT_WRITE, &(struct iovec){&zero, 1}, 1,
                                 end - 1, NCT_UNCOUNTED);
    /* Asking makes a client that caches writes send them. */
    if (result >= 0 && length->descriptor.filesystem.needs_locks)
        result = nct_descriptor_fresh_size(&length->descriptor);
    if (result >= 0)
        length->known = end;
    return nct_error_of(result);
}

int nct_length_set(struct nct_length *length, int64_t size)
{
    length->unsynced = true;
    return nct_descriptor_resize(&length->descriptor, size);
}

int nct_length_sync(struct nct_length *length)
{
    int err = length->unsynced ? nct_descriptor_sync(&length->descriptor) : 0;

    length->known = -1;
    length->unsynced = err != 0;
    return err;
}

int nct_length_close(struct nct_length *length)
{
    enum { NEGLIGIBLE_BLOCKS = 16 };

    /* Each extension has taken a block. Not every file system can give them back. */
    if (length->extensions > NEGLIGIBLE_BLOCKS && length->known > 0)
        (void)fallocate(length->descriptor.fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
                        length->known);
    return nct_descriptor_close(&length->descriptor);
}
