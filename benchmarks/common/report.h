/* The parts of tables and JSON that both programs share. A figure that is missing is NAN. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include <cJSON.h>

#include "benchmarks/common/options.h"

struct statistics {
    double median;
    double spread; /* the range of the values, over their median */
};

struct statistics statistics_of(const double *values, int count);

/* Prints "PROGRAM VERSION on LIBRARY". */
void table_print_title(void);
int table_setting_width(const struct common_options *common);

/* Prints a figure and its unit right-aligned in `width` columns, or a dash if it is missing. */
void table_print_figure(int width, int decimals, double figure, const char *unit);

/* Ends a row with the columns of TABLE_OUTCOME_HEADING, and adds a line about any problem. */
#define TABLE_OUTCOME_HEADING "  NCT  bytes"
void table_print_outcome(const struct outcome *outcome);

/* Warns, once for each setting, if it asks for NCT and the MPI's own code served it. */
void report_if_unserved(const struct common_options *common, int setting,
                        const struct outcome *outcome);

/* Starts the document, with the common options under "options". */
cJSON *json_begin(const struct common_options *common);
cJSON *json_append_object(cJSON *array);
void json_add_integer(cJSON *object, const char *key, int64_t value);
void json_add_outcome(cJSON *object, const struct outcome *outcome);

/* Prints the document and frees it. */
void json_finish(cJSON *document);

#endif
