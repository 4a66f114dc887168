/* The parameters of distributions: their types, and their canonical text. */
#include "store/placement/distribution.h"

const char *const nct_parameter_type_names[NCT_PARAMETER_TYPES] = {
    "int", "unsigned int", "int64", "unsigned int64", "char", "string", "double"};

static const struct {
    int64_t least, most;
} integers[] = {
    [NCT_PARAMETER_INT] = {INT_MIN, INT_MAX},
    [NCT_PARAMETER_UNSIGNED_INT] = {0, UINT_MAX},
    [NCT_PARAMETER_INT64] = {-INT64_MAX, INT64_MAX},
    [NCT_PARAMETER_UNSIGNED_INT64] = {0, INT64_MAX},
};

const struct nct_parameter *nct_parameter_find(const struct nct_distribution_kind *kind,
                                               const char *name)
{
    for (int i = 0; i < NCT_MAX_PARAMETERS && kind->parameters[i].name; i++) {
        if (strcmp(kind->parameters[i].name, name) == 0)
            return &kind->parameters[i];
    }
    return NULL;
}

static bool is_integer(nct_parameter_type type)
{
    return type <= NCT_PARAMETER_UNSIGNED_INT64;
}

/* Whether the value is of this type. If so, it is rewritten in its canonical form. */
static bool normalize(char value[NCT_PARAMETER_SIZE], nct_parameter_type type)
{
    bool negative = value[0] == '-';
    int64_t whole;
    double real;

    if (type == NCT_PARAMETER_STRING || type == NCT_PARAMETER_CHAR)
        return value[0] && (type == NCT_PARAMETER_STRING || !value[1]);
    if (type == NCT_PARAMETER_DOUBLE) {
        if (!nct_parse_time(value + negative, &real))
            return false;
        nct_format_real(value + negative, NCT_PARAMETER_SIZE - 1, real);
        return true;
    }
    if (!nct_parse_size(value + negative, &whole))
        return false;
    whole = negative ? -whole : whole;
    snprintf(value, NCT_PARAMETER_SIZE, "%" PRId64, whole);
    return whole >= integers[type].least && whole <= integers[type].most;
}

nct_value nct_parameter_value(nct_parameter_type type, const char *text)
{
    bool negative = text[0] == '-';
    double real = 0;

    if (is_integer(type))
        return (nct_value){.integer = strtoll(text, NULL, 10)};
    if (type != NCT_PARAMETER_DOUBLE)
        return (nct_value){.text = text};
    (void)nct_parse_time(text + negative, &real); /* strtod would follow the program's locale */
    return (nct_value){.real = negative ? -real : real};
}

int nct_distribution_choose(struct nct_distribution_choice *choice,
                            const struct nct_parameter *parameter, nct_parameter_type type,
                            const char *text)
{
    char *value = choice->values[parameter - choice->kind->parameters];

    if (type != parameter->type && !(is_integer(type) && is_integer(parameter->type)))
        return nct_fail(-EINVAL, "the type of %s is %s, not %s", parameter->name,
                        nct_parameter_type_names[parameter->type], nct_parameter_type_names[type]);
    if (!nct_trim(value, NCT_PARAMETER_SIZE, text))
        return nct_fail(-EINVAL, "the value is longer than %d characters", NCT_PARAMETER_SIZE - 1);
    if (!normalize(value, type))
        return nct_fail(-EINVAL, "\"%.64s\" is no %s", text, nct_parameter_type_names[type]);
    if (!normalize(value, parameter->type))
        return nct_fail(-EINVAL, "\"%.64s\" is out of range", text);
    int err = parameter->check ? parameter->check(value) : 0;
    if (err == 0 && strchr(value, '\n'))
        err = nct_fail(-EINVAL, "the value has several lines");
    return err;
}
