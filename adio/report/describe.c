/* MPI_File_get_info: the hints that have taken effect. */
#include "adio/file/file.h"
#include "base/text.h"
#include "store/codec/codec.h"
#include "store/container/gate.h"

static bool is_echo(const struct nct_mpi_file *file, const char *key)
{
    const struct nct_hint *hint = nct_hint_find(key);

    if (nct_key_is_own(key) || !file->served || !nct_key_places(key))
        return nct_key_is_own(key);
    /* Where ROMIO may have striped the file, it knows best. */
    return !hint || hint->type == NCT_TYPE_DISTRIBUTION || file->container ||
           file->engine.striping.count > 0 || !file->engine.descriptor.filesystem.stripes;
}

/* The MPIs hand back keys that they were given, as they were typed. */
static void delete_echoes(const struct nct_mpi_file *file, MPI_Info info)
{
    char key[MPI_MAX_INFO_KEY + 1], word[MPI_MAX_INFO_KEY + 1];
    int count = 0;

    PMPI_Info_get_nkeys(info, &count);
    while (count-- > 0) {
        PMPI_Info_get_nthkey(info, count, key);
        nct_fold_word(word, sizeof word, key);
        if (is_echo(file, word) || strcmp(key, NCT_FRONT_KEY) == 0)
            PMPI_Info_delete(info, key);
    }
}

/* A list has room for all that is set here. */
static void set(struct nct_hint_list *list, enum nct_hint_id id, const char *value)
{
    (void)nct_list_set(list, nct_hint_table[id].name, value);
}

static void set_number(struct nct_hint_list *list, enum nct_hint_id id, int64_t number)
{
    char digits[24];

    snprintf(digits, sizeof digits, "%" PRId64, number);
    set(list, id, digits);
}

static void describe_array(const struct nct_array_spec *spec, struct nct_hint_list *list)
{
    char text[NCT_EXTENTS_TEXT_SIZE];

    set(list, NCT_HINT_ARRAY, nct_extents_format(&spec->sizes, text));
    set_number(list, NCT_HINT_ITEM, spec->item);
    set_number(list, NCT_HINT_ARRAY_OFFSET, spec->offset);
    set(list, NCT_HINT_CHUNK_SHAPE, nct_extents_format(&spec->shape, text));
    set(list, NCT_HINT_CHUNK_ORDER, nct_chunk_order_names[spec->order]);
    if (spec->by_point)
        set_number(list, NCT_HINT_CHUNK_STEPS, spec->steps);
}

static void describe_log(const struct nct_container *container, struct nct_hint_list *list)
{
    struct nct_compression compression;
    char text[NCT_CODEC_TEXT_SIZE];

    nct_log_in_force(container->log, &compression);
    set(list, NCT_HINT_CODEC, nct_codec_format(&compression, text));
    set_number(list, NCT_HINT_CODEC_MEMORY, compression.memory);
    if (!container->chunked)
        set_number(list, NCT_HINT_CHUNK_SIZE, compression.chunk_size);
}

static void describe_container(const struct nct_container *container, struct nct_hint_list *list)
{
    char directories[NCT_VALUE_SIZE], site[PATH_MAX];
    int used = 0;

    for (int i = 0; i < nct_container_count(container) && used < NCT_VALUE_SIZE; i++)
        used += snprintf(directories + used, (size_t)(NCT_VALUE_SIZE - used), "%s%s", i ? ":" : "",
                         nct_gate_site(&container->header, i, site));
    if (container->chunked && nct_array_is_known(&container->chunked->array))
        describe_array(&container->chunked->array.spec, list);
    /* A copy of these hints must not put another file's data into this container. */
    if (used < NCT_VALUE_SIZE && strcmp(container->header.addresses[0].way, ".") != 0)
        set(list, NCT_HINT_DIRECTORIES, directories);
    set_number(list, NCT_HINT_STRIPING_FACTOR, nct_container_count(container));
    if (container->chunked || !container->log)
        (void)nct_hints_describe_choice(&container->header.distribution->choice, list);
    if (container->log)
        describe_log(container, list);
    if (container->settings.hold_size > 0 && (container->log || container->chunked))
        (void)nct_list_set(list, "romio_visibility_immediate", "false");
}

static void describe_plain_file(const struct nct_mpi_file *file, struct nct_hint_list *list)
{
    const struct nct_striping *striping = &file->engine.striping;

    set(list, NCT_HINT_DIRECTORIES, "off");
    if (file->created_as.kind)
        (void)nct_hints_describe_choice(&file->created_as, list);
    if (striping->count == 0)
        return;
    /* Of a progressive layout, the last component holds most of a large file. */
    const struct nct_component *last = &striping->components[striping->count - 1];
    set_number(list, NCT_HINT_STRIPING_UNIT, last->stripe_size);
    set_number(list, NCT_HINT_STRIPING_FACTOR, nct_component_distinct_targets(last));
    if (last->targets && file->created_as.kind != &nct_varstrip_dist)
        set_number(list, NCT_HINT_FIRST_SERVER, last->targets[0]);
}

void nct_mpi_file_describe(const struct nct_mpi_file *file, MPI_Info info)
{
    struct nct_hint_list in_force = {0};
    struct nct_hints hints = file->hints.parsed;

    if (!file->dormant)
        delete_echoes(file, info);
    if (!file->hints.agreed)
        return;
    if (file->served)
        nct_mpi_disable_file_realms(info);
    hints.off = !file->served;
    if (file->engine.settings.buffer_size[NCT_READ] > 0) /* it has been served */
        (void)nct_hints_in_force(&hints, &file->engine, &in_force);
    else
        set(&in_force, NCT_HINT_METHOD, "off");
    if (file->served)
        set(&in_force, NCT_HINT_CODEC, "off");
    if (file->container)
        describe_container(file->container, &in_force);
    else if (file->served)
        describe_plain_file(file, &in_force);
    for (const char *key = NULL; (key = nct_list_next(&in_force, key));)
        nct_mpi_info_set(info, key, nct_list_value(key));
}
