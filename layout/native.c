#define _GNU_SOURCE
#include "layout/native.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "layout/path.h"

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
