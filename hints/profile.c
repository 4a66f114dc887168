/* Reading a profile. docs/administrators/profile.md specifies it. */
#include "hints/profile.h"

#include "base/text.h"
#include "base/units.h"
#include "hints/config_file.h"
#include "hints/hints.h"

#define NO_VERSION "a profile starts with version = 1"

enum { CASES = 4, WORDS_SIZE = 200 };
enum section { TOP, COSTS, RULE };

/* A case is 2 * cold + direction. */
static const char *const case_names[] = {"warm read", "warm write", "cold read", "cold write",
                                         NULL};

struct quantity {
    const char *key;
    bool (*parse)(const char *text, double *value);
    double least, most;
    const char *allowed;
};

struct reader {
    struct nct_config_handler handler;
    struct nct_profile *profile;
    bool has_version;
    enum section section;
    double *figures;
    int case_lines[CASES], rule_lines[NCT_MOST_RULES];
    bool rule_has_case[NCT_MOST_RULES];
};

static bool parse_size(const char *text, double *value)
{
    int64_t size = 0;
    bool valid = nct_parse_size(text, &size);

    *value = (double)size;
    return valid;
}

static bool parse_factor(const char *text, double *value)
{
    return !text[strspn(text, "0123456789.eE+-")] && nct_parse_time(text, value);
}

#define TIME nct_parse_time, 0, NCT_LONGEST_TIME, "a time from 0 to 1000 s, such as 80 us"
#define RATE nct_parse_rate, 1, NCT_HIGHEST_RATE, "a rate from 1 B/s to 1000 TB/s, such as 2 GB/s"
#define FACTOR parse_factor, 1e-3, 1e6, "a number from 0.001 to 1000000"

static const struct quantity figures[NCT_FIGURES] = {
    [NCT_LATENCY] = {"latency", nct_parse_time, 1e-9, NCT_LONGEST_TIME,
                     "a time from 1 ns to 1000 s, such as 80 us"},
    [NCT_BANDWIDTH] = {"bandwidth", RATE},
    [NCT_LATENCY_GAIN] = {"latency_gain", FACTOR},
    [NCT_BANDWIDTH_GAIN] = {"bandwidth_gain", FACTOR},
    [NCT_SIEVE_BANDWIDTH] = {"sieve_bandwidth", RATE},
    [NCT_HOLE_BANDWIDTH] = {"hole_bandwidth", RATE},
    [NCT_COPY_PER_BLOCK] = {"copy_per_block", TIME},
};
static const struct quantity lock = {"lock", TIME}, penalty = {"misalignment_penalty", TIME};
static const struct quantity gain = {"gain", FACTOR};
static const struct quantity block_size = {"block_size", parse_size, 1, 0x1p40,
                                           "a size from 1 byte to 1 TiB, such as 4K"};

static int refuse(const char *key, const char *value, const char *allowed)
{
    return nct_fail(-EINVAL, "%s cannot be \"%.64s\": it must be %s", key, value, allowed);
}

static int refuse_key(const char *key)
{
    return nct_fail(-EINVAL, "\"%.64s\" is no key of this section", key);
}

static int take_quantity(const struct quantity *quantity, const char *text, double *value)
{
    if (quantity->parse(text, value) && *value >= quantity->least && *value <= quantity->most)
        return 0;
    return refuse(quantity->key, text, quantity->allowed);
}

/* Copies the text in lower case, with one space between words. */
static void fold_words(char words[WORDS_SIZE], const char *text)
{
    char *to = words;

    nct_fold_word(words, WORDS_SIZE, text);
    for (const char *from = words; *from; from++) {
        if (!strchr(NCT_SPACES, *from))
            *to++ = *from;
        else if (!strchr(NCT_SPACES, from[1]))
            *to++ = ' ';
    }
    *to = '\0';
}

static int take_section(struct nct_config_handler *handler, char *name)
{
    static const struct nct_size_range any = {0, INT64_MAX};
    struct reader *reader = nct_owner_of(handler, struct reader, handler);
    struct nct_profile *profile = reader->profile;
    char words[WORDS_SIZE];

    fold_words(words, name);
    int index = nct_find_word(case_names, words);
    if (!reader->has_version)
        return nct_fail(-EINVAL, NO_VERSION);
    if (index >= 0) {
        reader->section = COSTS;
        reader->figures = profile->figures[index / 2][index % 2];
        reader->case_lines[index] = handler->line;
        return 0;
    }
    if (strcmp(words, "rule") != 0 && strncmp(words, "rule ", 5) != 0)
        return nct_fail(-EINVAL, "[%.64s] is no section, as [cold read] and [rule 1] are", words);
    if (profile->rule_count == NCT_MOST_RULES)
        return nct_fail(-E2BIG, "a profile has at most %d rules", NCT_MOST_RULES);
    reader->section = RULE;
    reader->rule_lines[profile->rule_count] = handler->line;
    profile->rules[profile->rule_count++] = (struct nct_rule){
        .data = any, .holes = any, .buffer_size = -1, .max_hole = -1, .queue_depth = -1};
    return 0;
}

