/* Tells a container from any other directory, and loads the module for it. */
#include "preload/loader.h"
#include "preload/posix/posix.h"

#include <sys/syscall.h>

atomic_bool nct_has_opened_container;
atomic_int nct_doubted_descriptor = -1;

static const struct nct_containers *module;

static void load_module(void)
{
    module = nct_load_module("posix", NCT_TEXT(NCT_CONTAINERS));
}

/* It asks no server for what a client has cached, and no other tool sees it. */
static bool has_type(int directory, const char *path, int flags, unsigned type)
{
    struct statx status;

    return syscall(SYS_statx, directory, path, flags | AT_STATX_DONT_SYNC, STATX_TYPE, &status) ==
               0 &&
           (status.stx_mode & S_IFMT) == type;
}

static const struct nct_containers *module_if(bool is_container, int errnum)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    if (is_container)
        pthread_once(&once, load_module);
    errno = errnum;
    return is_container ? module : NULL;
}

bool nct_posix_path(char whole[PATH_MAX], int directory, const char *path)
{
    if (directory == AT_FDCWD || path[0] == '/')
        return snprintf(whole, PATH_MAX, "%s", path) < PATH_MAX;
    return snprintf(whole, PATH_MAX, "/proc/self/fd/%d/%s", directory, path) < PATH_MAX;
}

static bool may_name_file(const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;

    return name[0] && strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

const struct nct_containers *nct_container_at(int directory, const char *path, int flags,
                                              char whole[PATH_MAX])
{
    const int errnum = errno;

    return module_if(path && may_name_file(path) &&
                         snprintf(whole, PATH_MAX, "%s/nct-header", path) < PATH_MAX &&
                         has_type(directory, whole, AT_SYMLINK_NOFOLLOW, S_IFREG) &&
                         has_type(directory, path, flags & AT_SYMLINK_NOFOLLOW, S_IFDIR) &&
                         nct_posix_path(whole, directory, path),
                     errnum);
}

/* For a file, the first question fails at once, and is the only one. */
const struct nct_containers *nct_container_behind(int fd)
{
    const int errnum = errno;
    const struct nct_containers *containers =
        module_if(fd >= 0 && has_type(fd, "nct-header", AT_SYMLINK_NOFOLLOW, S_IFREG) &&
                      !(fcntl(fd, F_GETFL) & (O_DIRECTORY | O_PATH)),
                  errnum);

    if (containers)
        nct_has_opened_container = true;
    nct_settle_doubt(fd);
    return containers;
}
