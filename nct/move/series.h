/*
 * What the engine does across the small calls of a file: it notices when they form a series, keeps
 * a mapping for those that lie close together, and has the kernel fetch ahead of those that stride.
 * Both work on the page cache, so nothing here can be stale.
 */
#ifndef NCT_MOVE_SERIES_H
#define NCT_MOVE_SERIES_H

#include "base/backoff.h"
#include "base/thread/guard.h"
#include "nct/plan/plan.h"

enum { NCT_LARGEST_IN_SERIES = 256 << 10 }; /* of a call, and of a step between close ones */

/* The latest calls in one direction. */
struct nct_series {
    int64_t offset, stride; /* where the latest has started, and how far from the one before */
    int64_t repeats;        /* of that stride */
    int64_t first, calls;   /* since the last long step: where those began, and how many followed */
    int64_t judged_page;    /* the huge page for which a mapping was last considered, plus 1 */
    struct nct_backoff mapping;
    int64_t disk_reads; /* of the process, before the latest advice or look */
    int64_t advised;    /* calls to come that the kernel has been told of, or that need no advice */
};

/* A huge page of the file, and the small page after it. */
struct nct_kept_mapping {
    char *bytes; /* NULL if there is none */
    int64_t offset;
    int64_t end[2]; /* by direction: how far it may be used; 0 if not at all */
    bool is_huge, has_stores;
    struct nct_guard *guard; /* outlasts each mapping */
};

struct nct_file;

static inline void nct_series_note(struct nct_series *series, int64_t offset)
{
    int64_t stride = offset - series->offset;

    series->repeats = stride == series->stride ? series->repeats + 1 : 0;
    series->calls = llabs(stride) <= NCT_LARGEST_IN_SERIES ? series->calls + 1 : 0;
    if (series->calls == 0)
        series->first = offset;
    series->offset = offset;
    series->stride = stride;
}

/* ---- kept.c ---- */

/* Moves all of a request that lies in [start, end), or returns false and leaves it to be moved in
 * another way. The series has been told of it. */
bool nct_move_kept(struct nct_file *file, const struct nct_request *request, int64_t start,
                   int64_t end);

/* Needs the descriptor still to be open. */
void nct_kept_release(struct nct_file *file);

/* ---- prefetch.c ---- */

/* Before a read of `size` bytes of which the series has been told. */
void nct_prefetch_series(struct nct_file *file, int64_t size);

#endif
