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
    int64_t tiles_per_call;
    int batch_calls;
    double last_batch_seconds;
    int64_t reach; /* the most tiles that a pass has covered */
    int passes;    /* counted or not */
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
                              enum direction direction, bool thorough)
{
    const struct layout *layout = &plan->layout;
    struct sampler sampler = {
        .options = options,
        .plan = plan,
        .direction = direction,
        .filetype = pattern_filetype(layout->pattern, layout_stride(layout)),
        .buffer =
            job_buffer(plan->most_calls_per_batch * plan->tiles_per_call * layout->pattern->data),
    };

    if (!starts_empty(&sampler))
        sampler.expectation.prefilled_size = options->file_size;
    sampler.defers_holes = !thorough && writes(&sampler) && !starts_empty(&sampler);
    return sampler;
}

struct problem sampler_finish(struct sampler *sampler)
{
    struct problem problem = {0};

    if (sampler->defers_holes && sampler->expectation_holds) {
        layout_check_file(&sampler->plan->layout, &sampler->expectation, &problem);
        if (problem.verdict == VERDICT_OK)
            layout_restore(&sampler->plan->layout, &sampler->expectation);
    }
    MPI_Type_free(&sampler->filetype);
    free(sampler->buffer);
    free(sampler->expectation.stretches);
    return problem;
}

/* Repeated passes find their pages dirty anyway, so these may stay so between samples. */
static bool stays_dirty(const struct sampler *sampler)
{
    const struct options *options = sampler->options;

    return options->lean && writes(sampler) && !options->new_file && !options->cold &&
           !options->sync && !options->open_to_close;
}

