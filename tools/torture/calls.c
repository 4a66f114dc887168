/* Single reads and writes, in all their forms, and their checks. */
#define _GNU_SOURCE
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/torture/torture.h"

enum { UNTOUCHED = 0xee, MOST_REQUESTS = 4, USUAL_BLOCKS = 256, LARGEST_IN_SERIES = 512 };

static int64_t memory_size(const struct call *call)
{
    return call->length + (call->length / call->block + 1) * call->gap + 1;
}

static unsigned char *memory_at(const struct call *call, int64_t done)
{
    return call->memory + done + done / call->block * call->gap;
}

/* Blocks with gaps between them, and what is left over. */
static MPI_Datatype scattered_type(const struct call *call, const struct view *view)
{
    int64_t blocks = call->length / call->block;
    int lengths[] = {1, (int)(call->length % call->block / view->unit)};
    MPI_Aint offsets[] = {0, blocks * (call->block + call->gap)};
    MPI_Datatype type, types[] = {MPI_DATATYPE_NULL, view->etype};

    MPI_Type_create_hvector((int)blocks, (int)(call->block / view->unit), call->block + call->gap,
                            view->etype, &types[0]);
    MPI_Type_create_struct(2, lengths, offsets, types, &type);
    MPI_Type_free(&types[0]);
    MPI_Type_commit(&type);
    return type;
}

struct call call_prepare(struct actor *actor, bool writes, int64_t position, int64_t length)
{
    const struct view *view = &actor->round->view;
    struct call call = {.writes = writes,
                        .position = position,
                        .length = length,
                        .block = length + 1,
                        .count = (int)(length / view->unit),
                        .type = view->etype,
                        .known_size = actor->known_size};

    if (length > 0 && random_one_in(&actor->random, 3)) {
        int64_t least = call.count / USUAL_BLOCKS;
        call.block = view->unit * (least + random_size(&actor->random, call.count - least));
        call.gap = view->unit * random_size(&actor->random, 16);
        call.type = scattered_type(&call, view);
        call.count = 1;
    }
    call.memory = job_alloc(memory_size(&call), 1);
    if (writes)
        random_fill(&actor->random, call.memory, memory_size(&call));
    else
        memset(call.memory, UNTOUCHED, (size_t)memory_size(&call));
    return call;
}

static void note_wrong(struct actor *actor, const struct call *call, const char *what,
                       int64_t number)
{
    problem_note(&actor->problem, VERDICT_WRONG,
                 "MPI_File_%s of %" PRId64 " bytes at visible byte %" PRId64
                 " on rank %d: %s %" PRId64,
                 call->name, call->length, call->position, job.rank, what, number);
}

/* The next bytes of the call that lie together in both the file and memory, up to `end`. */
static int64_t next_piece(const struct view *view, const struct call *call, int64_t done,
                          int64_t end, int64_t *offset)
{
    int64_t run;

    *offset = view_locate(view, call->position + done, &run);
    return min64(min64(run, end - done), call->block - done % call->block);
}

static void apply_write(struct actor *actor, const struct call *call)
{
    struct round *round = actor->round;

    for (int64_t done = 0, size, offset; done < call->length; done += size) {
        size = next_piece(&round->view, call, done, call->length, &offset);
        memcpy(round->model.bytes + offset, memory_at(call, done), (size_t)size);
        actor->known_size = max64(actor->known_size, offset + size);
    }
}

/* Compares the bytes that were read, and wipes them. */
static void check_bytes(struct actor *actor, const struct call *call, int64_t moved)
{
    const struct round *round = actor->round;

    for (int64_t done = 0, size, offset; done < moved; done += size) {
        size = next_piece(&round->view, call, done, moved, &offset);
        if (memcmp(round->model.bytes + offset, memory_at(call, done), (size_t)size) != 0)
            note_wrong(actor, call, "wrong data in the piece at file offset", offset);
        memset(memory_at(call, done), UNTOUCHED, (size_t)size);
        actor->farthest_read = max64(actor->farthest_read, offset + size);
    }
}

