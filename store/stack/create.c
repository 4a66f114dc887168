/*
 * Creating a container. It is built under another name, header first, and renamed when it is
 * whole. So at any moment, each data file has a header that leads to it.
 */
#include "store/placement/native.h"
#include "store/stack/layers.h"

struct draft {
    /* Rank 0 decides these. */
    struct {
        char id[NCT_ID_SIZE], secret[NCT_ID_SIZE];
        char working_directory[PATH_MAX], home[PATH_MAX], staging[PATH_MAX];
    } names;
    struct nct_reserved_name reserved; /* on rank 0 */
    struct nct_header header;
    bool inside; /* the data files lie in the container */
    struct nct_targets targets;
    int owners[NCT_MOST_DATA_FILES];
    char hosts[NCT_MOST_DATA_FILES][NCT_HOST_SIZE];
    struct nct_address_text paths[];
};

static int choose_names(struct draft *draft, const char *path)
{
    char parent[PATH_MAX];
    int err = nct_path_parent(parent, path);

    if (err != 0)
        return err;
    if (!getcwd(draft->names.working_directory, PATH_MAX))
        return nct_fail_errno("cannot tell the working directory", errno);
    err = nct_path_format(draft->names.home, "%s/%s", parent, nct_path_name(path));
    if (err != 0)
        return err;
    err = nct_name_reserve(&draft->reserved, draft->names.home);
    memcpy(draft->names.staging, draft->reserved.path, PATH_MAX);
    if (err == 0)
        err = nct_random_id(draft->names.secret);
    return err ? err : nct_random_id(draft->names.id);
}

static int name_directories(struct draft *draft, const struct nct_placement *placement)
{
    char list[NCT_PARAMETER_SIZE], *typed[NCT_MOST_DATA_FILES];
    int err = 0;

    memcpy(list, placement->directories, sizeof list);
    int available = nct_split_directories(list, typed);
    for (int i = 0; err == 0 && i < draft->header.distribution->data_files; i++) {
        int server = (int)nct_max(placement->first_server, 0) + i;
        const char *directory = draft->inside ? draft->names.home : typed[server % available];

        err =
            nct_path_resolve(draft->paths[i].directory, draft->names.working_directory, directory);
        draft->header.addresses[i] =
            (struct nct_address){draft->hosts[i], draft->paths[i].directory, draft->paths[i].way};
    }
    return err;
}

/* Only rank 0, which writes the header, needs the ways. */
static int name_gates(struct draft *draft, int rank)
{
    const char *secret = draft->names.secret;
    int err = 0;

    for (int i = 0; err == 0 && i < draft->header.distribution->data_files; i++) {
        char *directory = draft->paths[i].directory, *way = draft->paths[i].way;
        way[0] = '\0';
        if (rank == 0)
            err = nct_path_to_directory(way, draft->names.home, directory);
        if (err == 0 && !draft->inside)
            err = nct_gate_extend(way, &draft->header, i, secret);
        if (err == 0 && !draft->inside)
            err = nct_gate_extend(directory, &draft->header, i, secret);
    }
    return err;
}

static int name_data_file(const struct draft *draft, int index, char path[PATH_MAX])
{
    char name[NCT_DATA_NAME_SIZE];

    nct_header_data_name(&draft->header, index, name);
    return nct_path_format(
        path, "%s/%s", draft->inside ? draft->names.staging : draft->paths[index].directory, name);
}

static int can_create(void *context, int index)
{
    const struct draft *draft = context;
    const char *directory = draft->paths[index].directory;
    char inside[PATH_MAX];
    int err = nct_path_format(inside, "%s/.", directory);

    if (err != 0 || draft->inside || faccessat(AT_FDCWD, inside, W_OK | X_OK, AT_EACCESS) == 0)
        return err;
    nct_explain_errno(nct_path_tail(directory), errno);
    return nct_fail(-NCT_EPLACEMENT, "nct_datafile_dirs: no rank can create a file in %s",
                    nct_error_message());
}

static int create_on_target(const struct draft *draft, int index, int container)
{
    const struct nct_targets *targets = &draft->targets;
    char path[PATH_MAX];
    int err = name_data_file(draft, index, path);

    if (err != 0)
        return err;
    const char *member = draft->inside ? nct_path_name(path) : path;
    int created =
        nct_native_create_on(path, targets->count ? targets->at[index % targets->count] : -1);
    if (created == 1)
        (void)nct_member_inherit(container, member);
    err = created ? nct_error_of(created) : nct_small_file_create_empty(container, member);
    return err || draft->inside ? err : nct_tag_set_home(container, path, draft->names.home);
}

