/* The peak of this process's resident memory, as Linux reports it. */
#ifndef BENCH_VIEW_PEAK_H
#define BENCH_VIEW_PEAK_H

#include <stdint.h>

/* Lowers the peak to what is in use now, and returns it. Both end the job if /proc refuses. */
int64_t peak_reset(void);
int64_t peak_bytes(void);

#endif
