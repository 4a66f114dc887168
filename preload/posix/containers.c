/*
 * The module posix.so.
 *
 * Invariants:
 *  - A kept store holds its directory open, so no other directory can have that inode.
 *  - One that has been written is closed only by a descriptor that may write, which gets its
 * errors.
 *  - The mutex guards the kept stores, and is held for as long as one is in use.
 */
#include "preload/posix/containers.h"

#include "hints/hints.h"
#include "store/stack/stack.h"

enum { MOST_KEPT = 64 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct kept {
    struct nct_store *store; /* or NULL */
    dev_t device;
    ino_t inode;
    bool writes;
} kept[MOST_KEPT];
static unsigned turns;

/* The child has none of the threads that work for those stores. */
static void forget_all(void)
{
    mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    memset(kept, 0, sizeof kept);
}

__attribute__((constructor)) static void start(void)
{
    pthread_atfork(NULL, NULL, forget_all);
    nct_plugins_load_distributions();
}

static struct kept *find(const struct stat *directory)
{
    for (struct kept *place = kept; place < kept + MOST_KEPT; place++) {
        if (place->store && place->device == directory->st_dev && place->inode == directory->st_ino)
            return place;
    }
    return NULL;
}

/* Returns NULL if all are written. */
static struct kept *find_room(void)
{
    for (struct kept *place = kept; place < kept + MOST_KEPT; place++) {
        if (!place->store)
            return place;
    }
    for (int i = 0; i < MOST_KEPT; i++) {
        if (!kept[++turns % MOST_KEPT].writes)
            return &kept[turns % MOST_KEPT];
    }
    return NULL;
}

/* It opens for writing only when it must, since many programs ask for that and then only read. */
static int store_of(int fd, bool writes, struct nct_store **store)
{
    struct stat directory;

    *store = NULL;
    if (fstatat(fd, ".", &directory, 0) != 0)
        return nct_fail_errno("cannot tell the container", errno);
    struct kept *place = find(&directory);
    if (place && (place->writes || !writes)) {
        *store = place->store;
        return 0;
    }
    if (!place && !(place = find_room()))
        return nct_fail_errno("cannot open the container", EMFILE);
    nct_store_discard(place->store);
    int err = nct_store_open_as_file(fd, writes, store);
    *place = (struct kept){*store, directory.st_dev, directory.st_ino, writes && *store};
    return err;
}

static struct kept *find_open(int fd)
{
    struct stat directory;

    return fstatat(fd, ".", &directory, 0) == 0 ? find(&directory) : NULL;
}

static int forget(int fd, bool ends_writing)
{
    int err = 0;

    pthread_mutex_lock(&mutex);
    struct kept *place = find_open(fd);
    if (place && (ends_writing || !place->writes)) {
        err = nct_store_close(place->store);
        err = place->writes ? err : 0;
        *place = (struct kept){0};
    }
    pthread_mutex_unlock(&mutex);
    return err;
}

static int64_t move(int fd, nct_direction direction, void *bytes, int64_t size, int64_t offset)
{
    struct nct_store *store;

    pthread_mutex_lock(&mutex);
    int64_t result = store_of(fd, direction == NCT_WRITE, &store);
    if (result == 0)
        result = direction == NCT_READ
                     ? nct_store_read(store, bytes, size, offset)
                     : nct_store_move_range(store, NCT_WRITE, offset, bytes, size);
    pthread_mutex_unlock(&mutex);
    return result;
}

static int set_size(struct nct_store *store, int64_t size)
{
    return nct_store_resize(
        store, &(struct nct_resize){.group = &nct_alone, .size = size, .may_shrink = true});
}

static int resize_open(int fd, int64_t size)
{
    struct nct_store *store;

    pthread_mutex_lock(&mutex);
    int err = store_of(fd, true, &store);
    if (err == 0)
        err = set_size(store, size);
    pthread_mutex_unlock(&mutex);
    return err;
}

static int sync_open(int fd)
{
    pthread_mutex_lock(&mutex);
    const struct kept *place = find_open(fd);
    int err = place && place->writes ? nct_store_sync(place->store) : 0;
    pthread_mutex_unlock(&mutex);
    return err;
}

static int describe_open(int fd, struct stat *status)
{
    struct nct_store *store;

    pthread_mutex_lock(&mutex);
    int err = store_of(fd, false, &store);
    if (err == 0)
        err = nct_store_stat(store, status);
    pthread_mutex_unlock(&mutex);
    return err;
}

static int describe(const char *path, struct stat *status)
{
    struct nct_store *store;
    int err = nct_store_open_alone(path, false, &store);

    if (err == 0)
        err = nct_store_stat(store, status);
    nct_store_discard(store);
    return err;
}

static int resize(const char *path, int64_t size)
{
    struct nct_store *store;
    int err = nct_store_open_alone(path, true, &store);

    if (err == 0)
        err = set_size(store, size);
    return nct_first_error(err, nct_store_close(store));
}

static int remove_container(const char *path)
{
    return nct_store_remove(&nct_alone, path, NULL);
}

NCT_API const struct nct_containers NCT_CONTAINERS = {
    .describe = describe,
    .describe_open = describe_open,
    .check_writing = nct_store_check_writing,
    .move = move,
    .resize_open = resize_open,
    .sync = sync_open,
    .forget = forget,
    .resize = resize,
    .remove = remove_container,
    .replace = nct_store_replace,
    .note_move = nct_store_note_move,
};
