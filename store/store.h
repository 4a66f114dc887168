/*
 * A store is where the logical bytes of a file live. Code above store/ sees only this interface.
 *
 * Stores stack, and a layer leaves an operation NULL to let the layer below answer:
 *
 *     a plain file                hold, plain
 *     a striped container         top, hold, container
 *     a compressed container      top, log, container
 *     a chunked array             top, hold, array, [log,] container
 *
 * Invariants:
 *  - One thread calls a stack at a time; the caller keeps the others out.
 *  - A write that has returned is visible to every other open, unless nct_hold_size is set. It then
 *    becomes so at a flush, a sync or the close, and until then this open still reads it.
 *  - A byte below the size that nobody has written reads as zero.
 *  - A read moves fewer bytes than it asks for only at the end of the file, and a write never does.
 *
 * Functions return 0 or -errno, unless they say otherwise, with the cause in nct_error_message().
 */
#ifndef NCT_STORE_STORE_H
#define NCT_STORE_STORE_H

#include "store/group.h"
#include "store/piece.h"
#include "store/placement/placement.h"

/* For a data file that this process cannot reach. */
#define NCT_EUNREACHABLE ENXIO

/* What a stack needs from its callers. It has the traits of all its layers. */
enum nct_store_trait {
    NCT_STORE_IS_FLAT = 1,   /* its bytes lie in the anchor, where any program may use them */
    NCT_STORE_APPENDS = 2,   /* it overwrites nothing, and orders its writes by stamps */
    NCT_STORE_HAS_TILES = 4, /* it moves whole tiles best, and scatters even a contiguous range */
    NCT_STORE_HOLDS_RANGES = 8, /* what it holds back can be lent, as a request */
};

/* The first member of each layer's state. */
struct nct_store {
    const struct nct_store_ops *ops;
    struct nct_store *lower; /* or NULL */
    unsigned traits;
    /* The one regular file that stands for the store, which the MPI opens too. It holds the
     * settings of the whole open. */
    struct nct_file *anchor;
};

/* A collective change of size, while nobody writes. */
struct nct_resize {
    const struct nct_group *group;
    int64_t size;
    bool may_shrink; /* else it reserves space, and leaves a larger file as it is */

    /* A layer with tiles sets these for the layers below, whose data files keep no logical order:
     * how long a data file need be, and what zeroes its bytes past the new size. */
    struct nct_store *tiles;
    int64_t (*room)(const struct nct_resize *resize, int data_file);
    int (*clear_tail)(const struct nct_resize *resize, int data_file, int64_t stored_size);
};

/* Where the bytes lie, in the terms of the hints. Whatever does not apply is left at zero. */
struct nct_description {
    struct nct_placement placement; /* but its first server is then -1 */
    int64_t stripe_size;
    int data_files, arrays; /* the placement has the array only if there is one */
    bool holds_writes;      /* it follows nct_hold_size */
    mode_t mode;            /* what it permits, as a plain file's bits */
};

/* The writes that other opens cannot see yet, and what they mean for one more request. */
struct nct_pending {
    bool holds_writes;
    bool would_hold, must_flush_first;
    struct nct_piece *pieces; /* those that are held in tiles */
    int count;
    int64_t end;    /* of those pieces, in the logical file */
    uint64_t stamp; /* the latest that this open knows */
};

/* All that decides the tiles of a new array. */
struct nct_array_choice {
    const struct nct_array_params *params; /* the hints */
    const struct nct_settings *settings;   /* which need not be in force yet */
    int ranks;
    bool alone;                          /* no other group can have the store open */
    const struct nct_array_params *seen; /* what a new view shows, or NULL */
};

/* What a member's new view means for the arrays of a store. */
enum nct_array_wish {
    NCT_WISH_NOTHING,
    NCT_WISH_TO_KEEP, /* it shows the array that is being written */
    NCT_WISH_TO_END,  /* it does not, so other bytes may follow that array */
    NCT_WISH_TO_ADD,
};

/* Returns 0 to go on, or -errno. `total` is negative if it is not known. */
typedef int nct_progress_fn(int64_t done, int64_t total);

/* Where a store sends what it tells people. */
struct nct_output {
    void (*line)(const char *text);
    void (*fault)(void); /* reports nct_error_message(), and the work goes on */
    nct_progress_fn *progress;
    int64_t size; /* of the store, or -errno */
};

