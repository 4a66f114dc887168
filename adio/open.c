/* The life of an MPI file: creating its state, opening its store, closing and deleting. */
#include "adio/collective/collective.h"
#include "adio/front.h"
#include "adio/nonblocking/nonblocking.h"
#include "base/io/path.h"
#include "store/stack/stack.h"

bool nct_mpi_strip_prefix(const char **name)
{
    if (strncasecmp(*name, "nct:", 4) != 0)
        return false;
    *name += 4;
    return true;
}

int nct_mpi_file_create(const struct nct_front *front, const struct nct_comm *comm,
                        const char *path, int mode, bool opted_in, struct nct_mpi_file **created)
{
    size_t path_size = strlen(path) + 1;
    struct nct_mpi_file *file = nct_os.realloc(NULL, sizeof *file + path_size);
    struct nct_store *store = NULL;
    struct nct_collective *collective = nct_collective_new();
    bool has_memory = file && collective && nct_store_new(&store) == 0;
    int err = nct_mpi_share_error(
        comm, has_memory ? MPI_SUCCESS : nct_fail(MPI_ERR_NO_MEM, "no memory to open %s", path));

    *created = NULL;
    if (err != MPI_SUCCESS || !has_memory) {
        nct_store_discard(store);
        nct_collective_free(collective);
        free(file);
        return err;
    }
    *file = (struct nct_mpi_file){.front = front,
                                  .comm = comm,
                                  .mode = mode,
                                  .shared = {.mutex = PTHREAD_MUTEX_INITIALIZER, .counter.fd = -1},
                                  .mutex = PTHREAD_MUTEX_INITIALIZER,
                                  .store = store,
                                  .collective = collective};
    file->group = nct_comm_group(comm);
    file->hints.opted_in = opted_in || getenv("NCT_RUN");
    memcpy(file->path, path, path_size);
    nct_gpu_survey();
    *created = file;
    return MPI_SUCCESS;
}

/* Collective. Rank 0 has looked the path up, and its mode counts. Returns 0 or -errno. */
static int open_store(struct nct_mpi_file *file, enum nct_entry entry,
                      struct nct_mpi_target *target)
{
    int first[] = {(int)entry, file->mode};
    struct nct_settings settings;

    nct_group_broadcast(&file->group, 0, first, sizeof first);
    nct_mpi_make_settings(&file->hints, NULL, &settings);
    const int mode = first[1];
    struct nct_opening opening = {.path = file->path,
                                  .entry = (enum nct_entry)first[0],
                                  .writable = !(mode & MPI_MODE_RDONLY),
                                  .creates = mode & MPI_MODE_CREATE,
                                  .must_create = (mode & MPI_MODE_CREATE) && (mode & MPI_MODE_EXCL),
                                  .may_stripe = file->served,
                                  .placement = &file->hints.parsed.placement,
                                  .settings = &settings};
    int err = nct_store_open_together(&file->group, &opening, &file->store);
    if (opening.exists)
        target->mode &= ~(MPI_MODE_CREATE | MPI_MODE_EXCL);
    if (err != 0 || nct_mpi_is_flat(file))
        return err;

    /* A program that forgets to close a plain file loses nothing, and must not with any other. */
    (void)nct_mpi_at_finalize(nct_store_sync_all);
    err = nct_path_format(target->storage, "%s%s", target->name, opening.anchor_suffix);
    if (err == 0 && (mode & MPI_MODE_DELETE_ON_CLOSE) && !realpath(file->path, file->doomed))
        err = nct_fail_errno("cannot open the container", errno);
    target->name = target->storage;
    target->mode &= ~MPI_MODE_DELETE_ON_CLOSE;
    return nct_group_agree(&file->group, err);
}

/* Collective. */
static int start_at_end(struct nct_mpi_file *file, int root)
{
    MPI_Offset size = 0;
    int err = file->group.rank == root ? nct_mpi_size(file, &size) : MPI_SUCCESS;

    /* If the end is not known, a write at the pointer must fail rather than land on old data. */
    if (err != MPI_SUCCESS)
        size = NCT_MAX_OFFSET;
    nct_comm_broadcast(file->comm, root, &size, sizeof size);
    file->position = file->shared.origin = size;
    return nct_mpi_share_error(file->comm, err);
}

