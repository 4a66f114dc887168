/* A container as a regular file, for programs that know nothing of NCT. */
#include "store/stack/layers.h"

enum { BLOCK = 512, BEST_READ = 1 << 20 };

int nct_store_open_alone(const char *path, bool writable, struct nct_store **store)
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

int nct_store_open_as_file(int directory, bool writable, struct nct_store **store)
{
    char path[PATH_MAX];

    /* The slash keeps libnct-mpi from taking it for a file. */
    snprintf(path, sizeof path, "/proc/self/fd/%d/", directory);
    int err = nct_store_open_alone(path, writable, store);
    if (!*store)
        return err;
    (*store)->anchor->settings.among_other_opens = true;
    nct_store_reconfigure(*store);
    return 0;
}

int nct_store_check_writing(int directory)
{
    return nct_member_check_access(directory, W_OK);
}

int64_t nct_store_read(struct nct_store *store, void *bytes, int64_t size, int64_t offset)
{
    if (offset >= NCT_MAX_OFFSET)
        return 0;
    return nct_store_move_range(store, NCT_READ, offset, bytes,
                                nct_min(size, NCT_MAX_OFFSET - offset));
}

/* It has as many blocks as bytes, or a tool would look for its holes. */
int nct_store_stat(struct nct_store *store, struct stat *status)
{
    struct nct_container *container = nct_container_of(store);
    int64_t size = nct_store_size(store, INT64_MAX);

    if (size < 0)
        return (int)size;
    status->st_mode = S_IFREG | nct_member_mode(container->directory);
    status->st_nlink = 1;
    status->st_size = size;
    status->st_blksize = BEST_READ;
    status->st_blocks = nct_divide_up(size, BLOCK);
    status->st_mtim = nct_last_change(container);
    return 0;
}
