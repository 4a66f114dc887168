/* The life of one file: its opens, hints, views and sizes, and the check after each phase. */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "tools/torture/torture.h"

enum { MOST_PHASES = 12, LEAST_CAPACITY = 4096, BYTES_PER_RANK = 256 };

void round_check(struct round *round, const char *call, int code)
{
    problem_note_mpi(&round->problem, call, code);
}

/* Some MPIs echo any key that they are given, so it also takes one that was not. */
static bool is_served(MPI_File file)
{
    char value[MPI_MAX_INFO_VAL + 1];
    MPI_Info info;

    MPI_File_get_info(file, &info);
    bool served = hints_find(info, "nct_io_nodes", value) &&
                  hints_find(info, "nct_ds_method", value) && strcmp(value, "off") != 0;
    MPI_Info_free(&info);
    return served;
}

bool round_is_local(const struct round *round)
{
    MPI_Comm node;
    int neighbours;

    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &neighbours);
    MPI_Comm_free(&node);
    int is_local = neighbours == job.ranks && outsider_is_local(round->path);
    MPI_Allreduce(MPI_IN_PLACE, &is_local, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    return is_local;
}

static void remove_file(struct round *round)
{
    if (job.rank == 0 && round->options->container)
        round_check(round, "delete", MPI_File_delete(round->path, MPI_INFO_NULL));
    else if (job.rank == 0)
        unlink(round->path);
}

/* The ranks open the file together, or in groups that know nothing of each other. */
static void open_file(struct round *round)
{
    struct random *script = &round->script;
    int64_t groups = random_one_in(script, 4) ? random_size(script, job.ranks) : 1;
    MPI_Info info = hints_draw(round, true);
    /* The checks open the file too, but only after a sync. */
    bool is_unique = random_one_in(script, 4) && groups == 1 && !round->has_outsiders &&
                     !round->options->container;

    round->opened_by_all = groups == 1;
    MPI_Comm_split(MPI_COMM_WORLD, (int)(job.rank % groups), job.rank, &round->comm);
    round_check(round, round->path,
                MPI_File_open(round->comm, round->path,
                              MPI_MODE_RDWR | (is_unique ? MPI_MODE_UNIQUE_OPEN : 0), info,
                              &round->file));
    MPI_Info_free(&info);
    if (round->problem.verdict == VERDICT_OK && !is_served(round->file))
        problem_note(&round->problem, VERDICT_FAILED,
                     "NCT does not serve the file; run this under nct-run, or on a patched MPI");
    problem_agree(&round->problem);
    if (round->problem.verdict != VERDICT_OK)
        remove_file(round);
    job_require(&round->problem);
}

static void close_file(struct round *round)
{
    round_check(round, "close", MPI_File_close(&round->file));
    MPI_Comm_free(&round->comm);
    MPI_Barrier(MPI_COMM_WORLD);
}

void round_set_view(struct round *round, bool common)
{
    struct view *view = &round->view;
    MPI_Info info = random_one_in(&round->script, 3) ? hints_draw(round, false) : MPI_INFO_NULL;
    struct random own = random_fork(&round->script, common ? 0 : job.rank);
    struct random same = round->script;
    int owners = common ? 1 : job.ranks * (1 + round->has_outsiders);

    *view = view_deal(&round->script, round->model.capacity, common ? 0 : job.rank, owners);
    if (owners > job.ranks)
        round->outsider_view =
            view_deal(&same, round->model.capacity, job.ranks + job.rank, owners);
    MPI_Datatype filetype = view_filetype(view, &own);
    round_check(
        round, "set_view",
        MPI_File_set_view(round->file, view->displacement, view->etype, filetype, "native", info));
    MPI_Type_free(&filetype);
    if (info == MPI_INFO_NULL && random_one_in(&round->script, 3)) {
        info = hints_draw(round, false);
        round_check(round, "set_info", MPI_File_set_info(round->file, info));
    }
    if (info != MPI_INFO_NULL)
        MPI_Info_free(&info);
    round->operations++;
}

void round_sync(struct round *round)
{
    round_check(round, "sync", MPI_File_sync(round->file));
    MPI_Barrier(MPI_COMM_WORLD);
    round_check(round, "sync", MPI_File_sync(round->file));
}