enum nct_topic { NCT_TOPIC_LAYOUT, NCT_TOPIC_STORAGE };

struct nct_search_cost {
    int64_t tiles, tiles_read, matches;
};

struct nct_split;

/* Each has a function below, which says what it does. A stack needs the first four. */
struct nct_store_ops {
    int64_t (*transfer)(struct nct_store *store, const struct nct_request *request);
    int64_t (*size)(struct nct_store *store, int64_t wanted);
    int (*resize)(struct nct_store *store, const struct nct_resize *resize);
    int (*close)(struct nct_store *store, int err);
    unsigned traits;

    /* The highest layer that has one of these is called, and passes the call on if it must. */
    int (*flush)(struct nct_store *store);
    int (*sync)(struct nct_store *store);
    void (*leave)(struct nct_store *store, const struct nct_group *group);
    const struct nct_file *(*least_safe_file)(struct nct_store *store);
    int (*reach)(struct nct_store *store, int data_file);
    void (*follow)(struct nct_store *store, uint64_t stamp);
    int (*lend_held)(struct nct_store *store, const struct nct_request **request);
    void (*settle_held)(struct nct_store *store, bool is_stored);
    int (*move_shares)(struct nct_store *store, struct nct_split *split);
    int (*locate)(struct nct_store *store, int64_t offset, int64_t end,
                  const struct nct_output *output);
    int (*compact)(struct nct_store *store, bool forced, nct_progress_fn *progress);
    const struct nct_tile_ops *tiles;

    /* Every layer that has one of these is called, the lowest first. */
    void (*configure)(struct nct_store *store);
    int (*join)(struct nct_store *store, const struct nct_group *group, bool may_lock);
    void (*pending)(struct nct_store *store, const struct nct_request *request,
                    struct nct_pending *pending);
    void (*describe)(struct nct_store *store, struct nct_description *description);
    void (*count)(struct nct_store *store, nct_direction direction, struct nct_stats *sum);
    int (*show)(struct nct_store *store, enum nct_topic topic, const struct nct_output *output);
    int (*verify)(struct nct_store *store, const struct nct_output *output);
};

/* The further operations of a layer with NCT_STORE_HAS_TILES. */
struct nct_tile_ops {
    enum nct_array_wish (*wish)(struct nct_store *store, const struct nct_array_choice *choice);
    /* Grants that wish if it can. No member may have written since its last flush. */
    int (*choose)(struct nct_store *store, const struct nct_array_choice *choice);
    /* Learns of tiles that others have chosen, and fails if they contradict the hints. It keeps
     * those for the arrays of a header that it may yet see. */
    int (*check)(struct nct_store *store, const struct nct_array_choice *choice);
    /* Of the largest, in bytes, or 0 while there is no array. */
    int64_t (*tile_size)(const struct nct_store *store);
    /* A tile, or a part of the flat prefix. */
    int64_t (*largest_piece)(const struct nct_store *store);
    /* Numbers the slab of a byte: the tiles that a program is likely to fill together. */
    int64_t (*slab)(const struct nct_store *store, int64_t offset);
    /* Makes pieces of a request, up to its first byte from `limit` on. Returns their bytes. */
    int64_t (*cut)(struct nct_store *store, const struct nct_request *request, int64_t limit,
                   struct nct_sink sink);
    /* As a mover. It leaves the size alone, for the next function to raise. */
    int (*move)(void *store, nct_direction direction, struct nct_piece *pieces, int count);
    int (*extend)(struct nct_store *store, int64_t end);
    /* Must see the pieces of a write whose bytes go to other members, and not to `move`. */
    void (*give_away)(struct nct_store *store, const struct nct_piece *pieces, int count);
    /* Tells what a slice such as ":,:,7" touches. */
    int (*locate_slice)(struct nct_store *store, const char *slice,
                        const struct nct_output *output);
    /* Prints the items that meet a condition such as "> 300". */
    int (*find)(struct nct_store *store, const char *condition, const struct nct_output *output,
                struct nct_search_cost *cost);
    /* Reads the tiles whose values are not known, so that they are. It fails as a compaction. */
    int (*summarize)(struct nct_store *store, bool forced, nct_progress_fn *progress);
};

