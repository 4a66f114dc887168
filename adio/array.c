/* The array of a chunked container: from the hints, or from the first subarray or darray view. */
#include "adio/array.h"

#include <limits.h>

#include "adio/error.h"
#include "adio/storage.h"
#include "adio/team.h"

/* Looks through the constructors that keep or repeat a type. Returns 0 or -errno. */
static int find_array(MPI_Datatype type, struct nct_array_wish *wish)
{
    struct nct_contents contents;

    if (nct_type_is_predefined(type))
        return 0;
    int err = nct_contents_get(&contents, type), combiner = contents.combiner;
    if (err != 0)
        return err;
    if (combiner == MPI_COMBINER_SUBARRAY || combiner == MPI_COMBINER_DARRAY)
        nct_describe_array(&contents, wish);
    else if (combiner == MPI_COMBINER_DUP || combiner == MPI_COMBINER_RESIZED ||
             combiner == MPI_COMBINER_CONTIGUOUS)
        err = find_array(contents.types[0], wish);
    nct_contents_free(&contents);
    return err;
}

static int complete_wish(struct nct_array_wish *wish, const struct nct_mpi_view_types *view)
{
    struct nct_array_wish seen = {0};
    int err = wish->sizes.count ? 0 : find_array(view->filetype, &seen);

    wish->offset = wish->has_offset ? wish->offset : view->displacement;
    if (seen.sizes.count == 0)
        return err;
    wish->sizes = seen.sizes;
    wish->item = seen.item;
    wish->block = wish->block.count ? wish->block : seen.block;
    return err;
}

int nct_mpi_choose_array(struct nct_container *container, const struct nct_mpi_hints *hints,
                         const struct nct_array_wish *wish, int ranks, bool alone)
{
    struct nct_settings settings;

    nct_hints_to_settings(&hints->parsed, &settings);
    nct_profile_apply(&hints->profile, &hints->parsed, NULL, &settings);
    return nct_chunked_choose(container, &(struct nct_array_choice){wish, &settings, ranks, alone});
}

/* Collective. The first rank that knows an array chooses for all. */
static int choose(struct nct_mpi_file *file, const struct nct_mpi_hints *hints,
                  const struct nct_mpi_view_types *view)
{
    const struct nct_team team = nct_mpi_team(file);
    struct nct_container *container = file->container;
    struct nct_array_wish wish = hints->parsed.placement.array;
    bool may_choose = container->writable && !nct_array_is_known(&container->chunked->array);
    int err = may_choose && view ? complete_wish(&wish, view) : 0;
    int chooser = may_choose && wish.sizes.count ? file->rank : INT_MAX;

    team.least(&team, &chooser, 1);
    if (chooser == INT_MAX)
        return err;
    if (chooser == file->rank)
        err =
            nct_mpi_choose_array(container, hints, &wish, file->ranks, nct_mpi_is_sole_open(file));
    return nct_team_agree(&team, err);
}

int nct_mpi_settle_array(struct nct_mpi_file *file, const struct nct_mpi_hints *hints,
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
