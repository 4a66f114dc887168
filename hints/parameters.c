/* The keys DISTRIBUTION:TYPE:PARAMETER, and their aliases. */
#include "base/text.h"
#include "base/units.h"
#include "hints/hints.h"

struct parts {
    char text[NCT_KEY_SIZE];
    const struct nct_distribution_kind *kind; /* NULL if the key is for no known one */
    char *type, *parameter;                   /* the second may be NULL */
};

static void take_apart(struct parts *parts, const char *key)
{
    const struct nct_hint *hint = nct_hint_find(key);
    char *rest = parts->text;

    snprintf(parts->text, sizeof parts->text, "%s",
             hint && hint->type == NCT_TYPE_ALIAS ? hint->words[0] : key);
    const char *name = strsep(&rest, ":");
    parts->type = strsep(&rest, ":");
    parts->parameter = rest;
    parts->kind = parts->type ? nct_distribution_find(name) : NULL;
}

const struct nct_distribution_kind *nct_key_distribution(const char *key)
{
    struct parts parts;

    take_apart(&parts, key);
    return parts.kind;
}

bool nct_key_places(const char *key)
{
    const struct nct_hint *hint = nct_hint_find(key);

    return hint ? hint >= &nct_hint_table[NCT_HINT_STRIPING_UNIT] &&
                      hint <= &nct_hint_table[NCT_HINT_DIRECTORIES]
                : nct_key_distribution(key) != NULL;
}

static nct_parameter_type find_type(const char *name)
{
    nct_parameter_type type = 0;

    if (strcmp(name, "uint") == 0 || strcmp(name, "unsigned_int") == 0)
        return NCT_PARAMETER_UNSIGNED_INT;
    if (strcmp(name, "uint64") == 0 || strcmp(name, "unsigned_int64") == 0)
        return NCT_PARAMETER_UNSIGNED_INT64;
    while (type < NCT_PARAMETER_TYPES && strcmp(nct_parameter_type_names[type], name) != 0)
        type++;
    return type;
}

bool nct_key_may_be_parameter(const char *key)
{
    struct parts parts;

    take_apart(&parts, key);
    return parts.parameter && find_type(parts.type) != NCT_PARAMETER_TYPES;
}

static int refuse_parameter(const struct nct_distribution_kind *kind)
{
    nct_explain("%s has no such parameter", kind->name);
    for (int i = 0; i < NCT_MAX_PARAMETERS && kind->parameters[i].name; i++)
        nct_explain("%s%s%s", nct_error_message(), i ? ", " : "; it has ",
                    kind->parameters[i].name);
    return -EINVAL;
}

static int choose(struct nct_distribution_choice *choice, const struct parts *parts,
                  const char *value)
{
    if (!parts->parameter)
        return nct_fail(-EINVAL, "the key is not DISTRIBUTION:TYPE:PARAMETER");

    const struct nct_parameter *parameter = nct_parameter_find(choice->kind, parts->parameter);
    nct_parameter_type type = find_type(parts->type);
    if (type == NCT_PARAMETER_TYPES)
        return nct_fail(-EINVAL, "the type must be int, unsigned int, int64, unsigned int64, char, "
                                 "string or double");
    if (!parameter)
        return refuse_parameter(choice->kind);
    return nct_distribution_choose(choice, parameter, type, value);
}

/* The list is in the order of precedence, so the last spelling of a parameter wins. */
int nct_hints_parse_parameters(struct nct_hints *hints, const struct nct_hint_list *list)
{
    struct nct_distribution_choice *choice = &hints->placement.choice;
    double unit = hints->number[NCT_HINT_STRIPING_UNIT];
    struct parts parts;

    if (choice->kind == &nct_simple_stripe && unit > 0)
        nct_format_real(choice->values[0], NCT_PARAMETER_SIZE, unit);
    for (const char *key = NULL; (key = nct_list_next(list, key));) {
        take_apart(&parts, key);
        if (parts.kind && parts.kind == choice->kind &&
            choose(choice, &parts, nct_list_value(key)) != 0)
            return nct_fail(-EINVAL, "%.80s: %s", key, nct_error_message());
    }
    return 0;
}

int nct_hints_encode_parameters(const struct nct_distribution_choice *choice,
                                struct nct_hint_list *list)
{
    char key[NCT_KEY_SIZE];
    int err = 0;

    for (int i = 0; err == 0 && i < NCT_MAX_PARAMETERS; i++) {
        const struct nct_parameter *parameter = &choice->kind->parameters[i];
        if (!choice->values[i][0])
            continue;
        snprintf(key, sizeof key, "%s:%s:%s", choice->kind->name,
                 nct_parameter_type_names[parameter->type], parameter->name);
        err = nct_list_set(list, key, choice->values[i]);
    }
    return err;
}

int nct_hints_describe_choice(const struct nct_distribution_choice *choice,
                              struct nct_hint_list *list)
{
    int err = nct_list_set(list, nct_hint_table[NCT_HINT_DISTRIBUTION].name, choice->kind->name);

    if (err != 0)
        return err;
    /* Only under one key, or a program that changes that one in a copy would change nothing. */
    if (choice->kind == &nct_simple_stripe)
        return nct_list_set(list, nct_hint_table[NCT_HINT_STRIPING_UNIT].name, choice->values[0]);
    return nct_hints_encode_parameters(choice, list);
}