/* While others extend the file, a read may end anywhere from the known size to the final one. */
static void check_read(struct actor *actor, const struct call *call, int64_t moved)
{
    const struct view *view = &actor->round->view;
    int64_t least = min64(call->length, view_bytes_before(view, call->known_size) - call->position);

    if (moved < least)
        note_wrong(actor, call, "the count is only", moved);
    check_bytes(actor, call, moved);
    for (int64_t done = moved; actor->writes && done < call->length; done++)
        *memory_at(call, done) = UNTOUCHED; /* the file may have grown under the call */
    if (call->memory[0] != UNTOUCHED ||
        memcmp(call->memory, call->memory + 1, (size_t)memory_size(call) - 1) != 0)
        note_wrong(actor, call, "the buffer changed outside the bytes read, which number", moved);
}

static void release(struct actor *actor, struct call *call)
{
    if (call->gap > 0)
        MPI_Type_free(&call->type);
    free(call->memory);
    actor->operations++;
}

void call_finish(struct actor *actor, struct call *call, int code, const MPI_Status *status)
{
    int moved = 0;

    if (code == MPI_SUCCESS)
        MPI_Get_count(status, MPI_BYTE, &moved);
    if (code != MPI_SUCCESS)
        problem_note_mpi(&actor->problem, call->name, code);
    else if (moved < 0 || moved > call->length || (call->writes && moved < call->length))
        note_wrong(actor, call, "the count is", moved);
    else if (call->writes)
        apply_write(actor, call);
    else
        check_read(actor, call, moved);
    release(actor, call);
}

static void draw_range(struct actor *actor, int64_t *position, int64_t *length)
{
    const struct view *view = &actor->round->view;
    struct random *random = &actor->random;
    int64_t own = (actor->end - actor->first) / view->unit;
    int64_t blocks = random_one_in(random, 50) ? 16 * USUAL_BLOCKS : USUAL_BLOCKS;
    int64_t most = min64(own, blocks * view->data / view->count / view->unit);
    int64_t units = most == 0 || random_one_in(random, 50) ? 0 : random_size(random, most);

    *position = actor->first + view->unit * random_below(random, own - units + 1);
    *length = view->unit * units;
}

static bool draw_writes(struct actor *actor)
{
    return actor->writes && random_one_in(&actor->random, 2);
}

static struct call draw_call(struct actor *actor, bool writes)
{
    int64_t position, length;

    draw_range(actor, &position, &length);
    return call_prepare(actor, writes, position, length);
}

void actor_write_outside(struct actor *actor, int fd, unsigned char *mapping, int64_t mapped)
{
    struct call call = draw_call(actor, true);

    for (int64_t done = 0, size, offset; done < call.length; done += size) {
        size = next_piece(&actor->round->view, &call, done, call.length, &offset);
        if (offset + size <= mapped)
            memcpy(mapping + offset, memory_at(&call, done), (size_t)size);
        else if (pwrite(fd, memory_at(&call, done), (size_t)size, offset) != size)
            problem_note(&actor->problem, VERDICT_FAILED, "pwrite: %s", strerror(errno));
    }
    apply_write(actor, &call);
    release(actor, &call);
}

static MPI_Offset offset_of(const struct actor *actor, const struct call *call)
{
    return call->position / actor->round->view.unit;
}

