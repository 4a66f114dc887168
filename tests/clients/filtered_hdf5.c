/* Ranks take turns to update parts of compressed chunks, which HDF5 rereads with no sync. */
#include <hdf5.h>
#include <stdio.h>

enum { ROWS = 32, COLUMNS = 64, TURNS = 8 };

static int value(int row, int column)
{
    return row * 1000 + column * column;
}

/* Of the rows, this rank's; of the columns, one in TURNS. */
static int write_part(hid_t dataset, int rank, int ranks, int turn)
{
    static int all[ROWS][COLUMNS];
    int owner = (rank + turn) % ranks;
    hsize_t start[] = {owner * ROWS / ranks, turn}, stride[] = {1, TURNS};
    hsize_t count[] = {ROWS / ranks, COLUMNS / TURNS};
    hid_t space = H5Dget_space(dataset), transfer = H5Pcreate(H5P_DATASET_XFER);

    for (int i = 0; i < ROWS * COLUMNS; i++)
        all[i / COLUMNS][i % COLUMNS] = value(i / COLUMNS, i % COLUMNS);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, start, stride, count, NULL);
    H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE);
    int failed = H5Dwrite(dataset, H5T_NATIVE_INT, space, space, transfer, all) < 0;
    return failed | (H5Pclose(transfer) < 0) | (H5Sclose(space) < 0);
}

int main(int argc, char **argv)
{
    static int found[ROWS][COLUMNS];
    int rank, ranks, wrong = 0;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS), layout = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    H5Pset_chunk(layout, 2, (hsize_t[]){ROWS / 4, COLUMNS / 2});
    H5Pset_deflate(layout, 1);
    hid_t file = H5Fcreate(argv[1], H5F_ACC_TRUNC, H5P_DEFAULT, access);
    hid_t space = H5Screate_simple(2, (hsize_t[]){ROWS, COLUMNS}, NULL);
    hid_t dataset =
        H5Dcreate2(file, "field", H5T_NATIVE_INT, space, H5P_DEFAULT, layout, H5P_DEFAULT);

    for (int turn = 0; turn < TURNS; turn++) {
        wrong += write_part(dataset, rank, ranks, turn);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    wrong += H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, found) < 0;
    for (int i = 0; i < ROWS * COLUMNS; i++)
        wrong += found[i / COLUMNS][i % COLUMNS] != value(i / COLUMNS, i % COLUMNS);
    wrong += H5Dclose(dataset) < 0 || H5Fclose(file) < 0;
    if (wrong > 0)
        fprintf(stderr, "rank %d: %d values or calls are wrong\n", rank, wrong);
    MPI_Finalize();
    return wrong > 0;
}
