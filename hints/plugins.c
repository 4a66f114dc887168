/*
 * NCT_PLUGINS: shared objects with a site's own methods and distributions.
 *
 * Invariants:
 * - The mutex guards the list, and is held while a plugin's entry point runs.
 * - The list has an entry for each name that has been loaded. Names that lead to the same library
 *   share its outcome, so an entry point runs once, and a failure is reported every time.
 * - Nothing is unloaded, since what a plugin registers lasts as long as the process.
 */
#include "base/text.h"
#include "hints/hints.h"

#include <dlfcn.h>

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
    /* The call goes through a pointer, so that no compiler binds it to this copy of the engine. */
    volatile nct_register_fn add = nct_register_method;
    int err = add(name, aggregate, arg);

    if (err == 0)
        return 0;
    const char *cause = err == -EINVAL ? "its name or function is invalid" : "no memory";
    if (err == -EEXIST)
        cause = "the name is taken";
    return nct_fail(err, "cannot register the method \"%.64s\": %s", name ? name : "", cause);
}

static int register_distribution(const nct_distribution_table *table)
{
    volatile nct_register_distribution_fn add = nct_register_distribution;
    /* Another copy of the engine would keep the cause to itself. */
    int err = nct_distribution_table_check(table);

    if (err != 0)
        return nct_fail(err, "cannot register a distribution: %s", nct_error_message());
    err = add(table);
    if (err == 0)
        return 0;
    return nct_fail(err, "cannot register the distribution \"%.64s\": %s", table->name,
                    err == -EEXIST ? "the name is taken" : "no memory");
}

/* Each of these returns 1 if the library has that entry point, 0 if it has not, or -EINVAL. */
static int start_methods(void *library)
{
    int (*entry)(nct_register_fn) = (int (*)(nct_register_fn))dlsym(library, "nct_plugin_init");

    nct_explain("nct_plugin_init failed");
    return entry && entry(register_method) != 0 ? -EINVAL : entry != NULL;
}

static int start_distributions(void *library)
{
    int (*entry)(nct_register_distribution_fn) =
        (int (*)(nct_register_distribution_fn))dlsym(library, "nct_plugin_distributions");

    nct_explain("nct_plugin_distributions failed");
    return entry && entry(register_distribution) != 0 ? -EINVAL : entry != NULL;
}

static void start(struct plugin *plugin)
{
    int methods = start_methods(plugin->library);
    int result = methods < 0 ? methods : start_distributions(plugin->library);

    if (methods == 0 && result == 0)
        result =
            nct_fail(-EINVAL, "it has no function nct_plugin_init or nct_plugin_distributions");
    if (result < 0)
        snprintf(plugin->failure, sizeof plugin->failure, "%s", nct_error_message());
}

/* The name is compared too, since a relative one leads elsewhere after a chdir. */
static const struct plugin *find(const char *name, const void *library)
{
    const struct plugin *plugin = plugins;

    nct_assert(nct_is_locked(&plugins_mutex));
    while (plugin && plugin->library != library && strcmp(plugin->name, name) != 0)
        plugin = plugin->next;
    return plugin;
}

static const struct plugin *add(const char *name, void *library)
{
    size_t size = strlen(name) + 1;
    struct plugin *plugin = nct_os.realloc(NULL, sizeof *plugin + size);
    const struct plugin *loaded = find(name, library);

    if (!plugin)
        return NULL;
    *plugin = loaded ? *loaded : (struct plugin){.library = library};
    memcpy(plugin->name, name, size);
    if (!loaded)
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
        /* Without RTLD_NOW, a missing symbol would end the program in the middle of a write. */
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

    nct_trim(copy, sizeof copy, names);
    for (char *rest = copy; rest;) {
        int err = load_named(strsep(&rest, ":"));
        if (err != 0)
            return err;
    }
    return 0;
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

    if (err != 0)
        return err;
    return nct_plugins_load(names);
}

void nct_plugins_load_distributions(void)
{
    char names[NCT_PLUGINS_SIZE];

    (void)nct_plugins_read_environment(names);
    for (char *rest = names; rest;) {
        char *name = strsep(&rest, ":");

        nct_trim(name, strlen(name) + 1, name);
        void *library = name[0] ? dlopen(name, RTLD_NOW | RTLD_LOCAL) : NULL;
        if (library)
            (void)start_distributions(library);
    }
}
