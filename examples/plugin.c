/*
 * A site's own method, as a plugin. It needs nct.h, and no library:
 *
 *     cc -shared -fPIC $(pkg-config --cflags nct) plugin.c -o plugin.so
 *     NCT_PLUGINS=$PWD/plugin.so mpiexec -n 4 nct-run --hint nct_ds_method=small_holes ./app
 */
#include <nct.h>

/* Reads through holes of up to 64 KiB, but rewrites only those of up to 4 KiB. */
static uint64_t small_holes(const nct_hole *hole, void *arg)
{
    (void)arg;
    return hole->size <= (hole->direction == NCT_READ ? 65536 : 4096) ? hole->repeats : 0;
}

int nct_plugin_init(nct_register_fn register_method)
{
    return register_method("small_holes", small_holes, NULL);
}
