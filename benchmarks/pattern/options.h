/* The command line of mpi-pattern-bench. */
#ifndef BENCH_PATTERN_OPTIONS_H
#define BENCH_PATTERN_OPTIONS_H

#include "benchmarks/common/options.h"
#include "benchmarks/common/pattern.h"
#include "benchmarks/pattern/slice.h"

struct options {
    struct common_options common;
    struct pattern *patterns;
    int pattern_count;
    int64_t offset;
    int64_t size;
    int64_t file_size; /* holds `size` after the offset of any pattern */
    int64_t call_size;
    int64_t tiles_per_call; /* overrides call_size unless 0 */
    double deadline;        /* none if 0 */
    bool partitioned;
    bool collective;
    bool cold;
    bool small_pages;
    bool open_to_close;
    bool new_file;
    bool sync;
    bool offset_is_hole;
    bool fit_calls;
    bool lean;
    struct array array; /* in place of the patterns, if it has dimensions */
    const char **slices;
    int slice_count;

    /* Only while parsing. */
    int64_t data, hole; /* -1 until given */
};

void pattern_options_parse(struct options *options, int argc, char **argv);
void pattern_options_free(struct options *options);

/* Where a pattern starts in the file. */
int64_t pattern_offset(const struct options *options, const struct pattern *pattern);

#endif
