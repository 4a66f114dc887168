/* nct-file compact, and what info says of a compressed container. */
#include "store/codec/codec.h"
#include "tools/file/file.h"

static int64_t dead_bytes(const struct nct_census *census)
{
    return nct_max(census->stored - (int64_t)(census->live_stored + 0.5), 0);
}

int describe_log(struct nct_container *container)
{
    char codec[NCT_CODEC_TEXT_SIZE];
    struct nct_census census;

    printf("codec: %s\n", nct_codec_format(&container->header.compression, codec));
    int err = nct_log_census(container->log, &census, progress_note);
    progress_end();
    if (err != 0)
        return err;
    printf("data: %" PRId64 "\nstored: %" PRId64 "\n", census.live, census.stored);
    printf("ratio: %.2f\n", census.live ? (double)census.live / census.live_stored : 1);
    printf("dead: %" PRId64 "\n", dead_bytes(&census));
    printf("subfiles: %" PRId64 "\nindexes: %" PRId64 "\nrecords: %" PRId64 "\n", census.subfiles,
           census.indexes, census.records);
    if (census.unsynced > 0)
        printf("unsynced records: %" PRId64 "\n", census.unsynced);
    return 0;
}

static int compact(struct nct_container *container, const struct nct_hints *hints, bool forced)
{
    struct nct_settings settings;
    int err = make_settings(&settings, hints);

    if (err == 0 && !container->log)
        err = nct_fail(-EINVAL, "it is not compressed, and so has no dead space");
    if (err != 0 || (err = nct_container_claim(container)) != 0)
        return err;
    nct_container_configure(container, &settings, false);
    progress_catch_signals();
    err = nct_log_compact(container->log, forced, progress_note);
    if (err == -ENOLCK)
        nct_explain("%s. If none does, add --force", nct_error_message());
    return err;
}

int compact_command(char **arguments, const struct options *options)
{
    const char *path = arguments[0];
    struct nct_container *container = NULL;
    struct nct_hints hints;
    int err = check_container(path);

    if (err != 0 || (err = read_hints(&hints, path, arguments + 1)) != 0)
        return err;
    if ((err = nct_container_open(path, true, &container)) == 0)
        err = compact(container, &hints, options->force);
    if (err == 0)
        return blame(path, nct_container_close(container));
    nct_container_discard(container);
    return blame(path, err);
}
