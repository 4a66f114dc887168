/* The two reports of mpi-pattern-bench. Only rank 0 calls these. */
#ifndef BENCH_PATTERN_OUTPUT_H
#define BENCH_PATTERN_OUTPUT_H

#include "benchmarks/pattern/cell.h"

void print_table_heading(const struct options *options);
void print_table_cell(const struct options *options, const struct cell *cell);
void print_table_summary(const struct options *options, const struct cell *cells, int cell_count);

void print_json(const struct options *options, const struct cell *cells, int cell_count);

#endif
