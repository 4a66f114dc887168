/* nct-file info and verify, which only read. */
#include "tools/file/file.h"

static int parse_range(const char *text, int64_t *offset, int64_t *end)
{
    char copy[128], *length = copy;
    int64_t size = 1;

    if (snprintf(copy, sizeof copy, "%s", text) >= (int)sizeof copy ||
        !nct_parse_size(strsep(&length, "+"), offset) ||
        (length && !nct_parse_size(length, &size)) || size < 1 || !nct_add(*offset, size, end) ||
        *end > NCT_MAX_OFFSET)
        return nct_fail(-EINVAL,
                        "the range \"%.64s\" is not OFFSET or OFFSET+LENGTH, such as 1G+4M, "
                        "within 2^62 bytes",
                        text);
    return 0;
}

static int locate_slice(struct nct_store *store, const char *slice, const struct nct_output *output)
{
    struct nct_store *tiles = nct_store_tiles(store);

    if (output->size < 0)
        return (int)output->size;
    if (!tiles || tiles->ops->tiles->tile_size(tiles) == 0)
        return nct_fail(-EINVAL, "it holds no chunked array");
    return tiles->ops->tiles->locate_slice(tiles, slice, output);
}

static int show(const struct call *call, int64_t offset, int64_t end)
{
    struct nct_store *store = call->store;
    const struct nct_output output = output_for(store);

    if (call->slice)
        return locate_slice(store, call->slice, &output);
    if (call->range)
        return nct_store_locate(store, offset, end, &output);
    if (output.size < 0)
        complain();
    int err = nct_store_show(store, NCT_TOPIC_LAYOUT, &output);
    return err ? err : nct_store_show(store, NCT_TOPIC_STORAGE, &output);
}

int info_command(struct call *call)
{
    int64_t offset = 0, end = 0;

    if (call->range && call->slice)
        return nct_fail(-EINVAL, "give --range or --slice, and not both");
    int err = call->range ? parse_range(call->range, &offset, &end) : 0;
    if (err == 0)
        err = open_store(call, !call->slice);
    return err ? err : error_in(call->arguments[0], show(call, offset, end));
}

int verify_command(struct call *call)
{
    struct nct_store *store = call->store;
    const struct nct_output output = output_for(store);
    struct nct_description description;
    int err = output.size < 0 ? (int)output.size : nct_store_verify(store, &output);

    if (err != 0)
        return error_in(call->arguments[0], err);
    nct_store_describe(store, &description);
    nct_print(&output, "ok: %" PRId64 " bytes in %d data file%s", output.size,
              description.data_files, description.data_files == 1 ? "" : "s");
    return 0;
}
