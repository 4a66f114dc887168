/* Changes of an open file's hints and view, and the waits that all its collective calls share. */
#include "adio/file/file.h"

void nct_mpi_meet(const struct nct_mpi_file *file, void *values, int count, MPI_Datatype type,
                  MPI_Op op)
{
    if (file->locking.is_remote)
        nct_comm_reduce(file->comm, values, count, type, op);
    else
        nct_comm_reduce_spinning(file->comm, values, count, type, op);
}

void nct_mpi_vote(struct nct_mpi_file *file, int64_t *values, int count)
{
    nct_mpi_acquire(file);
    nct_mpi_release(file);
    nct_mpi_meet(file, values, count, MPI_INT64_T, MPI_MAX);
}

void nct_mpi_barrier(struct nct_mpi_file *file)
{
    nct_mpi_vote(file, &(int64_t){0}, 1);
}

int nct_mpi_flush_together(struct nct_mpi_file *file)
{
    int err = nct_store_flush(nct_mpi_acquire(file));

    nct_mpi_release(file);
    return nct_mpi_share_error(file->comm, nct_mpi_error_class(err));
}

void nct_mpi_note_write(struct nct_mpi_file *file)
{
    struct nct_file *anchor = nct_mpi_acquire(file)->anchor;

    anchor->written |= anchor->descriptor.writable;
    nct_mpi_release(file);
}

/* Collective. */
static int take_view(struct nct_mpi_file *file, const struct nct_mpi_hints *hints,
                     const struct nct_mpi_view_types *types)
{
    struct nct_mpi_view view;
    int err = nct_mpi_view_make(&view, types, !(file->mode & MPI_MODE_RDONLY));

    err = nct_mpi_share_error(file->comm, err);
    if (err == MPI_SUCCESS)
        err = nct_mpi_agree_on_array(file, hints, types);
    if (err != MPI_SUCCESS) {
        nct_mpi_view_free(&view);
        return err;
    }
    nct_mpi_view_free(&file->view);
    file->view = view;
    file->position = 0;
    return MPI_SUCCESS;
}

void nct_mpi_disable_file_realms(MPI_Info info)
{
    nct_mpi_info_set(info, "romio_cb_pfr", "disable");
}

/* Under Cray's shared lock mode, Lustre keeps out every descriptor but the MPI's own. */
static void disable_group_lock(MPI_Info info)
{
    if (nct_mpi_asks_for_group_lock(info))
        nct_mpi_info_set(info, NCT_CRAY_LOCK_KEY, "0");
}

int nct_mpi_file_update(struct nct_mpi_file *file, MPI_Info info,
                        const struct nct_mpi_view_types *view, MPI_Info *native)
{
    *native = MPI_INFO_NULL;
    /* No call of any rank outlasts the agreement, so none sees the old view go. */
    nct_mpi_acquire(file);
    struct nct_mpi_hints hints = file->hints;
    nct_mpi_release(file);

    int err = nct_mpi_agree_on_hints(file->comm, file->path, info, &hints, native);
    bool serves =
        !nct_mpi_is_flat(file) || (hints.agreed && !hints.parsed.off && !file->unservable);

    if (err == MPI_SUCCESS && !serves && file->locking.holds_ranges)
        err = nct_mpi_flush_together(file);
    if (err == MPI_SUCCESS && serves)
        err = view ? take_view(file, &hints, view) : nct_mpi_agree_on_array(file, &hints, NULL);
    if (err != MPI_SUCCESS) {
        nct_mpi_info_free(native);
        return err;
    }
    if (serves && *native != MPI_INFO_NULL) {
        nct_mpi_disable_file_realms(*native);
        disable_group_lock(*native);
    }
    nct_mpi_remember_hints(&hints, info);
    for (enum nct_hint_id id = 0; id < NCT_HINTS; id++)
        hints.version += hints.parsed.number[id] != file->hints.parsed.number[id];
    file->hints = hints;
    file->served = serves;
    file->locking.holds_ranges &= serves;
    if (file->unservable)
        file->passed_through = file->unservable;
    return MPI_SUCCESS;
}

/* Needs the mutex. */
static bool can_take_quickly(const struct nct_mpi_file *file,
                             const struct nct_mpi_view_types *types, struct nct_mpi_view *view)
{
    /* The shared pointer may need a sum to start again. */
    return file->shared.taken == file->shared.taken_then &&
           nct_mpi_view_make(view, types, !(file->mode & MPI_MODE_RDONLY)) == MPI_SUCCESS &&
           nct_mpi_keeps_locks(file, view) && nct_mpi_keeps_arrays(file, types);
}

bool nct_mpi_try_update(struct nct_mpi_file *file, MPI_Info info,
                        const struct nct_mpi_view_types *types, bool objects)
{
    struct nct_mpi_view view = {0};

    if (!file->served)
        return false;
    objects = objects || !nct_mpi_has_seen_hints(&file->hints, info);
    nct_mpi_acquire(file);
    objects = objects || (types && !can_take_quickly(file, types, &view));
    nct_mpi_release(file);

    int any_objects = objects;
    nct_mpi_meet(file, &any_objects, 1, MPI_INT, MPI_MAX);
    bool succeeds = !any_objects;
    nct_mpi_view_free(succeeds && types ? &file->view : &view);
    if (succeeds && types) {
        file->view = view;
        file->position = 0;
        file->shared.origin = -file->shared.all_taken_then;
    }
    return succeeds;
}
