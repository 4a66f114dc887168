/* The clock of all timings. It is monotonic, so setting the time of day cannot upset the model. */
#include "base/stats.h"

#include <time.h>

int64_t nct_nanoseconds(void)
{
    struct timespec now = {0};

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}