/* Returns a descriptor or -errno. */
static int open_staging(const struct draft *draft)
{
    nct_path_refresh(draft->names.staging); /* the last container of this name had it too */
    int directory = nct_path_open_directory(AT_FDCWD, draft->names.staging);

    return directory < 0 ? nct_fail_errno("cannot open the new container", errno) : directory;
}

static int create_data_file(void *context, int index)
{
    const struct draft *draft = context;
    int container = open_staging(draft);

    if (container < 0)
        return container;
    int err = draft->inside ? 0 : nct_gate_create(container, draft->paths[index].directory);
    if (err == 0)
        err = create_on_target(draft, index, container);
    if (err == 0 && !draft->inside)
        nct_sync_directory(draft->paths[index].directory);
    close(container);
    return err;
}

static int fill_directory(struct draft *draft, int directory)
{
    int err = nct_small_file_create_empty(directory, NCT_SIZES_NAME);

    if (err == 0)
        err = nct_small_file_create_empty(directory, NCT_LOCK_NAME);
    if (err == 0)
        err = nct_container_add_files(directory, &draft->header);
    for (int i = 0; err == 0 && i < draft->header.distribution->data_files; i++)
        nct_gate_link(directory, &draft->header, i);
    for (const struct nct_layer *layer = nct_layers; err == 0 && layer->open; layer++) {
        if (layer->create && nct_layer_applies(layer, &draft->header))
            err = layer->create(directory);
    }
    return err ? err : nct_header_write(&draft->header, directory);
}

static int create_directory(struct draft *draft, mode_t withheld)
{
    const char *staging = draft->names.staging;

    if (mkdir(staging, ACCESSPERMS & ~withheld) != 0)
        return nct_fail_errno("cannot create the container", errno);
    int directory = open_staging(draft);
    if (directory < 0)
        return directory;
    int err = fill_directory(draft, directory);
    close(directory);
    if (err == 0)
        nct_sync_directory(staging);
    return err;
}

/* Collective. Takes back what has been created, and keeps the cause of the failure. */
static int abandon(const struct nct_group *group, const struct draft *draft, int err)
{
    char cause[NCT_MESSAGE_SIZE], path[PATH_MAX];

    snprintf(cause, sizeof cause, "%s", nct_error_message());
    for (int i = 0; i < draft->header.distribution->data_files; i++) {
        if (draft->owners[i] == group->rank && name_data_file(draft, i, path) == 0)
            (void)nct_data_file_remove(AT_FDCWD, path, &draft->header, i);
    }
    (void)nct_group_agree(group, 0); /* data files inside it go before the directory */
    if (group->rank == 0)
        (void)nct_remove_directory(draft->names.staging);
    return nct_group_agree(group, nct_fail(err, "%s", cause));
}

static int give_name(const char *staging, const char *path)
{
    char parent[PATH_MAX];
    struct stat status;

    /* A rename replaces nothing but an empty directory. */
    if (lstat(path, &status) == 0)
        return nct_fail_errno("cannot create the container", EEXIST);
    int err = nct_rename_directory(staging, path);
    if (err != 0)
        return nct_fail_errno("cannot create the container",
                              err == -ENOTEMPTY || err == -ENOTDIR ? EEXIST : -err);
    if (nct_path_parent(parent, path) == 0)
        nct_sync_directory(parent);
    return 0;
}

/* Collective. */
static int find_owners(const struct nct_group *group, struct draft *draft, const char *path,
                       const struct nct_placement *placement)
{
    int count = draft->header.distribution->data_files;
    int err = nct_group_agree(group, group->rank == 0 ? choose_names(draft, path) : 0);

    if (err != 0)
        return err;
    nct_group_broadcast(group, 0, &draft->names, sizeof draft->names);
    memcpy(draft->header.id, draft->names.id, NCT_ID_SIZE);
    draft->header.home = draft->names.home;
    err = name_directories(draft, placement); /* the same on all ranks */
    if (err == 0)
        err = nct_group_find_owners(group, count, can_create, draft, draft->owners);
    if (err == 0)
        err = nct_group_agree(group, name_gates(draft, group->rank));
    for (int i = 0; err == 0 && i < count; i++) {
        if (draft->owners[i] == group->rank)
            gethostname(draft->hosts[i], NCT_HOST_SIZE - 1);
    }
    group->merge(group, draft->hosts, (size_t)count * NCT_HOST_SIZE);
    return err;
}

