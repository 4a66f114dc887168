/* GlusterFS: its locks hold across clients, but refresh no cache and flush none. */
#ifndef NCT_BASE_IO_GLUSTER_H
#define NCT_BASE_IO_GLUSTER_H

#include "base/base.h"

/* Whether the client's own process is sure to cache nothing. */
bool nct_gluster_client_is_plain(dev_t device, const char *mount_point);

/* Whether the kernel may cache the pages of this open file. */
bool nct_fuse_caches_pages(int fd);

#endif
