/* The arithmetic of boxes and of grids of ranks. */
#include "benchmarks/app/box.h"

#include <math.h>

struct grid grid_of_ranks(void)
{
    int rows = (int)sqrt(job.ranks);

    while (job.ranks % rows != 0)
        rows--;
    int columns = job.ranks / rows;
    return (struct grid){rows, columns, job.rank / columns, job.rank % columns};
}

struct box box_whole(int64_t z, int64_t y, int64_t x, int item)
{
    return (struct box){{(int)z, (int)y, (int)x}, {(int)z, (int)y, (int)x}, {0}, item};
}

struct box box_cube(int64_t bytes, int item, int least)
{
    int64_t edge = least;

    while ((edge + 1) * (edge + 1) * (edge + 1) * item <= bytes)
        edge++;
    return box_whole(edge, edge, edge, item);
}

void box_split(struct box *box, int axis, int parts, int part)
{
    int64_t size = box->sizes[axis];

    box->starts[axis] = (int)(size * part / parts);
    box->counts[axis] = (int)(size * (part + 1) / parts) - box->starts[axis];
}

void box_widen(struct box *box, int axis, int margin)
{
    int64_t end = min64(box->starts[axis] + box->counts[axis] + margin, box->sizes[axis]);

    box->starts[axis] = (int)max64(box->starts[axis] - margin, 0);
    box->counts[axis] = (int)end - box->starts[axis];
}

int64_t box_array_bytes(const struct box *box)
{
    return (int64_t)box->sizes[Z] * box->sizes[Y] * box->sizes[X] * box->item;
}

MPI_Datatype box_type(const struct box *box, struct script *script)
{
    struct box scaled = *box;
    MPI_Datatype type;
    int size;

    MPI_Type_size(script->element, &size);
    scaled.sizes[X] *= box->item / size;
    scaled.counts[X] *= box->item / size;
    scaled.starts[X] *= box->item / size;
    MPI_Type_create_subarray(AXES, scaled.sizes, scaled.counts, scaled.starts, MPI_ORDER_C,
                             script->element, &type);
    return script_keep(script, type);
}

void box_expect(const struct box *box, struct script *script, int64_t offset)
{
    for (int64_t z = box->starts[Z]; z < box->starts[Z] + box->counts[Z]; z++) {
        for (int64_t y = box->starts[Y]; y < box->starts[Y] + box->counts[Y]; y++) {
            int64_t first = (z * box->sizes[Y] + y) * box->sizes[X] + box->starts[X];

            script_expect(script, offset + first * box->item, (int64_t)box->counts[X] * box->item);
        }
    }
}
