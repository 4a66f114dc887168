/*
 * The magic number from statfs picks a row of traits. The mount table is read only where the
 * options or the kind of FUSE client can change them. What cannot be told is not trusted.
 */
#include "base/io/filesystem.h"

#include "base/io/gluster.h"
#include "base/text.h"

#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>

#define FUSE_MAGIC 0x65735546

struct kind {
    uint32_t magic;
    struct nct_filesystem traits;
    const char *local_lock_options[4];
};

/* docs/users/locking.md gives the grounds for each row. */
static const struct kind kinds[] = {
    {.magic = 0x0000EF53, {"ext4", .known_safe = true, .maps = true, .reserves_quickly = true}},
    {.magic = 0x58465342, {"xfs", .known_safe = true, .maps = true}},
    {.magic = 0x9123683E, {"btrfs", .known_safe = true, .maps = true}},
    {.magic = 0x2FC12FC1, {"zfs", .known_safe = true}},
    {.magic = 0xF2F52010, {"f2fs", .known_safe = true, .maps = true}},
    {.magic = 0x01021994, {"tmpfs", .known_safe = true, .maps = true}},
    {.magic = 0x858458F6, {"ramfs", .known_safe = true, .maps = true}},
    {.magic = 0x794C7630, {"overlay", .known_safe = true, .maps = true}},
    {.magic = 0x0BD00BD0,
     {"lustre", .remote = true, .stripes = true, .known_safe = true},
     {"localflock"}},
    {.magic = 0x47504653, {"gpfs", .remote = true, .stripes = true, .known_safe = true}},
    {.magic = 0x00006969,
     {"nfs", .remote = true, .known_safe = true, .needs_locks = true},
     {"nolock", "local_lock=all", "local_lock=posix"}},
    {.magic = 0x19830326, {"beegfs", .remote = true, .stripes = true, .local_locks = true}},
    {.magic = 0x00C36400, {"ceph", .remote = true, .known_safe = true, .misreads_at_end = true}},
    {.magic = 0x20030528, {"orangefs", .remote = true, .stripes = true, .local_locks = true}},
    {.magic = FUSE_MAGIC, {"fuse", .remote = true, .largest_request = 128 << 10}},
};

const struct nct_filesystem nct_unknown_filesystem = {
    .name = "unknown", .remote = true, .stripes = true};

static bool has_option(char *options, const char *const *wanted)
{
    while (options) {
        if (nct_find_word(wanted, strsep(&options, ",\n")) >= 0)
            return true;
    }
    return false;
}

struct mount {
    char *line; /* the fields lie in it */
    const char *point, *type;
    char *options; /* the file system's own */
};

/* The mount table writes a space in a path as \040. */
static void unescape(char *path)
{
    char *to = path;

    for (const char *from = path; *from; to++) {
        bool escaped = *from == '\\' && strspn(from + 1, "01234567") >= 3;
        *to =
            (char)(escaped ? (from[1] - '0') << 6 | (from[2] - '0') << 3 | (from[3] - '0') : *from);
        from += escaped ? 4 : 1;
    }
    *to = '\0';
}

/* A line has the device in its third field, the mount point in its fifth, the type after a lone
 * dash, and the file system's options in its last. */
static bool parse_mount(struct mount *mount, const char *device)
{
    char *dash = strstr(mount->line, " - "), *rest, *fields[5];

    if (!dash)
        return false;
    mount->options = strrchr(dash, ' ') + 1;
    mount->type = strtok_r(dash + 3, " ", &rest);
    for (int i = 0; i < 5; i++)
        fields[i] = strtok_r(i == 0 ? mount->line : NULL, " ", &rest);
    if (!mount->type || !fields[4] || strcmp(fields[2], device) != 0)
        return false;
    unescape(fields[4]);
    mount->point = fields[4];
    return true;
}

/* The caller frees mount->line, even if no mount is found. */
static bool find_mount(dev_t device, struct mount *mount)
{
    FILE *table = fopen(nct_os.mount_table, "re");
    char device_name[32];
    size_t capacity = 0;
    bool found = false;

    *mount = (struct mount){0};
    if (!table)
        return false;
    snprintf(device_name, sizeof device_name, "%u:%u", major(device), minor(device));
    while (!found && getline(&mount->line, &capacity, table) > 0)
        found = parse_mount(mount, device_name);
    fclose(table);
    return found;
}

static struct nct_filesystem as_mounted(const struct kind *kind, int fd, dev_t device)
{
    struct nct_filesystem found = kind->traits;
    struct mount mount;

    if (!find_mount(device, &mount)) {
        found.known_safe = false;
    } else if (kind->magic != FUSE_MAGIC) {
        found.local_locks = has_option(mount.options, kind->local_lock_options);
    } else if (strcmp(mount.type, "fuse.glusterfs") == 0) {
        found.name = "glusterfs";
        found.known_safe = nct_gluster_client_is_plain(device, mount.point);
        found.needs_direct = found.known_safe && nct_fuse_caches_pages(fd);
    }
    free(mount.line);
    return found;
}

struct nct_filesystem nct_filesystem_of(int fd, dev_t device)
{
    struct statfs status;

    if (TEMP_FAILURE_RETRY(nct_os.fstatfs(fd, &status)) != 0)
        return nct_unknown_filesystem;
    for (const struct kind *kind = kinds; kind < kinds + sizeof kinds / sizeof *kinds; kind++) {
        if (kind->magic != (uint32_t)status.f_type)
            continue;
        if (kind->local_lock_options[0] || kind->magic == FUSE_MAGIC)
            return as_mounted(kind, fd, device);
        struct nct_filesystem found = kind->traits;
        found.maps &= !(status.f_flags & ST_SYNCHRONOUS); /* a store would not wait for the disk */
        return found;
    }
    return nct_unknown_filesystem;
}
