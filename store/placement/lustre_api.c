/* Loads liblustreapi once for the process, and finds the functions that NCT uses. */
#include "store/placement/lustre_api.h"

#include <dlfcn.h>

static struct nct_lustre_api api;
static char failure[NCT_MESSAGE_SIZE];

static void *found(void *address)
{
    if (!address && !failure[0])
        snprintf(failure, sizeof failure, "%s", dlerror());
    return address;
}

static void load(void)
{
    /* The library seeds random() as it loads, which must not upset the program's own sequence. */
    static char scratch[128];
    char *programs_state = initstate(1, scratch, sizeof scratch);
    void *library = found(dlopen("liblustreapi.so.1", RTLD_NOW | RTLD_LOCAL));

    setstate(programs_state);
    if (!library)
        return;
#define NCT_FIND(result, name, parameters) \
    *(void **)&api.name = found(dlsym(library, "llapi_layout_" #name));
    NCT_LUSTRE_CALLS(NCT_FIND)
#undef NCT_FIND
}

const struct nct_lustre_api *nct_lustre_api(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, load);
    return failure[0] ? nct_fail(NULL, "cannot load Lustre's library: %s", failure) : &api;
}
