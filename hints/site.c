/* NCT_HINTS_FILE: a site's hints, in sections by path pattern. */
#define _GNU_SOURCE
#include <errno.h>
#include <stdlib.h>

#include "hints/hints.h"
#include "nct/error.h"
#include "nct/text.h"

const char *nct_site_file(void)
{
    const char *name = secure_getenv("NCT_HINTS_FILE"); /* errors quote from the file */

    return name && name[0] ? name : NULL;
}

#ifdef NCT_WITHOUT_INIH

int nct_site_read(struct nct_hint_list *list, const char *site_file, const char *path)
{
    (void)list;
    (void)path;
    return nct_fail(-ENOTSUP, "%s: NCT was built without inih, and cannot read a site file",
                    nct_path_tail(site_file));
}

#else

#include <fcntl.h>
#include <fnmatch.h>
#include <ini.h>
#include <limits.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "layout/path.h"
#include "nct/os.h"

#define BLANKS " \t"
#define NO_BREAK_SPACE "\xc2\xa0" /* comes with text from web pages, and looks like a blank */
#define WILDCARDS "*?[\\"

/* ---- Paths and patterns ---- */

struct target {
    const char *name; /* the last part of the path, as given */
    char real[PATH_MAX];
};

/* Creating a file through a dangling link creates what the link names. */
static void follow_links(char path[PATH_MAX])
{
    enum { MOST_LINKS = 40 };
    char link[PATH_MAX];
    ssize_t length;

    for (int i = 0; i < MOST_LINKS && (length = readlink(path, link, sizeof link)) > 0; i++) {
        ssize_t kept = link[0] == '/' ? 0 : nct_path_name(path) - path;
        if (kept + length >= PATH_MAX)
            return;
        memcpy(path + kept, link, (size_t)length);
        path[kept + length] = '\0';
    }
}

/* As realpath, but what does not exist yet stays as it is written. */
static void resolve(char real[PATH_MAX], const char *given)
{
    char path[PATH_MAX], known[PATH_MAX];

    snprintf(path, sizeof path, "%s", given);
    follow_links(path);
    memcpy(known, path, sizeof known);
    while (!realpath(known[0] ? known : ".", real)) {
        size_t length = strlen(known);
        if (length == 0) {
            memcpy(real, path, sizeof path);
            return;
        }
        known[length - 1] = '\0';
        known[nct_path_name(known) - known] = '\0';
    }
    const char *missing = path + strlen(known);
    size_t used = strlen(real);
    if (missing[0])
        snprintf(real + used, PATH_MAX - used, "%s%s", used > 1 ? "/" : "", missing);
}

/* /scratch is often a link, so the pattern's fixed directory is resolved as the path is. */
static bool matches_through_link(char *pattern, const char *real, int flags)
{
    char directory[PATH_MAX];
    size_t fixed = strcspn(pattern, WILDCARDS);
    char *rest = pattern[fixed] ? memrchr(pattern, '/', fixed) : pattern + fixed;

    if (!rest || rest == pattern)
        return false;
    char first = *rest;
    *rest = '\0';
    resolve(directory, pattern);
    *rest = first;
    size_t length = strlen(directory);
    return strncmp(real, directory, length) == 0 && fnmatch(rest, real + length, flags) == 0;
}

/* `*` matches slashes too. A pattern with no wildcard, or a final slash, covers a whole tree. */
static bool matches(char *pattern, const struct target *target)
{
    size_t length = strlen(pattern);

    if (!strchr(pattern, '/'))
        return fnmatch(pattern, target->name, 0) == 0 ||
               fnmatch(pattern, nct_path_name(target->real), 0) == 0;
    int flags = pattern[length - 1] == '/' || !strpbrk(pattern, WILDCARDS) ? FNM_LEADING_DIR : 0;
    while (length > 0 && pattern[length - 1] == '/')
        pattern[--length] = '\0';
    return fnmatch(pattern, target->real, flags) == 0 ||
           matches_through_link(pattern, target->real, flags);
}

/* ---- Lines ---- */

struct reader {
    char *rest;
    int line;
    int err;                     /* of `line`, where reading stops */
    const struct target *target; /* NULL to check every section */
    bool applies;
    struct nct_hint_list *list;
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
    reader->line++;
    *end = '\0';
    return line + strspn(line, BLANKS);
}

