/* Plays a script through MPI-IO, between the preparation of the file and its check. */
#define _GNU_SOURCE
#include "benchmarks/app/trial.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "benchmarks/common/content.h"
#include "benchmarks/common/datafile.h"

/* Some MPIs make a request of every piece, which takes minutes over a network. */
static struct script describe(const struct app_pattern *pattern, struct demand demand)
{
    struct script script = {.demand = demand, .element = MPI_BYTE};
    int64_t pieces;

    pattern->describe(&script);
    MPI_Allreduce(&script.pieces, &pieces, 1, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
    if (pieces <= demand.most_pieces || demand.size == 0)
        return script;
    script_free(&script);
    demand.size = min64(demand.size * demand.most_pieces / pieces, demand.size * 15 / 16);
    return describe(pattern, demand);
}

struct trial trial_create(const struct app_pattern *pattern, struct demand demand, bool cold)
{
    struct script script = describe(pattern, demand);
    struct coverage coverage = oracle_cover(&script);
    return (struct trial){
        pattern, script, coverage, job_buffer(script.memory), max64(demand.size, coverage.end),
        cold};
}

void trial_free(struct trial *trial)
{
    script_free(&trial->script);
    free(trial->coverage.bits);
    free(trial->buffer);
}

static bool is_write(const struct trial *trial)
{
    return trial->script.demand.direction == DIRECTION_WRITE;
}

static int transfer(const struct trial *trial, MPI_File file, const struct step *step,
                    MPI_Status *status)
{
    unsigned char *buffer = trial->buffer + step->memory;
    bool collective = trial->pattern->collective;

    if (is_write(trial))
        return (collective ? MPI_File_write_at_all : MPI_File_write_at)(
            file, step->offset, buffer, step->count, step->type, status);
    return (collective ? MPI_File_read_at_all : MPI_File_read_at)(file, step->offset, buffer,
                                                                  step->count, step->type, status);
}

/* A rank goes on after an error, or the others would wait for it in their next call. */
static void play(const struct trial *trial, MPI_File file, struct problem *problem)
{
    const struct script *script = &trial->script;
    MPI_Status status;

    /* Sieving cannot read the holes past the end of a file, so it need not keep them zero. */
    if (is_write(trial) && !trial->coverage.fills)
        problem_note_mpi(problem, "MPI_File_set_size",
                         MPI_File_set_size(file, trial->coverage.end));
    for (int64_t i = 0; i < script->step_count; i++) {
        const struct step *step = &script->steps[i];

        if (step->sets_view)
            problem_note_mpi(problem, "MPI_File_set_view",
                             MPI_File_set_view(file, step->offset, script->element, step->type,
                                               "native", MPI_INFO_NULL));
        else
            problem_note_transfer(problem, transfer(trial, file, step, &status), &status,
                                  step->bytes);
    }
}

static double timed(const struct trial *trial, const struct setting *setting,
                    struct problem *problem)
{
    int mode = is_write(trial) ? MPI_MODE_CREATE | MPI_MODE_RDWR : MPI_MODE_RDONLY;
    MPI_File file;
    double start = job_start_clock();

    problem_note_mpi(problem, "MPI_File_open",
                     MPI_File_open(MPI_COMM_WORLD, datafile_path(), mode, setting->hints, &file));
    problem_agree(problem);
    if (problem->verdict != VERDICT_FAILED) {
        play(trial, file, problem);
        problem_note_mpi(problem, "MPI_File_close", MPI_File_close(&file));
    }
    return job_stop_clock(start);
}

static void remove_file(void)
{
    struct problem problem = {0};

    datafile_mark_changed();
    if (job.rank == 0 && unlink(datafile_path()) != 0 && errno != ENOENT)
        problem_note(&problem, VERDICT_FAILED, "cannot remove '%s': %s", datafile_path(),
                     strerror(errno));
    job_require(&problem);
}

/* Each pass has other bytes than the last, so what an earlier one left in a buffer shows. */
static double write_pass(const struct trial *trial, const struct setting *setting,
                         struct problem *problem)
{
    static int salt;

    salt = content_next_salt(salt);
    oracle_fill(&trial->script, trial->buffer, salt);
    remove_file();
    job_touch_free_memory(trial->coverage.end);
    double seconds = timed(trial, setting, problem);
    if (job.rank == 0)
        oracle_check_file(&trial->coverage, salt, problem);
    return seconds;
}

static double read_pass(const struct trial *trial, const struct setting *setting,
                        struct problem *problem)
{
    datafile_prefill(trial->read_size);
    (trial->cold ? datafile_evict : datafile_load)();
    memset(trial->buffer, 0, (size_t)trial->script.memory);
    double seconds = timed(trial, setting, problem);
    oracle_check_buffer(&trial->script, trial->buffer, problem);
    return seconds;
}

double trial_pass(const struct trial *trial, const struct setting *setting, struct problem *problem)
{
    double seconds = (is_write(trial) ? write_pass : read_pass)(trial, setting, problem);

    problem_agree(problem);
    return seconds;
}

struct outcome trial_probe(const struct setting *setting)
{
    struct outcome outcome = {0};
    MPI_File file = setting_open_path(setting, datafile_path(), MPI_MODE_RDWR, &outcome);

    if (file != MPI_FILE_NULL)
        setting_close(&file, &outcome);
    return outcome;
}
