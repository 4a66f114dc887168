/* Hints as values: parsing, their canonical text, and what they mean for the engine. */
#ifndef NCT_HINTS_H
#define NCT_HINTS_H

#include "hints/list.h"
#include "hints/table.h"
#include "nct/file.h"

struct nct_hints {
    bool set[NCT_HINTS];
    double
        number[NCT_HINTS]; /* or the index of a choice; every allowed size is exact in a double */
    bool off;              /* nct_ds_method=off */
    struct nct_method method;
    char stats[NCT_VALUE_SIZE]; /* "off", "stderr" or a path */
};

/* Parses the keys of the table, and passes over others. Returns 0, or -EINVAL for a bad value. */
int nct_hints_parse(struct nct_hints *hints, const struct nct_hint_list *list);

/* Adds the hints that are set, so that equal values give equal text. Returns 0 or -E2BIG. */
int nct_hints_encode(const struct nct_hints *hints, struct nct_hint_list *list);

/* Writes what a hint may be, for people. */
void nct_hint_describe_values(const struct nct_hint *hint, char *text, size_t capacity);

/* Settings for a writer that is alone, and may sieve. */
void nct_hints_to_settings(const struct nct_hints *hints, struct nct_settings *settings);

/* Adds all of NCT's own hints, with the values in force on this file. Returns 0 or -E2BIG. */
int nct_hints_in_force(const struct nct_hints *hints, const struct nct_file *file,
                       struct nct_hint_list *list);

#endif
