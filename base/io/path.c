/* A path that does not fit in PATH_MAX is an error: cut short, it could name another file. */
#include "base/io/path.h"

#include <stdarg.h>

int nct_random_number(uint64_t *number)
{
    if (getentropy(number, sizeof *number) != 0)
        return nct_fail_errno("cannot draw a random name", errno);
    return 0;
}

int nct_random_id(char id[NCT_ID_SIZE])
{
    uint64_t high = 0, low = 0;
    int err = nct_random_number(&high);

    if (err == 0)
        err = nct_random_number(&low);
    snprintf(id, NCT_ID_SIZE, "%016" PRIx64 "%016" PRIx64, high, low);
    return err;
}

int nct_path_format(char path[PATH_MAX], const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    int length = vsnprintf(path, PATH_MAX, format, arguments);
    va_end(arguments);
    return length < PATH_MAX ? 0 : nct_fail(-ENAMETOOLONG, "the path %.64s... is too long", path);
}

const char *nct_path_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

int nct_path_parent(char parent[PATH_MAX], const char *path)
{
    char typed[PATH_MAX];
    int err = nct_path_format(typed, "%.*s.", (int)(nct_path_name(path) - path), path);

    if (err != 0)
        return err;
    return realpath(typed, parent) ? 0 : nct_fail_errno("cannot reach its directory", errno);
}

/* Moves to the next name in a path, and returns its length. */
static size_t next_name(const char **path)
{
    *path += strspn(*path, "/");
    return strcspn(*path, "/");
}

int nct_path_to_directory(char relative[PATH_MAX], const char *from, const char *to)
{
    char real[PATH_MAX];
    size_t length, used = 0;

    if (realpath(to, real))
        to = real;
    while ((length = next_name(&from)) > 0 && length == next_name(&to) &&
           memcmp(from, to, length) == 0) {
        from += length;
        to += length;
    }
    for (; (length = next_name(&from)) > 0 && used + 3 < PATH_MAX; from += length)
        used += (size_t)snprintf(relative + used, PATH_MAX - used, "../");
    size_t room = PATH_MAX - used;
    if (length > 0 ||
        (size_t)snprintf(relative + used, room, "%s", next_name(&to) ? to : ".") >= room)
        return nct_fail(-ENAMETOOLONG, "the way to a data file is too long");
    return 0;
}

static void refresh_parent(const char *path)
{
    char parent[PATH_MAX];
    struct statx status;
    int length = (int)strlen(path);

    while (length > 1 && path[length - 1] == '/')
        length--;
    while (length > 0 && path[length - 1] != '/')
        length--;
    if (snprintf(parent, sizeof parent, "%.*s./", length, path) < PATH_MAX)
        (void)statx(AT_FDCWD, parent, AT_STATX_FORCE_SYNC, STATX_MTIME, &status);
}

void nct_path_refresh(const char *path)
{
    char target[PATH_MAX];

    refresh_parent(path);
    if (readlink(path, target, sizeof target) > 0 && realpath(path, target))
        refresh_parent(target);
}

/* Under nct-run, a container is a directory only with the slash. */
int nct_path_open_directory(int from, const char *path)
{
    char slashed[PATH_MAX];

    if (nct_path_format(slashed, "%s/", path) == 0)
        return openat(from, slashed, O_PATH | O_DIRECTORY | O_CLOEXEC);
    errno = ENAMETOOLONG;
    return -1;
}

int nct_path_staging(char staging[PATH_MAX], const char *path)
{
    char id[NCT_ID_SIZE];
    int err = nct_random_id(id);

    if (err != 0)
        return err;
    return nct_path_format(staging, "%.*s" NCT_STAGING_PREFIX "%s",
                           (int)(nct_path_name(path) - path), path, id);
}
