#include "store/container/sizes.h"

#include "base/checksum.h"
#include "nct/shape/shape.h"
#include "store/container/header.h"

enum { NUMBER = 8, SLOT = 2 * NUMBER };

int nct_sizes_open(struct nct_sizes *sizes, int directory, bool writable)
{
    int err = nct_descriptor_open(&sizes->descriptor, directory, NCT_SIZES_NAME,
                                  writable ? O_RDWR : O_RDONLY);

    sizes->locks_work = err == 0 && nct_locks_work(&sizes->descriptor);
    return err == -ENOENT ? -EIO : err;
}

static int decode(struct nct_sizes *sizes, int data_file, const char *slot)
{
    uint64_t size = nct_get_number(slot, NUMBER), checksum = nct_get_number(slot + NUMBER, NUMBER);

    if (size > (uint64_t)NCT_MAX_OFFSET ||
        ((size || checksum) && checksum != XXH64(slot, NUMBER, (uint64_t)data_file)))
        return nct_fail(-EIO, "the size of data file %d is damaged in " NCT_SIZES_NAME, data_file);
    sizes->recorded[data_file] = (int64_t)size;
    return 0;
}

int nct_sizes_begin(struct nct_sizes *sizes, int count, bool may_lock, bool changes)
{
    char slots[NCT_MOST_DATA_FILES][SLOT] = {0};
    int64_t length = (int64_t)count * SLOT, result = 0;

    if (may_lock && sizes->locks_work)
        result =
            nct_lock_acquire(&sizes->lock, &sizes->descriptor, 0, length, changes, NCT_UNCOUNTED);
    if (result == 0)
        result = nct_descriptor_move(&sizes->descriptor, NCT_READ,
                                     &(struct iovec){slots, (size_t)length}, 1, 0, NCT_UNCOUNTED);
    for (int i = 0; result >= 0 && i < count; i++)
        result = decode(sizes, i, slots[i]);
    return result < 0 ? (int)result : 0;
}

int nct_sizes_set(struct nct_sizes *sizes, int data_file, int64_t size)
{
    char slot[SLOT];

    if (size == sizes->recorded[data_file])
        return 0;
    nct_put_number(slot, NUMBER, (uint64_t)size);
    nct_put_number(slot + NUMBER, NUMBER, XXH64(slot, NUMBER, (uint64_t)data_file));
    sizes->recorded[data_file] = size;
    sizes->unsynced = true;
    int64_t written =
        nct_descriptor_move(&sizes->descriptor, NCT_WRITE, &(struct iovec){slot, SLOT}, 1,
                            (int64_t)data_file * SLOT, NCT_UNCOUNTED);
    return written < 0 ? (int)written : 0;
}

int nct_sizes_end(struct nct_sizes *sizes, int err)
{
    int unlock_err = nct_lock_release(&sizes->lock, NCT_UNCOUNTED);

    return nct_first_error(err, unlock_err);
}
