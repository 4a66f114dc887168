/*
 * Who may use the parts of a container. A part has the owner and the group of the container's
 * directory, and the permissions that both the directory and the header give. So it is as private
 * as a plain file, whoever adds it, and under whatever umask.
 *
 * `container` is that directory, from which relative paths count.
 */
#ifndef NCT_STORE_CONTAINER_MEMBER_H
#define NCT_STORE_CONTAINER_MEMBER_H

#include "base/io/descriptor.h"

/* Creates a part, and opens it for writing. Returns 0 or -errno. */
int nct_member_create(struct nct_descriptor *part, int container, const char *path);

/*
 * Has a file or directory follow the container, as far as this process and the file system can.
 * Returns whether it has changed.
 */
bool nct_member_conform(int container, const char *path);

/* What the container permits, in the bits of a plain file's mode. */
mode_t nct_member_mode(int container);

/* For R_OK or W_OK, returns 0, or the -errno that opening a plain file would give. */
int nct_member_check_access(int container, int access);

#endif
