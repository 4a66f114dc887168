/*
 * Reads and raises a clock, which is the size of a file.
 *
 * Invariants:
 *  - The clock only rises, except through a crash; the first writer after one raises it again.
 *  - It passes a stamp only once the records with that stamp are published.
 */
#include "store/log/clock.h"

#include "store/container/member.h"

int nct_clock_create(int directory)
{
    int err = nct_small_file_create_empty(directory, NCT_CLOCK_NAME);

    return err == -EEXIST ? 0 : err;
}

static int64_t ticks(struct nct_clock *clock)
{
    int flags = clock->writable ? O_RDWR : O_RDONLY, err = 0;

    if (clock->descriptor.fd < 0)
        err = nct_descriptor_open(&clock->descriptor, clock->directory, clock->name, flags);
    /* A log of version 1 gets its clock from the first writer. */
    if (err != 0)
        return err == -ENOENT ? 0 : err;
    return nct_descriptor_fresh_size(&clock->descriptor);
}

int nct_clock_read(struct nct_clock *clock, uint64_t *stamp)
{
    int64_t now = ticks(clock);

    *stamp = NCT_FIRST_STAMP + (uint64_t)nct_max(now, 0);
    return nct_error_of(now);
}

/* It reads the clock anew: others may have moved it past the stamp, and readers seen that. */
int nct_clock_pass(struct nct_clock *clock, uint64_t stamp)
{
    int64_t now = ticks(clock);

    if (now < 0)
        return (int)now;
    if (clock->descriptor.fd < 0 || stamp >= INT64_MAX)
        return nct_fail(-EIO, "the container's %s is missing or damaged", clock->name);
    int64_t last = nct_max(now, (int64_t)stamp - (int64_t)NCT_FIRST_STAMP);
    int err = nct_descriptor_write(&clock->descriptor, "", 1, last, NCT_UNCOUNTED);
    return err ? err : nct_descriptor_flush(&clock->descriptor);
}
