/*
 * libnct-mpi steps in front of libc's calls on files, so that a container looks like one. Each call
 * goes to libc first, and NCT looks further only if the answer tells of a directory.
 *
 * Invariants:
 *  - A container's descriptor is that of its directory, and the kernel keeps its offset. So a call
 *    that is not served here fails, and never gives other bytes.
 *  - A path that ends in a slash or a dot, and a descriptor with O_DIRECTORY or O_PATH, mean the
 *    directory. NCT's own code relies on that, as in nct_path_open_directory.
 */
#ifndef NCT_PRELOAD_POSIX_POSIX_H
#define NCT_PRELOAD_POSIX_POSIX_H

#undef _FORTIFY_SOURCE /* with it, libc's headers define some of these functions */

#include "preload/posix/containers.h"

#include <dlfcn.h>
#include <sys/uio.h>

/* The constructor of an earlier library may call before this one's has run. */
static inline void *nct_find_next(void *_Atomic *next, const char *name)
{
    if (!*next)
        *next = dlsym(RTLD_NEXT, name);
    return *next;
}

/*
 * Declares our_NAME, to be exported as NAME. NEXT(NAME) is the one that it stands in front of,
 * which is looked up at the start, since a signal handler must not do that.
 */
/* NOLINTBEGIN(bugprone-macro-parentheses): these make declarations */
#define INTERPOSE(result, name, ...)                           \
    static void *_Atomic next_##name;                          \
    __attribute__((constructor)) static void find_##name(void) \
    {                                                          \
        nct_find_next(&next_##name, #name);                    \
    }                                                          \
    NCT_API result our_##name(__VA_ARGS__) __asm__(#name);     \
    result our_##name(__VA_ARGS__)
#define NEXT(name) ((__typeof__(our_##name) *)nct_find_next(&next_##name, #name))

/* With 64-bit offsets, libc has one function under both names. */
#define ALIAS(other, name) \
    NCT_API __typeof__(our_##name) our_##other __asm__(#other) __attribute__((alias(#name)))
/* NOLINTEND(bugprone-macro-parentheses) */

extern atomic_bool nct_has_opened_container;

/* To ask about each descriptor would take a system call. So until a container has been opened, one
 * at a time stays in doubt, or else this is -1. Its first read or fstat settles that for free. */
extern atomic_int nct_doubted_descriptor;

/* While this is false, the calls that read go straight to libc. */
static inline bool nct_may_meet_container(void)
{
    return nct_doubted_descriptor >= 0 || nct_has_opened_container;
}

static inline void nct_settle_doubt(int fd)
{
    if (nct_doubted_descriptor == fd)
        atomic_compare_exchange_strong(&nct_doubted_descriptor, &fd, -1);
}

/* These give the module if it is a container, or else NULL, and keep errno. The first also gives a
 * path that needs no descriptor. Of its flags, only AT_SYMLINK_NOFOLLOW counts. */
const struct nct_containers *nct_container_at(int directory, const char *path, int flags,
                                              char whole[PATH_MAX]);
const struct nct_containers *nct_container_behind(int fd);

/* The first makes a container's descriptor one that may write. The second is for only those. */
int nct_mark_writer(int fd);
const struct nct_containers *nct_container_to_write(int fd);

enum { NCT_AT_POINTER = -1 };

/* As preadv or pwritev, or at the descriptor's offset as readv or writev. */
ssize_t nct_move_segments(const struct nct_containers *containers, nct_direction direction, int fd,
                          const struct iovec *segments, int count, off_t offset);

/* Returns false if it does not fit. */
bool nct_posix_path(char whole[PATH_MAX], int directory, const char *path);

/* Turns -errno into -1 and errno. */
static inline int64_t nct_posix_result(int64_t result)
{
    if (result >= 0)
        return result;
    errno = result == -ENXIO ? EIO : (int)-result;
    return -1;
}

/* netCDF, for one, takes a short read for a failure if errno has changed. */
static inline ssize_t nct_keep_errno(ssize_t result, int errnum)
{
    if (result >= 0)
        errno = errnum;
    return result;
}

#endif
