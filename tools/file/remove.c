/* nct-file rm. */
#include "tools/file/file.h"

static void report_left(const char *name)
{
    nct_explain("leaving %s: %s", name, nct_error_message());
    complain();
}

static int remove_one(const char *path, bool force)
{
    struct stat status;
    int err = check_container(path);

    if (err != 0)
        return err;
    if (lstat(path, &status) == 0 && S_ISLNK(status.st_mode))
        return blame(path, nct_fail(-EINVAL, "it is a link; name the container itself"));
    err = nct_container_remove(&nct_alone, path, force ? report_left : NULL);
    if (err == -NCT_EUNREACHABLE)
        nct_explain("%s. --force removes the rest", nct_error_message());
    return blame(path, err);
}

int rm_command(char **arguments, const struct options *options)
{
    int count = 0, failures = 0;

    if (!arguments[1])
        return remove_one(arguments[0], options->force);
    for (; arguments[count]; count++) {
        if (remove_one(arguments[count], options->force) == 0)
            continue;
        complain();
        failures++;
    }
    return failures ? nct_fail(-EIO, "%d of %d were not removed", failures, count) : 0;
}
