/*
 * Which data file holds a chunk, and where. Each has its chunks without gaps, and their places are
 * computed, so that no table grows with the array.
 */
#include "store/array/geometry.h"

#include <float.h>

enum { ALIGNMENT = 4096, SEARCH_STEPS = 1 << 25 };

/* ---- A lattice. A tally has, for each residue, the count of chunks whose sum has that residue. */

/* Of the chunks in the first `layers` layers along a further axis, how many have this residue. */
static int64_t count_in_layers(const int64_t *tally, int modulus, int64_t coefficient,
                               int64_t layers, int64_t residue)
{
    int64_t count = 0, rounds = layers / modulus, rest = layers % modulus;

    coefficient %= modulus;
    for (int64_t layer = 0; layer < nct_min(layers, modulus); layer++) {
        count += tally[residue] * (rounds + (layer < rest));
        residue += (residue < coefficient ? modulus : 0) - coefficient;
    }
    return count;
}

static void add_axis(int64_t *to, const int64_t *tally, int modulus, int64_t coefficient,
                     int64_t layers)
{
    for (int residue = 0; residue < modulus; residue++)
        to[residue] = count_in_layers(tally, modulus, coefficient, layers, residue);
}

static void start_tally(int64_t *tally, int modulus)
{
    memset(tally, 0, (size_t)modulus * sizeof *tally);
    tally[0] = 1;
}

/* That of the axes after this one. */
static int64_t *tally_within(const struct nct_array *array, int axis)
{
    return array->tallies + axis * array->data_files;
}

static int64_t coefficient_of(const struct nct_array *array, int axis)
{
    return axis == 0 ? 1 : array->spec.coefficients[axis - 1] % array->data_files;
}

int nct_lattice_init(struct nct_array *array)
{
    int last = array->axes - 2, modulus = array->data_files;

    array->tallies = nct_os.realloc(NULL, (size_t)(last + 1) * modulus * sizeof *array->tallies);
    if (!array->tallies)
        return nct_fail(-ENOMEM, "no memory for a lattice");
    start_tally(tally_within(array, last), modulus);
    for (int axis = last; axis > 0; axis--)
        add_axis(tally_within(array, axis - 1), tally_within(array, axis), modulus,
                 coefficient_of(array, axis), array->grid[axis]);
    return 0;
}

/* The slot counts the data file's chunks that come earlier in row-major order. */
static int64_t place_on_lattice(const struct nct_array *array, const int64_t *chunk, int *data_file)
{
    int modulus = array->data_files;
    int64_t residue = 0, slot = 0;

    for (int axis = array->axes - 2; axis >= 0; axis--) {
        int64_t coefficient = coefficient_of(array, axis);
        residue = (residue + chunk[axis] % modulus * coefficient) % modulus;
        slot +=
            count_in_layers(tally_within(array, axis), modulus, coefficient, chunk[axis], residue);
    }
    *data_file = (int)residue;
    return slot;
}

/* From 0 for the best: the share of data files that a plane misses, and then its unevenness. */
static double flaw_of_plane(const struct nct_extents *grid, int across, int modulus,
                            const int64_t *coefficients, int64_t *steps)
{
    int64_t tally[NCT_MOST_DATA_FILES], next[NCT_MOST_DATA_FILES];
    int64_t chunks = 1, touched = 0, most = 0;

    start_tally(tally, modulus);
    for (int i = 0; i < grid->count; i++) {
        if (i == across || grid->at[i] == 1)
            continue;
        add_axis(next, tally, modulus, coefficients[i], grid->at[i]);
        memcpy(tally, next, (size_t)modulus * sizeof *tally);
        chunks *= grid->at[i];
        *steps += modulus * (nct_min(grid->at[i], modulus) + 8);
    }
    for (int residue = 0; residue < modulus; residue++) {
        touched += tally[residue] > 0;
        most = nct_max(most, tally[residue]);
    }
    *steps += modulus + 64;
    return 1 - (double)touched / (double)nct_min(chunks, modulus) +
           0.01 * ((double)most / (double)nct_divide_up(chunks, modulus) - 1);
}

