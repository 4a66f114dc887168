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

enum { MOST_KEPT = 16, BLOCK = 512, BEST_READ = 1 << 20 };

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

static int open_store(const char *path, bool writable, struct nct_store **store)
{
    int err = nct_store_open(path, writable, store);

    if (err == 0)
        err = nct_store_join(*store, &nct_alone, true);
    if (err == 0)
        return 0;
    nct_store_discard(*store);
    *store = NULL;
    return err;
}

/* The slash keeps libnct-mpi from taking it for a file. */
static const char *path_of(int fd, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "/proc/self/fd/%d/", fd);
    return path;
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
    char path[PATH_MAX];
    struct stat directory;

    *store = NULL;
    if (fstatat(fd, ".", &directory, 0) != 0)
        return nct_fail_errno("cannot tell the container", errno);
    const struct kept *place = find(&directory);
    if (place) {
        *store = place->store;
        return 0;
    }
    int err = open_store(path_of(fd, path), false, store);
    if (!*store)
        return err;
    /* As in a file, a read sees all that a job has written before it. */
    (*store)->anchor->settings.among_other_opens = true;
    nct_store_reconfigure(*store);
    keep(*store, &directory);
    return 0;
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

    if (offset >= NCT_MAX_OFFSET)
        return 0;
    pthread_mutex_lock(&mutex);
    int64_t result = store_of(fd, &store);
    if (result == 0)
        result = nct_store_move_range(store, NCT_READ, offset, bytes,
                                      nct_min(size, NCT_MAX_OFFSET - offset));
    pthread_mutex_unlock(&mutex);
    return result;
}

/* It has as many blocks as bytes, or a tool would look for its holes. */
static int describe_store(struct nct_store *store, struct stat *status)
{
    struct nct_description description;
    int64_t size = nct_store_size(store, INT64_MAX);

    if (size < 0)
        return (int)size;
    nct_store_describe(store, &description);
    status->st_mode = S_IFREG | description.mode;
    status->st_nlink = 1;
    status->st_size = size;
    status->st_blksize = BEST_READ;
    status->st_blocks = nct_divide_up(size, BLOCK);
    status->st_mtim = nct_store_last_change(store);
    return 0;
}

static int describe_open(int fd, struct stat *status)
{
    struct nct_store *store;

    pthread_mutex_lock(&mutex);
    int err = store_of(fd, &store);
    if (err == 0)
        err = describe_store(store, status);
    pthread_mutex_unlock(&mutex);
    return err;
}

static int describe(const char *path, struct stat *status)
{
    struct nct_store *store;
    int err = open_store(path, false, &store);

    if (err == 0)
        err = describe_store(store, status);
    nct_store_discard(store);
    return err;
}

static int resize(const char *path, int64_t size)
{
    const struct nct_resize change = {.group = &nct_alone, .size = size, .may_shrink = true};
    struct nct_store *store;
    int err = open_store(path, true, &store);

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
