#include "adio/open.h"

#include "adio/collective/ordering.h"
#include "adio/comm/error.h"
#include "adio/comm/group.h"
#include "adio/file/array.h"
#include "adio/nonblocking/nonblocking.h"
#include "store/placement/native.h"

enum entry { ABSENT, CONTAINER, OTHER };

int nct_mpi_class_by_name(int err)
{
    switch (-err) {
    case ENOENT:
        return MPI_ERR_NO_SUCH_FILE;
    case EEXIST:
        return MPI_ERR_FILE_EXISTS;
    case ENAMETOOLONG:
    case ENOTDIR:
        return MPI_ERR_BAD_FILE;
    case NCT_EPLACEMENT:
        return MPI_ERR_INFO_VALUE;
    default:
        return nct_mpi_error_class(err);
    }
}

static enum entry look_up(const char *path)
{
    struct stat status;

    if (lstat(path, &status) != 0)
        return errno == ENOENT && path[0] ? ABSENT : OTHER;
    return S_ISREG(status.st_mode) || !nct_is_container(path) ? OTHER : CONTAINER;
}

static int choose_hinted_array(void *context, struct nct_container *container)
{
    const struct nct_mpi_file *file = context;

    return nct_mpi_choose_array(container, &file->hints, &file->hints.parsed.placement.array,
                                file->ranks, true);
}

/* Collective. Returns 1 if it has created the file, 0 if that is left to the MPI, or -errno. */
static int create(struct nct_mpi_file *file, const struct nct_group *group)
{
    const struct nct_placement *placement = &file->hints.parsed.placement;

    if (nct_placement_is_container(placement)) {
        const struct nct_initializer filling = {choose_hinted_array, file, 0};
        bool knows_array =
            placement->choice.kind == &nct_chunked_dist && placement->array.sizes.count;
        int err = nct_container_create(group, file->path, placement, knows_array ? &filling : NULL);
        return err ? err : 1;
    }
    if (!file->served || !nct_placement_is_hinted(placement))
        return 0;
    int created = file->rank == 0 ? nct_native_create(file->path, placement) : 0;
    int err = nct_group_agree(group, created < 0 ? created : 0);
    nct_group_broadcast(group, 0, &created, sizeof created);
    if (created == 1 && placement->named)
        file->created_as = placement->choice;
    return err ? err : created;
}

/* Collective. */
static int open_container(struct nct_mpi_file *file, const struct nct_group *group, int mode,
                          struct nct_mpi_target *target)
{
    int err = nct_path_format(target->storage, "%s/" NCT_LOCK_NAME, target->name);

    if (err == 0)
        err = nct_container_open(file->path, !(mode & MPI_MODE_RDONLY), &file->container);
    if (err == 0 && file->rank == 0)
        nct_container_conform(file->container);
    if (err == 0 && !(mode & MPI_MODE_RDONLY) && file->rank == 0)
        err = nct_container_claim(file->container);
    if (err == 0 && !(mode & MPI_MODE_RDONLY) && file->container->log)
        err = nct_mpi_join_writers(file);
    if (err == 0 && (mode & MPI_MODE_DELETE_ON_CLOSE))
        memcpy(file->doomed, file->container->path, PATH_MAX);
    target->name = target->storage;
    target->mode &= ~MPI_MODE_DELETE_ON_CLOSE;
    return nct_group_agree(group, err);
}

/* Collective. */
static int start_at_end(struct nct_mpi_file *file)
{
    MPI_Offset size = 0;
    int err = file->rank == 0 ? nct_mpi_size(file, &size) : MPI_SUCCESS;

    PMPI_Bcast(&size, 1, MPI_OFFSET, 0, file->comm);
    file->position = size;
    return nct_mpi_share_error(file->comm, err);
}

/* Collective. Rank 0 has looked the file up, and its mode counts. Returns 0 or -errno. */
static int place(struct nct_mpi_file *file, enum entry entry, struct nct_mpi_target *target)
{
    const struct nct_group group = nct_mpi_group(file);
    const struct nct_placement *placement = &file->hints.parsed.placement;
    int first[] = {(int)entry, file->mode}, created = 0;

    nct_group_broadcast(&group, 0, first, sizeof first);
    bool creates = first[1] & MPI_MODE_CREATE, must_create = creates && (first[1] & MPI_MODE_EXCL);
    int err = creates ? nct_group_agree(&group, nct_placement_check(placement)) : 0;
    if (err == 0 && creates && first[0] == ABSENT) {
        created = create(file, &group);
        err = created == -EEXIST ? 0 : created < 0 ? created : 0;
        first[0] = created != 0 && file->rank == 0 ? (int)look_up(file->path) : 0;
        nct_group_broadcast(&group, 0, first, sizeof first);
    }
    if (err == 0 && first[0] == CONTAINER && must_create && created != 1)
        return nct_fail_errno("cannot create", EEXIST);
    if (created == 1 || first[0] == CONTAINER)
        target->mode &= ~(MPI_MODE_CREATE | MPI_MODE_EXCL);
    return err == 0 && first[0] == CONTAINER ? open_container(file, &group, first[1], target) : err;
}

int nct_mpi_file_open(struct nct_mpi_file *file, const char *name, MPI_Info info,
                      const struct nct_mpi_view_types *view, MPI_Info *native,
                      struct nct_mpi_target *target)
{
    bool may_place = !file->dormant && !file->unservable;
    enum entry entry = may_place && file->rank == 0 ? look_up(file->path) : OTHER;

