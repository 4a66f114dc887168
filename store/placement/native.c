/* Finds out whether a path is on Lustre or OrangeFS, and has that file system lay the file out. */
#include "store/placement/native.h"

int nct_native_attach(struct nct_file *engine, int fd)
{
    int err = nct_file_attach(engine, fd);

    if (err == 0 && strcmp(engine->descriptor.filesystem.name, "lustre") == 0)
        nct_file_set_striping(engine, nct_lustre_striping(fd));
    return err;
}

static const char *filesystem_around(const char *path)
{
    const char *name = nct_unknown_filesystem.name;
    char parent[PATH_MAX];
    struct stat status;
    int fd = nct_path_parent(parent, path) == 0 ? open(parent, O_PATH | O_CLOEXEC) : -1;

    if (fd < 0)
        return name;
    if (fstat(fd, &status) == 0)
        name = nct_filesystem_of(fd, status.st_dev).name;
    close(fd);
    return name;
}

int nct_native_create(const char *path, const struct nct_placement *placement)
{
    const char *filesystem = nct_placement_is_hinted(placement) ? filesystem_around(path) : "";

    if (strcmp(filesystem, "lustre") == 0)
        return nct_lustre_create(path, placement);
    return strcmp(filesystem, "orangefs") == 0 ? nct_orangefs_create(path, placement) : 0;
}

int nct_native_create_on(const char *path, int target)
{
    const struct nct_placement one_stripe = {
        .choice.kind = &nct_basic_dist, .servers = 1, .first_server = target};

    return target < 0 ? 0 : nct_lustre_create(path, &one_stripe);
}

static void read_targets(const char *path, struct nct_targets *targets)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct nct_striping striping = fd < 0 ? (struct nct_striping){0} : nct_lustre_striping(fd);

    if (striping.count > 0 && striping.components->targets) {
        targets->count = (int)nct_min(striping.components->stripe_count, NCT_MOST_DATA_FILES);
        memcpy(targets->at, striping.components->targets, targets->count * sizeof *targets->at);
    }
    nct_striping_free(&striping);
    if (fd >= 0)
        close(fd);
}

int nct_native_create_like(const char *path, const char *other)
{
    struct nct_targets targets = {0};

    if (strcmp(filesystem_around(path), "lustre") == 0)
        read_targets(other, &targets);
    return nct_native_create_on(path, targets.count == 1 ? targets.at[0] : -1);
}

/* Only Lustre knows which OSTs there are and have room, so it is asked for a file. */
void nct_native_pick_targets(const char *path, const struct nct_placement *placement,
                             struct nct_targets *targets)
{
    const struct nct_placement probe = {.choice.kind = &nct_simple_stripe,
                                        .servers = placement->servers,
                                        .first_server = placement->first_server};
    char staging[PATH_MAX];

    targets->count = 0;
    if (strcmp(filesystem_around(path), "lustre") != 0 || nct_path_staging(staging, path) != 0 ||
        nct_lustre_create(staging, &probe) != 1)
        return;
    read_targets(staging, targets);
    unlink(staging);
}
