/*
 * What one rank does in a pass: its views and calls, and the runs of bytes that they must move.
 * A pattern works the runs out by arithmetic, so no MPI datatype has a say in what is expected.
 */
#ifndef BENCH_APP_SCRIPT_H
#define BENCH_APP_SCRIPT_H

#include "benchmarks/common/setting.h"

/* Every run starts and ends at a multiple of this. */
enum { SCRIPT_WORD = 4 };

/* What a pattern is asked for. It may pass the limits only where it cannot be smaller. */
struct demand {
    enum direction direction;
    int64_t size;        /* of the file */
    int64_t most_calls;  /* of each rank */
    int64_t most_pieces; /* likewise; trial_create() lowers the size to keep to it */
};

struct step {
    bool sets_view;
    MPI_Offset offset; /* a view's displacement, or a call's position in elements */
    MPI_Datatype type; /* in the file, or in memory */
    int count;
    int64_t memory, bytes;
};

struct run {
    int64_t memory, offset, length;
};

struct script {
    struct demand demand;
    MPI_Datatype element;
    struct step *steps;
    struct run *runs;
    MPI_Datatype *types;
    int64_t step_count, run_count, type_count;
    int64_t memory;                /* the size of the buffer */
    int64_t calls, bytes, end;     /* of this rank */
    int64_t pieces;                /* its stretches of the file that do not touch */
    int64_t called, called_memory; /* `bytes` and `memory` as of the last call */
};

/* Commits a type, which lives as long as the script. */
MPI_Datatype script_keep(struct script *script, MPI_Datatype type);
void script_view(struct script *script, int64_t displacement, MPI_Datatype filetype);

/* The next bytes of the buffer belong at this offset of the file; or they belong nowhere. */
void script_expect(struct script *script, int64_t offset, int64_t length);
void script_skip(struct script *script, int64_t length);

/* A call whose buffer is all that was expected or skipped since the call before. */
void script_call_typed(struct script *script, int64_t position, int64_t count, MPI_Datatype type);

/* The same, for a buffer that is a plain row of the script's elements. */
void script_call(struct script *script, int64_t position);

void script_free(struct script *script);

#endif
