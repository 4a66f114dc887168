/* Each pattern, as a function that describes a rank's calls. docs/benchmark.md lists them. */
#include "benchmarks/app/patterns.h"

#include <math.h>
#include <stdlib.h>

#include "benchmarks/app/box.h"
#include "benchmarks/common/content.h"

enum { FLOAT = sizeof(float), DOUBLE = sizeof(double), IOR_HARD_PIECE = 47008 };

/* How many calls fit, if each adds this much to the file. */
static int64_t calls_of(const struct script *script, int64_t bytes)
{
    return max64(min64(script->demand.size / bytes, script->demand.most_calls), 1);
}

/* Variables of one decomposition follow each other in the file, each with a view and a call. */
static void add_variables(struct script *script, const struct box *box)
{
    MPI_Datatype type = box_type(box, script);
    int64_t bytes = box_array_bytes(box);

    for (int64_t i = 0; i < calls_of(script, bytes); i++) {
        script_view(script, i * bytes, type);
        box_expect(box, script, i * bytes);
        script_call(script, 0);
    }
}

static void split_3d(struct script *script)
{
    enum { EDGE = 96 };
    int64_t bytes = min64(script->demand.size, EDGE * EDGE * EDGE * DOUBLE);
    struct box box = box_cube(bytes, DOUBLE, 1);

    box = box_whole(box.sizes[Z], box.sizes[Y], max64(box.sizes[X], job.ranks), DOUBLE);
    script->element = MPI_DOUBLE;
    box_split(&box, X, job.ranks, job.rank);
    add_variables(script, &box);
}

/* A checkpoint has mass fractions, velocity, pressure and temperature, in a call each. */
static void s3d(struct script *script)
{
    static const int components[] = {11, 3, 1, 1};
    enum { COMPONENTS = 16 };
    int parts[AXES] = {0};

    MPI_Dims_create(job.ranks, AXES, parts);
    struct box box = box_cube(script->demand.size / COMPONENTS, DOUBLE, parts[Z]);
    for (int axis = X, rest = job.rank; axis >= Z; rest /= parts[axis--])
        box_split(&box, axis, parts[axis], rest % parts[axis]);
    script->element = MPI_DOUBLE;
    MPI_Datatype type = box_type(&box, script);
    for (int i = 0, done = 0; i < LENGTH(components); i++) {
        script_view(script, done * box_array_bytes(&box), type);
        for (int end = done + components[i]; done < end; done++)
            box_expect(&box, script, done * box_array_bytes(&box));
        script_call(script, 0);
    }
}

/* From slab to slab, a rank's cell moves one column up and one row down. */
static struct box diagonal_cell(struct box box, struct grid grid, int slab)
{
    box_split(&box, Z, grid.columns, slab);
    box_split(&box, Y, grid.rows, (grid.row + grid.rows - slab % grid.rows) % grid.rows);
    box_split(&box, X, grid.columns, (grid.column + slab) % grid.columns);
    return box;
}

static MPI_Datatype diagonal_type(struct script *script, struct box whole, struct grid grid)
{
    MPI_Datatype type, *cells = job_alloc(grid.columns, sizeof(MPI_Datatype));
    MPI_Aint *zeros = job_alloc(grid.columns, sizeof *zeros);
    int *ones = job_alloc(grid.columns, sizeof *ones);

    for (int slab = 0; slab < grid.columns; slab++) {
        struct box cell = diagonal_cell(whole, grid, slab);

        cells[slab] = box_type(&cell, script);
        ones[slab] = 1;
    }
    MPI_Type_create_struct(grid.columns, ones, zeros, cells, &type);
    free(cells);
    free(zeros);
    free(ones);
    return script_keep(script, type);
}

/*
 * BT itself needs a square count of ranks. Any other count makes an oblong grid, with as many
 * slabs as it has columns; each rank still has one cell in each slab.
 */
static void bt_io(struct script *script)
{
    enum { DUMPS = 5, POINT = 5 * DOUBLE };
    struct grid grid = grid_of_ranks();
    struct box whole = box_cube(script->demand.size / DUMPS, POINT, grid.columns);

    script->element = MPI_DOUBLE;
    script_view(script, 0, diagonal_type(script, whole, grid));
    for (int dump = 0; dump < DUMPS; dump++) {
        int64_t position = script->bytes / DOUBLE;

        for (int slab = 0; slab < grid.columns; slab++) {
            struct box cell = diagonal_cell(whole, grid, slab);

            box_expect(&cell, script, dump * box_array_bytes(&whole));
        }
        script_call(script, position);
    }
}

