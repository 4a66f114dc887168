/*
 * What kind of file system holds a file, and how far its locks, caches and mappings can be trusted.
 */
#ifndef NCT_BASE_IO_FILESYSTEM_H
#define NCT_BASE_IO_FILESYSTEM_H

#include "base/base.h"

struct nct_filesystem {
    const char *name;
    bool remote;
    bool stripes;      /* hints may tell it how */
    bool known_safe;   /* its locks exclude all clients, and refresh their caches */
    bool needs_locks;  /* only a lock refreshes or flushes the client's cache */
    bool needs_direct; /* only O_DIRECT gets past the client's cache, which no lock refreshes */
    bool local_locks;  /* this mount keeps locks to one node */
    bool maps;         /* a store into a shared mapping is a write, and a fault reports its error */
    bool misreads_at_end;    /* a read past the size that the client knows may go wrong */
    bool reserves_quickly;   /* fallocate makes writes to a new range quicker */
    int64_t largest_request; /* a longer call goes out as several, one by one; 0 for no limit */
};

/* What stands for a file system that cannot be told. */
extern const struct nct_filesystem nct_unknown_filesystem;

/* Whether a read sees what another client has written, with no lock or close between. */
static inline bool nct_filesystem_is_coherent(const struct nct_filesystem *filesystem)
{
    return filesystem->known_safe && !filesystem->needs_locks && !filesystem->needs_direct;
}

struct nct_filesystem nct_filesystem_of(int fd, dev_t device);

#endif