static double flaw_of_lattice(const struct nct_extents *grid, int modulus,
                              const int64_t *coefficients, int64_t *steps)
{
    double worst = 0, sum = 0;

    for (int across = -1; across < grid->count; across++) { /* -1 is the whole array */
        double flaw = flaw_of_plane(grid, across, modulus, coefficients, steps);
        worst = nct_larger(worst, flaw);
        sum += flaw;
    }
    return worst + 0.01 * sum;
}

/* It starts from row-major order, and draws the same further candidates on every machine. */
void nct_lattice_search(const struct nct_extents *grid, int modulus, int64_t *coefficients)
{
    int64_t candidate[NCT_MOST_DIMENSIONS], steps = 0, later = 1;
    uint64_t random = 0;
    double best = DBL_MAX, candidates = 1;

    for (int i = grid->count - 1; i >= 0; i--) {
        candidate[i] = later % modulus;
        later = candidate[i] * (grid->at[i] % modulus);
        candidates *= modulus;
    }
    for (int64_t tries = 0; best > 0 && steps < SEARCH_STEPS && (double)tries < 8 * candidates;
         tries++) {
        double flaw = flaw_of_lattice(grid, modulus, candidate, &steps);
        if (flaw < best) {
            best = flaw;
            memcpy(coefficients, candidate, (size_t)grid->count * sizeof *candidate);
        }
        for (int i = 0; i < grid->count; i++) {
            random = random * 6364136223846793005 + 1442695040888963407;
            candidate[i] = (int64_t)(random >> 33) % modulus;
        }
    }
}

/* ---- The Hilbert curve, over the axes that have several chunks. ---- */

struct curve {
    int dimensions, direction;
    uint64_t entry;
    int64_t point[NCT_MOST_DIMENSIONS];
    int64_t inside[NCT_MOST_DIMENSIONS]; /* the edges of the current box, cut off at the grid */
};

static int64_t volume(const struct curve *curve)
{
    int64_t product = 1;

    for (int i = 0; i < curve->dimensions; i++)
        product *= curve->inside[i];
    return product;
}

static void turn(struct curve *curve, uint64_t corner)
{
    int n = curve->dimensions, by = (curve->direction + 1) % n;
    uint64_t even = corner ? (corner - 1) & ~(uint64_t)1 : 0, entry = even ^ even >> 1;
    int ones = corner ? __builtin_ctzll(~((corner - 1) | 1)) : 0;

    curve->entry ^= (entry << by | entry >> (n - by)) & (((uint64_t)1 << n) - 1);
    curve->direction = (curve->direction + ones + 1) % n;
}

/* Enters the point's corner of the box, halving one axis at a time. Returns the chunks passed. */
static int64_t descend(struct curve *curve, int level)
{
    const int64_t half = (int64_t)1 << level;
    int64_t passed = 0;
    uint64_t corner = 0;

    for (int bit = curve->dimensions - 1; bit >= 0; bit--) {
        int i = (bit + curve->direction + 1) % curve->dimensions;
        uint64_t upper = (uint64_t)curve->point[i] >> level & 1;
        int64_t lower_edge = nct_min(curve->inside[i], half);
        int64_t edges[] = {lower_edge, curve->inside[i] - lower_edge};

        corner = corner << 1 | ((corner ^ upper ^ curve->entry >> i) & 1);
        curve->inside[i] = edges[!upper];
        passed += corner & 1 ? volume(curve) : 0;
        curve->inside[i] = edges[upper];
    }
    turn(curve, corner);
    return passed;
}

static int64_t rank_on_curve(const struct nct_array *array, const int64_t *chunk)
{
    struct curve curve = {0};
    int64_t widest = 1, rank = 0;

    for (int axis = 1; axis < array->axes - 1; axis++) {
        if (array->grid[axis] == 1)
            continue;
        curve.point[curve.dimensions] = chunk[axis];
        curve.inside[curve.dimensions++] = array->grid[axis];
        widest = nct_max(widest, array->grid[axis]);
    }
    for (int level = widest > 1 ? 63 - __builtin_clzll((uint64_t)widest - 1) : -1; level >= 0;
         level--)
        rank += descend(&curve, level);
    return rank;
}

/* ---- Packed chunks, which together take just the bytes of their slab ---- */

