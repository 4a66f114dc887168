/*
 * The tables of the distributions that users register. As with methods, every copy of the engine
 * exports the two public functions, so the dynamic linker gives the process one registry.
 *
 * Entries are added under the mutex, and are never changed or freed. Their names are in lower case.
 */
#include "nct/distributions.h"

#include "base/text.h"

struct entry {
    struct entry *next;
    nct_distribution_table table; /* its texts lie below */
    char name[NCT_NAME_SIZE], parameters[NCT_MAX_PARAMETERS][NCT_NAME_SIZE];
    char fallbacks[NCT_MAX_PARAMETERS][NCT_PARAMETER_SIZE];
};

static const char *const builtin_names[] = {"basic_dist", "simple_stripe", "varstrip_dist",
                                            "chunked_dist", NULL};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct entry *registry;

static int copy_parameter(struct entry *entry, int index)
{
    nct_distribution_parameter *parameter = &entry->table.parameters[index];

    if (!nct_fold_name(entry->parameters[index], parameter->name))
        return nct_fail(-EINVAL, "the name of its parameter \"%.64s\" is invalid", parameter->name);
    parameter->name = entry->parameters[index];
    for (int i = 0; i < index; i++) {
        if (strcmp(entry->parameters[i], parameter->name) == 0)
            return nct_fail(-EINVAL, "it has two parameters named %s", parameter->name);
    }
    if ((unsigned)parameter->type > NCT_PARAMETER_DOUBLE)
        return nct_fail(-EINVAL, "the type of its parameter %s is invalid", parameter->name);
    if (!parameter->fallback)
        return 0;
    if (!nct_trim(entry->fallbacks[index], NCT_PARAMETER_SIZE, parameter->fallback))
        return nct_fail(-EINVAL, "the default of its parameter %s is too long", parameter->name);
    parameter->fallback = entry->fallbacks[index];
    return 0;
}

static int copy_table(struct entry *entry, const nct_distribution_table *table)
{
    int err = 0;

    if (!table)
        return nct_fail(-EINVAL, "it has no table");
    /* Nothing else is read of another version, whose table may be shorter. */
    if (table->version != NCT_DISTRIBUTION_VERSION)
        return nct_fail(-ENOTSUP, "its table has version %d, and this NCT takes %d", table->version,
                        NCT_DISTRIBUTION_VERSION);
    if (!nct_fold_name(entry->name, table->name))
        return nct_fail(-EINVAL, "its name must have 1 to %d letters, digits, '_' or '-'",
                        NCT_NAME_SIZE - 1);
    if (!table->setUp || !table->strip)
        return nct_fail(-EINVAL, "it lacks a function");
    entry->table = *table;
    entry->table.name = entry->name;
    for (int i = 0; err == 0 && i < NCT_MAX_PARAMETERS && table->parameters[i].name; i++)
        err = copy_parameter(entry, i);
    return err;
}

int nct_distribution_table_check(const nct_distribution_table *table)
{
    struct entry entry;

    return copy_table(&entry, table);
}

static const struct entry *find_entry(const char *name)
{
    const struct entry *entry = registry;

    nct_assert(nct_is_locked(&mutex));
    while (entry && strcmp(entry->name, name) != 0)
        entry = entry->next;
    return entry;
}

/* Returns 1 if the registry has taken the entry, 0 if it has its like already, or -EEXIST. */
static int add_entry(struct entry *entry)
{
    const struct entry *old = find_entry(entry->name);

    /* Each part of NCT in a process starts a plugin for itself. */
    if (old && old->table.setUp == entry->table.setUp && old->table.strip == entry->table.strip &&
        old->table.arg == entry->table.arg)
        return 0;
    if (old || nct_find_word(builtin_names, entry->name) >= 0)
        return -EEXIST;
    entry->next = registry;
    registry = entry;
    return 1;
}

int nct_register_distribution(const nct_distribution_table *table)
{
    struct entry *entry = nct_os.realloc(NULL, sizeof *entry);
    int result = entry ? copy_table(entry, table) : -ENOMEM;

    pthread_mutex_lock(&mutex);
    if (result == 0)
        result = add_entry(entry);
    pthread_mutex_unlock(&mutex);
    if (result != 1)
        free(entry);
    return nct_error_of(result);
}

const nct_distribution_table *nct_find_registered_distribution(const char *name)
{
    char key[NCT_NAME_SIZE];

    if (!nct_fold_name(key, name))
        return NULL;
    pthread_mutex_lock(&mutex);
    const struct entry *entry = find_entry(key);
    pthread_mutex_unlock(&mutex);
    return entry ? &entry->table : NULL;
}
