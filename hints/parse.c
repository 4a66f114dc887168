/* From the text of hints to values, and back. */
#include "base/text.h"
#include "base/units.h"
#include "hints/hints.h"
#include "hints/spelling.h"
#include "nct/plan/method.h"
#include "store/codec/codec.h"

static bool parse_number(enum nct_hint_type type, const char *text, double *number)
{
    bool negative = type == NCT_TYPE_COUNT && text[0] == '-';
    int64_t whole;

    if (type == NCT_TYPE_RATE)
        return nct_parse_rate(text, number);
    if (type == NCT_TYPE_TIME)
        return nct_parse_time(text, number);
    if (!(type == NCT_TYPE_SIZE ? nct_parse_size : nct_parse_count)(text + negative, &whole))
        return false;
    *number = (double)(negative ? -whole : whole);
    return true;
}

/* A switch such as nct_stats=1 should not make a file named "1". */
static bool looks_like_a_switch(const char *word)
{
    static const char *const switches[] = {
        "", "0", "1", "on", "true", "false", "yes", "no", "enable", "disable", "stdout", "-", NULL};

    return nct_find_word(switches, word) >= 0;
}

static bool parse_directories(struct nct_placement *placement, const char *word, const char *text)
{
    char list[NCT_PARAMETER_SIZE], *directories[NCT_MOST_DATA_FILES];
    int used = 0;

    if (strcmp(word, "off") == 0)
        return true;
    nct_trim(list, sizeof list, text);
    int count = nct_split_directories(list, directories);
    for (int i = 0; i < count; i++)
        used +=
            snprintf(placement->directories + used, sizeof placement->directories - (size_t)used,
                     "%s%s", i ? ":" : "", directories[i]);
    return count > 0 && !looks_like_a_switch(word);
}

static struct nct_extents *extents_for(struct nct_array_params *params, enum nct_hint_id id)
{
    if (id == NCT_HINT_ARRAY)
        return &params->sizes;
    return id == NCT_HINT_BLOCK ? &params->block : &params->shape;
}

/* The number of a hint that is not set is 0, which these all take to mean the default. */
static void complete_params(struct nct_array_params *params, const struct nct_hints *hints)
{
    params->item = (int64_t)hints->number[NCT_HINT_ITEM];
    params->steps = (int64_t)hints->number[NCT_HINT_CHUNK_STEPS];
    params->chunk_size = (int64_t)hints->number[NCT_HINT_CHUNK_SIZE];
    params->has_offset = hints->set[NCT_HINT_ARRAY_OFFSET];
    params->offset = (int64_t)hints->number[NCT_HINT_ARRAY_OFFSET];
    params->has_order = hints->set[NCT_HINT_CHUNK_ORDER];
    params->order = (enum nct_chunk_order)hints->number[NCT_HINT_CHUNK_ORDER];
    params->type = (enum nct_item_type)hints->number[NCT_HINT_ITEM_TYPE];
}

static bool parse_value(struct nct_hints *hints, enum nct_hint_id id, const char *text)
{
    const struct nct_hint *hint = &nct_hint_table[id];
    double *number = &hints->number[id];
    char word[NCT_VALUE_SIZE];

    nct_fold_word(word, sizeof word, text);
    hints->set[id] = true;
    switch (hint->type) {
    case NCT_TYPE_CHOICE:
        *number = nct_find_word(hint->words, word);
        return *number >= 0;
    case NCT_TYPE_METHOD:
        hints->off = strcmp(word, "off") == 0;
        return hints->off || nct_method_find(word, &hints->method);
    case NCT_TYPE_PATH:
        nct_trim(id == NCT_HINT_STATS ? hints->stats : hints->profile, NCT_VALUE_SIZE,
                 nct_find_word(hint->words, word) >= 0 ? word : text);
        return !looks_like_a_switch(word);
    case NCT_TYPE_DISTRIBUTION:
        hints->placement.named = true;
        hints->placement.choice.kind = nct_distribution_find(word);
        return hints->placement.choice.kind != NULL;
    case NCT_TYPE_DIRECTORIES:
        return parse_directories(&hints->placement, word, text);
    case NCT_TYPE_EXTENTS:
        hints->set[id] = strcmp(word, "auto") != 0;
        return !hints->set[id] || nct_extents_parse(extents_for(&hints->placement.array, id), text);
    case NCT_TYPE_CODEC:
        return nct_codec_parse(&hints->placement.compression, word);
    case NCT_TYPE_ALIAS:
        hints->set[id] = false; /* it counts as the parameter */
        return true;
    default:
        if (nct_key_is_own(hint->name) && strcmp(word, "auto") == 0) {
            hints->set[id] = false;
            return true;
        }
        return parse_number(hint->type, text, number) && *number >= hint->least &&
               *number <= hint->most;
    }
}

static void append_text(char *text, size_t capacity, const char *separator, const char *more)
{
    size_t used = strlen(text);

    snprintf(text + used, capacity - used, "%s%s", used ? separator : "", more);
}

void nct_hint_describe_values(const struct nct_hint *hint, char *text, size_t capacity)
{
    text[0] = '\0';
    if (hint->type == NCT_TYPE_METHOD) {
        for (const struct nct_method *const *method = nct_builtin_methods; *method; method++)
            append_text(text, capacity, ", ", (*method)->name);
        append_text(text, capacity, ", ", "off or a registered name");
    } else if (hint->type == NCT_TYPE_DISTRIBUTION) {
        for (const struct nct_distribution_kind *const *kind = nct_builtin_kinds; *kind; kind++)
            append_text(text, capacity, ", ", (*kind)->name);
        append_text(text, capacity, " or ", "a registered name");
    } else if (hint->type == NCT_TYPE_CHOICE) {
        for (const char *const *word = hint->words; *word; word++)
            append_text(text, capacity, word[1] ? ", " : " or ", *word);
    } else {
        append_text(text, capacity, "", hint->allowed);
    }
}

