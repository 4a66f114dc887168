/*
 * Your own distribution, as a plugin. It needs nct.h, and no library:
 *
 *     cc -shared -fPIC $(pkg-config --cflags nct) distribution.c -o distribution.so
 *     export NCT_PLUGINS=$PWD/distribution.so
 *     mpiexec -n 4 nct-run --hint distribution_name=rotated --hint rotated:int64:head=4M \
 *         --hint nct_datafile_dirs=/ssd/me:/disk1/me:/disk2/me:/disk3/me ./app
 *
 * The head of the file, where HDF5 and netCDF keep their metadata, has data file 0 to itself. The
 * rest is striped over the others, and each round starts one data file later than the last. So a
 * program that reads with the stride of a round still uses them all.
 */
#include <nct.h>

enum { HEAD, STRIP_SIZE };

static const char *set_up(nct_distribution_setup *setup)
{
    const uint64_t disks = (uint64_t)setup->dataFiles - 1;

    if (disks == 0)
        return "it needs at least two data files";
    if (setup->values[HEAD].integer < 1 || setup->values[STRIP_SIZE].integer < 1)
        return "head and strip_size must be positive";
    setup->leadingStrips = 1;
    setup->repeatedStrips = disks * disks;
    return NULL;
}

static nct_strip strip(const nct_distribution_setup *setup, uint64_t index)
{
    const uint64_t disks = (uint64_t)setup->dataFiles - 1;

    if (index == 0)
        return (nct_strip){0, setup->values[HEAD].integer};
    const uint64_t round = (index - 1) / disks, turn = (index - 1) % disks;
    return (nct_strip){1 + (int)((round + turn) % disks), setup->values[STRIP_SIZE].integer};
}

static const nct_distribution_table rotated = {
    .version = NCT_DISTRIBUTION_VERSION,
    .name = "rotated",
    .parameters = {[HEAD] = {"head", NCT_PARAMETER_INT64, "1M"},
                   [STRIP_SIZE] = {"strip_size", NCT_PARAMETER_INT64, "64K"}},
    .setUp = set_up,
    .strip = strip,
};

/* A program would call nct_register_distribution(&rotated) instead. */
int nct_plugin_distributions(nct_register_distribution_fn register_distribution)
{
    return register_distribution(&rotated);
}
