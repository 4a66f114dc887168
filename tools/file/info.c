/* nct-file info and verify, which only read. */
#include "base/units.h"
#include "tools/file/file.h"

struct range {
    int64_t offset, end;
};

static int parse_range(const char *text, struct range *range)
{
    char copy[128], *length = copy;
    int64_t size = 1;

    if (snprintf(copy, sizeof copy, "%s", text) >= (int)sizeof copy ||
        !nct_parse_size(strsep(&length, "+"), &range->offset) ||
        (length && !nct_parse_size(length, &size)) || size < 1 ||
        !nct_add(range->offset, size, &range->end) || range->end > NCT_MAX_OFFSET)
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

static int show(struct nct_store *store, const struct options *options, struct range range)
{
    const struct nct_output output = output_for(store);

    if (options->slice)
        return locate_slice(store, options->slice, &output);
    if (options->range)
        return nct_store_locate(store, range.offset, range.end, &output);
    if (output.size < 0)
        complain();
    int err = nct_store_show(store, NCT_TOPIC_LAYOUT, &output);
    return err ? err : nct_store_show(store, NCT_TOPIC_STORAGE, &output);
}

int info_command(char **arguments, const struct options *options)
{
    struct nct_store *store = NULL;
    struct range range = {0};

    if (options->range && options->slice)
        return nct_fail(-EINVAL, "give --range or --slice, and not both");
    int err = options->range ? parse_range(options->range, &range) : 0;
    if (err == 0)
        err = open_store(arguments[0], !options->slice, &store);
    if (err == 0)
        err = blame(arguments[0], show(store, options, range));
    nct_store_discard(store);
    return err;
}

static int verify(struct nct_store *store)
{
    const struct nct_output output = output_for(store);
    struct nct_description description;
    int err = output.size < 0 ? (int)output.size : nct_store_verify(store, &output);

    if (err == 0)
        err = nct_store_show(store, NCT_TOPIC_ORIGIN, &output);
    if (err != 0)
        return err;
    nct_store_describe(store, &description);
    nct_print(&output, "ok: %" PRId64 " bytes in %d data file%s", output.size,
              description.data_files, description.data_files == 1 ? "" : "s");
    return 0;
}

int verify_command(char **arguments, const struct options *options)
{
    struct nct_store *store;
    int err = open_store(arguments[0], false, &store);

    (void)options;
    if (err == 0)
        err = blame(arguments[0], verify(store));
    nct_store_discard(store);
    return err;
}