static int take_version(struct reader *reader, const char *key, const char *value)
{
    int64_t version = 0;

    if (strcmp(key, "version") != 0 || !nct_parse_count(value, &version) || version < 1)
        return nct_fail(-EINVAL, NO_VERSION);
    reader->has_version = true;
    if (version > NCT_PROFILE_VERSION)
        return nct_fail(-ENOTSUP, "the profile has format %.20s, and needs a newer NCT", value);
    return 0;
}

static int take_top_entry(struct nct_profile *profile, const char *key, const char *value)
{
    double size = 0;

    if (strcmp(key, lock.key) == 0)
        return take_quantity(&lock, value, &profile->lock);
    if (strcmp(key, penalty.key) == 0)
        return take_quantity(&penalty, value, &profile->misalignment_penalty);
    if (strcmp(key, block_size.key) != 0)
        return refuse_key(key);
    int err = take_quantity(&block_size, value, &size);
    profile->block_size = err ? 0 : (int64_t)size;
    return err;
}

static int take_figure(double *values, const char *key, const char *value)
{
    for (int i = 0; i < NCT_FIGURES; i++) {
        if (strcmp(key, figures[i].key) == 0)
            return take_quantity(&figures[i], value, &values[i]);
    }
    return refuse_key(key);
}

static int take_range(struct nct_size_range *range, const char *key, const char *value)
{
    char words[WORDS_SIZE];

    fold_words(words, value);
    char *middle = strstr(words, " to ");
    if (middle)
        *middle = '\0';
    if (middle && nct_parse_size(words, &range->least) &&
        nct_parse_size(middle + strlen(" to "), &range->past) && range->least < range->past)
        return 0;
    return refuse(key, value, "a range of sizes, such as 4K to 1M");
}

static int take_setting(int64_t *setting, const char *key, const char *value)
{
    char normal[NCT_VALUE_SIZE];
    int err = nct_hint_normalize(key, value, normal);

    if (err == 0 && !nct_parse_size(normal, setting))
        *setting = -1; /* auto */
    return err;
}

static int take_rule_entry(struct reader *reader, const char *key, const char *value)
{
    int last = reader->profile->rule_count - 1;
    struct nct_rule *rule = &reader->profile->rules[last];
    char words[WORDS_SIZE];
    double expected;

    if (strcmp(key, "data") == 0 || strcmp(key, "holes") == 0)
        return take_range(key[0] == 'd' ? &rule->data : &rule->holes, key, value);
    if (strcmp(key, gain.key) == 0)
        return take_quantity(&gain, value, &expected);
    if (strcmp(key, nct_hint_table[NCT_HINT_BUFFER_SIZE].name) == 0)
        return take_setting(&rule->buffer_size, key, value);
    if (strcmp(key, nct_hint_table[NCT_HINT_MAX_HOLE].name) == 0)
        return take_setting(&rule->max_hole, key, value);
    if (strcmp(key, nct_hint_table[NCT_HINT_QUEUE_DEPTH].name) == 0)
        return take_setting(&rule->queue_depth, key, value);
    if (strcmp(key, "when") != 0)
        return refuse_key(key);
    fold_words(words, value);
    int index = nct_find_word(case_names, words);
    if (index < 0)
        return refuse(key, value, "warm read, warm write, cold read or cold write");
    rule->cold = index / 2;
    rule->direction = (nct_direction)(index % 2);
    reader->rule_has_case[last] = true;
    return 0;
}

static int take_entry(struct nct_config_handler *handler, const char *key, const char *value)
{
    struct reader *reader = nct_owner_of(handler, struct reader, handler);

    if (!reader->has_version)
        return take_version(reader, key, value);
    if (reader->section == TOP)
        return take_top_entry(reader->profile, key, value);
    if (reader->section == COSTS)
        return take_figure(reader->figures, key, value);
    return take_rule_entry(reader, key, value);
}

static int check_whole(const struct reader *reader, const char *name)
{
    const struct nct_profile *profile = reader->profile;
    int any_case_line = 0;

    if (!reader->has_version)
        return nct_fail(-EINVAL, "%s:1: " NO_VERSION, name);
    for (int i = 0; i < profile->rule_count; i++) {
        if (!reader->rule_has_case[i])
            return nct_fail(-EINVAL, "%s:%d: the rule lacks a line such as when = cold read", name,
                            reader->rule_lines[i]);
    }
    for (int i = 0; i < CASES; i++)
        any_case_line = reader->case_lines[i] ? reader->case_lines[i] : any_case_line;
    for (int i = 0; any_case_line > 0 && i < CASES; i++) {
        const double *values = profile->figures[i / 2][i % 2];
        if (values[NCT_LATENCY] == 0 || values[NCT_BANDWIDTH] == 0)
            return nct_fail(-EINVAL, "%s:%d: [%s] needs a latency and a bandwidth", name,
                            reader->case_lines[i] ? reader->case_lines[i] : any_case_line,
                            case_names[i]);
    }
    return 0;
}

int nct_profile_read(struct nct_profile *profile, const char *path)
{
    struct reader reader = {.handler = {"section", take_section, take_entry, 0},
                            .profile = profile};

    memset(profile, 0, sizeof *profile); /* the padding too, since it is sent */
    if (strcmp(path, "off") == 0)
        return 0;
    int err = nct_config_read(path, &reader.handler);
    if (err == 0)
        err = check_whole(&reader, nct_path_tail(path));
    return err ? nct_fail(err, "nct_profile: %s", nct_error_message()) : 0;
}
