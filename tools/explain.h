/* nct-hints --explain: the plan that each method makes for a pattern, with no I/O. */
#ifndef NCT_TOOLS_EXPLAIN_H
#define NCT_TOOLS_EXPLAIN_H

#include "hints/hints.h"

/* As typed. All but the pattern may be NULL. */
struct question {
    const char *pattern, *size, *medium;
};

/* Prints the plans. Returns 0 or -errno. */
int explain(const struct question *question, const struct nct_hints *hints);

#endif
