/* NCT_PLUGINS: shared objects with a site's own methods. */
#include "base/text.h"
#include "hints/hints.h"

#include <dlfcn.h>

/* Never unloaded, since its methods last as long as the process. */
struct plugin {
    struct plugin *next;
    void *library;
    char failure[NCT_MESSAGE_SIZE]; /* of its entry point, which runs only once */
    char name[];
};

static pthread_mutex_t plugins_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct plugin *plugins;

static int register_method(const char *name, nct_aggregate_fn aggregate, void *arg)
{
    /* Through a pointer, so that no compiler binds the call to this copy of the engine. */
    volatile nct_register_fn add = nct_register_method;
    int err = add(name, aggregate, arg);

    if (err)
        nct_explain("cannot register the method \"%.64s\": %s", name ? name : "",
                    err == -EEXIST   ? "the name is taken"
                    : err == -EINVAL ? "its name or function is invalid"
                                     : "no memory");
    return err;
}

static void start(struct plugin *plugin)
{
    int (*entry)(nct_register_fn) =
        (int (*)(nct_register_fn))dlsym(plugin->library, "nct_plugin_init");

    nct_explain(entry ? "nct_plugin_init failed" : "it has no function nct_plugin_init");
    if (!entry || entry(register_method) != 0)
        snprintf(plugin->failure, sizeof plugin->failure, "%s", nct_error_message());
}

/* By name too, since a relative name leads elsewhere after a chdir. */
static const struct plugin *find(const char *name, const void *library)
{
    const struct plugin *plugin = plugins;

    while (plugin && plugin->library != library && strcmp(plugin->name, name) != 0)
        plugin = plugin->next;
    return plugin;
}

static const struct plugin *add(const char *name, void *library)
{
    size_t size = strlen(name) + 1;
    struct plugin *plugin = nct_os.realloc(NULL, sizeof *plugin + size);
    const struct plugin *twin = find(name, library);

    if (!plugin)
        return NULL;
    *plugin = twin ? *twin : (struct plugin){.library = library};
    memcpy(plugin->name, name, size);
    if (!twin)
        start(plugin);
    plugin->next = plugins;
    return plugins = plugin;
}

static int explain_dlopen(const char *name)
{
    const char *cause = dlerror();
    size_t length = strlen(name);

    if (strncmp(cause, name, length) == 0 && strncmp(cause + length, ": ", 2) == 0)
        cause += length + 2;
    return nct_fail(-EINVAL, "%s%s", cause,
                    strchr(name, '/') ? "" : " (for the current directory, start with ./)");
}

static int load(const char *name)
{
    const struct plugin *plugin = find(name, NULL);

    if (!plugin) {
        /* RTLD_NOW, or a missing symbol would end the program in the middle of a write. */
        void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
        if (!library)
            return explain_dlopen(name);
        plugin = add(name, library);
    }
    if (!plugin)
        return nct_fail(-ENOMEM, "no memory");
    return plugin->failure[0] ? nct_fail(-EINVAL, "%s", plugin->failure) : 0;
}

static int load_named(const char *typed)
{
    char name[NCT_PLUGINS_SIZE];

    nct_trim(name, sizeof name, typed);
    if (!name[0])
        return 0;
    pthread_mutex_lock(&plugins_mutex);
    int err = load(name);
    pthread_mutex_unlock(&plugins_mutex);
    return err ? nct_fail(err, "NCT_PLUGINS: %s: %s", nct_path_tail(name), nct_error_message()) : 0;
}

int nct_plugins_load(const char names[NCT_PLUGINS_SIZE])
{
    char copy[NCT_PLUGINS_SIZE];
    int err = 0;

    nct_trim(copy, sizeof copy, names);
    for (char *rest = copy; err == 0 && rest;)
        err = load_named(strsep(&rest, ":"));
    return err;
}

int nct_plugins_read_environment(char names[NCT_PLUGINS_SIZE])
{
    const char *text = secure_getenv("NCT_PLUGINS"); /* a setuid program must not run them */

    if (nct_trim(names, NCT_PLUGINS_SIZE, text ? text : ""))
        return 0;
    names[0] = '\0';
    return nct_fail(-E2BIG, "NCT_PLUGINS is longer than %d characters", NCT_PLUGINS_SIZE - 1);
}

int nct_plugins_load_environment(void)
{
    char names[NCT_PLUGINS_SIZE];
    int err = nct_plugins_read_environment(names);

    return err ? err : nct_plugins_load(names);
}
