/* What the layers above need of the registry of distributions, beyond nct.h. */
#ifndef NCT_DISTRIBUTIONS_H
#define NCT_DISTRIBUTIONS_H

#include "base/base.h"

enum { NCT_PARAMETER_SIZE = 1025 };

/* Fails, with the cause, for a table that nct_register_distribution finds malformed. */
int nct_distribution_table_check(const nct_distribution_table *table);

#endif