/* Makes each rank's writes visible to the others, in one of the standard's two ways. */
static void synchronise(struct round *round)
{
    if (random_one_in(&round->script, 4)) {
        close_file(round);
        problem_agree(&round->problem);
        if (round->problem.verdict == VERDICT_OK)
            open_file(round);
    } else {
        round_sync(round);
    }
    round->operations++;
}

/* Of several opens, only rank 0's resizes. */
void round_resize(struct round *round)
{
    struct model *model = &round->model;
    int64_t size = random_size(&round->script, model->capacity + 1) - 1;
    bool preallocates = random_one_in(&round->script, 4);
    int first_rank = job.rank;

    MPI_Bcast(&first_rank, 1, MPI_INT, 0, round->comm);
    if (first_rank == 0 && preallocates)
        round_check(round, "preallocate", MPI_File_preallocate(round->file, size));
    else if (first_rank == 0)
        round_check(round, "set_size", MPI_File_set_size(round->file, size));
    model_resize(model, preallocates ? max64(size, model->size) : size);
    round->operations++;
}

void round_merge(struct round *round)
{
    model_merge(&round->model);
    if (round->farthest_read > round->model.size)
        problem_note(&round->problem, VERDICT_WRONG,
                     "rank %d read up to byte %" PRId64 " of a file of %" PRId64, job.rank,
                     round->farthest_read, round->model.size);
    round->farthest_read = 0;
}

static void run_phase(struct round *round)
{
    int64_t kind = random_below(&round->script, 13);

    if (kind < 2) {
        round->kind = "resizing";
        round_resize(round);
    } else if (kind == 2 && round->opened_by_all) {
        round->kind = "the shared file pointer";
        phase_at_shared_pointer(round);
    } else if (kind == 3 && round->opened_by_all) {
        round->kind = "atomic mode";
        phase_in_atomic_mode(round);
    } else if (kind == 4 || kind == 5) {
        round->kind = "series of small calls";
        phase_of_series(round);
    } else if (kind == 6 && !round->options->container && round_is_local(round)) {
        round->kind = "series amid changes";
        phase_amid_changes(round);
    } else {
        round->kind = round->opened_by_all ? "interleaved calls" : "separate opens";
        phase_of_owners(round);
    }
    synchronise(round);

    round_merge(round);
    bool evicts = random_one_in(&round->script, 4);
    if (job.rank == round->phase % job.ranks && round->options->container)
        container_check(round);
    else if (job.rank == round->phase % job.ranks)
        model_check_file(&round->model, round->path, evicts, &round->problem);
    problem_agree(&round->problem);
}

/* Most files are small, for many races in little time. Large ones bring in threads and mappings. */
static int64_t draw_capacity(struct round *round)
{
    int64_t size = round->options->size;
    int64_t capacity =
        random_one_in(&round->script, 10) ? size : random_size(&round->script, size / 16 + 1);

    return max64(capacity, LEAST_CAPACITY + BYTES_PER_RANK * job.ranks);
}

void round_run(struct round *round)
{
    round->script = (struct random){(uint64_t)round->seed};
    round->has_outsiders = random_one_in(&round->script, 3) && !round->options->container &&
                           round->options->threads > 1 && hints_keep_holes(round->options->hints);
    model_create(&round->model, draw_capacity(round));
    int64_t size = random_below(&round->script, 3) * round->model.capacity / 2;
    const struct random contents = random_fork(&round->script, 0);
    if (round->options->container)
        container_create(round, size, contents);
    else if (job.rank == 0)
        model_create_file(&round->model, round->path, size, contents, &round->problem);
    job_require(&round->problem);
    model_merge(&round->model);

    open_file(round);
    for (int64_t phases = random_size(&round->script, MOST_PHASES) + MOST_PHASES / 2;
         round->phase < phases && round->problem.verdict == VERDICT_OK;) {
        round->phase++;
        run_phase(round);
    }
    if (round->file != MPI_FILE_NULL)
        close_file(round);
    problem_agree(&round->problem);
    if (round->problem.verdict == VERDICT_OK)
        remove_file(round);
    problem_agree(&round->problem);
    model_free(&round->model);
}
