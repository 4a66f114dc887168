/* Exponential backoff: something that keeps failing is tried less and less often. */
#ifndef NCT_BASE_BACKOFF_H
#define NCT_BASE_BACKOFF_H

#include "base/base.h"

struct nct_backoff {
    int pause, length; /* chances still to be skipped, and in the whole of the latest pause */
};

/* Returns whether this chance is to be skipped, and counts it if so. */
static inline bool nct_backoff_skips(struct nct_backoff *backoff)
{
    return backoff->pause > 0 && backoff->pause--;
}

static inline void nct_backoff_fail(struct nct_backoff *backoff)
{
    enum { LONGEST_PAUSE = 63 };

    if (backoff->length < LONGEST_PAUSE)
        backoff->length = 2 * backoff->length + 1;
    backoff->pause = backoff->length;
}

#endif
