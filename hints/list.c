/*
 * A list is one array of strings, in which keys and values alternate. Lists are short, so every
 * search is linear.
 *
 * Invariants:
 * - The first `used` bytes are whole pairs, each string with its NUL. The rest means nothing.
 * - A key is in lower case and is there once: setting it again moves it to the end.
 * - Keys and values are trimmed, and fit in NCT_KEY_SIZE and NCT_VALUE_SIZE.
 * - A pointer into a list is valid only until the list next changes.
 */
#include "hints/list.h"

#include "base/text.h"
#include "hints/table.h"

#include <strings.h>

#define BLANKS " \t"
#define LINE_ENDS "\r\n"
#define SEPARATORS NCT_SPACES ",;"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

const char *nct_list_value(const char *key)
{
    return key + strlen(key) + 1;
}

static const char *after_pair(const char *key)
{
    return nct_list_value(nct_list_value(key));
}

const char *nct_list_next(const struct nct_hint_list *list, const char *key)
{
    nct_assert(list->used == 0 || (list->used <= NCT_LIST_SIZE && !list->text[list->used - 1]));
    key = key ? after_pair(key) : list->text;
    return key < list->text + list->used ? key : NULL;
}

static const char *find_key(const struct nct_hint_list *list, const char *wanted)
{
    const char *key = nct_list_next(list, NULL);

    while (key && strcmp(key, wanted) != 0)
        key = nct_list_next(list, key);
    return key;
}

const char *nct_list_get(const struct nct_hint_list *list, const char *key)
{
    const char *found = find_key(list, key);

    return found ? nct_list_value(found) : NULL;
}

void nct_list_remove(struct nct_hint_list *list, const char *key)
{
    const char *pair = find_key(list, key);

    if (!pair)
        return;
    const char *rest = after_pair(pair);
    memmove(list->text + (pair - list->text), rest, (size_t)(list->text + list->used - rest));
    list->used -= (int)(rest - pair);
}

static void append(struct nct_hint_list *list, const char *text)
{
    size_t size = strlen(text) + 1;

    memcpy(list->text + list->used, text, size);
    list->used += (int)size;
}

int nct_list_set(struct nct_hint_list *list, const char *key, const char *value)
{
    char clean_key[NCT_KEY_SIZE], clean_value[NCT_VALUE_SIZE];

    if (!nct_fold_word(clean_key, sizeof clean_key, key))
        return nct_fail(-E2BIG, "the key \"%.32s...\" is longer than %d characters", clean_key,
                        NCT_KEY_SIZE - 1);
    if (!nct_trim(clean_value, sizeof clean_value, value))
        return nct_fail(-E2BIG, "the value of %s is longer than %d characters", clean_key,
                        NCT_VALUE_SIZE - 1);
    nct_list_remove(list, clean_key);
    if (strlen(clean_key) + strlen(clean_value) + 2 > (size_t)(NCT_LIST_SIZE - list->used))
        return nct_fail(-E2BIG, "the hints are longer than %d characters in all", NCT_LIST_SIZE);
    append(list, clean_key);
    append(list, clean_value);
    return 0;
}

int nct_list_merge(struct nct_hint_list *list, const struct nct_hint_list *overrides)
{
    for (const char *key = NULL; (key = nct_list_next(overrides, key));) {
        int err = nct_list_set(list, key, nct_list_value(key));
        if (err != 0)
            return err;
    }
    return 0;
}

void nct_list_copy(struct nct_hint_list *to, const struct nct_hint_list *from)
{
    to->used = from->used;
    memcpy(to->text, from->text, (size_t)from->used);
}

const char *nct_list_find_difference(const struct nct_hint_list *part,
                                     const struct nct_hint_list *whole)
{
    for (const char *key = NULL; (key = nct_list_next(part, key));) {
        const char *other = nct_list_get(whole, key);
        if (!other || strcmp(other, nct_list_value(key)) != 0)
            return key;
    }
    return NULL;
}

static bool names_a_hint(const char *text, size_t length)
{
    char word[NCT_KEY_SIZE];

    snprintf(word, sizeof word, "%.*s", (int)length, text);
    nct_fold_word(word, sizeof word, word);
    return nct_hint_find(word) != NULL;
}

/*
 * If `text` starts with "key =", returns the equals sign. For ROMIO's "key value" it returns the
 * blank; after another hint on its line, that takes a key that NCT knows.
 */
