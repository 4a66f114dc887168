/*
 * A node stands for an inode, and not for a name, so the kernel never mixes the pages of a file
 * with those of one that has replaced it. It holds a descriptor only while it is open, since the
 * kernel may know millions.
 *
 * Invariants:
 *  - The tree's mutex guards the set of nodes, their references and their paths. No I/O runs under
 *    it. A node's own mutex guards what it has open, and is taken first.
 *  - A path is only where the node was last seen. What it leads to is compared with the node.
 *  - Every access is made with this process's rights, and anew for each open.
 */
#include "tools/file/tree.h"

#include "base/io/path.h"
#include "tools/file/file.h"

#include <search.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

struct identity {
    uint64_t device, inode;
    uint32_t type, is_container;
};

struct node {
    struct identity identity; /* first, so that the node is its own key */
    uint64_t references;
    char *path; /* from the root */

    pthread_mutex_t mutex;
    int opens;
    int fd;                  /* while it is open: the file, or the container's directory */
    struct nct_store *store; /* of an open container */
    struct timespec changed; /* its last change when that store was opened */
};

static struct {
    pthread_mutex_t mutex;
    void *nodes; /* for tsearch */
    struct node root;
    int directory;
    dev_t own_device;
} tree = {.mutex = PTHREAD_MUTEX_INITIALIZER,
          .root = {.path = ".", .mutex = PTHREAD_MUTEX_INITIALIZER}};

/* ---- Finding files ---- */

static const char *path_of(int fd, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "/proc/self/fd/%d", fd);
    return path;
}

/* It sends no request to a file system, which may be this one, and goes past libnct-mpi. */
static int get_device(int directory, const char *name, dev_t *device)
{
    const int flags = AT_STATX_DONT_SYNC | AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT;
    struct statx status;

    if (syscall(SYS_statx, directory, name, flags, 0, &status) != 0)
        return nct_fail_errno("cannot stat", errno);
    *device = makedev(status.stx_dev_major, status.stx_dev_minor);
    return 0;
}

int tree_hide_mount(const char *mount_point)
{
    return get_device(AT_FDCWD, mount_point, &tree.own_device);
}

/* What has a hidden name is half built or half removed. */
bool tree_hides(int directory, const char *name)
{
    dev_t device = 0;

    return nct_path_is_staging(name) ||
           (get_device(directory, name, &device) == 0 && device == tree.own_device);
}

