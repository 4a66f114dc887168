#include "benchmarks/pattern/sample.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "benchmarks/common/content.h"
#include "benchmarks/common/datafile.h"

static const double warm_up_seconds = 0.02;

/* Batches grow only until they take this long, so that slow calls keep to the deadline. */
static const double batch_seconds = 0.001;

/* In a pass this long, the cost of dirtying clean pages is too small to be worth another pass. */
static const double long_pass_seconds = 1;

/* A sample in progress. */
struct run {
    struct sampler *sampler;
    MPI_File file;
    double deadline;
    int batch_calls;
    struct sample sample;
};

struct call {
    int64_t first_tile;
    int64_t tiles;
    MPI_Offset position;
    unsigned char *buffer;
    int bytes;
    int code;
    MPI_Status status;
};

static bool writes(const struct sampler *sampler)
{
    return sampler->direction == DIRECTION_WRITE;
}

static bool starts_empty(const struct sampler *sampler)
{
    return writes(sampler) && sampler->options->new_file;
}

struct sampler sampler_create(const struct options *options, const struct plan *plan,
                              enum direction direction)
{
    const struct layout *layout = &plan->layout;
    struct sampler sampler = {
        .options = options,
        .plan = plan,
        .direction = direction,
        .filetype = pattern_filetype(layout->pattern, layout_stride(layout)),
        .buffer =
            job_buffer(plan->most_calls_per_batch * plan->tiles_per_call * layout->pattern->data),
        .expectation.tiles_per_call = plan->tiles_per_call,
        .expectation.salts = job_alloc(plan->calls, 1),
    };

    if (!starts_empty(&sampler))
        sampler.expectation.prefilled_size = options->offset + options->size;
    return sampler;
}

void sampler_free(struct sampler *sampler)
{
    MPI_Type_free(&sampler->filetype);
    free(sampler->buffer);
    free(sampler->expectation.salts);
}

/* Whatever ran before, leaves known contents, no dirty page, and all or none of the file cached. */
static void prepare_file(struct sampler *sampler)
{
    if (!sampler->expectation_holds || starts_empty(sampler)) {
        datafile_prefill(sampler->expectation.prefilled_size);
        memset(sampler->expectation.salts, starts_empty(sampler) ? SALT_ZEROS : SALT_PREFILL,
               (size_t)sampler->plan->calls);
        sampler->expectation_holds = true;
    }
    if (sampler->options->cold)
        datafile_evict();
    else
        datafile_load();
}

static int issue(const struct run *run, struct call *call)
{
    bool collective = run->sampler->options->collective;

    if (writes(run->sampler))
        return (collective ? MPI_File_write_at_all : MPI_File_write_at)(
            run->file, call->position, call->buffer, call->bytes, MPI_BYTE, &call->status);
    return (collective ? MPI_File_read_at_all : MPI_File_read_at)(
        run->file, call->position, call->buffer, call->bytes, MPI_BYTE, &call->status);
}

static double start_clock(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime();
}

