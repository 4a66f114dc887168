/* nct-file cat, export and import. A copy appears whole or not at all, and keeps its holes. */
#include "base/text.h"
#include "store/container/member.h"
#include "tools/file/file.h"

enum { IMPORT_HOLD_SIZE = 256 << 20 };

static char chunk[CHUNK_SIZE];

static bool is_zero(int64_t size)
{
    return chunk[0] == 0 && memcmp(chunk, chunk + 1, (size_t)size - 1) == 0;
}

static int move_chunk(struct nct_container *container, nct_direction direction, int64_t offset,
                      int64_t size)
{
    int64_t moved = nct_container_move_range(container, direction, offset, chunk, size);

    if (moved >= 0 && moved < size)
        return nct_fail(-EIO, "the container has shrunk while it was being read");
    return moved < 0 ? (int)moved : 0;
}

/* To a plain file, or with NULL to standard output. */
static int put_chunk(const struct nct_descriptor *to, int64_t offset, int64_t size)
{
    if (!to)
        return fwrite(chunk, 1, (size_t)size, stdout) == (size_t)size
                   ? 0
                   : nct_fail_errno("cannot write the output", errno);
    if (is_zero(size))
        return nct_descriptor_resize(to, offset + size);
    return (int)nct_min(0, nct_descriptor_move(to, NCT_WRITE, &(struct iovec){chunk, (size_t)size},
                                               1, offset, NCT_UNCOUNTED));
}

static int copy_out(struct nct_container *container, const struct nct_descriptor *to)
{
    int64_t total = nct_container_size(container);
    int err = nct_error_of(total);

    /* One that is out of reach may be longer than its record, after a crash. */
    for (int i = 0; err == 0 && i < nct_container_count(container); i++)
        err = nct_container_reach(container, i);
    for (int64_t offset = 0; err == 0 && offset < total; offset += CHUNK_SIZE) {
        int64_t size = nct_min(CHUNK_SIZE, total - offset);
        if ((err = progress_note(offset, total)) == 0 &&
            (err = move_chunk(container, NCT_READ, offset, size)) == 0)
            err = put_chunk(to, offset, size);
    }
    return err;
}

int cat_command(char **arguments, const struct options *options)
{
    struct nct_container *container;
    int err = open_container(arguments[0], &container);

    (void)options;
    if (err == 0)
        err = blame(arguments[0], copy_out(container, NULL));
    (void)nct_container_close(container);
    return err;
}

static int check_destination(const char *path, bool replaces)
{
    struct stat status;

    if (lstat(path, &status) != 0)
        return errno == ENOENT ? 0 : nct_fail_errno(nct_path_tail(path), errno);
    if (!S_ISREG(status.st_mode))
        return blame(path, nct_fail(-EEXIST, "it exists, and is no plain file"));
    return replaces ? 0 : blame(path, nct_fail(-EEXIST, "it exists; --force replaces it"));
}

/* The permissions that a file, if there is one, denies to its group and to others. */
static mode_t withheld_by(int stat_result, const struct stat *status)
{
    return stat_result == 0 && S_ISREG(status->st_mode) ? ~status->st_mode & (S_IRWXG | S_IRWXO)
                                                        : 0;
}

/* The copy is as private as the container, and as a file that it replaces. */
static int export_to(struct nct_container *container, const char *staging, const char *path)
{
    struct nct_descriptor to;
    struct stat old;
    mode_t mode = nct_member_mode(container->directory) & ~withheld_by(lstat(path, &old), &old);
    int err = nct_descriptor_create(&to, AT_FDCWD, staging, mode | S_IRUSR | S_IWUSR);

    if (err != 0)
        return nct_fail_errno("cannot create the copy", -err);
    if ((err = copy_out(container, &to)) == 0)
        err = nct_descriptor_sync(&to);
    if (err == 0)
        return nct_descriptor_close(&to);
    close(to.fd);
    return err;
}

