/*
 * HDF5 with no sync, in the ways in which it orders one rank's write before another's read or
 * write. Each argument names a scenario, which writes the file NAME, and checks it again after the
 * close. All are right on a stock MPI and a POSIX file system.
 */
#include "support.h"

#include <hdf5.h>
#include <stdbool.h>
#include <string.h>

#define H5(call) EXPECT((call) >= 0)

/* A dataset is small enough that its fill values are held too. */
enum { ROWS = 384, COLUMNS = 8, DATASETS = 4, GROUPS = 150, FILL = -7 };

typedef int table[ROWS][COLUMNS];

static int rank, ranks;
static hid_t collective;

static int value(int version, int row, int column)
{
    return (version * ROWS + row) * COLUMNS + column + 1;
}

/* The ranks take turns, and swap their rows from one version to the next. */
static bool is_mine(int version, int row)
{
    return (row + version) % ranks == rank;
}

static bool keeps_fill(int row)
{
    return row % 5 == 4;
}

static const char *name_of(int number)
{
    static char name[16];

    snprintf(name, sizeof name, "%d", number);
    return name;
}

static hid_t create_dataset(hid_t file, int number, hid_t layout, hsize_t rows)
{
    hsize_t most[] = {H5Pget_layout(layout) == H5D_CHUNKED ? H5S_UNLIMITED : rows, COLUMNS};
    hid_t space = H5Screate_simple(2, (hsize_t[]){rows, COLUMNS}, most);

    H5(H5Pset_fill_value(layout, H5T_NATIVE_INT, &(int){FILL}));
    hid_t dataset =
        H5Dcreate2(file, name_of(number), H5T_NATIVE_INT, space, H5P_DEFAULT, layout, H5P_DEFAULT);
    H5(dataset);
    H5(H5Sclose(space));
    return dataset;
}

static hid_t contiguous_layout(void)
{
    return H5Pcreate(H5P_DATASET_CREATE);
}

static hid_t chunked_layout(void)
{
    hid_t layout = H5Pcreate(H5P_DATASET_CREATE);

    H5(H5Pset_chunk(layout, 2, (hsize_t[]){ROWS / 8, COLUMNS}));
    return layout;
}

/* One call of HDF5 writes this rank's rows of a range. */
static void write_rows(hid_t dataset, int version, int first, int end, hid_t type, hid_t transfer)
{
    static table narrow;
    static long long wide[ROWS][COLUMNS];
    hid_t space = H5Dget_space(dataset);

    H5(H5Sselect_none(space));
    for (int row = first; row < end; row++) {
        if (!is_mine(version, row) || keeps_fill(row))
            continue;
        for (int column = 0; column < COLUMNS; column++)
            wide[row][column] = narrow[row][column] = value(version, row, column);
        H5(H5Sselect_hyperslab(space, H5S_SELECT_OR, (hsize_t[]){row, 0}, NULL,
                               (hsize_t[]){1, COLUMNS}, NULL));
    }
    H5(H5Dwrite(dataset, type, space, space, transfer,
                type == H5T_NATIVE_INT ? (void *)narrow : (void *)wide));
    H5(H5Sclose(space));
}

static void write_row_by_row(hid_t dataset, int version, int first, int end)
{
    for (int row = first; row < end; row++) {
        if (is_mine(version, row))
            write_rows(dataset, version, row, row + 1, H5T_NATIVE_INT, H5P_DEFAULT);
    }
}

static void check_dataset(hid_t dataset, int version, hid_t transfer)
{
    static long long found[ROWS][COLUMNS];

    H5(H5Dread(dataset, H5T_NATIVE_LLONG, H5S_ALL, H5S_ALL, transfer, found));
    for (int row = 0; row < ROWS; row++) {
        for (int column = 0; column < COLUMNS; column++)
            EXPECT(found[row][column] == (keeps_fill(row) ? FILL : value(version, row, column)));
    }
}

static void check_datasets(hid_t file)
{
    for (int number = 0; number < DATASETS; number++) {
        hid_t dataset = H5Dopen2(file, name_of(number), H5P_DEFAULT);

        check_dataset(dataset, number, H5P_DEFAULT);
        H5(H5Dclose(dataset));
    }
}

