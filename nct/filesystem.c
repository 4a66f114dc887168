#define _GNU_SOURCE
#include "nct/filesystem.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>

#include "nct/os.h"

struct kind {
    uint32_t magic;
    struct nct_filesystem traits;
    const char *local_lock_options[4];
};

static const struct kind kinds[] = {
    {.magic = 0x0000EF53, {"ext4", .known_safe = true}},
    {.magic = 0x58465342, {"xfs", .known_safe = true}},
    {.magic = 0x9123683E, {"btrfs", .known_safe = true}},
    {.magic = 0x2FC12FC1, {"zfs", .known_safe = true}},
    {.magic = 0xF2F52010, {"f2fs", .known_safe = true}},
    {.magic = 0x01021994, {"tmpfs", .known_safe = true}},
    {.magic = 0x858458F6, {"ramfs", .known_safe = true}},
    {.magic = 0x794C7630, {"overlay", .known_safe = true}},
    {.magic = 0x0BD00BD0, {"lustre", .remote = true, .known_safe = true}, {"localflock"}},
    {.magic = 0x47504653, {"gpfs", .remote = true, .known_safe = true}},
    {.magic = 0x00006969,
     {"nfs", .remote = true, .known_safe = true, .needs_locks = true},
     {"nolock", "local_lock=all", "local_lock=posix"}},
    {.magic = 0x19830326, {"beegfs", .remote = true}},
    {.magic = 0x00C36400, {"ceph", .remote = true}},
    {.magic = 0x20030528, {"orangefs", .remote = true}},
    {.magic = 0x65735546, {"fuse", .remote = true}},
};

const struct nct_filesystem nct_unknown_filesystem = {.name = "unknown", .remote = true};

static bool has_option(char *options, const char *const *wanted)
{
    char *rest;

    for (char *option = strtok_r(options, ",\n", &rest); option;
         option = strtok_r(NULL, ",\n", &rest)) {
        for (const char *const *name = wanted; *name; name++) {
            if (strcmp(option, *name) == 0)
                return true;
        }
    }
    return false;
}

/* A line has the device in its third field, and the file system's options in its last. */
static char *options_of(char *line, const char *device)
{
    char third[32];

    if (sscanf(line, "%*s %*s %31s", third) != 1 || strcmp(third, device) != 0)
        return NULL;
    return strrchr(line, ' ') + 1;
}

/* Returns false if the mount cannot be found. */
static bool read_mount(dev_t device, const struct kind *kind, bool *local_locks)
{
    FILE *table = fopen(nct_os.mount_table, "re");
    char device_name[32], *line = NULL, *options = NULL;
    size_t capacity = 0;

    if (!table)
        return false;
    snprintf(device_name, sizeof device_name, "%u:%u", major(device), minor(device));
    while (!options && getline(&line, &capacity, table) > 0)
        options = options_of(line, device_name);

    bool found = options != NULL;
    *local_locks = found && has_option(options, kind->local_lock_options);
    free(line);
    fclose(table);
    return found;
}

struct nct_filesystem nct_filesystem_of(int fd, dev_t device)
{
    struct statfs status;

    if (nct_os.fstatfs(fd, &status) != 0)
        return nct_unknown_filesystem;
    for (const struct kind *kind = kinds; kind < kinds + sizeof kinds / sizeof *kinds; kind++) {
        if (kind->magic != (uint32_t)status.f_type)
            continue;
        struct nct_filesystem found = kind->traits;
        if (kind->local_lock_options[0] && !read_mount(device, kind, &found.local_locks))
            found.known_safe = false;
        return found;
    }
    return nct_unknown_filesystem;
}
