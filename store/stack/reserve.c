/*
 * The hidden name under which a container is built or taken apart, so that its own name is there
 * whole or not at all. It follows from that name, so the next job finds what a killed one has left.
 *
 * Invariants:
 *  - Only the holder of the lock on NAME.lock uses NAME, and only the holder removes the lock file.
 *  - Whoever cannot have that lock takes a random name instead.
 */
#include "base/checksum.h"
#include "store/stack/layers.h"

static bool has_safe_locks(const char *directory)
{
    int fd = nct_path_open_directory(AT_FDCWD, directory);
    struct nct_filesystem filesystem = nct_unknown_filesystem;
    struct stat status;

    if (fd >= 0 && fstat(fd, &status) == 0)
        filesystem = nct_filesystem_of(fd, status.st_dev);
    if (fd >= 0)
        close(fd);
    return filesystem.known_safe && !filesystem.local_locks;
}

/* Returns a descriptor, or -1. */
static int lock(const char *path)
{
    const int flags = O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    struct flock range = {.l_type = F_WRLCK, .l_len = 1};
    struct stat opened, named;
    int fd = open(path, flags, S_IRUSR | S_IWUSR);

    if (fd < 0)
        return -1;
    int refusal = nct_os.lock(fd, F_OFD_SETLK, &range) == 0 ? 0 : errno;
    if (!refusal && fstat(fd, &opened) == 0 && lstat(path, &named) == 0 &&
        opened.st_ino == named.st_ino)
        return fd;
    close(fd);
    if (refusal && refusal != EAGAIN && refusal != EACCES)
        unlink(path); /* nobody can lock it */
    return -1;
}

static void leave_quietly(const char *name)
{
    (void)name;
}

/* Returns whether the name is free. A container from elsewhere may name another's data files. */
static bool sweep(const char *staging, const char *home)
{
    struct nct_container *left = NULL;
    struct stat status;

    if (lstat(staging, &status) != 0)
        return errno == ENOENT;
    if (S_ISLNK(status.st_mode) || status.st_uid != geteuid())
        return false;
    if (!nct_is_container(staging))
        return nct_remove_directory(staging) == 0;
    bool is_ours =
        nct_container_open(staging, false, &left) == 0 && strcmp(left->header.home, home) == 0;
    nct_container_free(left);
    return is_ours && nct_store_remove(&nct_alone, staging, leave_quietly) == 0;
}

int nct_name_reserve(struct nct_reserved_name *staging, const char *real_path)
{
    const char *name = nct_path_name(real_path);
    char directory[PATH_MAX];

    staging->lock = -1;
    snprintf(directory, sizeof directory, "%.*s", (int)(name - real_path), real_path);
    if (nct_path_format(staging->path, "%s" NCT_STAGING_PREFIX "%016" PRIx64, directory,
                        (uint64_t)XXH64(name, strlen(name), 0)) == 0 &&
        nct_path_format(staging->lock_path, "%s.lock", staging->path) == 0 &&
        has_safe_locks(directory))
        staging->lock = lock(staging->lock_path);
    if (staging->lock >= 0 && sweep(staging->path, real_path))
        return 0;
    nct_name_release(staging);
    return nct_path_staging(staging->path, real_path);
}

/*
 * The lock file must lose its name while it is held. But NFS would keep a file that is unlinked
 * while open, until some time after the close. So it is renamed, and unlinked once it is closed.
 */
void nct_name_release(struct nct_reserved_name *staging)
{
    char spent[PATH_MAX];

    if (staging->lock < 0)
        return;
    bool has_moved = nct_path_format(spent, "%s.free", staging->path) == 0 &&
                     rename(staging->lock_path, spent) == 0;
    if (!has_moved)
        unlink(staging->lock_path);
    close(staging->lock);
    if (has_moved)
        unlink(spent);
    staging->lock = -1;
}
