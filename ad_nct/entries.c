/*
 * The symbols that ROMIO's functions had before rename.h. Each leads to the front, which calls
 * ROMIO's function for whatever NCT does not serve.
 */
#include "adio.h"

#include "ad_nct/names.h"

#include <pthread.h>

#define TEXT_OF(name) #name
#define TEXT(name) TEXT_OF(name)

#if NCT_ROMIO_HAS_BINDINGS
#define VISIBILITY "default"
#else
#define VISIBILITY "hidden"
#endif

#define NCT_ROMIO_CALL(name, id) \
    __attribute__((visibility("hidden"))) int nct_romio_##id(NCT_WORDS);
NCT_ROMIO_CALLS
#undef NCT_ROMIO_CALL

static nct_function served[NCT_CALL_COUNT];

static void connect_front(void)
{
#define NCT_ROMIO_CALL(name, id) [NCT_CALL_##id] = (nct_function)nct_romio_##id,
    static const nct_function real[NCT_CALL_COUNT] = {NCT_ROMIO_CALLS};
#undef NCT_ROMIO_CALL

    nct_front_connect(real, served);
}

static int forward(NCT_WORDS, const nct_function *function)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, connect_front);
    return ((int (*)(NCT_WORDS)) * function)(a, b, c, d, e, f);
}

/* The headers give these symbols their true types, so the functions have other names in C. */
#define DECLARE(function, symbol) \
    __attribute__((visibility(VISIBILITY))) int function(NCT_WORDS) __asm__(symbol)

#define NCT_ROMIO_CALL(name, id)                                  \
    DECLARE(enter_##id, TEXT(NCT_ROMIO_NAME(name)));              \
    int enter_##id(NCT_WORDS)                                     \
    {                                                             \
        return forward(a, b, c, d, e, f, &served[NCT_CALL_##id]); \
    }
NCT_ROMIO_CALLS
#undef NCT_ROMIO_CALL

#if NCT_ROMIO_HAS_BINDINGS
#define NCT_ROMIO_CALL(name, id) \
    DECLARE(alias_##id, "MPI_" #name) __attribute__((weak, alias("PMPI_" #name)));
NCT_ROMIO_CALLS

/* The rest of mpi-io/, which stays ROMIO's. */
#define PASS_ON(name, parameters, ...)                                 \
    __attribute__((weak, visibility("default"))) MPI_##name parameters \
    {                                                                  \
        return PMPI_##name(__VA_ARGS__);                               \
    }

/* clang-format off */
MPI_Fint PASS_ON(File_c2f, (MPI_File file), file)
MPI_File PASS_ON(File_f2c, (MPI_Fint file), file)
int PASS_ON(File_get_atomicity, (MPI_File file, int *flag), file, flag)
int PASS_ON(File_get_group, (MPI_File file, MPI_Group *group), file, group)
int PASS_ON(Register_datarep,
            (const char *name, MPI_Datarep_conversion_function *in,
             MPI_Datarep_conversion_function *out, MPI_Datarep_extent_function *extent, void *state),
            name, in, out, extent, state)
int PASS_ON(Register_datarep_c,
            (const char *name, MPI_Datarep_conversion_function_c *in,
             MPI_Datarep_conversion_function_c *out, MPI_Datarep_extent_function *extent, void *state),
            name, in, out, extent, state)
/* clang-format on */
#endif