int export_command(char **arguments, const struct options *options)
{
    const char *path = arguments[1];
    struct nct_container *container;
    char staging[PATH_MAX];
    int err = open_container(arguments[0], &container);

    if (err == 0 && (err = check_destination(path, options->force)) == 0 &&
        (err = nct_path_staging(staging, path)) == 0) {
        progress_catch_signals();
        err = blame(arguments[0], export_to(container, staging, path));
        if (err == 0 && (err = check_destination(path, options->force)) == 0 &&
            rename(staging, path) != 0)
            err = nct_fail_errno(nct_path_tail(path), errno);
        if (err != 0)
            unlink(staging);
    }
    (void)nct_container_close(container);
    return err;
}

static int copy_in(FILE *from, struct nct_container *container)
{
    struct stat status;
    int64_t offset = 0, size;
    int64_t total =
        fstat(fileno(from), &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : -1;
    int err = 0;

    while (err == 0 && (size = (int64_t)fread(chunk, 1, CHUNK_SIZE, from)) > 0) {
        if ((err = progress_note(offset, total)) == 0 && !is_zero(size))
            err = move_chunk(container, NCT_WRITE, offset, size);
        offset += size;
    }
    if (err == 0 && ferror(from))
        err = nct_fail_errno("cannot read the file to import", errno);
    if (err == 0)
        err = nct_container_resize(container, &nct_alone, offset);
    return err ? err : nct_container_sync(container);
}

struct import {
    FILE *from;
    const struct nct_hints *hints;
};

/* Nobody else has the container yet, so chunks of several steps may be sieved and held. */
static int choose_array(struct nct_container *container, const struct nct_hints *hints,
                        struct nct_settings *settings)
{
    int err = nct_chunked_choose(
        container, &(struct nct_array_choice){&hints->placement.array, settings, 1, true});

    if (settings->hold_size == 0 && container->chunked->array.spec.by_point)
        settings->hold_size = IMPORT_HOLD_SIZE;
    return err;
}

static int fill(void *context, struct nct_container *container)
{
    const struct import *import = context;
    struct nct_settings settings;
    int err = make_settings(&settings, import->hints);

    if (err == 0 && container->chunked)
        err = choose_array(container, import->hints, &settings);
    if (err == 0 && container->log)
        err = nct_log_claim(container->log, false);
    if (err != 0)
        return err;
    nct_container_configure(container, &settings, false);
    return copy_in(import->from, container);
}

static int check_hints(const struct nct_hints *hints)
{
    if (!nct_placement_is_container(&hints->placement))
        return nct_fail(-EINVAL, "import needs nct_codec=zstd, nct_datafile_dirs=DIR:DIR... or "
                                 "distribution_name=chunked_dist");
    if (hints->placement.choice.kind == &nct_chunked_dist &&
        hints->placement.array.sizes.count == 0)
        return nct_fail(-EINVAL,
                        "import needs the array, as in chunked=512,512,512 chunked_item=8");
    return 0;
}

int import_command(char **arguments, const struct options *options)
{
    const char *path = arguments[1];
    struct nct_hints hints;
    struct stat status;
    int err = read_hints(&hints, path, arguments + 2);

    (void)options;
    if (err != 0 || (err = check_hints(&hints)) != 0)
        return err;
    if (lstat(path, &status) == 0)
        return nct_fail_errno(nct_path_tail(path), EEXIST);
    FILE *from = strcmp(arguments[0], "-") == 0 ? stdin : fopen(arguments[0], "rb");
    if (!from)
        return nct_fail_errno(nct_path_tail(arguments[0]), errno);
    /* Whoever may not read the file may not enter the container. */
    mode_t withheld = withheld_by(fstat(fileno(from), &status), &status) & DEFFILEMODE;
    withheld |= (withheld & (S_IRGRP | S_IROTH)) >> 2;
    progress_catch_signals();
    err = nct_container_create(
        &nct_alone, path, &hints.placement,
        &(struct nct_initializer){fill, &(struct import){from, &hints}, withheld});
    fclose(from);
    return blame(path, err);
}
