#include "store/log/clock.h"

#include "store/container/small_file.h"

/* A log of version 1 has nanoseconds since 1970 as its stamps, and those lie below this. */
#define FIRST_STAMP ((uint64_t)1 << 62)

int nct_clock_create(int directory)
{
    int err = nct_small_file_create_empty(directory, NCT_CLOCK_NAME);

    return err == -EEXIST ? 0 : err;
}

static int64_t ticks(struct nct_clock *clock)
{
    int err = clock->descriptor.fd >= 0
                  ? 0
                  : nct_descriptor_open(&clock->descriptor, clock->directory, NCT_CLOCK_NAME,
                                        clock->writable ? O_RDWR : O_RDONLY);

    /* A log of version 1 gets its clock from the first writer. */
    if (err != 0)
        return err == -ENOENT ? 0 : err;
    return nct_descriptor_fresh_size(&clock->descriptor);
}

int nct_clock_read(struct nct_clock *clock, uint64_t *stamp)
{
    int64_t now = ticks(clock);

    *stamp = FIRST_STAMP + (uint64_t)nct_max(now, 0);
    return nct_error_of(now);
}

/* It reads the clock anew: others may have moved it past the stamp, and readers seen that. */
int nct_clock_pass(struct nct_clock *clock, uint64_t stamp)
{
    int64_t result = ticks(clock);
    char zero = 0;

    if (result >= 0 && (clock->descriptor.fd < 0 || stamp >= INT64_MAX))
        return nct_fail(-EIO, "the container's " NCT_CLOCK_NAME " is missing or damaged");
    if (result >= 0)
        result = nct_descriptor_move(&clock->descriptor, NCT_WRITE, &(struct iovec){&zero, 1}, 1,
                                     nct_max(result, (int64_t)stamp - (int64_t)FIRST_STAMP),
                                     NCT_UNCOUNTED);
    return result < 0 ? (int)result : nct_descriptor_flush(&clock->descriptor);
}
