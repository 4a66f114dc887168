/* nct-file compact and rm, which give space back. */
#include "tools/file/file.h"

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
    err = nct_store_compact(call->store, call->force, progress_note);
    if (err == -ENOLCK)
        nct_explain("%s. If none does, add --force", nct_error_message());
    if (err != 0)
        return error_in(path, err);
    err = nct_store_close(call->store);
    call->store = NULL;
    return error_in(path, err);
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

    if (err == 0 && lstat(path, &status) == 0 && S_ISLNK(status.st_mode))
        err = nct_fail(-EINVAL, "it is a link; name the container itself");
    if (err != 0)
        return error_in(path, err);
    err = nct_store_remove(&nct_alone, path, force ? report_left : NULL);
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
