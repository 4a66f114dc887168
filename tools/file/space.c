/* nct-file compact and rm, which give space back. */
#include "tools/file/file.h"

static int compact(struct nct_store *store, const struct nct_hints *hints, bool forced)
{
    struct nct_settings settings;
    int err = make_settings(&settings, hints);

    if (err != 0)
        return err;
    nct_store_configure(store, &settings);
    progress_catch_signals();
    err = nct_store_compact(store, forced, progress_note);
    if (err == -ENOLCK)
        nct_explain("%s. If none does, add --force", nct_error_message());
    return err;
}

int compact_command(char **arguments, const struct options *options)
{
    const char *path = arguments[0];
    struct nct_store *store;
    struct nct_hints hints;
    int err = blame(path, nct_store_check_path(path));

    if (err == 0)
        err = read_hints(&hints, path, arguments + 1);
    if (err != 0)
        return err;
    err = nct_store_open(path, true, &store);
    if (err == 0)
        err = compact(store, &hints, options->force);
    if (err == 0)
        return blame(path, nct_store_close(store));
    nct_store_discard(store);
    return blame(path, err);
}

static void report_left(const char *name)
{
    nct_explain("leaving %s: %s", name, nct_error_message());
    complain();
}

static int remove_one(const char *path, bool force)
{
    struct stat status;
    int err = nct_store_check_path(path);

    if (err != 0)
        return blame(path, err);
    if (lstat(path, &status) == 0 && S_ISLNK(status.st_mode))
        return blame(path, nct_fail(-EINVAL, "it is a link; name the container itself"));
    err = nct_store_remove(&nct_alone, path, force ? report_left : NULL);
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
