/*
 * The hints that a site gives to the MPI itself. NCT serves the file in the MPI's place, so a site
 * that has turned sieving off there means NCT too. Keys that NCT does not read are left to the MPI.
 */
#include "base/text.h"
#include "hints/hints.h"
#include "hints/text_file.h"

#include <fnmatch.h>

#define BLANKS " \t"

static int take_hint(struct nct_hint_list *list, const char *typed_key, const char *value)
{
    char key[NCT_KEY_SIZE];

    nct_fold_word(key, sizeof key, typed_key);
    if (!nct_key_is_own(key) && !nct_key_is_known(key) && !nct_key_may_be_parameter(key))
        return 0;
    return nct_list_set(list, key, value);
}

/* ---- ROMIO: lines of "key value" ---- */

static int take_line(struct nct_hint_list *list, char *line)
{
    char *key = line + strspn(line, BLANKS), *end = key + strcspn(key, BLANKS "=");
    char *value = end + strspn(end, BLANKS "=");

    for (char *mark = value; (mark = strchr(mark, '#')); mark++) {
        if (mark > line && strchr(BLANKS, mark[-1])) {
            *mark = '\0';
            break;
        }
    }
    if (!value[0])
        return 0;
    *end = '\0';
    return take_hint(list, key, value);
}

/* The lines are taken from the last one up, since in ROMIO the first of two lines wins. */
static int take_lines(struct nct_hint_list *list, char *text)
{
    for (char *at = text + strlen(text); at-- > text;) {
        if (*at != '\n' && *at != '\r')
            continue;
        *at = '\0';
        int err = take_line(list, at + 1);
        if (err != 0)
            return err;
    }
    return take_line(list, text);
}

/* As in ROMIO, the first file that can be opened counts, even if it is /dev/null. */
static const char *find_romio_file(void)
{
    const char *const files[] = {secure_getenv("ROMIO_HINTS"), "/etc/romio-hints"};
    struct stat status;

    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        if (files[i] && access(files[i], R_OK) == 0)
            return stat(files[i], &status) == 0 && S_ISREG(status.st_mode) ? files[i] : NULL;
    }
    return NULL;
}

static int read_romio_file(struct nct_hint_list *list)
{
    const char *file = find_romio_file();
    char *text;

    if (!file)
        return 0;
    int err = nct_text_file_read(file, &text);
    if (err == 0)
        err = take_lines(list, text);
    free(text);
    return err ? nct_fail(err, "ROMIO_HINTS: %s", nct_error_message()) : 0;
}

/* ---- Cray: "pattern:key=value:key=value,pattern:...", where #...# quotes a value ---- */

/* Terminates the field at `*text`, and moves on past it. Returns the separator that ended it. */
static char cut_field(char **text)
{
    char *end = *text + strcspn(*text, ":,#");

    while (*end == '#') {
        char *closing = strchr(end + 1, '#');
        end = closing ? closing + 1 : end + 1;
        end += strcspn(end, ":,#");
    }
    char separator = *end;
    *end = '\0';
    *text = separator ? end + 1 : end;
    return separator;
}

static int take_field(struct nct_hint_list *list, char *field)
{
    char value[NCT_VALUE_SIZE + 2], *key = strsep(&field, "=");

    if (!field)
        return 0;
    nct_trim(value, sizeof value, field);
    size_t length = strlen(value);
    bool is_quoted = length >= 2 && value[0] == '#' && value[length - 1] == '#';
    value[length - is_quoted] = '\0';
    return take_hint(list, key, value + is_quoted);
}

/* The first pattern that matches the name counts. */
static int take_specifications(struct nct_hint_list *list, char *rest, const char *path)
{
    char pattern[PATH_MAX];
    bool matches = false;
    int err = 0;

    while (rest[0] && !matches) {
        const char *typed = rest;
        char separator = cut_field(&rest);
        matches = nct_trim(pattern, sizeof pattern, typed) && fnmatch(pattern, path, 0) == 0;
        while (err == 0 && separator == ':') {
            char *field = rest;
            separator = cut_field(&rest);
            err = matches ? take_field(list, field) : 0;
        }
    }
    return err;
}

static int read_cray_variable(struct nct_hint_list *list, const char *path)
{
    const char *variable = getenv("MPICH_MPIIO_HINTS");

    if (!variable)
        return 0;
    char *text = strdup(variable);
    int err = text ? take_specifications(list, text, path) : nct_fail(-ENOMEM, "no memory");
    free(text);
    return err ? nct_fail(err, "MPICH_MPIIO_HINTS: %s", nct_error_message()) : 0;
}

int nct_read_mpi_defaults(struct nct_hint_list *list, const char *path)
{
    int err = read_romio_file(list);

    if (err != 0)
        return err;
    return read_cray_variable(list, path);
}
