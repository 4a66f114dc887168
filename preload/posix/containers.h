/*
 * What libnct-mpi needs in order to show a container as a file. The module posix.so does it, and is
 * loaded only when a program first meets a container outside MPI-IO.
 */
#ifndef NCT_PRELOAD_POSIX_CONTAINERS_H
#define NCT_PRELOAD_POSIX_CONTAINERS_H

#include "base/base.h"

/* All return -errno after a failure. A descriptor is one of the container's directory. */
struct nct_containers {
    /* Turn the directory's status into the file's. */
    int (*describe)(const char *path, struct stat *status);
    int (*describe_open)(int fd, struct stat *status);

    int (*check_writing)(int fd);
    int64_t (*move)(int fd, nct_direction direction, void *bytes, int64_t size, int64_t offset);
    int (*resize_open)(int fd, int64_t size);
    int (*sync)(int fd);
    /* Drops what it has kept from earlier reads, and if asked, from writes too. */
    int (*forget)(int fd, bool ends_writing);

    int (*resize)(const char *path, int64_t size);
    int (*remove)(const char *path);
    int (*replace)(const char *from, const char *to);
    void (*note_move)(const char *path);
};

/* The one name that the module exports. The number changes with the table. */
#define NCT_CONTAINERS nct_containers_2

#endif
