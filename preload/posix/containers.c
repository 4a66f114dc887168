/*
 * The module posix.so.
 *
 * Invariants:
 *  - A kept store holds its directory open, so no other directory can have that inode.
 *  - The mutex guards the kept stores, and is held for as long as one is in use.
 */
#include "preload/posix/containers.h"

#include "hints/hints.h"
#include "store/stack/stack.h"

enum { MOST_KEPT = 16 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct kept {
    struct nct_store *store; /* or NULL */
    dev_t device;
    ino_t inode;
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

static void keep(struct nct_store *store, const struct stat *directory)
{
    struct kept *place = kept;

    while (place < kept + MOST_KEPT && place->store)
        place++;
    if (place == kept + MOST_KEPT)
        place = &kept[turns++ % MOST_KEPT];
    nct_store_discard(place->store);
    *place = (struct kept){store, directory->st_dev, directory->st_ino};
}

static int store_of(int fd, struct nct_store **store)
{
    struct stat directory;

    *store = NULL;
    if (fstatat(fd, ".", &directory, 0) != 0)
        return nct_fail_errno("cannot tell the container", errno);
    const struct kept *place = find(&directory);
    if (place) {
        *store = place->store;
        return 0;
    }
    int err = nct_store_open_as_file(fd, store);
    if (*store)
        keep(*store, &directory);
    return err;
}

static void forget(int fd)
{
    struct stat directory;

    pthread_mutex_lock(&mutex);
    struct kept *place = fstatat(fd, ".", &directory, 0) == 0 ? find(&directory) : NULL;
    if (place) {
        nct_store_discard(place->store);
        place->store = NULL;
    }
    pthread_mutex_unlock(&mutex);
}

static int64_t read_bytes(int fd, void *bytes, int64_t size, int64_t offset)
{
    struct nct_store *store;

    pthread_mutex_lock(&mutex);
    int64_t result = store_of(fd, &store);
    if (result == 0)
        result = nct_store_read(store, bytes, size, offset);
    pthread_mutex_unlock(&mutex);
    return result;
}

static int describe_open(int fd, struct stat *status)
{
    struct nct_store *store;

    pthread_mutex_lock(&mutex);
    int err = store_of(fd, &store);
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
    const struct nct_resize change = {.group = &nct_alone, .size = size, .may_shrink = true};
    struct nct_store *store;
    int err = nct_store_open_alone(path, true, &store);

    if (err == 0)
        err = nct_store_resize(store, &change);
    return nct_first_error(err, nct_store_close(store));
}

static int remove_container(const char *path)
{
    return nct_store_remove(&nct_alone, path, NULL);
}

NCT_API const struct nct_containers NCT_CONTAINERS = {
    .describe = describe,
    .describe_open = describe_open,
    .read = read_bytes,
    .forget = forget,
    .resize = resize,
    .remove = remove_container,
    .replace = nct_store_replace,
    .note_move = nct_store_note_move,
};
