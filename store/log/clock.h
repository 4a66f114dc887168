/*
 * The logical clock of a log, which all its opens share as the size of a file. Writing a last byte
 * raises that in one step on any file system, with no lock. A writer raises it past its stamps once
 * its records are published. So a later write gets a later stamp, and a reader knows when to look.
 *
 * Functions return 0 or -errno.
 */
#ifndef NCT_STORE_LOG_CLOCK_H
#define NCT_STORE_LOG_CLOCK_H

#include "base/io/descriptor.h"

#define NCT_CLOCK_NAME "nct-clock"

/* A log of version 1 has nanoseconds since 1970 as its stamps, and those lie below this. */
#define NCT_FIRST_STAMP ((uint64_t)1 << 62)

struct nct_clock {
    int directory;
    const char *name;
    bool writable;
    struct nct_descriptor descriptor; /* opened at its first use */
};

/* Creates the clock, unless it exists. */
int nct_clock_create(int directory);

/* Gives a stamp that is later than all that have been passed. */
int nct_clock_read(struct nct_clock *clock, uint64_t *stamp);

/* Moves it on by at least one, and past this stamp. */
int nct_clock_pass(struct nct_clock *clock, uint64_t stamp);

#endif
