/*
 * Series of small calls on a local file that others write, extend and cut meanwhile, with no sync.
 *
 * The ranks are each other's outsiders: between its calls, each changes the file by system calls
 * too. Changes take turns, and are logged in shared memory; reads race with them. A read that no
 * change has overlapped must give exactly what the file has. Any other may give each byte, and the
 * count, of any moment of the call.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/torture/torture.h"

enum {
    LARGEST_FILE = 3 << 20, /* more than a huge page */
    CALLS = 1500,           /* of a rank */
    LARGEST_CALL = 1024,
    NEAR = 3 * 4096,
    UNTOUCHED = 0xee,
};

/* With no length, it sets the size to `offset`. */
struct change {
    int64_t offset, length;
};

/* The counts differ while a change is under way. */
struct log {
    _Atomic int64_t claimed, started, finished;
    struct change changes[];
};

struct party {
    struct round *round;
    struct random random;
    char path[PATH_MAX + 16];
    struct model model;
    int64_t applied; /* the changes that the model has */
    MPI_Win window;
    struct log *log;
    MPI_File file;
    int fd;
};

/* Never 0. */
static unsigned char byte_of(int64_t number, int64_t offset)
{
    return (unsigned char)(1 + (number * 37 + offset) % 251);
}

static void fill(unsigned char *bytes, int64_t number, struct change change)
{
    for (int64_t i = 0; i < change.length; i++)
        bytes[i] = byte_of(number, change.offset + i);
}

static int64_t size_after(struct change change, int64_t size)
{
    return change.length ? max64(size, change.offset + change.length) : change.offset;
}

static void catch_up(struct party *party)
{
    struct model *model = &party->model;

    for (int64_t finished = party->log->finished; party->applied < finished; party->applied++) {
        const struct change change = party->log->changes[party->applied];
        int64_t size = size_after(change, model->size);

        fill(model->bytes + change.offset, party->applied, change);
        memset(model->bytes + size, 0, (size_t)max64(model->size - size, 0));
        model->size = size;
    }
}

static void make_change(struct party *party, struct change change, bool through_mpi)
{
    struct log *log = party->log;
    unsigned char *bytes = job_alloc(change.length + 1, 1);
    const int64_t number = log->claimed++;
    MPI_Status status;

    fill(bytes, number, change);
    while (log->finished < number)
        sched_yield();
    log->changes[number] = change;
    log->started++;
    if (through_mpi) {
        int code = MPI_File_write_at(party->file, change.offset, bytes, (int)change.length,
                                     MPI_BYTE, &status);
        problem_note_transfer(&party->round->problem, code, &status, change.length);
    } else if (change.length
                   ? pwrite(party->fd, bytes, (size_t)change.length, change.offset) != change.length
                   : ftruncate(party->fd, change.offset) != 0) {
        problem_note(&party->round->problem, VERDICT_FAILED, "cannot change %s: %s", party->path,
                     strerror(errno));
    }
    log->finished++;
    free(bytes);
}

/* Most changes fall into the pages of the next few calls. A file that was cut soon grows again. */
static void change_outside(struct party *party, int64_t near)
{
    struct random *random = &party->random;
    const int64_t capacity = party->model.capacity, size = party->model.size;
    int64_t offset = min64(near + random_size(random, NEAR) - 1, capacity - 1);
    struct change change = {offset, random_size(random, min64(NEAR, capacity - offset))};

    if (size < near && random_one_in(random, 2))
        change = (struct change){capacity, 0};
    else if (size < near)
        change = (struct change){size, min64(near + 16 * NEAR, capacity) - size};
    else if (random_one_in(random, 3))
        change.length = 0;
    make_change(party, change, false);
}

/*
 * Whether the byte had that value between the model's moment and the end of change `last`. During a
 * cut, pread itself may give zeros past the new end: Linux looks at the size before it copies.
 */
static bool was_ever(const struct party *party, int64_t last, int64_t offset, unsigned char value)
{
    int64_t size = party->model.size;

    if (offset < size && value == party->model.bytes[offset])
        return true;
    for (int64_t number = party->applied; number < last; number++) {
        const struct change change = party->log->changes[number];
        bool is_written = offset >= change.offset && offset < change.offset + change.length;
        bool is_new_hole = offset >= size && offset < change.offset;
        bool is_cut = change.length == 0 && offset >= change.offset && offset < size;

        if (is_written ? value == byte_of(number, offset) : value == 0 && (is_new_hole || is_cut))
            return true;
        size = size_after(change, size);
    }
    return false;
}

static bool is_possible_count(const struct party *party, int64_t last, struct change range,
                              int64_t count)
{
    int64_t size = party->model.size, least = size, most = size;

    for (int64_t number = party->applied; number < last; number++) {
        size = size_after(party->log->changes[number], size);
        least = min64(least, size);
        most = max64(most, size);
    }
    return count >= min64(range.length, max64(least - range.offset, 0)) &&
           count <= min64(range.length, max64(most - range.offset, 0));
}