int nct_hints_parse(struct nct_hints *hints, const struct nct_hint_list *list)
{
    *hints = (struct nct_hints){.method = nct_adaptive_method,
                                .stats = "off",
                                .profile = "off",
                                .number[NCT_HINT_FIRST_SERVER] = -1,
                                .placement.choice.kind = &nct_simple_stripe};

    for (enum nct_hint_id id = 0; id < NCT_HINTS; id++) {
        const struct nct_hint *hint = &nct_hint_table[id];
        const char *value = nct_list_get(list, hint->name);
        if (value && !parse_value(hints, id, value)) {
            char allowed[NCT_MESSAGE_SIZE / 2];
            nct_hint_describe_values(hint, allowed, sizeof allowed);
            return nct_fail(-EINVAL, "%s cannot be \"%.64s\": it must be %s", hint->name, value,
                            allowed);
        }
    }
    hints->placement.servers = (int)hints->number[NCT_HINT_STRIPING_FACTOR];
    hints->placement.first_server = (int)nct_max((int64_t)hints->number[NCT_HINT_FIRST_SERVER], -1);
    complete_params(&hints->placement.array, hints);
    hints->placement.compression.chunk_size = (int64_t)hints->number[NCT_HINT_CHUNK_SIZE];
    hints->placement.compression.memory = (int64_t)hints->number[NCT_HINT_CODEC_MEMORY];
    if (nct_codec_check(hints->placement.compression.codec) != 0)
        return nct_fail(-EINVAL, "nct_codec: %s", nct_error_message());
    return nct_hints_parse_parameters(hints, list);
}

int nct_hint_check_key(const char *key)
{
    if (nct_key_is_own(key) && !nct_hint_find(key))
        return nct_fail(-EINVAL, "%s is not a hint; did you mean %s?", key, nct_key_meant(key));
    return 0;
}

static bool may_need_plugin(const char *key)
{
    const struct nct_hint *hint = nct_hint_find(key);

    if (hint)
        return hint->type == NCT_TYPE_METHOD || hint->type == NCT_TYPE_DISTRIBUTION;
    return nct_key_may_be_parameter(key);
}

/* A parameter is read as if its distribution were chosen. */
static int parse_alone(struct nct_hints *hints, const char *key, const char *value)
{
    struct nct_hint_list list;
    int err = may_need_plugin(key) ? nct_plugins_load_environment() : 0;
    const struct nct_distribution_kind *kind = nct_key_distribution(key);

    list.used = 0;
    if (err == 0)
        err = nct_list_set(&list, key, value);
    if (err == 0 && kind)
        err = nct_list_set(&list, nct_hint_table[NCT_HINT_DISTRIBUTION].name, kind->name);
    return err ? err : nct_hints_parse(hints, &list);
}

int nct_hint_check_value(const char *key, const char *value)
{
    struct nct_hints hints;

    return parse_alone(&hints, key, value);
}

int nct_hint_normalize(const char *key, const char *value, char normal[NCT_VALUE_SIZE])
{
    struct nct_hint_list list = {0};
    struct nct_hints hints;
    int err = parse_alone(&hints, key, value);

    if (err == 0)
        err = nct_key_distribution(key)
                  ? nct_hints_encode_parameters(&hints.placement.choice, &list)
                  : nct_hints_encode(&hints, &list);
    const char *first = nct_list_next(&list, NULL);
    snprintf(normal, NCT_VALUE_SIZE, "%s", first ? nct_list_value(first) : "auto");
    return err;
}

static const char *format_value(const struct nct_hints *hints, enum nct_hint_id id,
                                char digits[NCT_EXTENTS_TEXT_SIZE])
{
    switch (nct_hint_table[id].type) {
    case NCT_TYPE_EXTENTS:
        return nct_extents_format(
            extents_for((struct nct_array_params *)&hints->placement.array, id), digits);
    case NCT_TYPE_CODEC:
        return nct_codec_format(&hints->placement.compression, digits);
    case NCT_TYPE_CHOICE:
        return nct_hint_table[id].words[(int)hints->number[id]];
    case NCT_TYPE_METHOD:
        return hints->off ? "off" : hints->method.name;
    case NCT_TYPE_PATH:
        return id == NCT_HINT_STATS ? hints->stats : hints->profile;
    case NCT_TYPE_DISTRIBUTION:
        return hints->placement.choice.kind->name;
    case NCT_TYPE_DIRECTORIES:
        return hints->placement.directories[0] ? hints->placement.directories : "off";
    default:
        if (hints->number[id] < 0 && nct_key_is_own(nct_hint_table[id].name))
            return "auto";
        nct_format_real(digits, NCT_EXTENTS_TEXT_SIZE, hints->number[id]);
        return digits;
    }
}

int nct_hints_encode(const struct nct_hints *hints, struct nct_hint_list *list)
{
    char digits[NCT_EXTENTS_TEXT_SIZE];

    for (enum nct_hint_id id = 0; id < NCT_HINTS; id++) {
        if (!hints->set[id])
            continue;
        int err = nct_list_set(list, nct_hint_table[id].name, format_value(hints, id, digits));
        if (err != 0)
            return err;
    }
    return nct_hints_encode_parameters(&hints->placement.choice, list);
}
