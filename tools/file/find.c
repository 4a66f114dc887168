/* nct-file find and summarize, which use what each chunk knows of its values. */
#include "tools/file/file.h"

static int find_tiles(const struct call *call, struct nct_store **tiles)
{
    *tiles = nct_store_tiles(call->store);
    return *tiles ? 0 : nct_fail(-EINVAL, "it holds no chunked array");
}

int find_command(struct call *call)
{
    const struct nct_output output = output_for(call->store);
    struct nct_search_cost cost;
    struct nct_store *tiles = NULL;
    int err = output.size < 0 ? (int)output.size : find_tiles(call, &tiles);

    if (err == 0)
        err = tiles->ops->tiles->find(tiles, call->where, &output, &cost);
    if (err == 0 && !progress_is_quiet && fflush(stdout) == 0)
        fprintf(stderr, "%" PRId64 " found, reading %" PRId64 " of %" PRId64 " chunks\n",
                cost.matches, cost.tiles_read, cost.tiles);
    return error_in(call->arguments[0], err);
}

int summarize_command(struct call *call)
{
    const char *path = call->arguments[0];
    struct nct_store *tiles = NULL;
    int err = nct_store_check_path(path);

    if (err == 0)
        err = nct_store_open(path, true, &call->store);
    if (err == 0)
        err = find_tiles(call, &tiles);
    progress_catch_signals();
    if (err == 0)
        err = nct_store_join(call->store, &nct_alone, true);
    if (err == 0)
        err = tiles->ops->tiles->summarize(tiles, call->force, progress_note);
    return error_in(path, err);
}
