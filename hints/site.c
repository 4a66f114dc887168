/* NCT_HINTS_FILE: a site's hints, in sections by path pattern. */
#include "base/io/path.h"
#include "base/text.h"
#include "hints/config_file.h"
#include "hints/hints.h"
#include "hints/spelling.h"

#include <fnmatch.h>

#define WILDCARDS "*?[\\"

const char *nct_site_file(void)
{
    const char *name = secure_getenv("NCT_HINTS_FILE"); /* errors quote from the file */

    return name && name[0] ? name : NULL;
}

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

    for (int i = 0; i < MOST_LINKS; i++) {
        ssize_t length = readlink(path, link, sizeof link);
        if (length <= 0)
            return;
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

/* ---- Sections and hints ---- */

struct reader {
    struct nct_config_handler handler;
    const char *site_file;
    const struct target *target; /* NULL to check every section */
    bool applies;
    struct nct_hint_list *list;
};

/* Returns the length of "$NAME" or "${NAME}" at `text`, or 0. */
static size_t take_variable(const char *text, char name[NCT_KEY_SIZE])
{
    int length = 0;

    if (sscanf(text, "${%255[A-Za-z0-9_]}%n", name, &length) != 1 || length == 0)
        (void)sscanf(text, "$%255[A-Za-z0-9_]%n", name, &length);
    return (size_t)length;
}

/* Puts in variables and a leading ~, as a shell does. Fails with -ENOENT if one is not set. */
static int expand(char pattern[PATH_MAX], const char *typed)
{
    size_t used = 0;

    for (const char *at = typed; *at && used < PATH_MAX;) {
        const bool is_home = at == typed && at[0] == '~' && (!at[1] || at[1] == '/');
        char name[NCT_KEY_SIZE] = "HOME";
        size_t length = is_home ? 1 : take_variable(at, name);
        const char *value = length ? secure_getenv(name) : at;

        if (!value || !value[0])
            return nct_fail(-ENOENT, "[%.64s] covers nothing, since %.64s is not set", typed, name);
        const int size = length ? (int)strlen(value) : 1 + (at[0] == '\\' && at[1]);
        used += (size_t)snprintf(pattern + used, PATH_MAX - used, "%.*s", size, value);
        at += length ? length : (size_t)size;
    }
    if (used >= PATH_MAX)
        return nct_fail(-E2BIG, "the pattern is longer than %d characters", PATH_MAX - 1);
    return 0;
}

/* A job that lacks a section's variable has no such files, but a check should say so. */
static int take_section(struct nct_config_handler *handler, char *name)
{
    struct reader *reader = nct_owner_of(handler, struct reader, handler);
    char pattern[PATH_MAX] = "";

    nct_trim(name, strlen(name) + 1, name);
    int err = expand(pattern, name);
    reader->applies = false;
    if (err != 0)
        return err == -ENOENT && reader->target ? 0 : err;
    if (!pattern[0] || strchr("\"'~", pattern[0]) ||
        (strchr(pattern, '/') && !strchr("/*", pattern[0])))
        return nct_fail(-EINVAL, "[%.64s] is neither a file's name nor an absolute path", pattern);
    reader->applies = !reader->target || matches(pattern, reader->target);
    return 0;
}

static bool is_key(const char *key)
{
    return nct_key_distribution(key) || nct_key_may_be_parameter(key) ||
           (key[0] && !key[strspn(key, "abcdefghijklmnopqrstuvwxyz0123456789_-.:")]);
}

/* A relative path counts from the site file, since jobs run anywhere. */
static int add_profile(struct reader *reader, const char *key, const char *value)
{
    char path[PATH_MAX], normal[NCT_VALUE_SIZE];
    struct nct_profile profile;
    int err = nct_hint_normalize(key, value, normal);

    if (err != 0)
        return err;
    bool relative = normal[0] != '/' && strcmp(normal, "off") != 0;
    int kept = relative ? (int)(nct_path_name(reader->site_file) - reader->site_file) : 0;
    err = nct_path_format(path, "%.*s%s", kept, reader->site_file, normal);
    if (err != 0)
        return err;
    return reader->target ? nct_list_set(reader->list, key, path)
                          : nct_profile_read(&profile, path);
}

/* A bad value fails only the files that would get it: a method may be one program's own. */
static int take_hint(struct nct_config_handler *handler, const char *key, const char *value)
{
    struct reader *reader = nct_owner_of(handler, struct reader, handler);

    if (!is_key(key))
        return nct_fail(-EINVAL, "\"%.64s\" is not a key", key);
    if (!reader->applies)
        return 0;
    if (nct_hint_find(key) == &nct_hint_table[NCT_HINT_PROFILE])
        return add_profile(reader, key, value);
    int err = nct_hint_check_value(key, value);
    if (err != 0)
        return err;
    if (reader->target)
        return nct_list_set(reader->list, key, value);
    const char *meant = nct_key_meant(key);
    return meant ? nct_fail(-EINVAL, "%s is not a hint; did you mean %s?", key, meant) : 0;
}

int nct_site_read(struct nct_hint_list *list, const char *site_file, const char *path)
{
    struct target target = {.name = path ? nct_path_name(path) : ""};
    struct reader reader = {.handler = {"pattern", take_section, take_hint, 0},
                            .site_file = site_file,
                            .target = path ? &target : NULL,
                            .applies = true,
                            .list = list};

    if (path)
        resolve(target.real, path);
    return nct_config_read(site_file, &reader.handler);
}
