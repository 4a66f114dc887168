/* The files in a container's own directory, which are read and replaced whole. */
#ifndef NCT_STORE_CONTAINER_SMALL_FILE_H
#define NCT_STORE_CONTAINER_SMALL_FILE_H

#include "base/base.h"

/* Returns the size or -errno. Free the bytes even after an error. */
int64_t nct_small_file_read(int directory, const char *name, char **bytes);

/* Both return 0 or -errno. The second takes a single step, through a file NAME.ID. */
int nct_small_file_create_empty(int directory, const char *name);
int nct_small_file_replace(int directory, const char *name, const char *bytes, size_t size);

/*
 * Syncing a file does not make its name durable. The first returns 0, also where the file system
 * cannot do that, or -errno. The second only tries.
 */
int nct_sync_names(int from, const char *directory);
void nct_sync_directory(const char *path);

/* Visits the entries whose names start so, until one gives -errno. */
typedef int nct_entry_fn(void *context, int directory, const char *name);
int nct_list_directory(int from, const char *directory, const char *prefix, nct_entry_fn *visit,
                       void *context);

#endif
