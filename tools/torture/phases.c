/* The kinds of phase: who calls what at the same time. */
#include <stdlib.h>
#include <string.h>

#include "tools/torture/torture.h"

enum { MOST_COLLECTIVE_CALLS = 8, MOST_RECORDS = 8 };

struct actor actor_make(struct round *round, int index, int count, bool writes)
{
    int64_t units = round->view.room / round->view.unit;

    return (struct actor){.round = round,
                          .random = random_fork(&round->script, job.rank * MOST_THREADS + index),
                          .first = units * index / count * round->view.unit,
                          .end = units * (index + 1) / count * round->view.unit,
                          .writes = writes,
                          .known_size = round->model.size};
}

void actor_dismiss(struct round *round, const struct actor *actor)
{
    round->operations += actor->operations;
    round->farthest_read = max64(round->farthest_read, actor->farthest_read);
    round->model.size = max64(round->model.size, actor->known_size);
    problem_note(&round->problem, actor->problem.verdict, "%s", actor->problem.text);
}

static void *act_alone(void *argument)
{
    struct actor *actor = argument;

    for (int64_t calls = random_below(&actor->random, MOST_CALLS); calls > 0; calls--)
        actor_call_at_offset(actor);
    return NULL;
}

/* Ranks reach each collective call at different times, with others' calls going on beside it. */
static void act_as_main_thread(struct actor *actor)
{
    struct random *script = &actor->round->script;
    int64_t stretches = random_size(script, MOST_COLLECTIVE_CALLS);

    for (int64_t i = 0; i < stretches; i++) {
        for (int64_t calls = random_below(&actor->random, MOST_CALLS / stretches); calls > 0;
             calls--)
            (random_one_in(&actor->random, 3) ? actor_call_at_pointer
                                              : actor_call_at_offset)(actor);
        int64_t form = random_below(script, INT32_MAX);
        actor_call_collectively(actor, form, !random_one_in(script, 3) && actor->writes);
    }
}

/* Nobody writes until all have looked. */
static void start_at_end_of_file(struct actor *actor)
{
    struct round *round = actor->round;
    int64_t visible = view_bytes_before(&round->view, round->model.size);
    MPI_Offset size = -1, end = -1, expected = (visible + round->view.unit - 1) / round->view.unit;

    round_check(round, "get_size", MPI_File_get_size(round->file, &size));
    round_check(round, "seek", MPI_File_seek(round->file, 0, MPI_SEEK_END));
    round_check(round, "get_position", MPI_File_get_position(round->file, &end));
    if (size != round->model.size || end != expected)
        problem_note(&round->problem, VERDICT_WRONG,
                     "rank %d sees a size of %lld and an end of %lld, not %lld and %lld", job.rank,
                     (long long)size, (long long)end, (long long)round->model.size,
                     (long long)expected);
    actor->pointer = end * round->view.unit;
    MPI_Barrier(MPI_COMM_WORLD);
}

void phase_of_owners(struct round *round)
{
    const int count = (int)random_size(&round->script, round->options->threads);
    const bool writes = !random_one_in(&round->script, 5);
    struct actor actors[MOST_THREADS];
    pthread_t threads[MOST_THREADS];
    struct outsider outsider;
    int started = 1;

    round_set_view(round, !writes && random_one_in(&round->script, 2));
    actors[0] = actor_make(round, 0, count, writes);
    for (int i = 1; i < count; i++)
        actors[i] = actor_make(round, i, count, writes);
    start_at_end_of_file(&actors[0]);
    if (writes && round->has_outsiders)
        outsider_start(&outsider, round);
    while (started < count &&
           pthread_create(&threads[started], NULL, act_alone, &actors[started]) == 0)
        started++;
    if (started < count)
        problem_note(&round->problem, VERDICT_FAILED, "cannot start a thread");
    act_as_main_thread(&actors[0]);
    for (int i = 1; i < started; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < count; i++)
        actor_dismiss(round, &actors[i]);
    if (writes && round->has_outsiders) {
        outsider_finish(&outsider);
        actor_dismiss(round, &outsider.actor);
    }
}