/* Returns the time of the slowest rank. */
static double stop_clock(double start)
{
    double seconds = MPI_Wtime() - start;

    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

/* Sets up a call of the pass, with a buffer that the call must change, or that changes the file. */
static struct call prepare_call(const struct run *run, int64_t index, int place_in_batch)
{
    const struct sampler *sampler = run->sampler;
    const struct plan *plan = sampler->plan;
    int64_t data = plan->layout.pattern->data, tiles = plan_tiles_of_call(plan, index);
    unsigned char *salt = &sampler->expectation.salts[index];
    struct call call = {
        .first_tile = index * plan->tiles_per_call,
        .tiles = tiles,
        .position = index * plan->tiles_per_call * data,
        .buffer = sampler->buffer + place_in_batch * plan->tiles_per_call * data,
        .bytes = (int)(tiles * data),
    };

    if (!writes(sampler)) {
        memset(call.buffer, 0, (size_t)call.bytes);
        return call;
    }
    *salt = (unsigned char)content_next_salt(*salt);
    layout_fill(&plan->layout, call.buffer, call.first_tile, tiles, *salt);
    return call;
}

static void check_call(struct run *run, const struct call *call)
{
    struct problem *problem = &run->sample.outcome.problem;

    problem_note_transfer(problem, call->code, &call->status, call->bytes);
    if (!writes(run->sampler))
        layout_check_buffer(&run->sampler->plan->layout, call->buffer, call->first_tile,
                            call->tiles, problem);
    run->sample.bytes += (int64_t)call->bytes * job.ranks;
}

/* Returns the number of calls made. */
static int run_batch(struct run *run, int64_t first_call)
{
    const struct plan *plan = run->sampler->plan;
    int count = (int)min64(run->batch_calls, plan->calls - first_call);
    struct call calls[BATCH_MOST_CALLS];

    for (int i = 0; i < count; i++)
        calls[i] = prepare_call(run, first_call + i, i);
    /* A rank goes on after an error, since the others may wait for it in a collective call. */
    double start = start_clock();
    for (int i = 0; i < count; i++)
        calls[i].code = issue(run, &calls[i]);
    double seconds = stop_clock(start);
    for (int i = 0; i < count; i++)
        check_call(run, &calls[i]);
    problem_agree(&run->sample.outcome.problem);

    run->sample.seconds += seconds;
    if (seconds < batch_seconds)
        run->batch_calls = (int)min64(2 * run->batch_calls, plan->most_calls_per_batch);
    return count;
}

static void sync_file(struct run *run)
{
    double start = start_clock();
    int code = MPI_File_sync(run->file);

    run->sample.seconds += stop_clock(start);
    problem_note_mpi(&run->sample.outcome.problem, "MPI_File_sync", code);
    problem_agree(&run->sample.outcome.problem);
}

static bool may_go_on(const struct run *run)
{
    return run->sample.seconds < run->deadline &&
           run->sample.outcome.problem.verdict != VERDICT_FAILED;
}

static void run_pass(struct run *run)
{
    int64_t done = 0, calls = run->sampler->plan->calls;

    run->sample.passes++;
    do
        done += run_batch(run, done);
    while (done < calls && may_go_on(run));
    run->sample.cut_short = done < calls;
    if (writes(run->sampler) && run->sampler->options->sync)
        sync_file(run);
}

/*
 * The first pass of writes dirties clean pages, and can take several times as long as the next.
 * Counting it would favour the setting that fits more passes into the sample.
 */
static void run_dirtying_pass(struct run *run)
{
    run_pass(run);
    if (run->sample.seconds < long_pass_seconds && may_go_on(run))
        run->sample = (struct sample){.outcome = run->sample.outcome};
}

static void run_passes(struct run *run, double min_time)
{
    if (min_time > 0 && writes(run->sampler) && !run->sampler->options->sync)
        run_dirtying_pass(run);
    while (run->sample.passes == 0 || (run->sample.seconds < min_time && may_go_on(run)))
        run_pass(run);
}

static void check_writes(struct sampler *sampler, struct problem *problem)
{
    datafile_flush();
    layout_check_file(&sampler->plan->layout, &sampler->expectation, problem);
    /* The next setting must not be blamed for what this one left. */
    sampler->expectation_holds = problem->verdict == VERDICT_OK;
}

static struct sample take(struct sampler *sampler, const struct setting *setting, double min_time,
                          double deadline)
{
    struct run run = {.sampler = sampler, .deadline = deadline, .batch_calls = 1};
    struct outcome *outcome = &run.sample.outcome;

    prepare_file(sampler);
    run.file =
        setting_open(setting, sampler->direction, layout_displacement(&sampler->plan->layout),
                     sampler->filetype, outcome);
    if (run.file == MPI_FILE_NULL)
        return run.sample;
    run_passes(&run, min_time);
    setting_close(&run.file, outcome);
    if (writes(sampler))
        check_writes(sampler, &outcome->problem);
    return run.sample;
}

struct sample sampler_take(struct sampler *sampler, const struct setting *setting)
{
    const struct options *options = sampler->options;
    /* A second pass would find the file neither cold nor new. */
    double min_time = options->cold || starts_empty(sampler) ? 0 : options->common.min_time;

    return take(sampler, setting, min_time, options->deadline > 0 ? options->deadline : INFINITY);
}

struct outcome sampler_warm_up(struct sampler *sampler, const struct setting *setting)
{
    return take(sampler, setting, 0, warm_up_seconds).outcome;
}
