/* The table of layers, and opening a path as the stack that its header asks for. */

#include "nct/plan/method.h"
#include "store/array/array.h"
#include "store/hold/hold.h"
#include "store/log/state.h"
#include "store/placement/native.h"
#include "store/plain/plain.h"
#include "store/stack/layers.h"

static bool keeps_order(const struct nct_header *header)
{
    return !nct_header_is_chunked(header) && !nct_header_is_compressed(header);
}

const struct nct_layer nct_layers[] = {
    {nct_header_is_compressed,
     nct_log_open,
     nct_log_create,
     NCT_CLOCK_NAME,
     {NCT_INDEX_PREFIX, NCT_JOURNAL_PREFIX}},
    {nct_header_is_chunked,
     nct_array_store_open,
     nct_array_store_create,
     NCT_LENGTH_NAME,
     {NCT_ARRAY_NAME}},
    {.applies = nct_header_is_chunked, .open = nct_tile_hold_open},
    {.applies = keeps_order, .open = nct_range_hold_open},
    {.open = nct_top_open},
    {0},
};

enum nct_entry nct_store_look_up(const char *path)
{
    struct stat status;

    /* This comes first: under nct-run, the status of a container is a file's, and costs an open. */
    if (nct_is_container(path)) {
        nct_path_refresh(path);
        if (nct_is_container(path))
            return NCT_ENTRY_OWN;
    }
    if (lstat(path, &status) != 0)
        return errno == ENOENT && path[0] ? NCT_ENTRY_ABSENT : NCT_ENTRY_OTHER;
    return nct_is_container(path) ? NCT_ENTRY_OWN : NCT_ENTRY_OTHER; /* it may just have come */
}

int nct_store_check_path(const char *path)
{
    struct stat status;
    int errnum = stat(path, &status) == 0 ? 0 : errno;

    if (errnum != 0)
        return nct_fail(-errnum, "%m");
    if (nct_is_container(path))
        return 0;
    return nct_fail(-EINVAL, "no container: %s",
                    S_ISDIR(status.st_mode) ? "found no " NCT_HEADER_NAME " in it"
                                            : "it is a plain file");
}

int nct_store_new(struct nct_store **store)
{
    int err = nct_plain_open(store);

    return err ? err : nct_range_hold_open(store);
}

int nct_store_open(const char *path, bool writable, struct nct_store **opened)
{
    const struct nct_settings alone = {
        .method = nct_adaptive_method,
        .machine = nct_unknown_machine,
        .buffer_size = {NCT_DEFAULT_BUFFER_SIZE, NCT_DEFAULT_BUFFER_SIZE},
        .sieve[NCT_READ] = true,
    };
    struct nct_container *container;
    int err = nct_container_open(path, writable, &container);
    struct nct_store *store = (struct nct_store *)container;

    *opened = NULL;
    if (err == 0)
        err = nct_header_resolve(&container->header);
    for (const struct nct_layer *layer = nct_layers; err == 0 && layer->open; layer++) {
        if (nct_layer_applies(layer, &container->header))
            err = layer->open(&store);
    }
    if (err != 0) {
        nct_store_discard(store);
        return err;
    }
    nct_store_configure(store, &alone);
    *opened = store;
    return 0;
}

static int open_ordinary_file(const char *path, struct nct_store **store)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return nct_fail_errno("cannot open", errno);
    int err = nct_plain_open(store);
    if (err == 0)
        err = nct_store_attach(*store, fd);
    if (err != 0)
        close(fd);
    else
        ((struct nct_plain *)*store)->owns_descriptor = true;
    return err;
}

int nct_store_open_any(const char *path, struct nct_store **store)
{
    struct stat status;

    *store = NULL;
    if (!nct_is_container(path) && stat(path, &status) == 0 && S_ISREG(status.st_mode))
        return open_ordinary_file(path, store);
    int err = nct_store_check_path(path);
    return err ? err : nct_store_open(path, false, store);
}

