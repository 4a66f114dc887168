/*
 * nct-file mount: answers the kernel's requests from tree.c, through libfuse.
 *
 * Invariants:
 *  - No name and no status is cached, and each open drops the file's pages. The kernel asks for
 *    the status before each read, and drops them again if the size or the time has changed.
 *  - There is no allow_other, so only the user who has mounted it gets in.
 */
#include "tools/file/file.h"

#ifdef NCT_WITHOUT_FUSE

int mount_command(struct call *call)
{
    (void)call;
    return nct_fail(-ENOTSUP, "this NCT was built without libfuse 3, which mount needs: install "
                              "libfuse3-dev or fuse3-devel, and configure it again");
}

#else

#include "base/io/path.h"
#include "tools/file/tree.h"

#include <dirent.h>
#include <fuse_lowlevel.h>
#include <sys/resource.h>
#include <sys/syscall.h>

static struct node *node_of(fuse_req_t request, fuse_ino_t number)
{
    return number == FUSE_ROOT_ID ? fuse_req_userdata(request) : (struct node *)(uintptr_t)number;
}

/* A container may name a place under the mount point. Following it there could never end. */
static bool is_from_ourselves(fuse_req_t request)
{
    return syscall(SYS_tgkill, getpid(), fuse_req_ctx(request)->pid, 0) == 0;
}

/* Each path into the mount asks this of its root first, and holds no lock yet. */
static void get_status(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *file)
{
    struct stat status;
    int err = number == FUSE_ROOT_ID && is_from_ourselves(request)
                  ? -EACCES
                  : node_stat(node_of(request, number), &status);

    (void)file;
    if (err != 0)
        fuse_reply_err(request, -err);
    else
        fuse_reply_attr(request, &status, 0);
}

static void look_up(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    struct fuse_entry_param entry = {0};
    struct node *node = NULL;
    int err = node_look_up(node_of(request, parent), name, &node, &entry.attr);

    entry.ino = (uintptr_t)node;
    if (err != 0)
        fuse_reply_err(request, -err);
    else if (fuse_reply_entry(request, &entry) != 0)
        node_forget(node, 1);
}

static void forget(fuse_req_t request, fuse_ino_t number, uint64_t references)
{
    node_forget(node_of(request, number), references);
    fuse_reply_none(request);
}

static void read_link(fuse_req_t request, fuse_ino_t number)
{
    char target[PATH_MAX] = "";
    int fd = node_reach(node_of(request, number));

    if (fd < 0 || readlinkat(fd, "", target, sizeof target - 1) < 0)
        fuse_reply_err(request, fd < 0 ? -fd : errno);
    else
        fuse_reply_readlink(request, target);
    if (fd >= 0)
        close(fd);
}

static void get_space(fuse_req_t request, fuse_ino_t number)
{
    struct statvfs space;
    int fd = node_reach(node_of(request, FUSE_ROOT_ID));

    (void)number;
    if (fd < 0 || fstatvfs(fd, &space) != 0)
        fuse_reply_err(request, fd < 0 ? -fd : errno);
    else
        fuse_reply_statfs(request, &space);
    if (fd >= 0)
        close(fd);
}

/* ---- Files ---- */

static void open_file(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *file)
{
    struct node *node = node_of(request, number);
    int err = (file->flags & O_ACCMODE) == O_RDONLY ? node_open(node) : -EROFS;

    if (err != 0)
        fuse_reply_err(request, -err);
    else if (fuse_reply_open(request, file) != 0)
        node_close(node);
}

static void read_file(fuse_req_t request, fuse_ino_t number, size_t size, off_t offset,
                      struct fuse_file_info *file)
{
    char *bytes = malloc(size);
    int64_t got =
        bytes ? node_read(node_of(request, number), bytes, (int64_t)size, offset) : -ENOMEM;

    (void)file;
    if (got < 0)
        fuse_reply_err(request, (int)-got);
    else
        fuse_reply_buf(request, bytes, (size_t)got);
    free(bytes);
}

static void close_file(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *file)
{
    (void)file;
    node_close(node_of(request, number));
    fuse_reply_err(request, 0);
}

/* ---- Directories ---- */