static void read_and_check(struct party *party, struct change range)
{
    unsigned char bytes[LARGEST_CALL];
    const char *wrong = NULL;
    MPI_Status status;
    int count = 0;

    memset(bytes, UNTOUCHED, sizeof bytes);
    catch_up(party);
    int code =
        MPI_File_read_at(party->file, range.offset, bytes, (int)range.length, MPI_BYTE, &status);
    const int64_t last = party->log->started;

    round_check(party->round, "read_at", code);
    if (code != MPI_SUCCESS)
        return;
    MPI_Get_count(&status, MPI_BYTE, &count);
    if (!is_possible_count(party, last, range, count))
        wrong = "a count";
    for (int i = 0; i < count && !wrong; i++)
        wrong = was_ever(party, last, range.offset + i, bytes[i]) ? NULL : "bytes";
    if (wrong)
        problem_note(&party->round->problem, VERDICT_WRONG,
                     "rank %d read %d of %" PRId64 " bytes at %" PRId64
                     " of %s, with %s that the file did not have",
                     job.rank, count, range.length, range.offset, party->path, wrong);
}

/* All ranks follow the same series, so that each one's changes fall into the others' way. */
static void call_in_series(struct party *party)
{
    struct random *script = &party->round->script;
    const int64_t room = party->model.capacity - LARGEST_CALL;
    const int64_t stride = LARGEST_CALL / 2 + random_below(script, LARGEST_CALL / 2);
    const int64_t write_odds = random_size(script, 8), change_odds = 8 + random_size(script, 200);
    /* Writes are mapped only once they have come a long way in a file that goes on. */
    const int64_t calm = random_below(script, CALLS / 2);
    int64_t offset = random_below(script, room);

    for (int i = 0; i < CALLS; i++, offset = (offset + stride) % room) {
        const struct change range = {offset, random_size(&party->random, LARGEST_CALL)};

        catch_up(party);
        if (random_one_in(&party->random, change_odds) && i >= calm)
            change_outside(party, offset);
        if (random_one_in(&party->random, write_odds))
            make_change(party, range, true);
        else
            read_and_check(party, range);
    }
    party->round->operations++;
}

/* Collective. */
static void share_log(struct party *party)
{
    MPI_Aint size =
        (MPI_Aint)(sizeof(struct log) + sizeof(struct change) * 2 * CALLS * (size_t)job.ranks);
    int unit;

    MPI_Win_allocate_shared(job.rank == 0 ? size : 0, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &party->log,
                            &party->window);
    MPI_Win_shared_query(party->window, 0, &size, &unit, &party->log);
    if (job.rank == 0)
        party->log->claimed = party->log->started = party->log->finished = 0;
}

/* Held writes would rightly be seen later. */
static void open_twice(struct party *party)
{
    struct round *round = party->round;
    MPI_Info info;

    MPI_Info_dup(round->options->hints, &info);
    MPI_Info_set(info, "nct_ds_method", "adaptive");
    MPI_Info_set(info, "nct_hold_size", "0");
    round_check(round, party->path,
                MPI_File_open(MPI_COMM_SELF, party->path, MPI_MODE_RDWR, info, &party->file));
    MPI_Info_free(&info);
    party->fd = open(party->path, O_WRONLY | O_CLOEXEC);
    if (party->fd < 0)
        problem_note(&round->problem, VERDICT_FAILED, "cannot open %s beside NCT: %s", party->path,
                     strerror(errno));
}

/* It has a file of its own, since those of most rounds are too small for a mapping. */
void phase_amid_changes(struct round *round)
{
    struct party party = {.round = round,
                          .random = random_fork(&round->script, job.rank),
                          .file = MPI_FILE_NULL,
                          .fd = -1};
    struct random contents = random_fork(&round->script, 0);
    struct model *model = &party.model;

    snprintf(party.path, sizeof party.path, "%s.changing", round->path);
    model_create(model, max64(min64(round->options->size, LARGEST_FILE), NEAR));
    model->size = model->capacity;
    if (job.rank == 0)
        model_create_file(model, party.path, model->size, contents, &round->problem);
    else
        random_fill(&contents, model->bytes, model->size);
    share_log(&party);
    problem_agree(&round->problem);
    open_twice(&party);
    problem_agree(&round->problem);
    if (round->problem.verdict == VERDICT_OK)
        call_in_series(&party);
    if (party.file != MPI_FILE_NULL)
        round_check(round, "close", MPI_File_close(&party.file));
    if (party.fd >= 0)
        close(party.fd);
    problem_agree(&round->problem);

    catch_up(&party);
    if (job.rank == 0 && round->problem.verdict == VERDICT_OK)
        model_check_file(model, party.path, false, &round->problem);
    if (job.rank == 0 && round->problem.verdict == VERDICT_OK)
        unlink(party.path);
    MPI_Win_free(&party.window);
    model_free(model);
}
