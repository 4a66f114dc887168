/* Paths, and names for what is not finished yet. All return 0 or -errno. */
#ifndef NCT_BASE_IO_PATH_H
#define NCT_BASE_IO_PATH_H

#include "base/base.h"

#include <linux/limits.h>

enum { NCT_ID_SIZE = 33 };

/* 32 random hexadecimal digits. */
int nct_random_id(char id[NCT_ID_SIZE]);
int nct_random_number(uint64_t *number);

/* Fails if the result does not fit. */
int nct_path_format(char path[PATH_MAX], const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The real path of the directory in which `path` lies or would lie. */
int nct_path_parent(char parent[PATH_MAX], const char *path);

/* What follows the last slash. */
const char *nct_path_name(const char *path);

/* Gives the relative path from a real path to an absolute directory, such as "../../b/c". */
int nct_path_to_directory(char relative[PATH_MAX], const char *from, const char *to);

/* Makes an NFS client look the last name up anew, if another client has changed its directory. */
void nct_path_refresh(const char *path);

/* Returns a descriptor from which paths can count, or -1 with errno. */
int nct_path_open_directory(int from, const char *path);

#define NCT_STAGING_PREFIX ".nct-new-"

static inline bool nct_path_is_staging(const char *path)
{
    return strncmp(nct_path_name(path), NCT_STAGING_PREFIX, strlen(NCT_STAGING_PREFIX)) == 0;
}

/* A fresh name in the same directory, under which to build what is to become `path`. */
int nct_path_staging(char staging[PATH_MAX], const char *path);

#endif
