/*
 * The planner cuts a request into windows. It does no I/O.
 *
 * A method only answers questions: how far may this window reach, and should it grow over this
 * hole? The planner builds the windows from the answers, so no method can make it lose a byte.
 */
#ifndef NCT_PLAN_PLAN_H
#define NCT_PLAN_PLAN_H

#include "base/text.h"
#include "nct/copy/copy.h"
#include "nct/plan/model.h"
#include "nct/plan/striping.h"
#include "nct/shape/cursor.h"

enum nct_window_kind {
    NCT_DIRECT,   /* each piece moves on its own, with no copy; holes are not touched */
    NCT_VECTORED, /* one read into the user's memory, with the holes sent to a scratch area */
    NCT_SIEVED,   /* the whole range passes through the buffer */
    NCT_WINDOW_KINDS
};

/* A range of the file, which holds the next `data` bytes of the request. */
struct nct_window {
    enum nct_window_kind kind;
    int64_t offset, end;
    int64_t data;
    int64_t pieces;
    int64_t limit; /* how far a window that uses the buffer may reach */
    /* Where it starts in the buffer: some processors copy four times slower between addresses that
     * differ by a few bytes in their pages. */
    int skew;
    bool overlaps;    /* some bytes are wanted twice */
    bool keeps_holes; /* it has taken some in only to be mapped, so it must not be sieved */
    bool mapped;      /* a mapping of the file is cheaper than its kind, and is tried first */
    double seconds;   /* as predicted */
};

/* `repeats` times, a hole and then a block, starting at the end of the window. */
struct nct_gap {
    int64_t hole, block, repeats;
};

struct nct_plan;

struct nct_method {
    char name[NCT_NAME_SIZE];
    /* Optional. May move a new window's offset back, and must then set a limit within capacity. */
    void (*open)(const struct nct_plan *plan, struct nct_window *window);
    /* How many of the repeats the window should take in. */
    int64_t (*joins)(const struct nct_plan *plan, const struct nct_window *window,
                     const struct nct_gap *gap);
    /* Optional. May change the kind, or move the end of a read on, up to the limit. */
    void (*close)(const struct nct_plan *plan, struct nct_window *window);
    /* If it refuses one hole of a run it refuses them all, so the run is planned at once. */
    bool steady;
    /* Its windows may go through a mapping of the file instead, where that is cheaper. */
    bool maps;
    /* It follows the model that the file's own requests correct, and may overlap its requests. */
    bool paced;
    nct_aggregate_fn aggregate; /* of a registered method */
    void *arg;
};

/* What is to be moved: `length` bytes, from data byte `position` of the file's layout. */
struct nct_request {
    nct_direction direction;
    const struct nct_layout *file;
    int64_t position, length;
    const struct nct_layout *memory;
    uintptr_t address; /* what the offsets in `memory` count from; may be 0 */
    bool atomic;
    bool is_collective; /* or made of held writes; a hold of ranges lets it pass */
};

/* In the file and in memory. */
static inline bool nct_request_is_contiguous(const struct nct_request *request)
{
    return nct_is_lone_block(&request->file->root) && nct_is_lone_block(&request->memory->root);
}

/* Of a request that is contiguous in memory. */
static inline char *nct_request_bytes(const struct nct_request *request)
{
    return (char *)(request->address + (uintptr_t)request->memory->root.offset);
}

/* Whether a read's blocks of this size bypass the cache, since it has more than a core's share. */
static inline bool nct_request_streams(const struct nct_request *request, int64_t block)
{
    return request->length > NCT_HUGE_PAGE && block >= NCT_LEAST_STREAMED_BLOCK;
}

/* One range of the file, and memory that has no gaps. It points into itself. */
struct nct_plain_request {
    struct nct_request request;
    struct nct_layout in_file, in_memory;
};

static inline int nct_plain_request_init(struct nct_plain_request *plain, nct_direction direction,
                                         int64_t offset, const void *bytes, int64_t size)
{
    int err = nct_layout_block(&plain->in_file, offset, size);

    plain->request = (struct nct_request){.direction = direction,
                                          .file = &plain->in_file,
                                          .length = size,
                                          .memory = &plain->in_memory,
                                          .address = (uintptr_t)bytes};
    if (err != 0)
        return err;
    return nct_layout_block(&plain->in_memory, 0, size);
}

/* Refuses a request that no file could serve. Returns 0 or -EINVAL. */
int nct_request_check(const struct nct_request *request);

/* How many of an ascending request's bytes lie before this offset of the file. */
int64_t nct_request_bytes_before(const struct nct_request *request, int64_t offset);

struct nct_plan {
    const struct nct_request *request;
    const struct nct_method *method;
    const struct nct_model *model;
    const struct nct_striping *striping; /* or NULL; it overrules the model's stripe size */
    int64_t capacity;                    /* of the buffer */
    int64_t memory_block;                /* the mean size of a block in the user's memory */
    int64_t previous_end;                /* of the window before, or -1 */
    double sieved_byte;  /* seconds per byte of file in a sieved window of the best size */
    int64_t widest_hole; /* that may be read or rewritten; with 0, a write is exact */
    int64_t mapped_page; /* the huge page in which the window before ends, if mapped; or -1 */
    bool has_neighbours; /* other processes may be writing the file meanwhile */
    /* These may change between windows. */
    int64_t boundary;    /* windows and long pieces end at its multiples */
    int64_t most_pieces; /* in a direct window */
    bool scatters;       /* one request may fill many blocks of memory */
    bool maps;
    double store_price; /* what stores into a mapping cost, as a multiple of the model's figure */
    struct nct_cursor ahead;
};

void nct_plan_start(struct nct_plan *plan, const struct nct_request *request,
                    const struct nct_method *method, const struct nct_model *model,
                    int64_t capacity);

/* Plans the windows to come by another model. */
void nct_plan_use(struct nct_plan *plan, const struct nct_model *model, int64_t capacity);

/* Goes on from this data byte of the request. */
void nct_plan_seek(struct nct_plan *plan, int64_t position);

/* Returns false when the request is used up. */
bool nct_plan_next(struct nct_plan *plan, struct nct_window *window);

static inline bool nct_window_is_dense(const struct nct_window *window)
{
    return !window->overlaps && window->data == window->end - window->offset;
}

/* Whether a write of the window would read its holes and write them back. */
static inline bool nct_window_rewrites_holes(const struct nct_window *window)
{
    return window->kind == NCT_SIEVED && !nct_window_is_dense(window);
}

/* Seconds that the window is expected to take, if it were of this kind. */
double nct_window_cost(const struct nct_plan *plan, const struct nct_window *window,
                       enum nct_window_kind kind);

#endif
