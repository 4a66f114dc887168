/*
 * The logical size of a chunked container, as the size of a sparse file. Writing its last byte
 * raises that size in one step on any file system, where a stored number would need a lock.
 *
 * Invariants:
 *  - Only a collective resize lowers the size, and it makes every rank forget what it knew.
 *  - `known` is negative, or a size that the file has had since this open's last sync or resize.
 */
#include "store/array/array.h"

int64_t nct_length_get(struct nct_store *store, int64_t wanted)
{
    struct nct_length *length = &((struct nct_array_store *)store)->length;
    /* Only another open could shrink it unnoticed, and only over a network does asking cost. */
    bool is_trusted = length->known >= 0 && length->descriptor.filesystem.remote &&
                      !store->anchor->settings.among_other_opens;

    if (!is_trusted || length->known < wanted)
        length->known = nct_descriptor_fresh_size(&length->descriptor);
    return length->known;
}

int nct_length_extend(struct nct_store *store, int64_t end)
{
    struct nct_length *length = &((struct nct_array_store *)store)->length;
    int64_t size = nct_length_get(store, 0);

    if (size < 0 || size >= end)
        return nct_error_of(size);
    length->unsynced = true;
    length->extensions++;
    int err = nct_descriptor_write(&length->descriptor, "", 1, end - 1, NCT_UNCOUNTED);
    if (err == 0)
        err = nct_descriptor_flush(&length->descriptor);
    if (err == 0)
        length->known = end;
    return err;
}

/* The chunks go first, so that a crash never leaves a size with no data under it. */
int nct_length_sync(struct nct_store *store)
{
    struct nct_length *length = &((struct nct_array_store *)store)->length;
    int err = nct_store_sync(store->lower);

    if (err != 0)
        return err;
    err = length->unsynced ? nct_descriptor_sync(&length->descriptor) : 0;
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
