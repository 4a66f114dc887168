/*
 * inih does the parsing, but it cuts long section names, splits keys at colons and takes an indent
 * for a continuation. So each line is prepared before inih sees it, and sections never reach it.
 */
#include "hints/config_file.h"

#include "base/text.h"

#ifdef NCT_WITHOUT_INIH

int nct_config_read(const char *file, struct nct_config_handler *handler)
{
    (void)handler;
    return nct_fail(-ENOTSUP, "%s: NCT was built without inih, and cannot read it",
                    nct_path_tail(file));
}

#else

#include <ini.h>
#include <locale.h>

#include "hints/list.h"
#include "hints/text_file.h"

#define BLANKS " \t"
#define NO_BREAK_SPACE "\xc2\xa0" /* comes with text from web pages, and looks like a blank */

struct reader {
    char *rest;
    int err; /* of the handler's line, where reading stops */
    struct nct_config_handler *handler;
};

/* inih ends a key at ':' and a value at " ;", so those that are text travel as these. */
enum { HIDDEN_COLON = 1, HIDDEN_SEMICOLON = 2 };

static void replace(char *text, size_t length, char from, char to)
{
    for (size_t i = 0; i < length; i++) {
        if (text[i] == from)
            text[i] = to;
    }
}

static bool is_blank_or_comment(const char *text)
{
    return strchr(";#", text[strspn(text, BLANKS)]) != NULL;
}

static bool has_control_character(const char *text)
{
    while ((unsigned char)*text >= ' ' || *text == '\t')
        text++;
    return *text != '\0';
}

/* Returns the line without its indent, which inih would take for a continuation. */
static char *cut_line(struct reader *reader)
{
    char *line = reader->rest, *end = line + strcspn(line, "\r\n");

    reader->rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != '\0');
    reader->handler->line++;
    *end = '\0';
    return line + strspn(line, BLANKS);
}

/* inih would cut a name short at 50 characters or at its first ']', so it never sees one. */
static int start_section(struct nct_config_handler *handler, char *line)
{
    char *end = strchr(line, ']');

    while (end && !is_blank_or_comment(end + 1))
        end = strchr(end + 1, ']');
    if (!end)
        return nct_fail(-EINVAL, "expected [%s] on a line of its own", handler->section_word);
    *end = '\0';
    return handler->take_section(handler, line + 1);
}

/* Cuts off a comment and a value's quotation marks. */
static int prepare_value(char *after_key)
{
    char *value = after_key + strspn(after_key, BLANKS);

    if (*value != '"' && *value != '\'') {
        while (*after_key && !(strchr(BLANKS, *after_key) && is_blank_or_comment(after_key)))
            after_key++;
        *after_key = '\0';
    } else {
        char *end = strchr(value + 1, *value);
        if (!end || !is_blank_or_comment(end + 1))
            return nct_fail(-EINVAL, "the value does not end with its quotation mark");
        *value = ' ';
        *end = '\0';
    }
    replace(value, strlen(value), ';', HIDDEN_SEMICOLON);
    return 0;
}

static int prepare_entry(const struct reader *reader, char *line, char *prepared, int capacity)
{
    size_t key_length = strcspn(line, "=");

    if (!line[key_length])
        return nct_fail(-EINVAL, "expected key = value, [%s] or a comment",
                        reader->handler->section_word);
    replace(line, key_length, ':', HIDDEN_COLON);
    int err = prepare_value(line + key_length + 1);
    if (err != 0)
        return err;
    int most = capacity - 3; /* inih keeps room for a line end */
    if (snprintf(prepared, (size_t)capacity, "%s", line) > most)
        return nct_fail(-E2BIG, "the hint is longer than %d characters", most);
    return 0;
}

/* An ini_reader. It gives an empty line for all but entries, so that inih counts lines as we do. */
static char *give_line(char *prepared, int capacity, void *state)
{
    struct reader *reader = state;

    if (reader->err || !reader->rest[0])
        return NULL;
    char *line = cut_line(reader);
    prepared[0] = '\0';
    if (is_blank_or_comment(line))
        return prepared;
    if (has_control_character(line))
        reader->err = nct_fail(-EINVAL, "the line holds a control character");
    else if (strstr(line, NO_BREAK_SPACE))
        reader->err = nct_fail(-EINVAL, "the line holds a no-break space; use a plain one");
    else if (line[0] == '[')
        reader->err = start_section(reader->handler, line);
    else
        reader->err = prepare_entry(reader, line, prepared, capacity);
    return reader->err ? NULL : prepared;
}

/* An ini_handler. */
static int take_entry(void *state, const char *section, const char *name, const char *text)
{
    struct reader *reader = state;
    char key[NCT_KEY_SIZE], value[NCT_VALUE_SIZE];

    (void)section;
    nct_fold_word(key, sizeof key, name);
    nct_trim(value, sizeof value, text ? text : "");
    replace(key, strlen(key), HIDDEN_COLON, ':');
    replace(value, strlen(value), HIDDEN_SEMICOLON, ';');
    reader->err = reader->handler->take_entry(reader->handler, key, value);
    return reader->err == 0;
}

/* This runs in the C locale, since the ranges of a handler's fnmatch would follow the program's. */
static int parse(struct reader *reader, const char *file)
{
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    locale_t previous = uselocale(c_locale);
    int bad_line = ini_parse_stream(give_line, reader, take_entry, reader);

    uselocale(previous);
    if (c_locale)
        freelocale(c_locale);
    if (bad_line < 0)
        return nct_fail(-ENOMEM, "%s: no memory", file);
    if (bad_line > 0 && (!reader->err || bad_line < reader->handler->line))
        return nct_fail(-EINVAL, "%s:%d: expected key = value", file, bad_line);
    if (reader->err)
        nct_explain("%s:%d: %s", file, reader->handler->line, nct_error_message());
    return reader->err;
}

int nct_config_read(const char *file, struct nct_config_handler *handler)
{
    struct reader reader = {.handler = handler};
    char *text;
    int err = nct_text_file_read(file, &text);

    reader.rest = text;
    if (err == 0)
        err = parse(&reader, nct_path_tail(file));
    free(text);
    return err;
}

#endif