static void tile_io(struct script *script)
{
    enum { PIXEL = 32, OVERLAP = 16 };
    struct grid grid = grid_of_ranks();
    int64_t edge = max64((int64_t)sqrt((double)script->demand.size / PIXEL), grid.columns);
    struct box box = box_whole(1, edge, edge, PIXEL);

    box_split(&box, Y, grid.rows, grid.row);
    box_split(&box, X, grid.columns, grid.column);
    if (script->demand.direction == DIRECTION_READ) {
        box_widen(&box, Y, OVERLAP);
        box_widen(&box, X, OVERLAP);
    }
    add_variables(script, &box);
}

/* A block lies in memory with its guard cells, and in the file without them. */
static void expect_interior(struct script *script, const struct box *block, int64_t offset)
{
    int64_t start = script->memory, row = (int64_t)block->counts[X] * block->item;

    for (int64_t z = block->starts[Z]; z < block->starts[Z] + block->counts[Z]; z++) {
        for (int64_t y = block->starts[Y]; y < block->starts[Y] + block->counts[Y]; y++) {
            int64_t first = (z * block->sizes[Y] + y) * block->sizes[X] + block->starts[X];

            script_skip(script, start + first * block->item - script->memory);
            script_expect(script, offset, row);
            offset += row;
        }
    }
    script_skip(script, start + box_array_bytes(block) - script->memory);
}

static void flash_io(struct script *script)
{
    enum { VARIABLES = 24, CELLS = 16, GUARDS = 4, EDGE = CELLS + 2 * GUARDS };
    enum { INTERIOR = CELLS * CELLS * CELLS * DOUBLE };
    struct box block = {
        {EDGE, EDGE, EDGE}, {CELLS, CELLS, CELLS}, {GUARDS, GUARDS, GUARDS}, DOUBLE};
    int64_t blocks = max64(script->demand.size / VARIABLES / INTERIOR / job.ranks, 1);
    int64_t variables = min64(calls_of(script, blocks * INTERIOR * job.ranks), VARIABLES);

    script->element = MPI_DOUBLE;
    MPI_Datatype interior = box_type(&block, script);
    script_view(script, 0, MPI_DOUBLE);
    for (int64_t variable = 0; variable < variables; variable++) {
        int64_t offset = (variable * job.ranks + job.rank) * blocks * INTERIOR;

        for (int64_t i = 0; i < blocks; i++)
            expect_interior(script, &block, offset + i * INTERIOR);
        script_call_typed(script, offset / DOUBLE, blocks, interior);
    }
}

static void block_cyclic(struct script *script)
{
    enum { BLOCK = 4 };
    struct grid grid = grid_of_ranks();
    int blocks = (int)(sqrt((double)script->demand.size / DOUBLE) / BLOCK);
    int edge = (int)max64(blocks, grid.columns) * BLOCK;
    MPI_Datatype type;

    script->element = MPI_DOUBLE;
    MPI_Type_create_darray(job.ranks, job.rank, 2, (int[]){edge, edge},
                           (int[]){MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_CYCLIC},
                           (int[]){BLOCK, BLOCK}, (int[]){grid.rows, grid.columns}, MPI_ORDER_C,
                           MPI_DOUBLE, &type);
    script_view(script, 0, script_keep(script, type));
    for (int64_t y = 0; y < edge; y++) {
        if (y / BLOCK % grid.rows != grid.row)
            continue;
        for (int64_t x = grid.column * BLOCK; x < edge; x += grid.columns * BLOCK)
            script_expect(script, (y * edge + x) * DOUBLE, BLOCK * DOUBLE);
    }
    script_call(script, 0);
}

enum { LONGEST_RUN = 12 };

/* Deals out runs, first one to each rank, then each to any but its neighbour's owner. */
static int deal_runs(int floats, int *starts, int *lengths)
{
    int count = 0;

    for (int at = 0, run = 0, owner = 0; at < floats; run++) {
        uint64_t luck = content_hash((uint64_t)run);
        int length = (int)min64((int64_t)(luck % LONGEST_RUN) + 1, floats - at);
        uint64_t others = run < job.ranks ? 1 : (uint64_t)max64(job.ranks - 1, 1);

        if (owner == job.rank) {
            starts[count] = at;
            lengths[count++] = length;
        }
        at += length;
        owner = (owner + 1 + (int)((luck >> 32) % others)) % job.ranks;
    }
    return count;
}

