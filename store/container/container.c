/* An open container: its opening, settings, syncing and closing. */
#include "store/container/container.h"

#include "base/thread/pool.h"

bool nct_is_container(const char *path)
{
    char header[PATH_MAX];
    struct stat status;

    return path[0] && nct_path_format(header, "%s/" NCT_HEADER_NAME, path) == 0 &&
           lstat(header, &status) == 0;
}

static int add_file(int directory, const char *name, bool is_needed)
{
    int err = is_needed ? nct_small_file_create_empty(directory, name) : 0;

    return err == -EEXIST ? 0 : err;
}

int nct_container_add_files(int directory, const struct nct_header *header)
{
    int err = add_file(directory, NCT_WRITERS_NAME, nct_header_tracks_writers(header));

    if (err == 0)
        err = add_file(directory, NCT_GENERATION_NAME, nct_header_has_outsiders(header));
    return err ? err : add_file(directory, NCT_MANIFEST_NAME, nct_header_is_compressed(header));
}

static int read_directory(struct nct_container *container, const char *path)
{
    struct stat status;

    nct_path_refresh(path);
    if (realpath(path, container->path))
        container->directory = nct_path_open_directory(AT_FDCWD, path);
    if (container->directory < 0 || fstat(container->directory, &status) != 0)
        return nct_fail_errno("cannot open the container", errno);
    container->owner = status.st_uid;
    struct nct_header *header = &container->header;
    int64_t size = nct_small_file_read(container->directory, NCT_HEADER_NAME, &header->bytes);
    int err = size < 0 ? (int)size : nct_header_decode(header, header->bytes, (size_t)size);
    if (err == 0)
        err = nct_member_check_access(container->directory, R_OK);
    if (err != 0)
        return err;
    if (container->writable && container->header.write_version > NCT_CONTAINER_VERSION)
        return nct_fail(-EROFS, "changing this container needs a newer NCT");
    container->shares =
        nct_os.realloc(NULL, (size_t)nct_container_count(container) * sizeof *container->shares);
    return container->shares ? 0 : nct_fail(-ENOMEM, "no memory for a container");
}

/* The data files share the buffer. */
static void configure(struct nct_store *store)
{
    struct nct_container *container = nct_container_of(store);
    const struct nct_settings *settings = &store->anchor->settings;
    struct nct_settings *own = &container->settings;
    int64_t smaller = nct_min(settings->buffer_size[NCT_READ], settings->buffer_size[NCT_WRITE]);
    int64_t most = nct_min(nct_depth(settings, true), nct_min(NCT_MOST_THREADS, smaller));

    container->depth = (int)nct_min(nct_container_width(container), most);
    *own = *settings;
    own->grants_holes = true; /* only NCT writes the data files */
    own->buffer_size[NCT_READ] /= container->depth;
    own->buffer_size[NCT_WRITE] /= container->depth;
    /* The striping hints speak of the container, not of a data file. */
    own->machine.stripe_size = -1;
    own->machine.io_nodes = own->states_io_nodes ? own->machine.io_nodes : -1;
    for (int i = 0; i < nct_container_count(container); i++) {
        if (container->data_files[i])
            nct_data_file_configure(container->data_files[i], container);
    }
}

static int join(struct nct_store *store, const struct nct_group *group, bool may_lock)
{
    struct nct_container *container = nct_container_of(store);

    if (group->rank != 0 || container->is_draft)
        return 0;
    nct_container_spread_access(container);
    if (!container->writable)
        return nct_container_refuse_copy(container);
    int err = nct_container_claim(container);
    if (err == 0 && nct_header_tracks_writers(&container->header))
        err = nct_writers_join(container, may_lock);
    return err;
}

static int sync_container(struct nct_store *store)
{
    struct nct_container *container = nct_container_of(store);
    int err = 0;

    for (int i = 0; err == 0 && i < nct_container_count(container); i++) {
        const struct nct_data_file *file = container->data_files[i];

        if (file && file->engine.written)
            err = nct_data_file_error(container, i, nct_descriptor_sync(&file->engine.descriptor));
    }
    if (err == 0)
        err = nct_container_record_sizes(store);
    if (err != 0 || !container->sizes.unsynced)
        return err;
    err = nct_descriptor_sync(&container->sizes.descriptor);
    container->sizes.unsynced = err != 0;
    return err;
}

