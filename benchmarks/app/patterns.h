/* The patterns of real programs. To add one, write a function and a row in patterns.c. */
#ifndef BENCH_APP_PATTERNS_H
#define BENCH_APP_PATTERNS_H

#include "benchmarks/app/script.h"

struct app_pattern {
    const char *name;
    bool collective;
    void (*describe)(struct script *script); /* every rank must come to as many calls */
    const char *summary;
};

extern const struct app_pattern app_patterns[];
extern const int app_pattern_count;

#endif