/* The bytes of the region that come before a chunk. */
static int64_t packed_before(const struct nct_array *array, const int64_t *chunk)
{
    const struct nct_array_spec *spec = &array->spec;
    int64_t step = chunk[0] * spec->steps, within = step % array->depth, across = spec->steps;
    int64_t before =
        (step - within) * array->pitch[0] + array->depth * spec->lead + within * array->step_size;

    for (int axis = 1; axis < array->axes - 1; axis++) {
        int64_t start = chunk[axis] * array->extent[axis];

        before += across * start * array->pitch[axis];
        across *= nct_min(array->extent[axis], array->size[axis] - start);
    }
    return before;
}

/*
 * The size of a data file with the chunks that start in the region's first bytes. Each strip has
 * twice its size there, for the chunk that hangs over its end.
 */
static int64_t packed_room(const struct nct_array *array, int data_file, int64_t bytes)
{
    int64_t size = array->spec.strip, count = array->data_files;

    if (size == 0)
        return data_file == 0 ? bytes : 0;
    int64_t strip = bytes / size, turn = strip % count;
    return (strip / count + (data_file < turn)) * 2 * size + (data_file == turn ? bytes % size : 0);
}

/* ---- From slots to bytes ---- */

int64_t nct_array_first_slot(const struct nct_array *array)
{
    return array->spec.is_packed ? array->start
                                 : nct_divide_up(array->start, ALIGNMENT) * ALIGNMENT;
}

static int64_t start_of_slot(const struct nct_array *array, int data_file, int64_t slot,
                             int64_t slot_size)
{
    int64_t first = data_file == 0 ? nct_array_first_slot(array) : array->spec.away, offset;

    if (nct_multiply(slot, slot_size, &offset) && nct_add(offset, first, &offset) &&
        offset <= NCT_MAX_OFFSET - array->chunk_size)
        return offset;
    return nct_fail(-EFBIG, "a chunk would lie past 2^62 bytes in data file %d", data_file);
}

int nct_array_place(const struct nct_array *array, const int64_t chunk[NCT_MOST_AXES],
                    int *data_file, int64_t *offset)
{
    const struct nct_array_spec *spec = &array->spec;
    int64_t slot;

    if (spec->is_packed) {
        int64_t before = packed_before(array, chunk);
        *data_file = spec->strip ? (int)(before / spec->strip % array->data_files) : 0;
        slot = packed_room(array, *data_file, before);
    } else if (spec->order == NCT_LATTICE) {
        slot = place_on_lattice(array, chunk, data_file);
    } else {
        int64_t number = spec->order == NCT_HILBERT
                             ? chunk[0] * array->chunks_per_slab + rank_on_curve(array, chunk)
                             : nct_array_chunk_rank(array, chunk);
        *data_file = (int)(number % array->data_files);
        slot = number / array->data_files;
    }
    *offset = start_of_slot(array, *data_file, slot, spec->is_packed ? 1 : array->chunk_size);
    return nct_error_of(*offset);
}

int64_t nct_array_room(const struct nct_array *array, int data_file, int64_t size)
{
    int64_t slabs =
        nct_divide_up(nct_min(size, array->end) - array->start, nct_array_slab_size(array));
    int count = array->data_files;
    int64_t chunks = slabs * array->chunks_per_slab;

    nct_assert(size >= array->start);
    if (array->spec.is_packed)
        return start_of_slot(array, data_file,
                             packed_room(array, data_file, slabs * nct_array_slab_size(array)), 1);
    return start_of_slot(array, data_file,
                         array->spec.order == NCT_LATTICE
                             ? count_in_layers(tally_within(array, 0), count, 1, slabs, data_file)
                             : chunks / count + (data_file < chunks % count),
                         array->chunk_size);
}

/* Twice an even share leaves room for padding, and for chunks that do not come out even. */
int64_t nct_away_from(int64_t offset, int data_files)
{
    return data_files > 1 ? offset / data_files * 2 / ALIGNMENT * ALIGNMENT : 0;
}

bool nct_array_fits(const struct nct_array *array, int64_t end)
{
    for (int i = 0; i < array->data_files; i++) {
        int64_t room = nct_array_room(array, i, end);

        if (room < 0 || room > (i == 0 ? end : nct_away_from(end, array->data_files)))
            return false;
    }
    return true;
}
