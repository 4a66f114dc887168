/*
 * The geometry of one array of chunked_dist: how it is cut into chunks, and where they lie.
 * docs/contributors/container.md specifies it. Nothing here does I/O.
 */
#ifndef NCT_STORE_ARRAY_GEOMETRY_H
#define NCT_STORE_ARRAY_GEOMETRY_H

#include "store/piece.h"
#include "store/placement/placement.h"

enum { NCT_MOST_AXES = NCT_MOST_DIMENSIONS + 2 };

#define NCT_ENDLESS (NCT_MAX_OFFSET + 1)

/* What a container stores of an array. */
struct nct_array_spec {
    struct nct_extents sizes, shape;
    int64_t item, offset;
    int64_t steps;  /* repetitions of the array in one chunk */
    bool by_point;  /* each item's steps lie together; else each step's items */
    bool is_guess;  /* no view has shown where it ends */
    bool is_packed; /* its chunks have no padding; else each has a slot of the same size */
    enum nct_item_type type;
    enum nct_chunk_order order;
    int64_t coefficients[NCT_MOST_DIMENSIONS]; /* of the lattice */
    int64_t repeats;                           /* its count of steps, or 0 if they have no end */
    int64_t strip; /* how much of the packed chunks a data file takes in turn, or 0 for all */
    int64_t away;  /* where its chunks start in the data files but the first */
    /* For a field: the size of a record, its bytes before this field, and the records of a slab. */
    int64_t record, lead, depth;
    int64_t birth; /* the serial number of the first map that had it */
    char name[NCT_ARRAY_NAME_SIZE];
};

/* Axis 0 counts the steps, the array's dimensions follow, and the last counts an item's bytes. */
struct nct_array {
    struct nct_array_spec spec;
    int data_files, axes;
    int64_t size[NCT_MOST_AXES], pitch[NCT_MOST_AXES];  /* the pitch in logical bytes */
    int64_t extent[NCT_MOST_AXES], grid[NCT_MOST_AXES]; /* of a chunk; and the count of chunks */
    int64_t step_size, chunk_size, chunks_per_slab;     /* a slab is the chunks of the same steps */
    int64_t start, end; /* of its region, which the fields of a record share */
    int64_t depth;      /* the steps of the region's slabs, which may be several of a field's */
    int64_t *tallies;   /* of a lattice */
    int64_t first_number, numbers_per_slab; /* see map.h; the second is 0 if it has none */
};

/* Returns 0, -NCT_EPLACEMENT or -ENOMEM. Free an array even after an error. */
int nct_array_init(struct nct_array *array, const struct nct_array_spec *spec, int data_files);
void nct_array_free(struct nct_array *array);

/* In logical bytes. */
static inline int64_t nct_array_slab_size(const struct nct_array *array)
{
    return array->pitch[0] * array->depth;
}

/* Where the region's slab starts that holds a byte. */
static inline int64_t nct_array_slab_start(const struct nct_array *array, int64_t offset)
{
    return offset - (offset - array->start) % nct_array_slab_size(array);
}

/* The count of its steps that start below a size. */
int64_t nct_array_steps_below(const struct nct_array *array, int64_t size);

/* Whether its bytes lie just where they would without it. */
bool nct_array_lies_flat(const struct nct_array *array);

/* Fails if the parameters contradict the array. */
int nct_array_check(const struct nct_array *array, const struct nct_array_params *params);

/* ---- order.c ---- */

/* Where a chunk starts. Returns 0 or -EFBIG. */
int nct_array_place(const struct nct_array *array, const int64_t chunk[NCT_MOST_AXES],
                    int *data_file, int64_t *offset);

/* Where the chunks start in data file 0. */
int64_t nct_array_first_slot(const struct nct_array *array);

/* The size of a data file that has room for the region's bytes below `size`, or -EFBIG. */
int64_t nct_array_room(const struct nct_array *array, int data_file, int64_t size);

/* Where a region that starts at this offset may start in the data files but the first. */
int64_t nct_away_from(int64_t offset, int data_files);

/* Whether the region leaves room for what follows it, if it ends there. */
bool nct_array_fits(const struct nct_array *array, int64_t end);

/* Makes the tallies of a lattice. */
int nct_lattice_init(struct nct_array *array);

/* Finds coefficients with which each plane of the grid spreads over many data files. */
void nct_lattice_search(const struct nct_extents *grid, int data_files, int64_t *coefficients);

/* ---- design.c ---- */

struct nct_array_setting {
    int data_files;
    int64_t best_chunk_size; /* as long to move as to reach */
    double hold_size;        /* of all ranks together */
};

/* Chooses all that the parameters leave open; they must have sizes. Returns as nct_array_init. */
int nct_array_design(struct nct_array_spec *spec, const struct nct_array_params *params,
                     const struct nct_array_setting *setting);

/* The same for the `count` fields of a record, which must leave no gaps. */
int nct_record_design(struct nct_array_spec *specs, const struct nct_array_params *fields,
                      int count, const struct nct_array_setting *setting);

/* Finds the coefficients of an array's lattice. */
void nct_array_spread(struct nct_array_spec *spec, int data_files);

/* ---- cut.c ---- */

/* Along one axis, `count` runs of `block` indices, and their distances in memory. */
struct nct_span {
    int64_t start, block, count, step;
    int64_t pitch, run_pitch;
};

struct nct_box {
    uintptr_t address;
    struct nct_span spans[NCT_MOST_AXES];
};

/* Takes pieces. `note` may be NULL, or else sees those of arrays first, and may number them. */
struct nct_chunk_sink {
    struct nct_sink pieces;
    void (*note)(void *context, const struct nct_array *array, const int64_t *chunk,
                 struct nct_piece *piece);
    void *context;
};

int nct_array_cut_box(const struct nct_array *array, const struct nct_box *box,
                      const struct nct_chunk_sink *sink);

/*
 * The box of a chunk's steps below `steps`, for memory that has its items in row-major order.
 * Returns their count.
 */
int64_t nct_array_chunk_box(const struct nct_array *array, const int64_t chunk[NCT_MOST_AXES],
                            int64_t steps, struct nct_box *box);

/* The coordinates of a chunk from its place in row-major order, and back. */
void nct_array_chunk_at(const struct nct_array *array, int64_t rank, int64_t chunk[NCT_MOST_AXES]);
int64_t nct_array_chunk_rank(const struct nct_array *array, const int64_t chunk[NCT_MOST_AXES]);

#endif
