/* The methods, by name. */
#ifndef NCT_PLAN_METHOD_H
#define NCT_PLAN_METHOD_H

#include "nct/plan/plan.h"

extern const struct nct_method nct_naive_method;
extern const struct nct_method nct_adaptive_method;

/* Ends with NULL. */
extern const struct nct_method *const nct_builtin_methods[];

/* What stands in for a method where no hole may be touched. */
const struct nct_method *nct_exact_method(const struct nct_method *method, nct_direction direction);

/* Finds a built-in or a registered method, by a name as people type it. */
bool nct_method_find(const char *name, struct nct_method *method);

#endif
