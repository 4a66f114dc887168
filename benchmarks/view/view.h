/* The options and the two measurements of mpi-view-bench. */
#ifndef BENCH_VIEW_H
#define BENCH_VIEW_H

#include "benchmarks/common/report.h"

enum {
    SMALL_VIEW_BLOCKS = 10,
    SMALL_CALL_BYTES = 64,
};

struct options {
    struct common_options common;
    bool seek;
    bool memory;
    int blocks; /* of the large view; a multiple of SMALL_VIEW_BLOCKS */
    int64_t call_size;
    int64_t huge_block;
};

int64_t seek_file_size(const struct options *options);
int64_t memory_file_size(const struct options *options);

/* Each adds its results to the JSON document, or prints a table if that is NULL. Each returns
 * whether every setting was verified. */
bool measure_seek(const struct options *options, cJSON *document);
bool measure_memory(const struct options *options, cJSON *document);

#endif
