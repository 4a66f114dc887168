/* Collects the steps and runs that a pattern describes. */
#include "benchmarks/app/script.h"

#include <stdlib.h>

/* A table doubles whenever its count reaches a power of two. */
static void *with_room(void *table, int64_t count, int64_t size)
{
    return count & (count - 1) ? table : job_grow(table, max64(2 * count, 1), size);
}

static void add_step(struct script *script, struct step step)
{
    script->steps = with_room(script->steps, script->step_count, sizeof step);
    script->steps[script->step_count++] = step;
}

MPI_Datatype script_keep(struct script *script, MPI_Datatype type)
{
    MPI_Type_commit(&type);
    script->types = with_room(script->types, script->type_count, sizeof(MPI_Datatype));
    script->types[script->type_count++] = type;
    return type;
}

void script_view(struct script *script, int64_t displacement, MPI_Datatype filetype)
{
    add_step(script, (struct step){.sets_view = true, .offset = displacement, .type = filetype});
}

void script_expect(struct script *script, int64_t offset, int64_t length)
{
    script->pieces += script->run_count == 0 || offset != script->end;
    script->runs = with_room(script->runs, script->run_count, sizeof *script->runs);
    script->runs[script->run_count++] = (struct run){script->memory, offset, length};
    script->memory += length;
    script->bytes += length;
    script->end = max64(script->end, offset + length);
}

void script_skip(struct script *script, int64_t length)
{
    script->memory += length;
}

void script_call_typed(struct script *script, int64_t position, int64_t count, MPI_Datatype type)
{
    add_step(script, (struct step){.offset = position,
                                   .type = type,
                                   .count = (int)count,
                                   .memory = script->called_memory,
                                   .bytes = script->bytes - script->called});
    script->calls++;
    script->called = script->bytes;
    script->called_memory = script->memory;
}

void script_call(struct script *script, int64_t position)
{
    int size;

    MPI_Type_size(script->element, &size);
    script_call_typed(script, position, (script->bytes - script->called) / size, script->element);
}

void script_free(struct script *script)
{
    for (int64_t i = 0; i < script->type_count; i++)
        MPI_Type_free(&script->types[i]);
    free(script->types);
    free(script->steps);
    free(script->runs);
}
