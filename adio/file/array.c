/* The array of a store with tiles: from the hints, or from the first subarray or darray view. */
#include "adio/file/file.h"

/* Looks through the constructors that keep or repeat a type. Returns 0 or -errno. */
static int find_array(MPI_Datatype type, struct nct_array_params *params)
{
    struct nct_contents contents;

    if (nct_type_is_predefined(type))
        return 0;
    int err = nct_contents_get(&contents, type), combiner = contents.combiner;
    if (err != 0)
        return err;
    if (combiner == MPI_COMBINER_SUBARRAY || combiner == MPI_COMBINER_DARRAY)
        nct_describe_array(&contents, params);
    else if (combiner == MPI_COMBINER_DUP || combiner == MPI_COMBINER_RESIZED ||
             combiner == MPI_COMBINER_CONTIGUOUS)
        err = find_array(contents.types[0], params);
    nct_contents_free(&contents);
    return err;
}

static int complete_params(struct nct_array_params *params, const struct nct_mpi_view_types *view)
{
    struct nct_array_params seen = {0};
    int err = params->sizes.count ? 0 : find_array(view->filetype, &seen);

    params->offset = params->has_offset ? params->offset : view->displacement;
    if (seen.sizes.count == 0)
        return err;
    params->sizes = seen.sizes;
    params->item = seen.item;
    params->block = params->block.count ? params->block : seen.block;
    return err;
}

/* Collective. The first rank that knows an array chooses for all. Returns 0 or -errno. */
static int choose(struct nct_mpi_file *file, struct nct_store *tiles,
                  const struct nct_mpi_hints *hints, const struct nct_mpi_view_types *view)
{
    const struct nct_group *group = &file->group;
    struct nct_array_params params = hints->parsed.placement.array;
    bool may_choose = !(file->mode & MPI_MODE_RDONLY) && tiles->ops->tiles->tile_size(tiles) == 0;
    int err = may_choose && view ? complete_params(&params, view) : 0;
    int chooser = may_choose && params.sizes.count ? group->rank : INT_MAX;
    struct nct_settings settings;

    group->least(group, &chooser, 1);
    if (chooser == INT_MAX)
        return err;
    if (chooser == group->rank) {
        nct_mpi_make_settings(hints, NULL, &settings);
        err = tiles->ops->tiles->choose(tiles,
                                        &(struct nct_array_choice){&params, &settings, group->size,
                                                                   nct_mpi_is_sole_open(file)});
    }
    return nct_group_agree(group, err);
}

int nct_mpi_agree_on_array(struct nct_mpi_file *file, const struct nct_mpi_hints *hints,
                           const struct nct_mpi_view_types *view)
{
    if (!nct_store_has(file->store, NCT_STORE_HAS_TILES))
        return MPI_SUCCESS;
    struct nct_store *tiles = nct_store_tiles(nct_mpi_acquire(file));
    int err = choose(file, tiles, hints, view);
    if (err == 0)
        err = tiles->ops->tiles->check(tiles, &hints->parsed.placement.array);
    nct_mpi_release(file);
    return nct_mpi_share_error(file->comm, nct_mpi_class_by_name(err));
}