/* The start of a new layer's state. */
static inline struct nct_store nct_store_over(struct nct_store *lower,
                                              const struct nct_store_ops *ops)
{
    return (struct nct_store){ops, lower, lower->traits | ops->traits, lower->anchor};
}

static inline bool nct_store_has(const struct nct_store *store, enum nct_store_trait trait)
{
    return (store->traits & trait) != 0;
}

/* ---- Opening and closing; store/stack/stack.h makes the stacks ---- */

/* Tells the store the descriptor of its anchor, which stays the caller's. */
int nct_store_attach(struct nct_store *store, int fd);

/* Puts settings in force: the first function all, the second a change to those of the anchor. */
void nct_store_configure(struct nct_store *store, const struct nct_settings *settings);
void nct_store_reconfigure(struct nct_store *store);

/* Each member of a group that shares an open calls the first before its first write. The second is
 * collective, comes before the close, and leaves its errors for the close to meet again. */
int nct_store_join(struct nct_store *store, const struct nct_group *group, bool may_lock);
void nct_store_leave(struct nct_store *store, const struct nct_group *group);

/* Stores what is held, and frees the stack even after an error. The store may be NULL. */
int nct_store_close(struct nct_store *store);

/* The same after a failure, whose cause it keeps. */
void nct_store_discard(struct nct_store *store);

/* ---- Reading and writing ---- */

/* Returns the bytes moved, or -errno. An atomic request is atomic against those of other opens. */
static inline int64_t nct_store_transfer(struct nct_store *store, const struct nct_request *request)
{
    return store->ops->transfer(store, request);
}

/* The same for one range, and for memory that has no gaps. */
int64_t nct_store_move_range(struct nct_store *store, nct_direction direction, int64_t offset,
                             const void *bytes, int64_t size);

/* The size, or -errno. Once it is known to reach `wanted`, a store may answer from memory. */
int64_t nct_store_size(struct nct_store *store, int64_t wanted);

int nct_store_resize(struct nct_store *store, const struct nct_resize *resize);

/* The first makes this open's writes visible to the others, and theirs to it. The second makes them
 * durable too. */
int nct_store_flush(struct nct_store *store);
int nct_store_sync(struct nct_store *store);

/* For a layer with tiles: moves a share for each of some data files, and zeroes what they lack. */
int nct_store_move_shares(struct nct_store *store, struct nct_split *split);

/* ---- What ranks need in order to work together ---- */

/* Of the files that this process can open, the one whose locks are least reliable, or NULL. */
const struct nct_file *nct_store_least_safe_file(struct nct_store *store);

/* Fails unless this process can open a data file. */
int nct_store_reach(struct nct_store *store, int data_file);

struct nct_pending nct_store_pending(struct nct_store *store, const struct nct_request *request);

/*
 * For a caller that stores the held writes itself: as the request that the first gives, or as the
 * pending pieces, with the file extended. The second must follow the first even after an error.
 */
int nct_store_lend_held(struct nct_store *store, const struct nct_request **request);
void nct_store_settle_held(struct nct_store *store, bool is_stored);

/* This open's next write comes after that stamp. */
void nct_store_follow(struct nct_store *store, uint64_t stamp);

/* The layer whose ops have tiles, or NULL. */
struct nct_store *nct_store_tiles(struct nct_store *store);

/* As nct_store_transfer, through a mover. It leaves the hold and the size to the caller. */
int64_t nct_store_move_tiles(struct nct_store *store, const struct nct_request *request,
                             struct nct_mover mover);

/* ---- Telling people ---- */

void nct_store_describe(struct nct_store *store, struct nct_description *description);
struct nct_stats nct_store_count(struct nct_store *store, nct_direction direction);

int nct_store_show(struct nct_store *store, enum nct_topic topic, const struct nct_output *output);

/* Tells which data files or servers hold a range. */
int nct_store_locate(struct nct_store *store, int64_t offset, int64_t end,
                     const struct nct_output *output);

/* Reads all that is stored, reports each fault, and fails if there was any. */
int nct_store_verify(struct nct_store *store, const struct nct_output *output);

/* Frees dead space, and never changes the content. It fails with -EBUSY while a job writes, and
 * with -ENOLCK if it cannot tell, unless it is `forced`. */
int nct_store_compact(struct nct_store *store, bool forced, nct_progress_fn *progress);

/* Sends one line to an output. */
void nct_print(const struct nct_output *output, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
