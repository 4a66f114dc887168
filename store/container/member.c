/* Gives each member of a container the owner, group, mode and ACL that the container has. */
#include "store/container/member.h"

#include <sys/xattr.h>

#define ACL "system.posix_acl_access"

enum { LARGEST_ACL = 4096, OTHERS = S_IRWXG | S_IRWXO };

mode_t nct_member_mode(int container)
{
    struct stat directory, header;

    if (fstat(container, &directory) != 0)
        return S_IRUSR | S_IWUSR;
    if (fstatat(container, NCT_HEADER_NAME, &header, AT_SYMLINK_NOFOLLOW) != 0)
        header.st_mode = errno == ENOENT ? DEFFILEMODE : S_IRUSR | S_IWUSR;
    return directory.st_mode & header.st_mode & DEFFILEMODE;
}

int nct_member_check_access(int container, int access)
{
    if (faccessat(container, ".", access, AT_EACCESS) == 0 &&
        faccessat(container, NCT_HEADER_NAME, access, AT_EACCESS) == 0)
        return 0;
    return nct_fail_errno(
        access == W_OK ? "cannot write the container" : "cannot read the container", errno);
}

/* Whether it lies under a directory that only its owner may enter. */
static bool is_hidden(int container, struct stat below)
{
    char path[PATH_MAX] = "..";
    struct stat above;

    for (char *end = path + 2; end + 4 < path + sizeof path; end = stpcpy(end, "/..")) {
        if (fstatat(container, path, &above, 0) != 0 || !(above.st_mode & (S_IXGRP | S_IXOTH)))
            return true;
        if (above.st_dev == below.st_dev && above.st_ino == below.st_ino)
            return false;
        below = above;
    }
    return false;
}

/* With an ACL, the group's bits of a mode say something else, so the two go together. */
static void copy_acl(int fd, int container)
{
    char acl[LARGEST_ACL];
    int header = openat(container, NCT_HEADER_NAME, O_RDONLY | O_NOFOLLOW | O_CLOEXEC | O_NONBLOCK);

    if (header < 0)
        return;
    ssize_t size = fgetxattr(header, ACL, acl, sizeof acl);
    if (size > 0)
        (void)fsetxattr(fd, ACL, acl, (size_t)size, 0);
    else if (errno == ENODATA)
        (void)fremovexattr(fd, ACL);
    close(header);
}

static bool inherit(int fd, int container, const char *path)
{
    struct stat member, whole;

    /* A second name could lead to any file of this user. */
    if (fstat(fd, &member) != 0 || fstat(container, &whole) != 0 ||
        !(S_ISDIR(member.st_mode) || (S_ISREG(member.st_mode) && member.st_nlink == 1)))
        return false;
    mode_t mode = !nct_is_in_container(path) && is_hidden(container, whole)
                      ? 0
                      : nct_member_mode(container) & OTHERS;
    if (S_ISDIR(member.st_mode) && mode != 0)
        mode |= S_IXGRP | S_IXOTH; /* each file in it decides for itself, perhaps by an ACL */

    bool has_owner = member.st_uid == whole.st_uid || fchown(fd, whole.st_uid, whole.st_gid) == 0;
    bool has_group = member.st_gid == whole.st_gid || fchown(fd, (uid_t)-1, whole.st_gid) == 0;
    if (!has_group)
        mode &= S_IRWXO | mode << 3; /* its own group gets no more than anybody */
    if (has_owner && (member.st_mode & OTHERS) == mode && member.st_gid == whole.st_gid)
        return false;
    if (has_group && (mode & S_IRWXG) && S_ISREG(member.st_mode))
        copy_acl(fd, container);
    return fchmod(fd, (member.st_mode & S_IRWXU) | mode) == 0;
}

int nct_member_create(struct nct_descriptor *member, int container, const char *path)
{
    int err = nct_descriptor_create(member, container, path, S_IRUSR | S_IWUSR);

    if (err == 0)
        (void)inherit(member->fd, container, path);
    return err;
}

bool nct_member_inherit(int container, const char *path)
{
    int fd = openat(container, path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC | O_NONBLOCK);
    bool has_changed = fd >= 0 && inherit(fd, container, path);

    if (fd >= 0)
        close(fd);
    return has_changed;
}
