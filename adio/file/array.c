/* The array of a chunked container: from the hints, or from the first subarray or darray view. */
#include "adio/file/array.h"

#include "adio/comm/error.h"
#include "adio/comm/group.h"
#include "adio/open.h"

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

int nct_mpi_choose_array(struct nct_container *container, const struct nct_mpi_hints *hints,
                         const struct nct_array_params *params, int ranks, bool alone)
{
    struct nct_settings settings;

    nct_hints_to_settings(&hints->parsed, &settings);
    nct_profile_apply(&hints->profile, &hints->parsed, NULL, &settings);
    return nct_chunked_choose(container,
                              &(struct nct_array_choice){params, &settings, ranks, alone});
}

/* Collective. The first rank that knows an array chooses for all. */
static int choose(struct nct_mpi_file *file, const struct nct_mpi_hints *hints,
                  const struct nct_mpi_view_types *view)
{
    const struct nct_group group = nct_mpi_group(file);
    struct nct_container *container = file->container;
    struct nct_array_params params = hints->parsed.placement.array;
    bool may_choose = container->writable && !nct_array_is_known(&container->chunked->array);
    int err = may_choose && view ? complete_params(&params, view) : 0;
    int chooser = may_choose && params.sizes.count ? file->rank : INT_MAX;

    group.least(&group, &chooser, 1);
    if (chooser == INT_MAX)
        return err;
    if (chooser == file->rank)
        err = nct_mpi_choose_array(container, hints, &params, file->ranks,
                                   nct_mpi_is_sole_open(file));
    return nct_group_agree(&group, err);
}

int nct_mpi_agree_on_array(struct nct_mpi_file *file, const struct nct_mpi_hints *hints,
                           const struct nct_mpi_view_types *view)
{
    struct nct_container *container = file->container;

    if (!nct_mpi_is_chunked(file))
        return MPI_SUCCESS;
    pthread_mutex_lock(&file->engine.mutex);
    int err = choose(file, hints, view);
    if (err == 0)
        err = nct_chunked_look(container);
    if (err == 0)
        err = nct_array_check(&container->chunked->array, &hints->parsed.placement.array);
    pthread_mutex_unlock(&file->engine.mutex);
    return nct_mpi_share_error(file->comm, nct_mpi_class_by_name(err));
}
