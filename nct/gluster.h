#ifndef NCT_GLUSTER_H
#define NCT_GLUSTER_H

#include <stdbool.h>
#include <sys/types.h>

/*
 * Whether every read and write on this descriptor goes straight to the server. GlusterFS's locks
 * hold across clients, but refresh and flush no cache, so only then may holes be rewritten.
 */
bool nct_gluster_is_uncached(int fd, dev_t device, const char *mount_point);

#endif