/* inih would cut a pattern short at 50 characters or at its first ']', so it never sees one. */
static int start_section(struct reader *reader, char *line)
{
    char pattern[PATH_MAX], *end = strchr(line, ']');

    while (end && !is_blank_or_comment(end + 1))
        end = strchr(end + 1, ']');
    if (!end)
        return nct_fail(-EINVAL, "expected [pattern] on a line of its own");
    *end = '\0';
    if (!nct_trim(pattern, sizeof pattern, line + 1))
        return nct_fail(-E2BIG, "the pattern is longer than %d characters", PATH_MAX - 1);
    if (!pattern[0] || strchr("\"'", pattern[0]) ||
        (strchr(pattern, '/') && !strchr("/*", pattern[0])))
        return nct_fail(-EINVAL, "[%.64s] is neither a file's name nor an absolute path", pattern);
    reader->applies = !reader->target || matches(pattern, reader->target);
    return 0;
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

static int prepare_hint(char *line, char *prepared, int capacity)
{
    size_t key_length = strcspn(line, "=");

    if (!line[key_length])
        return nct_fail(-EINVAL, "expected key = value, [pattern] or a comment");
    replace(line, key_length, ':', HIDDEN_COLON);
    int err = prepare_value(line + key_length + 1);
    int most = capacity - 3; /* inih keeps room for a line end */
    if (err == 0 && snprintf(prepared, (size_t)capacity, "%s", line) > most)
        return nct_fail(-E2BIG, "the hint is longer than %d characters", most);
    return err;
}

/* An ini_reader. It gives an empty line for all but hints, so that inih counts lines as we do. */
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
        reader->err = start_section(reader, line);
    else
        reader->err = prepare_hint(line, prepared, capacity);
    return reader->err ? NULL : prepared;
}

static bool is_key(const char *key)
{
    return nct_key_distribution(key) ||
           (key[0] && !key[strspn(key, "abcdefghijklmnopqrstuvwxyz0123456789_-.:")]);
}

/* A bad value fails only the files that would get it: a method may be one program's own. */
static int add_hint(struct reader *reader, const char *key, const char *value)
{
    if (!is_key(key))
        return nct_fail(-EINVAL, "\"%.64s\" is not a key", key);
    if (!reader->applies)
        return 0;
    int err = nct_hint_check_value(key, value);
    if (err)
        return err;
    return reader->target ? nct_list_set(reader->list, key, value) : nct_hint_check_key(key);
}

/* An ini_handler. */
static int take_hint(void *state, const char *section, const char *name, const char *text)
{
    struct reader *reader = state;
    char key[NCT_KEY_SIZE], value[NCT_VALUE_SIZE];

    (void)section;
    nct_fold_word(key, sizeof key, name);
    nct_trim(value, sizeof value, text ? text : "");
    replace(key, strlen(key), HIDDEN_COLON, ':');
    replace(value, strlen(value), HIDDEN_SEMICOLON, ';');
    reader->err = add_hint(reader, key, value);
    return reader->err == 0;
}

/* In the C locale, since fnmatch's ranges would follow the program's. */
static int parse(struct reader *reader, const char *site_file)
{
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    locale_t previous = uselocale(c_locale);
    int bad_line = ini_parse_stream(give_line, reader, take_hint, reader);

    uselocale(previous);
    if (c_locale)
        freelocale(c_locale);
    if (bad_line < 0)
        return nct_fail(-ENOMEM, "%s: no memory", site_file);
    if (bad_line > 0 && (!reader->err || bad_line < reader->line))
        return nct_fail(-EINVAL, "%s:%d: expected key = value", site_file, bad_line);
    if (reader->err)
        nct_explain("%s:%d: %s", site_file, reader->line, nct_error_message());
    return reader->err;
}

/* ---- The file ---- */

static int read_open_file(int fd, const char *site_file, char *text)
{
    struct stat status;
    size_t used = 0;

    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return nct_fail(-EINVAL, "%s: not a regular file", site_file);
    for (ssize_t got; (got = read(fd, text + used, NCT_SITE_FILE_SIZE + 1 - used)) != 0;) {
        if (got < 0 && errno != EINTR)
            return nct_fail_errno(site_file, errno);
        used += got > 0 ? (size_t)got : 0;
        if (used > NCT_SITE_FILE_SIZE)
            return nct_fail(-E2BIG, "%s: larger than %d bytes", site_file, NCT_SITE_FILE_SIZE);
    }
    text[used] = '\0';
    if (strlen(text) < used)
        return nct_fail(-EINVAL, "%s: holds a NUL byte, as UTF-16 does; save it as UTF-8",
                        site_file);
    return 0;
}

static int read_text(const char *site_file, char *text)
{
    int fd = open(site_file, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a FIFO must not hang the job */

    if (fd < 0)
        return nct_fail_errno(nct_path_tail(site_file), errno);
    int err = read_open_file(fd, nct_path_tail(site_file), text);
    close(fd);
    return err;
}

int nct_site_read(struct nct_hint_list *list, const char *site_file, const char *path)
{
    char *text = nct_os.realloc(NULL, NCT_SITE_FILE_SIZE + 1);
    struct target target = {.name = path ? nct_path_name(path) : ""};
    struct reader reader = {.target = path ? &target : NULL, .applies = true, .list = list};

    if (!text)
        return nct_fail(-ENOMEM, "%s: no memory", nct_path_tail(site_file));
    text[0] = '\0';
    int err = read_text(site_file, text);
    if (err == 0) {
        if (path)
            resolve(target.real, path);
        reader.rest = text + nct_byte_order_mark_size(text);
        err = parse(&reader, nct_path_tail(site_file));
    }
    free(text);
    return err;
}

#endif