static void overwrite_fill_values(hid_t file, hid_t layout)
{
    static table found;

    for (int number = 0; number < DATASETS; number++) {
        hid_t dataset = create_dataset(file, number, layout, ROWS);

        /* The other rows may have been written by now. */
        H5(H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, found));
        for (int row = 0; row < ROWS; row++)
            EXPECT(!is_mine(number, row) || found[row][0] == FILL);
        write_row_by_row(dataset, number, 0, ROWS);
        H5(H5Dclose(dataset));
    }
}

static void contiguous(hid_t file)
{
    overwrite_fill_values(file, contiguous_layout());
}

static void chunked(hid_t file)
{
    overwrite_fill_values(file, chunked_layout());
}

/* The program's own reductions must not keep the rows from being joined. */
static void reduced(hid_t file)
{
    for (int number = 0; number < DATASETS; number++) {
        hid_t dataset = create_dataset(file, number, contiguous_layout(), ROWS);

        write_row_by_row(dataset, number, 0, ROWS);
        OK(MPI_Allreduce(&rank, &(int){0}, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD));
        H5(H5Dclose(dataset));
    }
}

/* The calls with which HDF5 2 fills chunks, for where only an older one is at hand. */
static void filled_by_hand(hid_t file)
{
    MPI_File raw = create_file(MPI_COMM_WORLD, "raw");
    int found = 0;

    view_ints(raw, 0, 1);
    OK(MPI_File_write_at_all(raw, rank, &(int){FILL}, 1, MPI_INT, MPI_STATUS_IGNORE));
    view_ints(raw, 0, 1);
    OK(MPI_File_read_at(raw, (rank + 1) % ranks, &found, 1, MPI_INT, MPI_STATUS_IGNORE));
    EXPECT(found == FILL);
    OK(MPI_File_close(&raw));
    chunked(file);
}

/* Each flush sets the file's size. */
static void growing(hid_t file)
{
    for (int number = 0; number < DATASETS; number++) {
        hid_t dataset = create_dataset(file, number, chunked_layout(), ROWS / 3);

        write_row_by_row(dataset, number, 0, ROWS / 3);
        H5(H5Dset_extent(dataset, (hsize_t[]){ROWS, COLUMNS}));
        write_row_by_row(dataset, number, ROWS / 3, ROWS);
        H5(H5Dclose(dataset));
        if (number % 2 == 0)
            H5(H5Fflush(file, H5F_SCOPE_LOCAL));
    }
}

/* HDF5 does not wait for the writes to a dataset that it deletes, so the program must. */
static void reused(hid_t file)
{
    int reuses = 0;

    for (int number = 0; number < DATASETS; number++) {
        hid_t dataset = create_dataset(file, number, contiguous_layout(), ROWS);
        haddr_t place = H5Dget_offset(dataset);

        write_row_by_row(dataset, number + 1, 0, ROWS);
        H5(H5Dclose(dataset));
        OK(MPI_Barrier(MPI_COMM_WORLD));
        H5(H5Ldelete(file, name_of(number), H5P_DEFAULT));
        dataset = create_dataset(file, number, contiguous_layout(), ROWS);
        reuses += H5Dget_offset(dataset) == place;
        write_row_by_row(dataset, number, 0, ROWS);
        H5(H5Dclose(dataset));
    }
    EXPECT(reuses > 0);
}

/* To convert a type, HDF5 may serve a collective transfer with independent calls. */
static void converted(hid_t file)
{
    for (int number = 0; number < DATASETS; number++) {
        hid_t dataset = create_dataset(file, number, contiguous_layout(), ROWS);

        write_rows(dataset, number, 0, ROWS, H5T_NATIVE_LLONG, collective);
        check_dataset(dataset, number, collective);
        H5(H5Dclose(dataset));
    }
}

/* Each write reads chunks that another rank may have written last. */
static void filtered(hid_t file)
{
    hid_t layout = chunked_layout();

    H5(H5Pset_deflate(layout, 1));
    for (int number = 0; number < DATASETS; number++) {
        hid_t dataset = create_dataset(file, number, layout, ROWS);

        for (int first = 0; first < ROWS; first += ROWS / 6)
            write_rows(dataset, number, first, first + ROWS / 6, H5T_NATIVE_INT, collective);
        H5(H5Dclose(dataset));
    }
}