static void open_directory(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *file)
{
    int place = node_reach(node_of(request, number));
    int fd = place < 0 ? -1 : openat(place, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *entries = fd < 0 ? NULL : fdopendir(fd);

    file->fh = (uintptr_t)entries;
    if (!entries)
        fuse_reply_err(request, place < 0 ? -place : errno);
    else if (fuse_reply_open(request, file) != 0)
        closedir(entries);
    if (!entries && fd >= 0)
        close(fd);
    if (place >= 0)
        close(place);
}

/* Returns the bytes that the entry needs. It opens no container, so it cannot tell a directory's
 * type, and a damaged one does no harm. */
static size_t add_entry(fuse_req_t request, DIR *entries, const struct dirent *entry, char *bytes,
                        size_t room)
{
    const bool may_be_directory = entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN;
    const struct stat status = {.st_ino = entry->d_ino,
                                .st_mode = may_be_directory ? 0 : DTTOIF(entry->d_type)};

    if ((may_be_directory || nct_path_is_staging(entry->d_name)) &&
        tree_hides(dirfd(entries), entry->d_name))
        return 0;
    return fuse_add_direntry(request, bytes, room, entry->d_name, &status, entry->d_off);
}

static void read_directory(fuse_req_t request, fuse_ino_t number, size_t size, off_t offset,
                           struct fuse_file_info *file)
{
    DIR *entries = (DIR *)(uintptr_t)file->fh;
    char bytes[32 << 10];
    const size_t room = size < sizeof bytes ? size : sizeof bytes;
    const struct dirent *entry;
    size_t used = 0;

    (void)number;
    seekdir(entries, offset);
    while ((errno = 0, entry = readdir(entries))) {
        size_t needed = add_entry(request, entries, entry, bytes + used, room - used);

        if (needed > room - used)
            break;
        used += needed;
    }
    if (used == 0 && !entry && errno != 0)
        fuse_reply_err(request, errno);
    else
        fuse_reply_buf(request, bytes, used);
}

static void close_directory(fuse_req_t request, fuse_ino_t number, struct fuse_file_info *file)
{
    (void)number;
    closedir((DIR *)(uintptr_t)file->fh);
    fuse_reply_err(request, 0);
}

/* ---- The session ---- */

static const struct fuse_lowlevel_ops operations = {
    .lookup = look_up,
    .forget = forget,
    .getattr = get_status,
    .readlink = read_link,
    .statfs = get_space,
    .open = open_file,
    .read = read_file,
    .release = close_file,
    .opendir = open_directory,
    .readdir = read_directory,
    .releasedir = close_directory,
};

static struct fuse_session *new_session(const char *directory, struct node *root)
{
    struct fuse_args arguments = FUSE_ARGS_INIT(0, NULL);
    struct fuse_session *session = NULL;
    char name[PATH_MAX + sizeof "fsname="], *options = NULL;

    snprintf(name, sizeof name, "fsname=%s", directory);
    if (fuse_opt_add_opt(&options, "-oro,nosuid,nodev,default_permissions,subtype=nct") == 0 &&
        fuse_opt_add_opt_escaped(&options, name) == 0 &&
        fuse_opt_add_arg(&arguments, "nct-file") == 0 && fuse_opt_add_arg(&arguments, options) == 0)
        session = fuse_session_new(&arguments, &operations, sizeof operations, root);
    fuse_opt_free_args(&arguments);
    free(options);
    return session;
}

/* A thread must always be free to refuse a request from another. Older versions have no limit. */
static int run_threads(struct fuse_session *session)
{
#if FUSE_USE_VERSION >= 312
    enum { MOST_THREADS = 100000, MOST_IDLE_THREADS = 32 };
    struct fuse_loop_config *config = fuse_loop_cfg_create();

    if (!config)
        return -ENOMEM;
    fuse_loop_cfg_set_max_threads(config, MOST_THREADS);
    fuse_loop_cfg_set_idle_threads(config, MOST_IDLE_THREADS);
    int result = fuse_session_loop_mt(session, config);
    fuse_loop_cfg_destroy(config);
    return result;
#else
    return fuse_session_loop_mt(session, 0);
#endif
}

static int serve(struct fuse_session *session, const char *mount_point, bool foreground)
{
    if (fuse_session_mount(session, mount_point) != 0)
        return nct_fail(-EIO, "cannot mount; that needs /dev/fuse, and root or fusermount3");
    int err = tree_hide_mount(mount_point);
    if (err == 0 && fuse_daemonize(foreground) != 0)
        err = nct_fail(-EIO, "cannot go into the background");
    if (err == 0 && (err = nct_error_of(run_threads(session))) != 0)
        nct_explain_errno("cannot serve the mount", -err);
    fuse_session_unmount(session);
    return err;
}

/* An open container has a descriptor for each data file. */
static void allow_many_descriptors(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    limit.rlim_cur = limit.rlim_max;
    (void)setrlimit(RLIMIT_NOFILE, &limit);
}

static int resolve_mount_point(char real[PATH_MAX], const char *typed, const char *directory)
{
    struct stat status;

    if (!realpath(typed, real) || stat(real, &status) != 0)
        return nct_fail_errno("cannot mount there", errno);
    if (!S_ISDIR(status.st_mode) || nct_store_look_up(real) == NCT_ENTRY_OWN)
        return nct_fail(-ENOTDIR, "a mount point must be a directory, and no container");
    const size_t length = strlen(real);
    if (strncmp(directory, real, length) == 0 &&
        (length == 1 || !directory[length] || directory[length] == '/'))
        return nct_fail(-EINVAL, "a mount there would cover the directory that it shows");
    return 0;
}

int mount_command(struct call *call)
{
    char directory[PATH_MAX], mount_point[PATH_MAX];
    int err = nct_plugins_load_environment();

    if (err != 0)
        return err;
    if (!realpath(call->arguments[0], directory))
        return nct_fail_errno(nct_path_tail(call->arguments[0]), errno);
    struct node *root = tree_open(directory);
    if (!root)
        return error_in(call->arguments[0], -EINVAL);
    err = resolve_mount_point(mount_point, call->arguments[1], directory);
    if (err != 0)
        return error_in(call->arguments[1], err);
    allow_many_descriptors();

    struct fuse_session *session = new_session(directory, root);
    if (!session)
        return nct_fail(-EIO, "cannot start libfuse");
    if (fuse_set_signal_handlers(session) != 0)
        err = nct_fail(-EIO, "cannot catch signals");
    else
        err = error_in(call->arguments[1], serve(session, mount_point, call->foreground));
    fuse_remove_signal_handlers(session);
    fuse_session_destroy(session);
    return err;
}

#endif
