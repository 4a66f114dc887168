/* nct-file cat, export and import. A copy appears whole or not at all, and keeps its holes. */
#include "base/buffer.h"
#include "base/io/path.h"
#include "tools/file/file.h"

enum { IMPORT_HOLD_SIZE = 256 << 20 };

static char chunk[CHUNK_SIZE];

static int move_chunk(struct nct_store *store, nct_direction direction, int64_t offset,
                      int64_t size)
{
    int64_t moved = nct_store_move_range(store, direction, offset, chunk, size);

    if (moved >= 0 && moved < size)
        return nct_fail(-EIO, "the container has shrunk while it was being read");
    return nct_error_of(moved);
}

/* To a plain file, or with NULL to standard output. */
static int put_chunk(const struct nct_descriptor *to, int64_t offset, int64_t size)
{
    if (!to && fwrite(chunk, 1, (size_t)size, stdout) != (size_t)size)
        return nct_fail_errno("cannot write the output", errno);
    if (!to)
        return 0;
    if (nct_is_zero(chunk, size))
        return nct_descriptor_resize(to, offset + size);
    return nct_descriptor_write(to, chunk, size, offset, NCT_UNCOUNTED);
}

static int copy_out(struct nct_store *store, const struct nct_descriptor *to)
{
    struct nct_description description;
    int64_t total = nct_store_size(store, INT64_MAX);
    int err = nct_error_of(total);

    nct_store_describe(store, &description);
    /* One that is out of reach may be longer than its record, after a crash. */
    for (int i = 0; err == 0 && i < description.data_files; i++)
        err = nct_store_reach(store, i);
    for (int64_t offset = 0; err == 0 && offset < total; offset += CHUNK_SIZE) {
        int64_t size = nct_min(CHUNK_SIZE, total - offset);
        err = progress_note(offset, total);
        if (err == 0)
            err = move_chunk(store, NCT_READ, offset, size);
        if (err == 0)
            err = put_chunk(to, offset, size);
    }
    return err;
}

int cat_command(struct call *call)
{
    return error_in(call->arguments[0], copy_out(call->store, NULL));
}

static int check_destination(const char *path, bool replaces)
{
    struct stat status;

    if (lstat(path, &status) != 0)
        return errno == ENOENT ? 0 : nct_fail_errno(nct_path_tail(path), errno);
    if (!S_ISREG(status.st_mode) || nct_store_look_up(path) == NCT_ENTRY_OWN)
        return error_in(path, nct_fail(-EEXIST, "it exists, and is no plain file"));
    return replaces ? 0 : error_in(path, nct_fail(-EEXIST, "it exists; --force replaces it"));
}

/* The permissions that a file, if there is one, denies to its group and to others. */
static mode_t withheld_by(int stat_result, const struct stat *status)
{
    return stat_result == 0 && S_ISREG(status->st_mode) ? ~status->st_mode & (S_IRWXG | S_IRWXO)
                                                        : 0;
}

/* The copy is as private as the container, and as a file that it replaces. */
static int export_to(struct nct_store *store, const char *staging, const char *path)
{
    struct nct_descriptor to;
    struct nct_description description;
    struct stat old;

    nct_store_describe(store, &description);
    mode_t mode = description.mode & ~withheld_by(lstat(path, &old), &old);
    int err = nct_descriptor_create(&to, AT_FDCWD, staging, mode | S_IRUSR | S_IWUSR);

    if (err != 0)
        return nct_fail_errno("cannot create the copy", -err);
    err = copy_out(store, &to);
    if (err == 0)
        err = nct_descriptor_sync(&to);
    if (err == 0)
        return nct_descriptor_close(&to);
    close(to.fd);
    return err;
}

/* The destination is checked again at the end, since a copy may take hours. */
int export_command(struct call *call)
{
    const char *path = call->arguments[1];
    char staging[PATH_MAX];
    int err = check_destination(path, call->force);

    if (err == 0)
        err = nct_path_staging(staging, path);
    if (err != 0)
        return err;
    progress_catch_signals();
    err = error_in(call->arguments[0], export_to(call->store, staging, path));
    if (err == 0)
        err = check_destination(path, call->force);
    if (err == 0 && rename(staging, path) != 0)
        err = nct_fail_errno(nct_path_tail(path), errno);
    if (err != 0)
        unlink(staging);
    return err;
}

