/*
 * libnct-mpi: the library that is preloaded or linked. It defines the MPI calls, and at the first
 * of them finds the program's MPI, however late that was loaded, and the module built for it.
 *
 * It defines the PMPI names too, since Fortran bindings call those, and so do profilers.
 *
 * Invariants:
 *  - The tables are filled once, before any call is forwarded, and never change.
 *  - Either the module serves every call, or every call goes to the MPI untouched.
 */
#include "preload/loader.h"

#include <dlfcn.h>
#include <link.h>

#define NCT_CALL(name) "PMPI_" #name,
static const char *const names[NCT_CALL_COUNT] = {NCT_ALL_CALLS};
#undef NCT_CALL

/* Where the PMPI names lead, and where the MPI names do. */
static nct_function served[NCT_CALL_COUNT], profiled[NCT_CALL_COUNT];

struct nct_watch nct_watch;

static _Thread_local const void *caller __attribute__((tls_model("initial-exec")));

/* A function that every MPI has, and that tools leave alone. */
static const char landmark[] = "PMPI_Type_get_envelope";

static const char *library_of(const void *address)
{
    Dl_info place;

    return address && dladdr(address, &place) ? place.dli_fname : "";
}

struct search {
    int countdown;
    char name[PATH_MAX];
};

static int copy_nth_name(struct dl_phdr_info *object, size_t size, void *state)
{
    struct search *search = state;

    (void)size;
    if (search->countdown-- > 0)
        return 0;
    snprintf(search->name, sizeof search->name, "%s", object->dlpi_name);
    return 1;
}

/* Python loads its libraries privately, where only those that need them can see them. */
void *nct_find_elsewhere(const char *name)
{
    void *address = dlsym(RTLD_NEXT, name);

    for (int n = 0; !address; n++) {
        struct search search = {.countdown = n};
        if (!dl_iterate_phdr(copy_nth_name, &search)) /* dlopen may not be called inside it */
            break;
        void *object = dlopen(search.name, RTLD_LAZY | RTLD_NOLOAD);
        if (object) {
            address = dlsym(object, name);
            dlclose(object);
        }
        if (address && strcmp(library_of(address), library_of(names)) == 0)
            address = NULL;
    }
    return address;
}

static const char *abi_of(void *mpi, const char *path)
{
    if (strstr(path, "libmpi_abi"))
        return "standard"; /* whichever MPI is behind it */
    if (dlsym(mpi, "ompi_mpi_comm_world"))
        return "openmpi";
    return dlsym(mpi, "MPIR_Dup_fn") ? "mpich" : NULL;
}

static const void *latest_caller(void)
{
    return caller;
}

static bool comes_first(const char *name)
{
    return strcmp(library_of(dlsym(RTLD_DEFAULT, name)), library_of(names)) == 0;
}

void *nct_load_module(const char *name, const char *entry)
{
    const char *own_path = library_of(names);
    const char *slash = strrchr(own_path, '/');
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%.*snct/%s.so", slash ? (int)(slash + 1 - own_path) : 0, own_path,
             name);
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    return module ? dlsym(module, entry) : NULL;
}

/* Returns NULL, or why the MPI cannot be served. */
static const char *connect_module(const char *abi, const nct_function *real)
{
    if (!abi)
        return "it has neither the standard ABI, nor that of MPICH or Open MPI";
    /* The module names no MPI library, so it binds to the one that the program has. */
    nct_connect_fn *connect = (nct_connect_fn *)nct_load_module(abi, NCT_TEXT(NCT_MODULE_ENTRY));
    if (!connect)
        return dlerror();
    nct_watch.sees_barriers =
        comes_first("MPI_Barrier") && comes_first("MPI_Bcast") && comes_first("MPI_Allreduce");
    nct_watch.caller = latest_caller;
    connect(real, served, &nct_watch);
    return NULL;
}

static void *next_definition(void *mpi, const char *name)
{
    void *address = dlsym(RTLD_NEXT, name);

    return address || !mpi ? address : dlsym(mpi, name);
}

/* A profiler that comes after this library still gets the MPI names, and calls our PMPI ones. */
static nct_function profiler_of(int call, const char *mpi_path, nct_function real)
{
    void *address = dlsym(RTLD_NEXT, names[call] + 1);

    if ((nct_function)address == real || strcmp(library_of(address), mpi_path) == 0)
        return NULL;
    return (nct_function)address;
}

static void find_functions(void)
{
    void *visible = dlsym(RTLD_DEFAULT, landmark);
    const char *mpi_path = library_of(visible ? visible : nct_find_elsewhere(landmark));
    void *mpi = dlopen(mpi_path, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
    nct_function real[NCT_CALL_COUNT];

    for (int call = 0; call < NCT_CALL_COUNT; call++)
        served[call] = real[call] = (nct_function)next_definition(mpi, names[call]);

    const char *obstacle = mpi ? connect_module(abi_of(mpi, mpi_path), real) : "it is not shared";
    if (obstacle)
        fprintf(stderr, "nct: leaving all files to the MPI in %s: %s\n", mpi_path, obstacle);

    for (int call = 0; call < NCT_CALL_COUNT; call++) {
        nct_function profiler = profiler_of(call, mpi_path, real[call]);
        profiled[call] = profiler ? profiler : served[call];
    }
}

static pthread_once_t once = PTHREAD_ONCE_INIT;

static int forward(NCT_WORDS, const nct_function *function)
{
    pthread_once(&once, find_functions);
    return *function ? ((int (*)(NCT_WORDS)) * function)(a, b, c, d, e, f) : NCT_ERR_OTHER_OR_WORSE;
}

#define NCT_CALL(name)                                                \
    __attribute__((visibility("default"))) int PMPI_##name(NCT_WORDS) \
    {                                                                 \
        caller = __builtin_return_address(0);                         \
        return forward(a, b, c, d, e, f, &served[NCT_CALL_##name]);   \
    }                                                                 \
    __attribute__((visibility("default"))) int MPI_##name(NCT_WORDS)  \
    {                                                                 \
        caller = __builtin_return_address(0);                         \
        return forward(a, b, c, d, e, f, &profiled[NCT_CALL_##name]); \
    }
NCT_ALL_CALLS
