/*
 * The geometry of chunked_dist: a flat prefix, and then an array that repeats without end, cut into
 * chunks. docs/contributors/container.md specifies it. Nothing here does I/O.
 */
#ifndef NCT_STORE_ARRAY_GEOMETRY_H
#define NCT_STORE_ARRAY_GEOMETRY_H

#include "store/piece.h"
#include "store/placement/placement.h"

enum { NCT_MOST_AXES = NCT_MOST_DIMENSIONS + 2 };

/* What a container stores. While there are no sizes, all of the file is its flat prefix. */
struct nct_array_spec {
    struct nct_extents sizes, shape;
    int64_t item, offset;
    int64_t steps; /* repetitions of the array in one chunk */
    bool by_point; /* each item's steps lie together; else each step's items */
    enum nct_chunk_order order;
    int64_t coefficients[NCT_MOST_DIMENSIONS]; /* of the lattice */
};

/* Axis 0 counts the steps, the array's dimensions follow, and the last counts an item's bytes. */
struct nct_array {
    struct nct_array_spec spec;
    int data_files, axes;
    int64_t size[NCT_MOST_AXES], pitch[NCT_MOST_AXES];  /* the pitch in logical bytes */
    int64_t extent[NCT_MOST_AXES], grid[NCT_MOST_AXES]; /* of a chunk; and the count of chunks */
    int64_t chunk_size, chunks_per_slab;                /* a slab is the chunks of the same steps */
    int64_t *tallies;                                   /* of a lattice */
};

/* These return 0, -NCT_EPLACEMENT or -ENOMEM. Free an array even after an error. */
int nct_array_init(struct nct_array *array, const struct nct_array_spec *spec, int data_files);
void nct_array_free(struct nct_array *array);

static inline bool nct_array_is_known(const struct nct_array *array)
{
    return array->spec.sizes.count > 0;
}

/* The slab that holds a byte, or -1 for the prefix. */
int64_t nct_array_slab(const struct nct_array *array, int64_t offset);

/* Where the slab of a byte past the prefix ends. */
int64_t nct_array_slab_end(const struct nct_array *array, int64_t offset);

/* Fails if the parameters contradict the array. */
int nct_array_check(const struct nct_array *array, const struct nct_array_params *params);

/* ---- record.c ---- */

enum { NCT_LARGEST_ARRAY_RECORD = 8 * (8 + 3 * NCT_MOST_DIMENSIONS) };

/* The first returns the size, and the second 0, -EIO or -ENOTSUP. */
size_t nct_array_encode(const struct nct_array_spec *spec, char bytes[NCT_LARGEST_ARRAY_RECORD]);
int nct_array_decode(struct nct_array_spec *spec, const char *bytes, size_t size);

/* ---- order.c ---- */

/* Where a chunk starts. Returns 0 or -EFBIG. */
int nct_array_place(const struct nct_array *array, const int64_t chunk[NCT_MOST_AXES],
                    int *data_file, int64_t *offset);

/* In data file 0, where the chunks start, after the prefix. */
int64_t nct_array_first_slot(const struct nct_array *array);

/* The size of a data file that has room for the first `size` logical bytes, or -EFBIG. */
int64_t nct_array_room(const struct nct_array *array, int data_file, int64_t size);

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

/* ---- boxes.c and cut.c ---- */

/* Cuts requests into pieces: boxes.c finds the boxes of the array, and cut.c their chunks. */

enum { NCT_PREFIX_CHUNK = 1 << 20 }; /* the prefix is cut too, so that no piece is large */

/* Along one axis, `count` runs of `block` indices, and their distances in memory. */
struct nct_span {
    int64_t start, block, count, step;
    int64_t pitch, run_pitch;
};

struct nct_box {
    uintptr_t address;
    struct nct_span spans[NCT_MOST_AXES];
};

int nct_array_cut_box(const struct nct_array *array, const struct nct_box *box,
                      struct nct_sink sink);

/* Ends at the request's first byte from `limit` on. Returns the bytes before it, or -errno. */
int64_t nct_array_cut(const struct nct_array *array, const struct nct_request *request,
                      int64_t limit, struct nct_sink sink);

/* A range of the file, as if memory were the same range. Returns 0 or -errno. */
int nct_array_cut_range(const struct nct_array *array, int64_t offset, int64_t end,
                        struct nct_sink sink);

#endif