/* Collective. A store that is not flat is served, whatever the hints have said. */
static int start_own_store(struct nct_mpi_file *file, const struct nct_mpi_view_types *view)
{
    MPI_Info unchanged = MPI_INFO_NULL;
    int err =
        file->served ? MPI_SUCCESS : nct_mpi_file_update(file, MPI_INFO_NULL, view, &unchanged);

    nct_mpi_info_free(&unchanged);
    if (err != MPI_SUCCESS)
        return err;
    err = nct_mpi_agree_on_array(file, &file->hints, NULL);
    /* Its size can fail, and once the MPI has opened the file it is too late to refuse. */
    if (err == MPI_SUCCESS && (file->mode & MPI_MODE_APPEND))
        err = start_at_end(file, 0);
    return err;
}

int nct_mpi_file_open(struct nct_mpi_file *file, const char *name, MPI_Info info,
                      const struct nct_mpi_view_types *view, MPI_Info *native,
                      struct nct_mpi_target *target)
{
    bool may_place = !file->unservable;
    enum nct_entry entry =
        may_place && file->group.rank == 0 ? nct_store_look_up(file->path) : NCT_ENTRY_OTHER;

    target->name = name;
    target->mode = file->mode;
    file->hints.opted_in |= entry == NCT_ENTRY_OWN;
    int err = nct_mpi_file_update(file, info, view, native);
    if (err == MPI_SUCCESS && may_place && file->hints.agreed)
        err = nct_mpi_class_by_name(open_store(file, entry, target));
    if (err == MPI_SUCCESS && !nct_mpi_is_flat(file))
        err = start_own_store(file, view);
    if (err != MPI_SUCCESS)
        nct_mpi_info_free(native);
    return err;
}

void nct_mpi_place_pointers(struct nct_mpi_file *file)
{
    if (file->served && (file->mode & MPI_MODE_APPEND) && nct_mpi_is_flat(file))
        (void)start_at_end(file, (int)nct_max(file->locking.sizing_rank, 0));
}

int nct_mpi_file_close(struct nct_mpi_file *file)
{
    bool is_flat = nct_mpi_is_flat(file);

    nct_collective_flush(file);
    nct_mpi_unlist_file(file);
    /* The standard allows no other call on the file from here on, so the mutex need not stay. */
    struct nct_store *store = nct_mpi_acquire(file);
    nct_mpi_release(file);
    nct_store_leave(store, &file->group);
    nct_mpi_tell_if_flat(file);
    nct_shared_pointer_close(file);
    nct_mpi_file_report(file);

    int err = nct_store_close(store);
    file->store = NULL;
    /* Agreeing also keeps each rank from reopening it before the others have stored all. */
    if (!is_flat || file->locking.holds_ranges)
        err = nct_group_agree(&file->group, err);
    err = err ? nct_mpi_error_class(err) : nct_mpi_take_publishing_failure(file);
    return err ? err : nct_mpi_take_failure(file);
}

static bool is_link(const char *path)
{
    struct stat status;

    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

/* As with a plain file, deleting a link leaves what it leads to. */
int nct_mpi_delete_on_close(struct nct_mpi_file *file)
{
    const struct nct_group *group = &file->group;

    if (!file->doomed[0])
        return MPI_SUCCESS;
    bool link = group->rank == 0 && is_link(file->path);
    nct_group_broadcast(group, 0, &link, sizeof link);
    if (!link)
        return nct_mpi_error_class(nct_store_remove(group, file->doomed, NULL));
    bool failed = group->rank == 0 && unlink(file->path) != 0;
    return nct_mpi_error_class(
        nct_group_agree(group, failed ? nct_fail_errno("cannot remove", errno) : 0));
}

void nct_mpi_file_destroy(struct nct_mpi_file *file)
{
    if (!file)
        return;
    nct_mpi_unlist_file(file);
    nct_mpi_stop(file);
    nct_mpi_view_free(&file->view);
    nct_store_discard(file->store);
    nct_collective_free(file->collective);
    free(file->shared.path);
    free(file);
}

bool nct_mpi_delete(const char *path, int *error_class)
{
    if (is_link(path) || nct_store_look_up(path) != NCT_ENTRY_OWN)
        return false;
    *error_class = nct_mpi_class_by_name(nct_store_remove(&nct_alone, path, NULL));
    return true;
}
