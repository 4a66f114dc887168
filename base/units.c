/*
 * A quantity is split into a number and a unit, and the unit is looked up in a table. The number is
 * a long double, which holds every 64-bit size exactly.
 */
#include "base/units.h"

#include "base/text.h"

#include <locale.h>

struct unit {
    const char *name;
    long double factor;
};

#define KIB 1024.0L
#define MIB (KIB * KIB)
#define GIB (MIB * KIB)
#define TIB (GIB * KIB)

static const struct unit byte_units[] = {
    {"", 1},      {"b", 1},      {"byte", 1},  {"bytes", 1}, {"k", KIB},   {"ki", KIB},
    {"kib", KIB}, {"kb", 1e3L},  {"m", MIB},   {"mi", MIB},  {"mib", MIB}, {"mb", 1e6L},
    {"g", GIB},   {"gi", GIB},   {"gib", GIB}, {"gb", 1e9L}, {"t", TIB},   {"ti", TIB},
    {"tib", TIB}, {"tb", 1e12L}, {NULL, 0},
};

static const struct unit bit_units[] = {
    {"kbit", 1e3L / 8}, {"mbit", 1e6L / 8}, {"gbit", 1e9L / 8}, {"tbit", 1e12L / 8}, {NULL, 0},
};

/* Microseconds come with a u, a micro sign or a Greek mu. */
static const struct unit time_units[] = {
    {"", 1},
    {"s", 1},
    {"sec", 1},
    {"seconds", 1},
    {"ms", 1e-3L},
    {"msec", 1e-3L},
    {"us", 1e-6L},
    {"usec", 1e-6L},
    {"\xc2\xb5s", 1e-6L},
    {"ns", 1e-9L},
    {"nsec", 1e-9L},
    {"min", 60},
    {"\xce\xbcs", 1e-6L},
    {NULL, 0},
};

static const struct unit no_unit[] = {{"", 1}, {NULL, 0}};

struct quantity {
    long double number;
    char unit[16]; /* lower case, with no spaces */
};

static bool split(const char *text, struct quantity *quantity)
{
    text += strspn(text, NCT_SPACES);
    /* strtold would also take a sign, "inf", "nan" and hexadecimal. */
    size_t digits = strspn(text, "0123456789.");
    if (digits == 0 || text[digits] == 'x' || text[digits] == 'X')
        return false;

    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!c_locale)
        return false;
    char *end;
    quantity->number = strtold_l(text, &end, c_locale);
    freelocale(c_locale);
    if (end == text)
        return false;

    size_t length = 0;
    for (; *end && length + 1 < sizeof quantity->unit; end++) {
        if (!strchr(NCT_SPACES, *end))
            quantity->unit[length++] = (char)(*end >= 'A' && *end <= 'Z' ? *end - 'A' + 'a' : *end);
    }
    quantity->unit[length] = '\0';
    return *end == '\0';
}

static bool apply_unit(struct quantity *quantity, const struct unit *units)
{
    for (; units->name; units++) {
        if (strcmp(units->name, quantity->unit) == 0) {
            quantity->number *= units->factor;
            return quantity->number < 0x1p63L;
        }
    }
    return false;
}

bool nct_parse_size(const char *text, int64_t *bytes)
{
    struct quantity size;

    if (!split(text, &size))
        return false;
    long double typed = size.number;
    if (!apply_unit(&size, byte_units))
        return false;
    *bytes = (int64_t)size.number;
    if (size.number == typed)
        return (long double)*bytes == typed; /* "1.500" may mean 1500: don't guess */
    if (size.number - (long double)*bytes >= 0.5L && *bytes < INT64_MAX)
        ++*bytes;
    return true;
}

bool nct_parse_count(const char *text, int64_t *count)
{
    struct quantity number;

    if (!split(text, &number) || !apply_unit(&number, no_unit))
        return false;
    *count = (int64_t)number.number;
    return (long double)*count == number.number;
}

bool nct_has_digit_groups(const char *list)
{
    for (const char *comma = list; (comma = strstr(comma, ",0")); comma++) {
        if (comma > list && strchr("0123456789", comma[-1]) && strspn(comma + 1, "0123456789") == 3)
            return true;
    }
    return false;
}

bool nct_parse_rate(const char *text, double *bytes_per_second)
{
    struct quantity rate;

    if (!split(text, &rate))
        return false;
    char *per = strchr(rate.unit, '/');
    if (per && (strcmp(per, "/s") == 0 || strcmp(per, "/sec") == 0))
        *per = '\0';
    if (!apply_unit(&rate, byte_units) && !apply_unit(&rate, bit_units))
        return false;
    *bytes_per_second = (double)rate.number;
    return true;
}

bool nct_parse_time(const char *text, double *seconds)
{
    struct quantity time;

    if (!split(text, &time) || !apply_unit(&time, time_units))
        return false;
    *seconds = (double)time.number;
    return true;
}

void nct_format_real(char *text, size_t capacity, double value)
{
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    locale_t previous = uselocale(c_locale);

    snprintf(text, capacity, "%.15g", value);
    uselocale(previous);
    if (c_locale)
        freelocale(c_locale);
}