    target->name = name;
    target->mode = file->mode;
    file->hints.opted_in |= entry == CONTAINER;
    int err = nct_mpi_file_update(file, info, view, native);
    if (err == MPI_SUCCESS && may_place && file->hints.agreed)
        err = nct_mpi_class_by_name(place(file, entry, target));
    if (err == MPI_SUCCESS && file->container && !file->served) {
        MPI_Info unchanged;
        err = nct_mpi_file_update(file, MPI_INFO_NULL, view, &unchanged);
        nct_mpi_info_free(&unchanged);
    }
    if (err == MPI_SUCCESS)
        err = nct_mpi_agree_on_array(file, &file->hints, NULL);
    if (err == MPI_SUCCESS && file->container && (file->mode & MPI_MODE_APPEND))
        err = start_at_end(file);
    if (err != MPI_SUCCESS)
        nct_mpi_info_free(native);
    return err;
}

static bool is_link(const char *path)
{
    struct stat status;

    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

int nct_mpi_file_close(struct nct_mpi_file *file)
{
    const struct nct_group group = nct_mpi_group(file);
    struct nct_container *container = file->container;

    nct_mpi_drain(file);
    nct_mpi_flush_together(file);
    if (container)
        (void)nct_hold_flush(container); /* for the report; closing tries again */
    /* Rank 0 merges the indexes once all have published theirs. */
    if (container && container->log)
        (void)nct_group_agree(&group, nct_log_sync(container->log));
    nct_mpi_file_report(file);
    if (!container)
        return MPI_SUCCESS;
    file->container = NULL;
    /* Agreeing also keeps each rank from reopening it before the others have recorded its size. */
    return nct_mpi_error_class(nct_group_agree(&group, nct_container_close(container)));
}

/* As with a plain file, deleting a link leaves what it leads to. */
int nct_mpi_delete_on_close(struct nct_mpi_file *file)
{
    const struct nct_group group = nct_mpi_group(file);

    if (!file->doomed[0])
        return MPI_SUCCESS;
    bool link = file->rank == 0 && is_link(file->path);
    nct_group_broadcast(&group, 0, &link, sizeof link);
    if (!link)
        return nct_mpi_error_class(nct_container_remove(&group, file->doomed, NULL));
    bool failed = file->rank == 0 && unlink(file->path) != 0;
    return nct_mpi_error_class(
        nct_group_agree(&group, failed ? nct_fail_errno("cannot remove", errno) : 0));
}

bool nct_mpi_delete(const char *path, int *error_class)
{
    if (is_link(path) || !nct_is_container(path))
        return false;
    *error_class = nct_mpi_class_by_name(nct_container_remove(&nct_alone, path, NULL));
    return true;
}

int nct_mpi_size(struct nct_mpi_file *file, MPI_Offset *size)
{
    nct_mpi_drain(file);
    pthread_mutex_lock(&file->engine.mutex);
    int64_t result = file->container ? nct_container_size(file->container)
                                     : nct_descriptor_fresh_size(&file->engine.descriptor);
    pthread_mutex_unlock(&file->engine.mutex);

    *size = result < 0 ? 0 : result;
    return result < 0 ? nct_mpi_error_class((int)result) : MPI_SUCCESS;
}

void nct_mpi_note_write(struct nct_mpi_file *file)
{
    pthread_mutex_lock(&file->engine.mutex);
    file->engine.written |= file->engine.descriptor.writable;
    pthread_mutex_unlock(&file->engine.mutex);
}

int nct_mpi_sync(struct nct_mpi_file *file)
{
    int earlier = nct_mpi_flush(file), err = 0;

    nct_mpi_flush_together(file);
    pthread_mutex_lock(&file->engine.mutex);
    if (file->container)
        err = nct_container_sync(file->container);
    else if (file->engine.written)
        err = nct_descriptor_sync(&file->engine.descriptor);
    pthread_mutex_unlock(&file->engine.mutex);
    return err != 0 ? nct_mpi_error_class(err) : earlier;
}

/* Collective. Once it has returned, no rank has a call under way. */
static int agree_on_size(const struct nct_mpi_file *file, MPI_Offset size)
{
    int64_t mine[] = {size, ~size}, most[2];

    nct_mpi_drain(file);
    PMPI_Allreduce(mine, most, 2, MPI_INT64_T, MPI_MAX, file->comm);
    if (most[0] != ~most[1] || size < 0)
        return nct_fail(MPI_ERR_ARG, "the size is negative, or differs between ranks");
    return MPI_SUCCESS;
}

int nct_mpi_resize(struct nct_mpi_file *file, MPI_Offset size)
{
    const struct nct_group group = nct_mpi_group(file);
    int err = agree_on_size(file, size);

    if (err != MPI_SUCCESS)
        return err;
    pthread_mutex_lock(&file->engine.mutex);
    err = nct_container_resize(file->container, &group, size);
    pthread_mutex_unlock(&file->engine.mutex);
    return nct_mpi_error_class(err);
}

int nct_mpi_preallocate(struct nct_mpi_file *file, MPI_Offset size)
{
    const struct nct_group group = nct_mpi_group(file);
    int err = agree_on_size(file, size);

    if (err != MPI_SUCCESS || size == 0)
        return err;
    pthread_mutex_lock(&file->engine.mutex);
    err = file->container
              ? nct_container_preallocate(file->container, &group, size)
              : nct_group_agree(&group,
                                file->rank == 0 ? nct_file_preallocate(&file->engine, size) : 0);
    pthread_mutex_unlock(&file->engine.mutex);
    return nct_mpi_error_class(err);
}
