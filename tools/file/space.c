/* nct-file compact, gather, orphans and rm, which move data or give space back. */
#include "base/io/path.h"
#include "tools/file/file.h"

static int offer_force(int err)
{
    return err == -ENOLCK ? nct_fail(err, "%s. If none does, add --force", nct_error_message())
                          : err;
}

int compact_command(struct call *call)
{
    const char *path = call->arguments[0];
    struct nct_settings settings;
    struct nct_hints hints;
    int err = error_in(path, nct_store_check_path(path));

    if (err == 0)
        err = read_hints(&hints, path, call->arguments + 1);
    if (err != 0)
        return err;
    err = nct_store_open(path, true, &call->store);
    if (err == 0)
        err = make_settings(&settings, &hints);
    if (err != 0)
        return error_in(path, err);
    nct_store_configure(call->store, &settings);
    progress_catch_signals();
    err = offer_force(nct_store_compact(call->store, call->force, progress_note));
    if (err != 0)
        return error_in(path, err);
    err = nct_store_close(call->store);
    call->store = NULL;
    return error_in(path, err);
}

int gather_command(struct call *call)
{
    const char *path = call->arguments[0];
    int err = nct_store_check_path(path);

    progress_catch_signals();
    return error_in(path,
                    err ? err : offer_force(nct_store_gather(path, call->force, progress_note)));
}

static void report_orphan(const char *path, const char *home)
{
    const struct nct_output output = {.line = print_line};

    if (!home)
        nct_print(&output, "%s: unfinished; a job may still be at it", path);
    else if (home[0])
        nct_print(&output, "%s: its container was last at %s", path, home);
    else
        nct_print(&output, "%s: it does not tell where its container is, and may be in use", path);
}

int orphans_command(struct call *call)
{
    int err = 0;

    for (char **directory = call->arguments; err == 0 && *directory; directory++)
        err = error_in(*directory, nct_store_find_orphans(*directory, report_orphan));
    return err;
}

static void report_left(const char *name)
{
    nct_explain("leaving %s: %s", name, nct_error_message());
    complain();
}

static int remove_one(const char *path, bool force)
{
    struct stat status;

    if (nct_store_check_path(path) != 0)
        return error_in(path, nct_store_remove_orphan(path));
    if (lstat(path, &status) == 0 && S_ISLNK(status.st_mode))
        return error_in(path, nct_fail(-EINVAL, "it is a link; name the container itself"));
    int err = nct_store_remove(&nct_alone, path, force ? report_left : NULL);
    if (err == -NCT_EUNREACHABLE)
        nct_explain("%s. --force removes the rest", nct_error_message());
    return error_in(path, err);
}

int rm_command(struct call *call)
{
    int count = 0, failures = 0;

    if (!call->arguments[1])
        return remove_one(call->arguments[0], call->force);
    for (; call->arguments[count]; count++) {
        if (remove_one(call->arguments[count], call->force) == 0)
            continue;
        complain();
        failures++;
    }
    return failures ? nct_fail(-EIO, "%d of %d were not removed", failures, count) : 0;
}
