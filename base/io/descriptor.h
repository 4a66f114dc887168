/* An open descriptor: what it can do, and whole reads and writes on it. */
#ifndef NCT_BASE_IO_DESCRIPTOR_H
#define NCT_BASE_IO_DESCRIPTOR_H

#include "base/io/filesystem.h"
#include "base/stats.h"

#include <sys/uio.h>

struct nct_descriptor {
    int fd; /* -1 until attached */
    dev_t device;
    ino_t inode;
    bool readable, writable, appends, direct;
    bool stores; /* a store into a shared mapping does what a write would */
    struct nct_filesystem filesystem;
};

/*
 * Learns about `fd`. What is known of the file system is kept for the same device and mode. The
 * descriptor gets O_DIRECT where the file system needs it.
 */
int nct_descriptor_attach(struct nct_descriptor *descriptor, int fd);

/*
 * Opens and attaches a regular file of NCT's own, and follows no link. After a failure, there is
 * nothing to close. Both return 0 or -errno.
 */
int nct_descriptor_open(struct nct_descriptor *descriptor, int directory, const char *name,
                        int flags);
int nct_descriptor_create(struct nct_descriptor *descriptor, int directory, const char *name,
                          mode_t mode);
int nct_descriptor_close(struct nct_descriptor *descriptor);

/* The file's size, or -errno. The second does not rely on a network client's cache. */
int64_t nct_descriptor_size(const struct nct_descriptor *descriptor);
int64_t nct_descriptor_fresh_size(const struct nct_descriptor *descriptor);

/* A read that goes past this offset must go through nct_descriptor_move. */
int64_t nct_descriptor_readable_end(const struct nct_descriptor *descriptor);

/* All return 0 or -errno. The last never shrinks the file, or rewrites a byte of it. */
int nct_descriptor_resize(const struct nct_descriptor *descriptor, int64_t size);
int nct_descriptor_sync(const struct nct_descriptor *descriptor);
/* Where clients cache writes, lets those that open the file from now on see them. */
int nct_descriptor_flush(const struct nct_descriptor *descriptor);
int nct_descriptor_allocate(const struct nct_descriptor *descriptor, int64_t size);

/*
 * Moves all of the segments, which it uses up, through partial transfers and signals. Returns the
 * bytes moved, which are fewer only for a read at the end of the file, or -errno.
 */
int64_t nct_descriptor_move(const struct nct_descriptor *descriptor, nct_direction direction,
                            struct iovec *segments, int count, int64_t offset,
                            struct nct_stats *stats);

/* These two do the same for one segment. */
static inline int64_t nct_descriptor_read(const struct nct_descriptor *descriptor, void *bytes,
                                          int64_t size, int64_t offset, struct nct_stats *stats)
{
    return nct_descriptor_move(descriptor, NCT_READ, &(struct iovec){bytes, (size_t)size}, 1,
                               offset, stats);
}

/* Returns 0 or -errno. */
static inline int nct_descriptor_write(const struct nct_descriptor *descriptor, const void *bytes,
                                       int64_t size, int64_t offset, struct nct_stats *stats)
{
    struct iovec segment = {(void *)bytes, (size_t)size};

    return nct_error_of(nct_descriptor_move(descriptor, NCT_WRITE, &segment, 1, offset, stats));
}

#endif