static int close_container(struct nct_store *store, int err)
{
    struct nct_container *container = nct_container_of(store);

    if (err == 0 && container->header.distribution)
        err = nct_container_record_sizes(store);
    for (int i = 0; i < NCT_MOST_DATA_FILES; i++) {
        struct nct_data_file *file = container->data_files[i];

        if (!file)
            continue;
        /* A network file system may report a failed write only now. */
        if (err == 0)
            err = nct_data_file_error(container, i, nct_descriptor_close(&file->engine.descriptor));
        else
            close(file->engine.descriptor.fd);
        nct_file_destroy(&file->engine);
        free(file);
    }
    err = nct_first_error(err, nct_descriptor_close(&container->sizes.descriptor));
    nct_writers_leave(container);
    if (container->directory >= 0)
        close(container->directory);
    nct_file_destroy(&container->anchor);
    nct_header_free(&container->header);
    free(container->shares);
    free(container);
    return err;
}

static int reach(struct nct_store *store, int data_file)
{
    return nct_container_reach(nct_container_of(store), data_file);
}

static void describe(struct nct_store *store, struct nct_description *description)
{
    const struct nct_container *container = nct_container_of(store);
    const struct nct_header *header = &container->header;
    struct nct_placement *placement = &description->placement;
    char *list = placement->directories, site[PATH_MAX];
    size_t used = 0;

    description->data_files = placement->servers = nct_container_count(container);
    description->mode = nct_member_mode(container->directory);
    if (nct_header_is_chunked(header) || !nct_header_is_compressed(header))
        placement->choice = header->distribution->choice;
    if (placement->choice.kind == &nct_simple_stripe)
        description->stripe_size = header->distribution->period / placement->servers;
    for (int i = 0; i < placement->servers && used < sizeof placement->directories; i++)
        used += (size_t)snprintf(list + used, sizeof placement->directories - used, "%s%s",
                                 i ? ":" : "", nct_gate_site(header, i, site));
    /* A copy of these hints must not put another file's data into this container. */
    if (used >= sizeof placement->directories || !nct_address_is_outside(header->addresses))
        list[0] = '\0';
}

/* The top layer counts the calls and their bytes, since a call may reach many data files. */
static void count(struct nct_store *store, nct_direction direction, struct nct_stats *sum)
{
    const struct nct_container *container = nct_container_of(store);

    for (int i = 0; i < nct_container_count(container); i++) {
        const struct nct_data_file *file = container->data_files[i];

        for (int counter = NCT_BYTES_MOVED + 1; file && counter < NCT_COUNTERS; counter++)
            sum->count[counter] += file->engine.stats[direction].count[counter];
    }
}

static const struct nct_store_ops ops = {
    .transfer = nct_container_transfer,
    .size = nct_container_size,
    .resize = nct_container_resize,
    .close = close_container,
    /* The bytes are visible already, but not their sizes to a process that cannot reach them. */
    .flush = nct_container_record_sizes,
    .sync = sync_container,
    .least_safe_file = nct_container_least_safe_file,
    .reach = reach,
    .move_shares = nct_container_move_shares,
    .locate = nct_container_locate,
    .configure = configure,
    .join = join,
    .describe = describe,
    .count = count,
    .show = nct_container_show,
    .verify = nct_container_verify,
};

int nct_container_open(const char *path, bool writable, struct nct_container **opened)
{
    struct nct_container *container = nct_os.realloc(NULL, sizeof *container);

    *opened = NULL;
    if (!container)
        return nct_fail(-ENOMEM, "no memory for a container");
    *container = (struct nct_container){.store = {.ops = &ops, .anchor = &container->anchor},
                                        .directory = -1,
                                        .writable = writable,
                                        .writers.lock_file.fd = -1,
                                        .sizes.descriptor.fd = -1};
    nct_file_init(&container->anchor);
    int err = read_directory(container, path);
    if (err != 0)
        return close_container(&container->store, err);
    *opened = container;
    return 0;
}

void nct_container_free(struct nct_container *container)
{
    (void)nct_store_close((struct nct_store *)container);
}
