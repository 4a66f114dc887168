/* Variables of PnetCDF, with blocking collective calls. */
#include "benchmarks/model/library.h"

#include <pnetcdf.h>
#include <stdio.h>

static int file;

static void ok(int status)
{
    require(status == NC_NOERR, ncmpi_strerror(status));
}

void library_create(const char *path, const struct variable *variables)
{
    ok(ncmpi_create(MPI_COMM_WORLD, path, NC_64BIT_DATA, MPI_INFO_NULL, &file));
    for (const struct variable *variable = variables; variable < variables + VARIABLES;
         variable++) {
        int dimensions[AXES], id;
        char name[NC_MAX_NAME];

        for (int axis = 0; axis < AXES; axis++) {
            snprintf(name, sizeof name, "%s_%d", variable->name, axis);
            ok(ncmpi_def_dim(file, name, variable->sizes[axis], &dimensions[axis]));
        }
        ok(ncmpi_def_var(file, variable->name, variable->is_double ? NC_DOUBLE : NC_FLOAT, AXES,
                         dimensions, &id));
    }
    ok(ncmpi_enddef(file));
}

void library_open(const char *path)
{
    ok(ncmpi_open(MPI_COMM_WORLD, path, NC_NOWRITE, MPI_INFO_NULL, &file));
}

void library_move(const struct variable *variable, struct block block, bool writes, void *items)
{
    MPI_Datatype type = variable->is_double ? MPI_DOUBLE : MPI_FLOAT;
    MPI_Offset count = block.count[0] * block.count[1] * block.count[2];
    int id;

    ok(ncmpi_inq_varid(file, variable->name, &id));
    ok(writes ? ncmpi_put_vara_all(file, id, block.start, block.count, items, count, type)
              : ncmpi_get_vara_all(file, id, block.start, block.count, items, count, type));
}

void library_sync(void)
{
    ok(ncmpi_sync(file));
}

void library_close(void)
{
    ok(ncmpi_close(file));
}
