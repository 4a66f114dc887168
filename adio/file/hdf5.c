/*
 * The few queries of HDF5 1.10 and later that this needs. None may read the file, whose view is
 * being set. So it does not ask for a dataset's name, which HDF5 may have to search for.
 */
#include "adio/file/hdf5.h"

#include <dlfcn.h>

typedef int64_t hid_t;

enum { ALL_FILES = 0x1f, DATASETS = 2, MOST_DATASETS = 1 << 16 };
enum { INTEGER_CLASS, FLOAT_CLASS };
enum { LITTLE_END, BIG_END };

/* The result, the name after H5, and the parameters. */
#define FOR_FUNCTIONS(DO)                                             \
    DO(int, get_libversion, (unsigned *, unsigned *, unsigned *))     \
    DO(ssize_t, Fget_obj_count, (hid_t, unsigned))                    \
    DO(ssize_t, Fget_obj_ids, (hid_t, unsigned, size_t, hid_t *))     \
    DO(ssize_t, Fget_name, (hid_t, char *, size_t))                   \
    DO(uint64_t, Dget_offset, (hid_t))                                \
    DO(hid_t, Dget_space, (hid_t))                                    \
    DO(hid_t, Dget_type, (hid_t))                                     \
    DO(int, Sget_simple_extent_dims, (hid_t, uint64_t *, uint64_t *)) \
    DO(int, Sclose, (hid_t))                                          \
    DO(int, Tget_class, (hid_t))                                      \
    DO(int, Tget_order, (hid_t))                                      \
    DO(int, Tget_sign, (hid_t))                                       \
    DO(size_t, Tget_precision, (hid_t))                               \
    DO(int, Tclose, (hid_t))

struct library {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it makes a declaration */
#define DECLARE(result, name, parameters) result(*name) parameters;
    FOR_FUNCTIONS(DECLARE)
};

static bool bind(void *handle, struct library *h5)
{
    unsigned major = 0, minor = 0, release;
    bool has_all = true;

#define BIND(result, name, parameters) \
    has_all &= (*(void **)&h5->name = dlsym(handle, "H5" #name)) != NULL;
    FOR_FUNCTIONS(BIND)
    return has_all && h5->get_libversion(&major, &minor, &release) >= 0 &&
           (major == 2 || (major == 1 && minor >= 10));
}

/* HDF5's name for the file may start with the MPI's prefix for a file system. */
static bool is_in_file(const struct library *h5, hid_t dataset, const char *path)
{
    char name[PATH_MAX];
    ssize_t length = h5->Fget_name(dataset, name, sizeof name), own = (ssize_t)strlen(path);

    return length >= own && length < PATH_MAX && strcmp(name + length - own, path) == 0 &&
           (length == own || name[length - own - 1] == ':');
}

static enum nct_item_type type_of(const struct library *h5, hid_t dataset, int64_t item)
{
    hid_t type = h5->Dget_type(dataset);
    enum nct_item_type found = NCT_UNTYPED;

    if (type < 0)
        return found;
    int class = h5->Tget_class(type);
    if ((class == INTEGER_CLASS || class == FLOAT_CLASS) &&
        h5->Tget_precision(type) == 8 * (size_t)item) {
        enum nct_number_kind kind = NCT_FLOATING;
        int order = h5->Tget_order(type);

        if (class == INTEGER_CLASS)
            kind = h5->Tget_sign(type) ? NCT_SIGNED : NCT_UNSIGNED;
        if (order == LITTLE_END || order == BIG_END)
            found = nct_item_type_of(kind, item, order == BIG_END);
    }
    h5->Tclose(type);
    return found;
}

static bool describe(const struct library *h5, hid_t dataset, struct nct_array_params *seen)
{
    struct nct_array_params found = {.item = seen->item, .offset = seen->offset, .is_single = true};
    uint64_t sizes[NCT_MOST_DIMENSIONS]; /* which is HDF5's limit too */
    hid_t space = h5->Dget_space(dataset);

    if (space < 0)
        return false;
    found.sizes.count = h5->Sget_simple_extent_dims(space, sizes, NULL);
    h5->Sclose(space);
    for (int i = 0; i < found.sizes.count; i++)
        found.sizes.at[i] = (int64_t)sizes[i];
    if (found.sizes.count < 1 || nct_params_step_size(&found) != nct_params_step_size(seen))
        return false;
    if (nct_extents_equal(&found.sizes, &seen->sizes))
        found.block = seen->block;
    found.type = type_of(h5, dataset, seen->item);
    *seen = found;
    return true;
}

static bool search(const struct library *h5, const char *path, struct nct_array_params *seen)
{
    ssize_t count = nct_min(h5->Fget_obj_count(ALL_FILES, DATASETS), MOST_DATASETS);
    hid_t *datasets = count > 0 ? nct_os.realloc(NULL, (size_t)count * sizeof *datasets) : NULL;
    bool is_found = false;

    count = datasets ? h5->Fget_obj_ids(ALL_FILES, DATASETS, (size_t)count, datasets) : 0;
    for (ssize_t i = 0; i < count && !is_found; i++)
        is_found = is_in_file(h5, datasets[i], path) &&
                   h5->Dget_offset(datasets[i]) == (uint64_t)seen->offset &&
                   describe(h5, datasets[i], seen);
    free(datasets);
    return is_found;
}

bool nct_hdf5_describe(const void *caller, const char *path, struct nct_array_params *seen)
{
    struct library h5;
    Dl_info object;
    void *handle =
        dladdr(caller, &object) ? dlopen(object.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    bool is_found = handle && bind(handle, &h5) && search(&h5, path, seen);

    if (handle)
        dlclose(handle);
    return is_found;
}
