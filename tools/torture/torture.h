/*
 * nct-torture: random MPI-IO, checked against a model of the file in memory.
 *
 * A run is a series of rounds, each with a new file and its own seed. A round is a series of
 * phases, with a sync, a barrier and a sync between them. In a phase every byte has at most one
 * owner, so the outcome is certain however the calls race; each rank records its own writes, and
 * the models are merged at the end. The program is standard MPI, and shares no logic with NCT.
 *
 * A rank that has found a fault still makes all collective calls, up to the end of the phase.
 */
#ifndef TORTURE_H
#define TORTURE_H

#include <pthread.h>

#include "benchmarks/common/info.h"
#include "tools/torture/random.h"

enum { MOST_THREADS = 16, MOST_BLOCKS = 48, MOST_CALLS = 200 };

struct options {
    char **directories;
    int directory_count;
    const char *container; /* the directories for data files, or NULL for plain files */
    int64_t seed, rounds, operations;
    double seconds, timeout;
    int64_t size;
    int threads;
    MPI_Info hints; /* these overrule the random ones */
};

/* ---- model.c ---- */

struct model {
    unsigned char *bytes;  /* zeros past the size */
    unsigned char *before; /* as at the start of the phase */
    int64_t capacity, size;
};

void model_create(struct model *model, int64_t capacity);
void model_free(struct model *model);
void model_resize(struct model *model, int64_t size);

/* Makes a new file, and gives it and the model `size` random bytes. */
void model_create_file(struct model *model, const char *path, int64_t size, struct random random,
                       struct problem *problem);

/* Collective. Takes in what the other ranks have written since the last merge. */
void model_merge(struct model *model);

void model_compare(const struct model *model, const unsigned char *found, int64_t size,
                   struct problem *problem);

/* Compares the file, as plain system calls read it. Afterwards it may drop it from the cache. */
void model_check_file(const struct model *model, const char *path, bool evicts,
                      struct problem *problem);

/* ---- view.c ---- */

/* All in bytes, and multiples of the unit. */
struct view {
    int64_t displacement, extent;
    int64_t offsets[MOST_BLOCKS], lengths[MOST_BLOCKS];
    int count;
    int64_t data; /* in one tile */
    int64_t room; /* the visible bytes that are this rank's */
    int unit;
    MPI_Datatype etype;
};

/* Deals a file out in interleaved blocks, and returns one owner's. All draw the same numbers. */
struct view view_deal(struct random *script, int64_t capacity, int owner, int owners);
MPI_Datatype view_filetype(const struct view *view, struct random *random);

/* Where a visible byte lies in the file. `run` gets the bytes from it to the end of its block. */
int64_t view_locate(const struct view *view, int64_t position, int64_t *run);
int64_t view_bytes_before(const struct view *view, int64_t offset);

/* ---- round.c ---- */

struct round {
    const struct options *options;
    int64_t seed;
    char *path;
    struct random script; /* the same on all ranks */
    struct model model;
    struct view view, outsider_view;
    bool has_outsiders; /* who write beside NCT and take no locks, so no hint may sieve writes */
    MPI_Comm comm;      /* the ranks that share this rank's open */
    bool opened_by_all;
    MPI_File file;
    int phase;
    const char *kind;                  /* of the phase */
    int64_t operations, farthest_read; /* of this rank */
    struct problem problem;
};

/* Collective. Afterwards all ranks know the problem, if there is one. */
void round_run(struct round *round);
void round_check(struct round *round, const char *call, int code);

/* Collective. Whether all ranks are on one node, and the file is local to it. */
bool round_is_local(const struct round *round);

/* Collective. Each rank gets its own blocks, or all get the same. */
void round_set_view(struct round *round, bool common);

/* All collective. The last takes in all ranks' writes, and checks that no read went past them. */
void round_resize(struct round *round);
void round_sync(struct round *round);
void round_merge(struct round *round);

/* ---- container.c ---- */

/* Collective. As model_create_file, with a random layout. */
void container_create(struct round *round, int64_t size, struct random random);

/* Compares the container, as an open of its own reads it. */
void container_check(struct round *round);

/* ---- hints.c ---- */

void hints_set_number(MPI_Info info, const char *key, int64_t number);

/* Whether the fixed hints leave writes exact. */
bool hints_keep_holes(MPI_Info hints);

/* For MPI_Info_free. */
MPI_Info hints_draw(struct round *round, bool for_open);

/* ---- calls.c ---- */

/* One thread's part in a phase. */
struct actor {
    struct round *round;
    struct random random;
    int64_t first, end; /* the visible bytes that it owns */
    int64_t known_size; /* the file is at least this long */
    int64_t pointer;    /* the individual one, in visible bytes; only the main thread uses it */
    int64_t operations, farthest_read;
    bool writes; /* if not, nobody does */
    struct problem problem;
};

/* A read or write, with its buffer. */
struct call {
    const char *name;
    bool writes;
    int64_t position, length;
    int64_t block, gap; /* the buffer's, in bytes */
    unsigned char *memory;
    int count;
    MPI_Datatype type;
    int64_t known_size; /* at its start */
};

struct call call_prepare(struct actor *actor, bool writes, int64_t position, int64_t length);

/* Checks a read, or applies a write to the model. Frees the buffer. */
void call_finish(struct actor *actor, struct call *call, int code, const MPI_Status *status);

void actor_call_at(struct actor *actor, bool writes, int64_t position, int64_t length);

/* Each makes random calls within the actor's own bytes. */
void actor_call_at_offset(struct actor *actor);
void actor_call_at_pointer(struct actor *actor);
void actor_call_collectively(struct actor *actor, int64_t form, bool writes);

/* The same without MPI-IO: into the mapping as far as that reaches, and else by pwrite. */
void actor_write_outside(struct actor *actor, int fd, unsigned char *mapping, int64_t mapped);

/* ---- outsider.c ---- */

/* A thread that writes between the ranks' blocks, as another program or another job would. */
struct outsider {
    struct round round; /* with its own view and file */
    struct actor actor;
    int fd;
    unsigned char *mapping;
    int64_t mapped;
    pthread_t thread;
    bool runs;
};

bool outsider_is_local(const char *path);
void outsider_start(struct outsider *outsider, struct round *round);
void outsider_finish(struct outsider *outsider);

/* ---- phases.c ---- */

/* The actor owns one of `count` parts of the view. All ranks must make as many. */
struct actor actor_make(struct round *round, int index, int count, bool writes);
void actor_dismiss(struct round *round, const struct actor *actor);

/* These, and all that follow, are collective. */
void phase_of_owners(struct round *round);
void phase_at_shared_pointer(struct round *round);
void phase_in_atomic_mode(struct round *round);

/* ---- series.c ---- */

void phase_of_series(struct round *round);

/* ---- changes.c ---- */

/* Only where the round is local. */
void phase_amid_changes(struct round *round);

#endif
