/*
 * The distributions that users register, as kinds. Their functions only list the strips, once for
 * each open. So all that they say is checked before any byte moves, and no I/O runs their code.
 *
 * Kinds are added under the mutex, one for each table, and are never changed or freed.
 */
#include "store/placement/strip_list.h"

struct entry {
    struct entry *next;
    struct nct_distribution_kind kind;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct entry *entries;

/* A default is stored like any other value, so a later version of the table may change it. */
static int take_value(struct nct_distribution_choice *choice, int index, nct_value *value)
{
    const struct nct_distribution_kind *kind = choice->kind;
    const struct nct_parameter *parameter = &kind->parameters[index];
    const char *fallback = kind->table->parameters[index].fallback, *text = choice->values[index];

    if (!text[0] && !fallback)
        return nct_fail(-EINVAL, "%s needs %s:%s:%s", kind->name, kind->name,
                        nct_parameter_type_names[parameter->type], parameter->name);
    if (!text[0] && nct_distribution_choose(choice, parameter, parameter->type, fallback) != 0)
        return nct_fail(-EINVAL, "%s has a bad default for %s: %s", kind->name, parameter->name,
                        nct_error_message());
    *value = nct_parameter_value(parameter->type, text);
    return 0;
}

static int check_setup(const char *name, const nct_distribution_setup *setup, int available)
{
    if (setup->dataFiles < 1 || setup->dataFiles > available)
        return nct_fail(-EINVAL, "%s wants %d data files, and may have 1 to %d", name,
                        setup->dataFiles, available);
    if (setup->repeatedStrips == 0)
        return nct_fail(-EINVAL, "%s has no strips that repeat", name);
    if (setup->repeatedStrips > NCT_MAX_STRIPS ||
        setup->leadingStrips > NCT_MAX_STRIPS - setup->repeatedStrips)
        return nct_fail(-EINVAL, "%s has more than %d strips", name, NCT_MAX_STRIPS);
    return 0;
}

struct question {
    const nct_distribution_table *table;
    nct_distribution_setup setup;
    struct nct_distribution_choice choice; /* the texts of the values, where they do not move */
};

static nct_strip ask_for_strip(const void *context, uint64_t index)
{
    const struct question *question = context;

    return question->table->strip(&question->setup, index);
}

static int set_up(struct nct_distribution **distribution)
{
    const nct_distribution_table *table = (*distribution)->choice.kind->table;
    const int available = (*distribution)->data_files;
    struct question question = {
        table, {.arg = table->arg, .dataFiles = available}, (*distribution)->choice};
    nct_distribution_setup *setup = &question.setup;
    int err = 0;

    for (int i = 0; err == 0 && i < NCT_MAX_PARAMETERS && table->parameters[i].name; i++)
        err = take_value(&question.choice, i, &setup->values[i]);
    if (err != 0)
        return err;
    const char *refusal = table->setUp(setup);
    if (refusal)
        return nct_fail(-EINVAL, "%s: %.200s", table->name, refusal);
    err = check_setup(table->name, setup, available);
    if (err != 0)
        return err;
    (*distribution)->choice = question.choice;
    (*distribution)->data_files = setup->dataFiles;
    return nct_strip_list_fill(distribution, (int)setup->leadingStrips, (int)setup->repeatedStrips,
                               ask_for_strip, &question);
}

static struct entry *add_entry(const nct_distribution_table *table)
{
    struct entry *entry = nct_os.realloc(NULL, sizeof *entry);

    if (!entry)
        return NULL;
    *entry = (struct entry){entries,
                            {.name = table->name,
                             .table = table,
                             .set_up = set_up,
                             .locate = nct_strip_list_locate,
                             .to_logical = nct_strip_list_to_logical,
                             .bytes_before = nct_strip_list_bytes_before}};
    for (int i = 0; i < NCT_MAX_PARAMETERS && table->parameters[i].name; i++)
        entry->kind.parameters[i] =
            (struct nct_parameter){table->parameters[i].name, table->parameters[i].type, NULL};
    return entries = entry;
}

const struct nct_distribution_kind *nct_registered_kind(const char *name)
{
    /* The call goes through a pointer, so that no compiler binds it to this copy of the engine. */
    const nct_distribution_table *(*volatile find)(const char *) = nct_find_registered_distribution;
    const nct_distribution_table *table = find(name);

    if (!table)
        return NULL;
    pthread_mutex_lock(&mutex);
    struct entry *entry = entries;
    while (entry && entry->kind.table != table)
        entry = entry->next;
    if (!entry)
        entry = add_entry(table);
    pthread_mutex_unlock(&mutex);
    return entry ? &entry->kind : NULL;
}