/* Returns a descriptor or -errno. */
static int identify(int directory, const char *path, struct identity *identity)
{
    int fd = openat(directory, path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    char own_path[PATH_MAX];
    struct stat status;

    if (fd < 0)
        return nct_fail_errno("cannot open", errno);
    if (fstat(fd, &status) != 0) {
        int err = nct_fail_errno("cannot stat", errno);
        close(fd);
        return err;
    }
    *identity = (struct identity){status.st_dev, status.st_ino, status.st_mode & S_IFMT,
                                  S_ISDIR(status.st_mode) &&
                                      nct_store_look_up(path_of(fd, own_path)) == NCT_ENTRY_OWN};
    return fd;
}

static int compare(const void *first, const void *second)
{
    return memcmp(first, second, sizeof(struct identity));
}

static void copy_path(const struct node *node, char path[PATH_MAX])
{
    pthread_mutex_lock(&tree.mutex);
    snprintf(path, PATH_MAX, "%s", node->path);
    pthread_mutex_unlock(&tree.mutex);
}

int node_reach(struct node *node)
{
    struct identity found = {0};
    char path[PATH_MAX];

    copy_path(node, path);
    int fd = identify(tree.directory, path, &found);
    if (fd >= 0 && compare(&found, &node->identity) == 0)
        return fd;
    if (fd >= 0)
        close(fd);
    /* The kernel then looks the name up again. */
    return fd >= 0 || fd == -ENOENT || fd == -ENOTDIR ? -ESTALE : fd;
}

struct node *tree_open(const char *directory)
{
    tree.directory = identify(AT_FDCWD, directory, &tree.root.identity);
    if (tree.directory < 0)
        return NULL;
    if (tree.root.identity.type == S_IFDIR && !tree.root.identity.is_container)
        return &tree.root;
    close(tree.directory);
    nct_explain(tree.root.identity.is_container
                    ? "it is a container; name the directory that holds it"
                    : "it is no directory");
    return NULL;
}

/* ---- The set of nodes ---- */

static struct node *find_or_add(const struct identity *identity)
{
    struct node **found = tfind(identity, &tree.nodes, compare);
    struct node *node = found ? *found : malloc(sizeof *node);

    if (found || !node)
        return node;
    *node = (struct node){.identity = *identity, .mutex = PTHREAD_MUTEX_INITIALIZER};
    if (tsearch(node, &tree.nodes, compare))
        return node;
    free(node);
    return NULL;
}

static int remember(const struct identity *identity, const struct node *parent, const char *name,
                    struct node **node)
{
    char path[PATH_MAX];

    pthread_mutex_lock(&tree.mutex);
    int err = nct_path_format(path, "%s/%s", parent->path, name);
    char *copy = err ? NULL : strdup(path);
    *node = copy ? find_or_add(identity) : NULL;
    if (*node) {
        free((*node)->path);
        (*node)->path = copy;
        (*node)->references++;
    } else {
        free(copy);
    }
    pthread_mutex_unlock(&tree.mutex);
    return *node || err ? err : -ENOMEM;
}

void node_forget(struct node *node, uint64_t references)
{
    pthread_mutex_lock(&tree.mutex);
    if (node != &tree.root && (node->references -= references) == 0) {
        tdelete(node, &tree.nodes, compare);
        free(node->path);
        free(node);
    }
    pthread_mutex_unlock(&tree.mutex);
}

/* ---- Their status ---- */

/* A program gets only a number, so the cause goes to standard error. */
static int report(const struct node *node, int err)
{
    char path[PATH_MAX];

    if (err >= 0)
        return err;
    copy_path(node, path);
    (void)error_in(path + strlen("./"), err);
    flockfile(stderr);
    complain();
    funlockfile(stderr);
    return err == -EACCES || err == -ENOMEM || err == -EMFILE ? err : -EIO;
}

/* A store may miss what a later job does, such as gathering its data files. */
static int stat_open_container(struct node *node, struct stat *status)
{
    struct nct_store *fresh;
    int err = nct_store_stat(node->store, status);

    if (err == 0 && status->st_mtim.tv_sec == node->changed.tv_sec &&
        status->st_mtim.tv_nsec == node->changed.tv_nsec)
        return 0;
    node->changed = status->st_mtim;
    if (nct_store_open_as_file(node->fd, false, &fresh) == 0) {
        nct_store_discard(node->store);
        node->store = fresh;
    }
    return report(node, nct_store_stat(node->store, status));
}

/* One that cannot be opened has a byte, since tools do not open a file that is empty. */
static void stat_container(int fd, struct stat *status)
{
    struct nct_store *store;

    if (nct_store_open_as_file(fd, false, &store) != 0 || nct_store_stat(store, status) != 0) {
        status->st_mode = S_IFREG | (status->st_mode & DEFFILEMODE);
        status->st_nlink = 1;
        status->st_size = status->st_blocks = 1;
    }
    nct_store_discard(store);
}

/* The kernel checks modes here, and knows no ACLs. So what only an ACL grants shows as our own. */
static void allow_for_acl(int fd, bool is_container, struct stat *status)
{
    const bool is_in_group = status->st_gid == getegid() || group_member(status->st_gid);
    const mode_t by_mode = (status->st_mode >> (is_in_group ? 3 : 0)) & S_IRWXO;
    mode_t granted = by_mode;
    char path[PATH_MAX];

    if (status->st_uid == geteuid() || geteuid() == 0)
        return;
    if (!(granted & R_OK) && access(path_of(fd, path), R_OK) == 0)
        granted |= R_OK;
    if (!(granted & X_OK) && !is_container && access(path_of(fd, path), X_OK) == 0)
        granted |= X_OK;
    if (granted == by_mode)
        return;
    status->st_uid = geteuid();
    status->st_mode = (status->st_mode & ~(mode_t)S_IRWXU) | granted << 6;
}

static int stat_locked(struct node *node, struct stat *status)
{
    const struct identity *identity = &node->identity;
    int fd = node->opens > 0 ? node->fd : node_reach(node);

    if (fd < 0)
        return fd;
    int err = fstat(fd, status) == 0 ? 0 : -errno;
    if (err == 0 && node->store)
        err = stat_open_container(node, status);
    else if (err == 0 && identity->is_container)
        stat_container(fd, status);
    if (err == 0)
        allow_for_acl(fd, identity->is_container, status);
    if (node->opens == 0)
        close(fd);
    /* With one device for all, cmp would take two files with equal numbers to be the same. */
    status->st_ino = identity->inode ^ (identity->device ^ tree.root.identity.device) << 44;
    return err;
}

int node_stat(struct node *node, struct stat *status)
{
    pthread_mutex_lock(&node->mutex);
    int err = stat_locked(node, status);
    pthread_mutex_unlock(&node->mutex);
    return err;
}

static int look_up_once(struct node *parent, const char *name, struct node **node,
                        struct stat *status)
{
    struct identity identity = {0};
    int directory = node_reach(parent);

    if (directory < 0)
        return directory;
    int fd = tree_hides(directory, name) ? -ENOENT : identify(directory, name, &identity);
    close(directory);
    if (fd < 0)
        return fd;
    close(fd);
    int err = remember(&identity, parent, name, node);
    if (err == 0 && (err = node_stat(*node, status)) != 0)
        node_forget(*node, 1);
    return err;
}

/* The name may get another file in the middle of it. */
int node_look_up(struct node *parent, const char *name, struct node **node, struct stat *status)
{
    enum { MOST_ATTEMPTS = 4 };
    int err = -ESTALE;

    for (int i = 0; err == -ESTALE && i < MOST_ATTEMPTS; i++)
        err = look_up_once(parent, name, node, status);
    return err;
}

/* ---- Reading them ---- */

/* Takes over a descriptor of the node. Returns the one to keep, or -errno. */
static int open_content(struct node *node, int fd)
{
    struct nct_store *fresh;
    char path[PATH_MAX];

    if (!node->identity.is_container) {
        int file = open(path_of(fd, path), O_RDONLY | O_CLOEXEC), errnum = errno;
        close(fd);
        return file < 0 ? -errnum : file;
    }
    int err = nct_store_open_as_file(fd, false, &fresh);
    struct stat status;
    if (err == 0)
        err = nct_store_stat(fresh, &status);
    if (err != 0) {
        nct_store_discard(fresh);
        close(fd);
        return report(node, err);
    }
    nct_store_discard(node->store);
    node->store = fresh;
    node->changed = status.st_mtim;
    return fd;
}

int node_open(struct node *node)
{
    pthread_mutex_lock(&node->mutex);
    int fd = node_reach(node);
    if (fd >= 0)
        fd = open_content(node, fd);
    if (fd >= 0 && node->opens++ == 0)
        node->fd = fd;
    else if (fd >= 0)
        close(fd);
    pthread_mutex_unlock(&node->mutex);
    return nct_error_of(fd);
}

/* The kernel takes a short read for the end of the file. */
static int64_t read_file(int fd, char *bytes, int64_t size, int64_t offset)
{
    int64_t done = 0;

    for (ssize_t got = 1; got > 0 && done < size; done += got) {
        got = TEMP_FAILURE_RETRY(pread(fd, bytes + done, (size_t)(size - done), offset + done));
        if (got < 0)
            return -errno;
    }
    return done;
}

int64_t node_read(struct node *node, void *bytes, int64_t size, int64_t offset)
{
    if (!node->identity.is_container)
        return read_file(node->fd, bytes, size, offset);
    pthread_mutex_lock(&node->mutex);
    int64_t got = nct_store_read(node->store, bytes, size, offset);
    pthread_mutex_unlock(&node->mutex);
    return got < 0 ? report(node, (int)got) : got;
}

void node_close(struct node *node)
{
    pthread_mutex_lock(&node->mutex);
    if (--node->opens == 0) {
        nct_store_discard(node->store);
        node->store = NULL;
        close(node->fd);
    }
    pthread_mutex_unlock(&node->mutex);
}