/* Refusing is the safe answer of a file system whose locks cannot be relied on. */
static bool is_refused(int code)
{
    int error_class, refused;

    MPI_Error_class(code, &error_class);
    refused = error_class == MPI_ERR_UNSUPPORTED_OPERATION;
    MPI_Allreduce(MPI_IN_PLACE, &refused, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    return refused;
}

/* Returns the bytes that the ranks have moved together. */
static int64_t call_in_order(struct actor *actor, bool writes, int64_t position, int64_t most)
{
    struct round *round = actor->round;
    struct random lengths = random_fork(&round->script, 0);
    int64_t start = 0, length = 0, total = 0;
    MPI_Status status;

    for (int rank = 0; rank < job.ranks; rank++) {
        int64_t bytes = round->view.unit * (random_size(&lengths, most + 1) - 1);
        start = rank == job.rank ? total : start;
        length = rank == job.rank ? bytes : length;
        total += bytes;
    }
    struct call call = call_prepare(actor, writes, position + start, length);
    call.name = writes ? "write_ordered" : "read_ordered";
    int code =
        writes ? MPI_File_write_ordered(round->file, call.memory, call.count, call.type, &status)
               : MPI_File_read_ordered(round->file, call.memory, call.count, call.type, &status);
    call_finish(actor, &call, code, &status);
    return total;
}

/* All records are alike, so their order does not matter; one that is lost leaves a gap at the end.
 */
static void append_records(struct actor *actor, int64_t position, int64_t most)
{
    struct round *round = actor->round;
    int64_t length = round->view.unit * random_size(&round->script, most);
    int64_t records = random_size(&round->script, MOST_RECORDS);
    const struct random record = random_fork(&round->script, 0);
    MPI_Status status;

    for (int64_t i = 0; i < records; i++) {
        actor->random = record;
        struct call call =
            call_prepare(actor, true, position + (i * job.ranks + job.rank) * length, length);
        call.name = "write_shared";
        int code = MPI_File_write_shared(round->file, call.memory, call.count, call.type, &status);
        call_finish(actor, &call, code, &status);
    }
}

void phase_at_shared_pointer(struct round *round)
{
    MPI_Offset ignored;
    MPI_Status status;

    round_set_view(round, true);
    struct actor actor = actor_make(round, 0, 1, true);
    const struct view *view = &round->view;
    int64_t units = view->room / view->unit, start = random_below(&round->script, units / 2 + 1);
    int64_t most = min64(units / 2 / job.ranks / (MOST_RECORDS + 2), view->data / view->unit + 8);

    if (most == 0 || is_refused(MPI_File_get_position_shared(round->file, &ignored)))
        return;
    bool counts_alone =
        !is_refused(MPI_File_read_shared(round->file, &ignored, 1, view->etype, &status));
    round_check(round, "seek_shared", MPI_File_seek_shared(round->file, start, MPI_SEEK_SET));
    int64_t position = start * view->unit;
    position += call_in_order(&actor, false, position, most);
    position += call_in_order(&actor, true, position, most);
    MPI_Barrier(MPI_COMM_WORLD);
    if (counts_alone)
        append_records(&actor, position, most);
    actor_dismiss(round, &actor);
}

static void check_whole(struct round *round, const unsigned char *bytes, int64_t length)
{
    if (memcmp(bytes, bytes + 1, (size_t)length - 1) != 0)
        problem_note(&round->problem, VERDICT_WRONG, "rank %d read a torn write in atomic mode",
                     job.rank);
}

/* All ranks write the same bytes, each with its own value, and must never read a mixture. */
static void fight_over(struct round *round, MPI_Offset offset, int count)
{
    int64_t length = (int64_t)count * round->view.unit;
    unsigned char *bytes = job_alloc(length, 1);
    MPI_Datatype etype = round->view.etype;
    MPI_Status status;

    for (int i = 0; i < MOST_RECORDS; i++, round->operations += 2) {
        memset(bytes, 1 + (job.rank * MOST_RECORDS + i) % 255, (size_t)length);
        round_check(round, "write_at",
                    MPI_File_write_at(round->file, offset, bytes, count, etype, &status));
        round_check(round, "read_at",
                    MPI_File_read_at(round->file, offset, bytes, count, etype, &status));
        check_whole(round, bytes, length);
    }
    free(bytes);
}

void phase_in_atomic_mode(struct round *round)
{
    round_set_view(round, true);
    struct actor actor = actor_make(round, 0, 1, true);
    const struct view *view = &round->view;
    int64_t units = view->room / view->unit;
    int64_t count = random_size(&round->script, min64(units, 4 * view->data / view->unit));
    int64_t offset = random_below(&round->script, units - count + 1);
    int code = MPI_File_set_atomicity(round->file, true);
    MPI_Status status;

    if (is_refused(code))
        return;
    round_check(round, "set_atomicity", code);
    fight_over(round, offset, (int)count);
    MPI_Barrier(MPI_COMM_WORLD);
    if (job.rank == 0) { /* has the last word */
        struct call call = call_prepare(&actor, true, offset * view->unit, count * view->unit);
        call.name = "write_at";
        code = MPI_File_write_at(round->file, offset, call.memory, call.count, call.type, &status);
        call_finish(&actor, &call, code, &status);
    }
    round_check(round, "set_atomicity", MPI_File_set_atomicity(round->file, false));
    actor_dismiss(round, &actor);
}
