/* Contiguous datasets of parallel HDF5, with collective transfers. */
#include "benchmarks/model/library.h"

#include <hdf5.h>

static hid_t file;

static hid_t ok(hid_t result)
{
    require(result >= 0, "HDF5 has failed");
    return result;
}

static hid_t parallel_access(void)
{
    hid_t access = ok(H5Pcreate(H5P_FILE_ACCESS));

    ok(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL));
    return access;
}

static hid_t type_of(const struct variable *variable)
{
    return variable->is_double ? H5T_NATIVE_DOUBLE : H5T_NATIVE_FLOAT;
}

#define AS_SIZES(numbers) ((hsize_t[]){(numbers)[0], (numbers)[1], (numbers)[2]})

void library_create(const char *path, const struct variable *variables)
{
    hid_t access = parallel_access();

    file = ok(H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access));
    ok(H5Pclose(access));
    for (const struct variable *variable = variables; variable < variables + VARIABLES;
         variable++) {
        hid_t space = ok(H5Screate_simple(AXES, AS_SIZES(variable->sizes), NULL));

        ok(H5Dclose(ok(H5Dcreate2(file, variable->name, type_of(variable), space, H5P_DEFAULT,
                                  H5P_DEFAULT, H5P_DEFAULT))));
        ok(H5Sclose(space));
    }
}

void library_open(const char *path)
{
    hid_t access = parallel_access();

    file = ok(H5Fopen(path, H5F_ACC_RDONLY, access));
    ok(H5Pclose(access));
}

void library_move(const struct variable *variable, struct block block, bool writes, void *items)
{
    hid_t dataset = ok(H5Dopen2(file, variable->name, H5P_DEFAULT));
    hid_t in_file = ok(H5Dget_space(dataset)), transfer = ok(H5Pcreate(H5P_DATASET_XFER));
    hid_t in_memory = ok(H5Screate_simple(AXES, AS_SIZES(block.count), NULL));

    ok(H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE));
    ok(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, AS_SIZES(block.start), NULL,
                           AS_SIZES(block.count), NULL));
    ok(writes ? H5Dwrite(dataset, type_of(variable), in_memory, in_file, transfer, items)
              : H5Dread(dataset, type_of(variable), in_memory, in_file, transfer, items));
    ok(H5Sclose(in_memory));
    ok(H5Sclose(in_file));
    ok(H5Pclose(transfer));
    ok(H5Dclose(dataset));
}

void library_sync(void)
{
    ok(H5Fflush(file, H5F_SCOPE_GLOBAL));
}

void library_close(void)
{
    ok(H5Fclose(file));
}
