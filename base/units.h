/*
 * Quantities as people type them: "4M", "4 MiB", "1.5 GB/s", "80us".
 *
 * Letter case, surrounding space and the locale change nothing. K, M, G, T and KiB, MiB, ... are
 * powers of 1024; kB, MB, ... are powers of 1000. Bare numbers are bytes, bytes per second and
 * seconds. Each parser returns false for text that is not such a quantity, or is negative.
 */
#ifndef NCT_BASE_UNITS_H
#define NCT_BASE_UNITS_H

#include "base/base.h"

bool nct_parse_size(const char *text, int64_t *bytes);
bool nct_parse_count(const char *text, int64_t *count);
bool nct_parse_rate(const char *text, double *bytes_per_second);
bool nct_parse_time(const char *text, double *seconds);

/* Writes a number that the parsers read back, with a decimal point in every locale. */
void nct_format_real(char *text, size_t capacity, double value);

/* Whether a comma in a list is rather one within a number, as in 1,024. The message says so. */
bool nct_has_digit_groups(const char *list);
#define NCT_NO_DIGIT_GROUPS "a comma separates items, so write a number such as 1024 without one"

#endif
