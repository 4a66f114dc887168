/* The two opens of a file: the MPI's, and NCT's own, since an MPI does not show its descriptor. */
#include "preload/host.h"

#include "base/io/path.h"

#include <sys/resource.h>

#ifdef OPEN_MPI
/*
 * OMPIO in Open MPI 4 makes names for the shared pointer in buffers of 256 bytes, unchecked. So it
 * gets a long path by way of a descriptor of the directory.
 */
static const char *shorten(struct nct_handle *handle, const char *name, char alias[PATH_MAX])
{
    enum { LONGEST_NAME = 200 };
    const char *last = nct_path_name(name);

    if (strlen(name) <= LONGEST_NAME || last == name || strchr(name, ':'))
        return name;
    snprintf(alias, PATH_MAX, "%.*s", (int)(last - name), name);
    handle->directory = open(alias, O_PATH | O_DIRECTORY | O_CLOEXEC);
    snprintf(alias, PATH_MAX, "/proc/self/fd/%d/.", handle->directory);
    if (access(alias, F_OK) != 0 ||
        nct_path_format(alias, "/proc/self/fd/%d/%s", handle->directory, last) != 0)
        return name;
    return alias;
}
#endif

int nct_host_open(struct nct_handle *handle, MPI_Comm comm, const char *name, int mode,
                  MPI_Info info)
{
#ifdef OPEN_MPI
    char alias[PATH_MAX];

    name = shorten(handle, name, alias);
#endif
    return REAL(File_open)(comm, name, mode, info, &handle->mpi);
}

static int open_regular_file(const char *name, int mode)
{
    const char *path = nct_path_in_name(name);
    struct stat status;

    /* An MPI that knows no prefixes has opened the whole name. Opening a FIFO could block. */
    if ((path != name && stat(name, &status) == 0) || stat(path, &status) != 0 ||
        !S_ISREG(status.st_mode))
        return -1;
    if (mode & MPI_MODE_RDONLY)
        return open(path, O_RDONLY | O_CLOEXEC);
    int fd = open(path, O_RDWR | O_CLOEXEC);
    return fd < 0 && (mode & MPI_MODE_WRONLY) ? open(path, O_WRONLY | O_CLOEXEC) : fd;
}

/* A program must not run out of descriptors for those that NCT takes. It gets as many more. */
static void raise_limit(int fd)
{
    enum { FEW = 64 };
    static atomic_bool is_raised;
    struct rlimit limit;

    if (fd < FEW || is_raised || getrlimit(RLIMIT_NOFILE, &limit) != 0 ||
        (rlim_t)fd < limit.rlim_cur / 2 || atomic_exchange(&is_raised, true))
        return;
    limit.rlim_cur = limit.rlim_cur < limit.rlim_max / 2 ? 2 * limit.rlim_cur : limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

bool nct_host_open_descriptor(struct nct_handle *handle, const char *name)
{
    handle->fd = open_regular_file(name, handle->file->mode);
    raise_limit(handle->fd);
    return handle->fd >= 0;
}

int nct_host_close_descriptor(struct nct_handle *handle)
{
    return close(handle->fd) == 0 ? 0 : errno;
}