static int initialize(const char *staging, const struct nct_initializer *initializer)
{
    struct nct_store *store;
    int err = nct_store_open(staging, true, &store);

    if (err != 0)
        return err;
    nct_container_of(store)->is_draft = true;
    err = initializer->fill(initializer->context, store);
    if (err == 0)
        return nct_store_close(store);
    nct_store_discard(store);
    return err;
}

/* Rank 0 only, once the data files exist. Runs the initializer, and gives the container its name.
 */
static int finish(const struct draft *draft, const char *path,
                  const struct nct_initializer *initializer)
{
    int err = initializer ? initialize(draft->names.staging, initializer) : 0;

    if (err != 0)
        return err;
    if (draft->inside)
        nct_sync_directory(draft->names.staging);
    return give_name(draft->names.staging, path);
}

/* Collective. */
static int build(const struct nct_group *group, struct draft *draft, const char *path,
                 const struct nct_initializer *initializer)
{
    mode_t withheld = initializer ? initializer->withheld : 0;
    int count = draft->header.distribution->data_files;
    int err = nct_group_agree(group, group->rank == 0 ? create_directory(draft, withheld) : 0);

    if (err == 0)
        err = nct_group_act(group, count, draft->owners, create_data_file, draft);
    if (err == 0)
        err = nct_group_agree(group, group->rank == 0 ? finish(draft, path, initializer) : 0);
    return err ? abandon(group, draft, err) : 0;
}

/* Collective. Each member has registered its own code under the name. */
static int compare_strips(const struct nct_group *group,
                          const struct nct_distribution *distribution)
{
    const uint64_t mine[] = {(uint64_t)distribution->data_files, distribution->checksum};
    uint64_t first[] = {mine[0], mine[1]};
    int err = 0;

    nct_group_broadcast(group, 0, first, sizeof first);
    if (memcmp(first, mine, sizeof mine) != 0)
        err = nct_fail(-NCT_EPLACEMENT, "%s gives other strips on rank %d than on rank 0",
                       distribution->choice.kind->name, group->rank);
    return nct_group_agree(group, err);
}

/* Collective. On Lustre, the data files inside a container get an OST each. */
static int distribute(const struct nct_group *group, const char *path,
                      struct nct_placement placement, struct nct_targets *targets,
                      struct nct_distribution **distribution)
{
    if (!placement.directories[0]) {
        if (group->rank == 0)
            nct_native_pick_targets(path, &placement, targets);
        nct_group_broadcast(group, 0, targets, sizeof *targets);
        placement.servers = placement.servers > 0 ? placement.servers : targets->count;
    }
    return nct_placement_distribute(&placement, distribution);
}

int nct_store_create(const struct nct_group *group, const char *path,
                     const struct nct_placement *placement,
                     const struct nct_initializer *initializer)
{
    struct nct_distribution *distribution = NULL;
    struct nct_targets targets = {0};
    struct draft *draft = NULL;
    int err = distribute(group, path, *placement, &targets, &distribution);

    if (err == 0) {
        draft = nct_os.realloc(NULL, sizeof *draft +
                                         (size_t)distribution->data_files * sizeof *draft->paths);
        err = draft ? 0 : nct_fail(-ENOMEM, "no memory to create a container");
    }
    err = nct_group_agree(group, err);
    if (err == 0 && draft && nct_placement_is_registered(placement))
        err = compare_strips(group, distribution);
    if (err == 0 && draft) {
        memset(draft, 0, sizeof *draft);
        draft->header.distribution = distribution;
        draft->header.compression = placement->compression;
        if (placement->choice.kind == &nct_chunked_dist)
            draft->header.compression.chunk_size = 0; /* the array has it */
        draft->inside = !placement->directories[0];
        draft->targets = targets;
        draft->reserved.lock = -1;
        err = find_owners(group, draft, path, placement);
        err = err ? err : build(group, draft, path, initializer);
        nct_name_release(&draft->reserved);
    }
    free(distribution);
    free(draft);
    return err;
}