static char *end_of_key(char *text, bool starts_line)
{
    static const char ends[] = SEPARATORS "=/\"'", sign[] = ":unsigned ";
    const size_t sign_length = sizeof sign - 1;
    size_t length = strcspn(text, ends);

    /* A key may hold this one space, as in simple_stripe:unsigned int64:strip_size. */
    if (length >= sign_length &&
        strncasecmp(text + length + 1 - sign_length, sign, sign_length) == 0)
        length += 1 + strcspn(text + length + 1, ends);
    char *end = text + length, *next = end + strspn(end, BLANKS);

    if (length > 0 && *next == '=')
        return next;
    if (next == end || !*next || strchr(SEPARATORS, *next))
        return NULL;
    return names_a_hint(text, length) || (starts_line && memchr(text, '_', length)) ? end : NULL;
}

/* Whether the word at `next` belongs to a value without quotes. The separators start at `gap`. */
static bool value_goes_on(const char *gap, char *next)
{
    const bool follows_blank = strchr(BLANKS, gap[0]);

    if (*next == '#' && strchr(BLANKS, next[-1]))
        return false;
    /* "a ; b" is a comment or a hint, unless it is a list of strips. */
    if (follows_blank && memchr(gap, ';', (size_t)(next - gap)) && !strchr("0123456789", *next))
        return false;
    return !end_of_key(next, false);
}

/* Terminates the value at `*text`, moves `*text` on to the next key, and returns the value. */
static char *cut_value(char **text)
{
    char *value = *text + strspn(*text, BLANKS);
    char *end = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;
    char *next;

    if (end) {
        value++;
        next = end + 1 + strspn(end + 1, SEPARATORS);
    } else {
        value = next = *text;
        do {
            end = next + strcspn(next, SEPARATORS);
            next = end + strspn(end, SEPARATORS);
        } while (*next && value_goes_on(end, next));
    }
    *end = '\0';
    *text = next;
    return value;
}

static int parse_line(struct nct_hint_list *list, char *line)
{
    char *rest = line + strspn(line, SEPARATORS);

    for (bool is_first = true; *rest && *rest != '#'; is_first = false) {
        char *key = rest, *end = end_of_key(key, is_first);
        if (!end)
            return nct_fail(-EINVAL, "expected key=value at \"%.64s\"", key);
        *end = '\0';
        rest = end + 1;
        int err = nct_list_set(list, key, cut_value(&rest));
        if (err != 0)
            return err;
    }
    return 0;
}

size_t nct_byte_order_mark_size(const char *text)
{
    size_t size = strlen(BYTE_ORDER_MARK);

    return strncmp(text, BYTE_ORDER_MARK, size) == 0 ? size : 0;
}

int nct_list_parse(struct nct_hint_list *list, const char *text)
{
    char copy[NCT_LIST_SIZE];

    text += nct_byte_order_mark_size(text); /* from "$(cat hints.txt)" */
    if (!nct_trim(copy, sizeof copy, text))
        return nct_fail(-E2BIG, "the hints are longer than %d characters in all", NCT_LIST_SIZE);
    /* A line of a file, or "$UNSET;key=value"? */
    if (copy[0] == ';' && !strpbrk(copy, LINE_ENDS) && end_of_key(copy + 1, false))
        return nct_fail(-EINVAL,
                        "\"%.64s\" may be a comment or a hint: write # for a comment, or leave "
                        "the semicolon out",
                        copy);
    for (char *rest = copy; rest;) {
        char *line = strsep(&rest, LINE_ENDS);
        int err = line[strspn(line, BLANKS)] == ';' ? 0 : parse_line(list, line);
        if (err != 0)
            return err;
    }
    return 0;
}

static const char *quote_for(const char *value)
{
    if (!strchr(value, '"'))
        return value[0] && !strpbrk(value, SEPARATORS "='") ? "" : "\"";
    return strchr(value, '\'') ? "" : "'";
}

int nct_list_format(const struct nct_hint_list *list, char text[NCT_LIST_SIZE])
{
    struct nct_hint_list again = {0};
    int used = 0;

    text[0] = '\0';
    for (const char *key = NULL; (key = nct_list_next(list, key));) {
        const char *value = nct_list_value(key), *quote = quote_for(value);
        used += snprintf(text + used, (size_t)(NCT_LIST_SIZE - used), "%s%s=%s%s%s",
                         used ? " " : "", key, quote, value, quote);
        if (used >= NCT_LIST_SIZE)
            return nct_fail(-E2BIG, "the hints are longer than %d characters in all",
                            NCT_LIST_SIZE);
    }
    if (nct_list_parse(&again, text) != 0 || nct_list_find_difference(list, &again))
        return nct_fail(-EINVAL, "a value with both kinds of quotation mark cannot be passed on");
    return 0;
}

int nct_list_read_environment(struct nct_hint_list *list)
{
    const char *text = getenv("NCT_HINTS");
    int err = text ? nct_list_parse(list, text) : 0;

    return err ? nct_fail(err, "NCT_HINTS: %s", nct_error_message()) : 0;
}