static void check_group(hid_t file, int number)
{
    int found;
    hid_t attribute = H5Aopen_by_name(file, name_of(number), "value", H5P_DEFAULT, H5P_DEFAULT);

    H5(H5Aread(attribute, H5T_NATIVE_INT, &found));
    EXPECT(found == value(0, number, 0));
    H5(H5Aclose(attribute));
}

static void check_groups(hid_t file)
{
    for (int number = 0; number < GROUPS; number++)
        check_group(file, number);
}

static void make_groups(hid_t file)
{
    hid_t scalar = H5Screate(H5S_SCALAR);

    for (int number = 0; number < GROUPS; number++) {
        hid_t group = H5Gcreate2(file, name_of(number), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
        hid_t attribute =
            H5Acreate2(group, "value", H5T_NATIVE_INT, scalar, H5P_DEFAULT, H5P_DEFAULT);

        H5(H5Awrite(attribute, H5T_NATIVE_INT, &(int){value(0, number, 0)}));
        H5(H5Aclose(attribute));
        H5(H5Gclose(group));
        for (int age = 1; age <= number; age *= 2)
            check_group(file, number - age);
    }
    H5(H5Sclose(scalar));
}

/* It is so small that each rank soon evicts, and reads again, what another has flushed. */
static void shrink_cache(hid_t access, int strategy)
{
    H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};

    H5(H5Pget_mdc_config(access, &cache));
    cache.set_initial_size = true;
    cache.initial_size = cache.min_size = cache.max_size = 16 << 10;
    cache.dirty_bytes_threshold = 4 << 10;
    cache.incr_mode = H5C_incr__off;
    cache.flash_incr_mode = H5C_flash_incr__off;
    cache.decr_mode = H5C_decr__off;
    cache.metadata_write_strategy = strategy;
    H5(H5Pset_mdc_config(access, &cache));
}

static void flush_by_all(hid_t access)
{
    shrink_cache(access, H5AC_METADATA_WRITE_STRATEGY__DISTRIBUTED);
}

static void flush_by_one(hid_t access)
{
    shrink_cache(access, H5AC_METADATA_WRITE_STRATEGY__PROCESS_0_ONLY);
}

static const struct scenario {
    const char *name;
    void (*write)(hid_t file), (*check)(hid_t file), (*prepare)(hid_t access);
} scenarios[] = {
    {"contiguous", contiguous, check_datasets, NULL},
    {"chunked", chunked, check_datasets, NULL},
    {"filled_by_hand", filled_by_hand, check_datasets, NULL},
    {"reduced", reduced, check_datasets, NULL},
    {"growing", growing, check_datasets, NULL},
    {"reused", reused, check_datasets, NULL},
    {"converted", converted, check_datasets, NULL},
    {"filtered", filtered, check_datasets, NULL},
    {"flushed_by_all", make_groups, check_groups, flush_by_all},
    {"flushed_by_one", make_groups, check_groups, flush_by_one},
    {0},
};

static void play(const char *name)
{
    const struct scenario *scenario = scenarios;

    while (scenario->name && strcmp(scenario->name, name) != 0)
        scenario++;
    EXPECT(scenario->name);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL));
    if (scenario->prepare)
        scenario->prepare(access);
    hid_t file = H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    H5(file);
    scenario->write(file);
    H5(H5Fclose(file));
    file = H5Fopen(name, H5F_ACC_RDONLY, access);
    H5(file);
    scenario->check(file);
    H5(H5Fclose(file));
    H5(H5Pclose(access));
    if (rank == 0)
        printf("%s\n", name);
    fflush(stdout);
}

int main(int argc, char **argv)
{
    /* A rank that gives up must not wait for the others in a collective close. */
    H5dont_atexit();
    OK(MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &(int){0})); /* as under h5py */
    OK(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
    OK(MPI_Comm_size(MPI_COMM_WORLD, &ranks));
    collective = H5Pcreate(H5P_DATASET_XFER);
    H5(H5Pset_dxpl_mpio(collective, H5FD_MPIO_COLLECTIVE));
    for (int i = 1; i < argc; i++)
        play(argv[i]);
    return MPI_Finalize();
}