static void e3sm(struct script *script)
{
    enum { VARIABLES = 128 };
    int floats = (int)max64(script->demand.size / VARIABLES / FLOAT, LONGEST_RUN * job.ranks);
    int *starts = job_alloc(floats, sizeof *starts), *lengths = job_alloc(floats, sizeof *lengths);
    int count = deal_runs(floats, starts, lengths);
    int64_t bytes = (int64_t)floats * FLOAT;
    MPI_Datatype type;

    script->element = MPI_FLOAT;
    MPI_Type_indexed(count, lengths, starts, MPI_FLOAT, &type);
    type = script_keep(script, type);
    for (int64_t variable = 0; variable < calls_of(script, bytes); variable++) {
        script_view(script, variable * bytes, type);
        for (int i = 0; i < count; i++)
            script_expect(script, variable * bytes + starts[i] * FLOAT, lengths[i] * FLOAT);
        script_call(script, 0);
    }
    free(starts);
    free(lengths);
}

static void geos5(struct script *script)
{
    enum { LATITUDES = 91, LONGITUDES = 144 };
    struct grid grid = grid_of_ranks();
    struct box box =
        box_whole(1, max64(LATITUDES, grid.rows), max64(LONGITUDES, grid.columns), FLOAT);

    script->element = MPI_FLOAT;
    box_split(&box, Y, grid.rows, grid.row);
    box_split(&box, X, grid.columns, grid.column);
    add_variables(script, &box);
}

static void fields(struct script *script)
{
    enum { FIELD = 3 * DOUBLE, UNTOUCHED = 2 * DOUBLE };
    int64_t record = FIELD * job.ranks + UNTOUCHED;
    int64_t records = max64(script->demand.size / record, 2);
    MPI_Datatype type;

    script->element = MPI_DOUBLE;
    MPI_Type_create_hvector((int)records, FIELD / DOUBLE, record, MPI_DOUBLE, &type);
    script_view(script, FIELD * job.rank, script_keep(script, type));
    for (int64_t i = 0; i < records; i++)
        script_expect(script, i * record + FIELD * job.rank, FIELD);
    script_call(script, 0);
}

static void add_piece(struct script *script, int64_t offset, int64_t length)
{
    script_expect(script, offset, length);
    script_call(script, offset);
}

/* With no view, the ranks take turns at pieces, a call for each. */
static void take_turns(struct script *script, int64_t piece)
{
    for (int64_t i = 0; i < calls_of(script, piece * job.ranks); i++)
        add_piece(script, (i * job.ranks + job.rank) * piece, piece);
}

static void time_series(struct script *script)
{
    take_turns(script, 1200);
}

static void large_piece(struct script *script)
{
    int64_t piece = max64(script->demand.size / job.ranks / DOUBLE, 1) * DOUBLE;

    add_piece(script, job.rank * piece, piece);
}

static void ior_hard(struct script *script)
{
    take_turns(script, IOR_HARD_PIECE);
}

static void rows(struct script *script)
{
    take_turns(script, 384);
}

static void records(struct script *script)
{
    enum { RECORD = 80 };
    int64_t count = calls_of(script, RECORD * job.ranks);

    for (int64_t i = 0; i < count; i++)
        add_piece(script, (job.rank * count + i) * RECORD, RECORD);
}

const struct app_pattern app_patterns[] = {
    {"split-3d", true, split_3d, "3-D arrays of doubles, split in the fastest dimension"},
    {"s3d", true, s3d, "S3D-IO: four variables of 16 components, in 3-D blocks"},
    {"bt-io", true, bt_io, "BT-IO: five dumps of a diagonal multi-partition"},
    {"tile-io", true, tile_io, "MPI-Tile-IO: 2-D tiles, which overlap on reads"},
    {"flash-io", true, flash_io, "FLASH-IO: 24 variables in blocks, with guard cells in memory"},
    {"block-cyclic", true, block_cyclic, "a matrix dealt out in blocks of 4 by 4 doubles"},
    {"e3sm", true, e3sm, "E3SM: 128 variables in runs of 1 to 12 floats, a view for each"},
    {"geos5", true, geos5, "GEOS-5: many small 2-D variables, a view for each"},
    {"fields", true, fields, "a field of every record for each rank, and one for nobody"},
    {"time-series", true, time_series, "1,200 bytes from each rank in each call"},
    {"large-piece", true, large_piece, "one contiguous piece for each rank"},
    {"ior-hard", true, ior_hard, "interleaved pieces of 47,008 bytes, a call for each"},
    {"rows", false, rows, "interleaved rows of 384 bytes, a call for each"},
    {"records", false, records, "sequential records of 80 bytes, a call for each"},
    {"io500-hard", false, ior_hard, "ior-hard in independent calls, as IO500 runs it"},
};
const int app_pattern_count = LENGTH(app_patterns);