/* Only a netCDF file tells its own, with its first bytes. */
static int check_array(struct nct_store *store)
{
    const struct nct_store *tiles = nct_store_tiles(store);

    if (!tiles || tiles->ops->tiles->tile_size(tiles) > 0)
        return 0;
    return nct_fail(-EINVAL, "import needs the array, as in chunked=512,512,512 chunked_item=8");
}

static int copy_in(FILE *from, struct nct_store *store)
{
    struct stat status;
    int64_t offset = 0, size;
    int64_t total =
        fstat(fileno(from), &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : -1;
    int err = 0;

    while (err == 0 && (size = (int64_t)fread(chunk, 1, CHUNK_SIZE, from)) > 0) {
        err = progress_note(offset, total);
        if (err == 0 && !nct_is_zero(chunk, size))
            err = move_chunk(store, NCT_WRITE, offset, size);
        if (err == 0)
            err = check_array(store);
        offset += size;
    }
    if (err == 0)
        err = check_array(store);
    if (err == 0 && ferror(from))
        err = nct_fail_errno("cannot read the file to import", errno);
    if (err == 0)
        err = nct_store_resize(
            store, &(struct nct_resize){.group = &nct_alone, .size = offset, .may_shrink = true});
    return err ? err : nct_store_sync(store);
}

struct import {
    FILE *from;
    const struct nct_hints *hints;
};

/* Nobody else has the store yet, so chunks of several steps may be sieved and held. */
static int choose_array(struct nct_store *store, const struct nct_hints *hints,
                        struct nct_settings *settings)
{
    const struct nct_array_choice choice = {&hints->placement.array, settings, 1, true, NULL};
    struct nct_store *tiles = nct_store_tiles(store);
    struct nct_description description;
    int err = tiles ? tiles->ops->tiles->choose(tiles, &choice) : 0;

    if (tiles && err == 0)
        err = tiles->ops->tiles->check(tiles, &choice);
    nct_store_describe(store, &description);
    if (settings->hold_size == 0 && description.placement.array.steps > 0)
        settings->hold_size = IMPORT_HOLD_SIZE;
    return err;
}

static int fill(void *context, struct nct_store *store)
{
    const struct import *import = context;
    struct nct_settings settings;
    int err = make_settings(&settings, import->hints);

    if (err == 0)
        err = choose_array(store, import->hints, &settings);
    if (err == 0)
        err = nct_store_join(store, &nct_alone, false);
    if (err != 0)
        return err;
    nct_store_configure(store, &settings);
    return copy_in(import->from, store);
}

static int check_hints(const struct nct_hints *hints)
{
    if (!nct_placement_is_container(&hints->placement))
        return nct_fail(-EINVAL, "import needs nct_codec=zstd, nct_datafile_dirs=DIR:DIR... or "
                                 "distribution_name=chunked_dist");
    return 0;
}

int import_command(struct call *call)
{
    const char *path = call->arguments[1];
    struct nct_hints hints;
    struct stat status;
    int err = read_hints(&hints, path, call->arguments + 2);

    if (err == 0)
        err = check_hints(&hints);
    if (err != 0)
        return err;
    if (lstat(path, &status) == 0)
        return nct_fail_errno(nct_path_tail(path), EEXIST);
    FILE *from = strcmp(call->arguments[0], "-") == 0 ? stdin : fopen(call->arguments[0], "rb");
    if (!from)
        return nct_fail_errno(nct_path_tail(call->arguments[0]), errno);
    /* Whoever may not read the file may not enter the container. */
    mode_t withheld = withheld_by(fstat(fileno(from), &status), &status) & DEFFILEMODE;
    withheld |= (withheld & (S_IRGRP | S_IROTH)) >> 2;
    progress_catch_signals();
    err =
        nct_store_create(&nct_alone, path, &hints.placement,
                         &(struct nct_initializer){fill, &(struct import){from, &hints}, withheld});
    fclose(from);
    return error_in(path, err);
}