/* Whatever ran before, leaves known contents, and all pages of the file in the same state. */
static void prepare_file(struct sampler *sampler)
{
    if (!sampler->expectation_holds || starts_empty(sampler)) {
        bool fresh = datafile_prefill(sampler->expectation.prefilled_size);

        if (stays_dirty(sampler) && (fresh || sampler->options->common.directions[DIRECTION_READ]))
            datafile_dirty();
        else if (writes(sampler) && !stays_dirty(sampler))
            datafile_flush();
        sampler->expectation.count = 0;
        sampler->expectation_holds = true;
    }
    if (sampler->options->cold)
        datafile_evict();
    else
        datafile_load();
    if (sampler->options->cold || starts_empty(sampler))
        job_touch_free_memory(sampler->options->file_size);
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

static void fill_with_next_salts(const struct sampler *sampler, const struct call *call)
{
    const struct layout *layout = &sampler->plan->layout;

    for (int64_t done = 0; done < call->tiles;) {
        int64_t tile = call->first_tile + done;
        struct stretch stretch = expectation_at(&sampler->expectation, tile);
        int64_t count = min64(stretch.end - tile, call->tiles - done);

        layout_fill(layout, call->buffer + done * layout->pattern->data, tile, count,
                    content_next_salt(stretch.salt));
        done += count;
    }
}

/* Sets up a call of the pass, with a buffer that the call must change, or that changes the file. */
static struct call prepare_call(const struct run *run, int64_t first_tile, int place_in_batch)
{
    const struct sampler *sampler = run->sampler;
    const struct layout *layout = &sampler->plan->layout;
    int64_t data = layout->pattern->data;
    int64_t tiles = min64(run->tiles_per_call, layout->tiles - first_tile);
    struct call call = {
        .first_tile = first_tile,
        .tiles = tiles,
        .position = first_tile * data,
        .buffer = sampler->buffer + place_in_batch * run->tiles_per_call * data,
        .bytes = (int)(tiles * data),
    };

    if (writes(sampler))
        fill_with_next_salts(sampler, &call);
    else
        memset(call.buffer, 0, (size_t)call.bytes);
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

/* Returns the number of tiles moved. */
static int64_t run_batch(struct run *run, int64_t first_tile)
{
    const struct plan *plan = run->sampler->plan;
    struct call calls[BATCH_MOST_CALLS];
    int64_t tile = first_tile;
    int count = 0;

    for (; count < run->batch_calls && tile < plan->layout.tiles; count++) {
        calls[count] = prepare_call(run, tile, count);
        tile += calls[count].tiles;
    }
    /* A rank goes on after an error, since the others may wait for it in a collective call. */
    double start = job_start_clock();
    for (int i = 0; i < count; i++)
        calls[i].code = issue(run, &calls[i]);
    double seconds = job_stop_clock(start);
    for (int i = 0; i < count; i++)
        check_call(run, &calls[i]);
    problem_agree(&run->sample.outcome.problem);

    run->sample.seconds += seconds;
    run->last_batch_seconds = seconds;
    if (seconds < batch_seconds)
        run->batch_calls = (int)min64(2 * run->batch_calls, plan->most_calls_per_batch);
    return tile - first_tile;
}

static void sync_file(struct run *run)
{
    double start = job_start_clock();
    int code = MPI_File_sync(run->file);

    run->sample.seconds += job_stop_clock(start);
    problem_note_mpi(&run->sample.outcome.problem, "MPI_File_sync", code);
    problem_agree(&run->sample.outcome.problem);
}

static bool may_go_on(const struct run *run)
{
    /* Fitted calls are nearly as long as the deadline, so stop at the end that is nearest to it. */
    double margin = run->sampler->options->fit_calls ? run->last_batch_seconds / 2 : 0;

    return run->sample.seconds + margin < run->deadline &&
           run->sample.outcome.problem.verdict != VERDICT_FAILED;
}

static void end_pass(struct run *run, int64_t tiles)
{
    run->reach = max64(run->reach, tiles);
    if (writes(run->sampler))
        expectation_advance(&run->sampler->expectation, tiles);
}

static void run_pass(struct run *run)
{
    int64_t done = 0, tiles = run->sampler->plan->layout.tiles;

    run->sample.passes++;
    run->passes++;
    do
        done += run_batch(run, done);
    while (done < tiles && may_go_on(run));
    end_pass(run, done);
    run->sample.cut_short = done < tiles;
    if (writes(run->sampler) && run->sampler->options->sync)
        sync_file(run);
}

/*
 * The first pass of writes dirties clean pages, and can take several times as long as the next.
 * Counting it would favour the setting that fits more passes into the sample.
 */
static void run_dirtying_pass(struct run *run, double min_time)
{
    double long_pass = stays_dirty(run->sampler) ? min_time / 2 : long_pass_seconds;

    run_pass(run);
    if (run->sample.seconds < long_pass && may_go_on(run))
        run->sample = (struct sample){.outcome = run->sample.outcome};
}

static void run_passes(struct run *run, double min_time)
{
    if (min_time > 0 && writes(run->sampler) && !run->sampler->options->sync)
        run_dirtying_pass(run, min_time);
    while (run->sample.passes == 0 || (run->sample.seconds < min_time && may_go_on(run)))
        run_pass(run);
    /* Once the salts have come round, a byte that was never written would look right. */
    if (writes(run->sampler) && run->passes % SALT_LAST == 0 && !run->sample.cut_short)
        run_pass(run);
}

/* Probes move on through the file, so that in a cold one each meets new pages. */
static int64_t run_ramp(struct run *run)
{
    const struct plan *plan = run->sampler->plan;
    struct ramp ramp = ramp_start(plan, run->deadline);
    int64_t done = 0, moved;

    do {
        run->tiles_per_call = ramp.next;
        run->batch_calls = 1;
        moved = run_batch(run, done);
        done += moved;
    } while (ramp_step(&ramp, moved, run->last_batch_seconds) && done < plan->layout.tiles &&
             run->sample.outcome.problem.verdict != VERDICT_FAILED);
    end_pass(run, done);
    return ramp.fitted;
}

static void check_writes(const struct run *run, struct problem *problem)
{
    struct sampler *sampler = run->sampler;

    if (!stays_dirty(sampler))
        datafile_flush();
    if (sampler->defers_holes)
        layout_check_tiles(&sampler->plan->layout, &sampler->expectation, run->reach, problem);
    else
        layout_check_file(&sampler->plan->layout, &sampler->expectation, problem);
    /* The next setting must not be blamed for what this one left. */
    sampler->expectation_holds = problem->verdict == VERDICT_OK;
}

static bool begin(struct run *run, const struct setting *setting)
{
    struct sampler *sampler = run->sampler;

    prepare_file(sampler);
    run->batch_calls = 1;
    run->file =
        setting_open(setting, sampler->direction, layout_displacement(&sampler->plan->layout),
                     sampler->filetype, &run->sample.outcome);
    return run->file != MPI_FILE_NULL;
}

static void end(struct run *run)
{
    struct outcome *outcome = &run->sample.outcome;

    setting_close(&run->file, outcome);
    if (run->sampler->options->open_to_close) {
        MPI_Allreduce(MPI_IN_PLACE, &outcome->seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
        run->sample.seconds += outcome->seconds;
    }
    if (writes(run->sampler))
        check_writes(run, &run->sample.outcome.problem);
}

struct sample sampler_take(struct sampler *sampler, const struct setting *setting,
                           int64_t tiles_per_call)
{
    const struct options *options = sampler->options;
    struct run run = {
        .sampler = sampler,
        .deadline = options->deadline > 0 ? options->deadline : INFINITY,
        .tiles_per_call = tiles_per_call,
    };

    if (begin(&run, setting)) {
        /* A second pass would find the file neither cold, new nor clean. */
        bool once = options->cold || starts_empty(sampler) || options->open_to_close;
        run_passes(&run, once ? 0 : options->common.min_time);
        end(&run);
    }
    return run.sample;
}

struct outcome sampler_warm_up(struct sampler *sampler, const struct setting *setting,
                               int64_t *tiles_per_call)
{
    const struct options *options = sampler->options;
    struct run run = {
        .sampler = sampler,
        .deadline = options->fit_calls ? options->deadline : warm_up_seconds,
        .tiles_per_call = sampler->plan->tiles_per_call,
    };

    *tiles_per_call = run.tiles_per_call;
    if (begin(&run, setting)) {
        if (options->fit_calls)
            *tiles_per_call = run_ramp(&run);
        else
            run_passes(&run, 0);
        end(&run);
    }
    return run.sample.outcome;
}
