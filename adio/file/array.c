/* The arrays of a store with tiles: from the hints, and from the views that show one. */
#include "adio/comm/warning.h"
#include "adio/datatype/sighting.h"
#include "adio/file/file.h"
#include "adio/file/hdf5.h"

/* HDF5's form with one dimension is any stride, unless HDF5 can tell more. */
static int see(const struct nct_mpi_view_types *view, struct nct_array_params *seen)
{
    int err = nct_view_show_array(view, seen);

    if (seen->is_single && seen->sizes.count == 1 && !nct_mpi_hdf5_caller())
        seen->sizes.count = 0;
    return err;
}

bool nct_mpi_keeps_arrays(const struct nct_mpi_file *file, const struct nct_mpi_view_types *view)
{
    struct nct_store *tiles = nct_store_tiles(file->store);
    struct nct_array_params seen;

    if (!tiles || (file->mode & MPI_MODE_RDONLY))
        return true;
    const struct nct_array_choice choice = {&file->hints.parsed.placement.array,
                                            &file->store->anchor->settings, file->group.size,
                                            nct_mpi_is_sole_open(file), &seen};
    return see(view, &seen) == 0 && tiles->ops->tiles->wish(tiles, &choice) < NCT_WISH_TO_END;
}

/* Collective. Returns the first rank whose wish counts, or INT_MAX. */
static int find_chooser(const struct nct_group *group, enum nct_array_wish wish)
{
    int first[] = {[NCT_WISH_NOTHING] = INT_MAX, INT_MAX, INT_MAX, [NCT_WISH_TO_ADD] = INT_MAX};

    first[wish] = group->rank;
    group->least(group, first, NCT_WISH_TO_ADD + 1);
    if (first[NCT_WISH_TO_ADD] < INT_MAX)
        return first[NCT_WISH_TO_ADD];
    return first[NCT_WISH_TO_KEEP] < INT_MAX ? INT_MAX : first[NCT_WISH_TO_END];
}

/* Collective. One rank chooses for all, once it can see what they have written. */
static int choose(struct nct_mpi_file *file, const struct nct_mpi_view_types *view,
                  struct nct_array_choice choice)
{
    const struct nct_group *group = &file->group;
    struct nct_store *tiles = nct_store_tiles(file->store);
    struct nct_array_params seen;
    bool has_view = view && see(view, &seen) == 0;

    choice.seen = has_view ? &seen : NULL;
    int chooser = find_chooser(group, tiles->ops->tiles->wish(tiles, &choice));
    if (chooser == INT_MAX)
        return 0;
    int err = nct_group_agree(group, nct_store_flush(file->store));
    if (err == 0 && chooser == group->rank) {
        const void *caller = has_view && seen.is_single ? nct_mpi_hdf5_caller() : NULL;

        if (caller && !nct_hdf5_describe(caller, file->path, &seen) && seen.sizes.count == 1)
            seen.sizes.count = 0;
        err = nct_store_flush(file->store);
        if (err == 0)
            err = tiles->ops->tiles->choose(tiles, &choice);
    }
    return nct_group_agree(group, err);
}

int nct_mpi_agree_on_array(struct nct_mpi_file *file, const struct nct_mpi_hints *hints,
                           const struct nct_mpi_view_types *view)
{
    struct nct_settings settings;

    if (!nct_store_has(file->store, NCT_STORE_HAS_TILES))
        return MPI_SUCCESS;
    struct nct_store *tiles = nct_store_tiles(nct_mpi_acquire(file));
    const struct nct_array_choice choice = {&hints->parsed.placement.array, &settings,
                                            file->group.size, nct_mpi_is_sole_open(file), NULL};
    nct_mpi_make_settings(hints, NULL, &settings);
    int err = file->mode & MPI_MODE_RDONLY ? 0 : choose(file, view, choice);
    if (err == 0)
        err = tiles->ops->tiles->check(tiles, &choice);
    nct_mpi_release(file);
    return nct_mpi_share_error(file->comm, nct_mpi_class_by_name(err));
}

void nct_mpi_tell_if_flat(struct nct_mpi_file *file)
{
    struct nct_store *tiles = nct_store_tiles(file->store);
    const struct nct_array_choice choice = {&file->hints.parsed.placement.array,
                                            &file->store->anchor->settings, 1, false, NULL};

    if (!tiles || file->group.rank != 0 || (file->mode & MPI_MODE_RDONLY) ||
        file->hints.parsed.placement.choice.kind != &nct_chunked_dist)
        return;
    if (tiles->ops->tiles->check(tiles, &choice) == 0 && tiles->ops->tiles->tile_size(tiles) == 0 &&
        nct_store_size(file->store, 1) > 0 && nct_is_first_warning("no array"))
        fprintf(
            stderr,
            "nct: %s: chunked_dist has found no array to chunk, so the bytes lie flat. It needs "
            "a subarray view, HDF5's collective writes, PnetCDF, or the hint chunked\n",
            nct_path_tail(file->path));
}