/* Makes the call `read` or `write`, with the arguments that lie before and after its buffer. */
#define EITHER(call, read, write, ...)                                       \
    ((call)->writes ? ((call)->name = #write, MPI_File_##write(__VA_ARGS__)) \
                    : ((call)->name = #read, MPI_File_##read(__VA_ARGS__)))
#define BUFFER(call) (call)->memory, (call)->count, (call)->type

static int wait_for(int code, MPI_Request *request, MPI_Status *status)
{
    return code != MPI_SUCCESS ? code : MPI_Wait(request, status);
}

/* Neighbouring ranges, all in flight at once. */
static void call_without_blocking(struct actor *actor)
{
    const int unit = actor->round->view.unit,
              count = (int)random_size(&actor->random, MOST_REQUESTS);
    struct call calls[MOST_REQUESTS];
    MPI_Request requests[MOST_REQUESTS];
    int codes[MOST_REQUESTS];
    int64_t position, left;
    MPI_Status status;

    draw_range(actor, &position, &left);
    for (int i = 0; i < count; i++) {
        int64_t length =
            i + 1 < count ? unit * random_below(&actor->random, left / unit + 1) : left;
        struct call *call = &calls[i];
        *call = call_prepare(actor, draw_writes(actor), position, length);
        codes[i] = EITHER(call, iread_at, iwrite_at, actor->round->file, offset_of(actor, call),
                          BUFFER(call), &requests[i]);
        position += length;
        left -= length;
    }
    for (int i = count; i-- > 0;)
        call_finish(actor, &calls[i], wait_for(codes[i], &requests[i], &status), &status);
}

void actor_call_at(struct actor *actor, bool writes, int64_t position, int64_t length)
{
    struct call call = call_prepare(actor, writes, position, length);
    MPI_Status status;
    int code = EITHER(&call, read_at, write_at, actor->round->file, offset_of(actor, &call),
                      BUFFER(&call), &status);

    call_finish(actor, &call, code, &status);
}

/* Small calls that move on by a constant step, and may overlap. Most go the same direction. */
static void call_in_series(struct actor *actor, bool writes, int64_t position)
{
    struct random *random = &actor->random;
    const int unit = actor->round->view.unit;
    const int64_t length = unit * random_size(random, LARGEST_IN_SERIES / unit);
    const int64_t step =
        random_one_in(random, 2) ? length : unit * random_size(random, 4 * length / unit);
    const int64_t operations = actor->operations + 1; /* a series counts as one */

    for (int64_t left = random_size(random, MOST_CALLS);
         left > 0 && position + length <= actor->end; left--, position += step)
        actor_call_at(actor, random_one_in(random, 16) ? draw_writes(actor) : writes, position,
                      length);
    actor->operations = operations;
}

void actor_call_at_offset(struct actor *actor)
{
    int64_t position, length;

    if (random_one_in(&actor->random, 5)) {
        call_without_blocking(actor);
        return;
    }
    draw_range(actor, &position, &length);
    const bool writes = draw_writes(actor);
    if (random_one_in(&actor->random, 40))
        call_in_series(actor, writes, position);
    else
        actor_call_at(actor, writes, position, length);
}

/* Checks the pointer, and moves it to where the call starts. */
static void seek_to(struct actor *actor, const struct call *call)
{
    MPI_File file = actor->round->file;
    MPI_Offset found = -1, here = actor->pointer / actor->round->view.unit;
    int code = MPI_File_get_position(file, &found);

    if (found != here)
        problem_note(&actor->problem, VERDICT_WRONG, "rank %d's file pointer is %lld, not %lld",
                     job.rank, (long long)found, (long long)here);
    if (code == MPI_SUCCESS)
        code = random_one_in(&actor->random, 2)
                   ? MPI_File_seek(file, offset_of(actor, call), MPI_SEEK_SET)
                   : MPI_File_seek(file, offset_of(actor, call) - here, MPI_SEEK_CUR);
    problem_note_mpi(&actor->problem, "seek", code);
    actor->pointer = call->position + call->length;
}

void actor_call_at_pointer(struct actor *actor)
{
    struct call call = draw_call(actor, draw_writes(actor));
    MPI_File file = actor->round->file;
    MPI_Request request;
    MPI_Status status;

    seek_to(actor, &call);
    int code = random_one_in(&actor->random, 3)
                   ? wait_for(EITHER(&call, iread, iwrite, file, BUFFER(&call), &request), &request,
                              &status)
                   : EITHER(&call, read, write, file, BUFFER(&call), &status);
    call_finish(actor, &call, code, &status);
}

static int call_in_two_halves(MPI_File file, MPI_Offset offset, struct call *call,
                              MPI_Status *status)
{
    int code = EITHER(call, read_at_all_begin, write_at_all_begin, file, offset, BUFFER(call));
    /* Even after a failure, or this rank alone would be refused its next split call. */
    int end_code = EITHER(call, read_at_all_end, write_at_all_end, file, call->memory, status);

    return code != MPI_SUCCESS ? code : end_code;
}

void actor_call_collectively(struct actor *actor, int64_t form, bool writes)
{
    struct call call = draw_call(actor, writes);
    MPI_File file = actor->round->file;
    MPI_Offset offset = offset_of(actor, &call);
    MPI_Request request;
    MPI_Status status;
    int code;

    switch (form % 5) {
    case 0:
        seek_to(actor, &call);
        code = EITHER(&call, read_all, write_all, file, BUFFER(&call), &status);
        break;
    case 1:
        code = wait_for(
            EITHER(&call, iread_at_all, iwrite_at_all, file, offset, BUFFER(&call), &request),
            &request, &status);
        break;
    case 2:
        code = call_in_two_halves(file, offset, &call, &status);
        break;
    default:
        code = EITHER(&call, read_at_all, write_at_all, file, offset, BUFFER(&call), &status);
    }
    call_finish(actor, &call, code, &status);
}