int nct_store_gather(const char *path, bool forced, nct_progress_fn *progress)
{
    struct nct_container *container = NULL;
    int err = nct_container_open(path, true, &container);

    if (err == 0)
        err = nct_container_gather(container, forced, progress);
    nct_container_free(container);
    return err;
}

static int choose_array(void *choice, struct nct_store *store)
{
    struct nct_store *tiles = nct_store_tiles(store);

    return tiles->ops->tiles->choose(tiles, choice);
}

/* Collective. Returns 1 if it has created the file, 0 if that is left to the MPI, or -errno. */
static int create(const struct nct_group *group, struct nct_opening *opening,
                  struct nct_plain *plain)
{
    const struct nct_placement *placement = opening->placement;

    if (nct_placement_is_container(placement)) {
        struct nct_array_choice choice = {&placement->array, opening->settings, group->size, true,
                                          NULL};
        const struct nct_initializer initializer = {choose_array, &choice, 0};
        bool knows_array =
            placement->choice.kind == &nct_chunked_dist && placement->array.sizes.count;
        int err =
            nct_store_create(group, opening->path, placement, knows_array ? &initializer : NULL);
        return err ? err : 1;
    }
    if (!opening->may_stripe || !nct_placement_is_hinted(placement))
        return 0;

    int created = group->rank == 0 ? nct_native_create(opening->path, placement) : 0;
    int err = nct_group_agree(group, nct_error_of(created));
    nct_group_broadcast(group, 0, &created, sizeof created);
    if (created == 1 && placement->named)
        plain->created_as = placement->choice;
    return err ? err : created;
}

/* Collective. Brings the entry up to date: another job may create it first. */
static int create_if_absent(const struct nct_group *group, struct nct_opening *opening,
                            struct nct_plain *plain)
{
    int err = nct_group_agree(group, nct_placement_check(opening->placement));

    if (err != 0 || opening->entry != NCT_ENTRY_ABSENT)
        return err;
    int created = create(group, opening, plain);
    if (created != 0 && group->rank == 0)
        opening->entry = nct_store_look_up(opening->path);
    nct_group_broadcast(group, 0, &opening->entry, sizeof opening->entry);
    opening->exists = created == 1;
    return created == -EEXIST ? 0 : nct_error_of(created);
}

/* Collective. Another job may replace the container between two members' opens. */
static int compare_containers(const struct nct_group *group, struct nct_store *store)
{
    char first[NCT_ID_SIZE] = "";

    if (store)
        memcpy(first, nct_container_of(store)->header.id, sizeof first);
    nct_group_broadcast(group, 0, first, sizeof first);
    if (store && first[0] && strcmp(first, nct_container_of(store)->header.id) != 0)
        return nct_fail(-ESTALE, "rank %d finds another container there than rank 0", group->rank);
    return 0;
}

int nct_store_open_together(const struct nct_group *group, struct nct_opening *opening,
                            struct nct_store **store)
{
    struct nct_store *opened;

    nct_assert(nct_store_has(*store, NCT_STORE_IS_FLAT));
    opening->exists = false;
    opening->anchor_suffix = "";
    int err = opening->creates
                  ? create_if_absent(group, opening, (struct nct_plain *)(*store)->lower)
                  : 0;
    if (err != 0 || opening->entry != NCT_ENTRY_OWN)
        return err;
    if (opening->must_create && !opening->exists)
        return nct_fail_errno("cannot create", EEXIST);
    opening->exists = true;
    opening->anchor_suffix = "/" NCT_LOCK_NAME;

    err = nct_store_open(opening->path, opening->writable, &opened);
    err = nct_first_error(err, compare_containers(group, opened));
    if (opened) {
        (void)nct_store_close(*store);
        *store = opened;
    }
    if (err == 0)
        err = nct_store_join(opened, group, opening->settings->locking != NCT_LOCKING_OFF);
    return nct_group_agree(group, err);
}

void nct_store_sync_all(void)
{
    nct_log_sync_all();
}
